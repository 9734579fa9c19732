"""What a run can see of a store's tables, and the checks that it asks of them."""

from collections.abc import Iterable
from typing import Any

from sqlte.errors import Error, listed, shown
from sqlte.run import job
from sqlte.run.binding import Binding
from sqlte.run.database import Database
from sqlte.run.sources.table import TableSource
from sqlte.sql.render import rendered, sums_columns
from sqlte.store.tables import Place, Tables

_SUMS = {"squares": "sqlte_within", "invalid": "sqlte_invalid"}
_MOST_NAMES = 500


def places(tables: Tables, database: Database, binding: Binding | None = None) -> list[Place]:
    """The tables with the sums that they keep, once they are known to suit the settings and the bound input."""
    found = tables.places(database.dialect)
    sources = [TableSource(database, place["title"]) for place in found]
    ask(database, [rendered("store_settings", tables.alone(database.dialect, found))])
    for place, source, features in zip(found, sources, tables.spec.groups.values(), strict=True):
        present = {name.lower() for name in source.columns}
        if missing := [name for name in sums_columns(tables.spec, features[0]) if name.lower() not in present]:
            raise Error(f"has no {listed(missing)}; use the settings that it was fitted with", source.title)
        if "sqlte_feature" in present:
            raise Error("is a dbt model of several features; read it with target_apply", source.title)
        place["sums"] = [name for name, column in _SUMS.items() if column in present]
        for column in features[0].key:
            if binding:
                job.check_same_kind(binding, column, source, source.stored(source.find(column.name, column.place)))
    return found


def pinned(tables: Tables, database: Database, found: list[Place]) -> list[Place]:
    """Without transactions, the names of the rows that count now. If few, they spare each reading a join."""
    if database.dialect.begin:
        return found
    queries = rendered("store_names", tables.alone(database.dialect, found))
    names = [sorted(name for (name,) in database.fetch(query)[1]) for query in queries]
    if not all(names) or sum(map(len, names)) > _MOST_NAMES:
        return found
    return [place | {"names": each} for place, each in zip(found, names, strict=True)]


def ask(database: Database, checks: Iterable[dict[str, Any]]) -> None:
    """Raise the refusal of the first check that finds anything (shared/store/checks.sql)."""
    for check in checks:
        found = sorted(row[0] or "" for row in database.fetch(check["found"])[1])
        for name in check["settings"]:
            for setting in found:
                if setting.startswith(f"{name} "):
                    value = setting.partition(" = ")[2] or "none"
                    raise _refusal(check | {"place": name}, value)
        if found:
            raise _refusal(check, found[0] and shown(found[0]))


def _refusal(check: dict[str, Any], value: str) -> Error:
    return Error(f"{check['problem']}{f' ({value})' if value else ''}; {check['fix']}", check["place"])
