"""A model that lives in a warehouse, as one table of sums for each feature."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlte.errors import Error, shown
from sqlte.inputs import is_table
from sqlte.query import Query
from sqlte.spec import Spec, parse, rules, values
from sqlte.sql import dialects, plan, text
from sqlte.sql.dialects import Dialect
from sqlte.sql.render import check_mapping, from_sums, render, sums_table

if TYPE_CHECKING:
    from sqlte.run.binding import Binding


class Store:
    def __init__(self, settings: dict[str, Any], name: str) -> None:
        spec = parse(settings)
        rules.check_command(spec, "fit")
        self.spec = spec
        self.tables = [sums_table(values.text(name, "model"), spec, position) for position in range(len(spec.features))]

    def fit(self, table: Any, batch: str = "fit") -> "Statements":
        """Create the tables of sums from a table of training rows."""
        return Statements(self, "fit", _table(table), batch)

    def update(self, table: Any, batch: str) -> "Statements":
        """Add the sums of a table of new rows. The SQL adds nothing if a batch of this name is already there."""
        rules.check_command(self.spec, "update")
        return Statements(self, "update", _table(table), batch)

    def apply(self, table: Any) -> Query:
        return _FromSums("apply", self.spec, _table(table), self.tables)

    def mapping(self, feature: Any = None) -> Query:
        found = rules.find_feature(self.spec, feature)
        spec, table = plan.narrowed(self.spec, found), self.tables[self.spec.features.index(found)]
        check_mapping(spec)
        return _FromSums("mapping", spec, table, [table])


def _table(table: Any) -> Any:
    if not is_table(table):
        raise Error("a store reads tables and queries; for frames and files, use Encoder.fit")
    return table


class Statements:
    """One statement for each feature."""

    def __init__(self, store: Store, command: str, table: Any, batch: str) -> None:
        self.store, self.command, self.table = store, command, table
        self.batch = values.batch(batch)

    def sql(self, dialect: str = "duckdb") -> str:
        found, spec = dialects.find(dialect), self.store.spec
        source = text.relation(found, self.table)
        plans = [plan.unbound(plan.narrowed(spec, feature), found, source, "fit") for feature in spec.features]
        return ";\n\n".join(self._statements(found, plans)) + ";"

    def run(self, connection: Any, dialect: str | None = None) -> None:
        """Run the statements and commit. An update that stopped halfway can be run again."""
        from sqlte.run import job

        job.require(connection)
        with job.bound(self.store.spec, self.command, self.table, connection, dialect) as binding:
            found, spec = binding.source.dialect, self.store.spec
            if self.command == "update":
                tables = _stored_tables(binding, self.store.tables)
                keys = found.key.format("t.sqlte_batch"), found.key.format(text.string_literal(found.name, self.batch))
                if all(table.some("1", "{} = {}".format(*keys)) for table in tables):
                    raise Error(f"{shown(self.batch)} is already in the model; nothing was changed", "batch")
            plans = [binding.plan(feature) for feature in spec.features]
            binding.source.database.execute(self._statements(found, plans))

    def _statements(self, dialect: Dialect, plans: list[plan.Plan]) -> list[str]:
        extra = {"batch": text.string_literal(dialect.name, self.batch), "append": self.command == "update"}
        return [
            render("sums", query | extra | {"into": text.relation(dialect, table)})
            for query, table in zip(plans, self.store.tables, strict=True)
        ]


class _FromSums(Query):
    command = "apply"

    def __init__(self, macro: str, spec: Spec, data: Any, tables: list[str]) -> None:
        super().__init__(spec, data)
        self.macro, self.tables = macro, tables

    def _unbound(self, dialect: Dialect) -> plan.Plan:
        return from_sums(super()._unbound(dialect), [text.relation(dialect, table) for table in self.tables])

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple["Binding", plan.Plan]]:
        from sqlte.run import job

        job.require(connection)
        spec = self.spec if self.macro == "apply" else plan.as_stored(self.spec)
        with job.bound(spec, "apply", self.data, connection, dialect) as binding:
            tables = _stored_tables(binding, self.tables)
            yield binding, from_sums(binding.plan(), [table.relation for table in tables])


def _stored_tables(binding: "Binding", names: list[str]) -> list[Any]:
    from sqlte.run.sources.table import TableSource

    return [TableSource(binding.source.database, name) for name in names]
