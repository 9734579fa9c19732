"""The training rows that the search reads, and their held-out values. Both stay where the data is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from sqlte.encoder import Encoder
from sqlte.run import duck
from sqlte.run.binding import Binding
from sqlte.run.sources.base import TIMES
from sqlte.spec import Column
from sqlte.sql import plan as plans
from sqlte.sql import text
from sqlte.sql.render import render
from sqlte.suggesting.candidate import Candidate, Part
from sqlte.suggesting.columns import Field

ROWS = 200_000  # above this many training rows, a sample of about this size is taken
_LEAST_KEYS = 50  # in a sample; with fewer, all rows are used
_LEAST_TIMES = 10  # in a sample: different times, and waits for a label
_CACHED = 120  # candidates whose values a local sample keeps
_COLUMNS_AT_ONCE = 25


@dataclass(frozen=True)
class Outcome:
    """The target, or one class of it."""

    centre: float
    scale: float  # its range, which is the unit of every factor
    binary: bool
    within: float  # the squared error between the trials of single rows


class Sample(ABC):
    """`defaults` are the settings that the suggested features will inherit."""

    data: Any  # as an Encoder takes it

    def __init__(self, binding: Binding, fields: Sequence[Field], defaults: dict[str, Any]) -> None:
        self.binding, self.fields, self.defaults = binding, fields, dict(defaults)
        self.spec, self.dialect = binding.spec, binding.source.dialect
        self.temporal = binding.kinds.get("time") in TIMES
        self.amounts = [name for name in ("weight", "trials") if name in binding.roles]
        self.training_rows = binding.summary.training_rows or 0
        self._names: dict[Candidate, str] = {}
        large = self.training_rows > ROWS
        self._take(self._rows_query(partial=large))
        keys = self._levels(["sample_key"])[0] if self.spec.key else None
        if large and keys is not None and keys < _LEAST_KEYS:
            self._take(self._rows_query(partial=False))
        self.outcomes = [self._outcome(position) for position in range(len(self.spec.classes) or 1)]
        self.grouped = keys is not None and keys < self.rows  # whether keys repeat

    @abstractmethod
    def _take(self, query: str) -> None: ...

    @abstractmethod
    def fetch(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def encoded(self, candidates: Sequence[Candidate]) -> dict[str, Any]:
        """What makes a summary read the rows with these candidates' values: a relation, or a plan to encode."""

    def plan(self) -> dict[str, Any]:
        """What the macros know of the sample: `amounts` are the settings that weigh a row."""
        relation = text.relation(self.dialect, self.data)
        return {
            "d": vars(self.dialect),
            "relation": relation,
            "amounts": self.amounts,
            "classes": bool(self.spec.classes),
        }

    def query(self, macro: str, **extra: Any) -> str:
        return render(f"suggest_{macro}", self.plan() | extra)

    def summary(self, macro: str, **extra: Any) -> list[tuple[Any, ...]]:
        return self.fetch(self.query(macro, **extra))

    def _rows_query(self, partial: bool) -> str:
        """The training rows, or a part of them: the latest, or those of some keys."""
        roles = self.binding.roles
        carried = {f"sample_{name}": roles[name] for name in (*self.amounts, "time", "known_at") if name in roles}
        if self.spec.key:
            carried["sample_key"] = roles["key"]
        for field in self.fields:
            carried[self.name(field)] = field.category
            if field.number:
                carried[self.name(field, as_number=True)] = field.number
        plan = self.binding.plan(carried=list(carried.items()), share=None, since=None, moment=None)
        if self.spec.time:
            plan["moment"] = self.dialect.timeline.format(roles["time"])
        if partial:
            plan |= self._part(plan)
        return render("suggest_rows", plan)

    def _part(self, plan: dict[str, Any]) -> dict[str, Any]:
        source, share = self.binding.source, max(1_000_000 * ROWS // self.training_rows, 1)
        if self.spec.time:
            return {"since": self._since(plan)}
        if self.spec.fold:  # there is no key, so it takes a row number
            return {"share": share, "key": source.row, "key_type": "row_number"} if source.ordered else {}
        return {"share": share}

    def _since(self, plan: dict[str, Any]) -> float:
        """Where the latest rows start. They reach further back if it takes that for most of them to see a label."""
        asked = {"relation": f"({render('suggest_rows', plan)})", "wanted": ROWS, "times": _LEAST_TIMES}
        since, latest, wait = (
            float(each or 0) for each in self.binding.source.rows(render("suggest_since", plan | asked))[0]
        )
        wait = max(wait, 0) + sum(each.amount for each in (self.spec.delay, self.spec.step) if each)
        return min(since, latest - _LEAST_TIMES * wait)

    def _outcome(self, position: int) -> Outcome:
        [found] = self.summary("outcome", position=position)
        rows, weight, total, lowest, highest, not_binary, within = (float(each or 0) for each in found)
        self.rows, self.weight = int(rows), weight
        scale, binary = (highest - lowest) or 1, not not_binary or "trials" in self.amounts
        return Outcome(total / (weight or 1), scale, binary, within / scale / scale)

    @property
    def binary(self) -> bool:
        return all(outcome.binary for outcome in self.outcomes)

    @staticmethod
    def name(field: Field, as_number: bool = False) -> str:
        return f"sample_{'n' if as_number and field.number != field.category else 'c'}{field.position}"

    def levels(self) -> dict[Field, int]:
        """How many categories each column has."""
        counts: list[int] = []
        for start in range(0, len(self.fields), _COLUMNS_AT_ONCE):
            counts += self._levels([self.name(field) for field in self.fields[start : start + _COLUMNS_AT_ONCE]])
        return dict(zip(self.fields, counts, strict=True))

    def _levels(self, names: list[str]) -> list[int]:
        return [int(count or 0) for count in self.summary("levels", names=names)[0]]

    def copies(self) -> list[Field]:
        """The numbers that equal the target in every row."""
        numbers = [field for field in self.fields if field.number and not self.spec.classes]
        differing: list[int] = []
        for start in range(0, len(numbers), _COLUMNS_AT_ONCE):
            names = [self.name(field, as_number=True) for field in numbers[start : start + _COLUMNS_AT_ONCE]]
            differing += self.summary("differing", names=names)[0]
        return [field for field, differs in zip(numbers, differing, strict=True) if not differs]

    def percentiles(self, name: str) -> dict[int, float]:
        """The lowest value in each hundredth of the rows, in rising order. Ties leave hundredths out."""
        return dict(sorted((int(each), float(lowest)) for each, lowest in self.summary("percentiles", name=name)))

    def output(self, candidate: Candidate, position: int = 0) -> str:
        """The column that holds a candidate's values for the outcome at `position`."""
        name = self._names.setdefault(candidate, f"value{len(self._names)}")
        return f"{name}_{position + 1}" if self.spec.classes and candidate.method != "count" else name

    def encoder(self, candidates: Sequence[Candidate], **overrides: Any) -> Encoder:
        """The candidates as features of the sample. `overrides` apply to each."""
        settings: dict[str, Any] = {name: f"sample_{name}" for name in self.amounts}
        if self.spec.classes:
            settings["classes"] = list(range(1, len(self.outcomes) + 1))
        elif self.binary and not self.spec.trials:
            settings["positive"] = 1
        if self.spec.time:
            settings |= {name: f"sample_{name}" for name in ("time", "known_at") if name in self.binding.roles}
            settings |= {name: self.defaults[name] for name in ("delay", "step") if name in self.defaults}
        else:
            settings["fold"] = "sample_fold"
        return Encoder("sample_label", [self._entry(each) | overrides for each in candidates], **settings)

    def unbound(self, encoder: Encoder, command: str) -> plans.Plan:
        """The plan of one of the encoder's queries on the sample."""
        return plans.unbound(encoder.spec, self.dialect, text.relation(self.dialect, self.data), command)

    def _entry(self, candidate: Candidate) -> dict[str, Any]:
        def column(part: Part) -> Column:
            return Column(self.name(part.field, as_number=bool(part.width or candidate.bins)))

        inherits = candidate.method == self.defaults.get("method", "mean") and not candidate.bare
        inherited = {name: self.defaults[name] for name in ("smoothing", "prior") if inherits and name in self.defaults}
        self.output(candidate)
        own = {"method": candidate.method, "name": self._names[candidate]}
        return inherited | candidate.entry(self.defaults, column) | own


class RemoteSample(Sample):
    """A query on the user's connection. Nothing is written, so each summary encodes its candidates anew."""

    def _take(self, query: str) -> None:
        self.data = {"query": query}

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self.binding.source.rows(sql)

    def encoded(self, candidates: Sequence[Candidate]) -> dict[str, Any]:
        return {"encoding": self.unbound(self.encoder(candidates), "encode")} if candidates else {}


class LocalSample(Sample):
    """The rows of a frame or a file, in memory, beside the values that were last used."""

    def __init__(self, connection: duck.Connection, *arguments: Any) -> None:
        self.connection, self.data = connection, "sqlte_sample"
        self._values: dict[Candidate, pa.Table] = {}
        super().__init__(*arguments)

    def _take(self, query: str) -> None:
        self.table = self.binding.source.arrow(query).combine_chunks()
        self._register(self.data, self.table)

    def _register(self, name: str, table: pa.Table) -> None:
        """DuckDB gives each batch to one thread."""
        batches = table.to_batches(max(len(table) // pa.cpu_count() + 1, 1_000))
        self.connection.register(name, pa.Table.from_batches(batches, table.schema))

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def encoded(self, candidates: Sequence[Candidate]) -> dict[str, Any]:
        if new := [each for each in candidates if each not in self._values]:
            encoder = self.encoder(new)
            result = encoder.encode(self.table).run()
            for candidate, feature in zip(new, encoder.spec.features, strict=True):
                self._values[candidate] = result.select(encoder.spec.outputs(feature))
        kept = ["label", *self.amounts, *["key"] * self.grouped]
        columns = {f"sample_{name}": self.table[f"sample_{name}"] for name in kept}
        for candidate in candidates:
            values = self._values[candidate] = self._values.pop(candidate)  # the last used stand last
            columns |= dict(zip(values.column_names, values.columns, strict=True))
        for stale in list(self._values)[:-_CACHED]:
            del self._values[stale]
        self._register("sqlte_encoded", pa.table(columns))
        return {"relation": "sqlte_encoded"}


@contextmanager
def taken(binding: Binding, fields: Sequence[Field], defaults: dict[str, Any], remote: bool) -> Iterator[Sample]:
    if remote:
        yield RemoteSample(binding, fields, defaults)
    else:
        with duck.session() as connection:
            yield LocalSample(connection, binding, fields, defaults)
