"""Users' expressions: what they read, and their form in each dialect."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import ParseError, SqlglotError

from sqlte.errors import Error, first_line, shown
from sqlte.spec import Column
from sqlte.sql.text import string_literal

_CONDITIONS = (exp.Predicate, exp.Connector, exp.Not)


@lru_cache(maxsize=1024)
def _parsed(sql: str, place: str) -> Any:
    try:
        statements = sqlglot.parse(sql, read="duckdb")
    except (SqlglotError, RecursionError) as error:
        cause = error.errors[0]["description"] if isinstance(error, ParseError) else first_line(error)
        raise Error(f"cannot read {shown(sql)} as SQL: {str(cause).partition(' for <class')[0]}", place) from None
    tree: Any = statements[0]
    if len(statements) != 1 or not isinstance(tree, exp.Condition | exp.Subquery):
        raise Error(f"expected one SQL expression, got {shown(sql)}", place)
    for node in _own_nodes(tree):
        if isinstance(node, exp.Rand | exp.Uuid):
            raise Error(f"{shown(sql)} is random, and a query reads its input more than once; hash a column", place)
        if isinstance(node, exp.AggFunc | exp.Window):
            raise Error(f"{shown(sql)} looks at other rows; compute it in the input, with {{query: ...}}", place)
    return tree


def _own_nodes(tree: Any) -> list[Any]:
    """The nodes outside subqueries, whose columns belong to other tables."""
    return list(tree.walk(prune=lambda node: isinstance(node, exp.Query)))


def names_in(column: Column) -> list[str]:
    """The input columns that a column setting reads."""
    if not column.expr:
        return [column.name]
    return [node.name for node in _own_nodes(_parsed(column.expr, column.place)) if isinstance(node, exp.Column)]


def sole_name(column: Column) -> str | None:
    """The input column that a column setting is, unless it computes something."""
    return (
        names_in(column)[0] if not column.expr or isinstance(_parsed(column.expr, column.place), exp.Column) else None
    )


def is_condition(column: Column) -> bool:
    return bool(column.expr) and isinstance(_parsed(column.expr, column.place).unnest(), _CONDITIONS)


def as_number(condition: str) -> str:
    """Few engines cast a boolean to a double, and T-SQL has no boolean values at all."""
    return f"CASE WHEN {condition} THEN 1 WHEN NOT {condition} THEN 0 END"


def expression(dialect: str, column: Column, reference: Callable[[exp.Column], str]) -> str:
    """An expression written in DuckDB's SQL, in the dialect, with its columns spelled by `reference`."""
    assert column.expr
    tree = exp.Paren(this=_parsed(column.expr, column.place).copy())
    if dialect in ("bigquery", "tsql") and tree.find(exp.Query):
        problem = f"{dialect} takes no subquery in a join's condition or an aggregate, where {shown(column.expr)} goes"
        raise Error(f"{problem}; compute it in the input, with {{query: ...}}", column.place)
    spelled = [(node, reference(node)) for node in _own_nodes(tree) if isinstance(node, exp.Column)]
    for node, sql in spelled:
        node.replace(exp.Column(this=exp.Var(this=sql)))
    for literal in list(tree.find_all(exp.Literal)):
        if literal.is_string and (not literal.this.isascii() or "${" in literal.this):
            literal.replace(exp.Var(this=string_literal(dialect, literal.this)))
    for division in list(tree.find_all(exp.Div)) if dialect == "snowflake" else ():
        division.set("this", exp.cast(division.this, "double"))  # it rounds a quotient of integers to six places
    options: dict[str, Any] = {"comments": False, "unsupported_level": ErrorLevel.RAISE}
    try:
        if dialect == "tsql" and column.place == "train_where":  # only in a WHERE does sqlglot make bits conditions
            return exp.select("1").where(tree).sql(dialect, **options).removeprefix("SELECT 1 WHERE ")
        sql = tree.sql(dialect, **options)
    except SqlglotError as error:
        raise Error(f"{shown(column.expr)} has no {dialect} form: {first_line(error)}", column.place) from None
    # Redshift cannot cast a boolean to the text that it groups by.
    valueless = dialect == "tsql" or (dialect == "redshift" and column.place.startswith("features"))
    return as_number(sql) if valueless and is_condition(column) else sql
