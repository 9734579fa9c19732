"""A copy of the input as a frame, in which labels can be changed."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from sqlte.errors import Error
from sqlte.parity import raw
from sqlte.parity.report import Report
from sqlte.parity.rows import Rows
from sqlte.query import Scoring
from sqlte.run import job, wide
from sqlte.run.binding import Binding
from sqlte.spec import Column
from sqlte.sql import plan

Converter = Callable[[str, list[Any]], pa.Array]


class Replica:
    """The settings that read a column of the target stand as the user wrote them, over the input's own columns.

    No label bears on the others, so they stand as the values that the engine gave them. Without `convert` all do.
    A label is changed by copying the target's columns from a row with another label, so that any target can be.
    """

    def __init__(self, original: Rows, convert: Converter | None) -> None:
        self._original = original
        self._involved = original.involved if convert else []
        self._columns = {name: convert(name, values) for name, values in original.raw.items()} if convert else {}
        taken = [*self._columns, *original.binding.spec.outputs()]
        prefix, settings = "_" * (max(map(len, taken)) + 1), {}
        for name, column in original.settings.items():
            if name in self._involved:
                settings[name] = column
            else:
                settings[name] = Column(
                    prefix + name, prefix + name if name == "train_where" else None, column.place, column.bins
                )
                self._columns[prefix + name] = self._computed(name)
        self.spec = original.spec_over(settings)
        self._labels = original.target_columns if convert else [prefix + "target"]
        if not convert:
            self.spec = replace(self.spec, positive=original.spec.positive, classes=original.spec.classes)
        self._donors = _donors(original)
        self.changeable = [row for row, donor in enumerate(self._donors) if donor is not None]
        self._unchanged = self._encoded([])

    def _computed(self, name: str) -> pa.Array:
        """Categories go in as numbers, since a driver's own objects may mean nothing to Arrow."""
        values = self._original.data[name]
        if self._original.settings[name].bins:
            return pa.array([value if value is None else float(value) for value in values], pa.float64())
        if name in plan.ROLES:
            return raw.as_fetched(name, values)
        codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
        return pa.array(list(map(codes.__getitem__, values)), pa.int64())

    def rows(self, changed: list[int]) -> Rows:
        """What the settings read once these rows' labels are changed. Only the target itself may be out of date."""
        if not changed or set(self._involved) <= {"target"}:
            return self._original
        with self._bound(changed) as binding:
            return Rows(binding)

    def encoded(self, changed: list[int]) -> pa.Table:
        return self._encoded(changed) if changed else self._unchanged

    def applied(self, changed: list[int]) -> pa.Table:
        """The unchanged rows, scored with the changed ones to train on."""
        scored: pa.Table = Scoring(self.spec, self._frame([]), self._frame(changed)).run()
        return scored.select(self.spec.outputs())

    def _encoded(self, changed: list[int]) -> pa.Table:
        with self._bound(changed) as binding:
            return wide.outputs(binding, "encode", binding.plan())  # by SQL, as a warehouse would

    @contextmanager
    def _bound(self, changed: list[int]) -> Iterator[Binding]:
        """Its values are not inspected: a class that the change leaves without rows is no fault of the user's."""
        with job.opened(self._frame(changed), dict.fromkeys(self._columns, "")) as source:
            yield Binding(self.spec, source, "encode")

    def _frame(self, changed: list[int]) -> pa.Table:
        if not changed:
            return pa.table(self._columns)
        origins: list[int | None] = list(range(len(self._donors)))
        for row in changed:
            origins[row] = self._donors[row]
        indices = pa.array(origins, pa.int64())
        return pa.table(self._columns | {name: self._columns[name].take(indices) for name in self._labels})


def replicate(original: Rows, report: Report) -> Replica:
    if original.involved:  # a target may be made of other tables alone
        with suppress(Error):
            return Replica(original, raw.as_fetched)
        try:
            return Replica(original, partial(raw.as_declared, source=original.binding.source))
        except Error as error:
            report.skipped.append(f"leaks through the target's own columns, as DuckDB cannot run the settings: {error}")
    return Replica(original, None)


def _donors(rows: Rows) -> list[int | None]:
    """For each row with a label, a row with another: the lowest, or in place of that a higher one."""
    targets = rows.data["target"]
    order = list(range(len(targets)))
    if (
        rows.spec.known_at
    ):  # the last row of each label is taken, and one that is known late keeps a change in the future
        known = rows.times[1]
        order.sort(key=lambda row: math.inf if known[row] is None else known[row])
    examples = {targets[row]: row for row in order}
    labels = sorted(y for y in examples if y is not None and math.isfinite(y))
    if len(labels) < 2:
        return [None] * len(targets)
    low, high = labels[0], labels[1] if rows.spec.trials else labels[-1]
    donors = dict.fromkeys(labels, examples[low]) | {low: examples[high]}
    if not rows.spec.trials:
        return list(map(donors.get, targets))
    return [
        donors.get(y) if trials is not None and trials >= high else None
        for y, trials in zip(targets, rows.data["trials"], strict=True)
    ]
