"""The command that prints SQL and runs nothing."""

from typing import Any

import click

from sqlte import selftest
from sqlte.cli.models import loaded
from sqlte.cli.runs import grid_option
from sqlte.cli.settings import Settings, split, with_settings
from sqlte.encoder import Encoder
from sqlte.errors import Error
from sqlte.query import Query
from sqlte.spec.table import DEFAULT_GRID
from sqlte.sql.dialects import DIALECTS

DIALECT_HELP = f"One of {', '.join(DIALECTS)} (default duckdb)."

_TAKES = {
    "encode": {"into", "staged"},
    "mapping": {"into", "staged", "model", "only"},
    "tune": {"into", "staged", "grid"},
    "apply": {"into", "staged", "model", "train", "model_file", "max_unseen"},
    "fit": {"model", "batch"},
    "update": {"model", "batch", "replace"},
    "drop": {"model", "batch"},
    "selftest": set(),
}
_NEEDS = {"fit": ["model"], "update": ["model", "batch"], "drop": ["model", "batch"]}


@click.command()
@click.argument("command", type=click.Choice(list(_TAKES)))
@click.argument("table", required=False)
@click.option("--dialect", default="duckdb", metavar="NAME", help=DIALECT_HELP)
@click.option("--query", metavar="SQL", help="Read this query's rows, in place of TABLE.")
@click.option("--into", metavar="TABLE", help="Make it a CREATE TABLE.")
@click.option("--staged", is_flag=True, default=None, help="With --into: a script that works in temporary tables.")
@click.option("--only", metavar="FEATURE", help="mapping: which of the spec's features.")
@click.option("--model", metavar="NAME", help="What the names of a store's tables of sums start with.")
@click.option("--batch", metavar="NAME", help="fit, update, drop: the name of a store's rows. Each is added only once.")
@click.option("--replace", is_flag=True, default=None, help="update: put these rows in place of that batch.")
@click.option("--train", metavar="TABLE", help="apply: take the mappings from this table's rows.")
@click.option("--model-file", metavar="FILE", help="apply: carry a stored model's values in the query.")
@click.option("--max-unseen", type=float, metavar="SHARE", help="apply: fail if more rows have unseen categories.")
@grid_option
@with_settings
def sql(command: str, table: str | None, query: str | None, dialect: str, settings: Settings, **given: Any) -> None:
    """Print SQL for a warehouse. It needs no connection.

    \b
    Examples:
      sqlte sql encode analytics.events --spec spec.yml --dialect postgres
      sqlte sql encode analytics.events --spec spec.yml --dialect postgres --into features.events --staged
      sqlte sql mapping events --target clicked --feature zip --dialect bigquery
      sqlte sql fit events --spec spec.yml --model features.clicks --dialect snowflake
      sqlte sql apply new_events --spec spec.yml --model features.clicks --dialect snowflake
      sqlte sql selftest --dialect redshift
    """
    given = {name: value for name, value in given.items() if value is not None}
    _check_options(command, given)
    reads = command not in ("selftest", "drop") and not (command == "mapping" and "model" in given)
    if bool(table) + bool(query) != reads:
        raise Error(f"sql {command} takes {'a table or --query' if reads else 'no table here'}", "TABLE")
    data = {"query": query} if query else table
    if command == "selftest":
        if settings:
            raise Error("has settings of its own; give none", "sql selftest")
        click.echo(selftest.sql(dialect))
    elif command in _NEEDS:
        click.echo(_script(command, settings.encoder(), data, given).sql(dialect))
    elif "model_file" in given:
        model, as_of = loaded(given["model_file"], settings)
        click.echo(model.sql(data, dialect, given.get("into"), as_of=as_of))
    else:
        found = _query(command, settings.encoder(), data, given)
        click.echo(found.sql(dialect, given.get("into"), staged="staged" in given))


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _check_options(command: str, given: dict[str, Any]) -> None:
    for name in sorted(set(given) - _TAKES[command]):
        raise Error(f"sql {command} has no use for it; remove it", _flag(name))
    for name in _NEEDS.get(command, []):
        if name not in given:
            raise Error(f"missing; sql {command} needs it", _flag(name))
    if command == "apply" and len({"model", "train", "model_file"} & set(given)) != 1:
        raise Error("sql apply takes its mappings from one of --model, --train and --model-file")
    if "max_unseen" in given and "model" not in given:
        raise Error("is for the sums of --model; remove it", "--max-unseen")
    if "staged" in given and "model_file" in given:
        raise Error("a query of --model-file has no stages; remove it", "--staged")


def _script(command: str, encoder: Encoder, data: Any, given: dict[str, Any]) -> Any:
    store = encoder.store(given["model"])
    if command == "fit":
        return store.fit(data, given.get("batch", "fit"))
    if command == "update":
        return store.update(data, given["batch"], replace="replace" in given)
    return store.drop(given["batch"])


def _query(command: str, encoder: Encoder, data: Any, given: dict[str, Any]) -> Query:
    if command == "encode":
        return encoder.encode(data)
    if command == "tune":
        return encoder.tune(data, given.get("grid", DEFAULT_GRID))
    store = encoder.store(given["model"]) if "model" in given else None
    if command == "mapping":
        only = split(given["only"]) if "only" in given else None
        return store.mapping(only) if store else encoder.mapping(data, only)
    return store.apply(data, given.get("max_unseen")) if store else encoder.apply(data, given["train"])
