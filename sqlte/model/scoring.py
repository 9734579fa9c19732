"""Plans that score a frame or a file, from a model's sums or from the training rows of another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import pyarrow as pa

from sqlte.model import matching, reading
from sqlte.model.keys import Keys
from sqlte.model.matching import Recoding
from sqlte.model.sums import Sums
from sqlte.run import job
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.run.summed import tables_in_memory
from sqlte.spec import Spec
from sqlte.sql import plan
from sqlte.sql.render import from_sums


def over_sums(binding: Binding, sums: Sums) -> plan.Plan:
    source, matched, relation = cast(LocalSource, binding.source), sums, binding.source.relation
    for column in binding.spec.categories:
        if not column.bins:
            matched = matched.recoded(column, _match(binding, sums.keys(column)))
    if source.relation == relation:  # no value had to be respelled
        binding.sums = dict(zip(sums.spec.groups, matched.tables, strict=True))
    return from_sums(binding.plan(), list(matched.registered(source.offer).values()))


@contextmanager
def between(spec: Spec, rows: Any, train: Any) -> Iterator[tuple[Binding, plan.Plan]]:
    """The rows' binding, and the plan that scores them."""
    with job.bound(spec, "train", train) as trained, job.bound(trained.spec, "apply", rows) as binding:
        binding.require_time()
        reading.as_trained(binding, reading.kinds(trained))
        if (tables := tables_in_memory(trained, None)) is None:
            yield binding, _over_rows(binding, trained)
        else:
            binding.labels = trained.labels
            yield binding, over_sums(binding, Sums.fetched(spec, tables))


def _over_rows(binding: Binding, trained: Binding) -> plan.Plan:
    """What the settings read of the training rows is held in memory."""
    spec = trained.spec
    names = {column: f"category{position}" for position, column in enumerate(spec.categories)}
    read = {name: trained.categories[column] for column, name in names.items()} | trained.roles
    selected = ", ".join(f"{sql} AS sqlte_{name}" for name, sql in read.items())
    found = trained.source.arrow(f"SELECT {selected} FROM {trained.source.relation} AS t")
    history = dict(zip(found.column_names, found.columns, strict=True))
    trained.categories = {column: f"t.sqlte_{name}" for column, name in names.items()}
    trained.roles = {role: f"t.sqlte_{role}" for role in trained.roles}

    connection, relation = cast(LocalSource, binding.source).connection, "sqlte_history"
    for column, name in names.items():
        if column.bins:
            continue
        values = history[f"sqlte_{name}"] = matching.as_stored(history[f"sqlte_{name}"])
        if recoding := _match(binding, Keys(column, matching.distinct(values))):
            relation, trained.categories[column] = recoding.over(connection, relation, trained.categories[column])
    connection.register("sqlte_history", pa.table(history))

    query = trained.plan(scored=binding.source.relation, scored_time=binding.scored_time) | {"source": relation}
    for column, spelled in zip(spec.categories, query["columns"], strict=True):
        spelled["scored"] = binding.categories[column]
    return query


def _match(binding: Binding, keys: Keys) -> Recoding | None:
    """Make the binding read one category as the trained keys that it finds. Returns any change to those."""
    source, column = cast(LocalSource, binding.source), keys.column
    sql = matching.comparable(source, binding.categories[column], column.place)
    match = matching.match_source(keys, source, sql)
    if match.given:
        source.relation, sql = match.given.over(source.connection, source.relation, sql)
    binding.categories[column] = sql
    return match.trained
