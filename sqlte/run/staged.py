"""Creating a table on a connection: by one statement, or in stages of which none is left behind."""

import secrets

from sqlte.run.binding import Binding
from sqlte.run.database import Database
from sqlte.sql import stages
from sqlte.sql.plan import Plan
from sqlte.sql.render import render


def create(database: Database, binding: Binding, macro: str, plan: Plan, staged: bool | None) -> None:
    """Make the plan's `into`."""
    if macro in ("encode", "tune"):
        _key_integers(binding, plan)
    if staged is None:
        # A mapping has nothing to join back, and an update could come between two readings of stored sums.
        staged = database.dialect.prefers_stages and macro != "mapping" and not plan.get("tables")
    if not staged:
        database.execute([render(macro, plan)])
        return
    prefix = f"sqlte_{secrets.token_hex(3)}"  # apart from other runs, and from the user's tables
    script = stages.script(macro, plan | {"prefix": prefix}, database.dialect, binding.source.columns)
    try:
        database.execute(script.statements)
    finally:
        database.discard(script.drops)


def _key_integers(binding: Binding, plan: Plan) -> None:
    """A column that is known to hold integers needs no key that suits every type."""
    if key := binding.source.dialect.integer_key:
        for column in plan["columns"]:
            if binding.source.kind(column["sql"], "features") == "integer":
                column["key"] = key
