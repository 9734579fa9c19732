"""Users' expressions: what they read, and their form in each dialect."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from sqlte.errors import Error, first_line, shown
from sqlte.spec import Column
from sqlte.sql.dialects import DIALECTS
from sqlte.sql.sampling import is_sampled
from sqlte.sql.translation import RULES, kinds, rewrites
from sqlte.sql.translation.forms import FORMS
from sqlte.sql.translation.writer import Writer, verbatim, with_bits

_INPUT = "t"  # what every query calls its input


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
    root = exp.Paren(this=tree)
    for node in _own_nodes(root):
        if isinstance(node, exp.Column) and isinstance(node.this, exp.Identifier):
            _mark_fields(node)
    tree = root.this.pop()
    if is_sampled(sql, "duckdb"):
        raise Error(f"{shown(sql)} is random, and a query reads its input more than once; use id % 10", place)
    if any(map(_reads_unnamed, tree.walk())):
        raise Error(f"{shown(sql)} reads columns without naming them; name each one", place)
    if any(isinstance(node, exp.AggFunc | exp.Window) for node in _own_nodes(tree)):
        raise Error(f"{shown(sql)} looks at other rows; compute it in the input, with {{query: ...}}", place)
    if any(isinstance(node, exp.Explode) for node in _own_nodes(tree)):
        raise Error(f"{shown(sql)} makes several rows of one; compute it in the input, with {{query: ...}}", place)
    return tree


def _mark_fields(column: exp.Column) -> None:
    """sqlglot takes the `a` of `a.b` for a table. Unless it is the input, it is a column, and `b` is its field."""
    parts = column.parts
    first, *fields = parts[1:] if len(parts) > 1 and parts[0].name.casefold() == _INPUT else parts
    if fields:
        column.replace(exp.Dot.build([exp.Paren(this=exp.Column(this=first)), *fields]))


def _reads_unnamed(node: Any) -> bool:
    """Outside a subquery, a bare `t` is spelled as the column of that name. Inside, it would be the whole row."""
    if isinstance(node, exp.Columns | exp.PositionalColumn):
        return True
    select = node.find_ancestor(exp.Select)
    if isinstance(node, exp.Star):
        table = node.parent.table.casefold() if isinstance(node.parent, exp.Column) else ""
        return not isinstance(node.parent, exp.Count) and not (select and select.args.get("from_") and table != _INPUT)
    if isinstance(node, exp.Column):
        return bool(select) and not node.table and node.name.casefold() == _INPUT
    is_method = isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func)
    return is_method and isinstance(node.this, exp.Identifier) and node.this.name.casefold() == _INPUT


def _own_nodes(tree: Any) -> list[Any]:
    """The nodes outside subqueries, whose columns belong to other tables."""
    return list(tree.walk(prune=lambda node: isinstance(node, exp.Query)))


def names_in(column: Column) -> list[str]:
    """The input columns that a column setting reads."""
    if not column.expr:
        return [column.name]
    return [node.name for node in columns_in(column)]


def columns_in(column: Column) -> list[exp.Column]:
    """Each mention of an input column, in the order in which `expression` spells them. They must not be changed."""
    return [node for node in _own_nodes(_parsed(column.expr, column.place)) if isinstance(node, exp.Column)]


def reads(column: Column) -> set[str]:
    """The case-folded name of every input column that a setting may read, and perhaps some more names."""
    if not column.expr:
        return {column.name.casefold()}
    tree = _parsed(column.expr, column.place)
    tables = {node.alias_or_name.casefold() for node in tree.find_all(exp.Table, exp.Subquery)}
    names = set()
    for node in tree.find_all(exp.Identifier):
        name = node.name.casefold()
        is_qualifier = node.arg_key == "table" and (name == _INPUT or (name in tables and _is_in_subquery(node)))
        if not is_qualifier and not isinstance(node.parent, exp.Table | exp.TableAlias):
            names.add(name)
    return names


def tables_in(column: Column) -> list[list[str]]:
    """The names, in parts, of the tables that a column setting's subqueries read."""
    tables = _parsed(column.expr, column.place).find_all(exp.Table) if column.expr else ()
    return [[part.name for part in table.parts] for table in tables if table.name]


def _is_in_subquery(node: Any) -> bool:
    return node.find_ancestor(exp.Query) is not None


def sole_name(column: Column) -> str | None:
    """The input column that a column setting is, unless it computes something."""
    return (
        names_in(column)[0] if not column.expr or isinstance(_parsed(column.expr, column.place), exp.Column) else None
    )


def is_condition(column: Column) -> bool:
    return bool(column.expr) and kinds.is_condition(_parsed(column.expr, column.place))


def as_number(condition: str) -> str:
    """Few engines cast a boolean to a double, and T-SQL has no boolean values at all."""
    return f"CASE WHEN {condition} THEN 1 WHEN NOT {condition} THEN 0 END"


def is_translated(dialect: str) -> bool:
    return bool(FORMS[dialect])


def expression(
    dialect: str,
    column: Column,
    reference: Callable[[exp.Column], str],
    kind: Callable[[str], str] = lambda sql: "",
) -> str:
    """An expression written in DuckDB's SQL, in the dialect, with its columns spelled by `reference`.

    `kind` gives the kind of a column so spelled, where the input can be seen. More can then be translated.
    """
    assert column.expr
    traits, forms = DIALECTS[dialect], FORMS[dialect]
    tree = exp.Paren(this=_parsed(column.expr, column.place).copy())
    if not traits.subqueries and tree.find(exp.Query):
        problem = f"{dialect} takes no subquery in a join's condition or an aggregate, where {shown(column.expr)} goes"
        raise Error(f"{problem}; compute it in the input, with {{query: ...}}", column.place)
    spelled = [(node, reference(node)) for node in _own_nodes(tree) if isinstance(node, exp.Column)]
    for node, sql in spelled:
        node.replace(verbatim(sql, _known(kind(sql)) if forms else ""))
    if not traits.condition_values:
        tree = with_bits(tree, as_condition=column.place == "train_where")
    try:
        writer = Writer(dialect, RULES if forms else {})
        rewrites.applied(writer, tree, is_target=column.place == "target")
        sql = writer.sql(tree)
    except (SqlglotError, RecursionError) as error:
        problem = f"{shown(column.expr)} has no {dialect} form: {first_line(error)}"
        raise Error(f"{problem}; or compute it in the input, with {{query: ...}}", column.place) from None
    needs_number = column.place.startswith("features") and traits.condition_values and not traits.boolean_categories
    return as_number(sql) if needs_number and is_condition(column) else sql


def _known(kind: str) -> str:
    return "" if kind in ("null", "other") else kind
