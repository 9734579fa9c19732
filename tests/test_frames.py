"""pandas, Polars and Arrow inputs, and what is refused once the data can be seen."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlte
from tests.support import sample
from tests.support.executors import EXECUTORS, executor
from tests.support.sample import assert_close

DATA = {"c": ["p", "q", None, "p", None, "q", "p", "r"] * 3, "y": [1, 0, 1, None, 0, 1] * 4}
SETTINGS = {"target": "y", "features": ["c"]}
ENCODER, WANTED = sqlte.Encoder(**SETTINGS), sample.expected(SETTINGS, DATA)
CODES = [{"p": 1, "q": 2, "r": 3}.get(value) for value in DATA["c"]]


@pytest.fixture(params=EXECUTORS)
def either_size(request):
    with executor(request.param):
        yield


@pytest.mark.parametrize(
    "column",
    [
        *(pd.Series(DATA["c"], dtype=kind) for kind in ("object", "string", "category", pd.ArrowDtype(pa.string()))),
        *(pd.Series(CODES, dtype=kind) for kind in ("float32", "Int8", "UInt64", "int64[pyarrow]", "category")),
        pd.Series([np.nan if row == 2 else value for row, value in enumerate(DATA["c"])], dtype=object),
        pd.to_datetime(pd.Series(CODES), unit="D", utc=True),
        pd.cut(pd.Series(CODES), [0, 1, 2, 3]),
    ],
    ids=lambda column: str(column.dtype),
)
@pytest.mark.parametrize("target", ["Int64", "boolean", "object"])
@pytest.mark.usefixtures("either_size")
def test_pandas_types(column, target):
    frame = pd.DataFrame({"c": column, "y": pd.Series(DATA["y"], dtype=target), "other": [object()] * 24})
    before = frame.copy()
    result = ENCODER.encode(frame).run()
    assert_close(result, WANTED)
    pd.testing.assert_frame_equal(result.drop(columns="c_te"), before)
    pd.testing.assert_frame_equal(frame, before)
    assert_close(ENCODER.fit(frame).apply(frame), sample.expected(SETTINGS, DATA, DATA))


@pytest.mark.parametrize(
    "index", [[7] * 24, list(range(24))[::-1], pd.MultiIndex.from_product([list("ba"), range(12)], names=["c", None])]
)
@pytest.mark.usefixtures("either_size")
def test_a_pandas_index_is_kept(index):
    frame = pd.DataFrame(DATA, index=index)
    result = ENCODER.encode(frame).run()
    assert result.index.equals(frame.index)
    assert_close(result, WANTED)
    result.iloc[0, 0], result.iloc[0, 2] = "changed", 0.0
    assert frame.iloc[0, 0] == "p"


def test_names_that_are_not_text():
    result = sqlte.Encoder(1, [0]).encode(pd.DataFrame({0: DATA["c"], 1: DATA["y"]})).run()
    assert list(result.columns) == [0, 1, "0_te"]
    assert_close({"c_te": result["0_te"]}, WANTED)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (pl.DataFrame, pl.DataFrame),
        (lambda data: pl.DataFrame(data).cast({"c": pl.Categorical}), pl.DataFrame),
        (lambda data: pl.DataFrame(data).cast({"c": pl.Enum(list("pqr")), "y": pl.Boolean}), pl.DataFrame),
        (pl.LazyFrame, pl.LazyFrame),
        (pa.table, pa.Table),
        (lambda data: pa.table(data).to_reader(max_chunksize=5), pa.Table),
        (lambda data: duckdb.from_arrow(pa.table(data)), pa.Table),
    ],
)
@pytest.mark.usefixtures("either_size")
def test_other_frames_come_back_as_their_kind(make, kind):
    result = ENCODER.encode(make(DATA)).run()
    assert type(result) is kind
    assert_close(pa.table(result.collect() if kind is pl.LazyFrame else result), WANTED)
    assert len(ENCODER.mapping(make(DATA)).run()) == 4


def test_row_order_across_many_batches():
    rows = np.arange(400_000)
    frame = pd.DataFrame({"c": rows * 7919 % 1000, "y": rows * 7919 % 1000 * 1.0})
    encoder = sqlte.Encoder("y", ["c"], smoothing=0)
    assert encoder.encode(frame).run()["c_te"].equals(frame["y"])
    with duckdb.connect() as connection:
        connection.from_df(frame.assign(id=rows)).create("events")
        result = sqlte.Encoder("y", ["c"], smoothing=0, key="id").encode("events").run(connection)
    assert result["id"].to_pylist() == list(rows)


def test_threads():
    def run(shift):
        frame = pa.table(DATA | {"y": [y if y is None else y + shift for y in DATA["y"]]})
        return {"c_te": [value - shift for value in ENCODER.encode(frame).run()["c_te"].to_pylist()]}

    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(run, range(40)):
            assert_close(result, WANTED)


def test_a_whole_float_key_is_the_integer():
    ids, encoder = [None, *range(23)], sqlte.Encoder(**SETTINGS, key="id")
    assert_close(
        encoder.encode(pd.DataFrame(DATA | {"id": ids})).run(), sample.expected(encoder.settings, DATA | {"id": ids})
    )


@pytest.mark.parametrize(
    ("settings", "columns", "message"),
    [
        ({"features": ["c", "cc"]}, {}, r'features\[1\]: no column "cc" in the frame; did you mean "c"'),
        ({}, {"y": ["a", "b"] * 12}, "target: .* holds text .* set positive"),
        ({"positive": "c"}, {"y": ["a", "b"] * 12}, 'positive: "c" matches no training row; "y" holds "a", "b"'),
        ({"classes": [1, 2]}, {}, "classes: 2 matches no training row"),
        ({}, {"y": [None] * 24}, "no training rows"),
        ({"train_where": "c = 'z'"}, {}, "no training rows .* train_where"),
        ({}, {"C_TE": range(24)}, "collides with a column of the input"),
        ({"method": "woe"}, {"y": range(24)}, "0s and 1s"),
        ({"weight": "w"}, {"w": range(-1, 23)}, "weight: .* holds -1"),
        ({"weight": "w"}, {"w": [np.inf] * 24}, "weight: .* holds inf"),
        ({"weight": "w", "smoothing": "auto"}, {"w": [0.01] * 24}, "less than the 4 categories"),
        ({"trials": "n"}, {"n": [0.5] * 24}, "not between 0 and its trials"),
        ({"fold": "f"}, {"f": range(24), "y": range(24)}, "limit of 20 folds"),
        ({"key": "id"}, {"id": [0.5] * 24}, "not an exact integer"),
        ({"key": "id", "key_type": "integer"}, {"id": ["a"] * 24}, "key_type: text"),
        ({"time": "t", "delay": "1d"}, {"t": range(24)}, "plain numbers"),
        ({}, {"c": [1, "a"] * 12}, "mixes int and str"),
    ],
)
def test_refusals(settings, columns, message):
    with pytest.raises(sqlte.Error, match=message):
        sqlte.Encoder(**SETTINGS | settings).encode(pd.DataFrame(DATA | columns)).run()


@pytest.mark.parametrize(
    "name", [name for name, each in sample.SPECS.items() if {"key", "fold"} & set(each) and "std" not in name]
)
def test_codes_give_what_sql_gives(name, monkeypatch):
    encoder, frame = sqlte.Encoder(**sample.SPECS[name]), sample.frame()
    with executor("SQL"):
        encoded, losses = encoder.encode(frame).run(), encoder.tune(frame).run()
    monkeypatch.setattr("sqlte.run.sources.frame.LARGE", 0)
    assert encoder.encode(frame).run().column_names == encoded.column_names
    assert_close(encoder.encode(frame).run(), encoded.select(encoder.spec.outputs()).to_pydict())
    pd.testing.assert_frame_equal(encoder.tune(frame).run().to_pandas(), losses.to_pandas(), rtol=1e-6)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([0.0, -0.0, np.nan, None, 1.5, 0.0] * 4),
        pa.array([-(2**63), 2**63 - 1, 0] * 8),
        pa.array([2**63 - 1, 2**63 - 2] * 12),
        pa.DictionaryArray.from_arrays([0, 1, 2, None, 3, 3] * 4, ["a", None, "a", "b"]),
        pa.chunked_array([pa.array(part * 6).dictionary_encode() for part in (["a", "b"], ["b", "c"])]),
        pa.array(["", "q", None, "longer than twelve bytes"] * 6, pa.string_view()),
        pa.RunEndEncodedArray.from_arrays([3, 10, 20, 24], ["a", None, "b", "a"]),
        pa.array([True, False, None] * 8),
        pa.array([2**64 - 1, 2**64 - 2, 0] * 8, pa.uint64()),
        pa.array([-128, 127, None] * 8, pa.int8()),
        pa.array([0.1, 0.2, None] * 8, pa.float32()),
        pa.array([1, 2, None] * 8, pa.decimal32(5, 2)),
        pa.array([1, 2, None] * 8, pa.timestamp("ns")),
        pa.array([None] * 24, pa.string()),
        pa.array([0, 1, 86_400_000] * 8, pa.date64()),
        pa.array([0, 1, 2] * 8, pa.int8()).cast(pa.bool8()),
        pa.chunked_array(
            [pa.DictionaryArray.from_arrays(pa.array([0, 99] * 6, "int8"), np.arange(100) + start) for start in (0, 99)]
        ),
        pa.array([[1], [1, 2], None] * 8),
        pa.array([b"a" * 16, b"b" * 16, None] * 8, pa.uuid()),
    ],
    ids=lambda column: str(column.type),
)
def test_codes_compare_categories_as_sql_does(column):
    frame = pa.table({"c": column, "y": DATA["y"]})
    with executor("SQL"):
        wanted, model = {"c_te": ENCODER.encode(frame).run()["c_te"].to_pylist()}, ENCODER.fit(frame)
    assert_close(ENCODER.encode(frame).run(), wanted)
    assert ENCODER.fit(frame).mapping() == model.mapping()


def test_a_pandas_mapping_keeps_large_integers_beside_a_null():
    keys = [2**60 + 1, 2**60 + 2, pd.NA]
    assert ENCODER.mapping(pd.DataFrame({"c": pd.array(keys, "Int64"), "y": [1, 0, 1]})).run()["c"].tolist() == keys


@pytest.mark.parametrize("holdout", [{}, {"holdout": "loo"}])
def test_more_features_than_one_stage_joins(holdout, tmp_path):
    data = {f"c{i}": [f"k{row * (i + 1) % 7 % (2 + i % 3)}" for row in range(24)] for i in range(55)}
    settings = {"target": "y", "features": list(data), **holdout}
    encoder, data = sqlte.Encoder(**settings), data | {"y": DATA["y"]}
    pl.DataFrame(data).write_parquet(tmp_path / "wide.parquet")
    for given in (pa.table(data), tmp_path / "wide.parquet"):
        assert_close(encoder.encode(given).run(), sample.expected(settings, data))
    assert_close(encoder.fit(given).apply(pa.table(data)), sample.expected(settings, data, data))


@pytest.mark.parametrize(("labels", "block_rows"), [({"classes": [0, 1]}, 1000), ({"weight": "w"}, 5)], ids=str)
def test_features_that_share_formulas_keep_their_own_values(labels, block_rows, tmp_path, monkeypatch):
    monkeypatch.setattr("sqlte.run.arrays.blocks.ROWS", block_rows)
    data = {name: [row * row * (i + 1) % 11 % (2 + i) or None for row in range(24)] for i, name in enumerate("abcde")}
    features = [{"columns": name, "method": ["mean", "woe", "count", "std"]} for name in "ab"]
    features += [{"columns": name, "smoothing": "auto", "name": f"auto_{name}"} for name in "cd"]
    features += [{"columns": [name, "e"], "method": ["std", "count"]} for name in "abc"]
    features += [
        {"columns": name, "parents": [parent], "name": f"under_{parent}"} for name, parent in ("ab", "ec", "ad")
    ]
    features += [["a", "c"], ["d", "b"], {"columns": "e", "bins": [2, 4]}]
    settings, data = {"target": "y", "features": features, **labels}, data | {"y": DATA["y"], "w": [0, 2, 3] * 8}
    encoder, wanted = sqlte.Encoder(**settings), sample.expected(settings, data)
    assert_close(encoder.encode(pa.table(data)).run(), wanted)
    pl.DataFrame(data).write_csv(tmp_path / "in.csv")
    summary = encoder.encode(tmp_path / "in.csv").write(tmp_path / "out.parquet")
    assert_close(pl.read_parquet(tmp_path / "out.parquet").to_arrow(), wanted)
    monkeypatch.setattr("sqlte.run.sources.file.FileSource.can_hold", lambda *_: False)
    assert encoder.encode(tmp_path / "in.csv").write(tmp_path / "spilled.parquet") == summary
    assert_close(pl.read_parquet(tmp_path / "spilled.parquet").to_arrow(), wanted)


@pytest.mark.parametrize("holdout", [{"holdout": "loo"}, {"time": "t", "delay": 0, "step": 2}], ids=["loo", "time"])
def test_features_taken_a_few_at_a_time_give_the_same(holdout, tmp_path, monkeypatch):
    data = {name: [row * row * (i + 1) % 11 % (3 + i) or None for row in range(24)] for i, name in enumerate("abc")}
    frame = pl.DataFrame(data | {"y": DATA["y"], "t": range(24)})
    features = ["a", {"columns": "b", "parents": ["a"]}, ["c", "a"], {"columns": "a", "method": "std"}]
    encoder = sqlte.Encoder("y", features, **holdout)
    model, path = encoder.fit(frame[:6]), tmp_path / "in.csv"
    frame[6:].write_csv(path)

    def results():
        summaries = [encoder.encode(path).write(tmp_path / "out.csv"), model.write(path, tmp_path / "out.csv")]
        frames = [encoder.encode(frame).run(), model.apply(frame[6:]), model.apply(frame[:0])]
        frames += [encoder.apply(frame[6:], train=frame[:6]).run(), pl.read_csv(tmp_path / "out.csv")]
        return summaries, frames

    summaries, frames = results()
    monkeypatch.setattr("sqlte.run.wide._GROUPS", 2)
    new_summaries, new_frames = results()
    assert new_summaries == summaries
    for new, old in zip(new_frames, frames, strict=True):
        pd.testing.assert_frame_equal(new.to_pandas(), old.to_pandas())


@pytest.mark.parametrize("holdout", [{}, {"holdout": "loo"}, {"time": "t", "delay": 0}], ids=str)
def test_each_output_of_pandas_can_be_written_to_alone(holdout):
    twins = [{"columns": "c", "name": name, "prior": 0.5} for name in "ab"]
    result = sqlte.Encoder("y", twins, **holdout).encode(pd.DataFrame(DATA | {"t": range(24)})).run()
    result.loc[0, "a"] = 7.0
    assert result["a"][0] == 7 != result["b"][0]


def test_a_bare_name_in_a_subquery_is_never_another_column():
    frame = pa.table({"c1": [1, 2] * 6, "c0": [5, 0, 0] * 4, "y": [0, 1, 1, 1] * 3})
    where = "c1 > 0 AND EXISTS (SELECT 1 FROM RANGE(2) AS x(r) WHERE r = c0)"
    with pytest.raises(sqlte.Error, match='"c0" not found'):
        sqlte.Encoder("y", "c1", train_where=where).encode(frame).run()
