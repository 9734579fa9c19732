"""Results of a run on files: kept in DuckDB until they are written."""

import os
from collections.abc import Sequence

import duckdb

from sqlte import atomic
from sqlte.errors import Error, os_reason, suggestion
from sqlte.inputs import suffix
from sqlte.run import duck
from sqlte.run.sources.file import FileSource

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
    if suffix(path) not in _FORMATS or path.lower().endswith(".parquet.gz"):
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


class Added:
    """The columns that a query adds to a file's rows. Only they are sorted; the file's own stream past them."""

    def __init__(self, source: FileSource, sql: str, outputs: Sequence[str], as_text: Sequence[str]) -> None:
        self.source, self.outputs, self.as_text = source, outputs, as_text
        source.connection.execute(
            f"CREATE TEMP TABLE sqlte_added AS SELECT * EXCLUDE (sqlte_row) FROM ({sql}) ORDER BY sqlte_row"
        )

    def count(self, conditions: Sequence[str]) -> list[int]:
        counts = ", ".join(f"COUNT(*) FILTER ({condition})" for condition in conditions)
        return list(self.source.rows(f"SELECT {counts} FROM sqlte_added")[0])

    def select(self, typed: bool) -> str:
        """The input's rows with the outputs. `typed` gives text cells their own type, where that loses nothing."""
        source, columns = self.source, []
        for name in source.columns:
            retyped = typed and name in source.untyped and name not in self.as_text
            columns.append(
                f"{source.cells(name).lossless() if retyped else 't.' + duck.name(name)} AS {duck.name(name)}"
            )
        columns += [f"e.{duck.name(name)}" for name in self.outputs]
        return f"SELECT {', '.join(columns)} FROM {source.scan} AS t POSITIONAL JOIN sqlte_added AS e"
