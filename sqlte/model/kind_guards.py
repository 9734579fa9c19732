"""For a model's SQL, which cannot see types: it fails where a column's kind would change what an expression means."""

from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from sqlte.model import reading
from sqlte.run.sources.base import NUMBERS
from sqlte.spec import Column, Spec
from sqlte.sql import expressions, plan
from sqlte.sql.dialects import DUCKDB, Dialect
from sqlte.sql.translation.kinds import kind_of_type

_PASSING_ON = (exp.Paren, exp.Neg, exp.Abs, exp.Add, exp.Sub, exp.Mul, exp.Mod, exp.Coalesce, exp.Nullif)
_COMPARING = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.Least, exp.Greatest)
_JOINING = (exp.DPipe, exp.Concat)


def guards(dialect: Dialect, spec: Spec, kinds: reading.Kinds | None) -> list[dict[str, str]]:
    found = {}
    for column in reading.computed(spec):
        for node, trained in zip(expressions.columns_in(column), (kinds or {}).get(str(column.expr), ()), strict=False):
            for condition in _misfits(dialect, node, trained):
                found[condition] = f"an expression reads a column that was {trained} in training; give it that type"
    return [{"condition": condition, "message": message} for condition, message in found.items()]


def _misfits(dialect: Dialect, node: Any, trained: str) -> Iterator[str]:
    """Conditions that hold where the column has another kind, and its use depends on that."""
    spell, name, reader = plan.by_name(dialect), node.sql(DUCKDB.name), _reader(node)
    is_spelled = isinstance(reader, _JOINING) or (isinstance(reader, exp.Cast) and kind_of_type(reader.to) == "text")

    def condition(expr: str) -> str:
        return spell(Column("condition", expr, place="train_where"))

    if trained in (*NUMBERS, "text") and isinstance(reader, _COMPARING):
        sql, other = spell(Column(node.name, name)), "text" if trained in NUMBERS else "number"
        yield f"{sql} IS NOT NULL AND {dialect.kind.format(sql)} = '{other}'"
    if trained in NUMBERS and isinstance(reader, exp.IntDiv):
        yield condition(f"({name} * 0 + 1) // 2 {'=' if trained == 'float' else '<>'} 0")
    if trained in NUMBERS and is_spelled:
        has_point = f"strpos(CAST({name} AS TEXT), '.') > 0"
        yield condition(has_point if trained == "integer" else f"NOT {has_point} AND abs({name}) BETWEEN 1 AND 1e15")


def _reader(node: Any) -> Any:
    """The first operation on a column that may not give its own type."""
    while isinstance(node.parent, _PASSING_ON):
        node = node.parent
    return node.parent
