"""A query in stages: its steps as tables, and one statement that joins them back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlglot

from sqlte.sql import text
from sqlte.sql.dialects import Dialect
from sqlte.sql.macros import macros
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_INDEXED = 8  # columns at most; MySQL limits their number and their width
_REPEATED = 20  # categories at most


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    select: str
    steps: str = ""  # the WITH before it
    joined_by: Sequence[str] = ()
    reopened: bool = False  # whether one statement may mention it twice


@dataclass
class Script:
    """`drops` undo what the `statements` before the last have made."""

    statements: list[str] = field(default_factory=list)
    drops: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "\n".join([*(f"{sql};\n" for sql in self.statements), *(f"{sql};" for sql in self.drops)]).rstrip()


def split(macro: str, plan: Plan, name: str, columns: Sequence[str] = ()) -> tuple[list[Table], str]:
    """The tables to make, in order, and the statement that reads them.

    In the template `name`, {0} stands for a step's name. `columns` are those of the scored rows, if they are known.
    """
    first: list[Table] = []
    if macro == "encode" or (macro == "apply" and plan.get("scored_time")):
        copy, plan = _copied(macro, plan, name, columns)
        first.append(copy)
    found = rendered(macro, plan | {"staged": name})
    tables = [
        Table(each["name"], each["comment"], each["select"], each["steps"], each["joined_by"], each["reopened"])
        for each in found["tables"]
    ]
    return first + tables, found["statement"]


def _copied(macro: str, plan: Plan, name: str, columns: Sequence[str]) -> tuple[Table, Plan]:
    """Rows that both shape the lookups and join them are copied first, or they could change between two statements."""
    prefix, selected = plan.get("prefix", "sqlte"), "t.*"
    table = name.format(f"{prefix}_copy")
    changes: Plan = {"scored": table} | ({"source": table} if macro == "encode" else {})
    if macro == "encode" and plan["key"] and columns:  # the fold can be left out again, so it is hashed only here
        selected += f",\n  {macros.fold_number(plan, plan)} AS {prefix}_fold"
        changes |= {"key": None, "fold": f"t.{prefix}_fold", "names": plan["names"] | {"fold": plan["names"]["key"]}}
        changes["kept"] = [text.quoted(plan["d"]["name"], column) for column in columns]
    select = f"SELECT\n  {selected}\nFROM {plan.get('scored', plan['source'])} AS t"
    # Reading the copy again is cheaper than making a second one, but each statement then spells out all the keys.
    if macro == "encode" and columns and plan["d"]["reopens"] and len(plan["columns"]) <= _REPEATED:
        changes["repeat_rows"] = True
    return Table(table, "the input, read once", select, reopened=macro != "encode"), plan | changes


def script(macro: str, plan: Plan, dialect: Dialect, columns: Sequence[str] = ()) -> Script:
    """Stages that need a schema stand in that of the plan's `into`, under names that no other query's have."""
    name = dialect.temporary_name
    if dialect.temporary_schema or not dialect.temporary:
        plan = {"prefix": f"sqlte_{macros.md5(macro + repr(plan))[:6]}"} | plan
        if into := plan.get("into"):
            schema = into[: sqlglot.tokenize(into, read=dialect.name)[-1].start]
            name = schema.replace("{", "{{").replace("}", "}}") + name
    tables, statement = split(macro, plan, name, columns)
    result = Script()
    for table in tables:
        temporary = dialect.temporary and (dialect.reopens or not table.reopened)
        result.statements += _making(dialect, table, dialect.temporary if temporary else dialect.create)
        result.drops.insert(0, (dialect.drop_temporary if temporary else "DROP TABLE IF EXISTS {0}").format(table.name))
    result.statements.append(statement)
    return result


def _making(dialect: Dialect, table: Table, form: str) -> list[str]:
    columns = ", ".join(table.joined_by[-_INDEXED:])
    create = macros.in_form(vars(dialect), form, table.name, table.steps, table.select)
    after = [dialect.after_stage.format(table=table.name, columns=columns)] if columns and dialect.after_stage else []
    return [f"-- {table.comment}\n{create}", *after]
