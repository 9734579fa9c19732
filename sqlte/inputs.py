"""How an input is named. A frame is itself, a string is a table's name, and a path or a `File` is a file."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlte.errors import Error

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".duckdb", ".ddb", ".db"), "duckdb"),
}


@dataclass(frozen=True)
class Option:
    """An option for reading a file: a field of `File`, and a flag of the command line."""

    name: str
    metavar: str | None  # None for a switch, which sets the field to False
    help: str
    formats: tuple[str, ...]  # those that take it
    repeatable: bool = False

    @property
    def flag(self) -> str:
        return ("--" if self.metavar else "--no-") + self.name.replace("_", "-")


_ANY_FORMAT = ("csv", "parquet", "json", "duckdb")
OPTIONS = (
    Option("table", "NAME", "The table to read from a DuckDB file.", ("duckdb",)),
    Option("query", "SQL", "Read this query's rows: on the DuckDB file DATA, or with no DATA.", ("duckdb",)),
    Option("encoding", "NAME", "A CSV file's encoding, such as cp1252 (default utf-8).", ("csv",)),
    Option("delimiter", "CHARACTER", "A CSV file's delimiter, if it is not , ; | or a tab.", ("csv",)),
    Option("decimal", "CHARACTER", "A CSV file's decimal mark, where 1,200 leaves doubt.", ("csv",)),
    Option("null", "WORD", "A CSV cell that means missing, such as -999. Repeat it for more.", ("csv",), True),
    Option("header", None, "A CSV file has no header; its columns are column0, column1 and so on.", ("csv",)),
    Option("time_format", "FORMAT", "How times are written as text, such as %d.%m.%Y.", _ANY_FORMAT),
    Option("memory_limit", "SIZE", "Spill to disk past this, such as 1GB.", _ANY_FORMAT),
)


@dataclass(frozen=True)
class File:
    """A file, a glob, a folder of Parquet files, or "-" for CSV on standard input, with options for reading it.

    `table` or `query` picks the rows of a DuckDB file. `decimal` is "." or ","; it and `delimiter` are only needed
    where a CSV file leaves doubt. `null` lists the cells that mean missing, and `time_format` is as for strptime.
    Past `memory_limit`, such as "1GB", the run spills to the temporary folder.
    """

    path: str | os.PathLike[str] | None
    table: str | None = None
    query: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: str | None = None
    memory_limit: str | None = None
    time_format: str | None = None
    null: Sequence[str] = ()
    header: bool = True

    def __post_init__(self) -> None:
        words = self.null if isinstance(self.null, list | tuple) else [self.null]
        object.__setattr__(self, "null", tuple(str(word) for word in words if word is not None))

    def options(self) -> list[Option]:
        """Those that are given."""
        return [option for option in OPTIONS if getattr(self, option.name) != getattr(File, option.name)]


def suffix(path: str) -> str:
    return os.path.splitext(path.lower().removesuffix(".gz"))[1]


def local_path(path: str | os.PathLike[str]) -> str:
    """A file's path. An address is refused, and is not repeated, since it may hold a password."""
    text = os.fspath(path)
    # pathlib turns :// into :/
    if re.search(r"^[\w+.:-]{2,}:/|://|:.*@.*[:/]|(?i:password|pwd)\s*=", text) and not os.path.exists(text):
        raise Error("expected a file's path, got an address; for a database use --connect, and download a file first")
    return text


def is_table(data: Any) -> bool:
    """Whether SQL can be written for the input without reading it."""
    if isinstance(data, str):
        named_like_a_file = suffix(data) in FORMATS and (suffix(data) in (".csv", ".parquet") or os.path.exists(data))
        return not named_like_a_file
    return isinstance(data, Mapping) and isinstance(data.get("query"), str)


def as_file(data: Any) -> File | None:
    """The input as a file, when there is no connection to look in. None for a frame."""
    if isinstance(data, str | os.PathLike):
        return File(data)
    if is_table(data):
        return File(None, query=data["query"])
    return data if isinstance(data, File) else None
