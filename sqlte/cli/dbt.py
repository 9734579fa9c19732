"""The command that writes dbt models."""

import sys
from typing import Any

import click

from sqlte.cli.settings import Settings, with_settings
from sqlte.cli.sql import DIALECT_HELP


@click.command()
@click.option("-o", "--output", metavar="FOLDER", required=True, help="A folder under the project's models.")
@click.option("--ref", metavar="MODEL", help="The model or seed to encode.")
@click.option("--source", metavar="SOURCE.TABLE", help="The source to encode, in place of --ref.")
@click.option("--dialect", metavar="NAME", help=DIALECT_HELP)
@click.option("--name", metavar="NAME", help="What the models' names start with (default: the input's name).")
@click.option("--score", metavar="MODEL", help="Also write a model that scores this one's rows.")
@click.option("--staged", is_flag=True, default=None, help="Give each feature's values a table of their own.")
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
