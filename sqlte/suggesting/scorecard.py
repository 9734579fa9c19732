"""What a scorecard shows of a column: its information value, and its bins."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from sqlte.sql import text
from sqlte.suggesting.candidate import Candidate
from sqlte.suggesting.sample import Sample

SHOWN_BINS = 20  # the largest of a column's categories


@dataclass(frozen=True)
class Bin:
    label: str
    rows: float
    rate: float
    woe: float


def information_value(sample: Sample, candidate: Candidate) -> float | None:
    """Over all the sample's rows; with classes, for the first."""
    rows = _mapping(sample, candidate, 1)
    return float(rows[0][3]) if rows and rows[0][3] is not None else None


def bins(sample: Sample, candidate: Candidate) -> list[Bin]:
    """A number's bins in rising order, or the largest categories by their WoE."""
    rates = {row[0]: row[2] for row in _mapping(sample, replace(candidate, method="mean"), SHOWN_BINS, smoothing=0)}
    found = [
        Bin("NULL" if label is None else str(label), float(n), float(rates[label]), float(woe))
        for label, n, woe, _ in _mapping(sample, candidate, SHOWN_BINS)
    ]
    return sorted(found, key=lambda each: _ends(each.label) if candidate.bins else [each.woe])


def _ends(label: str) -> list[float]:
    """A bin's place among the others, from its text."""
    ends = [float(end) for end in re.findall(r"-?\d[\d.]*(?:e[-+]?\d+)?", label)]
    return [-math.inf] if label.startswith("<") else ends or [math.inf]


def _mapping(sample: Sample, candidate: Candidate, wanted: int, **overrides: Any) -> list[tuple[Any, ...]]:
    """The largest categories, each with its size, its value and, for WoE, the information value."""
    candidate = replace(candidate, horizon=None)
    encoder, value = sample.encoder([candidate], **overrides), sample.output(candidate)
    names = [encoder.spec.categories[0].name, "n", value, *[f"{value}_iv"] * (candidate.method == "woe")]
    quoted = [text.identifier(sample.dialect.name, name) for name in names]
    return sample.summary("largest", mapping=sample.unbound(encoder, "mapping"), names=quoted, wanted=wanted)
