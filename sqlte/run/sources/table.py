"""A table or a query on the user's own connection."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa

from sqlte import passwords
from sqlte.errors import Error
from sqlte.run.csv.cells import MISSING
from sqlte.run.database import Database, types
from sqlte.run.sources.base import Source
from sqlte.sql import text


class TableSource(Source):
    def __init__(self, database: Database, table: Any) -> None:
        if passwords.is_url(table):
            raise Error("expected a table's name, got a URL; that goes in the connection", "table")
        self.database, self.dialect = database, database.dialect
        self.title = table if isinstance(table, str) else "the query"
        self.relation = text.relation(self.dialect, table)
        try:
            schema = database.schema(self.relation)
        except Error as error:
            raise Error(f"cannot read it: {error}", self.title) from error
        self.columns = schema.names
        self._types = dict(zip(schema.names, schema.types, strict=True))
        self._kinds: dict[str, str] = {}

    def fetch(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        return self.database.fetch(sql)

    def arrow(self, sql: str) -> pa.Table:
        return self.database.arrow(sql)

    def columns_of(self, sql: str) -> list[list[Any]]:
        names, rows = self.fetch(sql)
        return [[row[i] for row in rows] for i in range(len(names))]

    def result(self, sql: str) -> Any:
        return self.database.result(sql)

    def extended(self, query: Callable[[dict[str, Any]], str]) -> Any:
        """Where a scan keeps the order of the table's rows, the result does too."""
        order = {}
        if self.dialect.ordered_scan:
            row = "sqlte_row" + "_" * max(map(len, self.columns))
            order = {"scored": f"(SELECT *, ROW_NUMBER() OVER () AS {row} FROM {self.relation})", "order": row}
        result = self.result(query(order))
        if isinstance(result, pa.Table):
            for position, field in enumerate(result.schema):
                if position >= len(self.columns) and field.type == pa.null():  # its driver described no type
                    result = result.set_column(position, field.name, pa.nulls(result.num_rows, pa.float64()))
        return result

    def stored(self, name: str) -> str:
        sql = super().stored(name)
        if not self.dialect.untyped and self._types.get(name, pa.null()) != pa.null():
            self._kinds[sql] = types.kind(self._types[name])
        return sql

    def kind(self, sql: str, place: str) -> str:
        if sql not in self._kinds:
            try:
                self._kinds[sql] = self._described(sql) or self._sampled(sql)
            except Error as error:
                raise Error(str(error), place) from error
        return self._kinds[sql]

    def _described(self, sql: str) -> str | None:
        if self.dialect.untyped:
            return None
        [found] = self.database.schema(self.relation, f"{sql} AS sqlte_value").types
        return None if found == pa.null() else types.kind(found)

    def _sampled(self, sql: str) -> str:
        """For a type that the driver does not describe, a value is fetched. Without types, any text decides."""
        found = []
        if self.dialect.untyped:
            found = self.some(sql, f"TYPEOF({sql}) = 'text' AND {sql} NOT IN {('', *MISSING)}")
        try:
            return types.kind(pa.array(found or self.some(sql, f"{sql} IS NOT NULL")).type)
        except (pa.ArrowException, OverflowError):
            return "other"
