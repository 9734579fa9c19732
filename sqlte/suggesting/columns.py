"""Which of the input's columns are candidates."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlte.errors import Error, shown
from sqlte.run.sources.base import NUMBERS, Source
from sqlte.spec import Column, Spec
from sqlte.sql import expressions, plan

_CATEGORIES = ("text", "boolean", "integer")
_NEVER_ENCODED = ("target", "key", "fold")
_OTHER_KINDS = {"float": "decimal numbers", "null": "no values", "other": "no plain values"}


@dataclass(frozen=True, order=True)
class Field:
    """A candidate column. `category` and `number` are its SQL as either; `number` is None unless it holds numbers."""

    position: int
    column: Column
    category: str
    number: str | None

    @property
    def name(self) -> str:
        return self.column.expr or self.column.name

    def __hash__(self) -> int:
        return self.position


def candidates(
    source: Source, spec: Spec, named: Sequence[Column] | None, excluded: Sequence[Column], scorecard: bool
) -> tuple[list[Field], dict[str, str]]:
    """The candidates, and why each other column is none."""
    users = _users(source, spec)
    reasons = {source.find(column.name, "exclude"): "excluded" for column in excluded}
    if named is None:
        reasons = {name: f"used by {setting}" for name, setting in users.items()} | reasons
        columns = [Column(name, place="columns") for name in source.columns if name]
    else:
        columns = list(dict.fromkeys(_checked(source, column, users) for column in named))

    fields: list[Field] = []
    for column in columns:
        if column.name in reasons:
            continue
        sql, kind = _typed(source, column)
        if named or kind in _CATEGORIES or (scorecard and kind in NUMBERS):
            fields.append(Field(len(fields), column, source.spell(column), sql if kind in NUMBERS else None))
        else:
            reasons[column.name] = f"holds {_OTHER_KINDS.get(kind, kind + 's')}"
    if not fields:
        raise Error(f"{source.title} has no text, boolean or integer column to choose from; name some", "columns")
    return fields, reasons


def _users(source: Source, spec: Spec) -> dict[str, str]:
    """The columns that settings read, each with the setting that is strictest about it."""
    users: dict[str, str] = {}
    for setting, column in sorted(plan.used(spec, "encode").items(), key=lambda each: each[0] not in _NEVER_ENCODED):
        for name in expressions.names_in(column):
            users.setdefault(source.find(name, column.place), setting)
    return users


def _checked(source: Source, column: Column, users: dict[str, str]) -> Column:
    """A named candidate, in the input's spelling."""
    names = [source.find(name, column.place) for name in expressions.names_in(column)]
    for name in names:
        if users.get(name) in _NEVER_ENCODED:
            raise Error(f"{shown(name)} is used by {users[name]}, so it cannot be encoded; remove it", column.place)
    return column if column.expr else Column(names[0], place=column.place)


def _typed(source: Source, column: Column) -> tuple[str, str]:
    """The column's SQL and kind. A CSV column is text unless its cells are numbers, and none is a code like 0412."""
    stored = source.spell(column)
    for wanted in ("integer", "number"):
        with suppress(Error):
            sql, kind = source.read_as(column, wanted)
            if sql == stored or not source.some(stored, f"{stored} >= '00' AND {stored} < '0:'"):
                return sql, kind
    return stored, "text"
