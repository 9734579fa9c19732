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
from sqlte.run import job
from sqlte.run.sources.base import Source
from sqlte.spec import Column
from sqlte.sql import expressions

_CLOSE = 1e-6  # drivers hand over a 4-byte float as the decimal that it prints as


def check(report: Report, source: Source, columns: list[Column]) -> None:
    if not expressions.is_translated(source.dialect.name):
        return
    for column in columns:
        if not expressions.sole_name(column):
            _check(report, source, column)


def _check(report: Report, source: Source, column: Column) -> None:
    title = f"{column.place}: {shown(column.expr)}"
    names = list(dict.fromkeys(source.find(name, column.place) for name in expressions.names_in(column)))
    selected = [_value(source, column), *(raw.fetchable(source, source.stored(name), column.place) for name in names)]
    listed = ", ".join(f"{sql} AS sqlte_{i}" for i, sql in enumerate(selected))
    got, *fetched = source.columns_of(f"SELECT {listed} FROM {source.relation} AS t")
    inputs = dict(zip(names, fetched, strict=True))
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


def _value(source: Source, column: Column) -> str:
    sql = source.translated(column)
    if column.place == "train_where":
        return f"CASE WHEN {sql} THEN 1 ELSE 0 END"
    return raw.fetchable(source, sql, column.place)


def _differences(source: Source, column: Column, inputs: dict[str, list[Any]], got: list[Any]) -> dict[int, Any]:
    """DuckDB's value for each row where the engine's is another. The columns' types are not known, so two are tried."""
    with suppress(Error):
        fetched = {name: raw.as_fetched(name, values) for name, values in inputs.items()}
        wrong = _compared(column, fetched, got)
        if not wrong or not source.dialect.text_times:
            return wrong
    return _compared(column, {name: raw.as_declared(name, values, source) for name, values in inputs.items()}, got)


def _compared(column: Column, arrays: dict[str, pa.Array], got: list[Any]) -> dict[int, Any]:
    table = pa.table(arrays or {"": pa.nulls(len(got))})
    with job.opened(table, dict.fromkeys(arrays, column.place)) as local:
        [values] = local.arrow(
            f"SELECT {_value(local, column)} FROM {local.relation} AS t ORDER BY {local.row}"
        ).columns
    wanted = values.to_pylist()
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
    if got != got or wanted != wanted:
        return bool(got != got and wanted != wanted)
    is_whole = got % 1 == 0 and wanted % 1 == 0 and abs(wanted) < 2**53
    return not is_whole and math.isclose(got, wanted, rel_tol=_CLOSE)


def _instant(value: Any) -> Any:
    with suppress(ValueError):
        moment = datetime.fromisoformat(str(value))
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return value
