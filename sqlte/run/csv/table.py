"""CSV files as one table of text: Arrow's where they fit in memory, or else DuckDB's, which it can spill."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from itertools import islice
from typing import Any

import duckdb
import pyarrow as pa

from sqlte.errors import Error, listed, shown
from sqlte.inputs import File
from sqlte.run import duck, streams
from sqlte.run.contents import TABLE, Contents
from sqlte.run.csv.reader import Csv
from sqlte.spec import values

_MOST_HELD = 2_000_000_000  # bytes, which is all that one of Arrow's batches can hold


class CsvFiles(Contents):
    """`wanted` holds the columns that the run reads, each with the setting that names it."""

    def __init__(
        self, connection: duck.Connection, scratch: str, paths: list[str], file: File, wanted: Mapping[str, str]
    ) -> None:
        _check_options(file)
        self.connection, self.scratch, self.null = connection, scratch, file.null
        self.loaded: list[tuple[Csv, int]] = []  # each file with its number of rows
        self.readers: list[str] = []
        readable = list(map(self._rereadable, paths))
        self._parts: list[pa.Table] | None = [] if _fit_in_memory(connection, readable) else None
        for path, given in zip(readable, paths, strict=True):
            csv = Csv(path, "standard input" if given == "-" else given, file, wanted)
            first = self.loaded[0][0] if self.loaded else csv
            if sorted(map(str.lower, csv.names)) != sorted(map(str.lower, first.names)):
                problem = f"its columns are {listed(csv.names)}, but {first.title} has {listed(first.names)}"
                raise Error(problem, csv.title)
            self.loaded.append((csv, self._load(csv, first.names)))
        self._finish(first.unnamed)
        if len(named := [name for name in first.names if name not in first.unnamed]) > 1:
            self._refuse_repeated_header(named)
            self._refuse_totals(named)
        self.untyped = set(first.names)
        self.doubtful_point = any(csv.delimiter == ";" for csv, _ in self.loaded)
        self.reader = " UNION ALL BY NAME ".join(self.readers) if len(self.readers) == len(paths) else None

    def place(self, row: int) -> str:
        for csv, count in self.loaded:
            if row < count:
                return f"{csv.title}, line {next(islice(csv.records(), row, None))[0]}"
            row -= count
        raise IndexError(row)

    def value(self, name: str, sql: str) -> str:
        if not self.null:
            return sql
        return f"CASE WHEN TRIM({sql}) NOT IN ({', '.join(duck.literal(w.strip()) for w in self.null)}) THEN {sql} END"

    def array(self, name: str) -> pa.ChunkedArray | None:
        return None if self.held is None or self.null else self.held[name]

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def _rereadable(self, path: str) -> str:
        """A pipe can be read only once, so it is kept in a file."""
        if path != "-" and os.path.isfile(path):
            return path
        kept = os.path.join(self.scratch, "input.csv")
        with (
            open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as pipe,
            open(kept, "wb") as file,
        ):
            shutil.copyfileobj(pipe, file)
        return kept

    def _load(self, csv: Csv, names: list[str]) -> int:
        if csv.plain:
            try:
                count = self._add(csv.select(), names)
                self.readers.append(csv.select())
                return count
            except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException, UnicodeError):
                pass
        return self._add(csv.select(os.path.join(self.scratch, "tidy.csv")), names)

    def _add(self, query: str, names: list[str]) -> int:
        """Keep a file's rows, under the names of the first file. Returns their number."""
        query = f"SELECT {', '.join(f'{duck.name(name)} AS {duck.name(name)}' for name in names)} FROM ({query})"
        if self._parts is None:
            load = f"INSERT INTO {TABLE}" if self.loaded else f"CREATE TABLE {TABLE} AS"
            return int(self._rows(f"{load} {query}")[0][0])
        self._parts.append(self.connection.sql(query).to_arrow_table(streams.BATCH_ROWS))
        return len(self._parts[-1])

    def _finish(self, unnamed: list[str]) -> None:
        """A column with neither a name nor a cell is a stray separator's."""
        if self._parts is not None:
            rows = pa.concat_tables(self._parts)
            self.held = rows.drop_columns([name for name in unnamed if rows[name].null_count == len(rows)])
            duck.share(self.connection, TABLE.rpartition(".")[2], self.held)
            return
        for name in unnamed:
            if not self._rows(f"SELECT 1 FROM {TABLE} WHERE {duck.name(name)} IS NOT NULL LIMIT 1"):
                self.connection.execute(f"ALTER TABLE {TABLE} DROP COLUMN {duck.name(name)}")

    def _refuse_repeated_header(self, names: list[str]) -> None:
        """The first cells of a line tell it as well as all would."""
        same = " AND ".join(f"TRIM({duck.name(name)}, ' \ufeff') = {duck.literal(name)}" for name in names[:20])
        suspect = f"CONTAINS({duck.name(names[0])}, {duck.literal(names[0])})"  # which reads one column, not all
        if all(self._rows(f"SELECT 1 FROM {TABLE} WHERE {condition} LIMIT 1") for condition in (suspect, same)):
            row = self._rows(f"SELECT {same} FROM {TABLE}").index((True,))
            raise Error("the header stands here again; remove it, or read the parts with a pattern", self.place(row))

    def _refuse_totals(self, names: list[str]) -> None:
        """A spreadsheet's last row of totals would pass for data."""
        last = sum(count for _, count in self.loaded) - 1
        if self.held is None:
            pick = f"OFFSET {max(last, 0)}" if "rowid" in map(str.lower, names) else f"WHERE rowid = {last}"
            rows = self._rows(f"FROM {TABLE} {pick}")
        else:
            rows = [tuple(row.values()) for row in self.held[-1:].to_pylist()]
        for first, *others in rows:
            if re.fullmatch(r"(grand )?totals?:?", (first or "").strip().lower()) and None in others:
                problem = f"the last row, {shown(first)}, looks like a sum of the others; remove it"
                raise Error(problem, self.place(last))


def _fit_in_memory(connection: duck.Connection, paths: list[str]) -> bool:
    """Short cells take up to three times their bytes in the file. A compressed file does not tell its size."""
    if any(path.lower().endswith(".gz") for path in paths):
        return False
    return sum(map(os.path.getsize, paths)) < min(duck.memory_limit(connection) / 12, _MOST_HELD)


def _check_options(file: File) -> None:
    if file.decimal is not None:
        values.choice(file.decimal, (".", ","), "decimal")
    if file.delimiter is not None and (len(file.delimiter) != 1 or file.delimiter in '"\r\n'):
        raise Error(f"expected one character, got {shown(file.delimiter)}; a tab needs no option", "delimiter")
    if not isinstance(file.header, bool):
        raise Error(f"expected True or False, got {shown(file.header)}", "header")
