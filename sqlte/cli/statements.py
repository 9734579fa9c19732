"""Commands that write SQL and run nothing."""

import sys
from typing import Any

import click

from sqlte import passwords, selftest
from sqlte.cli.runs import grid_option
from sqlte.cli.settings import Settings, split, with_settings
from sqlte.errors import Error
from sqlte.spec.table import DEFAULT_GRID
from sqlte.sql.dialects import DIALECTS

_TAKES = {
    "encode": {"into"},
    "mapping": {"into", "model", "only"},
    "tune": {"into", "grid"},
    "fit": {"model", "batch"},
    "update": {"model", "batch"},
    "apply": {"into", "model", "train", "model_file"},
    "selftest": set(),
}
_DIALECT_HELP = f"One of {', '.join(DIALECTS)} (default duckdb)."


@click.command()
@click.argument("command", type=click.Choice(list(_TAKES)))
@click.argument("table", required=False)
@click.option("--dialect", default="duckdb", metavar="NAME", help=_DIALECT_HELP)
@click.option("--query", metavar="SQL", help="Read this query's rows, in place of TABLE.")
@click.option("--into", metavar="TABLE", help="Make it a CREATE TABLE.")
@click.option("--only", metavar="FEATURE", help="mapping: which of the spec's features.")
@click.option("--model", metavar="NAME", help="fit, update, apply, mapping: what the tables of sums' names start with.")
@click.option("--batch", metavar="NAME", help="fit, update: a name for these rows. Each is added only once.")
@click.option("--train", metavar="TABLE", help="apply: take the mappings from this table's rows.")
@click.option("--model-file", metavar="FILE", help="apply: carry a stored model's sums in the query.")
@grid_option
@with_settings
def sql(command: str, table: str | None, query: str | None, dialect: str, settings: Settings, **given: Any) -> None:
    """Print SQL for a warehouse. It needs no connection.

    \b
    Examples:
      sqlte sql encode analytics.events --spec spec.yml --dialect postgres
      sqlte sql mapping events --target clicked --feature zip --dialect bigquery
      sqlte sql fit events --spec spec.yml --model features.clicks --dialect snowflake
      sqlte sql apply new_events --spec spec.yml --model features.clicks --dialect snowflake
      sqlte sql selftest --dialect redshift
    """
    given = {name: value for name, value in given.items() if value is not None}
    for name in set(given) - _TAKES[command]:
        raise Error(f"sql {command} has no use for it; remove it", "--" + name.replace("_", "-"))
    if passwords.is_url(table) or passwords.is_url(given.get("train")) or passwords.is_url(given.get("into")):
        raise Error("expected a table's name, got a URL; sql prints a query, and needs no connection", "TABLE")
    reads = command != "selftest" and not (command == "mapping" and "model" in given)
    if bool(table) + bool(query) != reads:
        raise Error(f"sql {command} takes {'a table or --query' if reads else 'no table here'}", "TABLE")
    if settings and (command == "selftest" or "model_file" in given):
        raise Error("has settings of its own; give none", "--model-file" if given else "sql selftest")
    click.echo(_statement(command, {"query": query} if query else table, dialect, settings, given))


def _statement(command: str, table: Any, dialect: str, settings: Settings, given: dict[str, Any]) -> str:
    if command == "selftest":
        return selftest.sql(dialect)
    if command == "apply" and len({"model", "train", "model_file"} & set(given)) != 1:
        raise Error("sql apply takes its mappings from one of --model, --train and --model-file")
    if "model_file" in given:
        from sqlte.model import Model

        return Model.load(given["model_file"]).sql(table, dialect, given.get("into"))
    encoder = settings.encoder()
    only = split(given["only"]) if "only" in given else None
    if command in ("fit", "update"):
        for name in {"model", "batch" if command == "update" else "model"} - set(given):
            raise Error(f"missing; sql {command} needs it", f"--{name}")
        statements = getattr(encoder.store(given["model"]), command)(table, given.get("batch", "fit"))
        return str(statements.sql(dialect))
    if "model" in given:
        store = encoder.store(given["model"])
        query = store.apply(table) if command == "apply" else store.mapping(only)
    else:
        arguments = {"mapping": [only], "tune": [given.get("grid", DEFAULT_GRID)], "apply": [given.get("train")]}
        query = getattr(encoder, command)(table, *arguments.get(command, []))
    return query.sql(dialect, given.get("into"))


@click.command()
@click.option("-o", "--output", metavar="FOLDER", required=True, help="A folder under the project's models.")
@click.option("--ref", metavar="MODEL", help="The model or seed to encode.")
@click.option("--source", metavar="SOURCE.TABLE", help="The source to encode, in place of --ref.")
@click.option("--dialect", metavar="NAME", help=_DIALECT_HELP)
@click.option("--name", metavar="NAME", help="What the models' names start with (default: the input's name).")
@click.option("--score", metavar="MODEL", help="Also write a model that scores this one's rows.")
@click.option("--package-tests", is_flag=True, default=None, help="Add the tests of the sqlte dbt package.")
@click.option("--check", is_flag=True, help="Write nothing; exit 1 with a diff if the files are not up to date.")
@with_settings
def dbt(settings: Settings, output: str, check: bool, **flags: Any) -> None:
    """Write dbt models in plain SQL, with a schema.yml.

    The options from --ref to --package-tests may also stand in the spec, under `dbt:`.

    \b
    Examples:
      sqlte dbt --spec spec.yml --ref events --dialect postgres -o models/features
      sqlte dbt --spec spec.yml --ref events --dialect postgres -o models/features --check
    """
    from sqlte.dbt import folder, models
    from sqlte.spec.file import SpecFile

    block = SpecFile(settings.path).settings.get("dbt") if settings.path else None
    project = models.Project.parse(block, {name: value for name, value in flags.items() if value is not None})
    files = models.files(settings.encoder(), project)
    if not check:
        click.echo("\n".join(folder.write(output, project.name, files)), err=True)
    elif difference := folder.difference(output, project.name, files):
        click.echo(difference, nl=False)
        sys.exit(1)
