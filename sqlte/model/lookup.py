"""Answering one row from memory, with values that the SQL computed."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, shown
from sqlte.run.csv.cells import MISSING
from sqlte.spec import Feature

Values = tuple[float | None, ...]
_UNSEEN = object()
_FAMILIES = {bool: "boolean", int: "number", float: "number", str: "text", datetime: "time", date: "time"}


def _number(cell: str) -> float:
    return int(match[1]) if (match := re.fullmatch(r" *([-+]?\d+)(\.0*)? *", cell)) else float(cell)


_READERS: dict[str, Callable[[str], Any]] = {
    "number": _number,
    "boolean": lambda cell: bool(("false", "true").index(cell.lower())),
    "time": datetime.fromisoformat,
}


def _plain(value: Any) -> Any:
    """A value of NumPy, pandas or a driver as the Python value that it equals. Every kind of gap is None."""
    if value is None or ((value != value) is not False and str(value) in ("nan", "NaN", "NaT", "<NA>")):
        return None
    if isinstance(value, date):
        day = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        return datetime.combine(day.date(), day.timetz()) if day.tzinfo is None else day.astimezone(UTC)
    if isinstance(value, Decimal) or type(value).__name__ == "float32":
        return _number(str(value))
    return value.item() if hasattr(value, "item") else value


def _family(value: Any) -> str:
    return next((name for kind, name in _FAMILIES.items() if isinstance(value, kind)), "other")


class Keys:
    """One column's keys, and how a value of another type finds its own among them."""

    def __init__(self, name: str, values: Sequence[Any]) -> None:
        self.name, self.values = name, values
        first = next((value for value in values if value is not None), None)
        self.family = None if first is None else _family(first)
        self.direct = type(first) if type(first) in (str, int, bool) else type(None)
        self._aliases: dict[str, dict[Any, str]] = {}

    def key(self, given: Any) -> Any:
        value = _plain(given)
        family = _family(value)
        if value is None or self.family in (None, family):
            return value
        try:
            if family == "text" and self.family in _READERS:
                return None if value in ("", *MISSING) else _plain(_READERS[self.family](value))
            if self.family == "text" and family in _READERS and self._spellings(family):
                return self._aliases[family].get(value, _UNSEEN)
        except ValueError:
            pass
        raise Error(f"{shown(self.name)} holds {self.family} keys in the model, which {shown(given)} cannot match")

    def _spellings(self, family: str) -> dict[Any, str]:
        """The text keys by the value that they spell; none if that leaves doubt, as 0412 does beside 412 or K1A."""
        if family not in self._aliases:
            pairs = []
            for key in set(self.values) - {None}:
                try:
                    pairs.append((_plain(_READERS[family](key)), key))
                except ValueError:
                    continue
            aliases, exact = dict(pairs), all(key == str(value) for value, key in pairs)
            self._aliases[family] = aliases if exact or len(aliases) == len(set(self.values) - {None}) else {}
        return self._aliases[family]


class FeatureLookup:
    """`levels` holds, narrowest first, tables of a level's keys followed by its outputs."""

    def __init__(self, feature: Feature, outputs: list[str], levels: list[pa.Table], fallback: Values) -> None:
        self.outputs, self.fallback = outputs, fallback
        self.levels: list[dict[tuple[Any, ...], Values]] = []
        for table in levels:
            keys = [list(map(_plain, column.to_pylist())) for column in table.columns[: -len(outputs)]]
            values = zip(*(column.to_pylist() for column in table.columns[-len(outputs) :]), strict=True)
            if not self.levels:
                self.keys = [Keys(column.name, found) for column, found in zip(feature.key, keys, strict=True)]
            self.levels.append(dict(zip(zip(*keys, strict=True), values, strict=True)))
        self.starts = [0, *range(len(feature.columns), len(feature.key))]

    def add_to(self, answer: dict[str, float | None], row: Mapping[str, Any]) -> None:
        try:
            key = tuple([v if type(v := row[keys.name]) is keys.direct else keys.key(v) for keys in self.keys])
        except KeyError as error:
            raise Error(f"the row has no {shown(error.args[0])}; for a missing value, give None") from None
        for start, level in zip(self.starts, self.levels, strict=False):
            if (values := level.get(key[start:])) is not None:
                break
        else:
            values = self.fallback
        answer.update(zip(self.outputs, values, strict=False))
