"""A table of a DuckDB file, or a query on any files."""

import os

from sqlte.errors import Error, suggestion
from sqlte.inputs import File
from sqlte.run import duck
from sqlte.run.contents import TABLE, Contents
from sqlte.sql import text
from sqlte.sql.dialects import DUCKDB


class StoredRows(Contents):
    """The rows are copied, so a query that samples or draws random numbers is read once."""

    ordered = False

    def __init__(self, connection: duck.Connection, paths: list[str], title: str, file: File) -> None:
        if len(paths) > 1 or (file.table and file.query) or not (paths or file.query):
            raise Error("give one DuckDB file, and a table or a query", title)
        table = file.table
        if paths:
            database = duck.literal(os.path.abspath(paths[0]))
            connection.execute(f"ATTACH {database} AS sqlte_file (READ_ONLY, TYPE duckdb); USE sqlte_file")
            tables = [row[0] for row in connection.execute("SHOW TABLES").fetchall()]
            if not file.query and not table and len(tables) != 1:
                raise Error(f"name a table with --table; {suggestion('', tables)}", title)
            table = table or next(iter(tables), None)
        query = _checked(connection, file.query) if file.query else f"FROM {text.relation(DUCKDB, table)}"
        with duck.fully_optimized(connection):
            connection.execute(f"CREATE TABLE {TABLE} AS {query}")


def _checked(connection: duck.Connection, query: str) -> str:
    if [statement.type.name for statement in connection.extract_statements(query)] != ["SELECT"]:
        raise Error("expected one SELECT", "query")
    return query
