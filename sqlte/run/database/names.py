"""Questions about a table's name, as it stands in SQL."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlte.sql.dialects import Dialect


def split(dialect: Dialect, relation: str) -> tuple[str, str]:
    """What comes before the last part, with its dot, and that part."""
    start = sqlglot.tokenize(relation, read=dialect.name)[-1].start
    return relation[:start], relation[start:]


def may_read(dialect: Dialect, source: str, relation: str) -> bool:
    """Whether a table or a subquery names the table. Only the session knows the schema of a name without one."""
    try:
        [wanted], named = _tables(dialect, relation), _tables(dialect, source)
    except SqlglotError:  # a query may use syntax that only its warehouse knows
        return split(dialect, relation)[1][1:-1].casefold() in source.casefold()
    return any(all(a == b for a, b in zip(parts[::-1], wanted[::-1], strict=False)) for parts in named if parts)


def _tables(dialect: Dialect, relation: str) -> list[list[str]]:
    tree = sqlglot.parse_one(f"SELECT 1 FROM {relation} AS t", read=dialect.name)
    return [[part.name.casefold() for part in table.parts] for table in tree.find_all(exp.Table)]
