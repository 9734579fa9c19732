"""Options that several commands share: where rows come from, and where a result goes."""

import os
import runpy
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import click

from sqlte import inputs, passwords
from sqlte.errors import Error, first_line
from sqlte.inputs import File

if TYPE_CHECKING:
    from sqlte.run.database import Database

Command = Callable[..., Any]

RESULT = "A .csv, .tsv, .parquet, .jsonl or .json file (default: standard output)."
_CONNECTING = {
    "connect": ("URL", "Run where the table DATA is: a database's URL, or FILE.py:FUNCTION that returns a connection."),
    "dialect": ("NAME", "The connection's SQL, if its driver does not tell."),
}


def with_options(command: Command, table: dict[str, tuple[str, str]]) -> Command:
    for name, (metavar, text) in reversed(table.items()):
        command = click.option("--" + name.replace("_", "-"), name, metavar=metavar, help=text)(command)
    return command


def data(command: Command) -> Command:
    """Passes `data`: a `File` of the argument DATA and the options for reading it."""

    @wraps(command)
    def wrapped(data: str | None, **options: Any) -> Any:
        if passwords.is_url(data):
            raise Error("is a URL; download a file first, or give a database as --connect URL and name a table", "DATA")
        reading: dict[str, Any] = {}
        for option in inputs.OPTIONS:
            value = options.pop(option.name)
            if value not in (None, (), False):
                reading[option.name] = value if option.metavar else False
        return command(data=File(data, **reading), **options)

    decorated: Command = wrapped
    for option in reversed(inputs.OPTIONS):
        kind: Any = {"metavar": option.metavar, "multiple": option.repeatable} if option.metavar else {"is_flag": True}
        decorated = click.option(option.flag, option.name, help=option.help, **kind)(decorated)
    return click.argument("data", required=False)(decorated)


def given(file: File) -> File:
    if file.path is None and file.query is None:
        raise Error("missing; give a file, a pattern in quotes, a folder of Parquet files, or - for a pipe", "DATA")
    return file


class Input:
    """The rows that a command reads: files, or with --connect a table or a query."""

    def __init__(self, file: File, connect: str | None, dialect: str | None, stack: ExitStack) -> None:
        self.file, self.connect, self._dialect, self._stack = file, connect, dialect, stack
        if connect is None and dialect is not None:
            raise Error("says what a connection speaks; add --connect, or print SQL with sqlte sql", "--dialect")
        for option in file.options() if connect is not None else ():
            if option.name != "query":
                raise Error("is for reading files, and --connect reads a table; remove it", option.flag)

    def __bool__(self) -> bool:
        return self.connect is not None or self.file != File(None)

    @property
    def data(self) -> Any:
        """As an `Encoder` takes it."""
        if self.connect is None:
            return given(self.file)
        if (self.file.path is None) == (self.file.query is None):
            raise Error("with --connect, give either a table's name or --query", "DATA")
        return self.file.path or {"query": self.file.query}

    @cached_property
    def connection(self) -> "Database | None":
        """Opened when it is first needed, and closed when the command ends."""
        if self.connect is None:
            return None
        from sqlte.run.database import Database

        connection = self.connect if passwords.is_url(self.connect) else _from_function(self.connect)
        return self._stack.enter_context(Database(connection, self._dialect))

    @property
    def paths(self) -> list[str]:
        """The files that it reads, which no output may replace."""
        from sqlte.run import job

        if self.connect is None:
            return job.input_paths(self.data)
        named = self.connect.partition(":///")[2].partition("?")[0] or self.connect.rpartition(":")[0]
        return [named] if os.path.isfile(named) else []


def _from_function(factory: str) -> Any:
    path, _, function = factory.rpartition(":")
    if not os.path.isfile(path):  # not shown, since it may be a connection string
        wanted = "a URL such as postgresql://user@host/database, or FILE.py:FUNCTION with a file that exists"
        raise Error(f"expected {wanted}", "--connect")
    try:
        return runpy.run_path(path)[function]()
    except Exception as error:
        problem = f"{factory} gave no connection ({type(error).__name__}: {first_line(error)})"
        raise Error(f"{problem}; name a function, as in db.py:connect", "--connect") from None


def source(command: Command) -> Command:
    """Passes `source`: an `Input` of the argument DATA, the options for reading files, --connect and --dialect."""

    @wraps(command)
    def wrapped(data: File, connect: str | None, dialect: str | None, **options: Any) -> Any:
        with ExitStack() as stack:
            return command(source=Input(data, connect, dialect, stack), **options)

    return with_options(data(wrapped), _CONNECTING)


def output(text: str) -> Callable[[Command], Command]:
    return click.option("-o", "--output", metavar="PATH", help=text)


@dataclass(frozen=True)
class Destination:
    path: str | None
    into: str | None
    replace: bool


def destination(text: str = RESULT) -> Callable[[Command], Command]:
    """Passes `destination`: a `Destination` of -o, --into and --replace. It goes below `source`, which it needs."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapped(source: Input, output: str | None, into: str | None, replace: bool, **options: Any) -> Any:
            if into is not None and source.connect is None:
                raise Error("names a table in a database; add --connect, or write a file with -o", "--into")
            if into is not None and output is not None:
                raise Error("keeps the result in the database, and -o writes a file; choose one", "--into")
            if replace and into is None:
                raise Error("is for the table of --into; add that, or remove it", "--replace")
            return command(source=source, destination=Destination(output, into, replace), **options)

        replacing = click.option("--replace", is_flag=True, help="Replace that table. A failed run leaves the old one.")
        into = click.option("--into", metavar="TABLE", help="With --connect: keep the result there, as a new table.")
        return output(text)(into(replacing(wrapped)))

    return decorate
