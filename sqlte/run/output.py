"""Writing results to files, whole or not at all."""

import os
from collections.abc import Sequence
from typing import Any

import duckdb

from sqlte import atomic
from sqlte.errors import Error, os_reason, suggestion
from sqlte.inputs import local_path, suffix
from sqlte.run import duck

_FORMATS = {
    ".csv": "FORMAT csv",
    ".tsv": "FORMAT csv, DELIMITER '\t'",
    ".parquet": "FORMAT parquet",
    ".jsonl": "FORMAT json",
    ".ndjson": "FORMAT json",
    ".json": "FORMAT json, ARRAY true",
}


def options(path: str) -> str:
    """COPY's options for the format that a path's ending names."""
    if suffix(local_path(path)) not in _FORMATS or path.lower().endswith(".parquet.gz"):
        raise Error(f"cannot tell the format from the ending; {suggestion(suffix(path), _FORMATS)}", path)
    return _FORMATS[suffix(path)] + (", COMPRESSION gzip" if path.lower().endswith(".gz") else "")


def keeps_types(path: str) -> bool:
    return suffix(path) not in (".csv", ".tsv")


def copy(connection: duck.Connection, sql: Any, path: str | os.PathLike[str]) -> None:
    if isinstance(sql, Added):
        return sql.source._passing().write(sql.added, os.fspath(path))  # type: ignore[no-any-return]
    how = options(os.fspath(path))
    with atomic.replacing(path) as draft:
        try:
            connection.execute(f"COPY ({sql}) TO {duck.literal(draft)} ({how})")
        except duckdb.IOException as error:
            raise Error(f"cannot write it: {os_reason(error)}", os.fspath(path)) from None


class Added:
    """The columns that a query adds to a file's rows."""

    def __init__(self, source: Any, sql: str, outputs: Sequence[str], as_text: Sequence[str]) -> None:
        self.source, self.outputs, self.count = source, outputs, source._count
        self.added = source._queried(lambda extra: sql)

    def select(self, typed: bool) -> Any:
        return self
