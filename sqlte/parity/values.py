"""Comparing an engine's encodings with the reference's."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte import reference
from sqlte.errors import Error, shown
from sqlte.parity import raw
from sqlte.parity.report import WORST, Report
from sqlte.parity.rows import Data, Rows
from sqlte.run import job
from sqlte.run.sources.base import Source
from sqlte.spec import Spec
from sqlte.spec.table import METHODS
from sqlte.sql import plan, text
from sqlte.sql.render import render

Values = list[float | None]
_RELATIVE = 1e-9


def tolerance(spec: Spec, data: Data) -> float:
    finite = [y for y in set(data["target"]) if y is not None and math.isfinite(y)]
    low, high = (min(finite), max(finite)) if finite and not spec.labels and not spec.trials else (0, 1)
    return _RELATIVE * max(1.0, high - low) + 1e-13 * max(-low, high)


def errors(method: str, got: Any, wanted: Any, allowed: float) -> pa.Array:
    """How far each value is from the wanted one. A count is held to its own size, not to the target's range."""
    distances = pc.abs(pc.subtract(got, wanted))
    if not METHODS[method].reads_target:
        distances = pc.multiply(pc.divide(distances, pc.max_element_wise(wanted, 1.0)), allowed / _RELATIVE)
    neither = pc.and_(pc.is_null(got), pc.is_null(wanted))
    return pc.if_else(neither, 0.0, pc.fill_null(pc.if_else(pc.is_nan(distances), math.inf, distances), math.inf))


def methods(spec: Spec) -> list[str]:
    """The method of each output."""
    return [feature.method for feature in spec.features for _ in spec.outputs(feature)]


def check_queries(report: Report, rows: Rows) -> None:
    """`encode`, as SQL and as frames and files run it; with `time` also `apply`, which gives these rows the same
    values; and the mapping."""
    binding, spec = rows.binding, rows.spec
    held_out = rows.held_out()
    _compare(report, "encode", rows, *_result(rows, "encode", binding.plan()), held_out)
    if (added := job.encoded_in_memory(binding, binding.plan())) is not None:
        _compare(report, "encode in memory", rows, rows.data, added.columns, held_out)
    if spec.time and not spec.as_of:
        query = binding.plan(scored_time=binding.roles["time"])
        _compare(report, "apply", rows, *_result(rows, "apply", query), held_out)
    if spec.forgets and not (spec.as_of or spec.step):  # it has no end, so there is no mapping
        return
    query = binding.plan()
    if spec.as_of and spec.as_of.amount is None:
        amount = _fixed_time(rows)
        spec = replace(spec, as_of=replace(spec.as_of, amount=amount, expr=None))
        query["as_of"] |= {"amount": amount, "sql": None}
    categories = {column.name: rows.data[column.name] for column in spec.categories}
    _compare(report, "mapping", rows, *_result(rows, "apply", query), reference.apply(spec, rows.data, categories))


def check_table(report: Report, rows: Rows, built: Source) -> None:
    outputs = [built.stored(built.find(name, "encoded")) for name in rows.binding.spec.outputs()]
    result = _fetched(rows, f"SELECT {rows.selected(outputs)} FROM {built.relation} AS t")
    _compare(report, "encode", rows, *result, rows.held_out())


def _fixed_time(rows: Rows) -> Any:
    """`as_of` as it is at this moment, so that the engine and the reference take the same."""
    source, as_of = rows.binding.source, rows.spec.as_of
    if not (as_of and as_of.expr):
        return time.time_ns() // 1000
    sql = raw.fetchable(source, plan.by_name(source.dialect)(as_of.expr), "as_of")
    if not (found := source.some(sql, f"{sql} IS NOT NULL")):
        raise Error(f"{shown(as_of.text)} is NULL; it must give a time", "as_of")
    return reference.instant(found[0])


def _result(rows: Rows, macro: str, query: plan.Plan) -> tuple[Data, list[pa.Array]]:
    """The rows that came out, and their encodings."""
    source, outputs = rows.binding.source, rows.binding.spec.outputs()
    if source.row:
        table = source.arrow(render(macro, query | {"row": source.row}))
        positions, *values = table.take(pc.sort_indices(table.column(0))).columns
        if positions.cast(pa.int64()).combine_chunks().equals(pa.arange(0, len(rows))):
            return rows.data, values
        order = positions.to_pylist()
        return {name: [column[row] for row in order] for name, column in rows.data.items()}, values
    if source.dialect.shadowing_aliases and "t" in outputs:
        problem = f'{source.dialect.name} mistakes an output named "t" for the table in this check'
        raise Error(f"{problem}; rename it", "features")
    selected = rows.selected(["t." + text.identifier(source.dialect.name, name) for name in outputs])
    return _fetched(rows, render("parity", query | {"wanted": macro, "selected": selected}))


def _fetched(rows: Rows, sql: str) -> tuple[Data, list[pa.Array]]:
    inputs, outputs = rows.fetch(sql)
    return inputs, [pa.array([None if y is None else float(y) for y in each], pa.float64()) for each in outputs]


def _compare(
    report: Report, what: str, rows: Rows, inputs: Data, got: list[pa.Array], wanted: dict[str, Values]
) -> None:
    """`got` is in the order of `inputs`, and `wanted` in that of `rows`."""
    if inputs is not rows.data:
        before, after = (list(zip(*data.values(), strict=True)) for data in (rows.data, inputs))
        if problem := _lost_rows(rows, before, after):
            report.problems.append(f"{what}: {problem}")
            return
        positions = {row: position for position, row in enumerate(before)}  # equal rows have equal values
        order = [positions[row] for row in after]
        wanted = {name: [column[position] for position in order] for name, column in wanted.items()}
    spec, largest, failed = rows.binding.spec, 0.0, len(report.problems)
    for name, method, values, expected in zip(spec.outputs(), methods(spec), got, wanted.values(), strict=True):
        distances = errors(method, values, pa.array(expected, pa.float64()), report.tolerance)
        largest = max(largest, worst := pc.max(distances).as_py())
        if worst > report.tolerance:
            count = pc.sum(pc.greater(distances, report.tolerance)).as_py()
            lines = [f"{what}: {shown(name)} differs from the reference in {count} of {len(rows)} rows; the worst:"]
            for row in pc.top_k_unstable(distances, min(WORST, count)).to_pylist():
                cells = rows.described(tuple(column[row] for column in inputs.values()))
                lines.append(f"    got {values[row].as_py()!r}, expected {expected[row]!r} for {cells}")
            report.problems.append("\n".join(lines))
    if len(report.problems) == failed:
        counts = f"{len(rows):,} rows of {len(got)} outputs equal the reference"
        report.passed.append(f"{what}: {counts} (largest difference {largest:.1e}, allowed {report.tolerance:.1e})")


def _lost_rows(rows: Rows, before: Sequence[tuple[Any, ...]], after: Sequence[tuple[Any, ...]]) -> str | None:
    went_in, came_out = Counter(before), Counter(after)
    if went_in.items() == came_out.items():
        return None
    lost, extra = went_in - came_out, came_out - went_in
    counts = f"{lost.total()} of {len(rows)} rows are lost and {extra.total()} are extra"
    return f"{counts}, such as {rows.described(next(iter(lost or extra)))}"
