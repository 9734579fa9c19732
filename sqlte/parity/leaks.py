"""Changing labels and running again, on DuckDB. The rows that may not see them must keep their values.

Who may see what is judged from the values that the settings take before and after the change, and never from what
sqlte's own guards make of the settings.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import compress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error
from sqlte.parity import values
from sqlte.parity.replica import Replica, replicate
from sqlte.parity.report import Report
from sqlte.parity.rows import Rows


class Change(NamedTuple):
    changed: list[int]
    blind: list[int]  # the rows that may see none of them
    which: str = ""


def check(report: Report, rows: Rows) -> None:
    replica = replicate(rows, report)
    if not replica.changeable:
        report.skipped.append("leaks: every label is the same, so there is none to change one to")
        return
    change = {"kfold": _one_fold, "loo": _one_row, "time": _the_future}[rows.spec.holdout](replica)
    for each in (change, *_outside_training(replica)):
        _judge(report, "leaks", replica, each, replica.encoded)
    if rows.spec.time and not rows.spec.as_of:
        try:
            _judge(report, "leaks in apply", replica, change, replica.applied)
        except Error as error:
            report.skipped.append(f"leaks in apply: it refuses the changed labels: {error}")


def _judge(report: Report, what: str, replica: Replica, change: Change, run: Callable[[list[int]], pa.Table]) -> None:
    blind = pa.array(change.blind, pa.int64())
    before, after = (run(changed).take(blind).columns for changed in ([], change.changed))
    moved: set[int] = set()
    for method, old, new in zip(values.methods(replica.spec), before, after, strict=True):
        errors = values.errors(method, new, old, report.tolerance)
        moved.update(pc.filter(blind, pc.greater(errors, report.tolerance)).to_pylist())
    line = f"{what}: changing {len(change.changed):,} labels{change.which} moved {len(moved):,}"
    (report.problems if moved else report.passed).append(f"{line} of the {len(blind):,} rows that may not see them")


def _one_fold(replica: Replica) -> Change:
    before = replica.rows([])
    folds = before.folds
    [(largest, _)] = Counter(compress(folds, before.training)).most_common(1)
    changed = [row for row in replica.changeable if folds[row] == largest]
    if replica.rows(changed).training != before.training:  # then a label must not choose what its row sees either
        return Change(changed, changed)
    return Change(changed, [row for row, fold in enumerate(folds) if fold == largest and before.training[row]])


def _one_row(replica: Replica) -> Change:
    training = replica.rows([]).training
    chosen = [max(replica.changeable, key=training.__getitem__)]
    return Change(chosen, chosen)


def _the_future(replica: Replica) -> Change:
    """`known_at` may read the target's columns, so a label that a change would make known earlier is left alone."""
    before = replica.rows([])
    asked, known = before.times
    arrivals = sorted(time for time in compress(known, before.training) if time is not None)
    cut = arrivals[len(arrivals) // 2] if arrivals else float("inf")
    changed = [row for row in replica.changeable if known[row] is None or known[row] >= cut]
    known = replica.rows(changed).times[1]
    changed = [row for row in changed if known[row] is None or known[row] >= cut]
    return Change(changed, [row for row, time in enumerate(asked) if time is None or time <= cut])


def _outside_training(replica: Replica) -> Iterator[Change]:
    """No row may see the label of a row that trains neither before nor after."""
    training = replica.rows([]).training
    if changed := [row for row in replica.changeable if not training[row]]:
        training = replica.rows(changed).training
        if changed := [row for row in changed if not training[row]]:
            yield Change(changed, list(range(len(training))), " that do not train")
