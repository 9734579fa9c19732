"""The inputs. All are seeded."""

import uuid
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

LEVELS = (10, 300, 10_000, 100_000, 1_000_000)
FEATURES = [f"c{position}" for position in range(len(LEVELS))]


def zipf_codes(rng, rows, levels):
    weights = np.cumsum(1 / np.arange(1, levels + 1))
    return rng.permutation(levels)[np.searchsorted(weights, rng.random(rows) * weights[-1])]


def as_text(codes, prefix="key_"):
    return pc.binary_join_element_wise(prefix, pa.array(codes).cast(pa.string()), "").to_pandas()


def labelled(rng, columns, rows):
    return pd.DataFrame(columns | {"y": (rng.random(rows) < 0.3).astype(float)})


@lru_cache(maxsize=2)
def zipf(rows, keys="integer", levels=LEVELS):
    """Zipf columns c0, c1, ... and a 0/1 target y."""
    rng = np.random.default_rng(0)
    codes = {f"c{position}": zipf_codes(rng, rows, count) for position, count in enumerate(levels)}
    return labelled(rng, {name: as_text(each) if keys == "text" else each for name, each in codes.items()}, rows)


def with_extras(frame):
    """Adds an id, a fold, a weight, one of five labels, and a time in seconds within one year."""
    rng, rows = np.random.default_rng(1), len(frame)
    return frame.assign(
        id=np.arange(rows),
        fold=rng.integers(5, size=rows),
        w=rng.integers(1, 4, rows).astype(float),
        label=rng.integers(5, size=rows),
        t=np.sort(rng.integers(365 * 86_400, size=rows)),
    )


def orders(rows):
    """The same five features as UUIDs, beside columns that only pass through: an id, a time, a price and a note."""
    rng = np.random.default_rng(3)
    columns = {"id": np.arange(rows), "at": np.datetime64("2024-01-01T00:00:00") + rng.integers(10**7, size=rows)}
    for name, levels in zip(FEATURES, LEVELS, strict=True):
        names = pa.array([str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(levels)])
        columns[name] = names.take(zipf_codes(rng, rows, levels)).to_pandas()
    columns |= {
        "price": rng.lognormal(3, 1, rows).round(2),
        "note": as_text(rng.integers(50, size=rows), "size L, no. "),
    }
    return labelled(rng, columns, rows)


def awkward(shape, rows):
    rng = np.random.default_rng(2)
    if shape == "long text keys":
        columns = {"c0": as_text(zipf_codes(rng, rows, 100_000), "https://shop.example/catalogue/" + "section/" * 8)}
    elif shape == "all keys unique":
        columns = {"c0": as_text(rng.permutation(rows))}
    else:
        columns = {"c0": np.where(rng.random(rows) < 0.9, -1, zipf_codes(rng, rows, 100_000))}
    return labelled(rng, columns, rows)
