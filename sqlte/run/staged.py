"""Creating a table in stages, and leaving none of them behind."""

import secrets

from sqlte.run.binding import Binding
from sqlte.run.database import Database
from sqlte.sql import stages
from sqlte.sql.plan import Plan


def create(database: Database, binding: Binding, macro: str, plan: Plan) -> None:
    plan = plan | {"prefix": f"sqlte_{secrets.token_hex(3)}"}  # apart from other runs, and from the user's tables
    if (key := database.dialect.integer_key) and macro != "apply":
        for column in plan["columns"]:
            if binding.source.kind(column["sql"], "features") == "integer":
                column["key"] = key
    script = stages.script(macro, plan, database.dialect, binding.source.columns)
    try:
        database.execute(script.statements)
    finally:
        database.discard(script.drops)
