"""How statements are sent and results are read: through DB-API, or in the ways of drivers that differ from it."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, first_line
from sqlte.run.database import types
from sqlte.sql.dialects import Dialect

Rows = tuple[list[str], list[tuple[Any, ...]]]  # the columns' names, and the rows


class Client:
    """Any DB-API connection. Each call sends one statement, and lets the driver's errors pass."""

    def __init__(self, connection: Any, read_type: types.Reader) -> None:
        self.connection, self.read_type = connection, read_type

    def engine(self) -> str | None:
        """The dialect's name, if the driver serves several and the connection can tell."""
        return None

    def equipped(self, dialect: Dialect) -> Dialect:
        """The dialect as this connection speaks it."""
        return dialect

    @contextmanager
    def cursor(self, sql: str) -> Iterator[Any]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql)
            yield cursor

    def execute(self, sql: str) -> None:
        with self.cursor(sql):
            pass

    def fetch(self, sql: str) -> Rows:
        with self.cursor(sql) as cursor:
            rows = _rows(cursor)
            return [column[0] for column in cursor.description or ()], rows

    def arrow(self, sql: str) -> pa.Table:
        with self.cursor(sql) as cursor:
            return self.table(cursor)

    def table(self, cursor: Any) -> pa.Table:
        rows = _rows(cursor)
        return types.table(cursor.description or (), rows, self.read_type)

    def result(self, sql: str, zone_changed: bool) -> Any:
        """What a user gets from `run`. With `zone_changed`, the session is in UTC only until that returns."""
        return self.arrow(sql)

    def collected(self, result: Any) -> pa.Table:
        return result

    def reason(self, error: Exception) -> str:
        return first_line(error)

    def restore(self, setting: str) -> None:
        """Run a statement that puts a setting of the session back, after a failure too."""
        self.execute(setting)


def _rows(cursor: Any) -> list[tuple[Any, ...]]:
    return [tuple(row.values() if isinstance(row, Mapping) else row) for row in cursor.fetchall()]


class ArrowFirst(Client):
    """A driver whose own form of a result is Arrow."""

    def fetch(self, sql: str) -> Rows:
        table = self.arrow(sql)
        return table.column_names, list(zip(*(column.to_pylist() for column in table.columns), strict=True))


class Postgres(Client):
    def engine(self) -> str:
        return "redshift" if "Redshift" in self.fetch("SELECT version()")[1][0][0] else "postgres"


class Trino(Client):
    def execute(self, sql: str) -> None:
        self.fetch(sql)  # it runs a statement only as far as its result is read


class Snowflake(Client):
    def table(self, cursor: Any) -> pa.Table:
        return cursor.fetch_arrow_all(force_return_table=True)


class Databricks(Client):
    def table(self, cursor: Any) -> pa.Table:
        return cursor.fetchall_arrow()


class BigQuery(Client):
    def cursor(self, sql: str) -> Any:
        return super().cursor(sql.replace("%%", "%%%%"))  # it reads %% as %, even with no parameters

    def table(self, cursor: Any) -> pa.Table:
        job = cursor.query_job  # a short query may have none
        return super().table(cursor) if job is None else job.to_arrow()


class Sqlite(Client):
    def equipped(self, dialect: Dialect) -> Dialect:
        with suppress(self.connection.OperationalError):  # it is there already, and a statement is being read
            self.connection.create_function("sqlte_sha256", 1, _sha256, deterministic=True)
        return replace(dialect, sha256="sqlte_sha256('{1}:' || " + dialect.spelling + ")")

    def result(self, sql: str, zone_changed: bool) -> pa.Table:
        """Its cursors describe no types, but its views do."""
        table = self.arrow(sql)
        if pa.null() not in table.schema.types:
            return table
        with suppress(self.connection.OperationalError):  # under PRAGMA query_only
            self.execute(f"CREATE TEMP VIEW sqlte_types AS {sql}")
            try:
                declared = self.fetch("SELECT name, type FROM pragma_table_info('sqlte_types')")[1]
            finally:
                self.execute("DROP VIEW temp.sqlte_types")
            for position, (field, column) in enumerate(zip(table.schema, declared, strict=True)):
                if field.type == pa.null() and column[1] != "BLOB":  # which is its word for any type
                    table = table.set_column(position, field.name, pa.nulls(table.num_rows, types.by_name(column)))
        return table


def _sha256(value: str | None) -> int | None:
    return None if value is None else int.from_bytes(hashlib.sha256(value.encode()).digest()[:4])


class DuckDB(ArrowFirst):
    """A cursor would be another session, blind to temporary tables."""

    def execute(self, sql: str) -> None:
        self.connection.execute(sql)

    def arrow(self, sql: str) -> pa.Table:
        return self.connection.sql(sql).to_arrow_table()

    def restore(self, setting: str) -> None:
        import duckdb

        try:
            self.execute(setting)
        except duckdb.TransactionException:
            # The failure has aborted the user's transaction, which then takes no SET. It is left aborted.
            for sql in ("ROLLBACK", setting, "BEGIN"):
                self.execute(sql)
            with suppress(duckdb.Error):
                self.arrow("SELECT error('aborted')")


class Spark(ArrowFirst):
    def execute(self, sql: str) -> None:
        """Spark 3 would make each new table Hive's, even in a session without Hive."""
        settings, legacy = self.connection.conf, "spark.sql.legacy.createHiveTableByDefault"
        without_hive = (
            self.connection.version.startswith("3.") and settings.get("spark.sql.catalogImplementation") != "hive"
        )
        with ExitStack() as stack:
            if without_hive:
                stack.callback(settings.set, legacy, settings.get(legacy))
                settings.set(legacy, "false")
            self.connection.sql(sql)

    def arrow(self, sql: str) -> pa.Table:
        return self.collected(self.connection.sql(sql))

    def reason(self, error: Exception) -> str:
        """A task's failure comes as Java's whole trace, whose last cause is the one that tells."""
        causes = re.findall(r"^(?:Caused by)?: [\w.$]+: (.*)", str(error), re.MULTILINE)
        return causes[-1] if causes and hasattr(error, "java_exception") else first_line(error)

    def collected(self, result: Any) -> pa.Table:
        if hasattr(type(result), "toArrow"):  # since Spark 4
            return result.toArrow()
        from pyspark.sql.pandas.types import to_arrow_type

        rows, columns = result.collect(), []
        for position, field in enumerate(result.schema):
            values, wanted = [row[position] for row in rows], to_arrow_type(field.dataType)
            if wanted == types.ZONED:  # they come on this process's clock
                values = [value and datetime.astimezone(value, UTC) for value in values]
            columns.append(pa.array(values, wanted))
        return pa.table(columns, names=result.columns)

    def result(self, sql: str, zone_changed: bool) -> Any:
        """The DataFrame is analysed at once, which writes the zone into its plan."""
        return self.connection.sql(sql)


class SparkConnect(Spark):
    def result(self, sql: str, zone_changed: bool) -> Any:
        if zone_changed:
            problem = "Spark Connect would evaluate the DataFrame later, in the session's time zone"
            raise Error(f"{problem}; set spark.sql.session.timeZone to UTC, or use create", "connection")
        return self.connection.sql(sql)
