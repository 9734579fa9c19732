"""One identity for a category, between the input that trains and the one that is scored."""

import io
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import sqlte

ENCODER = sqlte.Encoder("y", ["c"], smoothing=2)
FIRST, SECOND, PRIOR = 0.625, 0.125, 0.375
REFUSED = "refused"
Y = [1, 1, 1, 0, 0, 0, 0, 0]
BIG = 2**53


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fitted(keys):
    """A model in which the first key has FIRST, and the second SECOND."""
    return ENCODER.fit(pa.table({"c": pa.array(keys).take([0] * 4 + [1] * 4), "y": Y}))


def singles(*values):
    return pa.array(values, pa.float32())


def outcome(score):
    try:
        return pytest.approx(score())
    except sqlte.Error as error:
        assert "cannot be matched" in str(error)
        return REFUSED


@pytest.mark.parametrize(
    ("keys", "scored", "wanted"),
    [
        (["1.0", "2.0"], ["1", "2", "NA", "2.00", "x"], [FIRST, SECOND, PRIOR, SECOND, PRIOR]),
        (["7", "NA"], [7.0, None, 7.5], [FIRST, SECOND, PRIOR]),
        (["7", None], ["N/A", "", "7 "], [SECOND, PRIOR, PRIOR]),
        (["NA", "NULL"], ["NULL", None, "N/A"], [SECOND, REFUSED, REFUSED]),
        (["412", "0413"], ["0412", "413", "412.0", "0413"], [PRIOR, PRIOR, FIRST, SECOND]),
        (["412", "0413"], [412, 413, 414], [FIRST, SECOND, PRIOR]),
        (["412", "0412"], [412, 5], [REFUSED, PRIOR]),
        (["1", "1.0"], ["1.0", "1", "1.00"], [SECOND, FIRST, REFUSED]),
        (["0e12", "12e3"], ["0e34", "12000", "12e3"], [PRIOR, PRIOR, SECOND]),
        (["True", "False"], [True, False, None], [FIRST, SECOND, PRIOR]),
        (["True", "False"], ["true", "0"], [FIRST, SECOND]),
        ([True, False], [1, 0, 2], [FIRST, SECOND, PRIOR]),
        ([1, 0], [True, False], [FIRST, SECOND]),
        ([412, None], ["0412", "412.0", "NA", "0.5", "x"], [FIRST, FIRST, SECOND, PRIOR, REFUSED]),
        ([0.0, 9.9], [Decimal("9.90"), Decimal("0.00")], [SECOND, FIRST]),
        ([-0.0, 1.5], [0, 1], [FIRST, PRIOR]),
        (singles(0.1, 0.2), [0.1, 0.2, 0.3], [FIRST, SECOND, PRIOR]),
        ([0.1, 0.2], singles(0.1, 0.2), [FIRST, SECOND]),
        (singles(0.1, 0.2), singles(0.1, 0.2).to_pylist(), [FIRST, SECOND]),
        ([BIG, BIG + 1], [float(BIG), 0.5], [REFUSED, PRIOR]),
        ([BIG, BIG + 1], [str(BIG + 1), f"{BIG}.0"], [SECOND, REFUSED]),
        ([float(BIG), 1.0], [BIG + 1, 1], [REFUSED, SECOND]),
        ([2**24 + 1, 1], singles(2.0**24 + 1, 1), [REFUSED, SECOND]),
        (pa.array([1, 2], pa.uint8()), [257, 2], [PRIOR, SECOND]),
        (pa.array([2**64 - 1, 2], pa.uint64()), [str(2**64 - 1), "-2"], [FIRST, PRIOR]),
        (["(0.0, 10.0]", "(10.0, 20.0]"], ["(10, 20]", "[10, 20)"], [SECOND, PRIOR]),
        ([date(2024, 1, 1), date(2024, 1, 2)], [datetime(2024, 1, 2), datetime(2024, 1, 2, 1)], [SECOND, PRIOR]),
        ([datetime(2024, 1, 1, h, tzinfo=UTC) for h in (1, 2)], ["2024-01-01T03:00+01:00"], [SECOND]),
        (["2024-01-01", "soon"], [date(2024, 1, 1), date(2024, 1, 2)], [FIRST, PRIOR]),
        ([str(UUID(int=1)), "x"], [UUID(int=1), UUID(int=2)], [FIRST, PRIOR]),
        ([[1, 2], [3]], [[3], [1, 2], [2, 1]], [SECOND, FIRST, PRIOR]),
        ([[1, 2], [3]], [[3.0], [3.5]], [SECOND, PRIOR]),
        (["a", "b"], [1], [REFUSED]),
    ],
    ids=str,
)
def test_a_value_finds_the_same_category_alone_in_a_batch_and_by_lookup(keys, scored, wanted):
    model, column = fitted(keys), pa.array(scored)
    values = column.to_numpy() if column.type == pa.float32() else scored
    for at, value in enumerate(values):
        assert wanted[at] == outcome(lambda at=at: model.apply(pa.table({"c": column[at : at + 1]}))["c_te"][0].as_py())
        assert wanted[at] == outcome(lambda value=value: model.lookup({"c": value})["c_te"])
    together = outcome(lambda: model.apply(pa.table({"c": column}))["c_te"].to_pylist())
    assert together == (REFUSED if REFUSED in wanted else wanted)


def test_pandas_values():
    model = ENCODER.fit(pd.DataFrame({"c": pd.cut([5] * 4 + [15] * 4, [0, 10, 20]), "y": Y}))
    new = pd.DataFrame({"c": pd.cut([5, 15, 99], [0, 10, 20])})
    assert list(model.apply(new)["c_te"]) == [model.lookup(row)["c_te"] for _, row in new.iterrows()]
    assert list(model.apply(new)["c_te"]) == [FIRST, SECOND, PRIOR]
    for pair in (
        pd.to_timedelta([1, 2], "h"),
        pd.to_datetime([1, 2], unit="ns"),
        pd.period_range("2024-01", periods=2, freq="M"),
    ):
        model = ENCODER.fit(pd.DataFrame({"c": pair.repeat(4), "y": Y}))
        assert [model.lookup({"c": value})["c_te"] for value in pair] == [FIRST, SECOND]
    assert fitted([[1, 2], [3]]).lookup({"c": (1, np.int8(2))}) == {"c_te": FIRST}


def test_a_csv_and_what_pandas_reads_of_it():
    content = "c,y\n" + "".join(f"{c},{y}\n" for c, y in zip(["7"] * 4 + ["NA"] * 4, Y, strict=True))
    Path("old.csv").write_text(content)
    assert list(ENCODER.fit("old.csv").apply(pd.read_csv(io.StringIO(content)))["c_te"])[3:5] == [FIRST, SECOND]


def test_lookup_takes_names_in_any_case():
    model = fitted(["a", "b"])
    assert model.lookup({"C": "b"}) == model.lookup({"C": "a", "c": "b"}) == {"c_te": SECOND}
    model = sqlte.Encoder("y", "zip").fit(pa.table({"ZIP": ["a"], "y": [1]}))
    with pytest.raises(sqlte.Error, match="differ only in case"):
        model.lookup({"ZIP": "a", "Zip": "b"})


@pytest.mark.parametrize(
    ("keys", "added", "counts"),
    [
        ([1, 2], [1.0, 2.5], {1: 5, 2: 4, 2.5: 1}),
        (pa.array([1, 2], pa.uint8()), [300], {1: 4, 2: 4, 300: 1}),
        ([True, False], ["TRUE", "NA"], {True: 5, False: 4, None: 1}),
        (["1.0", "NA"], [1, None, 3], {"1.0": 5, "NA": 5, "3": 1}),
        (["1", "2"], ["1", "1.0", "2.0"], {"1": 5, "1.0": 1, "2": 5}),
        (["412", "x"], ["0412"], {"412": 4, "0412": 1, "x": 4}),
        ([None, None], ["a"], {None: 8, "a": 1}),
        ([412, 1], ["0412", "412"], REFUSED),
        ([BIG + 1, 1], [float(BIG)], REFUSED),
    ],
    ids=str,
)
def test_an_update_adds_to_the_category_that_it_would_be_scored_as(keys, added, counts):
    def updated():
        mapping = fitted(keys).update(pa.table({"c": added, "y": [1] * len(added)})).mapping()
        return dict(zip(mapping["c"].to_pylist(), mapping["n"].to_pylist(), strict=True))

    assert counts == outcome(updated)


def test_an_update_keeps_versions_apart():
    model = fitted(["3.1", "2.7"]).update(pa.table({"c": ["3.10"], "y": [0]}))
    assert set(model.mapping()["c"].to_pylist()) == {"2.7", "3.1", "3.10"}


@pytest.mark.parametrize("expr", ["c // 10", "CAST(c AS VARCHAR) || 'x'"])
def test_an_expression_reads_its_columns_as_in_training(expr):
    encoder = sqlte.Encoder("y", [{"columns": {"expr": expr}, "name": "e_te"}], smoothing=2)
    train, gaps = pa.table({"c": [412] * 4 + [7] * 4, "y": Y}), pa.table({"c": [412.0, None], "y": [1, None]})
    encoder.fit(train).save("model")
    model = sqlte.Model.load("model")
    for scored in (model.apply(gaps), encoder.apply(gaps, train=train).run()):
        assert scored["e_te"].to_pylist() == [FIRST, PRIOR]
    with pytest.raises(sqlte.Error, match="depends on its columns' types"):
        model.apply(pa.table({"c": [412.0, 0.5]}))
    assert len(model.update(gaps).mapping()) == 2


def test_an_expression_that_does_not_depend_on_the_type_takes_fractions():
    encoder = sqlte.Encoder("y", [{"columns": {"expr": "c > 10"}, "name": "e_te"}], smoothing=2)
    model = encoder.fit(pa.table({"c": [412] * 4 + [7] * 4, "y": Y}))
    assert model.apply(pa.table({"c": [10.4, 10.0]}))["e_te"].to_pylist() == [FIRST, SECOND]


def computing(expr, data):
    return sqlte.Encoder("y", [{"columns": {"expr": expr}, "name": "e_te"}], smoothing=2).fit(data)


def paired(c, d):
    return pa.table({"c": [c[0]] * 4 + [c[1]] * 4, "d": [d[0]] * 4 + [d[1]] * 4, "y": Y})


def test_what_was_compared_as_text_is_not_compared_as_numbers():
    model = computing("c > d", paired(["9", "a"], ["10", "b"]))
    Path("new.csv").write_text("c,d\n9,10\n10,9\n")
    assert model.apply("new.csv")["e_te"].to_pylist() == [FIRST, SECOND]
    assert model.apply(pa.table({"c": [2], "d": [1]}))["e_te"].to_pylist() == [FIRST]
    for run in (model.apply, model.update):
        with pytest.raises(sqlte.Error, match=r'"c" is integer in the frame, but was text in training'):
            run(pa.table({"c": [9], "d": [10], "y": [1]}))


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        ([True, False], [1, 0]),
        ([1, 0], [True, False]),
        ([date(2024, 1, 1), date(2024, 1, 2)], [datetime(2024, 1, 1), datetime(2024, 1, 2)]),
        ([datetime(2024, 1, 1), datetime(2024, 1, 2)], [date(2024, 1, 1), date(2024, 1, 2)]),
        ([datetime(2024, 1, 1), datetime(2024, 1, 2)], ["2024-01-01T01:00:00+01:00", "2024-01-02"]),
    ],
)
def test_booleans_and_times_are_read_as_in_training(trained, given):
    model = computing("c || d", paired(trained, "xx"))
    assert model.apply(pa.table({"c": given, "d": ["x", "x"]}))["e_te"].to_pylist() == [FIRST, SECOND]


@pytest.mark.parametrize("expr", ["c // 10", "c || d"])
@pytest.mark.parametrize(("trained", "other"), [([412, 7], [412.0, 7.0]), ([412.0, 7.0], [412, 7])])
def test_a_model_with_no_record_of_types_is_held_to_its_keys(expr, trained, other):
    model = computing(expr, paired(trained, "xx"))
    model.batches = [replace(batch, kinds=None) for batch in model.batches]
    with pytest.raises(sqlte.Error, match="depends on its columns' types"):
        model.apply(paired(other, "xx"))
    model.update(pa.table({"c": [other[0]], "d": ["x"], "y": pa.nulls(1, pa.int64())}))
    assert model.apply(paired(trained, "xx"))["e_te"].to_pylist() == [FIRST] * 4 + [SECOND] * 4


def test_an_empty_column_may_have_any_type():
    model = computing("concat(c, d)", paired([None, date(2024, 1, 1)], "xx"))
    assert model.apply(pd.DataFrame({"c": [np.nan], "d": "x"}))["e_te"].tolist() == [FIRST]
    with pytest.raises(sqlte.Error, match="was date in training"):
        model.apply(pd.DataFrame({"c": [20240101], "d": "x"}))


def test_a_two_byte_float_finds_its_category_however_it_is_handed_over():
    halves = np.array([0.1, 0.7], "float16")
    model, frame = fitted(halves), pd.DataFrame({"c": halves, "other": 1.0})
    for row in ({"c": halves[0]}, {"c": 0.1}, frame.iloc[0], frame.to_dict("records")[0]):
        assert model.lookup(row) == {"c_te": FIRST}
    assert model.apply(frame.astype(float))["c_te"].tolist() == [FIRST, SECOND]


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
@pytest.mark.parametrize("second", ["2024-01-01 00:00:00.123456", "1969-12-31 23:59:59.000000001"])
def test_nanoseconds_tell_categories_apart(zone, second):
    times = pd.to_datetime(["2024-01-01 00:00:00.123456789", second, "2024-01-01 00:00:00.1234567"]).tz_localize(zone)
    train, new = pd.DataFrame({"c": times.take([0] * 4 + [1] * 4), "y": Y}), pd.DataFrame({"c": times})
    train.to_csv("train.csv", index=False)
    new.to_csv("new.csv", index=False)
    wanted = [FIRST, SECOND, PRIOR]
    for model in map(ENCODER.fit, (train, train.astype({"c": object}), "train.csv")):
        for rows in (new, new.astype(object), "new.csv"):
            assert pa.array(model.apply(rows)["c_te"]).to_pylist() == wanted
        for values in (times, times.to_numpy("datetime64[ns]")):
            assert [model.lookup({"c": value})["c_te"] for value in values] == wanted
    assert sorted(ENCODER.fit(train).update(new.assign(y=1)).mapping()["n"].to_pylist()) == [1, 5, 5]


def test_an_integer_beyond_any_float():
    binned = sqlte.Encoder("y", [{"columns": "c", "bins": [5]}], smoothing=2).fit(paired([9, 1], "xx"))
    assert [binned.lookup({"c": value})["c_te"] for value in (10**400, -(10**400))] == [FIRST, SECOND]
    assert fitted([1e20, 2.0]).lookup({"c": 10**400}) == {"c_te": PRIOR}
