"""Stored models."""

import tempfile
from functools import partial
from pathlib import Path

from sklearn.preprocessing import TargetEncoder

import sqlte
from benchmarks import data
from benchmarks.data import FEATURES
from benchmarks.timing import alone, faster, seconds


def store():
    encoder, frame = sqlte.Encoder("y", FEATURES), data.zipf(10_100_000)
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old"), Path(folder, "new")
        encoder.fit(frame[:10_000_000]).save(old)
        update = seconds(lambda: sqlte.Model.load(old).update(frame[10_000_000:]).save(new))
        refit = seconds(lambda: encoder.fit(frame).save(new))
    yield faster("load a model of 10M rows, `update` with 100k, save", update, "fit on all and save", refit)

    frame = data.zipf(5_000_000, "text")
    model, theirs = encoder.fit(frame), TargetEncoder(smooth=10.0).fit(frame[FEATURES], frame["y"])
    transform = seconds(partial(theirs.transform, frame[FEATURES]))
    yield faster("`apply`, 5M rows, text keys", seconds(partial(model.apply, frame)), "scikit-learn", transform)
    rows = frame.sample(20_000, random_state=0).to_dict("records")
    model.lookup(rows[0])
    yield alone("`lookup`, one row of 5 features", seconds(lambda: list(map(model.lookup, rows))) / len(rows))

    frame = data.with_extras(data.zipf(1_000_000, "text"))
    day = 86_400
    features = [{"columns": name, "window": [day, 7 * day]} for name in FEATURES]
    model = sqlte.Encoder("y", features, time="t", delay=0, step=day).fit(frame)
    rows = frame.sample(20_000, random_state=0).assign(t=364 * day).to_dict("records")
    model.lookup(rows[0])
    each = seconds(lambda: list(map(model.lookup, rows))) / len(rows)
    yield alone("`lookup`, one row of 5 features with two windows each", each)
