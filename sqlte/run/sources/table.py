"""A table or a query on the user's own connection."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any
from uuid import UUID

from sqlte.errors import Error, first_line
from sqlte.run.csv.cells import MISSING
from sqlte.run.database import Database
from sqlte.run.sources.base import Source
from sqlte.sql import text

if TYPE_CHECKING:
    import pyarrow as pa

_KINDS = {bool: "boolean", int: "integer", float: "float", Decimal: "float", str: "text", UUID: "text", date: "date"}


class TableSource(Source):
    def __init__(self, database: Database, table: Any) -> None:
        self.database, self.dialect = database, database.dialect
        self.title = table if isinstance(table, str) else "the query"
        self.relation = text.relation(self.dialect, table)
        self._kinds: dict[str, str] = {}
        # Some drivers describe no columns for an empty result, so this asks for a row.
        top, limit = ("TOP 1 ", "") if self.dialect.name == "tsql" else ("", " LIMIT 1")
        try:
            self.columns = database.fetch(f"SELECT {top}* FROM {self.relation} AS t{limit}")[0]
        except Exception as error:
            raise Error(f"cannot read it: {first_line(error)}", self.title) from error

    def fetch(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        return self.database.fetch(sql)

    def arrow(self, sql: str) -> "pa.Table":
        return self.database.arrow(sql)

    def columns_of(self, sql: str) -> list[list[Any]]:
        names, rows = self.fetch(sql)
        return [[row[i] for row in rows] for i in range(len(names))]

    def result(self, sql: str) -> Any:
        return self.database.connection.sql(sql) if self.database.driver == "spark" else self.arrow(sql)

    def extended(self, query: Callable[[dict[str, Any]], str]) -> Any:
        """DuckDB scans a table in the order of its rows, so there that order is kept."""
        if self.dialect.name != "duckdb":
            return self.result(query({}))
        row = "sqlte_row" + "_" * max(map(len, self.columns))
        numbered = f"(SELECT *, ROW_NUMBER() OVER () AS {row} FROM {self.relation})"
        return self.result(query({"scored": numbered, "order": row}))

    def kind(self, sql: str, place: str) -> str:
        """DB-API has no common names for types, so a value is fetched."""
        if sql not in self._kinds:
            try:
                # A column of SQLite's may hold text among its numbers.
                stray = self.dialect.name == "sqlite" and self.some(
                    sql, f"TYPEOF({sql}) = 'text' AND {sql} NOT IN {('', *MISSING)}"
                )
                found = stray or self.some(sql, f"{sql} IS NOT NULL")
            except Exception as error:
                raise Error(first_line(error), place) from error
            if found and isinstance(found[0], datetime):
                self._kinds[sql] = "zoned timestamp" if found[0].tzinfo else "timestamp"
            else:
                self._kinds[sql] = _KINDS.get(type(found[0]), "other") if found else "null"
        return self._kinds[sql]
