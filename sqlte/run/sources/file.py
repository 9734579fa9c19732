"""Files as inputs."""

import glob
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from itertools import islice

import duckdb
from sqlglot import exp

from sqlte.errors import Error, first_line, listed, shown, suggestion
from sqlte.inputs import FORMATS, File, suffix
from sqlte.run import duck
from sqlte.run.csv import cells, usage
from sqlte.run.csv.reader import Csv
from sqlte.run.sources.local import LocalSource, kind_of
from sqlte.spec import Column, Label, values
from sqlte.sql import expressions, text
from sqlte.sql.dialects import DUCKDB

_NOT_DATA = (".xlsx", ".xls", ".ods", ".zip", ".feather", ".arrow", ".orc", ".avro", ".zst", ".bz2", ".xz")


def paths_of(path: str) -> list[str]:
    if os.path.isdir(path):
        found = glob.glob(os.path.join(glob.escape(path), "**", "*.parquet"), recursive=True)
        found = [each for each in found if not any(p[0] == "_" for p in os.path.relpath(each, path).split(os.sep))]
    else:
        found = [path] if path == "-" or os.path.exists(path) else glob.glob(path, recursive=True)
    if found := sorted(each for each in found if not os.path.isdir(each)):
        return found
    if os.path.isdir(path):
        raise Error("the folder holds no Parquet files; for other files give a pattern such as 'data/*.csv'", path)
    raise Error("no such file" + ("" if suffix(path) else "; for a table, pass its connection to run()"), path)


class FileSource(LocalSource):
    """Parquet is read where it lies; the rest is first copied to a temporary table, which DuckDB can spill."""

    def __init__(self, connection: duck.Connection, scratch: str, file: File, wanted: Mapping[str, str]) -> None:
        self.connection, self.scratch, self.file = connection, scratch, file
        path = None if file.path is None else os.fspath(file.path)
        self.title = "the query" if path is None else "standard input" if path == "-" else path
        self.paths = [] if path is None else paths_of(path)
        self.untyped: set[str] = set()  # columns of text that may hold numbers or times
        self.readers: list[str] = []  # queries that read the input without our temporary table
        self.csvs: list[tuple[Csv, int]] = []
        self._typed: dict[tuple[str, str], str] = {}
        kind = self._format()
        self.ordered = kind != "duckdb"
        try:
            self.scan, position = getattr(self, f"_open_{kind}")(wanted)
            described = connection.sql(f"SELECT * FROM {self.scan}")
        except duckdb.Error as error:
            if isinstance(error, duckdb.InterruptException | duckdb.OutOfMemoryException):
                raise
            raise Error(f"cannot read it: {first_line(error)}", self.title) from None
        self.columns, self.types = described.columns, {}
        typed = zip(self.columns, described.types, strict=True)
        self._sql = {name: self.declare(name, str(type_name)) for name, type_name in typed}
        lowered, self.row_name = {name.lower() for name in self.columns}, "sqlte_row"
        while self.row_name in lowered:
            self.row_name += "_"
        self.row = f"t.{self.row_name}"
        self.has_positions = position is not None and position not in lowered
        self.relation = self.numbered(self.scan, position if self.has_positions else None)

    def numbered(self, scan: str, position: str | None = None) -> str:
        return f"(SELECT *, {position or 'ROW_NUMBER() OVER () - 1'} AS {self.row_name} FROM {scan})"

    def _format(self) -> str:
        file, suffixes = self.file, {suffix(path) for path in self.paths}
        if unread := suffixes.intersection(_NOT_DATA):
            raise Error(f"cannot read {unread.pop()} files; save it as CSV or Parquet", self.title)
        if len(kinds := {FORMATS.get(each, "csv") for each in suffixes} or {"duckdb"}) > 1:
            raise Error(f"matches files of several formats, {listed(sorted(suffixes))}; narrow it", self.title)
        kind = kinds.pop()
        for option in file.options():
            if kind not in option.formats:
                problem = f"is for {option.formats[0]} files, and {self.title} is read as {kind}; remove it"
                raise Error(problem, option.name)
        if file.decimal is not None:
            values.choice(file.decimal, (".", ","), "decimal")
        if len(file.delimiter or ",") != 1:
            raise Error(f"expected one character, got {shown(file.delimiter)}; a tab needs no option", "delimiter")
        return kind

    def _open_csv(self, wanted: Mapping[str, str]) -> tuple[str, str]:
        for path in self.paths:
            title = self.title if path == "-" else path
            csv = Csv(self._rereadable(path), title, self.file.encoding, wanted, self.file.delimiter)
            first = self.csvs[0][0] if self.csvs else csv
            if not csv.complete:
                self.title, self.columns = title, csv.names
                for name in wanted:
                    self.find(name, wanted[name])
            csv.check_names()
            if sorted(map(str.lower, csv.names)) != sorted(map(str.lower, first.names)):
                raise Error(f"its columns are {listed(csv.names)}, but {first.title} has {listed(first.names)}", title)
            self.csvs.append((csv, self._load_csv(csv)))
        for name in first.unnamed:
            if not self.rows(f"SELECT 1 FROM sqlte_input WHERE {duck.name(name)} IS NOT NULL LIMIT 1"):
                self.connection.execute(f"ALTER TABLE sqlte_input DROP COLUMN {duck.name(name)}")
        self._refuse_stray_rows([name for name in first.names if name not in first.unnamed])
        self.untyped = set(first.names)
        return "sqlte_input", "rowid"

    def _refuse_stray_rows(self, names: list[str]) -> None:
        """A repeated header, or a spreadsheet's last row of totals, would pass for data."""
        if len(names) < 2:
            return
        header = " AND ".join(f"TRIM({duck.name(name)}) = {duck.literal(name)}" for name in names)
        if self.rows(f"SELECT 1 FROM sqlte_input WHERE {header} LIMIT 1"):
            row = self.rows(f"SELECT {header} FROM sqlte_input").index((True,))
            raise Error("the header stands here again; remove it, or read the parts with a pattern", self.position(row))
        last = sum(count for _, count in self.csvs) - 1
        pick = f"OFFSET {max(last, 0)}" if "rowid" in map(str.lower, names) else f"WHERE rowid = {last}"
        for first, *others in self.rows(f"SELECT * FROM sqlte_input {pick}"):
            if re.fullmatch(r"(grand )?totals?:?", (first or "").strip().lower()) and None in others:
                raise Error(
                    f"the last row, {shown(first)}, looks like a sum of the others; remove it", self.position(last)
                )

    def _load_csv(self, csv: Csv) -> int:
        load = "INSERT INTO sqlte_input BY NAME " if self.csvs else "CREATE TEMP TABLE sqlte_input AS "
        if csv.plain:
            try:
                count: int = self.rows(load + csv.select())[0][0]
                self.readers.append(csv.select())
                return count
            except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.IOException, UnicodeError):
                pass
        return int(self.rows(load + csv.select(os.path.join(self.scratch, "tidy.csv")))[0][0])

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

    def _open_parquet(self, wanted: Mapping[str, str]) -> tuple[str, str | None]:
        files = f"[{', '.join(map(duck.path, self.paths))}]"
        kinds: dict[str, dict[bool, str]] = {}  # for each column, a file where it is text and one where it is not
        for path in self.paths:
            part = self.connection.sql(f"FROM read_parquet({duck.path(path)}, hive_partitioning = false)")
            if kinds and set(part.columns) != set(kinds):
                raise Error(f"its columns are {listed(part.columns)}, but {self.paths[0]} has {listed(kinds)}", path)
            for name, kind in zip(part.columns, part.types, strict=True):
                found = kinds.setdefault(name, {})
                if kind_of(str(kind)) != "null":
                    found[kind_of(str(kind)) == "text"] = path
                if len(found) > 1:
                    raise Error(f"{shown(name)} is text here but not in {found[False]}; give it one type", found[True])
        self._check_case(list(kinds), f"SELECT name FROM parquet_schema({files})")
        single = self.paths == [self.title]
        options = "hive_partitioning = false" if single else "union_by_name = true, hive_types_autocast = false"
        scan = f"read_parquet({files}, {options})"
        self.untyped = set(self.connection.sql(f"FROM {scan}").columns) - set(kinds)
        self.readers.append(f"SELECT * FROM {scan}")
        return scan, "file_row_number" if len(self.paths) == 1 else None

    def _open_json(self, wanted: Mapping[str, str]) -> tuple[str, str]:
        """Text stays text, where DuckDB would take some for dates; a field of mixed types becomes text."""
        files = f"[{', '.join(map(duck.path, self.paths))}], hive_partitioning = false"
        options = "sample_size = -1, union_by_name = true, map_inference_threshold = -1, field_appearance_threshold = 0"
        found = self.connection.sql(f"FROM read_json({files}, {options})")
        self._check_case(found.columns, f"SELECT DISTINCT UNNEST(JSON_KEYS(json)) FROM read_json_objects({files})")
        textual = ("DATE", "TIME", "UUID", "JSON")
        types = ["VARCHAR" if str(each).startswith(textual) else str(each) for each in found.types]
        columns = ", ".join(f"{duck.literal(a)}: {duck.literal(b)}" for a, b in zip(found.columns, types, strict=True))
        self.readers.append(f"SELECT * FROM read_json({files}, columns = {{{columns}}})")
        self.connection.execute(f"CREATE TEMP TABLE sqlte_input AS {self.readers[0]}")
        return "sqlte_input", "rowid"

    def _check_case(self, columns: list[str], written: str) -> None:
        """DuckDB renames the second of c and C to C_1. `written` is a query for the names as the file has them."""
        if numbered := [name for name in columns if name.endswith("_1")]:
            for name in set(numbered) - {row[0] for row in self.rows(written)}:
                raise Error(f"{shown(name[:-2])} and another column differ only in case; rename one", self.title)

    def _open_duckdb(self, wanted: Mapping[str, str]) -> tuple[str, str]:
        if len(self.paths) > 1 or (self.file.table and self.file.query):
            raise Error("give one DuckDB file, and a table or a query", self.title)
        table = self.file.table
        if self.paths:
            database = duck.literal(os.path.abspath(self.paths[0]))
            self.connection.execute(f"ATTACH {database} AS sqlte_file (READ_ONLY, TYPE duckdb); USE sqlte_file")
            tables = [row[0] for row in self.rows("SHOW TABLES")]
            if not self.file.query and not table and len(tables) != 1:
                raise Error(f"name a table with --table; {suggestion('', tables)}", self.title)
            table = table or next(iter(tables), None)
        relation = text.relation(DUCKDB, {"query": self.file.query} if self.file.query else table)
        self.connection.execute("RESET disabled_optimizers")
        self.connection.execute(f"CREATE TEMP TABLE sqlte_input AS SELECT * FROM {relation}")
        return "sqlte_input", "rowid"

    def stored(self, name: str) -> str:
        return self._sql[name]

    def position(self, row: int) -> str:
        for csv, count in self.csvs:
            if row < count:
                return f"{csv.title}, line {next(islice(csv.records(), row, None))[0]}"
            row -= count
        return super().position(row)

    def cells(self, name: str, place: str = "") -> cells.Cells:
        doubtful_point = any(csv.delimiter == ";" for csv, _ in self.csvs)
        return cells.Cells(self, self.stored(name), Column(name, place=place), self.file.decimal, doubtful_point)

    def in_expression(self, node: exp.Column, place: str) -> str:
        name = self.find(node.name, place)
        if name not in self.untyped:
            return self.stored(name)
        use = usage.of(node, place.startswith("features"))
        if (name, use) not in self._typed:
            self._typed[name, use] = self.cells(name, place).typed(use)
        return self._typed[name, use]

    def read_as(self, column: Column, wanted: str, labels: Sequence[Label] = ()) -> tuple[str, str]:
        name = (sole := expressions.sole_name(column)) and self.find(sole, column.place)
        if not name or name not in self.untyped:
            return super().read_as(column, wanted, labels)
        reader = self.cells(name, column.place)
        if wanted == "number" and column.place == "target" and (boolean := reader.boolean()):
            return boolean, "boolean"
        if wanted == "number":
            hint = ", or set positive to the value that counts as 1" if column.place == "target" else ""
            return reader.number(hint), "float"
        if wanted == "integer":
            return reader.integer("; use key_type: text" if column.place == "key" else ""), "integer"
        if wanted == "time":
            return reader.time()
        return reader.label(labels) if wanted == "label" else reader.raw, "text"
