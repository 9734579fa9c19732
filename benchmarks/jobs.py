"""Each local job beside hand-written Polars, on a Polars frame."""

from functools import partial

import numpy as np
import polars as pl

import sqlte
from benchmarks import data, polars_peer
from benchmarks.data import FEATURES
from benchmarks.timing import count, faster, seconds


def _pairs(frame):
    """For each job, sqlte's way and Polars'."""
    encoder, new = sqlte.Encoder("y", FEATURES), frame.reverse().rechunk()
    model, mappings = encoder.fit(frame, fingerprint=False), polars_peer.mappings(frame, FEATURES)
    return {
        "k-fold": (encoder.encode(frame).run, partial(polars_peer.out_of_fold, frame, FEATURES)),
        "`loo`": (
            sqlte.Encoder("y", FEATURES, holdout="loo").encode(frame).run,
            partial(polars_peer.left_out, frame, FEATURES),
        ),
        "a model's `apply`": (partial(model.apply, new), partial(polars_peer.scored, new, *mappings)),
        "`apply(train=)`": (
            encoder.apply(new, train=frame).run,
            lambda: polars_peer.scored(new, *polars_peer.mappings(frame, FEATURES)),
        ),
        "`fit(fingerprint=False)`": (
            partial(encoder.fit, frame, fingerprint=False),
            partial(polars_peer.mappings, frame, FEATURES),
        ),
        "`fit`": (partial(encoder.fit, frame), partial(polars_peer.mappings, frame, FEATURES)),
        "`mapping` of the widest column": (
            encoder.mapping(frame, "c4").run,
            partial(polars_peer.mappings, frame, ["c4"]),
        ),
    }


def jobs():
    table = {}
    for rows, keys in ((1000, "text"), (100_000, "text"), (5_000_000, "text"), (5_000_000, "integer")):
        for job, (ours, theirs) in _pairs(pl.from_pandas(data.zipf(rows, keys))).items():
            if "apply" in job or "loo" in job:
                assert np.allclose(ours()["c3_te"], theirs()["c3_te"]), job
            found = faster(job, seconds(ours), "Polars", seconds(theirs))
            cell = f"{found['sqlte']}, {found['Ratio'].removesuffix(' the speed')}"
            table.setdefault(job, {"Job": job})[f"{count(rows)} rows, {keys}"] = cell
    yield from table.values()
