"""What a model records of each batch, and what that lets it refuse."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlte.errors import Error, listed, shown
from sqlte.model import meaning
from sqlte.run import duck
from sqlte.run.binding import Binding
from sqlte.run.sources.base import TIMES
from sqlte.run.sources.local import LocalSource
from sqlte.spec import Spec

MOST_LABELS = 1000


@dataclass(frozen=True)
class Batch:
    """The rows of one `fit` or `update`. What is not known, or does not apply, is None."""

    name: str | None
    rows: int
    fingerprint: str | None = None
    labels: tuple[str, ...] | None = None  # the target's values, with `positive` or `classes`
    newest: float | None = None  # the latest time of a training row, in microseconds or as the plain number
    known: float | None = None  # the latest time at which one of its labels became known

    def normalised(self) -> "Batch":
        return self if self.labels is None else replace(self, labels=label_texts(self.labels))


def labels_in(binding: Binding) -> tuple[str, ...] | None:
    if not binding.spec.labels:
        return None
    target = binding.roles["target"]
    found = binding.source.some(target, f"{target} IS NOT NULL", MOST_LABELS + 1, distinct=True)
    return label_texts(found) if len(found) <= MOST_LABELS else None


def label_texts(labels: Iterable[Any]) -> tuple[str, ...]:
    """Labels as text that is the same whether they came as 1, 1.0, "1" or true."""
    plain = (meaning.plain(label) for label in labels)
    meanings = (meaning.spelled(each, True) if isinstance(each, str) else meaning.stands_for(each) for each in plain)
    return tuple(sorted(set(map(meaning.written, meanings))))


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


def fingerprint(source: LocalSource) -> str:
    """A digest of the rows that ignores their order, the columns' order, and the types that the values came in."""
    return "2:" + _digest(source, [_cell(source, sql) for sql in _columns(source)])


def is_repeated(source: LocalSource, batch: Batch, earlier: Sequence[Batch]) -> bool:
    """Format 1 made its fingerprints in another way. They have two parts, and ours three."""
    prints = {each.fingerprint for each in earlier if each.fingerprint and each.rows == batch.rows}
    if batch.fingerprint in prints:
        return True
    return any(each.count(":") == 1 for each in prints) and _format1_fingerprint(source) in prints


def _columns(source: LocalSource) -> list[str]:
    return [sql for _, sql in sorted(source.everything(), key=lambda column: column[0].lower())]


def _digest(source: LocalSource, cells: Sequence[str]) -> str:
    total = f"SUM(MD5_NUMBER_LOWER(CONCAT({', '.join(f'{cell}, CHR(31)' for cell in cells)})))"
    return str(source.rows(f"SELECT CONCAT(COUNT(*), ':', {total}) FROM {source.relation} AS t")[0][0])


def _cell(source: LocalSource, sql: str) -> str:
    kind, text = source.kind(sql, ""), f"CAST({sql} AS VARCHAR)"
    if kind == "integer":
        return f"CASE WHEN {sql} BETWEEN -{2**53} AND {2**53} THEN {text} ELSE {_number(f'CAST({sql} AS DOUBLE)')} END"
    if kind in ("float", "boolean"):
        return _number(f"CAST({sql} AS DOUBLE)")
    if kind in TIMES:
        return f"CAST(EPOCH_US({sql}) AS VARCHAR)"
    if kind != "text":
        return text
    return f"""CASE
        WHEN {text} IN ({", ".join(map(duck.literal, meaning.MISSING_WORDS))}) THEN NULL
        WHEN {text} IN ('true', 'True', 'TRUE') THEN '1'
        WHEN {text} IN ('false', 'False', 'FALSE') THEN '0'
        WHEN {text} LIKE '____-__-__%' THEN COALESCE(CAST(EPOCH_US(TRY_CAST({text} AS TIMESTAMPTZ)) AS VARCHAR), {text})
        WHEN {text} < ':' THEN COALESCE({_number(f"TRY_CAST({text} AS DOUBLE)")}, {text})
        ELSE {text}
    END"""


def _number(double: str) -> str:
    """A fraction keeps about seven digits, since readers of CSV disagree on the last ones."""
    return f"""CASE
        WHEN {double} = FLOOR({double}) AND ABS({double}) <= {2**53} THEN CAST(CAST({double} AS BIGINT) AS VARCHAR)
        WHEN ABS({double}) > {2**24} THEN CAST({double} AS VARCHAR)
        ELSE CAST(CAST({double} AS FLOAT) AS VARCHAR)
    END"""


def _format1_fingerprint(source: LocalSource) -> str:
    cells = []
    for sql in _columns(source):
        cell = f"CAST({sql} AS VARCHAR)"
        if source.kind(sql, "") in ("text", "float"):
            cell = f"CASE WHEN ENDS_WITH({cell}, '.0') THEN LEFT({cell}, -2) ELSE {cell} END"
        cells.append(cell)
    return _digest(source, cells)
