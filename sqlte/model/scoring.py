"""Scoring one frame or file with the training rows of another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlte.run import job
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.spec import Spec
from sqlte.sql import plan


@contextmanager
def between(spec: Spec, rows: Any, train: Any) -> Iterator[tuple[Binding, plan.Plan]]:
    """The rows' binding, and the plan that scores them."""
    with job.bound(spec, "train", train) as trained, job.bound(trained.spec, "apply", rows) as binding:
        binding.require_time()
        read = [*trained.categories.values(), *trained.roles.values()]
        names = {sql: f"c{position}" for position, sql in enumerate(read)}
        selected = ", ".join(f"{sql} AS {name}" for sql, name in names.items())
        assert isinstance(binding.source, LocalSource)
        history = trained.source.arrow(f"SELECT {selected} FROM {trained.source.relation} AS t")
        binding.source.connection.register("sqlte_history", history)
        for column, sql in trained.categories.items():
            job.check_same_kind(binding, column, trained.source, sql)
        trained.categories = {column: f"t.{names[sql]}" for column, sql in trained.categories.items()}
        trained.roles = {role: f"t.{names[sql]}" for role, sql in trained.roles.items()}
        query = trained.plan(source="sqlte_history", scored=binding.source.relation, scored_time=binding.scored_time)
        for column, spelled in zip(spec.categories, query["columns"], strict=True):
            spelled["scored"] = binding.categories[column]
        yield binding, query
