"""Seeded settings, good and bad, with values at the edges of what each reader takes."""

import random

_COLUMNS = ["c", "d", "g", "C", "a{1}", "{select}", "naïve é", 'a"b', "it's", "a\\b", "x" * 40, "2nd", "n", "y", "id"]
_DURATIONS = ["3h", "7d", "90m", "1.5d", "1d", "30s", "1w", "0d", 0, 2, 2.5, 5e-5, -1, True, ""]
_OF_ANY_OUTPUT = {
    "method": ["mean", "woe", "count", "std", ["mean", "count"], ["std", "std"], [], "Mean"],
    "smoothing": [0, 1, 2.5, 10.0, 1.25e-5, 1e-7, 1e16, "auto", "auto", -1, "3", True],
    "prior": [0, 0.25, -3, 1e-7, 1e22, "mean", False],
}
_OF_TIMED_OUTPUTS = {
    "window": [*_DURATIONS, "all", ["3h", "7d", "all"], ["1d", "24h"], []],
    "half_life": [*_DURATIONS, ["3h", "5d"]],
}
_OF_A_FEATURE = {
    "parents": [["g"], ["d", "g"], "g", []],
    "bins": [[10, 20, 50], [-1.5, 0, 1e-7], [1, 1.0], [2, 1], [], ["1"], 5],
    "name": ["z", "Z", "a{0}", "é" * 40, "sqlte_z", "", 5],
}
_OF_THE_TARGET = {
    "positive": [1, 2**62 + 1, 1.0, 0.1, 1e-7, -2, True, "yes", "it's {0} \\", "", [1]],
    "classes": [
        [1, 2],
        ["a", "b{1}"],
        ["a", "A"],
        [1, 1.0],
        [1, "1"],
        [True, False],
        [1, True],
        ["a", "a_prior"],
        [-2e-5, 1e-7, 1e16],
        [],
    ],
    "weight": ["w", "Y", "", 1],
    "trials": ["shown", "y"],
}
_OF_FOLDS = {
    "key_type": ["text", "integer", "int"],
    "folds": [2, 3, 7, 10, 19, 20, 3.0, 1, 21, "5", True],
    "seed": [0, 7, 2**63 - 1, 2**63, -1, 1.5],
}
_OF_TIME = {
    "known_at": ["k", "t", "y"],
    "delay": _DURATIONS,
    "step": _DURATIONS,
    "as_of": [
        *("2024-03-31", "2024-03-31T06:00:00Z", "2024-03-31 06:00:00+05:30", "2024-03-31T06:00:00.25-08:00"),
        *(
            "1969-12-31T23:59:59",
            "2024-02-30",
            "31/03/2024",
            "now",
            "2024-03-31T06",
            "20240331",
            "2024-03-31T06:00+0530",
            7,
            7.5,
            True,
        ),
    ],
}
_HOLDOUTS = [
    ({"key": "id"}, _OF_FOLDS),
    ({"fold": "f"}, {}),
    ({"holdout": "loo"}, {}),
    ({"time": "t", "delay": "1h"}, _OF_TIME | _OF_TIMED_OUTPUTS),
    ({"time": "t", "delay": 0}, _OF_TIME | _OF_TIMED_OUTPUTS),
]
VARIED = {*_OF_ANY_OUTPUT, *_OF_TIMED_OUTPUTS, *_OF_A_FEATURE, *_OF_THE_TARGET, *_OF_FOLDS, *_OF_TIME}


def _some(dice, choices, chance):
    return {name: dice.choice(values) for name, values in choices.items() if dice.random() < chance}


def _feature(dice, timed):
    columns = dice.choice(_COLUMNS) if dice.random() < 0.7 else dice.sample(_COLUMNS, 2)
    own = _some(dice, _OF_ANY_OUTPUT | _OF_A_FEATURE | (_OF_TIMED_OUTPUTS if timed else {}), 0.12)
    return {"columns": columns} | own if own else columns


def case(seed):
    """A command, and its settings."""
    dice = random.Random(seed)
    holdout, fitting = dice.choice(_HOLDOUTS)
    settings = {"target": "y", "features": [_feature(dice, "time" in holdout) for _ in range(dice.choice([1, 1, 2]))]}
    settings |= holdout | _some(dice, fitting, 0.2) | _some(dice, _OF_ANY_OUTPUT | _OF_THE_TARGET, 0.12)
    return dice.choice(["encode", "encode", "mapping", "apply", "tune"]), settings | _some(
        dice, _OF_FOLDS | _OF_TIME, 0.01
    )
