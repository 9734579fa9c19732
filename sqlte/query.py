"""Queries that are not yet run. DuckDB and Arrow are imported only once one is."""

import os
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sqlte.errors import Error
from sqlte.inputs import FORMATS, File, as_file, is_table, suffix
from sqlte.spec import Spec
from sqlte.sql import dialects, expressions, guards, plan, stages, text
from sqlte.sql.dialects import Dialect
from sqlte.sql.render import check_mapping, render

if TYPE_CHECKING:
    from sqlte.run.binding import Binding, Summary
    from sqlte.run.database import Database


class Query:
    """Print it with `sql`, get its result with `run`, or keep the result with `create` or `write`.

    `summary` describes the rows of its last run.
    """

    command: str  # whose settings and checks apply
    macro: str
    summary: "Summary | None" = None

    def __init__(self, spec: Spec, data: Any) -> None:
        self.spec, self.data = spec, data

    def sql(self, dialect: str = "duckdb", into: str | None = None, staged: bool = False) -> str:
        """The query's text, or with `into` that of a CREATE TABLE. A table needs no connection for this.

        With `staged` it is a script, which writes its steps as tables and drops them at its end.
        """
        found = dialects.find(dialect)
        query = self._printable(found) | {"into": into and text.relation(found, into)}
        return str(stages.script(self.macro, query, found)) if staged else render(self.macro, query)

    def run(self, connection: Any = None, dialect: str | None = None) -> Any:
        """The result: for a frame the same kind of frame, on Spark a DataFrame, otherwise an Arrow table.

        With a connection, a URL or a SparkSession the query runs there; `dialect` is for drivers that do not tell.
        """
        from sqlte.run import job

        with self._bound(connection, dialect) as (binding, query):
            return self._summarised(binding, job.result(binding, self.macro, query))

    def create(
        self, connection: Any, table: str, dialect: str | None = None, replace: bool = False, staged: bool | None = None
    ) -> "Summary":
        """Keep the result as a new table on the connection, and commit. No row leaves the database.

        It works in stages where the engine gains by that, unless `staged` says otherwise.
        """
        from sqlte.run import staged as running
        from sqlte.run.database import Database

        if connection is None:
            raise Error("create needs the connection to create the table on; for a file, use write", "connection")
        with Database(connection, dialect) as database, self._bound(database, None) as (binding, query):

            def build(into: str) -> None:
                running.create(database, binding, self.macro, query | {"into": into}, staged)

            database.create(table, build, replace, self._reads(database.dialect, query))
            if self.command == "apply":  # no check scans the rows to score, so none has counted them
                counted = f"SELECT {database.dialect.count}(*) FROM {text.relation(database.dialect, table)}"
                binding.summary.rows = int(database.fetch(counted)[1][0][0])
            self.summary = binding.summary
            return self.summary

    def write(self, path: str | os.PathLike[str]) -> "Summary":
        """Write the result of a run on files as CSV, TSV, Parquet, JSON Lines or JSON, whole or not at all."""
        from sqlte.run import job

        job.check_destination(self.data, path, *self._other_inputs())
        with self._bound(None, None) as (binding, query):
            self.summary = job.write(binding, self.macro, query, path)
            return self.summary

    def _summarised(self, binding: "Binding", result: Any) -> Any:
        """Keeps the summary of a run, and returns its result."""
        self.summary = binding.summary
        if self.command == "apply":  # no check scans the rows to score, so none has counted them
            if isinstance(result, Sized):
                self.summary.rows = len(result)
            elif self.macro != "mapping":  # the result is lazy, and has a row for each of the input's
                self.summary.rows = binding.source.count()
        return result

    def _extra(self) -> dict[str, Any]:
        return {}

    def _other_inputs(self) -> list[Any]:
        return []

    def _reads(self, dialect: Dialect, query: plan.Plan) -> list[str]:
        """The relations that the result is made from: the inputs, and the tables that the settings name."""
        spec = self.spec
        settings = [*spec.categories, *(getattr(spec, role) for role in plan.ROLES), spec.as_of and spec.as_of.expr]
        tables = [parts for column in settings if column for parts in expressions.tables_in(column)]
        named = [".".join(text.quoted(dialect.name, part) for part in parts) for parts in tables]
        return [query["source"], query.get("scored", query["source"]), *named]

    def _printable(self, dialect: Dialect) -> plan.Plan:
        if is_table(self.data):
            return self._unbound(dialect)
        from sqlte.run import job

        with self._bound(None, None) as (binding, query):
            return job.self_contained(binding, query, dialect)

    def _unbound(self, dialect: Dialect) -> plan.Plan:
        return plan.unbound(self.spec, dialect, text.relation(dialect, self.data), self.command, **self._extra())

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple["Binding", plan.Plan]]:
        from sqlte.run import job

        with job.bound(self.spec, self.command, self.data, connection, dialect) as binding:
            yield binding, binding.plan(**self._extra())


class Encoding(Query):
    command = macro = "encode"


class Mapping(Query):
    command = macro = "mapping"

    def __init__(self, spec: Spec, data: Any) -> None:
        check_mapping(spec)
        super().__init__(spec, data)


class Tuning(Query):
    command = macro = "tune"

    def __init__(self, spec: Spec, data: Any, grid: tuple[float, ...]) -> None:
        super().__init__(spec, data)
        self.grid = grid

    def _extra(self) -> dict[str, Any]:
        return {"grid": self.grid}


class Scoring(Query):
    command = macro = "apply"

    def __init__(self, spec: Spec, data: Any, train: Any) -> None:
        guards.check_sides(spec, data is train or _is_same_file(data, train))
        super().__init__(spec, data)
        self.train = train

    def _other_inputs(self) -> list[Any]:
        return [self.train]

    def _printable(self, dialect: Dialect) -> plan.Plan:
        if not (is_table(self.data) and is_table(self.train)):
            raise Error("SQL for apply needs two tables or queries; for frames and files, call run or write")
        return plan.between(self.spec, dialect, text.relation(dialect, self.data), text.relation(dialect, self.train))

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple["Binding", plan.Plan]]:
        from sqlte.model import scoring
        from sqlte.run import job
        from sqlte.run.database import Database

        if connection is None and dialect in (None, "duckdb"):
            self._check_in_file()
            with scoring.between(self.spec, self.data, self.train) as bound:
                yield bound
            return
        job.require(connection)
        with (
            Database(connection, dialect) as database,
            job.bound(self.spec, "train", self.train, database) as trained,
            job.bound(trained.spec, "apply", self.data, database) as binding,
        ):
            self._check_sides(database, binding.source.relation, trained.source.relation)
            binding.require_time()
            # Where the engine keeps kinds apart that look alike here, the query's own check still tells.
            query = trained.plan(scored=binding.source.relation, scored_time=binding.scored_time, typed=False)
            for column, spelled in zip(self.spec.categories, query["columns"], strict=True):
                job.check_same_kind(binding, column, trained.source, spelled["sql"])
                spelled["scored"] = binding.categories[column]
            yield binding, query

    def _check_sides(self, database: "Database", scored: str, train: str) -> None:
        from sqlte.run.database.lineage import Lineage

        if guards.sees_all_labels(self.spec):
            lineage = Lineage(database)
            guards.check_relations(self.spec, database.dialect, scored, train, lineage.catalogs)
            guards.check_sides(self.spec, lineage.are_one(scored, train))

    def _check_in_file(self) -> None:
        """Where both sides are tables or queries of one DuckDB file."""
        from sqlte.run import duck
        from sqlte.run.database import Database
        from sqlte.run.sources import stored

        files = [file for file in map(as_file, (self.data, self.train)) if file and file.path]
        if len(files) < 2 or _real_path(files[0]) != _real_path(files[1]) or not guards.sees_all_labels(self.spec):
            return
        path = _real_path(files[0])
        if FORMATS.get(suffix(path)) == "duckdb" and os.path.isfile(path):
            with duck.workspace() as (connection, _):
                stored.attach(connection, path)
                scored, train = (stored.relation(connection, file, os.fspath(file.path or "")) for file in files)
                self._check_sides(Database(connection), scored, train)


def _real_path(file: File) -> str:
    return os.path.realpath(file.path) if file.path else ""


def _is_same_file(data: Any, train: Any) -> bool:
    files = [file for file in map(as_file, (data, train)) if file]
    return len(files) == 2 and len({(_real_path(file), file.table, file.query) for file in files}) == 1
