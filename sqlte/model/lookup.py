"""Answering one row from memory, with values that the SQL computed."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, listed, shown
from sqlte.model import meaning
from sqlte.model.keys import Keys

Values = tuple[float | None, ...]


def value_in(row: Mapping[str, Any], name: str) -> Any:
    """The row's value under this name, or else under the only one that differs just in case."""
    if name in row:
        return row[name]
    alike = [each for each in row.keys() if str(each).casefold() == name.casefold()]  # noqa: SIM118 (a Series iterates values)
    if len(alike) > 1:
        raise Error(f"the row has {listed(alike)}, which differ only in case; keep one")
    if not alike:
        raise Error(f"the row has no {shown(name)}; for a missing value, give None")
    return row[alike[0]]


class KeyReader:
    """Finds a row's key in one column. Text and integers that are keys themselves take one look in a set."""

    def __init__(self, keys: Keys) -> None:
        self.keys, self.name = keys, keys.column.name
        direct = keys.is_text or pa.types.is_integer(keys.array.type)
        self.direct = frozenset(keys.array.to_pylist() if direct else ())

    def key(self, row: Mapping[str, Any]) -> Any:
        value = value_in(row, self.name)
        if type(value) not in (str, int):
            value = meaning.plain(value)
            if type(value) is not int:
                return self.keys.find(value)
        return value if value in self.direct else self.keys.find(value)


class FeatureLookup:
    """`levels` holds, narrowest first, tables of a level's keys followed by its outputs."""

    def __init__(self, outputs: Sequence[str], levels: Sequence[pa.Table], fallback: Values) -> None:
        self.outputs, self.fallback = outputs, fallback
        self.levels: list[tuple[int, dict[tuple[Any, ...], Values]]] = []
        for table in levels:
            keys = [meaning.plain_values(column) for column in table.columns[: -len(outputs)]]
            values = zip(*(column.to_pylist() for column in table.columns[-len(outputs) :]), strict=True)
            self.levels.append((len(keys), dict(zip(zip(*keys, strict=True), values, strict=True))))

    def values(self, key: tuple[Any, ...]) -> Values:
        for width, level in self.levels:
            if (values := level.get(key[-width:])) is not None:
                return values
        return self.fallback
