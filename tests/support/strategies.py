"""Small random tables, with settings that suit them."""

import pyarrow as pa
from hypothesis import strategies as st

_CELLS = {
    "c": (pa.string(), ["a", "A", "", "b", None]),
    "d": (pa.int64(), [0, 1, None]),
    "g": (pa.string(), ["x", "z", None]),
    "y": (pa.float64(), [0.0, 1.0, 1.0, 0.0, None, float("nan")]),
    "amount": (pa.float64(), [-7.25, 0.1, 0.3, 2.0, 1e3, None, float("inf")]),
    "label": (pa.string(), ["p", "q", "r", None]),
    "w": (pa.float64(), [0.0, 1.0, 1.1, 2.0, 7.3, None]),
    "shown": (pa.int64(), [1, 2, 10]),
    "id": (pa.int64(), [*range(-3, 9), None]),
    "f": (pa.int64(), [-1, 0, 1, None]),
    "t": (pa.int64(), [*range(6), None]),
    "k": (pa.int64(), [*range(7), None]),
}
# Each class has a training row whose label becomes known, `auto` has enough weight, and there are two folds under any
# hash, so that no table is refused.
_ANCHORS = [
    dict(zip(_CELLS, ("a", 0, "x", y, y, label, 7.3, 2, key, key % 2, 0, 0), strict=True))
    for key, (y, label) in enumerate([(0.0, "p"), (1.0, "q")] * 2)
]
_HOLDOUTS = [
    {},
    {"fold": "f"},
    {"key": "id", "folds": 3, "seed": 1},
    {"key": "id", "key_type": "integer", "folds": 2},
    {"holdout": "loo"},
    {"time": "t", "delay": 0},
    {"time": "t", "known_at": "k", "delay": 1},
    {"time": "t", "known_at": "k", "window": 2, "as_of": 2},
    {"time": "t", "known_at": "k", "window": 4, "step": 2},
    {"time": "t", "delay": 1, "half_life": 0.04, "step": 1, "smoothing": 0.5},
]
_TARGETS = [
    {"target": "y"},
    {"target": "amount"},
    {"target": "label", "positive": "p"},
    {"target": "label", "classes": ["p", "q"]},
    {"target": "y", "trials": "shown"},
]


def table(data):
    return pa.table({name: pa.array(values, _CELLS[name][0]) for name, values in data.items()})


@st.composite
def data(draw):
    rows = draw(st.lists(st.tuples(*(st.sampled_from(cells) for _, cells in _CELLS.values())), min_size=3, max_size=25))
    return {name: [row[i] for row in rows] + [row[name] for row in _ANCHORS] for i, name in enumerate(_CELLS)}


@st.composite
def settings(draw):
    chosen = draw(st.sampled_from(_TARGETS)) | draw(st.sampled_from(_HOLDOUTS))
    chosen = {
        "smoothing": draw(st.sampled_from([0, 0.5, 10])),
        "prior": draw(st.sampled_from([None, 0.0, 0.25])),
    } | chosen
    features = ["c", ["c", "d"], {"columns": "c", "parents": ["d", "g"], "name": "nested"}]
    if draw(st.booleans()):  # some executors take only the mean and the count
        features.append({"columns": "g", "method": "count"})
        return chosen | {"features": features, "weight": draw(st.sampled_from([None, "w"]))}
    features.append({"columns": "g", "method": ["count", "std"], "smoothing": chosen["smoothing"]})
    if "half_life" not in chosen and chosen["target"] != "amount":
        features.append({"columns": ["c", "g"], "method": "woe"})
    if not chosen.keys() & {"window", "half_life"}:
        features.append({"columns": "c", "smoothing": "auto", "name": "auto"})
    return chosen | {"features": features, "weight": draw(st.sampled_from([None, "w"]))}
