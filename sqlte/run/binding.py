"""Settings bound to an input that we can see: names found, types converted, and what does not fit refused."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlte.errors import Error, listed, shown
from sqlte.run.sources.base import NUMBERS, TIMES, Source
from sqlte.spec import Column, Feature, Label, Spec
from sqlte.spec.types import label_text
from sqlte.sql import expressions, plan


@dataclass
class Summary:
    """What a run saw. `categories` and `unseen` are counts by feature."""

    rows: int = 0
    training_rows: int | None = None
    without_value: int | None = None
    categories: dict[str, int] = field(default_factory=dict)
    unseen: dict[str, int] = field(default_factory=dict)


def wanted_columns(spec: Spec, command: str) -> dict[str, str]:
    """The input columns that a command reads, each with the setting that names it."""
    columns = [*plan.used(spec, command).values(), *spec.categories]
    return {name: column.place for column in columns for name in expressions.names_in(column)}


class Binding:
    """`spec` is the settings as the input settles them; `roles` and `categories` hold their columns' SQL."""

    def __init__(self, spec: Spec, source: Source, command: str) -> None:
        plan.check(spec, command, source.ordered)
        self.spec, self.source, self.command = spec, source, command
        self.summary = Summary()
        self.roles: dict[str, str] = {}
        self.kinds: dict[str, str] = {}
        self.labels = list(spec.labels)
        self.categories = {column: source.spell(column) for column in spec.categories}
        readers: dict[str, Callable[[Column], str]] = {"target": self._target, "train_where": self._condition}
        readers |= {"fold": self._whole, "key": self._key}
        readers |= {"weight": self._number, "trials": self._number, "time": self._time, "known_at": self._time}
        for name, column in plan.used(spec, command).items():
            self.roles[name] = readers[name](column)
        if command in plan.HELD_OUT and spec.holdout == "kfold" and not (spec.key or spec.fold):
            assert source.row
            self.roles["key"] = source.row
            self.spec = replace(self.spec, key_type="row_number")

    def plan(self, feature: Feature | None = None, **extra: Any) -> plan.Plan:
        spec = plan.narrowed(self.spec, feature) if feature else self.spec
        source = self.source
        return plan.build(
            spec, source.dialect, source.relation, self.roles, self.categories.__getitem__, labels=self.labels, **extra
        )

    def _wrong_kind(self, column: Column, sql: str, kind: str, fix: str) -> Error:
        examples = listed(self.source.some(sql, f"{sql} IS NOT NULL", 4, distinct=True))
        holds = {"other": "values", "text": "text"}.get(kind, f"{kind}s")
        return Error(f"{shown(column.expr or column.name)} holds {holds} such as {examples}; {fix}", column.place)

    def _target(self, column: Column) -> str:
        sql, kind = self.source.read_as(column, "label" if self.labels else "number", self.labels)
        if kind == "boolean" and not self.labels and not self.spec.trials:
            false, true = self.source.dialect.booleans
            return f"CASE {sql} WHEN {true} THEN 1 WHEN {false} THEN 0 END"
        if not self.labels:
            if kind not in (*NUMBERS, "null"):
                raise self._wrong_kind(column, sql, kind, "set positive to the value that counts as 1, or set classes")
            return sql
        if kind == "text" and all(isinstance(label, bool) for label in self.labels):
            sql = f"LOWER({sql})"  # programs write true, True or TRUE
        self.labels = [_as_kind(label, kind, "classes" if self.spec.classes else "positive") for label in self.labels]
        return sql

    def _number(self, column: Column) -> str:
        sql, kind = self.source.read_as(column, "number")
        if kind not in (*NUMBERS, "null"):
            raise self._wrong_kind(column, sql, kind, "it must hold numbers")
        return sql

    def _whole(self, column: Column, wanted: str = "integer") -> str:
        sql, kind = self.source.read_as(column, wanted)
        dialect = self.source.dialect
        if kind == "float":  # as an integer column with a gap is in pandas
            limit = "9223372036854775807" if self._exact(sql) else "9007199254740992"
            if odd := self.source.some(sql, f"{sql} <> FLOOR({sql}) OR ABS({sql}) > {limit}"):
                problem = f"{shown(column.name)} holds {shown(odd[0])}, which is not an exact integer"
                raise Error(f"{problem}; use a column of integers{' or text' * (wanted == 'key')}", column.place)
            return dialect.integer.format(sql)
        if kind not in ("integer", "null") and (kind, wanted) != ("text", "key"):
            fix = "use integers, or with key_type: text also text" if column.place == "key" else "use integers"
            raise self._wrong_kind(column, sql, kind, fix)
        return sql

    def _exact(self, sql: str) -> bool:
        return not any(isinstance(value, float) for value in self.source.some(sql, f"{sql} IS NOT NULL"))

    def _key(self, column: Column) -> str:
        return self._whole(column, "integer" if self.spec.key_type == "integer" else "key")

    def _condition(self, column: Column) -> str:
        source = self.source
        sql = expressions.expression(source.dialect.name, column, lambda node: source.in_expression(node, column.place))
        if source.dialect.name != "duckdb":
            source.kind(f"CASE WHEN {sql} THEN 1 ELSE 0 END", column.place)
        elif (kind := source.kind(sql, column.place)) not in ("boolean", "integer", "null", "text"):
            raise self._wrong_kind(column, sql, kind, "it must be a condition, such as month <= 9")
        return sql

    def _time(self, column: Column) -> str:
        sql, kind = self.source.read_as(column, "time")
        if kind == "text" and self.source.dialect.name == "sqlite":
            kind = "timestamp"
            if self.source.some(sql, f"{sql} IS NOT NULL AND {self.source.dialect.moment.format(sql)} IS NULL"):
                raise self._wrong_kind(column, sql, "text", "all must be ISO times, such as 2024-03-31 18:00:00")
        if kind == "null" and self.command == "update":  # its labels are still to come
            return self.source.dialect.timestamp.format("NULL") if self.spec.temporal else "NULL"
        if kind == "null":
            raise Error(f"{shown(column.name)} is empty in every row, so no label is ever known", column.place)
        if kind not in NUMBERS + TIMES:
            raise self._wrong_kind(column, sql, kind, "cast it to a date, a timestamp or a number with {expr: ...}")
        if self.spec.temporal is not None and self.spec.temporal != (kind in TIMES):
            fix = "give durations a unit, as in 90d, and as_of as an ISO time" if kind in TIMES else "use plain numbers"
            raise self._wrong_kind(column, sql, kind, f"{fix} in delay, window and as_of" if kind in NUMBERS else fix)
        self.kinds[column.place] = "number" if kind in NUMBERS else kind
        if len(set(self.kinds.values())) > 1:
            raise self._wrong_kind(column, sql, kind, f"time holds {self.kinds['time']}s, and both need one type")
        return sql


def _as_kind(label: Label, kind: str, place: str) -> Label:
    """A label in the target's own type: on a command line or in YAML, 1 and "1" are hard to tell apart."""
    written = label_text(label)
    if kind == "boolean":
        if written.lower() not in ("true", "false", "1", "0"):
            raise Error(f"the target holds booleans, so {shown(label)} matches no row; use true or false", place)
        return written.lower() in ("true", "1")
    if kind in NUMBERS:
        try:
            return int(label) if isinstance(label, bool) or written.lstrip("-").isdigit() else _finite(float(label))
        except ValueError:
            raise Error(f"the target holds numbers, so {shown(label)} matches no row", place) from None
    return written


def _finite(number: float) -> float:
    if number - number != 0:
        raise ValueError
    return number
