"""Answering one row from memory, with values that the SQL computed."""

import sys
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, listed, shown
from sqlte.model import meaning, times, values
from sqlte.model.keys import Keys
from sqlte.model.sums import Sums
from sqlte.spec import Column, Spec
from sqlte.spec.types import Instant
from sqlte.sql import expressions

STEPS_KEPT = 8
_ABSENT: Any = object()


class Lookup:
    """`earliest` is the time before which rows are refused, if there is one."""

    def __init__(self, sums: Sums, spec: Spec, earliest: float | None) -> None:
        self.sums, self.spec, self.earliest = sums, spec, earliest
        self.readers = [_Bins(column) if column.bins else _Key(sums.keys(column)) for column in spec.categories]
        self.order = spec.outputs()
        self.tables_at = lru_cache(STEPS_KEPT)(self._tables_at)
        if spec.step:
            steps = [step for table in sums.tables for step in pc.unique(table["sqlte_step"]).drop_null().to_pylist()]
            self.first, self.last = min(steps), max(steps)
            self.forgets = spec.forgets

    def __call__(self, row: Mapping[str, Any]) -> dict[str, float | None]:
        if not hasattr(row, "keys"):
            raise Error(f"expected one row as a dictionary of its values by name, got {shown(row)}", "row")
        keys = [reader.key(row) for reader in self.readers]
        answer: dict[str, float | None] = dict.fromkeys(self.order)
        for table in self.tables_at(self._moment(row) if self.spec.time else None):
            answer.update(zip(table.outputs, table.values(keys), strict=False))
        return answer

    def _moment(self, row: Mapping[str, Any]) -> float | None:
        """The time to score the row as of; None for the model's own."""
        spec = self.spec
        if spec.as_of:
            return self._step_of(times.current(spec, spec.as_of)) if spec.step else None
        assert spec.time
        if (given := _value_in(row, spec.time.name)) is _ABSENT:
            if spec.time.expr and any(_value_in(row, name) is not _ABSENT for name in expressions.names_in(spec.time)):
                raise Error(f"lookup evaluates no SQL; give the row's time under {shown(spec.time.name)}", "time")
            return None
        amount = times.amount_of(spec, given)
        if spec.step:
            return self._step_of(self.first if amount is None else amount)  # the first step, too, sees nothing
        if amount is not None and self.earliest is not None and amount <= self.earliest:
            raise times.too_early(spec, amount, self.earliest)
        return None

    def _step_of(self, amount: float) -> float | None:
        """One time for all that see the same."""
        assert self.spec.step
        step = self.spec.step.amount
        if amount >= self.last + 2 * step and not self.forgets and not self.spec.as_of:
            return None
        amount = max(amount, self.first - step)
        return int(amount // step * step) if step == int(step) else amount

    def _tables_at(self, moment: float | None) -> list["_Table"]:
        spec = self.spec
        if moment is not None:
            spec = replace(spec, as_of=Instant(moment, spec.temporal, "the row's time"))
        return [_Table(found, spec.categories) for found in values.at_one_time(self.sums, spec)]


class _Table:
    def __init__(self, found: values.Values, columns: list[Column]) -> None:
        self.outputs, self.fallback = found.outputs, found.fallback
        self.positions = [columns.index(column) for column in found.features[0].key]
        self.levels: list[tuple[int, dict[tuple[Any, ...], tuple[float | None, ...]]]] = []
        for table in found.levels:
            width = table.num_columns - len(self.outputs)
            keys = zip(*map(meaning.plain_values, table.columns[:width]), strict=True)
            outputs = zip(*(column.to_pylist() for column in table.columns[width:]), strict=True)
            self.levels.append((width, dict(zip(keys, outputs, strict=True))))

    def values(self, keys: list[Any]) -> tuple[float | None, ...]:
        key = tuple([keys[at] for at in self.positions])
        for width, level in self.levels:
            if (found := level.get(key[-width:])) is not None:
                return found
        return self.fallback


class _Key:
    """Finds a row's key in one column. Text and integers that are keys themselves take one look in a set."""

    def __init__(self, keys: Keys) -> None:
        self.keys, self.name = keys, keys.column.name
        direct = keys.is_text or pa.types.is_integer(keys.array.type)
        self.direct = frozenset(keys.array.to_pylist() if direct else ())

    def key(self, row: Mapping[str, Any]) -> Any:
        value = _category_in(row, self.name)
        if type(value) not in (str, int):
            value = meaning.plain(value)
            if type(value) is not int:
                return self.keys.find(value)
        return value if value in self.direct else self.keys.find(value)


class _Bins:
    """Finds the bin of a row's number."""

    def __init__(self, column: Column) -> None:
        self.column, self.names = column, values.bin_names(column)

    def key(self, row: Mapping[str, Any]) -> str | None:
        given = meaning.plain(_category_in(row, self.column.name))
        number = meaning.spelled(given, among_text=False) if isinstance(given, str) else meaning.stands_for(given)
        if number is None:
            return None
        if not isinstance(number, int | float):
            raise Error(
                f"{shown(self.column.name)} is cut into bins, and {shown(given)} is not a number", self.column.place
            )
        if abs(number) > sys.float_info.max:
            return self.names[-1 if number > 0 else 0]
        return self.names[bisect_right(self.column.bins, float(number))]


def _category_in(row: Mapping[str, Any], name: str) -> Any:
    if (value := _value_in(row, name)) is _ABSENT:
        raise Error(f"the row has no {shown(name)}; for a missing value, give None")
    return value


def _value_in(row: Mapping[str, Any], name: str) -> Any:
    """The row's value under this name, or else under the only one that differs just in case."""
    if name in row:
        return row[name]
    folded, names = name.casefold(), row.keys()
    alike = [each for each in names if isinstance(each, str) and each.casefold() == folded]
    if len(alike) > 1:
        raise Error(f"the row has {listed(alike)}, which differ only in case; keep one")
    return row[alike[0]] if alike else _ABSENT
