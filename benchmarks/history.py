"""Point-in-time encodings, windows and half-lives. Labels are known an hour after their rows."""

from functools import partial

import duckdb
import numpy as np
import polars as pl

import sqlte
from benchmarks import data, peers, polars_peer
from benchmarks.data import FEATURES
from benchmarks.timing import count, faster, seconds, within

HOUR, DAY = 3600, 86_400


def events(rows, keys="text"):
    return data.with_extras(data.zipf(rows, keys))[["t", "y", *FEATURES]]


def encoding(rows, features=FEATURES, **settings):
    return sqlte.Encoder("y", features, time="t", delay=HOUR, **settings).encode(rows)


def history():
    for rows in (1000, 2_000_000):
        frame = pl.from_pandas(events(rows))
        theirs = partial(polars_peer.in_time, frame, FEATURES, HOUR)
        assert np.allclose(encoding(frame).run()["c3_te"], theirs()["c3_te"], equal_nan=True)
        plain = seconds(encoding(frame).run)
        yield faster(f"a Polars frame of {count(rows)} rows", plain, "Polars as-of joins", seconds(theirs))
    yield within("the same, with a half-life", seconds(encoding(frame, half_life=5 * DAY).run), "all history", plain)
    windows = ([DAY], [HOUR, DAY, 7 * DAY])
    one, three = (seconds(encoding(frame, ["c3"], window=each).run) for each in windows)
    yield within("the same, three windows of a column", three, "one window", one)
    small, large = (seconds(encoding(events(rows, "integer")).run) for rows in (1_000_000, 10_000_000))
    yield within("a pandas frame of 10M rows, integer keys", large, "1M rows", small)

    with duckdb.connect() as connection:
        connection.from_df(events(2_000_000)).create("events")

        def created(sql):
            return seconds(partial(connection.execute, f"CREATE OR REPLACE TABLE result AS {sql}"))

        times, totals = [], []
        for sql in (encoding("events").sql(), peers.as_of_joins("events", FEATURES, HOUR)):
            times.append(created(sql))
            totals += connection.execute("SELECT SUM(c3_te * y) FROM result").fetchone()
        assert np.isclose(*totals, rtol=1e-9), totals
        yield faster("printed SQL on DuckDB, 2M rows", times[0], "`ASOF JOIN`s", times[1])
        one, three = (created(encoding("events", ["c3"], window=each).sql()) for each in windows)
        yield within("the same, three windows of a column", three, "one window", one)
