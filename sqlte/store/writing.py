"""Scripts that change a store."""

import secrets
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from sqlte.errors import Error, listed
from sqlte.sql import dialects, plan, text
from sqlte.sql.dialects import Dialect
from sqlte.sql.render import render, rendered
from sqlte.store.tables import Tables

if TYPE_CHECKING:
    from sqlte.run.database import Database

Script = list[dict[str, Any]]  # as shared/store/writing.sql describes it


class Statements(ABC):
    """Print them with `sql`, or `run` them."""

    def __init__(self, tables: Tables, data: Any, batch: str) -> None:
        self.tables, self.data, self.batch = tables, data, batch

    def sql(self, dialect: str = "duckdb") -> str:
        """A script, for a client that stops at the first error."""
        return ";\n\n".join(self._printed(dialects.find(dialect))) + ";"

    def run(self, connection: Any, dialect: str | None = None) -> None:
        """Run them and commit."""
        from sqlte.run import job
        from sqlte.run.database import Database
        from sqlte.store import seen

        job.require(connection)
        with Database(connection, dialect) as database:
            script = self._bound(database)
            with database.transaction():
                for step in script:
                    if "check" in step:
                        seen.ask(database, [step["check"]])
                    else:
                        database.execute([step["sql"]])

    @abstractmethod
    def _printed(self, dialect: Dialect) -> list[str]: ...

    @abstractmethod
    def _bound(self, database: "Database") -> Script: ...

    def _fields(self, dialect: Dialect, running: bool) -> dict[str, Any]:
        return {"batch": text.string_literal(dialect.name, self.batch), "running": running, "attempt": None}

    def _unbound(self, dialect: Dialect, command: str) -> plan.Plan:
        places, fields = self.tables.places(dialect), self._fields(dialect, running=False)
        if self.data is None:
            return self.tables.alone(dialect, places, **fields)
        query = plan.unbound(self.tables.spec, dialect, text.relation(dialect, self.data), command)
        return self.tables.described(query, places, **fields)


class Fit(Statements):
    def _printed(self, dialect: Dialect) -> list[str]:
        return [step["sql"] for step in rendered("store_fit", self._unbound(dialect, "fit"))]

    def _bound(self, database: "Database") -> Script:
        from sqlte.run import job

        places = [
            place | {"missing": not database.exists(place["relation"])}
            for place in self.tables.places(database.dialect)
        ]
        if not any(place["missing"] for place in places):
            names = listed(place["title"] for place in places)
            raise Error(f"every table of the store already exists ({names}); update it, or drop them first", "fit")
        with job.bound(self.tables.spec, "fit", self.data, database) as binding:
            query = self.tables.described(binding.plan(), places, **self._fields(database.dialect, running=True))
        return list(rendered("store_fit", query))


class Change(Statements):
    """`action` is add, replace or drop; the last has no `data`."""

    def __init__(self, tables: Tables, data: Any, batch: str, action: str) -> None:
        super().__init__(tables, data, batch)
        self.action = action

    def _printed(self, dialect: Dialect) -> list[str]:
        script = rendered("store_change", self._unbound(dialect, "update") | {"action": self.action})
        statements = [step["sql"] for step in script]
        return [dialect.begin, *statements, "COMMIT"] if dialect.begin else statements

    def _bound(self, database: "Database") -> Script:
        from sqlte.run import job
        from sqlte.store import seen

        fields = self._fields(database.dialect, running=True) | {"action": self.action}
        if self.data is None:
            query = self.tables.alone(database.dialect, seen.places(self.tables, database), **fields)
        else:
            with job.bound(self.tables.spec, "update", self.data, database) as binding:
                query = self.tables.described(binding.plan(), seen.places(self.tables, database, binding), **fields)
        if not database.dialect.begin:
            [(last,)] = database.fetch(render("last_attempt", query))[1]
            query["attempt"] = int(last) + 1 + secrets.randbelow(100_000)  # so that two runs at once draw two numbers
        return list(rendered("store_change", query))
