"""Models with `time`: no row sees its future, and every way of scoring one history agrees."""

import json
import random
from datetime import date, datetime, timedelta
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import sqlte
from tests.support import sample
from tests.support.sample import assert_close

HISTORY = pa.table({"c": list("aaab"), "t": [1, 2, 3, 3], "y": [1, 0, 0, 1]})
TOTAL = sqlte.Encoder("y", "c", time="t", delay=0, smoothing=0)
BY_STEP = sqlte.Encoder("y", "c", time="t", delay=0, smoothing=0, step=1)
START = datetime(2024, 3, 9)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def looked_up(model, rows):
    answers = list(map(model.lookup, rows.to_pylist()))
    return {name: [answer[name] for answer in answers] for name in answers[0]}


def by_sql(model, rows, **options):
    with duckdb.connect() as connection:
        connection.register("new", rows.append_column("row_id", pa.arange(0, len(rows))))
        return connection.sql(model.sql("new", **options)).to_arrow_table().sort_by("row_id")


_MOMENTS = [START + timedelta(hours=4 * step) for step in range(18)] + [None]
_CELLS = {
    "c": ["a", "A", "b", None],
    "d": [0, 1, None],
    "x": [-1.0, 0.5, 2.0, None],
    "t": _MOMENTS,
    "k": _MOMENTS,
    "y": [0.0, 1.0, 0.0, 1.0, None],
}
_FEATURES = [
    [{"columns": "c", "method": ["mean", "count"], "window": ["1d", "all"]}, {"columns": "d", "half_life": "6h"}],
    [{"columns": "c", "parents": "d", "window": "2d"}, {"columns": "x", "bins": [0, 2], "method": "woe"}],
    [{"columns": ["c", "d"], "method": "std"}, {"columns": "c", "smoothing": "auto"}],
]


@pytest.mark.parametrize("features", _FEATURES, ids=["windows", "parents and bins", "std and auto"])
@pytest.mark.parametrize("timing", [{"step": "12h", "known_at": "k"}, {"step": "1d", "delay": "4h"}], ids=str)
def test_every_way_of_scoring_one_history_agrees(features, timing):
    """With labels that come late or never, gaps in every column, and ties."""
    rng = random.Random(str((features, timing)))
    history = pa.table({name: rng.choices(cells, k=50) for name, cells in _CELLS.items()})
    spine, cut = history.drop_columns(["y", "k"]), len(history) // 2
    encoder = sqlte.Encoder("y", features, time="t", **timing)
    wanted = sample.expected(encoder.settings, history.to_pydict())
    model = encoder.fit(history[:cut]).update(history[cut:], "second")
    assert_close(encoder.encode(history).run(), wanted)
    assert_close(encoder.apply(spine, train=history).run(), wanted)
    assert_close(model.apply(spine), wanted)
    assert_close(looked_up(model, spine), wanted)
    assert_close(by_sql(model, spine), wanted)
    with duckdb.connect() as connection:
        for name, table in (("first_rows", history[:cut]), ("later_rows", history[cut:]), ("spine", spine)):
            connection.from_arrow(table).create(name)
        store = encoder.store("sums")
        store.fit("first_rows").run(connection)
        store.update("later_rows", "second").run(connection)
        assert_close(store.apply("spine").run(connection), wanted)


def test_one_total_refuses_rows_before_its_newest():
    TOTAL.fit(HISTORY[:2]).update(HISTORY[2:], "later").save("model")
    model = sqlte.Model.load("model")
    Path("early.csv").write_text("c,T\na,4\na,2\n")
    for score in (
        lambda: model.apply(HISTORY),
        lambda: model.write("early.csv", "out.csv"),
        lambda: model.lookup({"c": "a", "T": 2}),
    ):
        with pytest.raises(sqlte.Error, match=r"time is [12], and the newest label is known after 3"):
            score()
    with pytest.raises(duckdb.Error, match="would see its future"):
        by_sql(model, HISTORY)
    later = pa.table({"c": ["a", "a"], "t": [4, None]})
    for got in (model.apply(later), model.apply(later.select(["c"])), looked_up(model, later), by_sql(model, later)):
        assert_close(got, {"c_te": [1 / 3] * 2})
    assert model.drop("later").lookup({"c": "a", "t": 2.5}) == {"c_te": 0.5}


@pytest.mark.parametrize(("settings", "last_known"), [({"delay": 0}, 3), ({"delay": 2}, 5), ({"known_at": "seen"}, 9)])
def test_one_total_refuses_a_row_until_its_last_label_is_known(settings, last_known):
    model = sqlte.Encoder("y", "c", time="t", smoothing=0, **settings).fit(HISTORY.append_column("seen", [[9] * 4]))
    for score in (sqlte.Model.apply, looked_up, by_sql):
        with pytest.raises((sqlte.Error, duckdb.Error), match="would see its future"):
            score(model, pa.table({"c": ["b"], "t": [last_known]}))
        assert_close(score(model, pa.table({"c": ["b"], "t": [last_known + 1]})), {"c_te": [1]})


def test_rows_with_part_of_a_time_expression_are_refused():
    encoder = sqlte.Encoder("y", "c", time={"expr": "t + hour"}, delay=0, step=1)
    with pytest.raises(sqlte.Error, match='no column "hour"'):
        encoder.fit(HISTORY.append_column("hour", [[0] * 4])).apply(HISTORY)


def test_one_total_serves_only_the_times_at_which_it_holds():
    model = TOTAL.fit(HISTORY)
    assert_close(by_sql(model, HISTORY.select(["c"]), as_of=4), {"c_te": [1 / 3] * 3 + [1]})
    assert model.mapping(as_of=4)["as_of"].to_pylist() == [4, 4]
    for fitted, as_of, message in (
        (model, 3, "labels known up to 3"),
        (model, "2024-01-01", "plain numbers"),
        (sqlte.Encoder(**TOTAL.settings, as_of=3).fit(HISTORY), 9, "as of 3"),
        (sqlte.Encoder("y", "c").fit(HISTORY), 9, "fitted without time"),
    ):
        with pytest.raises(sqlte.Error, match=f"^as_of: .*{message}"):
            fitted.apply(HISTORY, as_of=as_of)


def test_a_model_by_step_scores_at_a_given_time_or_at_its_latest():
    model, rows = BY_STEP.fit(HISTORY), HISTORY.select(["c"])
    for got in (model.apply(rows), looked_up(model, rows), by_sql(model, rows, as_of=4)):
        assert_close(got, {"c_te": [1 / 3] * 3 + [1]})
    for got in (
        model.apply(HISTORY, as_of=2),
        by_sql(model, rows, as_of=2.5),
        by_sql(model, rows, as_of={"expr": "1 + 1"}),
    ):
        assert_close(got, {"c_te": [1] * 4})
    assert model.mapping()["as_of"].to_pylist() == [4, 4]
    model.export("mapping.json", as_of=3)
    assert json.loads(Path("mapping.json").read_text()) == [
        {"c": "a", "n": 2, "c_te": 0.5, "c_te_prior": 0.5, "as_of": 3}
    ]


def test_lookup_reads_a_time_in_any_form():
    history = HISTORY.set_column(1, "t", pa.array([date(2024, 1, day) for day in (1, 2, 3, 3)]))
    model = sqlte.Encoder(**BY_STEP.settings | {"step": "1d"}).fit(history)
    forms = (
        date(2024, 1, 3),
        "2024-01-03T23:59",
        pd.Timestamp("2024-01-04 08:00+09:00"),
        pd.Timestamp("2024-01-03").asm8,
    )
    assert [model.lookup({"c": "a", "t": time})["c_te"] for time in (*forms, pd.NaT)] == [0.5] * 4 + [None]
    assert sqlte.Encoder(**model.settings, as_of="now").fit(history).lookup({"c": "a", "t": forms[0]}) == {
        "c_te": 1 / 3
    }
    assert model.with_settings(as_of={"expr": "DATE '2024-01-03'"}).lookup({"c": "a"}) == {"c_te": 0.5}
    with pytest.raises(sqlte.Error, match="not one of the model's times"):
        model.lookup({"c": "a", "t": 3})


def test_other_settings_need_no_refit():
    timed = {"time": "tick", "delay": 1, "step": 2}
    model, frame = sqlte.Encoder("y", [["c", "g"], "d"], window=4, **timed).fit(sample.frame()), sample.frame()
    for changes in (
        {"half_life": 3, "smoothing": 2},
        {
            "window": None,
            "features": [{"columns": "g", "method": ["woe", "std"]}, {"columns": "c", "smoothing": "auto"}],
        },
    ):
        other = model.with_settings(**changes)
        assert_close(other.apply(frame), sample.expected(other.settings))
    assert_close(model.apply(frame), sample.expected(model.settings))


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"target": "y"}, "target"),
        ({"train_where": "d = 1"}, "train_where"),
        ({"delay": 1}, "delay"),
        ({"step": 1}, "step"),
        ({"as_of": 5}, "as_of"),
        ({"window": 2}, "window"),
        ({"half_life": 2}, "half_life"),
        ({"smoothing": "auto"}, "smoothing"),
        ({"method": "woe"}, "method"),
        ({"features": ["g"]}, r"features\[0\]"),
    ],
)
def test_settings_that_shaped_the_sums_are_refused_by_name(changes, place):
    model = sqlte.Encoder("amount", "c", time="tick", delay=0).fit(sample.frame())
    with pytest.raises(sqlte.Error, match=f"^{place}: "):
        model.with_settings(**changes)


def test_a_setting_that_would_change_nothing_is_refused():
    model = sqlte.Encoder("y", [{"columns": "c", "smoothing": 3}]).fit(HISTORY)
    for name in ("folds", "smoothing"):
        with pytest.raises(sqlte.Error, match=f"^{name}: "):
            model.with_settings(**{name: 4})


def test_a_feed_with_too_many_unseen_categories_is_refused():
    model = sqlte.Encoder(**BY_STEP.settings, window=1).fit(HISTORY)
    Path("feed.csv").write_text("c,t\na,9\na,9\nb,9\nz,9\n")
    assert model.write("feed.csv", "out.csv", max_unseen=0.25).unseen == {"c_te": 1}
    for score in (
        lambda: model.apply("feed.csv", max_unseen=0.2),
        lambda: model.write("feed.csv", "no.csv", max_unseen=0),
    ):
        with pytest.raises(sqlte.Error, match=r"^max_unseen: 1 of the 4 rows"):
            score()
    assert not Path("no.csv").exists()
    with pytest.raises(sqlte.Error, match="expected a share"):
        model.apply("feed.csv", max_unseen=5)


def test_the_command_scores_from_a_model_or_from_training_rows(sqlte_cli):
    def scores(arguments):
        return [line.rpartition(",")[2] for line in sqlte_cli(f"apply new.csv {arguments}").stdout.split()[1:]]

    HISTORY.to_pandas().to_csv("history.csv", index=False)
    Path("new.csv").write_text("c,t\na,3\nz,2\n")
    Path("whole.yml").write_text(BY_STEP.to_yaml())
    Path("recent.yml").write_text("window: 1\n")
    Path("other.yml").write_text(TOTAL.to_yaml())
    sqlte_cli("fit history.csv --spec whole.yml --prior 0.25 -o model")
    assert scores("--model model") == scores("--train history.csv --spec other.yml --prior 0.25") == ["0.5", "0.25"]
    assert scores("--model model --spec whole.yml") == ["0.5", "1.0"]
    assert scores("--model model --spec recent.yml") == ["0.0", "0.25"]
    assert scores("--model model --as-of 2") == ["1.0", "0.25"]
    for arguments, message in (
        ("--model model --spec other.yml", "step: shaped the model's sums"),
        ("--model model --max-unseen 0.1", "1 of the 2 rows"),
        ("--model model --train history.csv", "one of --model and --train"),
    ):
        assert message in sqlte_cli(f"apply new.csv {arguments}", code=2).stderr
