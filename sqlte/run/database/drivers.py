"""How the drivers differ: one table. The dialects' table has how their engines do."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from sqlte.errors import Error
from sqlte.run.database import adbc, clients, types


class State(Enum):
    """Where a connection stands with its transactions."""

    AUTOCOMMIT = auto()  # none is open, and a statement opens none
    IDLE = auto()  # none is open, and the next statement opens one
    OPEN = auto()  # one is open, or may be
    HELD = auto()  # one is open, and it is not for sqlte to commit


def _state(is_open: bool, autocommits: bool) -> State:
    return State.OPEN if is_open else State.AUTOCOMMIT if autocommits else State.IDLE


def _by_attributes(connection: Any) -> State:
    """DB-API has no way to ask, but many drivers agree on these names."""
    autocommits = getattr(connection, "autocommit", None) is True
    is_open = getattr(connection, "in_transaction", getattr(connection, "_in_transaction", not autocommits))
    return _state(bool(is_open), autocommits)


def _without_transactions(connection: Any) -> State:
    return State.AUTOCOMMIT


def _psycopg(connection: Any) -> State:
    if getattr(connection, "_num_transactions", 0):  # inside `with connection.transaction()`
        return State.HELD
    return _state(connection.info.transaction_status != 0, connection.autocommit)


def _pymysql(connection: Any) -> State:
    connection.ping(reconnect=False)  # a SELECT leaves the status as it was
    return _state(connection.server_status & 1, connection.get_autocommit())


def _sqlite(connection: Any) -> State:
    return _state(connection.in_transaction, autocommits=True)


def _duckdb(connection: Any) -> State:
    first, second = (connection.sql("SELECT txid_current()").fetchall() for _ in range(2))
    return State.HELD if first == second else State.AUTOCOMMIT


def _trino(connection: Any) -> State:
    return _state(connection.transaction is not None, connection.isolation_level == 0)


def _snowflake(connection: Any) -> State:
    with closing(connection.cursor()) as cursor:
        return _state(cursor.execute("SELECT CURRENT_TRANSACTION()").fetchone()[0] is not None, autocommits=True)


def _adbc(connection: Any) -> State:
    status = adbc.postgres_status(connection)
    return _state(status != "idle" if status else not connection._autocommit, connection._autocommit)


@dataclass(frozen=True)
class Driver:
    modules: tuple[str, ...]  # where its connection's class is defined
    dialect: str | None = None  # None where the client has to ask, or the user to tell
    client: type[clients.Client] = clients.Client
    read_type: types.Reader = types.by_name
    state: Callable[[Any], State] = _without_transactions
    reads_in_transactions: bool = True  # False where a query opens none, and no savepoint could guard it


_DRIVERS = (
    Driver(("duckdb", "_duckdb"), "duckdb", clients.DuckDB, state=_duckdb, reads_in_transactions=False),
    Driver(("sqlite3",), "sqlite", clients.Sqlite, state=_sqlite, reads_in_transactions=False),
    Driver(("psycopg", "psycopg2"), None, clients.Postgres, types.postgres, _psycopg),
    Driver(("pg8000",), None, clients.Postgres, types.postgres, _by_attributes),
    Driver(("redshift_connector",), "redshift", read_type=types.postgres, state=_by_attributes),
    Driver(("pymysql",), "mysql", read_type=types.mysql, state=_pymysql),
    Driver(("MySQLdb", "mysql", "mariadb"), "mysql", read_type=types.mysql, state=_by_attributes),
    Driver(("chdb", "clickhouse_driver", "clickhouse_connect"), "clickhouse"),
    Driver(("pyspark.sql.connect",), "spark", clients.SparkConnect),
    Driver(("pyspark",), "spark", clients.Spark),
    Driver(("trino",), "trino", clients.Trino, state=_trino),
    Driver(("pyathena",), "athena"),
    Driver(("google.cloud.bigquery",), "bigquery", clients.BigQuery, types.bigquery),
    Driver(("snowflake",), "snowflake", clients.Snowflake, state=_snowflake, reads_in_transactions=False),
    Driver(("databricks",), "databricks", clients.Databricks),
    Driver(("pymssql",), "tsql", read_type=types.by_class, state=_by_attributes),
    Driver(("adbc_driver_manager",), None, adbc.Adbc, state=_adbc),
)
_ANY_OTHER = Driver((), read_type=types.by_class, state=_by_attributes)


def find(connection: Any) -> Driver:
    modules = [kind.__module__ + "." for kind in type(connection).__mro__]
    known = (each for each in _DRIVERS for name in each.modules if any(m.startswith(name + ".") for m in modules))
    driver = next(known, _ANY_OTHER)
    if not hasattr(connection, "sql" if issubclass(driver.client, clients.Spark) else "cursor"):
        wanted = "a URL, a DB-API connection, a SQLAlchemy engine or connection, or a SparkSession"
        raise Error(f"expected {wanted}, got a {type(connection).__name__}", "connection")
    return driver
