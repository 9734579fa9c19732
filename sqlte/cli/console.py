"""What the commands show: results on standard output; progress and summaries on standard error."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import click

from sqlte import atomic
from sqlte.cli.options import Destination, Input
from sqlte.query import Query
from sqlte.run import progress as bar
from sqlte.spec import Spec
from sqlte.sql import expressions, text

if TYPE_CHECKING:
    from sqlte.run.binding import Summary

Result = TypeVar("Result")
_ROWS_SHOWN = 20


def progress() -> AbstractContextManager[None]:
    return bar.progress() if sys.stderr.isatty() else nullcontext()


def deliver_query(query: Query, source: Input, destination: Destination, *inputs: str | None) -> None:
    """Run a query where its input is, put the result where the options say, and summarise the run."""
    if destination.into is not None and (database := source.connection):
        with progress():
            summary = query.create(database, destination.into, replace=destination.replace)
    else:
        write = partial(write_result, query, source)
        summary = deliver(write, destination.path, *source.paths, *inputs, focus=_features(query.spec))
    summarise(summary)


def write_result(query: Query, source: Input, path: str) -> "Summary":
    from sqlte.run import job, output

    if (database := source.connection) is None:
        return query.write(path)
    output.options(path)
    table = database.collected(query.run(database))
    job.write_table(table, path)
    assert query.summary
    if query.command == "apply":
        query.summary.rows = table.num_rows
    return query.summary


def _features(spec: Spec) -> list[str]:
    """Each feature's columns, and then its outputs."""
    names = []
    for feature in spec.features:
        names += [name for column in feature.key for name in expressions.names_in(column)] + spec.outputs(feature)
    return names


def deliver(
    write: Callable[[str], Result], output: str | None, *inputs: str | None, focus: Sequence[str] = ()
) -> Result:
    """Have `write` make the output file. Without one, show its rows: as a table on a terminal, otherwise as CSV."""
    if output and output != "-":
        atomic.check_writable(output, filter(None, inputs))
        with progress():
            return write(output)
    with tempfile.TemporaryDirectory(prefix="sqlte-") as folder:
        path = os.path.join(folder, "result.parquet" if sys.stdout.isatty() else "result.csv")
        with progress():
            result = write(path)
        if sys.stdout.isatty():
            show(path, focus)
        else:
            with open(path, "rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
    return result


def show(path: str, focus: Sequence[str] = ()) -> None:
    """A Parquet file as a table. If that is wider than the terminal, only the columns in `focus`."""
    import duckdb

    width = shutil.get_terminal_size().columns
    with duckdb.connect() as connection:
        rows = connection.read_parquet(path)
        columns = {name.casefold(): name for name in rows.columns}
        chosen = list(dict.fromkeys(columns[name.casefold()] for name in focus if name.casefold() in columns))
        cells = rows.limit(_ROWS_SHOWN).select("CAST(COLUMNS(*) AS VARCHAR)").fetchall()
        lines = [rows.columns, list(map(str, rows.types)), *cells]
        needed = 1 + sum(3 + max(len(cell or "NULL") for cell in column) for column in zip(*lines, strict=True))
        left_out = len(rows.columns) - len(chosen) if chosen and needed > width else 0
        if left_out:
            rows = rows.select(", ".join(text.quoted("duckdb", name) for name in chosen))
        rows.show(max_rows=_ROWS_SHOWN, max_width=width)
    if left_out:
        click.echo(f"and {left_out:,} more columns; -o FILE keeps them all")


def summarise(summary: "Summary") -> None:
    counts = {"rows": summary.rows, "training rows": summary.training_rows, "without a value": summary.without_value}
    lines = [", ".join(f"{count:,} {what}" for what, count in counts.items() if count is not None)]
    if summary.categories:
        lines.append("categories: " + ", ".join(f"{name} {count:,}" for name, count in summary.categories.items()))
    if summary.only_prior:
        lines.append(
            "only the prior, since auto finds that their categories do not differ: " + ", ".join(summary.only_prior)
        )
    if summary.unseen:
        shares = (f"{name} {count / max(summary.rows, 1):.2%} ({count:,})" for name, count in summary.unseen.items())
        lines.append("unseen rows: " + ", ".join(shares))
    click.echo("\n".join(lines), err=True)
