"""Inputs that sqlte's own DuckDB reads."""

import threading
import warnings
from collections.abc import Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error
from sqlte.run import duck
from sqlte.run.csv import times
from sqlte.run.csv.cells import Cells
from sqlte.run.sources.base import Source
from sqlte.spec import Column, Label
from sqlte.sql.dialects import DUCKDB

_BATCH_ROWS = 122_880  # DuckDB gives each Arrow batch to one thread
_warnings_lock = threading.Lock()


def kind_of(type_name: str) -> str:
    if type_name.endswith("]") or type_name.startswith(("STRUCT", "MAP", "UNION")):
        return "other"
    if type_name.endswith(("INT", "INTEGER")) or (type_name.startswith("DECIMAL") and type_name.endswith(",0)")):
        return "integer"
    if type_name.startswith("TIMESTAMP"):
        return "zoned timestamp" if "ZONE" in type_name or "TZ" in type_name else "timestamp"
    kinds = {"FLOAT": "float", "DOUBLE": "float", "DECIMAL": "float", "BOOLEAN": "boolean", "DATE": "date"}
    kinds |= {"VARCHAR": "text", "ENUM": "text", "UUID": "text", '"NULL"': "null"}
    return kinds.get(type_name.partition("(")[0], "other")


def in_batches(table: pa.Table) -> pa.Table:
    batches = table.to_batches(min(_BATCH_ROWS, max(len(table) // pa.cpu_count() + 1, 10_000)))
    return pa.Table.from_batches(batches, table.schema)


def _in_order(table: pa.Table) -> pa.Table:
    """DuckDB keeps the order of the rows only where it plans no join, and an expression may hold one."""
    positions, others, start = table["sqlte_row"], table.drop_columns("sqlte_row"), 0
    for batch in pa.table([positions], [""]).to_batches(_BATCH_ROWS):
        if not np.array_equal(batch.column(0), np.arange(start, start + len(batch))):
            return others.take(pc.inverse_permutation(positions))
        start += len(batch)
    return others


class LocalSource(Source):
    dialect = DUCKDB
    connection: duck.Connection
    row: str
    types: dict[str, str]  # DuckDB's type for each column's SQL
    arrays: dict[str, Any]  # the columns that are at hand as Arrow data, by their SQL

    def fetch(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        rows = self.connection.execute(sql).fetchall()
        return [column[0] for column in self.connection.description or ()], rows

    def some(self, sql: str, condition: str, count: int = 1, distinct: bool = False) -> list[Any]:
        zoned = kind_of(self.types.get(sql, "")) == "zoned timestamp"  # DuckDB needs pytz to hand one over
        return super().some(f"CAST({sql} AS VARCHAR)" if zoned else sql, condition, count, distinct)

    def arrow(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()

    def small_arrow(self, sql: str) -> pa.Table:
        """A relation is planned twice, which on few rows costs more than the copy that DuckDB warns of."""
        executed: Any = self.connection.execute(sql)
        with _warnings_lock, warnings.catch_warnings(action="ignore", category=UserWarning):
            return (getattr(executed, "to_arrow_table", None) or executed.fetch_arrow_table)()  # DuckDB 1.4

    def by_row(self, sql: str) -> pa.Table:
        """A query that gives each row once, with its position as sqlte_row: its other columns, in the rows' order."""
        return _in_order(self.arrow(sql))

    def numbers(self, sql: str) -> dict[str, Any]:
        """`by_row` as NumPy arrays, in which NaN is NULL."""
        table = self.by_row(sql)
        return {name: column.to_numpy() for name, column in zip(table.column_names, table.columns, strict=True)}

    def register(self, name: str, table: pa.Table) -> None:
        self.connection.register(name, in_batches(table))

    def offer(self, name: str, table: pa.Table) -> None:
        """`register` a table that no query may come to read."""
        self.register(name, table)

    def result(self, sql: str) -> Any:
        return self.arrow(sql)

    def type(self, sql: str, place: str) -> str:
        if sql not in self.types:
            try:
                self.types[sql] = str(self.connection.sql(f"SELECT {sql} FROM {self.relation} AS t").types[0])
            except duckdb.Error as error:
                raise Error(duck.reason(error), place) from None
        return self.types[sql]

    def kind(self, sql: str, place: str) -> str:
        return kind_of(self.type(sql, place))

    def declare(self, physical: str, type_name: str) -> str:
        """The SQL that reads a column. NaN is how frames and the files that they write say NULL."""
        sql = "t." + duck.name(physical)
        if type_name in ("FLOAT", "DOUBLE"):
            sql = f"NULLIF({sql}, CAST('NaN' AS {type_name}))"
        self.types[sql] = type_name
        return sql

    def read_as(self, column: Column, wanted: str, labels: Sequence[Label] = ()) -> tuple[str, str]:
        sql, kind = super().read_as(column, wanted, labels)
        if wanted == "time" and self.types.get(sql) in ("TIMESTAMP_S", "TIMESTAMP_MS"):
            return f"CAST({sql} AS TIMESTAMP)", kind  # or DuckDB takes it to nanoseconds, which end in 2262
        return self.read_times(Cells(self, sql, column)) if wanted == "time" and kind == "text" else (sql, kind)

    def read_times(self, cells: Cells) -> tuple[str, str]:
        sql, kind = times.read(cells)
        self.type(sql, cells.column.place)
        return sql, kind

    def first(self, sql: str, condition: str) -> tuple[str, Any]:
        """The place of the first row that meets the condition, and its value."""
        query = f"SELECT {self.row}, {sql} FROM {self.relation} AS t WHERE {condition} ORDER BY 1 LIMIT 1"
        [(row, value)] = self.rows(query)
        return self.position(row), value

    def position(self, row: int) -> str:
        return f"row {row + 1} of {self.title}"

    def can_hold(self, row_bytes: int) -> bool:
        return True

    def hold(self, columns: Sequence[str]) -> None:
        """Read these for `array` in one query, since planning one takes longer the wider the input is."""
        if missing := [sql for sql in columns if sql not in self.arrays]:
            selected = ", ".join(f"{sql} AS c{position}" for position, sql in enumerate(missing))
            table = self.by_row(f"SELECT {self.row} AS sqlte_row, {selected} FROM {self.relation} AS t")
            self.arrays |= dict(zip(missing, table.columns, strict=True))

    def array(self, sql: str) -> Any:
        """The value for each row, in their order. Several threads may ask at once."""
        if sql in self.arrays:
            return self.arrays[sql]
        with self._cursor() as cursor:
            query = f"SELECT {self.row} AS sqlte_row, {sql} AS c FROM {self.relation} AS t"
            return _in_order(cursor.sql(query).to_arrow_table()).column(0)

    def _cursor(self) -> duck.Connection:
        """Another connection that sees the relation."""
        return self.connection.cursor()
