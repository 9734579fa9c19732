"""Commands that run the settings on data."""

import os
import runpy
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import click

from sqlte import atomic
from sqlte.cli import console, options
from sqlte.cli.settings import Settings, with_settings
from sqlte.encoder import DEFAULT_GRID
from sqlte.errors import Error, first_line
from sqlte.inputs import File, suffix
from sqlte.spec import Spec, rules, values
from sqlte.sql.macros import macros


@click.command()
@with_settings
@options.output(options.RESULT)
@options.data
def encode(data: File, settings: Settings, output: str | None) -> None:
    """Add leak-free encodings to every row.

    DATA is a CSV, Parquet, JSON Lines or DuckDB file, a pattern in quotes, a folder of Parquet files, or - for a pipe.

    \b
    Examples:
      sqlte encode clicks.csv --target clicked --feature zip --feature zip,device -o encoded.parquet
      sqlte encode clicks.csv --target clicked --feature zip --key user_id --smoothing auto
      sqlte encode clicks.csv --target clicked --feature zip --time shown_at --delay 1h
    """
    query = settings.encoder().encode(options.given(data))
    console.summarise(console.deliver(query.write, output, settings.path))


@click.command()
@with_settings
@click.option("--model", metavar="FILE", help="Take the mappings from a stored model, in place of DATA and settings.")
@options.output("A file or, with several features, a folder (default: standard output).")
@click.option(
    "--format", "ending", type=click.Choice(["csv", "parquet", "json", "jsonl"]), help="For a folder's files."
)
@options.data
def mapping(data: File, settings: Settings, model: str | None, output: str | None, ending: str | None) -> None:
    """List each category's value, from all training rows.

    A mapping is for scoring new rows. Joined to its own training rows it leaks their labels: use encode for those.

    \b
    Examples:
      sqlte mapping clicks.csv --target clicked --feature zip
      sqlte mapping clicks.csv --spec spec.yml -o mappings --format parquet
    """
    if model:
        from sqlte.model import Model

        if data != File(None) or settings.path or set(settings.flags) - {"features"}:
            raise Error("holds its own data and settings; give at most --feature with it", "--model")
        loaded = Model.load(model)
        spec = _only(loaded.spec, settings.flags.get("features"))

        def write(paths: Mapping[str, str]) -> Any:
            for name, path in paths.items():
                loaded.export(path, name)

    else:
        from sqlte.run import job

        spec = settings.encoder().spec

        def write(paths: Mapping[str, str]) -> Any:
            return job.write_mappings(spec, options.given(data), paths)

    if len(spec.features) == 1 and not ending and not (output and os.path.isdir(output)):
        result = console.deliver(lambda path: write({spec.features[0].name: path}), output, settings.path, model)
    else:
        with console.progress():
            result = write(_in_folder(spec, output, ending or "csv"))
    if not model:
        console.summarise(result)


def _only(spec: Spec, wanted: list[Any] | None) -> Spec:
    return replace(spec, features=tuple(rules.find_feature(spec, each) for each in wanted)) if wanted else spec


def _in_folder(spec: Spec, folder: str | None, ending: str) -> dict[str, str]:
    if not folder or (suffix(folder) and not os.path.isdir(folder)):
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
@options.output("Also write the losses to a .csv, .parquet or .json file, or with - as CSV in place of the table.")
@options.data
def tune(
    data: File, settings: Settings, grid: Any, report: str | None, write_spec: str | None, output: str | None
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

    encoder, inputs = settings.encoder(), job.input_paths(options.given(data))
    paths = list(filter(None, (report, write_spec, None if output == "-" else output)))
    if len(set(map(os.path.realpath, paths))) < len(paths):
        raise Error("--report, --write-spec and -o each need a file of their own")
    for path in paths:
        atomic.check_writable(path, filter(None, [*inputs, None if path == write_spec else settings.path]))
    with console.progress():
        found = study.study(encoder.spec, data, values.grid(grid or DEFAULT_GRID), profiled=bool(report))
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
@click.option("--connect", metavar="FILE.py:FUNCTION", help="Check the table DATA on the connection that this returns.")
@click.option("--dialect", metavar="NAME", help="The connection's SQL, if its driver does not tell.")
@click.option(
    "--encoded", metavar="TABLE", help="With --connect: check this table, such as a dbt model, not a new run."
)
@options.data
def check(data: File, settings: Settings, connect: str | None, dialect: str | None, encoded: str | None) -> None:
    """Compare the SQL with the Python reference, and test for leaks.

    Exits with 1 if a row is lost, differs, or moves when labels that it may not see are changed.

    \b
    Examples:
      sqlte check clicks.csv --spec spec.yml
      sqlte check events --spec spec.yml --connect warehouse.py:connect
    """
    from sqlte import parity

    spec, source = settings.encoder().spec, options.given(data)
    if connect and data not in (File(data.path), File(None, query=data.query)):
        raise Error("takes a table's name or --query, and no option for reading files", "--connect")
    table = {"query": data.query} if data.query else data.path
    with console.progress():
        report = parity.check(spec, table if connect else source, connect and _connection(connect), dialect, encoded)
    click.echo(report)
    sys.exit(1 if report.problems else 0)


def _connection(factory: str) -> Any:
    path, _, function = factory.rpartition(":")
    try:
        return runpy.run_path(path)[function]()
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise Error(
            f"{factory} gave no connection ({cause}); name a function, as in db.py:connect", "--connect"
        ) from None
