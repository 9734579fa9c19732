"""Opening an input, running a query on it, and delivering the result."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte import atomic
from sqlte.errors import Error, shown
from sqlte.inputs import as_file, is_table
from sqlte.run import coded, duck, findings, output, scored, swept, tallied, wide
from sqlte.run.arrays import codes
from sqlte.run.binding import Binding, Summary, wanted_columns
from sqlte.run.database import Database
from sqlte.run.progress import watcher
from sqlte.run.sources.base import NUMBERS, Source
from sqlte.run.sources.file import FileSource
from sqlte.run.sources.paths import paths_of
from sqlte.run.sources.table import TableSource
from sqlte.spec import Column, Spec, rules
from sqlte.sql import expressions, plan
from sqlte.sql.dialects import Dialect
from sqlte.sql.render import check_mapping, render


@contextmanager
def opened(
    data: Any,
    wanted: Mapping[str, str],
    connection: Any = None,
    dialect: str | None = None,
    optional: Iterable[str] = (),
) -> Iterator[Source]:
    """The input must have the `wanted` columns, and may have the `optional` ones."""
    watch = watcher.get() or (lambda _: None)
    if connection is not None:
        if not isinstance(data, str) and not is_table(data):
            raise Error("frames and files run on DuckDB, with no connection; with one, name a table or a query")
        with Database(connection, dialect) as database:
            yield TableSource(database, data)
    elif dialect not in (None, "duckdb"):
        raise Error("says what a connection speaks, and there is none; pass one, or call sql()", "dialect")
    elif file := as_file(data):
        with duck.workspace(file.memory_limit) as (own, scratch):
            watch(own)
            yield FileSource(own, scratch, file, wanted)
    else:
        from sqlte.run.sources.frame import FrameSource

        with duck.session() as own:
            watch(own)
            yield FrameSource(own, data, [*wanted, *optional])


@contextmanager
def bound(spec: Spec, command: str, data: Any, connection: Any = None, dialect: str | None = None) -> Iterator[Binding]:
    """The settings bound to the opened input, once its values have passed the command's checks.

    `apply` binds rows to score, and `train` the training rows to score them with.
    """
    plan.check(spec, command, stable_rows=connection is None)
    times = expressions.names_in(spec.time) if spec.time else ()
    with opened(data, wanted_columns(spec, command), connection, dialect, times) as source:
        if command in ("encode", "apply"):
            rules.check_names(spec, source.columns)
        binding = Binding(spec, source, command)
        source.check_options()
        findings.inspect(binding)
        yield binding


def require(connection: Any) -> None:
    if connection is None:
        raise Error("this reads tables, so it needs their connection", "connection")


def result(binding: Binding, macro: str, query: plan.Plan) -> Any:
    source = binding.source
    if macro == "tune" and coded.suits_tuning(binding):
        return source.native(coded.tune(binding, query))
    if (added := _in_memory(binding, macro, query)) is not None:
        return source.beside(added)
    if macro in ("encode", "apply"):
        return source.extended(lambda extra: render(macro, query | extra))
    return source.result(_sorted(source, macro, render(macro, query)))


def _in_memory(binding: Binding, macro: str, query: plan.Plan, counting: bool = False) -> pa.Table | None:
    """The outputs of `encode` or `apply` in the order of the rows, if an executor that works in memory suits it."""
    if macro == "encode" and (added := encoded_in_memory(binding, query, counting)) is not None:
        return added
    if macro == "apply" and (added := scored.outputs(binding, query, counting)) is not None:
        return added
    if macro in ("encode", "apply") and wide.suits(binding):
        return wide.outputs(binding, macro, query, counting)
    return None


def encoded_in_memory(binding: Binding, query: plan.Plan, counting: bool = False) -> pa.Table | None:
    if binding.spec.holdout == "time":
        return swept.encode(binding, query)
    return tallied.encode(binding, query, counting)


def _sorted(source: Source, macro: str, sql: str) -> str:
    if not source.dialect.ordered_scan:
        return sql
    return f"SELECT * FROM ({sql}) ORDER BY {'feature, method, smoothing' if macro == 'tune' else 'ALL'}"


def input_paths(data: Any) -> list[str]:
    if not (file := as_file(data)):
        raise Error("write is for runs on files; for a frame, use the result's own methods")
    quoted = re.findall(r"'([^']+)'", file.query or "")  # a query may name files itself
    return quoted + ([] if file.path is None else paths_of(os.fspath(file.path)))


def check_destination(data: Any, path: str | os.PathLike[str], *others: Any) -> None:
    """`others` are further inputs, which may be frames."""
    atomic.check_writable(path, [each for given in (data, *filter(as_file, others)) for each in input_paths(given)])
    output.options(os.fspath(path))


def write(binding: Binding, macro: str, query: plan.Plan, path: str | os.PathLike[str]) -> Summary:
    source, summary, spec = binding.source, binding.summary, binding.spec
    added = _in_memory(binding, macro, query, counting=True)
    if macro != "apply" and not summary.categories:
        findings.count_categories(binding)
    if macro == "encode":
        findings.note_no_signal(binding)
    if added is not None:
        summary.rows = len(added)
        summary.without_value = _without_value([codes.whole(added[spec.outputs(each)[0]]) for each in spec.features])
        source.write_beside(added, os.fspath(path))
        return summary
    if macro not in ("encode", "apply"):
        source.write(_sorted(source, macro, render(macro, query)), os.fspath(path))
        return summary
    unseen = {each.name: f"sqlte_unseen_{i}" for i, each in enumerate(spec.features, 1) if macro == "apply"}
    valueless = " OR ".join(f"{duck.name(spec.outputs(feature)[0])} IS NULL" for feature in spec.features)
    summary.rows, summary.without_value, *counts = source.write_extended(
        lambda extra: render(macro, query | extra | {"flag_unseen": bool(unseen)}),
        os.fspath(path),
        ["TRUE", valueless, *unseen.values()],
    )
    summary.unseen = dict(zip(unseen, counts, strict=True))
    return summary


def _without_value(columns: list[pa.Array]) -> int:
    gaps = [
        column.cast(pa.float64()).is_null() for column in columns if getattr(column, "dictionary", column).null_count
    ]
    return int(reduce(pc.or_, gaps).true_count) if gaps else 0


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


def self_contained(binding: Binding, query: plan.Plan, dialect: Dialect) -> plan.Plan:
    """A plan whose SQL reads the files by itself, in any DuckDB session."""
    numbered, position = binding.source.standalone(dialect)
    return query | {"source": numbered, "scored": numbered, "order": position}


def check_same_kind(binding: Binding, column: Column, trained: Source, sql: str) -> None:
    """A warehouse would match values of different kinds by rules of its own, or silently not at all."""
    sides = ((trained, sql), (binding.source, binding.categories[column]))
    kinds = [source.kind(each, column.place) for source, each in sides]
    if column.bins or kinds[0] == kinds[1] or set(kinds) <= {*NUMBERS, "boolean"}:
        return
    if all(source.some(each, f"{each} IS NOT NULL") for source, each in sides):
        problem = f"{shown(column.name)} is {kinds[0]} in {trained.title} but {kinds[1]} in {binding.source.title}"
        raise Error(f"{problem}; cast it to one type", column.place)
