"""The time holdout: windows, half-lives, steps, and `apply` as a point-in-time join."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlte
from sqlte.run.arrays import scans
from sqlte.sql import dialects
from sqlte.testing import assert_parity
from tests.support import sample
from tests.support.sample import assert_close

HISTORY = pa.table({"c": ["a"] * 3, "t": [1, 2, 3], "y": [1, 0, 0]})
IN_TIME = {"target": "y", "features": ["c"], "time": "t", "delay": 0}


@pytest.fixture(params=["SQL", "in memory", "in blocks"])
def encoded(request, monkeypatch):
    """Encodes a frame by each way there is: the plain query, the executor in memory, and a distributed engine's."""

    def encode(settings, data):
        encoder = sqlte.Encoder(**settings)
        if request.param == "in memory":
            return encoder.encode(pa.table(data)).run()
        blocks = request.param == "in blocks"
        monkeypatch.setitem(
            dialects.DIALECTS,
            "duckdb",
            replace(dialects.DUCKDB, distributed=blocks, as_of_same="" if blocks else dialects.DUCKDB.as_of_same),
        )
        events = pa.table(data).append_column("position", pa.arange(0, len(pa.table(data))))
        with duckdb.connect() as connection:
            connection.register("events", events)
            return connection.sql(encoder.encode("events").sql()).order("position").to_arrow_table()

    return encode


def test_an_expired_weight_leaves_nothing_behind(encoded):
    rng = random.Random(1)
    data = {"c": rng.choices("ab", k=600), "y": rng.choices([0.0, 1.0], k=600), "t": list(range(600))}
    data["w"] = [0.9**t for t in data["t"]]
    settings = IN_TIME | {"weight": "w", "window": 10, "smoothing": 0}
    assert_close(encoded(settings, data), sample.expected(settings, data), 1e-12)


def test_a_half_life_by_hand(encoded):
    features = [{"columns": "c", "method": ["mean", "count"], "half_life": 1}]
    result = encoded(IN_TIME | {"features": features, "smoothing": 1}, HISTORY)
    assert_close(result, {"c_te_hl1": [None, 1, (0.25 + 0.5) / 1.75], "c_count_hl1": [0, 0.5, 0.75]})


@pytest.mark.parametrize("step", [None, 5])
def test_a_long_history_with_late_labels_gaps_and_ties(encoded, step):
    rng = random.Random(2)
    times = [rng.choice([None, *range(-300, 300, 2)]) for _ in range(700)]
    data = {
        "c": rng.choices(["a", "b", "c", None], [20, 3, 1, 3], k=700),
        "g": rng.choices("xy", k=700),
        "y": [rng.choice([None, 1e6 + rng.random()]) for _ in times],
        "t": times,
        "k": [rng.choice([None, (t or 0) + rng.randrange(-3, 40)]) for t in times],
    }
    features = [
        {"columns": "c", "method": ["mean", "count", "std"], "window": [5, 60, "all"]},
        {"columns": "g", "method": ["mean", "count", "std"], "half_life": [0.5, 30]},
        {"columns": "c", "parents": "g", "half_life": 2, "name": "nested", "prior": 1e6},
    ]
    settings = IN_TIME | {"features": features, "known_at": "k", "delay": 1, "step": step}
    assert_close(encoded(settings, data), sample.expected(settings, data), 1e-8)


def test_narrow_integer_times_do_not_overflow(encoded):
    data = {"c": ["a"] * 3, "y": [1, 0, 0], "t": pa.array([1, 50, 120], pa.int8())}
    assert_close(encoded(IN_TIME | {"delay": 30, "window": 100}, data), {"c_te": [None, 1, 0.5]})


def in_units(unit, delay, window, start=0, size=150):
    """Settings and rows whose times are counted in 1 / unit, and their values, found in whole numbers."""
    rng = random.Random(3)
    data = {"c": rng.choices("ab", k=size), "y": [rng.random() for _ in range(size)], "t": range(start, start + size)}
    settings = IN_TIME | {"features": [{"columns": "c", "name": "f"}], "delay": delay, "window": window}
    scaled = settings | {"delay": delay / unit, "window": window and window / unit}
    return scaled, data | {"t": [t / unit for t in data["t"]]}, sample.expected(settings, data)


FRACTIONS = [(10, 1, None), (10, 2, 7), (10, 0, 3), (100, 100, None), (10, 10, 20), (3, 3, 6), (10, 0, 10)]


@pytest.mark.parametrize("start", [-20, 17 * 10**9])
@pytest.mark.parametrize("case", FRACTIONS)
def test_rounding_puts_no_label_on_the_wrong_side(encoded, request, case, start):
    settings, data, wanted = in_units(*case, start)
    assert_close(sample.expected(settings, data), wanted)
    if "in memory" not in request.node.name:
        settings["time"] = {"expr": "CAST(t AS DOUBLE)"}
    assert_close(encoded(settings, data), wanted)


@pytest.mark.parametrize("kind", ["double", "real", "cents"])
def test_fractional_times_on_each_engine(engine, kind):
    if (engine.name, kind) == ("bigquery", "cents"):
        pytest.skip("the evaluator gives a decimal as bytes")
    for case in ((10, 1, 7), (10, 10, 20)):
        settings, data, wanted = in_units(*case, size=60)
        times = [Decimal(str(t)) for t in data["t"]] if kind == "cents" else data["t"]
        table = engine.load({"c": ("text", data["c"]), "y": ("double", data["y"]), "t": (kind, times)})
        query = sqlte.Encoder(**settings).encode(table)
        assert_close(engine.database.collected(query.run(**engine.on)).sort_by("t"), wanted)
        if settings["delay"] == 1 and engine.name != "sqlite":
            with pytest.raises(sqlte.Error, match="time has fractions"):
                engine.rows(query.sql(engine.dialect))
            query = sqlte.Encoder(**settings | {"time": {"expr": "CAST(t AS DOUBLE)"}}).encode(table)
        assert_close(engine.database.arrow(query.sql(engine.dialect)).sort_by("t"), wanted)


def test_a_total_is_not_shown_at_just_the_time_that_its_last_label_is_known():
    history, row = pa.table({"c": ["a"] * 2, "t": [0.1, 0.7], "y": [0, 1]}), pa.table({"c": ["a"], "t": [0.8]})
    settings, connection = IN_TIME | {"delay": 0.1}, duckdb.connect().register("history", history).register("r", row)
    encoder = sqlte.Encoder(**settings)
    assert_close(encoder.apply(row, history).run(), {"c_te": [0]})
    assert_close(sqlte.Encoder(**settings, as_of=0.8).mapping(history).run(), {"n": [1]})
    store = encoder.store("s")
    store.fit("history").run(connection)
    for model in (encoder.fit(history), store.load(connection)):
        with pytest.raises(sqlte.Error, match="would see its future"):
            model.apply(row)
    with pytest.raises(sqlte.Error, match="would see its future"):
        store.apply("r").run(connection)


def test_a_time_may_be_a_sum_of_casts(encoded):
    time = {"expr": "CAST(ABS(t) AS DOUBLE) + CAST(t AS DOUBLE)"}
    assert_close(encoded(IN_TIME | {"time": time, "delay": 2}, HISTORY), {"c_te": [None, None, 1]})


def test_a_step_must_be_exact():
    with pytest.raises(sqlte.Error, match=r"step: a double cannot hold the multiples of 0\.1"):
        sqlte.Encoder(**IN_TIME, step=0.1).encode(HISTORY).run()
    assert_close(sqlte.Encoder(**IN_TIME, step=0.25).encode(HISTORY).run(), {"c_te": [None, 1, 0.5]})


def test_lists_name_their_outputs():
    features = [
        {"columns": "origin", "method": ["mean", "count"], "window": ["3h", "all"]},
        {"columns": "tailnum", "half_life": "1.5d"},
        {"columns": "dest", "window": "7d", "name": "recent"},
        "carrier",
    ]
    assert sqlte.Encoder("y", features, time="t", delay=0, window="9d").spec.outputs() == [
        *("origin_te_3h", "origin_te", "origin_count_3h", "origin_count"),
        *("tailnum_te_hl1_5d", "recent", "carrier_te"),
    ]


def test_a_row_is_not_handed_its_future():
    encoder, rows = sqlte.Encoder(**IN_TIME), pa.table({"c": ["a"] * 4, "t": [1, 3, 9, None]})
    wanted = {"c_te": [None, 0.5, 1 / 3, None]}
    assert_close(encoder.apply(rows, train=HISTORY).run(), wanted)
    connection = duckdb.connect().register("spine", rows).register("history", HISTORY)
    assert_close(encoder.apply("spine", train="history").run(connection), wanted)
    assert_close(connection.sql(encoder.apply("spine", train="history").sql()).order("t").to_arrow_table(), wanted)
    assert_close(encoder.apply(HISTORY, train=HISTORY).run(), {"c_te": [None, 1, 0.5]})


def test_rows_need_a_time_or_one_for_all():
    spine = pa.table({"c": ["a"]})
    with pytest.raises(sqlte.Error, match=r'time: .* has no "t" .* as_of'):
        sqlte.Encoder(**IN_TIME).apply(spine, train=HISTORY).run()
    for as_of in (3, {"expr": "1 + 2"}):
        assert_close(sqlte.Encoder(**IN_TIME, as_of=as_of).apply(spine, train=HISTORY).run(), {"c_te": [0.5]})
    with pytest.raises(sqlte.Error, match="as_of: is one time for all rows"):
        sqlte.Encoder(**IN_TIME, as_of={"expr": "t + 1"}).apply("spine", train="history").sql()


def test_as_of_now(engine):
    now = datetime.now(UTC).replace(tzinfo=None)
    times = [now + timedelta(days) for days in (-9, -2, -1, 2)]
    history = engine.load({"c": ("text", ["a"] * 4), "y": ("integer", [9, 1, 2, 9]), "t": ("timestamp", times)})
    query = sqlte.Encoder(**IN_TIME, window="5d", as_of="now").mapping(history)
    [(_, n, value, _, as_of)] = engine.rows(query.sql(engine.dialect))
    assert (n, value) == (2, 1.5)
    assert abs(datetime.fromisoformat(str(as_of)).replace(tzinfo=None) - now) < timedelta(minutes=30)


def test_a_mapping_by_step_holds_as_of_the_end_of_the_latest():
    mapping = sqlte.Encoder(**IN_TIME, step=2, window=2).mapping(HISTORY).run()
    assert mapping.to_pylist() == [{"c": "a", "n": 2, "c_te": 0, "c_te_prior": 0, "as_of": 4}]


def test_times_in_nanoseconds_keep_their_steps():
    day = 86_400 * 10**9
    times = [20_000 * day - 1, 20_000 * day, 20_001 * day - 1, 20_001 * day]
    data = pa.table({"c": ["a"] * 4, "y": [1, 2, 4, 8], "t": times})
    assert assert_parity(IN_TIME | {"step": day, "window": day}, data).passed


@pytest.mark.parametrize("size", [0, 1, 32, 33, 5000])
def test_running_sums_start_again(size):
    rng = np.random.default_rng(size)
    values, starts = rng.integers(9, size=size).astype(float), rng.random(size) < 0.002
    total, wanted = 0, []
    for value, start in zip(values, starts, strict=True):
        wanted.append(total := value + total * (not start))
    assert scans.running(values, starts).tolist() == wanted


def test_zoned_times_in_nanoseconds(tmp_path):
    history = HISTORY.set_column(1, "t", pa.array([1000, 2000, 3000], pa.timestamp("ns", "Asia/Tokyo")))
    pq.write_table(history, tmp_path / "history.parquet")
    for data in (history, tmp_path / "history.parquet"):
        assert_close(sqlte.Encoder(**IN_TIME).encode(data).run(), {"c_te": [None, 1, 0.5]})
        assert sqlte.Encoder(**IN_TIME).fit(data).mapping()["n"].to_pylist() == [3]
