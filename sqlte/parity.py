"""Comparing an engine's encodings with the reference's, and changing labels to show that none leaks."""

import gc
import heapq
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa

from sqlte import reference
from sqlte.errors import Error, shown
from sqlte.run import job
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.run.sources.table import TableSource
from sqlte.spec import Column, Spec
from sqlte.sql import text
from sqlte.sql.render import render

Data = dict[str, list[Any]]
Values = list[float | None]
_WORST = 5


@dataclass
class Report:
    """`problems` is empty if every check passed."""

    rows: int
    tolerance: float
    passed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join([f"ok: {line}" for line in self.passed] + [f"FAILED: {line}" for line in self.problems])


@contextmanager
def _without_collection() -> Iterator[None]:
    """The reference makes millions of tuples and no cycles; searching them for some would take half its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def check(
    spec: Spec, data: Any, connection: Any = None, dialect: str | None = None, encoded: Any = None, leaks: bool = True
) -> Report:
    """With `encoded`, a table that someone built is compared in place of a fresh run."""
    if encoded is not None and connection is None:
        raise Error("names a table, so it needs the connection", "encoded")
    with job.bound(spec, "encode", data, connection, dialect) as binding:
        rows = _Rows(binding)
        source = rows.source()
        report = Report(len(source["target"]), tolerance(rows.spec, source))
        inputs, got = rows.result("encode", source, encoded)
        _compare(report, "encode", rows, source, inputs, got)
        if encoded is None and not (spec.forgets and spec.as_of is None):
            _compare(report, "mapping", rows, source, *rows.result("apply", source))
    if leaks:
        _check_leaks(report, rows.spec, source)
    return report


def tolerance(spec: Spec, data: Data) -> float:
    low, high = _target_range(spec, data)
    return 1e-9 * max(1.0, high - low) + 1e-13 * max(-low, high)


def _target_range(spec: Spec, data: Data) -> tuple[float, float]:
    finite = [y for y in data["target"] if y is not None and math.isfinite(y)]
    return (min(finite), max(finite)) if finite and not spec.labels and not spec.trials else (0, 1)


class _Rows:
    """Fetches what the settings read from each row. `spec` is the settings over those values' plain names."""

    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        spec, dialect = binding.spec, binding.source.dialect
        roles = {name: sql for name, sql in binding.roles.items() if getattr(spec, name)}
        labels = binding.labels
        for name in {"target", "weight", "trials"} & set(roles):
            if name != "target" or not labels or not isinstance(labels[0], str | bool):
                roles[name] = dialect.double.format(roles[name])
        if spec.train_where:
            roles["train_where"] = f"CASE WHEN {roles['train_where']} THEN 1 ELSE 0 END"
        if labels and isinstance(labels[0], str):
            roles["target"] = dialect.text.format(roles["target"])
        if dialect.name == "clickhouse":  # its drivers hand over a time on its column's clock, without the zone
            roles |= {
                name: f"toTimeZone({roles[name]}, 'UTC')" for name, kind in binding.kinds.items() if "stamp" in kind
            }
        renamed = {column: Column(f"c{position}", bins=column.bins) for position, column in enumerate(spec.categories)}
        self.sql = roles | {renamed[column].name: sql for column, sql in binding.categories.items()}
        self.shown = {name: name for name in roles} | {new.name: old.name for old, new in renamed.items()}
        features = [
            replace(
                each,
                columns=tuple(map(renamed.__getitem__, each.columns)),
                parents=tuple(map(renamed.__getitem__, each.parents)),
            )
            for each in spec.features
        ]
        columns: dict[str, Any] = {name: Column(name, name if name == "train_where" else None, name) for name in roles}
        if spec.classes:
            columns["classes"] = tuple(range(1, len(labels) + 1))
        elif labels:
            columns["positive"] = 1
        self.spec = replace(spec, features=tuple(features), **columns)

    def source(self) -> Data:
        source = self.binding.source
        order = f" ORDER BY {source.row}" if source.row else ""
        return self._fetch(f"SELECT {self._selected([])} FROM {source.relation} AS t{order}")[0]

    def result(self, macro: str, source: Data, encoded: Any = None) -> tuple[Data, list[Values]]:
        """The rows that came out, and their encodings."""
        binding = self.binding
        origin = binding.source
        query = binding.plan(scored_time=binding.roles.get("time"))
        if isinstance(origin, LocalSource):
            table = origin.arrow(f"FROM ({render(macro, query | {'row': origin.row})}) ORDER BY 1")
            positions, *values = (column.to_pylist() for column in table.columns)
            if positions == list(range(len(source["target"]))):
                return source, values
            return {name: [column[row] for row in positions] for name, column in source.items()}, values
        assert isinstance(origin, TableSource)
        if encoded is None:
            if origin.dialect.name == "clickhouse" and "t" in binding.spec.outputs():
                raise Error(
                    'clickhouse mistakes an output named "t" for the table in this check; rename it', "features"
                )
            outputs = ["t." + text.identifier(origin.dialect.name, name) for name in binding.spec.outputs()]
            return self._fetch(render("parity", query | {"wanted": macro, "selected": self._selected(outputs)}))
        built = TableSource(origin.database, encoded)
        outputs = [built.stored(built.find(name, "encoded")) for name in binding.spec.outputs()]
        return self._fetch(f"SELECT {self._selected(outputs)} FROM {built.relation} AS t")

    def _selected(self, outputs: list[str]) -> str:
        return ", ".join(f"{sql} AS sqlte_{i}" for i, sql in enumerate([*self.sql.values(), *outputs]))

    def _fetch(self, sql: str) -> tuple[Data, list[Values]]:
        columns = self.binding.source.columns_of(sql)
        data = {name: _comparable(name, column) for name, column in zip(self.sql, columns, strict=False)}
        if labels := self.binding.labels:
            positions = {label: position for position, label in enumerate(labels, 1)}
            data["target"] = [None if y in (None, math.inf, -math.inf) else positions.get(y, 0) for y in data["target"]]
        return data, columns[len(self.sql) :]


def _comparable(name: str, values: list[Any]) -> list[Any]:
    """Values that can be hashed and that equal themselves. In a database, a NaN category is not the NULL one."""
    kinds = set(map(type, values))
    if kinds & {list, dict, bytearray}:
        return [value if value is None else repr(value) for value in values]
    if float not in kinds:
        return values
    return [value if value == value else "NaN" if name[1:].isdigit() else None for value in values]


def _compare(report: Report, what: str, rows: _Rows, source: Data, inputs: Data, got: list[Values]) -> None:
    if inputs is not source:
        before, after = (Counter(zip(*data.values(), strict=True)) for data in (source, inputs))
        if before != after:
            lost, extra = before - after, after - before
            example = dict(zip(rows.shown.values(), next(iter(lost or extra)), strict=True))
            counts = f"{lost.total()} of {report.rows} rows are lost and {extra.total()} are extra"
            report.problems.append(f"{what}: {counts}, such as {example}")
            return
    spec = rows.spec
    wanted = reference.encode(spec, inputs) if what == "encode" else reference.apply(spec, inputs, inputs)
    largest, failed = 0.0, len(report.problems)
    for name, expected, values in zip(rows.binding.spec.outputs(), wanted.values(), got, strict=True):
        errors = list(map(_distance, values, expected))
        largest = max(largest, *errors)
        if wrong := [row for row, error in enumerate(errors) if error > report.tolerance]:
            lines = [
                f"{what}: {shown(name)} differs from the reference in {len(wrong)} of {report.rows} rows; the worst:"
            ]
            for row in heapq.nlargest(_WORST, wrong, key=errors.__getitem__):
                cells = ", ".join(f"{rows.shown[key]}={column[row]!r}" for key, column in inputs.items())
                lines.append(f"    got {values[row]!r}, expected {expected[row]!r} for {cells}")
            report.problems.append("\n".join(lines))
    if len(report.problems) == failed:
        counts = f"{report.rows:,} rows of {len(got)} outputs equal the reference"
        report.passed.append(f"{what}: {counts} (largest difference {largest:.1e}, allowed {report.tolerance:.1e})")


def _distance(got: float | None, wanted: float | None) -> float:
    if got is None or wanted is None:
        return 0.0 if got is wanted else math.inf
    return abs(float(got) - wanted) if got == got else math.inf


def _check_leaks(report: Report, spec: Spec, data: Data) -> None:
    """Change some labels and encode again, on DuckDB. The rows that may not see them must keep their values."""
    changed, blind = _hidden_rows(spec, data)
    targets = list(data["target"])
    low, high = _target_range(spec, data)
    for row in changed:
        y, top = targets[row], data["trials"][row] if spec.trials else max(high, low + 1)
        targets[row] = (y + 1) % (len(spec.labels) + 1) if spec.labels else low if y > (low + top) / 2 else top
    before, after = (_encode(spec, data | {"target": column}) for column in (data["target"], targets))
    moved = {
        row
        for old, new in zip(before, after, strict=True)
        for row in blind
        if _distance(old[row], new[row]) > report.tolerance
    }
    line = (
        f"leaks: changing {len(changed):,} labels moved {len(moved):,} of the {len(blind):,} rows that may not see them"
    )
    (report.problems if moved else report.passed).append(line)


def _hidden_rows(spec: Spec, data: Data) -> tuple[list[int], list[int]]:
    """Some training rows, and all the rows that may see none of them."""
    sums = reference.Contributions(spec, data, None).rows
    training = [row for row, added in enumerate(sums) if added]
    if spec.holdout == "loo":
        return training[:1], training[:1]
    if spec.holdout == "kfold":
        folds = reference.folds(spec, data)
        [(largest, _)] = Counter(folds[row] for row in training).most_common(1)
        members = [row for row in training if folds[row] == largest]
        return members, members
    asked, known = reference.times(spec, data)
    times = sorted(known[row] for row in training if known[row] is not None)
    cut = times[len(times) // 2] if times else math.inf
    later = [row for row in training if known[row] is None or known[row] >= cut]
    return later, [row for row, time in enumerate(asked) if time is None or time <= cut]


def _encode(spec: Spec, data: Data) -> list[Values]:
    """Categories go in as numbers, since a driver's own objects may mean nothing to Arrow."""
    columns = dict(data)
    for column in spec.categories:
        codes: dict[Any, int] = {}
        columns[column.name] = [codes.setdefault(value, len(codes)) for value in data[column.name]]
    with job.opened(pa.table(columns), dict.fromkeys(columns, "")) as source:
        binding = Binding(spec, source, "encode")
        table = job.result(binding, "encode", binding.plan())
    return [column.to_pylist() for column in table.columns[len(columns) :]]
