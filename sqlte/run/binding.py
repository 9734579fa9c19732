"""Settings bound to an input that we can see: names found, types converted, and what does not fit refused."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlte.errors import Error, listed, shown
from sqlte.run.sources.base import NUMBERS, TIMES, Source
from sqlte.spec import Column, Feature, Label, Spec
from sqlte.spec.table import HELD_OUT
from sqlte.spec.types import label_text
from sqlte.sql import expressions, guards, plan


@dataclass
class Summary:
    """What a run saw. `categories` and `unseen` are counts by feature; `only_prior` names those with no signal."""

    rows: int = 0
    training_rows: int | None = None
    without_value: int | None = None
    categories: dict[str, int] = field(default_factory=dict)
    unseen: dict[str, int] = field(default_factory=dict)
    only_prior: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Probe:
    """A refusal that needs a look at every row. The run's one scan looks for a `value` where the condition holds."""

    condition: str
    value: str
    refusal: Callable[[Any], Error]


def wanted_columns(spec: Spec, command: str) -> dict[str, str]:
    """The input columns that a command needs, each with the setting that names it."""
    columns = [*plan.used(spec, command).values(), *spec.categories]
    return {name: column.place for column in columns for name in expressions.names_in(column)}


class Binding:
    """`spec` is the settings as the input settles them; `roles` and `categories` hold their columns' SQL.

    Rows to score have no roles, but a `scored_time` if they hold the columns for one.
    """

    def __init__(self, spec: Spec, source: Source, command: str) -> None:
        plan.check(spec, command, source.ordered)
        if command not in ("apply", "update"):
            guards.check(spec, command, source.find)
        self.spec, self.source, self.command = guards.settled(spec), source, command
        self.summary = Summary()
        self.roles: dict[str, str] = {}
        self.kinds: dict[str, str] = {}  # of the times
        self.probes: list[Probe] = []
        self.sums: dict[str, Any] | None = None  # by group, Arrow tables whose keys the rows hold just as they stand
        self.labels = list(spec.labels)
        self.categories = {column: self._category(column) for column in spec.categories}
        readers: dict[str, Callable[[Column], str]] = {"target": self._target, "train_where": self._condition}
        readers |= {"fold": self._whole, "key": self._key}
        readers |= {"weight": self._number, "trials": self._number, "time": self._time, "known_at": self._time}
        for name, column in plan.used(spec, command).items():
            self.roles[name] = readers[name](column)
        self.scored_time = self._time(spec.time) if command == "apply" and spec.time and self._has(spec.time) else None
        if command in HELD_OUT and spec.holdout == "kfold" and not (spec.key or spec.fold):
            assert source.row
            self.roles["key"] = source.row
            self.spec = replace(self.spec, key_type="row_number")

    def plan(self, *features: Feature, **extra: Any) -> plan.Plan:
        """The plan for these features, or for all."""
        spec = plan.narrowed(self.spec, *features) if features else self.spec
        source, known = self.source, {"labels": self.labels, "typed": True, "scored_time": self.scored_time}
        return plan.build(
            spec, source.dialect, source.relation, self.roles, self.categories.__getitem__, **known | extra
        )

    def require_time(self) -> None:
        """Refuse rows to score that have no time, where each is to be scored as of its own."""
        time = self.spec.time
        if time and not self.spec.as_of and not self.scored_time:
            problem = f"{self.source.title} has no {listed(expressions.names_in(time))} to score each row as of"
            raise Error(f"{problem}; add it, or set as_of to score all rows at one time", "time")

    def _has(self, column: Column) -> bool:
        present = {name.casefold() for name in self.source.columns}
        return any(name.casefold() in present for name in expressions.names_in(column))

    def _wrong_kind(self, column: Column, sql: str, kind: str, fix: str) -> str:
        """Refuse the column, unless it holds no value at all. Then returns a NULL to read in its place."""
        if examples := listed(self.source.some(sql, f"{sql} IS NOT NULL", 4, distinct=True)):
            holds = {"other": "values", "text": "text"}.get(kind, f"{kind}s")
            raise Error(f"{shown(column.expr or column.name)} holds {holds} such as {examples}; {fix}", column.place)
        return self.source.dialect.integer.format("NULL")

    def _category(self, column: Column) -> str:
        return self._number(column, "bins cut numbers only") if column.bins else self.source.spell(column)

    def _target(self, column: Column) -> str:
        sql, kind = self.source.read_as(column, "label" if self.labels else "number", self.labels)
        if kind == "boolean" and not self.labels and not self.spec.trials:
            false, true = self.source.dialect.booleans
            return f"CASE {sql} WHEN {true} THEN 1 WHEN {false} THEN 0 END"
        if not self.labels:
            if kind not in (*NUMBERS, "null"):
                return self._wrong_kind(column, sql, kind, "set positive to the value that counts as 1, or set classes")
            return sql
        if kind == "text" and all(isinstance(label, bool) for label in self.labels):
            sql = f"LOWER({sql})"  # programs write true, True or TRUE
        words = any(isinstance(label, str) for label in self.labels)
        if words and kind in NUMBERS and not self.source.some(sql, f"{sql} IS NOT NULL"):  # empty, so of any type
            sql, kind = self.source.dialect.text.format(sql), "text"
        self.labels = [_as_kind(label, kind, "classes" if self.spec.classes else "positive") for label in self.labels]
        return sql

    def _number(self, column: Column, fix: str = "it must hold numbers") -> str:
        sql, kind = self.source.read_as(column, "number")
        return sql if kind in (*NUMBERS, "null") else self._wrong_kind(column, sql, kind, fix)

    def _whole(self, column: Column, wanted: str = "integer") -> str:
        sql, kind = self.source.read_as(column, wanted)
        if kind == "float":  # as an integer column with a gap is in pandas
            exact = not any(isinstance(value, float) for value in self.source.some(sql, f"{sql} IS NOT NULL"))
            limit, fix = 2**63 - 1 if exact else 2**53, f"use a column of integers{' or text' * (wanted == 'key')}"

            def refusal(value: Any) -> Error:
                problem = f"{shown(column.name)} holds {shown(value)}, which is not an exact integer"
                return Error(f"{problem}; {fix}", column.place)

            self.probes.append(Probe(f"{sql} <> FLOOR({sql}) OR ABS({sql}) > {limit}", sql, refusal))
            return self.source.dialect.integer.format(f"CASE WHEN ABS({sql}) <= {limit} THEN {sql} END")
        if kind not in ("integer", "null") and (kind, wanted) != ("text", "key"):
            fix = "use integers, or with key_type: text also text" if column.place == "key" else "use integers"
            return self._wrong_kind(column, sql, kind, fix)
        return sql

    def _key(self, column: Column) -> str:
        return self._whole(column, "integer" if self.spec.key_type == "integer" else "key")

    def _condition(self, column: Column) -> str:
        source = self.source
        sql = source.translated(column)
        if expressions.is_translated(source.dialect.name):
            source.kind(f"CASE WHEN {sql} THEN 1 ELSE 0 END", column.place)
        elif (kind := source.kind(sql, column.place)) not in ("boolean", "integer", "null", "text"):
            return self._wrong_kind(column, sql, kind, "it must be a condition, such as month <= 9")
        return sql

    def _time(self, column: Column) -> str:
        """Dates and timestamps of any unit or zone all become microseconds, so they may stand side by side."""
        dialect, temporal = self.source.dialect, self.spec.temporal
        sql, kind = self.source.read_as(column, "time")
        if kind == "text" and dialect.text_times:
            kind, iso = "timestamp", "all must be ISO times, such as 2024-03-31 18:00:00"

            def refusal(value: Any) -> Error:
                return Error(f"{shown(column.name)} holds {shown(value)}; {iso}", column.place)

            self.probes.append(Probe(f"{sql} IS NOT NULL AND {dialect.microseconds.format(sql)} IS NULL", sql, refusal))
        if kind not in NUMBERS + TIMES:
            if kind != "null":
                self._wrong_kind(column, sql, kind, "cast it to a date, a timestamp or a number with {expr: ...}")
            if self.command not in ("update", "apply"):  # the labels of a batch may be still to come
                raise Error(f"{shown(column.name)} is empty in every row, so no label is ever known", column.place)
            return (dialect.timestamp if temporal else dialect.integer).format("NULL")
        if temporal is not None and temporal != (kind in TIMES):
            if self.kinds:
                fix = f"time holds {self.kinds['time']}s, and both need one type"
            elif kind in TIMES:
                fix = "give durations a unit, as in 90d, and as_of as an ISO time"
            else:
                fix = "use plain numbers in the durations and in as_of"
            self._wrong_kind(column, sql, kind, fix)
            return (dialect.timestamp if temporal else dialect.integer).format("NULL")
        self.kinds[column.place] = "number" if kind in NUMBERS else kind
        self.spec = replace(self.spec, temporal=kind in TIMES)
        return {"float": dialect.double, "zoned timestamp": dialect.zoned}.get(kind, "{0}").format(sql)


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
