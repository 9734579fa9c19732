"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from sqlte.errors import Error
from sqlte.inputs import File

Command = Callable[..., Any]

_READING = {
    "table": ("NAME", "The table to read from a DuckDB file."),
    "query": ("SQL", "Read this query's rows: on the DuckDB file DATA, or with no DATA."),
    "encoding": ("NAME", "A CSV file's encoding, such as cp1252 (default utf-8)."),
    "delimiter": ("CHARACTER", "A CSV file's delimiter, if it is not , ; | or a tab."),
    "decimal": ("CHARACTER", "A CSV file's decimal mark, where 1,200 leaves doubt."),
    "memory_limit": ("SIZE", "Spill to disk past this, such as 1GB."),
}


def with_options(command: Command, table: dict[str, tuple[str, str]]) -> Command:
    for name, (metavar, text) in reversed(table.items()):
        command = click.option("--" + name.replace("_", "-"), name, metavar=metavar, help=text)(command)
    return command


def data(command: Command) -> Command:
    """Passes `data`: a `File` of the argument DATA and the options for reading it."""

    @wraps(command)
    def wrapped(data: str | None, **options: Any) -> Any:
        reading = {name: value for name in _READING if (value := options.pop(name)) is not None}
        return command(data=File(data, **reading), **options)

    return click.argument("data", required=False)(with_options(wrapped, _READING))


def given(file: File) -> File:
    if file.path is None and file.query is None:
        raise Error("missing; give a file, a pattern in quotes, a folder of Parquet files, or - for a pipe", "DATA")
    return file


def output(text: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", metavar="PATH", help=text)


RESULT = "A .csv, .tsv, .parquet, .jsonl or .json file (default: standard output)."
