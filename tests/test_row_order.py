"""Values stay beside their rows, though DuckDB may give the rows of a query in any order.

It does so only past one row group, on several cores, and not every time. So the inputs are large and each run repeats.
"""

import numpy as np
import polars as pl
import pytest

import sqlte

ROWS, REPEATS = 400_000, 3
RNG = np.random.default_rng(0)
KEYS = RNG.integers(50, size=ROWS)
FRAME = pl.DataFrame(
    {"k": KEYS, "m": RNG.integers(12, size=ROWS), "t": RNG.integers(1000, size=ROWS), "y": RNG.random(ROWS) < KEYS / 50}
)
HOLDOUTS = [{}, {"holdout": "loo"}, {"time": "t", "delay": 1, "window": 500}]


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    FRAME.write_parquet(path := tmp_path_factory.mktemp("rows") / "in.parquet", row_group_size=50_000)
    return path


def assert_same(run, wanted):
    for _ in range(REPEATS):
        np.testing.assert_allclose(run()["k_te"].to_numpy(), wanted["k_te"].to_numpy(), 1e-9)


@pytest.mark.parametrize("holdout", HOLDOUTS, ids=str)
@pytest.mark.parametrize("condition", ["m IN (0, 1, 2, 3, 4, 5)", "m IN (SELECT r FROM RANGE(6) AS x(r))"])
def test_a_condition_that_duckdb_joins_for(condition, holdout, parquet):
    wanted = sqlte.Encoder("y", "k", train_where="m < 6", **holdout).encode(FRAME).run()
    for data in (FRAME, parquet):
        assert_same(sqlte.Encoder("y", "k", train_where=condition, **holdout).encode(data).run, wanted)


def test_a_category_that_duckdb_joins_for(parquet):
    def encoder(expr):
        return sqlte.Encoder("y", [{"columns": [{"expr": expr}, "k"], "name": "k_te"}])

    plain, joined = encoder("m < 6"), encoder("m IN (SELECT r FROM RANGE(6) AS x(r))")
    assert_same(joined.encode(parquet).run, plain.encode(FRAME).run())
    assert_same(lambda: joined.fit(parquet, fingerprint=False).apply(FRAME), plain.fit(FRAME).apply(FRAME))
    losses = [each.tune(FRAME, [10]).run()["loss"] for each in (plain, joined)]
    np.testing.assert_allclose(*losses, 1e-9)


@pytest.mark.parametrize(
    "options",
    [{}, {"null": list("abcde")}, {"null": list("abcde"), "memory_limit": "70MB"}],
    ids=["plain", "words", "spilled"],
)
@pytest.mark.parametrize("labels", [FRAME["y"], FRAME["y"].cast(int)], ids=["booleans", "numbers"])
def test_a_csv_file_with_words_for_missing(labels, options, tmp_path):
    frame = FRAME.with_columns(y=labels.clone().scatter([7, ROWS - 1], None))
    frame.write_csv(tmp_path / "in.csv", null_value="NA")
    encoder, file = sqlte.Encoder("y", "k"), sqlte.File(tmp_path / "in.csv", **options)
    wanted = encoder.encode(frame).run()
    for _ in range(REPEATS):
        encoder.encode(file).write(tmp_path / "out.parquet")
        written = pl.read_parquet(tmp_path / "out.parquet")
        assert written["t"].equals(frame["t"])
        np.testing.assert_allclose(written["k_te"], wanted["k_te"], 1e-9)
    assert_same(lambda: encoder.fit(file, fingerprint=False).apply(frame), encoder.fit(frame).apply(frame))
