"""The tables' names that SQL holds, and which of them may be one table's."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from sqlte.sql.dialects import Dialect

Name = tuple[str, ...]  # in parts, without their quotes

_WORD = re.compile(r'"([^"]+)"|`([^`]+)`|\[([^\]]+)\]|([\w$]+)')


def split(dialect: Dialect, relation: str) -> tuple[str, str]:
    """What comes before the last part, with its dot, and that part."""
    start = sqlglot.tokenize(relation, read=dialect.name)[-1].start
    return relation[:start], relation[start:]


def parts(dialect: Dialect, relation: str) -> Name:
    return tuple(part.name for part in exp.to_table(relation, dialect=dialect.name).parts)


def may_be_one(
    dialect: Dialect, first: Sequence[str], second: Sequence[str], catalogs: Collection[str] | None = None
) -> bool:
    """Whether two names, in parts, may be one table's. Only the session knows what a name leaves out.

    `catalogs` are the session's, where there is one to ask.
    """
    short, long = sorted(([part.casefold() for part in name] for name in (first, second)), key=len)
    if short == long[-len(short) :]:
        return True
    if not dialect.catalog_for_schema or len(short) != 2 or short[-1] != long[-1]:
        return False
    if len(long) == 3:
        return short[0] == long[0]
    if catalogs is None:
        return "main" in (short[0], long[0])
    known = {catalog.casefold() for catalog in catalogs}
    return (short[0] in known) != (long[0] in known)


def read_by(dialect: Dialect, sql: str) -> tuple[set[Name], set[Name]]:
    """The tables and the functions that a query or a view names. Of SQL that only its engine can read, every word."""
    query = _query(dialect, sql)
    if query is None:
        words: set[Name] = {("".join(match),) for match in _WORD.findall(sql)}
        words |= {(word,) for word in re.findall(r"\w+", sql)}
        return words, words
    tables: set[Name] = set()
    for table in query.find_all(exp.Table):
        if isinstance(table.this, exp.Identifier):
            tables.add(tuple(part.name for part in table.parts))
        else:  # a function, which may be given a table's name
            tables |= {tuple(each.name.split(".")) for each in table.find_all(exp.Literal, exp.Column) if each.name}
    return tables, {(call.name,) for call in query.find_all(exp.Anonymous)}


def whole_of(dialect: Dialect, sql: str) -> Name | None:
    """The table whose rows a query or a view gives, if it gives all of them as they are."""
    query = _query(dialect, sql)
    while isinstance(query, exp.Select | exp.Subquery) and _keeps_rows(query):
        query = query.this if isinstance(query, exp.Subquery) else query.args["from_"].this
    if isinstance(query, exp.Table) and isinstance(query.this, exp.Identifier) and _has_only(query, "db", "catalog"):
        return tuple(part.name for part in query.parts)
    return None


def _keeps_rows(query: exp.Select | exp.Subquery) -> bool:
    if isinstance(query, exp.Subquery):
        return _has_only(query)
    plain = all(isinstance(each.unalias(), exp.Star | exp.Column) for each in query.expressions)
    return plain and bool(query.args.get("from_")) and _has_only(query, "expressions", "from_", "order")


def _has_only(node: exp.Expr, *clauses: str) -> bool:
    return {name for name, value in node.args.items() if value} <= {"this", "alias", *clauses}


def _query(dialect: Dialect, sql: str) -> exp.Query | None:
    with suppress(SqlglotError):
        tree = sqlglot.parse_one(sql, read=dialect.name)
        tree = normalize_identifiers(tree, dialect=dialect.name) if dialect.case else tree
        query = tree.expression if isinstance(tree, exp.Create) else tree
        if isinstance(query, exp.Query):
            return query
    return None
