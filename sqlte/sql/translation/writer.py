"""Applying the rules to a tree, from its root down."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from sqlte.sql.dialects import DIALECTS
from sqlte.sql.text import string_literal
from sqlte.sql.translation.forms import FORMS
from sqlte.sql.translation.kinds import is_condition, name_of

# A rule gives a node's SQL, which must be able to stand as an operand, or None to leave it to the next one.
Rule = Callable[["Writer", Any], str | None]

_LONGEST = 1_000_000  # forms repeat their arguments, so deep nesting would grow without bound


class Writer:
    """What has no form in the dialect raises sqlglot's UnsupportedError, whose message says what to write instead."""

    def __init__(self, dialect: str, rules: Mapping[str, list[Rule]]) -> None:
        self.dialect, self.forms, self.rules = DIALECTS[dialect], FORMS[dialect], rules

    def sql(self, node: Any) -> str:
        """A node as an operand."""
        return self._by_rule(node) or self.plain(node)

    def plain(self, node: Any) -> str:
        """A node as sqlglot writes it, with the rules applied to its parts."""
        top = node.copy()
        tree = top.transform(lambda part: part if part is top else self._translated(part), copy=False)
        sql = tree.sql(self.dialect.name, comments=False, unsupported_level=ErrorLevel.RAISE)
        is_operation = isinstance(node, exp.Binary | exp.Unary | exp.Predicate) and not isinstance(node, exp.Paren)
        return f"({sql})" if is_operation else str(sql)

    def form(self, name: str, *parts: Any, fix: str = "") -> str:
        """One of the dialect's forms. Its parts are nodes or SQL."""
        if not (template := self.forms.get(name)):
            raise UnsupportedError(fix or f"it has no {name.replace('_', ' ')} with DuckDB's meaning")
        return self.filled(template, *parts)

    def filled(self, template: str, *parts: Any) -> str:
        sql = template.format(*(part if isinstance(part, str) else self.sql(part) for part in parts))
        if len(sql) > _LONGEST:
            raise UnsupportedError("it is nested too deeply")
        return sql

    def checked(self, value: str, is_wrong: str, problem: str) -> str:
        """The value, in SQL that fails on a row where it would not be DuckDB's."""
        return self.form("checked", value, is_wrong, string_literal(self.dialect.name, f"sqlte: {problem}"))

    def rewritten(self, template: str, **parts: Any) -> str:
        """The same value in other words of DuckDB's, which are translated in turn. `$x` stands for the part `x`."""
        return self.sql(built(template, **parts))

    def _by_rule(self, node: Any) -> str | None:
        if isinstance(node, exp.Paren):
            return self._by_rule(node.this)
        if isinstance(node, exp.Literal) and node.is_string:
            return string_literal(self.dialect.name, node.this)
        return next((sql for rule in self.rules.get(name_of(node), ()) if (sql := rule(self, node))), None)

    def _translated(self, node: Any) -> Any:
        if isinstance(node, exp.Literal) and node.this.isascii() and "${" not in node.this and "\\" not in node.this:
            return node  # sqlglot may need to read it, as a unit or a format
        sql = self._by_rule(node)
        return exp.Var(this=sql) if sql else node


def verbatim(sql: str, kind: str = "") -> exp.Column:
    """SQL that is already the dialect's, as a node."""
    node = exp.Column(this=exp.Var(this=sql))
    node.meta["kind"] = kind
    return node


def built(template: str, **parts: Any) -> Any:
    def placed(node: Any) -> Any:
        if not isinstance(node, exp.Placeholder):
            return node
        part = exp.convert(parts[node.name], copy=True)
        return exp.Paren(this=part) if isinstance(part, exp.Binary | exp.Not | exp.Predicate) else part

    return _template(template).transform(placed)


@cache
def _template(sql: str) -> Any:
    return sqlglot.parse_one(sql, read="duckdb")


def whole_number(node: Any) -> int | None:
    """The value of an integer literal."""
    node = node.unnest()
    if isinstance(node, exp.Neg):
        value = whole_number(node.this)
        return None if value is None else -value
    return int(node.this) if isinstance(node, exp.Literal) and node.this.isdecimal() else None


def with_bits(tree: Any, as_condition: bool) -> Any:
    """For a dialect without booleans: each condition that stands as a value becomes 1 or 0, and the other way round."""
    root = exp.Where(this=tree) if as_condition else exp.Paren(this=tree)
    for node in reversed(list(root.walk())):
        if node is root or isinstance(node, exp.Paren) or isinstance(node.parent, exp.Escape):
            continue
        is_test = is_condition(node) and not isinstance(node, exp.Boolean | exp.Subquery)
        if _stands_as_condition(node) and not is_test:
            node.replace(exp.NEQ(this=node.copy(), expression=exp.Literal.number(0)))
        elif is_test and not _stands_as_condition(node):
            bit = built("CASE WHEN $test THEN 1 WHEN NOT $test THEN 0 END", test=node)
            bit.meta["kind"] = "boolean"
            node.replace(bit)
    return root.this


def _stands_as_condition(node: Any) -> bool:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    parent = node.parent
    if isinstance(parent, exp.Is):
        return node.arg_key == "this" and isinstance(parent.expression, exp.Boolean)
    if isinstance(parent, exp.If):
        is_compared = isinstance(parent.parent, exp.Case) and parent.arg_key == "ifs" and parent.parent.this
        return node.arg_key == "this" and not is_compared
    return isinstance(parent, exp.Connector | exp.Not | exp.Where | exp.Having) or node.arg_key == "on"
