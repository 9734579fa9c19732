"""Opening an input, running a query on it, and delivering the result."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from sqlte import atomic
from sqlte.errors import Error, first_line, listed, shown
from sqlte.inputs import as_file, is_table
from sqlte.run import duck, findings, output
from sqlte.run.binding import Binding, Summary, wanted_columns
from sqlte.run.database import Database
from sqlte.run.sources.base import Source
from sqlte.run.sources.file import FileSource, paths_of
from sqlte.run.sources.table import TableSource
from sqlte.spec import Column, Spec, rules
from sqlte.sql import expressions, plan
from sqlte.sql.dialects import Dialect
from sqlte.sql.render import check_mapping, render, sums_columns

# Told of each connection that a run on files opens, so that the command line can show its progress.
watcher: ContextVar[Callable[[duck.Connection], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def opened(
    data: Any, wanted: Mapping[str, str], connection: Any = None, dialect: str | None = None
) -> Iterator[Source]:
    if connection is not None:
        if not isinstance(data, str) and not is_table(data):
            raise Error("frames and files run on DuckDB, with no connection; with one, name a table or a query")
        yield TableSource(Database(connection, dialect), data)
    elif dialect not in (None, "duckdb"):
        raise Error("says what a connection speaks, and there is none; pass one, or call sql()", "dialect")
    elif file := as_file(data):
        with duck.workspace(file.memory_limit) as (own, scratch):
            if watch := watcher.get():
                watch(own)
            yield FileSource(own, scratch, file, wanted)
    else:
        from sqlte.run.sources.frame import FrameSource

        with duck.session() as own:
            yield FrameSource(own, data, wanted)


@contextmanager
def bound(spec: Spec, command: str, data: Any, connection: Any = None, dialect: str | None = None) -> Iterator[Binding]:
    """The settings bound to the opened input, once its values have passed the command's checks."""
    plan.check(spec, command, stable_rows=connection is None)
    with opened(data, wanted_columns(spec, command), connection, dialect) as source:
        if command in ("encode", "apply"):
            rules.check_names(spec, source.columns)
        binding = Binding(spec, source, command)
        if command != "apply":
            findings.inspect(binding)
        yield binding


def require(connection: Any) -> None:
    if connection is None:
        raise Error("this reads tables, so it needs their connection", "connection")


def result(binding: Binding, macro: str, query: plan.Plan) -> Any:
    source = binding.source
    if macro in plan.HELD_OUT and not isinstance(source, FileSource | TableSource):
        from sqlte.run import coded

        if frame := coded.source_of(binding):
            return coded.encode(frame, query) if macro == "encode" else coded.tune(frame, query)
    if macro not in ("encode", "apply"):
        return source.result(_sorted(source, macro, render(macro, query)))
    if isinstance(source, FileSource):
        return source.result(_added(binding, macro, query).select(typed=True))
    return source.extended(lambda extra: render(macro, query | extra))


def _sorted(source: Source, macro: str, sql: str) -> str:
    if source.dialect.name != "duckdb":
        return sql
    return f"SELECT * FROM ({sql}) ORDER BY {'feature, method, smoothing' if macro == 'tune' else 'ALL'}"


def _added(binding: Binding, macro: str, query: plan.Plan) -> output.Added:
    source, spec = binding.source, binding.spec
    assert isinstance(source, FileSource)
    keys = [*spec.categories, *([spec.key] if spec.key and "key" in binding.roles else [])]
    as_text = [source.find(name, "") for column in keys if (name := expressions.sole_name(column))]
    # Reading the file again for each feature halves the memory, unless that would repeat a SHA-256 or a numbering.
    rescan = source.has_positions and not (spec.key and spec.key_type == "text")
    return output.Added(source, render(macro, query | {"row": source.row, "rescan": rescan}), spec.outputs(), as_text)


def input_paths(data: Any) -> list[str]:
    if not (file := as_file(data)):
        raise Error("write is for runs on files; for a frame, use the result's own methods")
    quoted = re.findall(r"'([^']+)'", file.query or "")  # a query may name files itself
    return quoted + ([] if file.path is None else paths_of(os.fspath(file.path)))


def check_destination(data: Any, path: str | os.PathLike[str]) -> None:
    atomic.check_writable(path, input_paths(data))
    output.options(os.fspath(path))


def write(binding: Binding, macro: str, query: plan.Plan, path: str | os.PathLike[str]) -> Summary:
    source, summary, spec = binding.source, binding.summary, binding.spec
    assert isinstance(source, FileSource)
    if macro in ("encode", "apply"):
        added = _added(binding, macro, query | {"flag_unseen": True})
        unseen = {each.name: f"sqlte_unseen_{i}" for i, each in enumerate(spec.features, 1) if macro == "apply"}
        valueless = " OR ".join(f"{duck.name(spec.outputs(feature)[0])} IS NULL" for feature in spec.features)
        summary.rows, summary.without_value, *counts = added.count(["TRUE", valueless, *unseen.values()])
        summary.unseen = dict(zip(unseen, counts, strict=True))
        sql = added.select(output.keeps_types(os.fspath(path)))
    else:
        sql = _sorted(source, macro, render(macro, query))
    if macro != "apply" and not summary.categories:
        findings.count_categories(binding)
    output.copy(source.connection, sql, path)
    return summary


def write_mappings(spec: Spec, data: Any, paths: Mapping[str, str]) -> Summary:
    """Each feature's mapping to its own path, on one reading of the input."""
    for feature in spec.features:
        check_mapping(plan.narrowed(spec, feature))
        check_destination(data, paths[feature.name])
    with bound(spec, "mapping", data) as binding:
        for feature in spec.features:
            write(binding, "mapping", binding.plan(feature), paths[feature.name])
        return binding.summary


def write_table(table: Any, path: str) -> None:
    with duck.session() as connection:
        connection.register("sqlte_result", table)
        output.copy(connection, "FROM sqlte_result", path)


def execute(binding: Binding, statements: Sequence[str]) -> None:
    assert isinstance(binding.source, TableSource)
    try:
        binding.source.database.execute(statements)
    except Exception as error:
        raise Error(f"the database refused to write: {first_line(error)}") from error


def self_contained(binding: Binding, query: plan.Plan, dialect: Dialect) -> plan.Plan:
    """A plan whose SQL reads the files by itself, in any DuckDB session."""
    source = binding.source
    if not isinstance(source, FileSource) or dialect.name != "duckdb":
        raise Error(f"SQL for {dialect.name} needs a table to read, not {source.title}; give a table's name")
    if len(source.readers) != (len(source.paths) if source.csvs else 1):
        raise Error("plain SQL cannot read it as it is saved; give a table's name, or a plain CSV file", source.title)
    numbered = source.numbered(f"({' UNION ALL BY NAME '.join(source.readers)})")
    return query | {"source": numbered, "scored": numbered, "order": source.row_name}


def check_same_kind(binding: Binding, column: Column, trained: Source, sql: str) -> None:
    """A warehouse would match values of different types by rules of its own, or silently not at all."""
    kinds = trained.kind(sql, column.place), binding.source.kind(binding.categories[column], column.place)
    if kinds[0] != kinds[1] and "null" not in kinds:
        problem = f"{shown(column.name)} is {kinds[0]} in {trained.title} but {kinds[1]} in {binding.source.title}"
        raise Error(f"{problem}; cast it to one type", column.place)


def stored_tables(binding: Binding, names: Sequence[str]) -> list[TableSource]:
    """Each feature's table of sums, whose keys must be of the input's types."""
    assert isinstance(binding.source, TableSource)
    tables = [TableSource(binding.source.database, name) for name in names]
    for feature, table in zip(binding.spec.features, tables, strict=True):
        wanted = sums_columns(binding.spec, feature)
        if missing := {name.lower() for name in wanted} - {name.lower() for name in table.columns}:
            raise Error(f"has no {listed(sorted(missing))}; use the settings that it was fitted with", table.title)
        for column in feature.key:
            check_same_kind(binding, column, table, table.stored(table.find(column.name, column.place)))
    return tables
