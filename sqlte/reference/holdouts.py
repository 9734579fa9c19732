"""Which rows are visible to which."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

from sqlte.reference.rows import Categories, Contributions, Data, Path, folds, stepped, times
from sqlte.reference.visible import Cells, Fading, Visible
from sqlte.spec import Duration, Feature, Spec

Reading = TypeVar("Reading")
Event = tuple[float | None, int, list[int]]  # a time, what happens then, and to which rows
LOOK, SHOW, HIDE = range(3)  # at one time, in this order


class _Output:
    """One output's rows, and the sums of those that are visible."""

    def __init__(self, name: str, feature: Feature, categories: Categories, contributions: Contributions) -> None:
        self.name, self.feature, self.categories, self.contributions = name, feature, categories, contributions
        self.visible = (Fading if feature.half_life else Visible)(feature, contributions.scale)

    def cells(self, rows: list[int]) -> Cells:
        """What these rows add. Equal ones are counted first, which spares most of the work."""
        categories, added, path = self.categories.rows, self.contributions.rows, self.categories.path
        if len(rows) == 1:
            return [(path(categories[rows[0]]), sums)] if (sums := added[rows[0]]) else []
        counts = Counter(zip(map(categories.__getitem__, rows), map(added.__getitem__, rows), strict=True))
        return [
            (path(category), (count * sums[0], count * sums[1], count * sums[2]))
            for (category, sums), count in counts.items()
            if sums
        ]

    def look(self, rows: list[int], read: Callable[[Visible, Feature, Path], Any], readings: list[Any]) -> None:
        categories, path = list(map(self.categories.rows.__getitem__, rows)), self.categories.path
        answers = {category: read(self.visible, self.feature, path(category)) for category in set(categories)}
        for row, category in zip(rows, categories, strict=True):
            readings[row] = answers[category]


def _outputs(spec: Spec, data: Data) -> Iterator[_Output]:
    by_label = [Contributions(spec, data, label) for label in spec.labels or [None]]
    for feature in spec.features:
        categories = Categories(feature, data)
        for name, contributions in zip(spec.outputs(feature), by_label, strict=False):
            yield _Output(name, feature, categories, contributions)


class _InTurn:
    """Each fold, or each row, is hidden while it looks."""

    def __init__(self, spec: Spec, data: Data, contributions: Contributions) -> None:
        by_fold = spec.holdout == "kfold"
        sizes = [sums[0] if sums else 0 for sums in contributions.rows]
        if by_fold and spec.label_chooses:
            sizes = list(map(int, contributions.labelled))
        groups = defaultdict(list)
        for row, slot in enumerate(folds(spec, data) if by_fold else range(len(sizes))):
            if sizes[row]:
                groups[slot].append(row)
        self.groups, total = list(groups.values()), sum(sizes)
        self.others = [row for row, size in enumerate(sizes) if not size]
        self.coverages = [
            (total - sum(map(sizes.__getitem__, rows))) / total if by_fold else 1.0 for rows in self.groups
        ]

    def run(self, output: _Output, look: Callable[[list[int]], None]) -> None:
        visible, parts = output.visible, list(map(output.cells, self.groups))
        for cells in parts:
            visible.add_all(cells)
        look(self.others)
        for rows, cells, visible.coverage in zip(self.groups, parts, self.coverages, strict=True):
            visible.add_all(cells, -1)
            look(rows)
            visible.add_all(cells)


class _InTime:
    """Rows look at their time. Labels are shown once they are known, and hidden again a window later."""

    def __init__(self, spec: Spec, data: Data, contributions: Contributions) -> None:
        self.asked, self.known = times(spec, data)
        self.arriving = [row for row, sums in enumerate(contributions.rows) if sums and self.known[row] is not None]
        self._events: dict[Duration | None, list[Event]] = {}

    def events(self, window: Duration | None) -> list[Event]:
        if window not in self._events:
            events = [(time, LOOK, row) for row, time in enumerate(self.asked) if time is not None]
            events += [(self.known[row], SHOW, row) for row in self.arriving]
            events += [(self.known[row] + window.amount, HIDE, row) for row in self.arriving] if window else []
            together = groupby(sorted(events), itemgetter(0, 1))
            self._events[window] = [(time, kind, [row for _, _, row in each]) for (time, kind), each in together]
        return self._events[window]

    def run(self, output: _Output, look: Callable[[list[int]], None]) -> None:
        visible = output.visible
        look([row for row, time in enumerate(self.asked) if time is None])
        for visible.now, kind, rows in self.events(output.feature.window):
            if kind == LOOK:
                look(rows)
            else:
                visible.add_all(output.cells(rows), 1 if kind == SHOW else -1)


def held_out(
    spec: Spec, data: Data, read: Callable[[Visible, Feature, Path], Reading]
) -> Iterator[tuple[str, Contributions, list[Reading]]]:
    """For each output, what `read` gives for each row when just the right rows are visible."""
    holdout = None
    for output in _outputs(spec, data):
        holdout = holdout or (_InTime if spec.time else _InTurn)(spec, data, output.contributions)
        readings: list[Any] = [None] * len(output.categories.rows)
        holdout.run(output, partial(output.look, read=read, readings=readings))
        yield output.name, output.contributions, readings


def encode(spec: Spec, data: Data) -> dict[str, list[float | None]]:
    return {name: readings for name, _, readings in held_out(spec, data, Visible.value)}


def fitted(spec: Spec, data: Data) -> Iterator[tuple[str, Feature, Visible]]:
    """For each output, what a mapping or a model sees: as of `as_of`, or of the end of the latest step."""
    assert not spec.as_of or spec.as_of.amount is not None, "the caller fixes the time"
    history = None
    for output in _outputs(spec, data):
        if spec.time:
            history = history or _InTime(spec, data, output.contributions)
            _show_history(spec, output, history)
        else:
            output.visible.add_all(output.cells(list(range(len(output.categories.rows)))))
        yield output.name, output.feature, output.visible


def _show_history(spec: Spec, output: _Output, history: _InTime) -> None:
    known, visible, window = history.known, output.visible, output.feature.window
    end = stepped(spec, spec.as_of.amount) if spec.as_of else math.inf
    if spec.step and not spec.as_of and history.arriving:
        end = max(known[row] for row in history.arriving) + spec.step.amount
    seen = [row for row in history.arriving if known[row] < end and (not window or known[row] + window.amount >= end)]
    if output.feature.half_life:
        for visible.now, rows in groupby(sorted(seen, key=known.__getitem__), known.__getitem__):
            visible.add_all(output.cells(list(rows)))
    else:
        visible.add_all(output.cells(seen))
    visible.now = end


def apply(spec: Spec, data: Data, new: Data) -> dict[str, list[float | None]]:
    """New rows that have a time get what unlabelled rows of that time would, unless `as_of` gives one for all."""
    if not spec.time or spec.as_of or spec.time.name not in new:
        return {name: _scores(feature, visible, new) for name, feature, visible in fitted(spec, data)}
    count, old = len(new[spec.time.name]), len(data[spec.time.name])
    read = {column.name for column in (spec.time, *spec.categories)}
    both = {name: [*values, *(new[name] if name in read else [None] * count)] for name, values in data.items()}
    return {name: values[old:] for name, values in encode(spec, both).items()}


def _scores(feature: Feature, visible: Visible, new: Data) -> list[float | None]:
    categories = Categories(feature, new)
    answers = {category: visible.value(feature, categories.path(category)) for category in set(categories.rows)}
    return list(map(answers.__getitem__, categories.rows))
