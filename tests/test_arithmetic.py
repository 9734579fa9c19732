"""NumPy carries out the macros' SQL as DuckDB does, or leaves it to DuckDB."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import sqlte
from sqlte.run.arrays import arithmetic, codes, selects
from tests.support import sample
from tests.support.executors import EXECUTORS, executor
from tests.support.sample import assert_close

TABLE = pa.table(
    {
        "x": [0.0, 1.5, None, -2.0, 1e40, None, 3.0, 3.0, 3.0, 3.0],
        "z": [0.0, None, None, 2.0, 0.5, 1.0, 3.0, 4.0, 5.0, 6.0],
        "i": [0, -7, 7, 2**53 - 1, -(2**53) + 1, 3, 1, 2, 3, 4],
        "b": [True, False] * 5,
        "gaps": [1, None] * 5,
        "huge": [2**53 + 1] * 10,
        "word": ["a"] * 10,
    }
)


def in_numpy(sql):
    return selects.selected(sql, "events", lambda name: arithmetic.from_arrow(TABLE[name]), len(TABLE))


@pytest.mark.parametrize("block_rows", [3, 100])
@pytest.mark.parametrize(
    "selected",
    [
        "-t.x + t.z * 2 - t.i / 2",
        "t.i % 5",
        "CAST(t.i % 3 + 1 AS TINYINT)",
        "(CAST(t.i AS BIGINT) % 2147483647 + 2147483647) * 1859775393 % 2147483587",
        "t.x / NULLIF(t.z, 0)",
        "COALESCE(t.x, t.z, 7)",
        "COALESCE(t.i, 7)",
        "CASE WHEN t.z > 0 THEN LN(t.z) + SQRT(t.z) + POWER(t.i, 2) END",
        "CASE WHEN t.x <> t.z THEN 1 WHEN t.x = t.z THEN 2 ELSE 3 END",
        "CASE WHEN t.x < 0 OR t.z >= 1 AND t.x IS NOT NULL THEN t.z WHEN t.z IS NULL THEN 0.5 ELSE t.i END",
        "CASE WHEN t.x BETWEEN -1e308 AND 1.5 THEN 1 ELSE 0 END",
        "CASE t.b WHEN TRUE THEN 1 WHEN FALSE THEN 0 END",
        "CASE t.x WHEN 3 THEN 1 ELSE 0 END",
        "CAST(1 AS DOUBLE)",
        "NULLIF(t.x, CAST('NaN' AS DOUBLE))",
        "COUNT(*) + COUNT(t.x) * 100 + COUNT(DISTINCT t.x) * 10000",
        "CASE WHEN MIN(t.x) > 0 THEN MIN(t.x) ELSE MAX(t.z) END",
        "MIN(CASE WHEN t.z < 0 THEN t.z END)",
    ],
)
def test_it_gives_what_duckdb_gives(selected, block_rows, monkeypatch):
    monkeypatch.setattr("sqlte.run.arrays.blocks.ROWS", block_rows)
    sql = f"SELECT {selected} AS v FROM events AS t"
    wanted = [row[0] for row in duckdb.connect().register("events", TABLE).execute(sql).fetchall()]
    np.testing.assert_allclose(in_numpy(sql)["v"], np.array(wanted, float), 1e-15)


def test_steps_and_a_joined_row():
    steps = "WITH a AS (SELECT t.z FROM events AS t), m AS (SELECT MAX(a.z) AS top FROM a)"
    found = in_numpy(f"{steps} SELECT *, m.top - r.z AS v FROM a AS r CROSS JOIN m")
    np.testing.assert_array_equal(found["v"], [6, np.nan, np.nan, 4, 5.5, 5, 3, 2, 1, 0])


@pytest.mark.parametrize(
    "sql",
    [
        *(f"SELECT {each} AS v FROM events AS t" for each in ("t.gaps", "t.huge", "t.word", "'a'", "t.x % 2")),
        *(f"SELECT {each} AS v FROM events AS t" for each in ("CAST(t.x AS BIGINT)", "TRY_CAST(t.x AS DOUBLE)")),
        "SELECT CASE WHEN NOT t.x > 0 THEN 1 END AS v FROM events AS t",
        "SELECT MIN(t.x) OVER () AS v FROM events AS t",
        "SELECT (SELECT MIN(u.x) FROM events AS u) AS v FROM events AS t",
        "SELECT t.x FROM events AS t WHERE t.b",
        "SELECT t.x FROM events AS t JOIN events AS u ON u.b",
        "SELECT t.x FROM (SELECT * FROM events) AS t",
        "SELECT t.x FROM others AS t",
    ],
)
def test_the_rest_is_left_to_duckdb(sql):
    assert in_numpy(sql) is None


@pytest.mark.parametrize(
    "settings",
    [{}, {"method": "woe"}, {"method": "std", "weight": "w"}, {"smoothing": "auto", "fold": "w"}, {"holdout": "loo"}],
    ids=str,
)
def test_a_small_frame_of_numbers_needs_no_query(settings, monkeypatch):
    data = {"c": list("abc") * 8, "y": [1, 0, 0, 1] * 6, "w": [1, 2] * 12}
    settings = {"target": "y", "features": ["c"], **settings}
    frame, encoder = pa.table(data), sqlte.Encoder(**settings)
    encoder.encode(frame).run()  # DuckDB names each type once
    monkeypatch.setattr("sqlte.run.sources.frame.FrameSource.connection", None)
    assert_close(encoder.encode(frame).run(), sample.expected(settings, data))
    assert encoder.fit(frame, fingerprint=False).summary.categories == {encoder.spec.features[0].name: 3}


@pytest.mark.parametrize("name", EXECUTORS)
@pytest.mark.parametrize("holdout", [{"fold": "f"}, {"holdout": "loo"}, {"time": "f", "delay": 0}], ids=str)
@pytest.mark.parametrize("scale", [1e-200, 1e140])
def test_amounts_of_extreme_size(scale, holdout, name):
    data = {"c": list("aab") * 4, "y": [scale * each for each in (1, 2, 4, 3)] * 3, "f": [0, 1, 2, 1] * 3}
    settings = {"target": "y", "features": ["c"], **holdout}
    with executor(name):
        got = sqlte.Encoder(**settings).encode(pa.table(data)).run()["c_te"].to_pylist()
    np.testing.assert_allclose(np.array(got, float), np.array(sample.expected(settings, data)["c_te"], float), 1e-12)


@pytest.mark.parametrize("colliding", [False, True])
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        *((kind, ["", None, "a", "a\0", "twelve bytes", "twelve byteZ", "é"]) for kind in ("string", "large_string")),
        ("string_view", ["", None, "a", "b"]),
        ("string", ["thirteen byte", "thirteen bytZ", None]),
        ("int64", [0, None, -1, 2**63 - 1, -(2**63), 13]),
    ],
)
def test_codes_by_sorting(kind, values, colliding, monkeypatch):
    if colliding:
        monkeypatch.setattr("sqlte.run.arrays.sorting._MIXERS", (np.uint64(0), np.uint64(0)))
    rows = [values[each] for each in np.random.default_rng(0).integers(len(values), size=60)]
    column = pa.chunked_array([pa.array(rows[:20], kind), pa.array([], kind), pa.array(rows, kind)[20:]])
    with executor("large"):
        found = codes.numbered(column)
    assert found.size == len(values)
    assert found.values.take(found.rows).to_pylist() == rows


def test_folds_far_apart_take_no_more_cells_than_others():
    rows = np.arange(400_000)
    frame = pa.table({"c": rows % 50_000, "y": rows % 7, "near": rows % 3, "far": rows % 3 * 45_000})
    near, far = (sqlte.Encoder("y", "c", fold=name).encode(frame).run()["c_te"] for name in ("near", "far"))
    assert near == far
