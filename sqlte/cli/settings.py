"""The flags that stand for settings, made from the table of settings."""

import csv
from functools import wraps
from typing import Any

import click

from sqlte.cli.options import Command
from sqlte.encoder import Encoder
from sqlte.spec.table import SETTINGS, TOP_LEVEL, Setting
from sqlte.spec.values import scalar

_METAVARS = {
    "column": "COLUMN",
    "condition": "SQL",
    "duration": "DURATION",
    "horizon": "DURATION",
    "instant": "TIME",
    "integer": "N",
    "label": "VALUE",
    "labels": "A,B,...",
    "number": "NUMBER",
    "period": "DURATION",
    "smoothing": "M|auto",
}


def split(text: str) -> list[str]:
    """A list with commas. An item that holds one goes in double quotes, as in CSV."""
    try:
        return next(csv.reader([text], strict=True))
    except csv.Error:
        return [text]


def _label(text: str) -> Any:
    """A number or a boolean where that is exactly how it is written, since a label may be the text 1.50 or TRUE."""
    value = scalar(text)
    return text if value is None or str(value).lower() != text else value


def _value(setting: Setting, text: str) -> Any:
    if setting.kind in ("column", "condition"):
        return text
    if setting.kind in ("label", "labels"):
        return _label(text) if setting.kind == "label" else list(map(_label, split(text)))
    values = [text if (value := scalar(each.strip())) is None else value for each in text.split(",")]
    return values if setting.listed and len(values) > 1 else text if len(values) > 1 else values[0]


def _flag(name: str, setting: Setting) -> Any:
    if name == "features":
        text = "A column to encode, or several as one interaction. Repeat it for more."
        return click.option("--feature", "--features", name, multiple=True, metavar="COLUMN[,COLUMN]", help=text)
    metavar = ("|".join(setting.choices) or _METAVARS[setting.kind]) + "[,...]" * setting.listed
    default = "" if setting.default is None else f" Default: {setting.default}."
    return click.option("--" + name.replace("_", "-"), name, metavar=metavar, help=setting.help + default)


def with_settings(command: Command) -> Command:
    """Passes `settings`: a `Settings` of --spec and the flags."""

    @wraps(command)
    def wrapped(spec: str | None, **options: Any) -> Any:
        given = {name: options.pop(name) for name in TOP_LEVEL}
        features = [names[0] if len(names := split(each)) == 1 else names for each in given.pop("features")]
        flags = {name: _value(SETTINGS[name], text) for name, text in given.items() if text is not None}
        return command(settings=Settings(spec, flags | ({"features": features} if features else {})), **options)

    decorated: Command = wrapped
    for name in reversed(TOP_LEVEL):
        decorated = _flag(name, SETTINGS[name])(decorated)
    return click.option("--spec", metavar="FILE", help="A YAML file of settings. Flags win over it.")(decorated)


class Settings:
    def __init__(self, path: str | None, flags: dict[str, Any]) -> None:
        self.path, self.flags = path, flags

    def __bool__(self) -> bool:
        return bool(self.path or self.flags)

    def encoder(self) -> Encoder:
        return Encoder.from_yaml(self.path, **self.flags) if self.path else Encoder(**self.flags)
