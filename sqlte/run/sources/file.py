"""Files as inputs: their text read as the settings need it, and their rows written with the added columns."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import duckdb
import pyarrow as pa
from sqlglot import exp

from sqlte.errors import Error, shown
from sqlte.inputs import File
from sqlte.run import duck, output, streams
from sqlte.run.contents import Contents
from sqlte.run.csv import labels as csv_labels
from sqlte.run.csv import times, usage
from sqlte.run.csv.cells import Cells, matches
from sqlte.run.csv.table import CsvFiles
from sqlte.run.sources.json import JsonFiles
from sqlte.run.sources.local import LocalSource
from sqlte.run.sources.parquet import ParquetFiles
from sqlte.run.sources.passing import Added, Passing
from sqlte.run.sources.paths import format_of, paths_of
from sqlte.run.sources.stored import StoredRows
from sqlte.spec import Column, Label
from sqlte.sql import expressions
from sqlte.sql.dialects import Dialect

_ADDED = "memory.main.sqlte_added"
_NUMBERED = "sqlte_numbered"
_WRITING_BYTES = 400_000_000


class FileSource(LocalSource):
    def __init__(self, connection: duck.Connection, scratch: str, file: File, wanted: Mapping[str, str]) -> None:
        self.connection, self.file = connection, file
        path = None if file.path is None else os.fspath(file.path)
        self.paths = [] if path is None else paths_of(path)
        self.title = "the query" if path is None else "standard input" if path == "-" else path
        try:
            self.contents = contents = self._opened(scratch, wanted)
            described = connection.sql(f"SELECT * FROM {contents.scan}")
        except duckdb.Error as error:
            if isinstance(error, duckdb.InterruptException | duckdb.OutOfMemoryException):
                raise
            raise Error(f"cannot read it: {duck.reason(error)}", self.title) from None
        self.columns, self.ordered = described.columns, contents.ordered
        self.types, self.arrays = {}, {}
        self._scanned = dict(zip(self.columns, map(str, described.types), strict=True))
        self._sql = {name: contents.value(name, self.declare(name, kind)) for name, kind in self._scanned.items()}
        self.types |= {self._sql[name]: "VARCHAR" for name in contents.untyped if name in self._sql}
        lowered, self.row_name = {name.lower() for name in self.columns}, "sqlte_row"
        while self.row_name in lowered:
            self.row_name += "_"
        self.row = f"t.{self.row_name}"
        self.has_positions = contents.position is not None and contents.position not in lowered
        self.relation = self.numbered(contents.scan, contents.position if self.has_positions else None)
        if contents.held is not None:
            duck.share(
                connection, _NUMBERED, contents.held.append_column(self.row_name, pa.arange(0, len(contents.held)))
            )
            self.relation, self.has_positions = f"memory.main.{_NUMBERED}", True
        self._names = {sql: name for name, sql in self._sql.items()}
        self._count = None if contents.held is None else len(contents.held)
        self._in_expressions: dict[tuple[str, str], str] = {}
        self._as_text: set[str] = set()  # categories and keys, which no output gives another type
        self._measured: set[str] = set()  # columns read as numbers or times, where NA is missing
        self._hashed = self._used_time_format = False

    def _opened(self, scratch: str, wanted: Mapping[str, str]) -> Contents:
        file, found = self.file, format_of(self.paths, self.title)
        for option in file.options():
            if found not in option.formats:
                problem = f"is for {option.formats[0]} files, and {self.title} is read as {found}; remove it"
                raise Error(problem, option.name)
        if found == "csv":
            return CsvFiles(self.connection, scratch, self.paths, file, wanted)
        if found == "duckdb":
            return StoredRows(self.connection, self.paths, self.title, file)
        return (ParquetFiles if found == "parquet" else JsonFiles)(self.connection, self.paths, self.title)

    def numbered(self, scan: str, position: str | None = None) -> str:
        return f"(SELECT *, {position or 'ROW_NUMBER() OVER () - 1'} AS {self.row_name} FROM {scan})"

    def standalone(self, dialect: Dialect) -> tuple[str, str]:
        if dialect != self.dialect:
            return super().standalone(dialect)
        if not self.contents.reader:
            raise Error("plain SQL cannot read it as it is saved; give a table's name, or a plain CSV file", self.title)
        return self.numbered(f"({self.contents.reader})"), self.row_name

    def position(self, row: int) -> str:
        return self.contents.place(row) or super().position(row)

    # Reading the columns that settings name

    def find(self, name: str, place: str) -> str:
        found = name if name in self._sql else super().find(name, place)
        self.contents.check_usable(found)
        return found

    def stored(self, name: str) -> str:
        return self._sql[name]

    def array(self, sql: str) -> Any:
        found = self.contents.array(self._names[sql]) if sql in self._names and sql not in self.arrays else None
        return super().array(sql) if found is None else found

    def _cursor(self) -> duck.Connection:
        """An expression may name the tables and macros of an attached file."""
        cursor = super()._cursor()
        return cursor.execute(f"USE {self.contents.catalog}") if self.contents.catalog else cursor

    def spell(self, column: Column) -> str:
        if name := expressions.sole_name(column):
            self._as_text.add(self.find(name, column.place))
        return super().spell(column)

    def _cells(self, name: str, place: str) -> Cells:
        column = Column(name, place=place)
        return Cells(self, self.stored(name), column, self.file.decimal, self.contents.doubtful_point)

    def read_as(self, column: Column, wanted: str, labels: Sequence[Label] = ()) -> tuple[str, str]:
        self._hashed |= wanted == "key"
        name = (sole := expressions.sole_name(column)) and self.find(sole, column.place)
        if not name or name not in self.contents.untyped:
            sql, kind = super().read_as(column, wanted, labels)
            if wanted == "time" and kind == "integer" and self.file.time_format:  # such as 202401
                return self.read_times(Cells(self, f"CAST({sql} AS VARCHAR)", column))
            return sql, kind
        cells, is_target = self._cells(name, column.place), column.place == "target"
        (self._as_text if column.place == "key" else self._measured).add(name)
        if wanted == "number" and is_target and (boolean := cells.boolean()):
            return boolean, "boolean"
        if wanted == "number":
            return cells.number(", or set positive to the value that counts as 1" if is_target else ""), "float"
        if wanted == "integer":
            return cells.integer(", or use key_type: text" if column.place == "key" else ""), "integer"
        if wanted == "time":
            return self.read_times(cells)
        if wanted == "label":
            self._measured.discard(name)
            return csv_labels.read(cells, labels), "text"
        return cells.key() if wanted == "key" else cells.raw, "text"

    def read_times(self, cells: Cells) -> tuple[str, str]:
        """Beside a column in the given format, another may hold ISO times."""
        if not (time_format := self.file.time_format):
            return super().read_times(cells)
        if sql := self._formatted(cells):
            return sql, "null" if cells.empty() else self.kind(sql, cells.column.place)
        if times.iso(cells):
            return super().read_times(cells)
        raise times.misfit(cells, time_format)

    def _formatted(self, cells: Cells) -> str | None:
        sql = times.formatted(cells, self.file.time_format) if self.file.time_format else None
        self._used_time_format |= bool(sql)
        return sql

    def check_options(self) -> None:
        if self.file.time_format is not None and not self._used_time_format:
            problem = f"this run reads no times written as {shown(self.file.time_format)} from {self.title}"
            raise Error(f"{problem}; remove it", "time_format")

    def in_expression(self, node: exp.Column, place: str) -> str:
        name = self.find(node.name, place)
        if name not in self.contents.untyped:
            return self.stored(name)
        use = usage.of(node, place.startswith("features"))
        if (name, use) not in self._in_expressions:
            self._in_expressions[name, use] = self._for_use(self._cells(name, place), use)
        return self._in_expressions[name, use]

    def _for_use(self, cells: Cells, use: str) -> str:
        """The cells for an expression, given how it uses them (see `usage`)."""
        if use == "text":
            return cells.raw
        if cells.empty():
            return cells.raw if use == "equality" else "NULL"
        if use != "number" and (sql := self._formatted(cells)):
            return sql
        if found := (None if use == "equality" else cells.numeric()) or times.iso(cells):
            return found[0]
        dated = matches(cells.cell, times.LOCAL_DATE)
        if use != "equality" and (cells.any(dated) if use == "order" else cells.all(dated)):
            return times.read(cells)[0]
        return cells.number() if use == "number" else cells.raw

    # Results

    def write(self, sql: str, path: str) -> None:
        output.copy(self.connection, sql, path)

    def extended(self, query: Callable[[dict[str, Any]], str]) -> pa.Table:
        return self._passing().table(self._queried(query))

    def write_extended(self, query: Callable[[dict[str, Any]], str], path: str, counted: Sequence[str]) -> list[int]:
        added = self._queried(query)
        limit = duck.memory_limit(self.connection)
        if self.file.memory_limit and limit < float("inf"):  # the batches being written are outside DuckDB's buffers
            self.connection.execute(f"SET memory_limit = '{limit - min(limit / 3, _WRITING_BYTES):.0f}B'")
        self._passing().write(added, path)
        counts = ", ".join(f"COUNT(*) FILTER ({condition})" for condition in counted)
        return list(self.rows(f"SELECT {counts} FROM {_ADDED}")[0])

    def beside(self, added: pa.Table) -> pa.Table:
        return self._passing().table(self._held(added, as_text=False))

    def write_beside(self, added: pa.Table, path: str) -> None:
        self._passing().write(self._held(added, as_text=not output.keeps_types(path)), path)

    def can_hold(self, row_bytes: int) -> bool:
        return self.count() * row_bytes < duck.memory_limit(self.connection) / 2

    def count(self) -> int:
        if self._count is None:
            self._count = self.rows(f"SELECT COUNT(*) FROM {self.contents.scan}")[0][0]
        return self._count

    def _queried(self, query: Callable[[dict[str, Any]], str]) -> Added:
        """A query's columns, in a table that DuckDB can spill. Only they are sorted; the file's own stream past."""
        # Reading the file again for each feature halves the memory, unless that would repeat a SHA-256 or a numbering.
        sql = query({"row": self.row, "rescan": self.has_positions and not self._hashed})
        self.connection.execute(f"CREATE TABLE {_ADDED} AS SELECT * EXCLUDE sqlte_row FROM ({sql}) ORDER BY sqlte_row")
        kept = self.connection.sql(f"FROM {_ADDED}")
        names = [name for name, kind in zip(kept.columns, kept.types, strict=True) if str(kind) != "BOOLEAN"]  # flags
        select = f"SELECT {', '.join(map(duck.name, names))} FROM {_ADDED}"
        return Added(names, _ADDED, partial(duck.batches, self.connection, select))

    def _held(self, added: pa.Table, as_text: bool) -> Added:
        self.register("sqlte_held", added)
        return Added(added.column_names, "sqlte_held", partial(streams.spelled_out, added, as_text))

    def _passing(self) -> Passing:
        return Passing(self.connection, self.contents, self._scanned, self._loose)

    def _loose(self) -> dict[str, str]:
        names = [name for name in self.columns if name in self.contents.untyped and name not in self._as_text]
        return {name: self._cells(name, "").gapless() if name in self._measured else self._sql[name] for name in names}
