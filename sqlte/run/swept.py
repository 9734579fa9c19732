"""One more executor: the time holdout in memory. The rows are sorted by time once, and by each category's code; then
what a row may see is a stretch of its category's labels. Amounts, weights and formulas come from queries/swept.sql."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
import pyarrow as pa

from sqlte.run import coded
from sqlte.run.arrays import arithmetic, codes, scans
from sqlte.run.arrays.arithmetic import computed, prefixed
from sqlte.run.arrays.scans import Floats, Positions
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_WORKING_BYTES = 200  # for each row and core
_LOW_BITS = 2**32 - 1


def encode(binding: Binding, plan: Plan) -> pa.Table | None:
    """The outputs in the order of the rows, or None if this executor does not suit."""
    if (
        not coded.fits(binding, _WORKING_BYTES)
        or (query := rendered("swept", plan | {"row": binding.source.row})) is None
    ):
        return None
    source, lookups = cast(LocalSource, binding.source), query["lookups"]  # no other can hold its rows
    alike: dict[str, list[dict[str, Any]]] = {}
    for feature, part in zip(plan["features"], query["parts"], strict=True):
        alike.setdefault(repr(feature["levels"]), []).append(part | {"feature": feature})
    with coded.workers(binding) as pool:
        keys = coded.Keys(binding, plan, pool)
        timeline = Timeline(source.by_row(query["rows"]))
        if not all(map(arithmetic.is_tame, timeline.amounts.values())):
            return None
        horizons = {name: Horizon(timeline, source.by_row(sql)) for name, sql in query["horizons"].items()}

        def visible(order: Order, alias: str) -> dict[str, Floats]:
            return dict(order.sums(lookups[alias]["sums"], horizons.get(lookups[alias]["horizon"])))

        everything = Order(timeline, None)
        totals: dict[str, Floats] = {}
        for alias, lookup in lookups.items():
            if lookup["totals"]:
                found = computed(lookup["totals"], prefixed("c.visible_", visible(everything, alias)))
                totals |= prefixed(f"{alias}.", found)

        def outputs(parts: list[dict[str, Any]]) -> list[tuple[list[coded.Feature], list[pa.Array]]]:
            orders = [Order(timeline, keys.of(lookups[alias]["columns"])) for alias in parts[0]["levels"]]
            found = []
            for part in parts:
                sums = dict(totals)
                for alias, order in zip(part["levels"], orders, strict=True):
                    sums |= prefixed(f"{alias}.visible_", visible(order, alias))
                values = computed(part["outputs"], sums).values()
                found.append(([part["feature"]], list(map(coded.as_doubles, values))))
            return found

        return coded.collected(plan, (each for found in pool.map(outputs, alike.values()) for each in found))


def _values(column: pa.ChunkedArray) -> Any:
    return (column.fill_null(0) if column.null_count else column).to_numpy()


def _in_order(column: pa.ChunkedArray) -> tuple[Positions, Any]:
    """The rows that have a time, earliest first, and their times."""
    times = _values(column)
    rows = np.flatnonzero(column.is_valid().to_numpy()) if column.null_count else np.arange(len(times))
    times = times[rows]
    if np.all(times[:-1] <= times[1:]):
        return rows, times
    order = np.argsort(times)
    return rows[order], times[order]


class Timeline:
    """The rows that ask and the labels that arrive, each in the order of time."""

    def __init__(self, rows: pa.Table) -> None:
        self.size = len(rows)
        self.askers, self.times = _in_order(rows["asks"])
        self.labels, known = _in_order(rows["arrives"])
        self.arrived = np.searchsorted(known, self.times)  # for each asker, how many labels are known before its time
        self.amounts: dict[str, Floats] = {name: _values(rows[name])[self.labels] for name in rows.column_names[2:]}
        self.exact = {name for name, values in self.amounts.items() if scans.is_exact(values)}


class Horizon:
    """A window or a half-life: for each asker, the first label that it may see and the first of its own block."""

    def __init__(self, timeline: Timeline, columns: pa.Table) -> None:
        found = {
            name: _values(columns[name])[timeline.askers if name.startswith("asking") else timeline.labels]
            for name in columns.column_names
        }
        self.blocks = found["block"]
        self.middle = np.searchsorted(self.blocks, found["asking_block"])
        self.first = np.searchsorted(self.blocks, found["asking_block"] - 1)
        if "expires" in found:
            self.first = np.searchsorted(found["expires"], timeline.times).clip(self.first, self.middle)
        self.weights = [found[name] for name in ("growth", "carried_growth", "asking_growth") if name in found]


def _by_category(categories: Any) -> tuple[Positions, Positions]:
    """Each entry's category and its position as one number, sorted; and those positions."""
    packed = categories.astype(np.int64) << 32
    packed |= np.arange(len(packed))
    packed.sort()
    return packed, packed & _LOW_BITS


class Order:
    """The labels and the askers by category, and within one by time. With no key, all are of one category."""

    def __init__(self, timeline: Timeline, key: codes.Codes | None) -> None:
        self.timeline = timeline
        categories = np.zeros(timeline.size, np.int32) if key is None else key.rows.to_numpy()
        self.packed, self.labels = _by_category(categories[timeline.labels])
        packed_askers, self.askers = _by_category(categories[timeline.askers])
        self.asked = packed_askers - self.askers  # each asker's category, in the high bits
        self.rows = timeline.askers[self.askers]
        self.last = self._position(timeline.arrived)
        self._running: dict[str, Floats] = {}

    def _position(self, counts: Positions | None) -> Positions:
        """For each asker, where the labels of its category end that are among the first `counts` of all."""
        return np.searchsorted(self.packed, self.asked if counts is None else self.asked | counts[self.askers])

    def _stretches(self, horizon: Horizon | None, first: Positions) -> scans.Stretches:
        starts = np.diff(self.packed >> 32, prepend=-1) != 0
        if horizon is None:
            return scans.Stretches(starts, first, first, self.last)
        starts[1:] |= np.diff(horizon.blocks[self.labels]) != 0
        return scans.Stretches(starts, first, self._position(horizon.middle), self.last)

    def sums(self, names: list[str], horizon: Horizon | None) -> Iterator[tuple[str, Floats]]:
        """Each visible sum, in the order of the rows. A row with no time sees nothing."""
        timeline, first = self.timeline, self._position(horizon.first if horizon else None)
        stretches = None
        for name in names:
            if name in timeline.exact and not (horizon and horizon.weights):
                if name not in self._running:
                    self._running[name] = np.append(0.0, np.cumsum(timeline.amounts[name][self.labels]))
                seen = self._running[name][self.last] - self._running[name][first]
            else:
                stretches = stretches or self._stretches(horizon, first)
                seen = self._added(stretches, timeline.amounts[name], horizon.weights if horizon else [])
            by_row = np.zeros(timeline.size)
            by_row[self.rows] = seen
            yield name, by_row

    def _added(self, stretches: scans.Stretches, amounts: Floats, weights: list[Floats]) -> Floats:
        if not weights:
            values = amounts[self.labels]
            return stretches.sums(values, values)
        own, carried, asking = weights
        return stretches.sums((amounts * own)[self.labels], (amounts * carried)[self.labels]) / asking[self.askers]
