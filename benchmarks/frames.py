"""pandas in, pandas out."""

import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import sklearn.preprocessing

import sqlte
from benchmarks import data, peers, polars_peer
from benchmarks.data import FEATURES
from benchmarks.timing import count, faster, seconds, within
from examples import flights
from sqlte.run.arrays import arithmetic, selects
from sqlte.sklearn import TargetEncoder
from sqlte.spec.table import DEFAULT_GRID
from sqlte.sql import render


def encoding(frame, features=FEATURES, **settings):
    return seconds(sqlte.Encoder(**{"target": "y", "features": features} | settings).encode(frame).run)


def beside_scikit_learn(case, frame, features):
    theirs = seconds(partial(peers.scikit_learn, frame, features))
    return faster(case, encoding(frame, features), "scikit-learn", theirs)


def headline():
    for keys in ("text", "integer"):
        for rows in (5_000_000, 100_000, 1000):
            yield beside_scikit_learn(f"{count(rows)} rows, {keys} keys", data.zipf(rows, keys), FEATURES)
        frame = pl.from_pandas(data.zipf(5_000_000, keys))
        theirs = seconds(partial(polars_peer.out_of_fold, frame, FEATURES))
        yield faster(f"5M rows, {keys} keys, a Polars frame", encoding(frame), "hand-written Polars", theirs)


def methods():
    for rows in (100_000, 5_000_000):
        frame, size = data.with_extras(data.zipf(rows)), count(rows)
        plain, tuning = encoding(frame), seconds(sqlte.Encoder("y", FEATURES).tune(frame).run)
        yield within(f"{size}: `tune`, 7 values", tuning, "mean", plain)
        if rows < 1_000_000:
            looped = seconds(partial(peers.scikit_learn_grid, frame, FEATURES, DEFAULT_GRID))
            yield faster(f"{size}: `tune`, 7 values", tuning, "scikit-learn in a loop", looped)
        for name, settings in (
            ("`woe`", {"method": "woe"}),
            ("`auto`", {"smoothing": "auto"}),
            ("`count`", {"method": "count"}),
            ("`std`", {"method": "std", "target": "w"}),
            ("`weight`", {"weight": "w"}),
            ("5 `classes`", {"target": "label", "classes": list(range(5))}),
            ("`trials`", {"trials": "w"}),
            ("`parents`", {"features": [*FEATURES[:-1], {"columns": "c4", "parents": ["c0"]}]}),
            ("`loo`", {"holdout": "loo"}),
            ("`key`, hashed as text", {"key": "id"}),
        ):
            yield within(f"{size}: {name}", encoding(frame, **settings), "mean", plain)


def shapes():
    with tempfile.TemporaryDirectory() as folder:
        flown = pd.read_csv(flights.write_csv(Path(folder, "flights.csv"))).dropna(subset="arr_delay")
    flown["y"] = flown["arr_delay"] > 15
    yield beside_scikit_learn("the flights, 5 features", flown, ["carrier", "tailnum", "flight", "origin", "dest"])
    for shape in ("long text keys", "all keys unique", "one category has 90%"):
        for rows in (1000, 100_000, 5_000_000):
            yield beside_scikit_learn(f"{shape}, {count(rows)} rows", data.awkward(shape, rows), ["c0"])
        frame = pl.from_pandas(data.awkward(shape, rows))
        theirs = seconds(partial(polars_peer.out_of_fold, frame, ["c0"]))
        yield faster("the same, a Polars frame", encoding(frame, ["c0"]), "hand-written Polars", theirs)
    names = [f"c{position}" for position in range(100)]
    for rows in (1000, 100_000):
        yield beside_scikit_learn(f"100 features, {count(rows)} rows", data.zipf(rows, levels=data.LEVELS * 20), names)
    smaller = encoding(data.zipf(500_000))
    for rows in (5_000_000, 50_000_000):
        larger = encoding(data.zipf(rows))
        yield within(f"{count(rows)} rows", larger, f"{count(rows // 10)} rows", smaller)
        smaller = larger
    data.zipf.cache_clear()


def transformer():
    """`sqlte.sklearn` beside scikit-learn's own."""
    for width in (5, 100):
        frame = data.zipf(1000, "text", data.LEVELS * (width // 5))
        X, y = frame.drop(columns="y"), frame["y"]
        ours, theirs = TargetEncoder(), sklearn.preprocessing.TargetEncoder(smooth=10.0)
        for case, work in {
            "`fit_transform`, 1k rows": lambda each, X=X, y=y: each.fit_transform(X, y),
            "`transform`, 1k rows": lambda each, X=X: each.transform(X),
            "`transform`, one row": lambda each, row=X[:1]: each.transform(row),
        }.items():
            times = [seconds(partial(work, each)) for each in (ours, theirs)]
            yield faster(f"{case}, {width} features", times[0], "scikit-learn", times[1])


def widths():
    """Each limit, beside a quarter of it, on 300 rows. The SQL is rendered and parsed anew for each run."""

    def features(count):
        frame = data.zipf(300, "text", (20,) * count)
        frame.to_csv("in.csv", index=False)
        return partial(sqlte.Encoder("y", list(frame.columns[:-1])).encode("in.csv").write, "out.csv")

    def classes(count):
        frame = data.zipf(300, "text", (20,)).assign(y=[row % count for row in range(300)])
        return sqlte.Encoder("y", "c0", classes=list(range(count))).tune(frame).run

    def passed_through(count):
        data.zipf(300, "integer", (20,) * count).to_csv("in.csv", index=False)
        return partial(sqlte.Encoder("y", "c0").encode("in.csv").write, "out.parquet")

    def anew(work):
        render._cache.clear()
        arithmetic._formulas.cache_clear()
        selects._steps.cache_clear()
        work()

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for case, make, limit in (
            ("features, CSV to CSV", features, 500),
            ("classes in `tune`", classes, 100),
            ("pass-through columns, CSV to Parquet", passed_through, 2000),
        ):
            narrow, wide = (seconds(partial(anew, make(count))) for count in (limit // 4, limit))
            yield within(f"{limit:,} {case}", wide, str(limit // 4), narrow)
    frame = data.zipf(1000, "text")
    ours = seconds(partial(anew, sqlte.Encoder("y", FEATURES).encode(frame).run))
    theirs = seconds(partial(peers.scikit_learn, frame, FEATURES))
    yield faster("the first run of 1k rows, text keys", ours, "scikit-learn", theirs)
