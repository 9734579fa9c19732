"""Comparing the values that an engine gives an expression with those that DuckDB gives it."""

import math
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, shown
from sqlte.parity import raw
from sqlte.parity.report import WORST, Report
from sqlte.run import duck
from sqlte.run.sources.base import Source
from sqlte.spec import Column
from sqlte.sql import expressions
from sqlte.sql.dialects import DUCKDB

_CLOSE = 1e-5  # an engine may compute in 4-byte floats, and hand over six digits


def check(report: Report, source: Source, columns: list[Column]) -> None:
    if not expressions.is_translated(source.dialect.name):
        return
    for column in columns:
        if not expressions.sole_name(column):
            _check(report, source, column)


def _check(report: Report, source: Source, column: Column) -> None:
    title = f"{column.place}: {shown(column.expr)}"
    got, inputs = _fetched(source, column)
    try:
        wrong = _differences(source, column, inputs, got)
    except Error as error:
        report.skipped.append(f"{title} cannot be evaluated on DuckDB: {error}")
        return
    if not wrong:
        report.passed.append(f"{title} means on {source.dialect.name} what it does on DuckDB")
        return
    lines = [f"{title} differs from DuckDB's meaning in {len(wrong):,} of {len(got):,} rows, such as:"]
    for row in list(wrong)[:WORST]:
        cells = ", ".join(f"{name}={values[row]!r}" for name, values in inputs.items())
        lines.append(f"    got {got[row]!r}, expected {wrong[row]!r}" + f" for {cells}" * bool(cells))
    report.problems.append("\n".join(lines))


def _fetched(source: Source, column: Column) -> tuple[list[Any], dict[str, list[Any]]]:
    """The engine's values of the expression, and of each column in it."""
    place = column.place
    names = list(dict.fromkeys(source.find(name, place) for name in expressions.names_in(column)))
    fractional = [name for name in names if source.kind(source.stored(name), place) == "float"]
    value = source.translated(column)
    selected = [_as_bit(value) if place == "train_where" else raw.fetchable(source, value, place)]
    selected += [raw.fetchable(source, source.stored(name), place) for name in names]
    selected += [source.dialect.double.format(source.stored(name)) for name in fractional]
    listed = ", ".join(f"{sql} AS sqlte_{i}" for i, sql in enumerate(selected))
    got, *columns = source.columns_of(f"SELECT {listed} FROM {source.relation} AS t")
    inputs = dict(zip(names, columns, strict=False))
    for name, doubles in zip(fractional, columns[len(names) :], strict=True):
        if float in set(map(type, inputs[name])):  # not a decimal. Drivers cut a 4-byte float to six digits or so
            inputs[name] = doubles
    return got, inputs


def _as_bit(condition: str) -> str:
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END"


def _differences(source: Source, column: Column, inputs: dict[str, list[Any]], got: list[Any]) -> dict[int, Any]:
    """DuckDB's value for each row where the engine's is another. The columns' types are not known, so two are tried."""
    with suppress(Error):
        fetched = {name: raw.as_fetched(name, values) for name, values in inputs.items()}
        wrong = _compared(column, fetched, got)
        if not wrong or not source.dialect.text_times:
            return wrong
    return _compared(column, {name: raw.as_declared(name, values, source) for name, values in inputs.items()}, got)


def _compared(column: Column, arrays: dict[str, pa.Array], got: list[Any]) -> dict[int, Any]:
    """The columns are not read as a frame's are, since in a table NaN is not NULL."""
    table = pa.table({**arrays, "sqlte_row": pa.arange(0, len(got))})
    sql = expressions.expression(DUCKDB.name, column, lambda node: f"t.{duck.name(node.name)}")
    with duck.session() as connection:
        connection.register("sqlte_fetched", table)
        selected = _as_bit(sql) if column.place == "train_where" else sql
        result = connection.sql(f"SELECT {selected} FROM sqlte_fetched AS t ORDER BY t.sqlte_row").to_arrow_table()
    wanted = result.column(0).to_pylist()
    if column.place == "target":  # a label that is not finite is no label
        got, wanted = ([None if _is_unbounded(y) else y for y in each] for each in (got, wanted))
    return {row: b for row, (a, b) in enumerate(zip(got, wanted, strict=True)) if a != b and not _same(a, b)}


def _is_unbounded(value: Any) -> bool:
    return isinstance(value, float) and not math.isfinite(value)


def _same(got: Any, wanted: Any) -> bool:
    """Whether two values differ only as drivers do."""
    if isinstance(wanted, date):
        return bool(_instant(got) == _instant(wanted))
    if not all(isinstance(value, int | float | Decimal) for value in (got, wanted)):
        return False
    if _is_unbounded(got) or _is_unbounded(wanted):
        return str(got) == str(wanted)
    is_whole = got % 1 == 0 and wanted % 1 == 0 and abs(wanted) < 2**53
    return not is_whole and math.isclose(got, wanted, rel_tol=_CLOSE)


def _instant(value: Any) -> Any:
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return value
