"""CSV files. Every cell is read as text, and nothing about a file is sniffed but the place of its header."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any, TextIO

from sqlte.errors import Error, shown, suggestion
from sqlte.inputs import File
from sqlte.run import duck

DELIMITERS = (",", ";", "\t", "|")
_HEADER_LINES = 100
_CELL_BYTES = 2_000_000
_TRAINING = {"target", "train_where", "weight", "trials"}  # the settings under which a target's column may be wanted
_KEPT_SPACE = "\ud800"  # no decoded text holds it


class Csv:
    """One file. `wanted` holds the columns that it must have, each with the setting that names it."""

    def __init__(self, path: str, title: str, file: File, wanted: Mapping[str, str]) -> None:
        self.path, self.title = path, title
        self.encoding = "utf-8" if file.encoding.lower() in ("utf-8", "utf8", "utf-8-sig") else file.encoding
        self._opener: Any = gzip.open if path.lower().endswith(".gz") else open
        folded = {name.casefold() for name in wanted} if file.header else None
        self.delimiter, self.header_line, names = self._find_header(folded, file.delimiter)
        if not file.header:
            self.header_line, names = 0, [f"column{position}" for position in range(len(names))]
        self._spaced = self._spaces_follow_delimiters()
        self.plain = self.header_line <= 1 and self.encoding == "utf-8" and len(names) > 1 and not self._spaced
        self.names = [name or f"column{position}" for position, name in enumerate(names)]
        self.unnamed = [name for name, given in zip(self.names, names, strict=True) if not given]
        self._check_names(wanted)
        # Each row to score gets a value. Among training rows, one of empty cells is a spreadsheet's blank line.
        self._keeps_empty_rows = len(names) == 1 or not _TRAINING.intersection(wanted.values())
        # Separators that end the header are strays, which the rows need not repeat.
        self._least_cells = max(position for position, name in enumerate(names, 1) if name)

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        csv.field_size_limit(max(csv.field_size_limit(), _CELL_BYTES))
        try:
            with self._opener(self.path, "rt", encoding=encoding, newline="") as file:
                yield file
        except UnicodeError as error:
            raise Error(self._undecodable(error), self.title) from None
        except LookupError:
            raise Error(f"unknown encoding {shown(self.encoding)}; try cp1252 or utf-16", "encoding") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Error(f"not a whole gzip file: {error}", self.title) from None

    def _undecodable(self, error: UnicodeError) -> str:
        fix = "name the file's encoding with --encoding, such as cp1252 or utf-16"
        with self._opener(self.path, "rt", encoding=self.encoding, errors="replace") as file:
            found = isinstance(error, UnicodeDecodeError) and next(
                ((number, line) for number, line in enumerate(file, 1) if "\ufffd" in line), None
            )
        where = f"line {found[0]}, {shown(found[1].strip())}," if found else "the file"
        return f"{where} is not {self.encoding.upper()}; {fix}"

    def _find_header(self, wanted: set[str] | None, delimiter: str | None) -> tuple[str, int, list[str]]:
        """The header is the first line that names all wanted columns, or failing that the most. A file without one,
        where `wanted` is None, is judged by its first line."""
        with self._open() as file:
            lines = list(islice(file, _HEADER_LINES))
        if any("\0" in line for line in lines):
            raise Error("not UTF-8 text: it holds NUL bytes; if it is UTF-16, pass --encoding utf-16-le", self.title)
        candidates = []
        for index, line in enumerate(lines):
            for mark in [delimiter] if delimiter else DELIMITERS if line.strip() else ():
                reader = csv.reader(lines[index:], delimiter=mark, skipinitialspace=True)
                try:
                    names = [cell.strip().lstrip("\ufeff") for cell in next(reader)]
                except csv.Error:
                    continue
                if not any(names):
                    continue
                found = len((wanted or set()) & {name.casefold() for name in names})
                plausible = wanted is None or len(names) > 1 or found == len(wanted)
                candidates.append(((found, plausible, -index, len(names)), (mark, index + reader.line_num, names)))
            if candidates and max(candidates)[0][:2] == (len(wanted or ()), True):
                break
        if not candidates:
            raise Error("the file is empty; it needs a header and rows", self.title)
        return max(candidates, key=lambda candidate: candidate[0])[1]

    def _spaces_follow_delimiters(self) -> bool:
        """Whether the header and the first rows are written like `a, b`, so that the space is no part of a cell."""
        with self._open() as file:
            first = max(self.header_line - 1, 0)
            lines = [line.rstrip() for line in islice(file, first, self.header_line + _HEADER_LINES)]
        return self.delimiter in lines[0] and not any(re.search(f"{re.escape(self.delimiter)}[^ ]", x) for x in lines)

    def _check_names(self, wanted: Mapping[str, str]) -> None:
        folded = {name.casefold() for name in self.names}
        absent = [name for name in wanted if name.casefold() not in folded]
        for name in absent[:1]:
            problem = f"no column {shown(name)} in {self.title}; {suggestion(name, self.names)}"
            if self.header_line and len(absent) == len(wanted):
                problem += "; if the file has no header line, pass --no-header and name them column0, column1 and so on"
            raise Error(problem.replace("?; if", "? If"), wanted[name])
        seen: dict[str, int] = {}
        for position, name in enumerate(self.names, 1):
            if (first := seen.setdefault(name.lower(), position)) != position:
                where = f"{self.title}, line {self.header_line}"
                raise Error(f"columns {first} and {position} are both named {shown(name)}; rename one", where)

    def records(self) -> Iterator[tuple[int, list[str]]]:
        """The rows, each with the line on which it starts."""
        with self._open() as file:
            lines: Iterable[str] = islice(file, self.header_line, None)
            if not self._spaced and self.delimiter != " ":
                # As in DuckDB's reader, one space before an opening quote is no part of the cell. All others are.
                lines = (line.replace(" ", _KEPT_SPACE).replace(_KEPT_SPACE + '"', ' "') for line in lines)
            reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=self.delimiter != " ", strict=True)
            line, width = self.header_line + 1, len(self.names)
            try:
                for cells in reader:
                    cells = [cell.replace(_KEPT_SPACE, " ") for cell in cells]
                    filled = any(cell.strip(" ") for cell in cells)
                    if filled and (any(cells[width:]) or len(cells) < self._least_cells):
                        raise Error(
                            f"{len(cells)} cells where the header has {width}: {shown(self.delimiter.join(cells))}"
                            f"; quote cells that hold {shown(self.delimiter)}, and remove lines that are not rows",
                            f"{self.title}, line {line}",
                        )
                    if filled or (self._keeps_empty_rows and (len(cells) > 1 or width == 1)):
                        yield line, (cells + [""] * width)[:width]
                    line = self.header_line + reader.line_num + 1
            except csv.Error as error:
                problem = f"a quoted cell is not closed properly ({error}); double the quotes inside a cell"
                if "field limit" in str(error):
                    problem = "a cell is past the limit of 2 MB, or its quote is never closed; shorten or close it"
                raise Error(problem, f"{self.title}, line {line}") from None

    def select(self, tidy_path: str | None = None) -> str:
        """The query that reads the file. Only a plain file, with its header first, is left to DuckDB's strict reader;
        with `tidy_path`, the rows are first written there by the csv module, which can name a broken line."""
        if tidy_path:
            with open(tidy_path, "w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file, delimiter=self.delimiter, quoting=csv.QUOTE_ALL)
                writer.writerow(range(len(self.names)))
                writer.writerows(cells for _, cells in self.records())
        columns = ", ".join(f"{duck.literal(name)}: 'VARCHAR'" for name in self.names)
        path, header = tidy_path or self.path, bool(tidy_path or self.header_line)
        cells = list(map(duck.name, self.names))
        filled = f"CASE WHEN {cells[0]} > '!' THEN TRUE ELSE TRIM(CONCAT({', '.join(cells)})) <> '' END"
        return (
            f"SELECT * FROM read_csv({duck.path(path)}, auto_detect = false, header = {header},"
            f" delim = {duck.literal(self.delimiter)}, quote = '\"', escape = '\"', hive_partitioning = false,"
            f" compression = '{'gzip' if path.lower().endswith('.gz') else 'none'}', columns = {{{columns}}})"
            + ("" if self._keeps_empty_rows else f" WHERE {filled}")
        )
