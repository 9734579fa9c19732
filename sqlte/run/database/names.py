"""Questions about a table's name, as it stands in SQL."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlte.sql import text
from sqlte.sql.dialects import Dialect

# Each view's name, in parts, and then its SQL.
VIEWS = {
    "duckdb": "SELECT database_name, schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal",
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'view' "
    "UNION ALL SELECT name, sql FROM sqlite_temp_master WHERE type = 'view'",
}
# Where a catalog's name may stand in the place of a schema's.
CATALOGS = {"duckdb": "SELECT database_name FROM duckdb_databases()"}


def split(dialect: Dialect, relation: str) -> tuple[str, str]:
    """What comes before the last part, with its dot, and that part."""
    start = sqlglot.tokenize(relation, read=dialect.name)[-1].start
    return relation[:start], relation[start:]


def may_read(
    dialect: Dialect, sources: Iterable[str], relation: str, views: Iterable[Sequence[str]], catalogs: Iterable[str]
) -> bool:
    """Whether any of these tables or subqueries names the table, itself or through `views`, the rows of `VIEWS`."""
    known = {catalog.casefold() for catalog in catalogs}

    def may_be_one(*pair: Sequence[str]) -> bool:
        in_full = [
            [name[0], "main", name[1]] if len(name) == 2 and name[0].casefold() in known else name for name in pair
        ]
        return text.may_be_one(dialect, *pair) or text.may_be_one(dialect, *in_full)

    wanted, unread = text.name_parts(dialect, relation), {tuple(name): sql for *name, sql in views if sql}
    statements = [f"SELECT 1 FROM {source} AS t" for source in sources]
    while statements:
        names = _tables(dialect, statements.pop(), [wanted, *unread])
        if any(may_be_one(name, wanted) for name in names):
            return True
        read = [view for view in unread if any(may_be_one(name, view) for name in names)]
        statements += map(unread.pop, read)
    return False


def _tables(dialect: Dialect, statement: str, sought: list[Sequence[str]]) -> list[Sequence[str]]:
    """SQL may use syntax that only its warehouse knows. Then it is taken to read those `sought` that its text holds."""
    with suppress(SqlglotError):
        tree = sqlglot.parse_one(statement, read=dialect.name)
        if not isinstance(tree, exp.Command):
            return [[part.name for part in table.parts] for table in tree.find_all(exp.Table) if table.parts]
    return [name for name in sought if name[-1].casefold() in statement.casefold()]
