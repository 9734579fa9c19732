"""The flags that stand for settings."""

import csv
from functools import wraps
from typing import Any

import click

from sqlte.cli.options import Command, with_options
from sqlte.encoder import Encoder
from sqlte.spec.values import scalar

_NAMES = {
    "target": ("COLUMN", "The column to predict."),
    "weight": ("COLUMN", "How many times each row counts."),
    "trials": ("COLUMN", "Makes the target a count of successes out of this."),
    "train_where": ("SQL", "Only rows that meet this condition train."),
    "method": ("mean|woe", "The smoothed mean (default), or Weight of Evidence."),
    "holdout": ("kfold|loo|time", "Which training rows a row may see."),
    "key": ("COLUMN", "Hashed to make folds; rows with one key share a fold."),
    "key_type": ("text|integer", "How to hash the key (default text; integer is faster)."),
    "fold": ("COLUMN", "Fold numbers of your own."),
    "time": ("COLUMN", "Each row sees only labels known before this time."),
    "known_at": ("COLUMN", "When each row's label became known."),
}
_VALUES = {
    "positive": ("VALUE", "The target value that counts as 1."),
    "smoothing": ("M|auto", "How many rows the prior is worth (default 10; 0.5 for woe)."),
    "prior": ("NUMBER", "What to shrink towards (default: the visible mean)."),
    "folds": ("N", "The number of folds (default 5)."),
    "seed": ("N", "The fold hash's seed (default 42)."),
    "delay": ("DURATION", "How long labels take to be known, such as 12h; 0 for at once."),
    "window": ("DURATION", "Forget labels older than this, such as 90d."),
    "as_of": ("TIME", "A mapping or a model sees what a row at this time would."),
}


def split(text: str) -> list[str]:
    """A list with commas. An item that holds one goes in double quotes, as in CSV."""
    try:
        return next(csv.reader([text], strict=True))
    except csv.Error:
        return [text]


def _value(text: str) -> Any:
    """A number or a boolean where that is exactly how it is written, since a label may be the text 1.50 or TRUE."""
    value = scalar(text)
    return text if value is None or str(value).lower() != text else value


def with_settings(command: Command) -> Command:
    """Passes `settings`: a `Settings` of --spec and the flags."""

    @wraps(command)
    def wrapped(spec: str | None, features: tuple[str, ...], classes: str | None, **options: Any) -> Any:
        flags = {name: value for name in _NAMES if (value := options.pop(name)) is not None}
        for name in _VALUES:
            if (value := options.pop(name)) is not None:
                flags[name] = _value(value) if name == "positive" else scalar(value)
        if features:
            flags["features"] = [names[0] if len(names := split(each)) == 1 else names for each in features]
        if classes is not None:
            flags["classes"] = [_value(each) for each in split(classes)]
        return command(settings=Settings(spec, flags), **options)

    decorated = with_options(wrapped, dict(list(_NAMES.items())[1:]) | _VALUES)
    decorated = click.option("--classes", metavar="A,B,...", help="Target values: one output for each.")(decorated)
    decorated = click.option(
        "--feature", "--features", "features", multiple=True, metavar="COLUMN[,COLUMN]",
        help="A column to encode, or several as one interaction. Repeat it for more.",
    )(decorated)  # fmt: skip
    decorated = with_options(decorated, {"target": _NAMES["target"]})
    return click.option("--spec", metavar="FILE", help="A YAML file of settings. Flags win over it.")(decorated)


class Settings:
    def __init__(self, path: str | None, flags: dict[str, Any]) -> None:
        self.path, self.flags = path, flags

    def __bool__(self) -> bool:
        return bool(self.path or self.flags)

    def encoder(self) -> Encoder:
        return Encoder.from_yaml(self.path, **self.flags) if self.path else Encoder(**self.flags)
