"""pandas, Polars and Arrow data: in through Arrow, and out as the kind that came in."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, shown
from sqlte.run import duck
from sqlte.run.arrays import arithmetic, blocks, selects
from sqlte.run.sources.columns import column_at, library, period_starts
from sqlte.run.sources.local import LocalSource, in_batches
from sqlte.spec import Column, Label
from sqlte.sql import expressions

LARGE = 150_000  # rows, from which the work on them outweighs the planning of queries
_RELATION = "sqlte_frame"
_TYPES: dict[str, str] = {}  # DuckDB's name for each of Arrow's types that it has been shown


def _doubles(column: pa.ChunkedArray) -> Any:
    """A result's column as a NumPy array that may be written to, copied only if it must be."""
    [first, *others] = column.chunks or [pa.array([], pa.float64())]
    if others or first.null_count or first.type != pa.float64() or not len(first) or not first.buffers()[1].is_mutable:
        return np.require(column, float, "W")
    return np.frombuffer(first.buffers()[1], float, len(first), first.offset * 8)


class FrameSource(LocalSource):
    """Only the columns that are `wanted` go to DuckDB, under names of ours; the others are never touched."""

    title = "the frame"
    relation = _RELATION
    row = "t.sqlte_row"
    ordered = True

    def __init__(self, connection: duck.Connection, data: Any, wanted: Iterable[str]) -> None:
        self._connection, self.library = connection, library(data)
        self._lock, self._has_expressions = threading.Lock(), False
        self._offered: dict[str, pa.Table] = {}
        self.lazy = self.library == "polars" and hasattr(data, "collect")
        if self.lazy:
            data = data.collect()
        elif self.library in ("arrow", "numpy"):
            try:
                data = pa.table(data)
            except (TypeError, ValueError, pa.ArrowException):
                kinds = "a table's name, a path, {query: ...}, or a pandas, Polars or Arrow frame"
                raise Error(f"expected {kinds}, got a {type(data).__name__}", "data") from None
        self.data, self.size = data, len(data)
        self.columns = [str(name) for name in (data.column_names if self.library == "arrow" else data.columns)]
        self._counts, self._positions = Counter(self.columns), {name: at for at, name in enumerate(self.columns)}
        folded = {name.casefold() for name in wanted}
        self._register([i for i, name in enumerate(self.columns) if name.casefold() in folded])

    def _register(self, positions: list[int], lenient: bool = False) -> None:
        arrays = {f"sqlte_c{position}": self._array(position, lenient) for position in positions}
        coded = [
            at for at in positions if self.library == "pandas" and pa.types.is_dictionary(arrays[f"sqlte_c{at}"].type)
        ]
        periods = {at: period_starts(self.data.iloc[:, at]) for at in coded}
        starts = {f"sqlte_start{at}": array for at, array in periods.items() if array is not None}
        self._arrays, self._is_shown = arrays | starts, False
        self._starts = {self.columns[at]: f"t.sqlte_start{at}" for at in positions if f"sqlte_start{at}" in starts}
        kinds = [str(array.type) for array in arrays.values()]
        if not _TYPES.keys() >= set(kinds):
            _TYPES.update(zip(kinds, map(str, self.connection.view(self.relation).types), strict=False))
        self.types = {}
        self._sql = {at: self.declare(f"sqlte_c{at}", _TYPES[kind]) for at, kind in zip(positions, kinds, strict=True)}
        self.arrays = dict(zip(self._sql.values(), arrays.values(), strict=True))

    @property
    def connection(self) -> duck.Connection:  # type: ignore[override]
        """DuckDB is shown the frame only once it is needed, since that takes as long as a small run."""
        with self._lock:
            if not self._is_shown:
                self._connection.register(_RELATION, self._numbered())
                self._is_shown = True
            while self._offered:
                self._connection.register(*self._offered.popitem())
        return self._connection

    @cached_property
    def _row_numbers(self) -> Any:
        return blocks.joined(lambda rows: [np.arange(*rows.indices(self.size))], self.size)[0]

    def offer(self, name: str, table: pa.Table) -> None:
        self._offered[name] = in_batches(table)

    def count(self) -> int:
        return self.size

    def is_small(self) -> bool:
        return self.size < LARGE

    def translated(self, column: Column) -> str:
        self._has_expressions = True
        return super().translated(column)

    def numbers(self, sql: str) -> dict[str, Any]:
        found = self._computed(sql)
        return {name: each for name, each in found.items() if name != "sqlte_row"} if found else super().numbers(sql)

    def figures(self, sql: str) -> dict[str, Any]:
        if not (found := self.is_small() and self._computed(sql)):
            return super().figures(sql)
        return {name: None if np.isnan(value) else value.item() for name, [value] in found.items()}

    def holds(self, condition: str) -> bool:
        found = self._computed(f"SELECT COUNT(CASE WHEN {condition} THEN 1 END) AS n FROM {self.relation} AS t")
        return bool(found["n"][0]) if found else super().holds(condition)

    def _computed(self, sql: str) -> dict[str, Any] | None:
        """A query's result without DuckDB, where it is arithmetic on plain numbers."""
        if self._has_expressions:
            return None
        return selects.selected(sql, _RELATION, self._numbers, self.size)

    def _numbers(self, name: str) -> Any:
        return self._row_numbers if name == "sqlte_row" else arithmetic.from_arrow(self._arrays[name])

    def _array(self, position: int, lenient: bool) -> Any:
        try:
            return column_at(self.data, position, self.columns[position])
        except Error:
            if not lenient:
                raise
        column = self.data.iloc[:, position] if self.library == "pandas" else self.data[:, position]
        return pa.array(map(repr, column), pa.string())

    def stored(self, name: str) -> str:
        if self._counts[name] > 1:
            raise Error(f"the frame has {self._counts[name]} columns named {shown(name)}; rename all but one")
        return self._sql[self._positions[name]]

    def read_as(self, column: Column, wanted: str, labels: Sequence[Label] = ()) -> tuple[str, str]:
        """A Period is text as a category, and its start as a time."""
        name = (sole := expressions.sole_name(column)) and self.find(sole, column.place)
        if wanted == "time" and name and name in self._starts:
            return self._starts[name], self.kind(self._starts[name], column.place)
        return super().read_as(column, wanted, labels)

    def _cursor(self) -> duck.Connection:
        with self._lock:
            return self._connection.cursor().register(_RELATION, self._numbered())

    def _numbered(self) -> pa.Table:
        return in_batches(pa.table(self._arrays | {"sqlte_row": self._row_numbers}))

    def everything(self) -> list[tuple[str, str]]:
        self._register(list(range(len(self.columns))), lenient=True)
        return list(zip(self.columns, self._sql.values(), strict=True))

    def arrow(self, sql: str) -> pa.Table:
        return super().arrow(sql) if self.size >= LARGE else self.small_arrow(sql)

    def result(self, sql: str) -> Any:
        return self.native(self.arrow(sql))

    def native(self, table: pa.Table) -> Any:
        if self.library == "polars":
            import polars

            return polars.DataFrame(table)
        if self.library != "pandas":
            return table
        import pandas

        # As floats, integers beside a NULL would lose their last digits.
        gapped = {each.type for each in table.columns if pa.types.is_integer(each.type) and each.null_count}
        nullable = {kind: pandas.UInt64Dtype() if kind == pa.uint64() else pandas.Int64Dtype() for kind in gapped}
        return table.to_pandas(types_mapper=nullable.get)

    def extended(self, query: Callable[[dict[str, Any]], str]) -> Any:
        """The query's row numbers are a permutation, so nothing has to be sorted."""
        table = self.arrow(query({"row": self.row}))
        added = table.remove_column(0)
        return self.beside(added.take(pc.inverse_permutation(table.column(0))) if len(table) else added)

    def beside(self, added: pa.Table) -> Any:
        if self.library == "polars":
            import polars

            frame = self.data.with_columns(polars.DataFrame(added).get_columns())
            return frame.lazy() if self.lazy else frame
        if self.library == "pandas":
            import pandas

            writable = dict(zip(added.column_names, map(_doubles, added.columns), strict=True))
            frame = pandas.concat([self.data, pandas.DataFrame(writable, self.data.index, copy=False)], axis=1)
            frame.attrs = dict(self.data.attrs)
            return frame
        fields = [*self.data.schema, *added.schema]
        return pa.table(self.data.columns + added.columns, schema=pa.schema(fields, self.data.schema.metadata))
