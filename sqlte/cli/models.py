"""Commands for stored models."""

from functools import partial

import click

from sqlte import atomic
from sqlte.cli import console, options
from sqlte.cli.settings import Settings, with_settings
from sqlte.inputs import File

_model = click.option("--model", metavar="FILE", required=True, help="A model that fit wrote.")
_batch = click.option("--batch", metavar="NAME", help="A name for these rows. A model takes each name only once.")


@click.command()
@with_settings
@click.option("-o", "--output", metavar="FILE", required=True, help="The model file to write.")
@_batch
@options.data
def fit(data: File, settings: Settings, output: str, batch: str | None) -> None:
    """Store a model, for scoring new rows.

    \b
    Examples:
      sqlte fit clicks.csv --spec spec.yml -o model.duckdb
    """
    from sqlte.model import storage
    from sqlte.run import job

    encoder = settings.encoder()
    atomic.check_writable(output, filter(None, [*job.input_paths(options.given(data)), settings.path]))
    storage.check_replaceable(output)
    with console.progress():
        model = encoder.fit(data, batch)
        model.save(output)
    console.summarise(model.summary)


@click.command()
@_model
@options.output(options.RESULT)
@options.data
def apply(data: File, model: str, output: str | None) -> None:
    """Score new rows with a stored model. They need no target.

    \b
    Examples:
      sqlte apply new_clicks.csv --model model.duckdb -o scored.csv
    """
    from sqlte.model import Model

    console.summarise(console.deliver(partial(Model.load(model).write, options.given(data)), output, model))


@click.command()
@_model
@_batch
@click.option("--replace", is_flag=True, help="Put these rows in place of the batch of this name.")
@options.data
def update(data: File, model: str, batch: str | None, replace: bool) -> None:
    """Add new rows to a stored model.

    A batch is refused if its name or, without a name, its content is already in the model.

    \b
    Examples:
      sqlte update new_clicks.csv --model model.duckdb --batch 2024-04-01
    """
    from sqlte.model import Model

    with console.progress():
        updated = Model.load(model).update(options.given(data), batch, replace)
        updated.save(model)
    console.summarise(updated.summary)


@click.command()
@_model
@click.option("--batch", metavar="NAME", required=True, help="The batch to take out.")
def drop(model: str, batch: str) -> None:
    """Take a batch out of a stored model.

    \b
    Examples:
      sqlte drop --model model.duckdb --batch 2024-04-01
    """
    from sqlte.model import Model

    remaining = Model.load(model).drop(batch)
    remaining.save(model)
    click.echo(f"{sum(each.rows for each in remaining.batches):,} rows remain", err=True)
