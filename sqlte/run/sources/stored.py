"""A table of a DuckDB file, or a query on any files."""

import os

from sqlte.errors import Error, suggestion
from sqlte.inputs import File
from sqlte.run import duck
from sqlte.run.contents import TABLE, Contents
from sqlte.sql import text
from sqlte.sql.dialects import DUCKDB

_CATALOG = "sqlte_file"


class StoredRows(Contents):
    """The rows are copied, so a query that samples or draws random numbers is read once."""

    ordered = False

    def __init__(self, connection: duck.Connection, paths: list[str], title: str, file: File) -> None:
        if len(paths) > 1 or (file.table and file.query) or not (paths or file.query):
            raise Error("give one DuckDB file, and a table or a query", title)
        if paths:
            attach(connection, paths[0])
            self.catalog = _CATALOG
        query = _query(connection, file, title)
        with duck.fully_optimized(connection):
            connection.execute(f"CREATE TABLE {TABLE} AS {query}")


def attach(connection: duck.Connection, path: str) -> None:
    database = duck.literal(os.path.abspath(path))
    connection.execute(f"ATTACH {database} AS {_CATALOG} (READ_ONLY, TYPE duckdb); USE {_CATALOG}")


def relation(connection: duck.Connection, file: File, title: str) -> str:
    """The rows that are picked of the attached file, as they stand after FROM."""
    return f"(\n{text.without_end(DUCKDB, _query(connection, file, title))}\n)"


def _query(connection: duck.Connection, file: File, title: str) -> str:
    if file.query:
        if [statement.type.name for statement in connection.extract_statements(file.query)] != ["SELECT"]:
            raise Error("expected one SELECT", "query")
        return file.query
    tables = [file.table] if file.table else [row[0] for row in connection.execute("SHOW TABLES").fetchall()]
    if len(tables) != 1:
        raise Error(f"name a table with --table; {suggestion('', tables)}", title)
    return f"FROM {text.relation(DUCKDB, tables[0])}"
