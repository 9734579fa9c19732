"""What a model records of each batch, and what that lets it refuse."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlte.errors import Error, listed, shown
from sqlte.model import meaning
from sqlte.spec import Spec


@dataclass(frozen=True)
class Batch:
    """The rows of one `fit` or `update`. What is not known, or does not apply, is None."""

    name: str | None
    rows: int
    fingerprint: str | None = None
    labels: tuple[str, ...] | None = None  # the target's values, with `positive` or `classes`, or if all are 0 or 1
    newest: float | None = None  # the latest time of a training row, in microseconds or as the plain number
    known: float | None = None  # the latest time at which one of its labels became known
    temporal: bool | None = None  # whether those two are microseconds
    kinds: Mapping[str, Sequence[str]] | None = field(default=None, hash=False)  # what expressions read (reading.py)

    def normalised(self) -> "Batch":
        return self if self.labels is None else replace(self, labels=label_texts(self.labels))


def trained_kinds(batches: Sequence[Batch]) -> Mapping[str, Sequence[str]] | None:
    """Those of the first rows. Where these were not recorded, a later batch's say nothing about them."""
    return next((batch.kinds for batch in batches if batch.rows), None)


def label_texts(labels: Iterable[Any]) -> tuple[str, ...]:
    """Labels as text that is the same whether they came as 1, 1.0, "1" or true."""
    plain = (meaning.plain(label) for label in labels)
    meanings = (meaning.spelled(each, True) if isinstance(each, str) else meaning.stands_for(each) for each in plain)
    return tuple(sorted(set(map(meaning.written, meanings))))


def check_against(spec: Spec, earlier: Sequence[Batch], batch: Batch) -> None:
    if spec.labels and batch.labels and all(each.labels is not None for each in earlier):
        check_labels(spec, [label for each in earlier for label in each.labels or ()], batch.labels)


def check_labels(spec: Spec, seen: Iterable[str], arriving: Sequence[str]) -> None:
    """Whatever is not a named label counts as 0, so labels in a new spelling would all count as 0."""
    named = label_texts(spec.labels)
    familiar = {*seen, *named}
    strangers = [label for label in arriving if label not in familiar]
    absent = {_letters(label) for label in named if label not in arriving}
    misspelled = [label for label in strangers if _letters(label) in absent]
    if misspelled or (strangers and len(strangers) == len(arriving)):
        problem = f"{shown(spec.target.name)} holds {listed(strangers)}, but the model knows {listed(sorted(familiar))}"
        fix = "spell them as before or, if they are new labels, add them in one batch with known ones"
        raise Error(f"{problem}; nothing was changed; {fix}", "target")


def _letters(label: str) -> str:
    """A label without its case, and without spaces and punctuation around it. A minus sign stays."""
    return re.sub(r"^[^\w-]+|\W+$", "", label).casefold()
