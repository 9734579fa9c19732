"""Commands for stored models."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from sqlte import atomic
from sqlte.cli import console, options
from sqlte.cli.options import Destination, Input
from sqlte.cli.settings import Settings, with_settings
from sqlte.errors import Error
from sqlte.inputs import FORMATS, File, suffix

if TYPE_CHECKING:
    from sqlte.model import Model

_model = click.option("--model", metavar="FILE", required=True, help="A model that fit wrote.")
_batch = click.option("--batch", metavar="NAME", help="A name for these rows. A model takes each name only once.")


def loaded(path: str, settings: Settings) -> tuple["Model", Any]:
    """A model under the command's settings, and the time to score it as of, if one is given.

    A spec with a target is whole, and takes the place of the model's settings. Any other changes only what it names.
    """
    from sqlte.model import Model, rescoring
    from sqlte.spec.file import SpecFile

    model, changes = Model.load(path), dict(settings.flags)
    as_of = changes.pop("as_of", None)
    if not settings.path:
        return model.with_settings(**changes) if changes else model, as_of
    file = SpecFile(settings.path)
    written = {name: value for name, value in file.settings.items() if name not in ("dbt", *rescoring.OF_FOLDS)}
    removed = dict.fromkeys(model.settings) if "target" in written else {}
    with file.located(settings.flags):
        return model.with_settings(**removed | written | changes), as_of


@click.command()
@with_settings
@click.option("-o", "--output", metavar="FILE", required=True, help="The model file to write.")
@_batch
@options.source
def fit(source: Input, settings: Settings, output: str, batch: str | None) -> None:
    """Store a model, for scoring new rows. With --connect, only the sums leave the database.

    \b
    Examples:
      sqlte fit clicks.csv --spec spec.yml -o model.duckdb
    """
    from sqlte.model import storage

    encoder = settings.encoder()
    atomic.check_writable(output, filter(None, [*source.paths, settings.path]))
    storage.check_replaceable(output)
    with console.progress():
        model = encoder.fit(source.data, batch, connection=source.connection)
        model.save(output)
    console.summarise(model.summary)


@click.command()
@click.option("--model", metavar="FILE", help="A model that fit wrote. Settings beside it rescore its sums.")
@click.option("--train", metavar="FILE|TABLE", help="Score from these training rows and the settings, with no model.")
@click.option("--max-unseen", type=float, metavar="SHARE", help="Refuse the rows if more have an unseen category.")
@with_settings
@options.source
@options.destination()
def apply(
    source: Input,
    destination: Destination,
    settings: Settings,
    model: str | None,
    train: str | None,
    max_unseen: float | None,
) -> None:
    """Score new rows with a stored model, or from training rows. They need no target.

    \b
    Examples:
      sqlte apply new_clicks.csv --model model.duckdb -o scored.csv
      sqlte apply new_clicks.csv --model model.duckdb --smoothing 50 --max-unseen 0.5
      sqlte apply new_clicks.csv --train clicks.csv --target clicked --feature zip
    """
    if model is not None and train is None:
        found, as_of = loaded(model, settings)
        query = found.query(source.data, source.connect is not None, as_of, max_unseen)
    elif train is not None and model is None:
        if max_unseen is not None:
            raise Error("needs a model; fit one, and give it with --model", "--max-unseen")
        query = settings.encoder().apply(source.data, _training_rows(source, train))
    else:
        raise Error("apply takes its values from one of --model and --train")
    console.deliver_query(query, source, destination, model, settings.path)


def _training_rows(source: Input, train: str) -> File | str:
    """A table where DATA's is, or a file. One of DATA's format is read with DATA's options."""
    if source.connect is not None:
        return train
    file, formats = source.file, [FORMATS.get(suffix(str(path)), "csv") for path in (source.file.path, train)]
    if formats[0] == "duckdb" and not os.path.exists(train) and suffix(train) not in FORMATS:
        return replace(file, table=train, query=None)
    if formats[0] == formats[1] and not os.path.isdir(train):
        return replace(file, path=train, table=None, query=None)
    return File(train, memory_limit=file.memory_limit)


@click.command()
@_model
@_batch
@click.option("--replace", "replacing", is_flag=True, help="Put these rows in place of the batch of this name.")
@options.source
def update(source: Input, model: str, batch: str | None, replacing: bool) -> None:
    """Add new rows to a stored model.

    A batch is refused if its name or, without a name, its content is already in the model.

    \b
    Examples:
      sqlte update new_clicks.csv --model model.duckdb --batch 2024-04-01
    """
    from sqlte.model import Model

    with console.progress():
        updated = Model.load(model).update(source.data, batch, replacing, connection=source.connection)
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
