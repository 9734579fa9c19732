"""sqlte's own DuckDB connections."""

import glob
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

import duckdb
import pyarrow as pa

from sqlte.errors import Error, first_line, shown
from sqlte.sql import text

Connection = duckdb.DuckDBPyConnection

# The queries already list their joins in the best order, with the small side on the right. DuckDB cannot count the
# rows of a frame in advance, and its reordering then builds hash tables on the large side.
# It also makes a join of a long IN list, and after a join the rows come in any order.
_UNWANTED_OPTIMIZERS = "join_order,build_side_probe_side,join_filter_pushdown,in_clause"
_lock = threading.Lock()


def name(value: str) -> str:
    return text.quoted("duckdb", value)


def literal(value: str) -> str:
    return text.string_literal("duckdb", value)


def path(value: str) -> str:
    """A file's path as a literal that DuckDB takes neither for a pattern nor for an address."""
    return literal(glob.escape(os.path.abspath(value)))


def _connect(scratch: str) -> Connection:
    connection = duckdb.connect(config={"temp_directory": os.path.join(scratch, "spill")})
    connection.execute(f"SET GLOBAL TimeZone = 'UTC'; SET disabled_optimizers = '{_UNWANTED_OPTIMIZERS}'")
    return connection


@cache
def _shared(process: int) -> tuple[Connection, object]:
    scratch = tempfile.TemporaryDirectory(prefix="sqlte-")
    return _connect(scratch.name), scratch


@contextmanager
def session() -> Iterator[Connection]:
    """A session of the process's database, with its own temporary tables. Opening a database takes 14 ms."""
    with _lock:
        connection = _shared(os.getpid())[0].cursor()
    with connection, _translated():
        yield connection


@contextmanager
def workspace(memory_limit: str | None = None) -> Iterator[tuple[Connection, str]]:
    """A database and a scratch folder for one run on files."""
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="sqlte-"))
        connection = _connect(scratch)
        stack.callback(_close, connection)
        stack.enter_context(_translated())
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        connection.execute("SET enable_external_file_cache = false")
        if memory_limit:
            try:
                connection.execute(f"SET memory_limit = {literal(memory_limit)}")
            except duckdb.Error:
                raise Error(f"expected a size such as 1GB, got {shown(memory_limit)}", "memory_limit") from None
        yield connection, scratch


def _close(connection: Connection) -> None:
    with suppress(duckdb.Error):  # after Ctrl-C, a thread that was just starting may still be using it
        connection.close()


@contextmanager
def fully_optimized(connection: Connection) -> Iterator[None]:
    """For the user's own query, whose joins may stand in any order."""
    connection.execute("RESET disabled_optimizers")
    yield
    connection.execute(f"SET disabled_optimizers = '{_UNWANTED_OPTIMIZERS}'")


def share(connection: Connection, name: str, table: pa.Table) -> None:
    """Show a table to the connection and to all its cursors."""
    connection.from_arrow(table).create_view(name)


def batches(connection: Connection, sql: str, rows: int) -> pa.RecordBatchReader:
    """The rows of a query with no join or subquery, in order, while the connection stays free for other work."""
    cursor = connection.cursor()
    reader = cursor.sql(sql).arrow(rows)

    def read() -> Iterator[pa.RecordBatch]:
        with cursor:  # in DuckDB 1.4 the reader does not keep it open
            yield from reader

    return pa.RecordBatchReader.from_batches(reader.schema, read())


def memory_limit(connection: Connection) -> float:
    """In bytes. Unless it is set, it is most of the machine's memory."""
    amount, _, unit = connection.execute("SELECT current_setting('memory_limit')").fetchall()[0][0].partition(" ")
    return float(amount) * 1024.0 ** "bKMGTPE".index(unit[0]) if unit else float("inf")


def reason(error: BaseException) -> str:
    """DuckDB's message, without the secrets of an address that a query holds."""
    message = re.sub(r"://.*@", "://***@", first_line(error))
    return re.sub(r"(?i)((password|pwd|token|secret|signature|sig|key)\s*=\s*)[^\s&;\"]+", r"\1***", message)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise Error(f"{first_line(error)}; allow more with --memory-limit, or more disk with TMPDIR") from None
    except pa.ArrowException as error:
        raise Error(reason(error)) from None
    except OSError as error:
        if error.errno:
            raise
        raise Error(reason(error)) from None  # a query's failure, as an Arrow stream passes it on
    except (duckdb.Error, RuntimeError) as error:
        in_python = re.search(r"(?m)(^|: )KeyboardInterrupt(:|$)", str(error))  # while DuckDB asked Arrow something
        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted" or in_python:
            raise KeyboardInterrupt from None
        if isinstance(error, RuntimeError):
            raise
        raise Error(reason(error)) from None
