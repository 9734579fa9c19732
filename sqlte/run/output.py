"""Writing results to files, whole or not at all."""

import os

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


def copy(connection: duck.Connection, sql: str, path: str | os.PathLike[str]) -> None:
    how = options(os.fspath(path))
    with atomic.replacing(path) as draft:
        try:
            connection.execute(f"COPY ({sql}) TO {duck.literal(draft)} ({how})")
        except duckdb.IOException as error:
            raise Error(f"cannot write it: {os_reason(error)}", os.fspath(path)) from None
