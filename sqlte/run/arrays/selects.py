"""Whole queries of the macros in NumPy, where each step only computes on one table's rows or adds all of them up."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import sqlglot
from sqlglot import exp

from sqlte.run.arrays.arithmetic import Columns, Formulas, Unknown, prefixed


def _known(values: Any) -> Any:
    return values[~np.isnan(values)]


def _extreme(choose: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda values: choose(known) if len(known := _known(values)) else np.float64("nan")


_AGGREGATES: dict[type, Callable[[Any], Any]] = {
    exp.Count: lambda values: np.int64(len(_known(values))),
    exp.Distinct: lambda values: np.int64(len(np.unique(_known(values)))),
    exp.Min: _extreme(np.min),
    exp.Max: _extreme(np.max),
}


class _Select:
    """The first table gives the rows. Any others are joined to each of them, and have one row."""

    def __init__(self, node: Any) -> None:
        clauses = {name for name, clause in node.args.items() if clause}
        joins = node.args.get("joins") or []
        tables = [each.this for each in (node.args.get("from_"), *joins) if each]
        if not isinstance(node, exp.Select) or clauses - {"expressions", "from_", "joins", "with_"}:
            raise Unknown
        if any(join.kind != "CROSS" for join in joins) or not all(isinstance(each, exp.Table) for each in tables):
            raise Unknown
        self.tables = {table.alias_or_name: table.name for table in tables}
        self.keeps_all = any(isinstance(each, exp.Star) for each in node.expressions)
        self.passed: dict[str, str] = {}  # columns that need no copy
        outputs = []
        for each in node.expressions:
            if isinstance(column := each.unalias(), exp.Column):
                self.passed[each.alias_or_name] = f"{column.table}.{column.name}"
            elif not isinstance(each, exp.Star):
                outputs.append(each)
        self.names = [each.alias_or_name for each in outputs]
        self.aggregates: list[Callable[[Any], Any]] = []
        self._arguments: list[Any] = []
        self.outputs = Formulas([each.transform(self._without_aggregate) for each in outputs])
        self.arguments = Formulas(self._arguments)

    def _without_aggregate(self, node: Any) -> Any:
        if isinstance(node, exp.Query | exp.Window):
            raise Unknown
        if type(node) not in _AGGREGATES:
            return node
        kind, argument = type(node), node.this
        if kind is exp.Count and isinstance(argument, exp.Distinct):
            kind, [argument] = exp.Distinct, argument.expressions
        self.aggregates.append(_AGGREGATES[kind])
        self._arguments.append(exp.Literal.number(1) if isinstance(argument, exp.Star) else argument)
        return exp.column(str(len(self.aggregates)), "aggregate")

    def reads(self, table: str) -> list[str]:
        names = [name.split(".") for name in (*self.arguments.reads, *self.outputs.reads, *self.passed.values())]
        return [column for alias, column in names if self.tables.get(alias) == table]

    def __call__(self, tables: Mapping[str, tuple[Columns, int]]) -> tuple[dict[str, Any], int]:
        """Each table is its columns and its number of rows."""
        if not set(self.tables.values()) <= set(tables):
            raise Unknown
        columns: dict[str, Any] = {}
        kept: dict[str, Any] = {}
        for position, (alias, name) in enumerate(self.tables.items()):
            found = {column: values[0] if position else values for column, values in tables[name][0].items()}
            columns |= prefixed(f"{alias}.", found)
            kept |= found if self.keeps_all else {}
        size = tables[next(iter(self.tables.values()))][1]
        columns[""] = np.broadcast_to(0, size)  # so that a constant comes once for each row
        if self.aggregates:
            pairs = enumerate(zip(self.aggregates, self.arguments(columns), strict=True), 1)
            columns = {f"aggregate.{at}": aggregate(each) for at, (aggregate, each) in pairs}
            size = 1
        passed = {name: columns[column] for name, column in self.passed.items()}
        return kept | passed | dict(zip(self.names, self.outputs(columns), strict=True)), size


@lru_cache(maxsize=64)
def _steps(sql: str) -> list[tuple[str, _Select]] | None:
    query: Any = sqlglot.parse_one(sql, read="duckdb")
    try:
        return [*((step.alias, _Select(step.this)) for step in query.ctes), ("", _Select(query))]
    except Unknown:
        return None


def selected(sql: str, name: str, column: Callable[[str], Any], size: int) -> dict[str, Any] | None:
    """The result of a query on one table of this name and size. None if it takes DuckDB."""
    if (steps := _steps(sql)) is None:
        return None
    try:
        tables = {name: ({each: column(each) for _, step in steps for each in step.reads(name)}, size)}
        for name, step in steps:
            tables[name] = step(tables)
    except Unknown:
        return None
    return tables[""][0]
