"""Users' names, literals and queries as SQL."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from sqlte import passwords
from sqlte.errors import Error, first_line, shown
from sqlte.spec import values
from sqlte.sql.dialects import DIALECTS, Dialect
from sqlte.sql.sampling import is_sampled

_NAME_PART = re.compile(r'"((?:[^"]|"")+)"(?:\.|\Z)|`([^`]+)`(?:\.|\Z)|([^.]+)(?:\.|\Z)')


@lru_cache(maxsize=4096)
def quoted(dialect: str, name: str) -> str:
    """A name exactly as given."""
    found = DIALECTS[dialect]
    if len(name.encode()) > (most := found.max_name):
        raise Error(f"the name {shown(name)} is longer than the {most} bytes that {dialect} allows; shorten it")
    if found.variables and "${" in name:
        raise Error(f"{dialect} would take the ${{ in the name {shown(name)} for a variable; rename it")
    if found.plain_names and (name != name.strip() or max(name, default="") > "\uffff"):
        raise Error(f"{dialect} takes no name with outer spaces or emoji, such as {shown(name)}; rename it")
    opening, closing, escaped = found.quotes
    if escaped.startswith("\\"):
        name = name.replace("\\", "\\\\").replace("\n", "\\n")
    return opening + name.replace(closing, escaped) + closing


def folded(dialect: str, name: str) -> str:
    """A name as the dialect would store it if it were written without quotes."""
    if not (name.isascii() and name.isidentifier()):
        # Trino lowers every name, and cannot find an alias that this makes longer.
        return name.replace("İ", "İ".lower()) if DIALECTS[dialect].lowers_names else name
    return {"lower": name.lower(), "upper": name.upper()}.get(DIALECTS[dialect].case, name)


def identifier(dialect: str, name: str) -> str:
    return quoted(dialect, folded(dialect, name))


def string_literal(dialect: str, value: str) -> str:
    literal = exp.Literal.string(value).sql(dialect=dialect)
    if DIALECTS[dialect].variables:
        literal = literal.replace("${", "$\\u007B")  # or it is substituted as a variable
    if DIALECTS[dialect].continued_lines:
        literal = re.sub(r"\\(?=[\r\n])", r"\\' + N'", literal)  # or it continues the line
    return DIALECTS[dialect].string_prefix + literal


def relation(dialect: Dialect, table: Any) -> str:
    """A table's name, dotted or not, or `{query: ...}`, as it stands after FROM."""
    if isinstance(table, Mapping):
        values.known_keys(table, ["query"], "table")
        return _subquery(dialect, values.text(table.get("query"), "query", "SQL text"))
    name = values.text(table, "table", "a table's name or {query: ...}")
    if passwords.is_url(name):
        raise Error("expected a table's name, got a URL; that goes in the connection", "table")
    matches = list(_NAME_PART.finditer(name))
    if "".join(match[0] for match in matches) != name or name.endswith("."):
        raise Error(f"{shown(name)} is not a table's name; put a part that holds a dot in double quotes", "table")
    parts = [folded(dialect.name, m[3]) if m[3] else m[2] or m[1].replace('""', '"') for m in matches]
    return ".".join(quoted(dialect.name, part) for part in parts)


def without_end(dialect: Dialect, sql: str) -> str:
    """A query without its last semicolons, and what follows them."""
    tokens = _tokens(dialect, sql)
    while tokens and tokens[-1].token_type.name == "SEMICOLON":
        sql = sql[: tokens.pop().start]
    return sql


def _tokens(dialect: Dialect, sql: str) -> list[Any]:
    try:
        return sqlglot.tokenize(sql, read=dialect.name)
    except SqlglotError as error:
        raise Error(f"cannot read {shown(sql)}: {first_line(error)}", "query") from None


def _subquery(dialect: Dialect, sql: str) -> str:
    """A query is written for its warehouse, so it is checked for shape and passed on as it is."""
    sql = without_end(dialect, sql)
    kinds = [token.token_type.name for token in _tokens(dialect, sql)]
    if not kinds or kinds[0] not in ("SELECT", "WITH", "FROM", "L_PAREN", "VALUES") or "SEMICOLON" in kinds:
        raise Error(f"expected one SELECT, got {shown(sql)}", "query")
    if kinds[0] == "WITH" and not dialect.nested_with:
        raise Error(f"{dialect.name} takes no WITH inside another; make the query a view, and name that", "query")
    if is_sampled(sql, dialect.name):
        raise Error(f"{shown(sql)} is random, and is read more than once; make it a table, and name that", "query")
    return f"(\n{sql.strip()}\n)"
