"""From what a user gives as a connection to the driver's own."""

import os
import re
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

from sqlte import passwords
from sqlte.errors import Error, first_line, shown

_SQLALCHEMY_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql", "awsathena": "athena"}
_EXAMPLE = "postgresql://user@host/database or duckdb:///file.duckdb"


@dataclass(frozen=True)
class Opened:
    connection: Any
    dialect: str | None = None  # as SQLAlchemy knows it
    held: bool = False  # whether SQLAlchemy has begun a transaction, which it must also be the one to end


def opened(given: Any, stack: ExitStack) -> Opened:
    """Whatever this opens is closed with the stack."""
    if isinstance(given, str):
        return _from_url(given, stack)
    if not any(kind.__module__.startswith("sqlalchemy.engine.") for kind in type(given).__mro__):
        return Opened(given)
    import sqlalchemy

    if isinstance(given, sqlalchemy.URL):
        return _from_url(given.render_as_string(hide_password=False), stack)
    if isinstance(given, sqlalchemy.Engine):
        try:
            given = stack.enter_context(given.connect())
        except Exception as error:
            raise _refused(error, given.url.password) from None
    if not isinstance(given, sqlalchemy.Connection):
        return Opened(given)
    if given.closed:
        raise Error("it is closed", "connection")
    name = given.dialect.name
    return Opened(given.connection.driver_connection, _SQLALCHEMY_NAMES.get(name, name), given.in_transaction())


def _from_url(url: str, stack: ExitStack) -> Opened:
    if not passwords.is_url(url):
        raise Error(f"this text is not a URL, such as {_EXAMPLE}", "connection")
    if match := re.fullmatch(r"(duckdb|sqlite)://(?:/([^?]*))?", url):
        return Opened(stack.enter_context(closing(_embedded(match[1], match[2] or ":memory:"))))
    if url.partition("?")[0].count("@") > 1:  # the password's end would be taken for the host, and shown as that
        raise Error("the URL holds more than one @; in a name or a password, write it as %40", "connection")
    try:
        import sqlalchemy
    except ImportError:
        raise Error("this URL needs SQLAlchemy; install the extra: sqlte[sqlalchemy]", "connection") from None
    try:
        address = sqlalchemy.make_url(re.sub("^postgres://", "postgresql://", url))
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise Error(f"cannot read the URL; write it like {_EXAMPLE}", "connection") from None
    try:
        engine = sqlalchemy.create_engine(address)
    except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
        fix = "install one, or name one that you have, as in mysql+pymysql://"
        raise Error(f"no driver for {address.drivername} ({first_line(error)}); {fix}", "connection") from None
    except Exception as error:
        raise _refused(error, address.password) from None
    stack.callback(engine.dispose)
    return opened(engine, stack)


def _embedded(engine: str, path: str) -> Any:
    import duckdb

    if path != ":memory:" and not os.path.isfile(path):  # the driver would make an empty one
        raise Error(f"no such file: {shown(path)}; an absolute path comes after four slashes", "connection")
    try:
        if engine == "sqlite":
            return sqlite3.connect(path)
        return duckdb.connect(path, read_only=path != ":memory:" and not os.access(path, os.W_OK))
    except (sqlite3.Error, duckdb.Error) as error:
        raise _refused(error, None) from None


def _refused(error: Exception, password: str | None) -> Error:
    reason = passwords.hidden(first_line(getattr(error, "orig", None) or error))
    return Error(f"cannot connect: {reason.replace(password, '***') if password else reason}", "connection")
