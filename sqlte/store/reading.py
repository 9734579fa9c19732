"""Queries over a store's sums."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlte.query import Query
from sqlte.sql import plan, text
from sqlte.sql.dialects import Dialect
from sqlte.sql.render import from_sums, rendered
from sqlte.store.tables import Tables

if TYPE_CHECKING:
    from sqlte.run.binding import Binding


class StoredScoring(Query):
    command = macro = "apply"

    def __init__(self, tables: Tables, data: Any, max_unseen: float | None) -> None:
        super().__init__(tables.spec, data)
        self.tables, self.max_unseen = tables, max_unseen

    def _unbound(self, dialect: Dialect) -> plan.Plan:
        query = plan.unbound(self.spec, dialect, text.relation(dialect, self.data), "apply")
        reading = self._reading(query, self.tables.places(dialect))
        return from_sums(query, reading["tables"]) | {"guards": reading["guards"], "holders": reading["holders"]}

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple["Binding", plan.Plan]]:
        from sqlte.run import job
        from sqlte.run.database import Database
        from sqlte.store import seen

        job.require(connection)
        with Database(connection, dialect) as database, job.bound(self.spec, "apply", self.data, database) as binding:
            places = seen.pinned(self.tables, database, seen.places(self.tables, database, binding))
            reading = self._reading(binding.plan(), places)
            seen.ask(database, reading["checks"][1:])  # `places` has asked the first, of the settings
            yield binding, from_sums(binding.plan(typed=False), reading["tables"])

    def _reads(self, dialect: Dialect, query: plan.Plan) -> list[str]:
        return [*super()._reads(dialect, query), *self.tables.relations(dialect).values()]

    def _reading(self, query: plan.Plan, places: list[dict[str, Any]]) -> Any:
        extra = {"scored": query["source"], "max_unseen": self.max_unseen}
        return rendered("store_reading", self.tables.described(query, places, **extra))


class StoredMapping(Query):
    command, macro = "apply", "mapping"

    def __init__(self, tables: Tables, whole: Tables) -> None:
        super().__init__(plan.as_stored(tables.spec), tables.names[tables.spec.features[0].group])
        self.tables, self.whole = tables, whole

    def _unbound(self, dialect: Dialect) -> plan.Plan:
        reading = self._reading(dialect, self.tables.places(dialect))
        return self._plan(dialect, reading["tables"]) | {"guards": reading["guards"]}

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple["Binding", plan.Plan]]:
        from sqlte.run import job
        from sqlte.run.database import Database
        from sqlte.store import seen

        job.require(connection)
        with Database(connection, dialect) as database:
            reading = self._reading(database.dialect, seen.places(self.tables, database))
            seen.ask(database, reading["checks"][1:])
            with job.bound(self.spec, "apply", self.data, database) as binding:
                yield binding, self._plan(database.dialect, reading["tables"])

    def _reads(self, dialect: Dialect, query: plan.Plan) -> list[str]:
        return [*super()._reads(dialect, query), *self.tables.relations(dialect).values()]

    def _reading(self, dialect: Dialect, places: list[dict[str, Any]]) -> Any:
        return rendered("store_reading", self.tables.alone(dialect, places, siblings=self.whole.places(dialect)))

    def _plan(self, dialect: Dialect, relations: list[str]) -> plan.Plan:
        table = text.relation(dialect, self.data)
        return from_sums(plan.unbound(self.spec, dialect, table, "apply", scored_time=None), relations)
