"""A feature that may be suggested, and its entry in a spec."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlte.errors import Error
from sqlte.spec import Column
from sqlte.sql import expressions, text
from sqlte.suggesting.columns import Field

Horizon = tuple[str, str | float]  # such as ("half_life", "5d")

_DECAYING_SMOOTHING = 10  # where the spec's own does not suit a window or a half-life


@dataclass(frozen=True, order=True)
class Part:
    """One column of a feature: as it is, or with `width` a number in bands that wide."""

    field: Field
    width: float = 0

    def setting(self, column: Column) -> Any:
        """As a spec writes it, if the field is `column`."""
        if not self.width:
            return {"expr": column.expr} if column.expr else column.name
        number = f"({column.expr})" if column.expr else _in_sql(column.name)
        return {"expr": f"FLOOR({number} / {self.width:g})"}

    def __str__(self) -> str:
        return f"{self.field.name} in bands of {self.width:g}" if self.width else self.field.name


@dataclass(frozen=True)
class Candidate:
    parts: tuple[Part, ...]
    method: str
    horizon: Horizon | None = None
    bins: tuple[float, ...] = ()
    bare: bool = False  # without the spec's smoothing and prior, so that a row that sees no label has no value

    @property
    def fields(self) -> list[Field]:
        return [part.field for part in self.parts]

    def with_part(self, part: Part) -> "Candidate":
        """With one more column, or with another form of one that it has."""
        others = [each for each in self.parts if each.field != part.field]
        return replace(self, parts=tuple(sorted([*others, part])))

    def entry(self, defaults: dict[str, Any], column: Callable[[Part], Column]) -> dict[str, Any]:
        """Its settings, but for those that it inherits from `defaults`. `column` says where each part is found."""
        columns = [part.setting(column(part)) for part in self.parts]
        entry: dict[str, Any] = {"columns": columns if len(columns) > 1 else columns[0]}
        if self.method != defaults.get("method", "mean"):
            entry["method"] = self.method
        if self.bins:
            entry["bins"] = list(self.bins)
        if self.horizon:
            entry[self.horizon[0]] = self.horizon[1]
            if self.method == "mean" and defaults.get("smoothing") in ("auto", 0):
                entry["smoothing"] = _DECAYING_SMOOTHING
        return entry

    def __str__(self) -> str:
        words = [" × ".join(map(str, self.parts))]
        if self.method in ("count", "std"):
            words.append(self.method)
        if self.bins:
            words.append(f"{len(self.bins) + 1} bins")
        if self.horizon:
            words.append(f"{self.horizon[0].replace('_', '-')} {self.horizon[1]}")
        return ", ".join(words)


def _in_sql(name: str) -> str:
    """Without quotes unless it needs them, so that each dialect folds its case as it does a plain column's."""
    with suppress(Error):  # such as a keyword
        if name.isascii() and name.isidentifier() and expressions.names_in(Column("", f"{name} / 1")) == [name]:
            return name
    return text.quoted("duckdb", name)
