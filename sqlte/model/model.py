"""A fitted model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, listed, shown
from sqlte.model import batches, fitting, rescoring, storage, times
from sqlte.model.batches import Batch
from sqlte.model.lookup import Lookup
from sqlte.model.queries import InWarehouse, OnRows
from sqlte.model.sums import Sums
from sqlte.model.values import mapping_sql
from sqlte.query import Query
from sqlte.run import duck, output
from sqlte.run.binding import Summary
from sqlte.spec import parse, rules, values


class Model:
    """Sums for each category. Make one with `Encoder.fit` or `Model.load`.

    `summary` describes the rows of the last `fit` or `update`; `batches` lists all that were added.
    Wherever `as_of` is given, all rows are scored at that one time.
    """

    _lookup: Lookup | None

    def __init__(self, settings: dict[str, Any], tables: Sequence[pa.Table], batches: Sequence[Batch]) -> None:
        self.settings, self.spec = settings, parse(settings, stored=True)
        self.summary = Summary()
        self._versions: dict[str, storage.Stamp | None] = {}
        self._hold(Sums(self.spec, tables), batches)

    @classmethod
    def fit(
        cls,
        settings: dict[str, Any],
        data: Any,
        batch: str | None = None,
        *,
        connection: Any = None,
        dialect: str | None = None,
        fingerprint: bool = True,
    ) -> "Model":
        """Without `fingerprint`, `update` cannot tell that it is given these rows again."""
        model = cls(settings, [], [])
        storage.table_names(model.spec)
        name = None if batch is None else values.batch(batch)
        return model._add(fitting.summed(model.spec, data, name, [], connection, dialect, fingerprint, "fit"))

    @classmethod
    def from_sums(
        cls, settings: dict[str, Any], tables: Mapping[str, pa.Table], batches: Sequence[Batch] | None = None
    ) -> "Model":
        """A model of sums that were kept elsewhere. `tables` holds each group's by its name."""
        spec = parse(settings, stored=True)
        sums = Sums.fetched(spec, [tables[group] for group in spec.groups])
        if batches is None:
            batches = [Batch(name, rows) for name, rows in sums.batch_rows().items()]
        return cls(settings, sums.tables, [batch.normalised() for batch in batches])

    def update(
        self,
        data: Any,
        batch: str | None = None,
        replace: bool = False,
        *,
        connection: Any = None,
        dialect: str | None = None,
    ) -> "Model":
        """Add new rows, as if the model were fitted on all. With `connection` they are a table's.

        A batch that is already in it is refused; with `replace`, the new rows take its place.
        """
        name = None if batch is None else values.batch(batch)
        if replace and name is None:
            raise Error("needs the name of the batch to replace", "replace")
        if not replace and name in self._names():
            raise Error(f"{shown(name)} is already in the model; nothing was changed. Replace it, or drop it", "batch")
        return self._add(fitting.summed(self.spec, data, name, self._other_batches(name), connection, dialect))

    def drop(self, batch: str) -> "Model":
        """Take a batch out, as if it had never been added."""
        if (name := values.batch(batch)) not in self._names():
            raise Error(
                f"{shown(name)} is not in the model, which names {listed(self._names()) or 'no batch'}", "batch"
            )
        others, sums = self._other_batches(name), self.sums.without(name)
        _check_trained(sums, name)
        self._hold(sums, others)
        return self

    def with_settings(self, **settings: Any) -> "Model":
        """A model of the same sums with some settings changed: other smoothing or methods, other features on the same
        columns and, with `step`, other windows and half-lives. None removes a setting."""
        changed = rescoring.merged(self.settings, settings)
        spec = parse(changed)
        model = type(self)(changed, rescoring.tables_for(spec, self.sums, self.batches), self.batches)
        model._versions = dict(self._versions)
        return model

    def apply(
        self,
        data: Any,
        connection: Any = None,
        dialect: str | None = None,
        *,
        as_of: Any = None,
        max_unseen: float | None = None,
    ) -> Any:
        """The rows of a frame, a file or, with `connection`, a table, with their encodings. They need no target.

        They are refused if, for any feature, more than the share `max_unseen` have a category that never trained.
        """
        return self.query(data, connection is not None, as_of, max_unseen).run(connection, dialect)

    def write(
        self, data: Any, path: str | os.PathLike[str], *, as_of: Any = None, max_unseen: float | None = None
    ) -> Summary:
        """`apply` from file to file."""
        return self.query(data, False, as_of, max_unseen).write(path)

    def sql(self, table: Any, dialect: str = "duckdb", into: str | None = None, *, as_of: Any = None) -> str:
        """A query that scores a warehouse table as `apply` would. It carries the model's values as constants."""
        return self.query(table, True, as_of).sql(dialect, into)

    def query(self, data: Any, in_warehouse: bool, as_of: Any = None, max_unseen: float | None = None) -> Query:
        """What `apply`, `write` and `sql` run."""
        spec = times.as_of(self.spec, self.batches, as_of)
        earliest = times.earliest_row(spec, self.batches)
        kinds = batches.trained_kinds(self.batches)
        if not in_warehouse:
            return OnRows(spec, data, self.sums, earliest, max_unseen, kinds)
        if max_unseen is not None:
            raise Error("is for frames and files; to watch a warehouse table, keep the sums in a store", "max_unseen")
        return InWarehouse(spec, data, self.sums, earliest, kinds)

    def unseen(self, data: Any) -> dict[str, float]:
        """For each feature, the share of rows whose category has no training row in the model."""
        return OnRows(self.spec, data, self.sums, kinds=batches.trained_kinds(self.batches)).unseen()

    def lookup(self, row: Mapping[str, Any]) -> dict[str, float | None]:
        """One row's encodings, by output name. The first call, and the first for each step, builds dictionaries."""
        if (lookup := self._lookup) is None:
            lookup = self._lookup = Lookup(self.sums, self.spec, times.earliest_row(self.spec, self.batches))
        return lookup(row)

    def mapping(self, feature: Any = None, *, as_of: Any = None) -> pa.Table:
        with duck.session() as connection:
            return connection.sql(self._mapping_sql(connection, feature, as_of)).to_arrow_table()

    def export(self, path: str | os.PathLike[str], feature: Any = None, *, as_of: Any = None) -> None:
        """Write a feature's mapping as Parquet, CSV, JSON or JSON Lines."""
        with duck.session() as connection:
            output.copy(connection, self._mapping_sql(connection, feature, as_of), path)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, whole or not at all. Refused if it came from this file and the file has changed since."""
        real = os.path.realpath(path)
        saved = storage.save(os.fspath(path), self.settings, self.sums.tables, self.batches, self._versions.get(real))
        self._versions[real] = saved

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        version = storage.stamp(os.fspath(path))
        model = cls(*storage.load(os.fspath(path)))
        model._versions[os.path.realpath(path)] = version
        return model

    def __getstate__(self) -> dict[str, Any]:
        """Plain data only, which skops can store too."""
        tables = [storage.to_bytes(table) for table in self.sums.tables]
        return {"settings": self.settings, "tables": tables, "batches": [astuple(batch) for batch in self.batches]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        tables = [storage.from_bytes(content) for content in state["tables"]]
        Model.__init__(self, state["settings"], tables, [Batch(*facts) for facts in state["batches"]])

    def __repr__(self) -> str:
        names = ", ".join(feature.name for feature in self.spec.features)
        return f"<sqlte.Model of {names}: {sum(batch.rows for batch in self.batches)} rows>"

    def _hold(self, sums: Sums, batches: Sequence[Batch]) -> None:
        self.spec, self.sums, self.batches = times.settled(self.spec, batches), sums, list(batches)
        self._lookup = None

    def _names(self) -> list[str]:
        return [batch.name for batch in self.batches if batch.name is not None]

    def _other_batches(self, name: str | None) -> list[Batch]:
        """Those that stay if the batch of this name goes."""
        if name not in self._names():
            return self.batches
        if name not in self.sums.batch_rows() and any(each.rows for each in self.batches if each.name == name):
            problem = f"{shown(name)} was merged with the other batches by a model of format 1"
            raise Error(f"{problem}, so it cannot be taken out; fit again", "batch")
        return [batch for batch in self.batches if batch.name != name]

    def _add(self, added: fitting.Summed) -> "Model":
        name, sums = added.batch.name, added.sums
        if earlier := self._other_batches(name):
            batches.check_against(self.spec, earlier, added.batch)
            sums = (self.sums.without(name) if name in self._names() else self.sums).plus(sums)
        _check_trained(sums, name)
        self._hold(sums, [*earlier, added.batch])
        self.summary = added.summary
        self.summary.categories = sums.categories(one_batch=not earlier)
        return self

    def _mapping_sql(self, connection: duck.Connection, feature: Any, as_of: Any) -> str:
        spec = times.as_of(self.spec, self.batches, as_of)
        return mapping_sql(connection, self.sums, spec, rules.find_feature(spec, feature))


def _check_trained(sums: Sums, name: str | None) -> None:
    if not sums.is_trained():
        raise Error(f"without the old rows of {shown(name)} no training row is left; nothing was changed", "batch")
