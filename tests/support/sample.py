"""One awkward table and the settings that every engine and interface runs on it."""

import random
from datetime import date, datetime, timedelta, timezone

import pyarrow as pa
import pytest

import sqlte
from sqlte import reference

ROWS = 90
LOOK_ALIKES = ["a", "A", "a ", "á", "", None, "NULL", "😀", "😁", "o'\\", "${x}", "x" * 2100 + "1", "x" * 2100 + "2"]


def _columns():
    rng = random.Random(7)

    def drawn(choices):
        return [rng.choice(choices) for _ in range(ROWS)]

    def near(start, **step):  # ties, microseconds apart, and across the night when New York's clocks change
        steps = [
            start + rng.randrange(12) * timedelta(**step) + timedelta(microseconds=rng.randrange(2))
            for _ in range(ROWS)
        ]
        return [None if rng.random() < 0.08 else moment for moment in steps]

    categories, trials = drawn(LOOK_ALIKES + ["a"] * 4), drawn([0, 1, 4, 9, 9])
    effect = {category: rng.uniform(-3, 3) for category in LOOK_ALIKES}
    amounts = [round(effect[category] + rng.gauss(0, 1), 3) for category in categories]
    zones = [timezone(timedelta(hours=hours)) for hours in (-5, 0, 9)]
    return {
        "id": ("integer", [-(2**63) + 1, 2**63 - 1, None] + [row * 37 - 500 for row in range(ROWS - 3)]),
        "uid": ("text", drawn([f"é{user}😀" for user in range(30)] + ["", None])),
        "c": ("text", categories),
        "d": ("integer", drawn([1, 2, 3, None])),
        "g": ("text", drawn(["north", "south"])),
        "flag": ("boolean", drawn([True, False, False, None])),
        "y": ("integer", [None if rng.random() < 0.1 else int(amount > 0) for amount in amounts]),
        "amount": ("double", [float("nan"), float("inf"), None, *amounts[3:]]),
        "offset_amount": ("double", [1e9 + amount for amount in amounts]),
        "small": ("real", drawn([16777216.0, 1.0, 1.0, 0.5])),
        "label": ("text", drawn(["yes", "Yes", "yes ", "no", "it's\\", None])),
        "w": ("double", drawn([0.1, 0.7, 1.0, 2.0, 3.3, 0.0, None])),
        "shown": ("integer", trials),
        "clicks": ("integer", [rng.randint(0, most) for most in trials]),
        "f": ("integer", drawn([-2, -1, 0, 1, None])),
        "tick": ("integer", drawn([*range(12), None])),
        "told": ("integer", drawn([*range(14), None])),
        "day": ("date", drawn([date(2024, 3, 6) + timedelta(days) for days in range(9)] + [None])),
        "moment": ("timestamp", near(datetime(2024, 3, 9, 2, 30), hours=6)),
        "landed": ("timestamp", near(datetime(2024, 3, 9, 2, 30), hours=6)),
        "zoned": (
            "zoned",
            [m and m.astimezone(rng.choice(zones)) for m in near(datetime(2024, 3, 9, tzinfo=zones[1]), hours=6)],
        ),
    }


COLUMNS = _columns()
DATA = {name: values for name, (_, values) in COLUMNS.items()}
NESTED = {"columns": "c", "parents": ["d", "g"], "name": "nested"}
WOE = {"columns": "c", "method": "woe"}
INTEGER_KEY = {"key": "id", "key_type": "integer"}

SPECS = {
    "fold column": {"target": "y", "features": ["c", ["c", "d"], "flag", "day"], "fold": "f"},
    "text key, m = 0": {"target": "amount", "features": ["c", "d"], "key": "uid", "smoothing": 0, "seed": 7},
    "integer key, prior": {
        "target": "small",
        "features": ["c"],
        **INTEGER_KEY,
        "folds": 3,
        "prior": 0.0,
        "smoothing": 2.5,
    },
    "boolean": {"target": "flag", "positive": True, "features": ["c", WOE], "key": "id"},
    "text label": {"target": "label", "positive": "yes", "features": ["d"], "fold": "f", "smoothing": "auto"},
    "expressions": {
        "target": {"expr": "clicks / 4"},
        "features": [{"expr": "d % 2", "name": "parity"}],
        "train_where": "tick <= 8 OR g = 'north'",
        **INTEGER_KEY,
    },
    "woe, weight": {
        "target": "y",
        "features": ["c", "d"],
        "method": "woe",
        "smoothing": 0.3,
        "weight": "w",
        "fold": "f",
    },
    "auto": {"target": "amount", "features": ["c", "g"], "smoothing": "auto", **INTEGER_KEY},
    "auto, offset, weight": {
        "target": "offset_amount",
        "features": ["c"],
        "smoothing": "auto",
        "weight": "w",
        "fold": "f",
    },
    "classes": {"target": "label", "classes": ["yes", "no", "it's\\"], "features": ["c", WOE], "fold": "f"},
    "trials": {
        "target": "clicks",
        "trials": "shown",
        "features": [{"columns": "c", "smoothing": "auto"}, WOE],
        "fold": "f",
    },
    "parents": {"target": "amount", "features": [NESTED], "smoothing": 1.5, "weight": "w", **INTEGER_KEY},
    "loo": {"target": "y", "features": ["c", WOE, NESTED], "holdout": "loo"},
    "loo, trials, weight": {
        "target": "clicks",
        "trials": "shown",
        "weight": "w",
        "features": ["c", WOE],
        "holdout": "loo",
    },
    "loo, classes": {"target": "d", "classes": [1, 3], "features": ["c"], "holdout": "loo", "smoothing": 0},
    "numeric time": {"target": "y", "features": ["c", WOE], "time": "tick", "known_at": "told", "delay": 1},
    "numeric window": {
        "target": "amount",
        "features": ["c", NESTED],
        "weight": "w",
        "time": "tick",
        "delay": 0,
        "window": 2,
        "as_of": 7,
    },
    "dates": {"target": "clicks", "trials": "shown", "features": ["c"], "time": "day", "delay": "1d", "prior": 0.25},
    "microseconds": {"target": "d", "classes": [1, 2], "features": ["g"], "time": "moment", "known_at": "landed"},
    "timestamp window": {"target": "amount", "features": ["g"], "time": "moment", "delay": "6h", "window": "1d"},
    "count, std": {
        "target": "offset_amount",
        "features": [{"columns": "c", "method": ["count", "std"], "smoothing": 0}, {"columns": "d", "method": "std"}],
        "weight": "w",
        "fold": "f",
    },
    "bins, label chooses": {
        "target": "y",
        "features": [{"columns": "amount", "bins": [-1.5, 0, 2], "method": ["mean", "count"]}],
        "train_where": "y = 1 OR tick < 6",
        **INTEGER_KEY,
    },
    "loo, auto, std": {
        "target": "amount",
        "features": [{"columns": "c", "smoothing": "auto"}, {"columns": "c", "method": ["std", "count"]}],
        "holdout": "loo",
    },
    "time, auto, std": {
        "target": "amount",
        "features": [{"columns": "c", "smoothing": "auto"}, {"columns": "g", "method": "std"}],
        "time": "tick",
        "delay": 0,
    },
    "windows, half-life, step": {
        "target": "y",
        "features": [
            {"columns": "c", "method": "woe", "window": ["12h", "1d"]},
            {"columns": "g", "method": ["mean", "count"], "half_life": "20m"},
        ],
        "time": "moment",
        "known_at": "landed",
        "step": "12h",
    },
    "zones": {"target": "amount", "features": ["g"], "time": "zoned", "delay": "1d", "as_of": "2024-03-11T06:00:00Z"},
}
NEW = {
    "id": ("integer", [0, 1, 2, 3, 4, 5]),
    "c": ("text", ["a", "a  ", None, "unseen", "A", "unseen"]),
    "d": ("integer", [1, 1, None, 2, 9, 2]),
    "g": ("text", ["north", "north", "south", "south", "north", "west"]),
}
NEW_DATA = {name: values for name, (_, values) in NEW.items()}
SCORED = {
    "target": "y",
    "features": ["c", ["c", "d"], NESTED, WOE, {"columns": "d", "smoothing": "auto"}],
}


def frame():
    types = {"real": pa.float32(), "zoned": pa.timestamp("us", "UTC")}
    return pa.table({name: pa.array(values, types.get(kind)) for name, (kind, values) in COLUMNS.items()})


def expected(settings, data=DATA, new=None):
    """The reference's encodings of `data`, or its scores for `new`."""
    spec = sqlte.Encoder(**settings).spec
    return reference.encode(spec, data) if new is None else reference.apply(spec, data, new)


def assert_close(got, wanted, tolerance=1e-9):
    """`got` is an Arrow table or a dict of lists, and holds at least the columns of `wanted`."""
    columns = got.to_pydict() if isinstance(got, pa.Table) else got
    assert wanted
    for name, values in wanted.items():
        assert list(columns[name]) == [v if v is None else pytest.approx(v, 1e-13, tolerance) for v in values], name
