"""The settings, the methods, and what does not go together.

Python's parser, the command line's flags, the dbt package and the table in docs/settings.md all read these tables.
"""

from dataclasses import dataclass

from sqlte.spec import limits


@dataclass(frozen=True)
class Method:
    """Its macros are in templates/macros/shared/methods/<name>.sql."""

    suffix: str  # of its outputs' names
    title: str
    smoothing: float | None  # the default; None where it has none
    refuses: tuple[str, ...] = ()  # keys of TRAITS
    reads_target: bool = True  # if not, one output serves all classes
    predicts: bool = True  # whether `tune` has anything to say about it
    empty: float | None = None  # the value where nothing is visible, unless `prior` gives one
    binary: bool = False  # whether the target must be 0 or 1


METHODS = {
    "mean": Method("te", "the mean", 10),
    "woe": Method(
        "woe",
        "the Weight of Evidence",
        0.5,
        ("prior", "auto", "unsmoothed", "parents", "half_life"),
        empty=0,
        binary=True,
    ),
    "count": Method(
        "count", "the count", None, ("prior", "smoothing", "parents"), reads_target=False, predicts=False, empty=0
    ),
    "std": Method("std", "the standard deviation", 10, ("prior", "auto", "parents"), predicts=False),
}


@dataclass(frozen=True)
class Setting:
    """`kind` names the reader of its value, in values.py and in templates/macros/dbt/arguments.sql."""

    kind: str
    help: str
    default: object = None
    choices: tuple[str, ...] = ()
    bounds: tuple[int, int] | None = None
    holdout: str = ""  # the only holdout that it belongs to
    top: bool = True  # whether it may stand at the top level
    feature: bool = False  # whether a feature may have its own
    listed: bool = False  # whether a list of values gives an output for each


SETTINGS = {
    "target": Setting("column", "The column to predict. A numeric one is never taken for classes."),
    "features": Setting("features", "The columns to encode."),
    "positive": Setting(
        "label", "The target value that counts as 1. Text targets need it, and so do booleans in printed SQL and dbt."
    ),
    "classes": Setting("labels", "Target values: one output for each, against the rest."),
    "method": Setting("choice", "The statistic of each category.", "mean", tuple(METHODS), feature=True, listed=True),
    "smoothing": Setting(
        "smoothing", "How many rows the prior is worth, or auto. Each method has its default.", feature=True
    ),
    "prior": Setting("number", "What the mean shrinks towards, in place of the visible mean.", feature=True),
    "weight": Setting("column", "A frequency: weight 2 equals the row written twice."),
    "trials": Setting("column", "Makes the target a count of successes, and equals the expanded 0/1 rows."),
    "train_where": Setting("condition", "A SQL condition that training rows must meet."),
    "holdout": Setting(
        "choice", "Which training rows a row may see. Setting time makes it time.", "kfold", ("kfold", "loo", "time")
    ),
    "fold": Setting("column", "Fold numbers of your own.", holdout="kfold"),
    "key": Setting("column", "Hashed to make folds; rows with one key share a fold.", holdout="kfold"),
    "key_type": Setting(
        "choice", "How to hash the key; integer is faster.", "text", ("text", "integer"), holdout="kfold"
    ),
    "folds": Setting("integer", "The number of folds.", 5, bounds=(2, limits.FOLDS), holdout="kfold"),
    "seed": Setting("integer", "The seed of the fold hash.", 42, bounds=(0, 2**63 - 1), holdout="kfold"),
    "time": Setting("column", "Each row sees only the labels known before this time.", holdout="time"),
    "known_at": Setting("column", "When each row's label became known.", holdout="time"),
    "delay": Setting("duration", "How long labels take to be known, such as 12h; 0 for at once.", holdout="time"),
    "window": Setting(
        "horizon",
        "Forget labels older than this, such as 90d; all keeps them.",
        holdout="time",
        feature=True,
        listed=True,
    ),
    "half_life": Setting(
        "horizon",
        "Halve a label's weight each time this passes, such as 5d.",
        holdout="time",
        feature=True,
        listed=True,
    ),
    "step": Setting(
        "period", "Round times down to a multiple of this, such as 1d, and keep stored sums by it.", holdout="time"
    ),
    "as_of": Setting(
        "instant", "Score new rows as of this time: an ISO time, a number, now, or an expression.", holdout="time"
    ),
    "columns": Setting("columns", "The column to encode, or several as one interaction.", top=False, feature=True),
    "expr": Setting("condition", "A SQL expression to encode, in place of columns.", top=False, feature=True),
    "parents": Setting(
        "columns", "Broader columns, narrowest first, whose values are the prior.", top=False, feature=True
    ),
    "bins": Setting("bins", "Rising numbers that cut one numeric column into categories.", top=False, feature=True),
    "name": Setting("name", "The name of the output.", top=False, feature=True),
}
TOP_LEVEL = tuple(name for name, setting in SETTINGS.items() if setting.top)
OF_A_FEATURE = tuple(name for name, setting in SETTINGS.items() if setting.feature)

# Settings that cannot stand side by side, at the top level or in one feature.
EXCLUSIVE = (
    ("key", "fold"),
    ("folds", "fold"),
    ("seed", "fold"),
    ("positive", "classes"),
    ("trials", "positive"),
    ("trials", "classes"),
    ("window", "half_life"),
)

# A setting, the settings of which it needs one, and the message.
NEEDS = (
    ("key_type", ("key",), "says how to hash key; set key, or remove it"),
    ("time", ("known_at", "delay"), "say when labels are known, with known_at or delay; delay: 0 means at once"),
)

# What may be true of one output: the setting behind it, and its words in a message.
TRAITS = {
    "prior": ("prior", "a prior"),
    "smoothing": ("smoothing", "smoothing"),
    "auto": ("smoothing", "smoothing auto"),
    "unsmoothed": ("smoothing", "smoothing 0"),
    "parents": ("parents", "parents"),
    "window": ("window", "a window"),
    "half_life": ("half_life", "a half-life"),
}

# Two traits that no output has together, and the fix.
CONFLICTS = (
    ("auto", "parents", "give a number"),
    ("auto", "window", "give a number"),
    ("auto", "half_life", "give a number above 0"),
    ("unsmoothed", "half_life", "a label never decays to nothing, so give a number above 0"),
)

# The commands that hold rows out. The others read all training rows, or stored sums.
HELD_OUT = ("encode", "tune")
DEFAULT_GRID = (0, 1, 3, 10, 30, 100, 300)
MICROSECONDS = {"d": 86_400_000_000, "h": 3_600_000_000, "m": 60_000_000, "s": 1_000_000}
