"""Commands that run the settings on data."""

import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from sqlte import atomic
from sqlte.cli import console, options
from sqlte.cli.models import loaded
from sqlte.cli.options import Destination, Input
from sqlte.cli.settings import Settings, with_settings
from sqlte.encoder import Encoder
from sqlte.errors import Error
from sqlte.inputs import suffix
from sqlte.spec import Spec, rules, values
from sqlte.spec.table import DEFAULT_GRID
from sqlte.sql.macros import macros

if TYPE_CHECKING:
    from sqlte.run.binding import Summary

# Writes the mappings of some features, each to its path.
Writer = Callable[[Mapping[str, str]], "Summary | None"]


@click.command()
@with_settings
@options.source
@options.destination()
def encode(source: Input, settings: Settings, destination: Destination) -> None:
    """Add leak-free encodings to every row.

    DATA is a CSV, Parquet, JSON Lines or DuckDB file, a pattern in quotes, a folder of Parquet files, or - for a pipe.
    With --connect it is a table.

    \b
    Examples:
      sqlte encode clicks.csv --target clicked --feature zip --feature zip,device -o encoded.parquet
      sqlte encode clicks.csv --target clicked --feature zip --key user_id --smoothing auto
      sqlte encode clicks.csv --target clicked --feature zip --time shown_at --delay 1h
      sqlte encode events --spec spec.yml --connect postgresql://me@localhost/shop --into events_encoded
    """
    console.deliver_query(settings.encoder().encode(source.data), source, destination, settings.path)


@click.command()
@with_settings
@click.option("--model", metavar="FILE", help="Take the mappings from a stored model, in place of DATA.")
@click.option(
    "--format", "ending", type=click.Choice(["csv", "parquet", "json", "jsonl"]), help="For a folder's files."
)
@options.source
@options.destination("A file or, with several features, a folder (default: standard output).")
def mapping(source: Input, settings: Settings, model: str | None, destination: Destination, ending: str | None) -> None:
    """List each category's value, from all training rows.

    A mapping is for scoring new rows. Joined to its own training rows it leaks their labels: use encode for those.

    \b
    Examples:
      sqlte mapping clicks.csv --target clicked --feature zip
      sqlte mapping clicks.csv --spec spec.yml -o mappings --format parquet
    """
    if destination.into is not None and not model:
        encoder = settings.encoder()
        if len(encoder.spec.features) > 1 or ending:
            raise Error("holds one feature's mapping; name one --feature, and no --format", "--into")
        console.deliver_query(encoder.mapping(source.data), source, destination)
        return
    spec, write = _from_model(model, source, settings) if model else _from_rows(settings.encoder(), source)
    output, names = destination.path, [feature.name for feature in spec.features]
    if len(names) == 1 and not ending and not (output and os.path.isdir(output)):
        inputs = [settings.path, model] if model else [settings.path, *source.paths]
        summary = console.deliver(lambda path: write({names[0]: path}), output, *inputs)
    elif not output and not ending and sys.stdout.isatty():
        with tempfile.TemporaryDirectory(prefix="sqlte-") as folder:
            paths = _in_folder(spec, folder, "parquet")
            with console.progress():
                summary = write(paths)
            for path in paths.values():
                console.show(path)
    else:
        with console.progress():
            summary = write(_in_folder(spec, output, ending or "csv"))
    if summary:
        console.summarise(summary)


def _from_model(path: str, source: Input, settings: Settings) -> tuple[Spec, Writer]:
    if source:
        raise Error("holds its own data; give no DATA with it", "--model")
    flags = {name: value for name, value in settings.flags.items() if name != "features"}
    model, as_of = loaded(path, Settings(settings.path, flags))

    def write(paths: Mapping[str, str]) -> None:
        for name, path in paths.items():
            model.export(path, name, as_of=as_of)

    return _only(model.spec, settings.flags.get("features")), write


def _from_rows(encoder: Encoder, source: Input) -> tuple[Spec, Writer]:
    from sqlte.run import job

    data = source.data

    def write(paths: Mapping[str, str]) -> "Summary | None":
        if source.connection is None:
            return job.write_mappings(encoder.spec, data, paths)
        for name, path in paths.items():
            console.write_result(encoder.mapping(data, name), source, path)
        return None

    return encoder.spec, write


def _only(spec: Spec, wanted: list[Any] | None) -> Spec:
    return replace(spec, features=tuple(rules.find_feature(spec, each) for each in wanted)) if wanted else spec


def _in_folder(spec: Spec, folder: str | None, ending: str) -> dict[str, str]:
    if not folder or folder == "-" or (suffix(folder) and not os.path.isdir(folder)):
        raise Error("each feature's mapping is a file of its own; name a folder for them, or one --feature", "-o")
    os.makedirs(folder, exist_ok=True)
    names = [(feature.name, macros.slug(feature.name, i)) for i, feature in enumerate(spec.features, 1)]
    return {name: os.path.join(folder, f"{slug}.{ending}") for name, slug in names}


def grid_option(command: options.Command) -> options.Command:
    def read(context: click.Context, parameter: click.Parameter, text: str | None) -> Any:
        return None if text is None else [values.scalar(each.strip()) for each in text.split(",")]

    text = f"The values of m to try (default {','.join(map(str, DEFAULT_GRID))})."
    return click.option("--grid", metavar="M,M,...", callback=read, help=text)(command)


@click.command()
@with_settings
@grid_option
@click.option("--report", metavar="FILE", help="Also write a page of charts, as one HTML file.")
@click.option("--write-spec", metavar="FILE", help="Write the settings with each feature's best m; it may be --spec.")
@options.source
@options.destination("Also write the losses to a .csv, .parquet or .json file, or with - as CSV in place of the table.")
def tune(
    source: Input, settings: Settings, grid: Any, report: str | None, write_spec: str | None, destination: Destination
) -> None:
    """Choose m by held-out loss.

    \b
    Examples:
      sqlte tune clicks.csv --target clicked --feature zip
      sqlte tune clicks.csv --spec spec.yml --grid 0,1,3,10 --report report.html --write-spec tuned.yml
    """
    from sqlte.run import job
    from sqlte.spec.file import rewritten
    from sqlte.tuning import curves, study
    from sqlte.tuning.report import html

    encoder, output = settings.encoder(), destination.path
    if destination.into is not None:
        if report or write_spec:
            raise Error("keeps the losses in the database; for --report or --write-spec, leave it out", "--into")
        console.deliver_query(encoder.tune(source.data, grid or DEFAULT_GRID), source, destination)
        return
    paths = list(filter(None, (report, write_spec, None if output == "-" else output)))
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise Error("--report, --write-spec and -o each need a file of their own")
    for path in paths:
        atomic.check_writable(path, filter(None, [*source.paths, None if path == write_spec else settings.path]))
    with console.progress():
        found = study.study(
            encoder.spec,
            source.data,
            values.grid(grid or DEFAULT_GRID),
            bool(report),
            source.connection,
        )
    if report:
        atomic.write_text(report, html(found))
    if write_spec:
        choose = partial(curves.with_best, found=found.curves)
        atomic.write_text(write_spec, rewritten(settings.path, settings.flags, "features", choose))
    if output:
        console.deliver(partial(job.write_table, found.rows), output)
    if output != "-":
        click.echo("\n\n".join(map(curves.table, found.curves)))
    console.summarise(found.summary)


@click.command()
@with_settings
@click.option(
    "--encoded", metavar="TABLE", help="With --connect: check this table, such as a dbt model, not a new run."
)
@options.source
def check(source: Input, settings: Settings, encoded: str | None) -> None:
    """Compare the SQL with the Python reference, and test for leaks.

    Exits with 1 if a row is lost, differs, or moves when labels that it may not see are changed.

    \b
    Examples:
      sqlte check clicks.csv --spec spec.yml
      sqlte check events --spec spec.yml --connect warehouse.py:connect
    """
    from sqlte import parity

    spec = settings.encoder().spec
    with console.progress():
        report = parity.check(spec, source.data, source.connection, encoded=encoded)
    click.echo(report)
    sys.exit(1 if report.problems else 0)
