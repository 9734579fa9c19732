"""Digests by which a model knows rows that it already holds."""

import hashlib
from collections.abc import Collection, Sequence

from sqlte.model import meaning
from sqlte.model.sums import Sums
from sqlte.run import duck, job
from sqlte.run.sources.base import TIMES, Source


def of_rows(source: Source) -> str:
    """It ignores the rows' order, the columns' order, and the types that the values came in."""
    return "rows:" + _digest(source, [_cell(source, sql) for sql in _columns(source)])


def of_sums(sums: Sums, newest: float | None) -> str:
    """For a table, whose rows stay in their database."""
    digests = [str(newest)]
    for table in sums.tables:
        with job.opened(table.drop_columns("sqlte_batch"), {}) as source:
            digests.append(of_rows(source))
    return "sums:" + hashlib.sha256(" ".join(digests).encode()).hexdigest()


def in_format1(source: Source, fingerprints: Collection[str]) -> bool:
    """Whether one of these is the rows' as format 1 made them. Those start with a digit."""
    return any(each[0].isdigit() for each in fingerprints) and _format1_fingerprint(source) in fingerprints


def _columns(source: Source) -> list[str]:
    return [sql for _, sql in sorted(source.everything(), key=lambda column: column[0].lower())]


def _digest(source: Source, cells: Sequence[str]) -> str:
    total = f"SUM(MD5_NUMBER_LOWER(CONCAT({', '.join(f'{cell}, CHR(31)' for cell in cells)})))"
    return str(source.rows(f"SELECT CONCAT(COUNT(*), ':', {total}) FROM {source.relation} AS t")[0][0])


def _cell(source: Source, sql: str) -> str:
    kind, text = source.kind(sql, ""), f"CAST({sql} AS VARCHAR)"
    if kind == "integer":
        return f"CASE WHEN {sql} BETWEEN -{2**53} AND {2**53} THEN {text} ELSE {_number(f'CAST({sql} AS DOUBLE)')} END"
    if kind in ("float", "boolean"):
        return _number(f"CAST({sql} AS DOUBLE)")
    if kind in TIMES:
        return f"CAST(EPOCH_US(CAST({sql} AS TIMESTAMPTZ)) AS VARCHAR)"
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


def _format1_fingerprint(source: Source) -> str:
    cells = []
    for sql in _columns(source):
        cell = f"CAST({sql} AS VARCHAR)"
        if source.kind(sql, "") in ("text", "float"):
            cell = f"CASE WHEN ENDS_WITH({cell}, '.0') THEN LEFT({cell}, -2) ELSE {cell} END"
        cells.append(cell)
    return _digest(source, cells)
