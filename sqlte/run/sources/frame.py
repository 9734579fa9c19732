"""pandas, Polars and Arrow data: in through Arrow, and out as the kind that came in."""

import threading
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, first_line, shown
from sqlte.run import duck
from sqlte.run.sources.local import LocalSource

LARGE = 150_000  # rows, from which the work on them outweighs the planning of queries
_FRAMES = ("DataFrame", "LazyFrame")
_BATCH_ROWS = 122_880  # DuckDB gives each Arrow batch to one thread
_warnings_lock = threading.Lock()


def _library(data: Any) -> str:
    libraries = {kind.__module__.partition(".")[0] for kind in type(data).__mro__ if kind.__name__ in _FRAMES}
    return next(iter(libraries & {"pandas", "polars"}), "arrow")


def to_arrow(column: Any, name: str) -> Any:
    """A pandas, NumPy or Arrow column as Arrow data that DuckDB reads. None and NaN both become NULL."""
    if hasattr(column, "sparse"):
        column = column.sparse.to_dense()
    labels = column.cat.categories if hasattr(column, "cat") else column
    if str(getattr(labels, "dtype", "")).startswith(("interval", "period")):
        column = column.astype("string")  # such as the bins of pandas.cut
    try:
        array = column if isinstance(column, pa.Array | pa.ChunkedArray) else pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError) as error:
        kinds = sorted({type(value).__name__ for value in column if str(value) not in ("None", "nan", "<NA>")})
        cause = f"mixes {' and '.join(kinds)}" if len(kinds) > 1 else f"cannot be read ({first_line(error)})"
        raise Error(f'the column {shown(name)} {cause}; give it one type, such as with .astype("string")') from None
    return array.cast(pa.float32()) if array.type == pa.float16() else array


def _doubles(column: pa.ChunkedArray) -> Any:
    """A result's column as a NumPy array that may be written to, copied only if it must be."""
    import numpy

    [first, *others] = column.chunks or [pa.array([], pa.float64())]
    if others or first.null_count or first.type != pa.float64() or not len(first) or not first.buffers()[1].is_mutable:
        return numpy.array(column, dtype=float)
    return numpy.frombuffer(first.buffers()[1], float, len(first), first.offset * 8)


class FrameSource(LocalSource):
    """Only the columns that are `wanted` go to DuckDB, under names of ours; the others are never touched."""

    title = "the frame"
    relation = "sqlte_frame"
    row = "t.sqlte_row"
    ordered = True

    def __init__(self, connection: duck.Connection, data: Any, wanted: Iterable[str]) -> None:
        self.connection, self.library = connection, _library(data)
        self.lazy = self.library == "polars" and hasattr(data, "collect")
        if self.lazy:
            data = data.collect()
        elif self.library == "arrow":
            try:
                data = pa.table(data)
            except (TypeError, ValueError, pa.ArrowException):
                kinds = "a table's name, a path, {query: ...}, or a pandas, Polars or Arrow frame"
                raise Error(f"expected {kinds}, got a {type(data).__name__}", "data") from None
        self.data = data
        self.columns = [str(name) for name in (data.column_names if self.library == "arrow" else data.columns)]
        folded = {name.casefold() for name in wanted}
        self._register([i for i, name in enumerate(self.columns) if name.casefold() in folded])

    def _register(self, positions: list[int], lenient: bool = False) -> None:
        arrays = {f"c{position}": self._array(position, lenient) for position in positions}
        types = self.register(self.relation, pa.table({**arrays, "sqlte_row": pa.arange(0, len(self.data))}))
        self.types = {}
        self._sql = {at: self.declare(f"c{at}", str(kind)) for at, kind in zip(positions, types, strict=False)}
        self.arrays = dict(zip(self._sql.values(), arrays.values(), strict=True))

    def register(self, name: str, table: pa.Table) -> list[Any]:
        """Returns the types that DuckDB gives the columns."""
        batches = table.to_batches(min(_BATCH_ROWS, max(len(table) // pa.cpu_count() + 1, 10_000)))
        scan = self.connection.from_arrow(pa.Table.from_batches(batches, table.schema))
        self.connection.register(name, scan)
        return list(scan.types)

    def _array(self, position: int, lenient: bool) -> Any:
        if self.library == "polars":
            from polars import CompatLevel

            series = self.data.to_series(position)
            wide = str(series.dtype).endswith("Int128")  # Arrow has no such type
            uncopied = (series.cast(str) if wide else series).to_arrow(compat_level=CompatLevel.newest())
            return to_arrow(uncopied, self.columns[position])
        column = self.data.iloc[:, position] if self.library == "pandas" else self.data.column(position)
        try:
            return to_arrow(column, self.columns[position])
        except Error:
            if lenient:
                return pa.array(map(repr, column), pa.string())
            raise

    def stored(self, name: str) -> str:
        if self.columns.count(name) > 1:
            raise Error(f"the frame has {self.columns.count(name)} columns named {shown(name)}; rename all but one")
        return self._sql[self.columns.index(name)]

    def everything(self) -> list[tuple[str, str]]:
        self._register(list(range(len(self.columns))), lenient=True)
        return list(zip(self.columns, self._sql.values(), strict=True))

    def arrow(self, sql: str) -> pa.Table:
        return super().arrow(sql) if len(self.data) >= LARGE else self.small_arrow(sql)

    def small_arrow(self, sql: str) -> pa.Table:
        """A relation is planned twice, which on few rows costs more than the copy that DuckDB warns of."""
        executed: Any = self.connection.execute(sql)
        with _warnings_lock, warnings.catch_warnings(action="ignore", category=UserWarning):
            return (getattr(executed, "to_arrow_table", None) or executed.fetch_arrow_table)()  # DuckDB 1.4

    def result(self, sql: str) -> Any:
        return self.native(self.arrow(sql))

    def native(self, table: pa.Table) -> Any:
        """A result as the kind of frame that came in."""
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
        """A new frame: the input's columns, then these."""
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
