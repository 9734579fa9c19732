"""pandas in, pandas out."""

import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl

import sqlte
from benchmarks import data, peers
from benchmarks.data import FEATURES
from benchmarks.timing import count, faster, seconds, within
from examples import flights
from sqlte.spec.table import DEFAULT_GRID


def encoding(frame, features=FEATURES, **settings):
    return seconds(sqlte.Encoder(**{"target": "y", "features": features} | settings).encode(frame).run)


def beside_scikit_learn(case, frame, features, goal=None):
    theirs = seconds(partial(peers.scikit_learn, frame, features))
    return faster(case, encoding(frame, features), "scikit-learn", theirs, goal)


def headline():
    for keys in ("text", "integer"):
        for rows, goal in ((5_000_000, 10), (100_000, 2), (1000, 1 / 3)):
            yield beside_scikit_learn(f"{count(rows)} rows, {keys} keys", data.zipf(rows, keys), FEATURES, goal)
        frame = pl.from_pandas(data.zipf(5_000_000, keys))
        theirs = seconds(partial(peers.polars, frame, FEATURES))
        yield faster(f"5M rows, {keys} keys, a Polars frame", encoding(frame), "hand-written Polars", theirs)


def methods():
    for rows in (1_000_000, 5_000_000):
        frame, size = data.with_extras(data.zipf(rows)), count(rows)
        plain, tuning = encoding(frame), seconds(sqlte.Encoder("y", FEATURES).tune(frame).run)
        yield within(f"{size}: `tune`, 7 values", tuning, "mean", plain, 1.5)
        looped = seconds(partial(peers.scikit_learn_grid, frame, FEATURES, DEFAULT_GRID))
        yield faster(f"{size}: `tune`, 7 values", tuning, "scikit-learn in a loop", looped, 30)
        for name, settings, goal in (
            ("`woe`", {"method": "woe"}, 1.5),
            ("`auto`", {"smoothing": "auto"}, 1.5),
            ("`weight`", {"weight": "w"}, 1.5),
            ("5 `classes`", {"target": "label", "classes": list(range(5))}, 2.5),
            ("`trials`", {"trials": "w"}, None),
            ("`parents`", {"features": [*FEATURES[:-1], {"columns": "c4", "parents": ["c0"]}]}, None),
            ("`loo`", {"holdout": "loo"}, None),
            ("`key`, hashed as text", {"key": "id"}, None),
        ):
            yield within(f"{size}: {name}", encoding(frame, **settings), "mean", plain, goal)


def shapes():
    with tempfile.TemporaryDirectory() as folder:
        flown = pd.read_csv(flights.write_csv(Path(folder, "flights.csv"))).dropna(subset="arr_delay")
    flown["y"] = flown["arr_delay"] > 15
    yield beside_scikit_learn("the flights, 5 features", flown, ["carrier", "tailnum", "flight", "origin", "dest"])
    for shape in ("long text keys", "all keys unique", "one category has 90%"):
        for rows in (1000, 100_000, 5_000_000):
            yield beside_scikit_learn(f"{shape}, {count(rows)} rows", data.awkward(shape, rows), ["c0"])
    names = [f"c{position}" for position in range(100)]
    for rows in (1000, 100_000, 1_000_000):
        wide = data.zipf(rows, levels=data.LEVELS * 20)
        yield beside_scikit_learn(f"100 features, {count(rows)} rows", wide, names)
    yield within("100 features, 1M rows", encoding(wide, names), "10 features", encoding(wide, names[:10]), 12)
    smaller = encoding(data.zipf(500_000))
    for rows in (5_000_000, 50_000_000):
        larger = encoding(data.zipf(rows))
        yield within(f"{count(rows)} rows", larger, f"{count(rows // 10)} rows", smaller, 12)
        smaller = larger
    yield beside_scikit_learn("50M rows, integer keys", data.zipf(rows), FEATURES)
    data.zipf.cache_clear()
