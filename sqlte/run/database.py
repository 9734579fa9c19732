"""Tables on the user's own connection: any DB-API driver, DuckDB, or a SparkSession."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlte.errors import Error, first_line, shown
from sqlte.sql import dialects

if TYPE_CHECKING:
    import pyarrow as pa

_DRIVERS = {
    "duckdb": ("duckdb", "_duckdb"),
    "sqlite": ("sqlite3",),
    "postgres": ("psycopg", "psycopg2", "pg8000"),
    "mysql": ("pymysql", "MySQLdb", "mysql", "mariadb"),
    "clickhouse": ("chdb", "clickhouse_driver", "clickhouse_connect"),
    "spark": ("pyspark",),
    "trino": ("trino",),
    "bigquery": ("google.cloud.bigquery",),
    "snowflake": ("snowflake",),
    "redshift": ("redshift_connector",),
    "databricks": ("databricks",),
    "athena": ("pyathena",),
    "tsql": ("pymssql",),
}


class Database:
    def __init__(self, connection: Any, dialect: str | None = None) -> None:
        self.connection = connection
        modules = [kind.__module__ + "." for kind in type(connection).__mro__]
        drivers = ((name, prefix + ".") for name, prefixes in _DRIVERS.items() for prefix in prefixes)
        self.driver = next((name for name, prefix in drivers if any(m.startswith(prefix) for m in modules)), None)
        if self.driver != "spark" and not hasattr(connection, "cursor"):
            raise Error(f"expected a DB-API connection or a SparkSession, got {shown(connection)}", "connection")
        if not (dialect := dialect or self.driver):
            raise Error(f"cannot tell which SQL a {modules[0]}{type(connection).__name__} speaks; pass dialect=...")
        self.dialect = dialects.find(dialect)
        if self.driver == "sqlite":
            connection.create_function("sqlte_sha256", 1, _sha256, deterministic=True)
            self.dialect = replace(self.dialect, sha256="sqlte_sha256('{1}:' || CAST({0} AS TEXT))")

    def fetch(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        if self.driver in ("spark", "duckdb"):
            table = self.arrow(sql)
            return table.column_names, list(zip(*(column.to_pylist() for column in table.columns), strict=True))
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql)
            rows = [tuple(row.values() if isinstance(row, Mapping) else row) for row in cursor.fetchall()]
            return [column[0] for column in cursor.description or ()], rows

    def arrow(self, sql: str) -> "pa.Table":
        if self.driver == "spark":
            return self.connection.sql(sql).toArrow()
        if self.driver == "duckdb":  # a cursor would be another session, blind to temporary tables
            return self.connection.sql(sql).to_arrow_table()
        import pyarrow as pa

        names, rows = self.fetch(sql)
        try:
            return pa.table([pa.array([row[i] for row in rows]) for i in range(len(names))], names=names)
        except pa.ArrowException as error:
            raise Error(f"the result does not fit an Arrow table ({first_line(error)}); use create()") from None

    def execute(self, statements: Sequence[str]) -> None:
        if self.driver in ("spark", "duckdb"):
            for sql in statements:
                self.connection.sql(sql)
            return
        with closing(self.connection.cursor()) as cursor:
            for sql in statements:
                cursor.execute(sql)
                if self.driver == "trino":
                    cursor.fetchall()  # it runs a statement only as far as its result is read
        self.connection.commit()


def _sha256(value: str | None) -> int | None:
    return None if value is None else int.from_bytes(hashlib.sha256(value.encode()).digest()[:4])
