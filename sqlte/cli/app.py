"""The command group, and the one place where errors become exit codes."""

import atexit
import gc
import os
import signal
import sys
from typing import Any

import click

from sqlte import passwords
from sqlte.cli import dbt, models, runs, sql, suggest
from sqlte.errors import Error


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # it may quote any argument
            raise click.UsageError(passwords.hidden(error.format_message()), error.ctx) from None
        except Error as error:
            click.echo(f"Error: {passwords.hidden(str(error))}", err=True)
            ctx.exit(2)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
            ctx.exit(141)
        except OSError as error:
            click.echo(passwords.hidden(f"Error: {error.filename or 'cannot write'}: {error.strerror}"), err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sqlte")
def cli() -> None:
    """Leak-free smoothed target encoding, compiled to SQL.

    \b
    Examples:
      sqlte encode clicks.csv --target clicked --feature zip -o encoded.parquet
      sqlte sql encode analytics.events --spec spec.yml --dialect snowflake
    """


for command in (
    *(suggest.suggest, runs.encode, runs.mapping, runs.tune, runs.check),
    *(models.fit, models.apply, models.update, models.drop),
    *(sql.sql, dbt.dbt),
):
    cli.add_command(command)


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which takes as long as a small run. Files never need it."""

    @staticmethod
    def find_spec(name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the command line does without pandas", name=name)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts and scratch files are removed
    if not any(argument.startswith("--connect") for argument in sys.argv):
        sys.meta_path.insert(0, _WithoutPandas)
    gc.set_threshold(200_000)  # importing the libraries makes no garbage, but many objects to search for it
    atexit.register(gc.freeze)
    cli(prog_name="sqlte")
