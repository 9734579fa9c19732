"""The two ways in which a model scores rows: beside its sums in DuckDB, or by a query that carries its values."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlte.errors import Error, shown
from sqlte.model import kind_guards, meaning, portable, reading, scoring, times
from sqlte.model.sums import Sums
from sqlte.query import Query
from sqlte.run import job
from sqlte.run.binding import Binding, Summary
from sqlte.spec import Spec
from sqlte.sql import plan, text
from sqlte.sql.dialects import Dialect
from sqlte.sql.macros import macros
from sqlte.sql.render import render


class OnRows(Query):
    """Scores a frame or a file. Rows from before `earliest` are refused."""

    command = macro = "apply"

    def __init__(
        self,
        spec: Spec,
        data: Any,
        sums: Sums,
        earliest: float | None = None,
        max_unseen: float | None = None,
        kinds: reading.Kinds | None = None,
    ) -> None:
        super().__init__(spec, data)
        is_share = isinstance(max_unseen, int | float) and not isinstance(max_unseen, bool) and 0 <= max_unseen <= 1
        if max_unseen is not None and not is_share:
            raise Error(f"expected a share from 0 to 1, such as 0.05, got {shown(max_unseen)}", "max_unseen")
        self.sums, self.earliest, self.max_unseen, self.kinds = sums, earliest, max_unseen, kinds

    def write(self, path: str | os.PathLike[str]) -> Summary:
        job.check_destination(self.data, path)
        with self._bound(None, None) as (binding, query):
            self.summary = job.write(binding, self.macro, query, path)
            if self.spec.step:  # what a row's window does not hold may still be in the model
                self.summary.unseen = _count_unseen(binding, query)[1]
            return self.summary

    def unseen(self) -> dict[str, float]:
        with self._bound(None, None) as (binding, query):
            rows, counts = _count_unseen(binding, query)
        return {name: count / max(rows, 1) for name, count in counts.items()}

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple[Binding, plan.Plan]]:
        with job.bound(self.spec, self.command, self.data, connection, dialect) as binding:
            _check_times(binding, self.earliest)
            reading.as_trained(binding, self.kinds)
            if self.kinds is None:
                reading.check_by_keys(binding, self.sums)
            query = scoring.over_sums(binding, self.sums)
            if self.max_unseen is not None:
                _check_unseen(binding, query, self.max_unseen)
            yield binding, query


class InWarehouse(Query):
    """Scores a table. Without a connection to see it on, the table must have the model's `time`."""

    command, macro = "apply", "model"

    def __init__(self, spec: Spec, data: Any, sums: Sums, earliest: float | None, kinds: reading.Kinds | None) -> None:
        super().__init__(spec, data)
        self.sums, self.earliest, self.kinds = sums, earliest, kinds

    def run(self, connection: Any = None, dialect: str | None = None) -> Any:
        with self._bound(connection, dialect) as (binding, query):
            return self._summarised(binding, binding.source.extended(lambda extra: render(self.macro, query | extra)))

    def _printable(self, dialect: Dialect) -> plan.Plan:
        query = plan.unbound(self.spec, dialect, text.relation(dialect, self.data), self.command)
        query |= {"guards": kind_guards.guards(dialect, self.spec, self.kinds)}
        return portable.carrying(query, self.sums, self.spec, self.earliest)

    @contextmanager
    def _bound(self, connection: Any, dialect: str | None) -> Iterator[tuple[Binding, plan.Plan]]:
        with job.bound(self.spec, self.command, self.data, connection, dialect) as binding:
            _check_times(binding, self.earliest)
            reading.as_trained(binding, self.kinds)
            query = binding.plan(scored_time=None) if self.spec.as_of else binding.plan()
            yield binding, portable.carrying(query, self.sums, binding.spec, None)


def _check_times(binding: Binding, earliest: float | None) -> None:
    if earliest is None or not binding.scored_time:
        return
    source, instant = binding.source, macros.instant(binding.plan(), binding.scored_time)
    [(first,)] = source.rows(f"SELECT MIN({instant}) AS sqlte_first FROM {source.relation} AS t")
    if first is not None and (first := meaning.stands_for(first)) <= earliest:
        raise times.too_early(binding.spec, first, earliest)


def _count_unseen(binding: Binding, query: plan.Plan) -> tuple[int, dict[str, int]]:
    """The number of rows, and for each feature of those whose category has no training row at any time."""
    features = [each | {"window": None, "half_life": None} for each in query["features"]]
    timeless = {"features": features, "step": None, "as_of": None, "scored_time": None}
    sql = render("apply", query | timeless | {"row": binding.source.row, "flag_unseen": True})
    counts = ", ".join(f"COUNT(*) FILTER (sqlte_unseen_{position + 1})" for position in range(len(features)))
    [(rows, *unseen)] = binding.source.rows(f"SELECT COUNT(*), {counts} FROM ({sql}\n)")
    return rows, {feature["name"]: count for feature, count in zip(features, unseen, strict=True)}


def _check_unseen(binding: Binding, query: plan.Plan, most: float) -> None:
    rows, counts = _count_unseen(binding, query)
    for name, count in counts.items():
        if count and count / rows > most:
            problem = f"{count:,} of the {rows:,} rows of {binding.source.title} have a category that {name} never saw"
            fix = "see whether its categories have changed, or update the model"
            raise Error(f"{problem}, more than {most:g} of them; {fix}", "max_unseen")
