"""Which rows are visible to which."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from sqlte.reference.rows import Contributions, Data, Path, folds, paths, stepped, times
from sqlte.reference.visible import Fading, Visible
from sqlte.spec import Duration, Feature, Spec

Reading = TypeVar("Reading")
LOOK, SHOW, HIDE = 0, 1, -1


class Move(NamedTuple):
    """Rows that look, become visible, or are hidden again."""

    kind: int
    rows: list[int]
    time: float | None = None
    coverage: float = 1.0


def _moves_in_time(spec: Spec, data: Data, contributions: Contributions, window: Duration | None) -> list[Move]:
    asked, known = times(spec, data)
    arriving = [row for row, sums in enumerate(contributions.rows) if sums and known[row] is not None]
    events = [(time, 0, row) for row, time in enumerate(asked) if time is not None]
    events += [(known[row], 1, row) for row in arriving]
    events += [(known[row] + window.amount, 2, row) for row in arriving] if window else []
    timeless = Move(LOOK, [row for row, time in enumerate(asked) if time is None])
    return [timeless] + [Move((LOOK, SHOW, HIDE)[turn], [row], time) for time, turn, row in sorted(events)]


def _moves_in_turn(spec: Spec, data: Data, contributions: Contributions) -> list[Move]:
    """Each fold, or each row, is hidden while it looks."""
    by_fold = spec.holdout == "kfold"
    sizes = [sums[0] if sums else 0 for sums in contributions.rows]
    if by_fold and spec.label_chooses:
        sizes = list(map(int, contributions.labelled))
    groups = defaultdict(list)
    for row, slot in enumerate(folds(spec, data) if by_fold else range(len(sizes))):
        if sizes[row]:
            groups[slot].append(row)
    total = sum(sizes)
    moves = [Move(SHOW, list(range(len(sizes)))), Move(LOOK, [row for row, size in enumerate(sizes) if not size])]
    for rows in groups.values():
        coverage = (total - sum(sizes[row] for row in rows)) / total if by_fold else 1.0
        moves += [Move(HIDE, rows), Move(LOOK, rows, coverage=coverage), Move(SHOW, rows)]
    return moves


def _outputs(spec: Spec, data: Data) -> Iterator[tuple[str, Feature, Contributions, Visible]]:
    by_label = [Contributions(spec, data, label) for label in spec.labels or [None]]
    for feature in spec.features:
        for name, contributions in zip(spec.outputs(feature), by_label, strict=False):
            yield name, feature, contributions, (Fading if feature.half_life else Visible)(feature, contributions.scale)


def held_out(
    spec: Spec, data: Data, read: Callable[[Visible, Feature, Path], Reading]
) -> Iterator[tuple[str, Contributions, list[Reading]]]:
    """For each output, what `read` gives for each row when just the right rows are visible."""
    schedules: dict[Duration | None, list[Move]] = {}
    for name, feature, contributions, visible in _outputs(spec, data):
        if (window := feature.window) not in schedules:
            moves = _moves_in_time(spec, data, contributions, window) if spec.time else None
            schedules[window] = moves or _moves_in_turn(spec, data, contributions)
        categories = paths(feature, data)
        readings: list[Any] = [None] * len(categories)
        for kind, rows, visible.now, visible.coverage in schedules[window]:
            if kind != LOOK:
                visible.add_all([(categories[row], contributions.rows[row]) for row in rows], kind)
                continue
            answers = {path: read(visible, feature, path) for path in {categories[row] for row in rows}}
            for row in rows:
                readings[row] = answers[categories[row]]
        yield name, contributions, readings


def encode(spec: Spec, data: Data) -> dict[str, list[float | None]]:
    return {name: readings for name, _, readings in held_out(spec, data, Visible.value)}


def fitted(spec: Spec, data: Data) -> Iterator[tuple[str, Feature, Visible]]:
    """For each output, what a mapping or a model sees: as of `as_of`, or of the end of the latest step."""
    assert not spec.as_of or spec.as_of.amount is not None, "the caller fixes the time"
    known = times(spec, data)[1] if spec.time else [0] * len(data[spec.target.name])
    for name, feature, contributions, visible in _outputs(spec, data):
        arrivals = sorted((time, row) for row, time in enumerate(known) if time is not None and contributions.rows[row])
        end = stepped(spec, spec.as_of.amount) if spec.as_of else math.inf
        if spec.step and not spec.as_of and arrivals:
            end = arrivals[-1][0] + spec.step.amount
        categories = paths(feature, data)
        for visible.now, row in arrivals:
            if known[row] < end and (not feature.window or known[row] + feature.window.amount >= end):
                visible.add_all([(categories[row], contributions.rows[row])])
        visible.now = end
        yield name, feature, visible


def apply(spec: Spec, data: Data, new: Data) -> dict[str, list[float | None]]:
    """New rows that have a time get what unlabelled rows of that time would, unless `as_of` gives one for all."""
    if not spec.time or spec.as_of or spec.time.name not in new:
        return {
            name: [visible.value(feature, path) for path in paths(feature, new)]
            for name, feature, visible in fitted(spec, data)
        }
    count, old = len(new[spec.time.name]), len(data[spec.time.name])
    read = {column.name for column in (spec.time, *spec.categories)}
    both = {name: [*values, *(new[name] if name in read else [None] * count)] for name, values in data.items()}
    return {name: values[old:] for name, values in encode(spec, both).items()}
