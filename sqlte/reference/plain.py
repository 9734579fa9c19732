"""The in-sample mapping of one column, with no settings and no SQL."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

from sqlte.errors import Error
from sqlte.reference.rows import finite, present
from sqlte.reference.visible import blend
from sqlte.spec import values

Key = TypeVar("Key", bound=Hashable)


def smoothed_target_encode(
    values: Iterable[Key], targets: Iterable[float | None], smoothing: float = 10.0, prior: float | None = None
) -> dict[Key, float]:
    """Each distinct label's (n·mean + m·prior) / (n + m), where m is `smoothing`.

    `prior` defaults to the mean of all targets. Targets that are None, NaN or infinite are left out, and a NaN label
    is the label None. This is an in-sample mapping, for scoring new rows: training rows need `Encoder.encode`.
    """
    labels, outcomes = [present(value) for value in values], list(targets)
    _check_arguments(labels, outcomes, smoothing, prior)
    groups: dict[Key, list[float]] = {label: [] for label in labels}
    for label, outcome in zip(labels, outcomes, strict=True):
        if (number := finite(outcome)) is not None:
            groups[label].append(number)
    if prior is None:
        everything = [number for group in groups.values() for number in group]
        if labels and not everything:
            raise Error("none is a finite number, so there is no mean; give a prior", "targets")
        prior = math.fsum(everything) / max(len(everything), 1)
    return {
        label: blend(len(group), math.fsum(group) / len(group), float(smoothing), float(prior)) if group else prior
        for label, group in groups.items()
    }


def _check_arguments(labels: Sequence[Any], outcomes: Sequence[Any], smoothing: Any, prior: Any) -> None:
    if len(labels) != len(outcomes):
        raise Error(f"{len(labels)} values but {len(outcomes)} targets; they must be equally long")
    values.number(values.plain(smoothing), "smoothing", 0)
    if prior is not None:
        values.number(values.plain(prior), "prior")
    for outcome in outcomes:
        if isinstance(outcome, str | bytes):
            raise Error(f"{outcome!r} is not a number", "targets")
