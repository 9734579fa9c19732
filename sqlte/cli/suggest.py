"""The command that chooses features."""

import os
import sys
from contextlib import nullcontext
from functools import partial

import click

from sqlte import atomic
from sqlte.cli import options
from sqlte.cli.settings import Settings, with_settings
from sqlte.errors import Error


@click.command()
@options.source
@click.option("--column", "columns", multiple=True, metavar="COLUMN", help="A candidate. Repeat it for more.")
@click.option("--exclude", multiple=True, metavar="COLUMN", help="A column not to try. Repeat it for more.")
@click.option("--max-features", type=int, default=40, metavar="N", help="Choose at most so many (default 40).")
@options.output("The spec to write (default: standard output).")
@click.option("--report", metavar="FILE", help="Also write what was chosen and left out, as one HTML file.")
@with_settings
def suggest(
    source: options.Input,
    settings: Settings,
    columns: tuple[str, ...],
    exclude: tuple[str, ...],
    max_features: int,
    output: str | None,
    report: str | None,
) -> None:
    """Choose features by held-out gain, and write their spec.

    It tries every text, boolean and integer column that no setting uses, their interactions and counts, and with --time
    windows and half-lives. With --method woe it makes a scorecard. Exits with 1, and writes no spec, if nothing gains.

    \b
    Examples:
      sqlte suggest clicks.csv --target clicked -o suggested.yml --report report.html
      sqlte suggest clicks.csv --target clicked --method woe --exclude user_id
    """
    from sqlte.spec.file import SpecFile
    from sqlte.suggesting import entry, suggestion

    output = None if output == "-" else output
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise Error("-o and --report each need a file of their own")
    for path in filter(None, (output, report)):
        atomic.check_writable(path, filter(None, [*source.paths, settings.path]))

    file = SpecFile(settings.path) if settings.path else None
    inherited = (
        {name: value for name, value in file.settings.items() if name not in ("features", "dbt")} if file else {}
    )
    say = partial(click.echo, err=True)
    with file.located(settings.flags) if file else nullcontext():
        given = inherited | settings.flags
        ranking = entry.rank(source.data, given, columns or None, exclude, max_features, source.connection, None, say)

    if report:
        atomic.write_text(report, suggestion.html(ranking))
    say(suggestion.table(ranking))
    say(f"{ranking.title}: {ranking.verdict}")
    if not ranking.chosen:
        sys.exit(1)
    spec = suggestion.Suggestion(ranking).to_yaml()
    if output:
        atomic.write_text(output, spec)
    else:
        click.echo(spec, nl=False)
