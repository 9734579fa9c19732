"""A fitted model."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, listed, shown
from sqlte.model import batches, literal, matching, storage
from sqlte.model.batches import Batch
from sqlte.model.lookup import FeatureLookup, KeyReader
from sqlte.model.sums import Sums
from sqlte.run import duck, job, output
from sqlte.run.binding import Binding, Summary
from sqlte.run.sources.local import LocalSource
from sqlte.spec import Feature, Spec, parse, rules, values
from sqlte.sql import dialects, plan, text
from sqlte.sql.macros import macros
from sqlte.sql.render import check_mapping, from_sums, render


class Model:
    """Sums for each category. Make one with `Encoder.fit` or `Model.load`.

    `summary` describes the rows of the last `fit` or `update`; `batches` lists all that were added.
    """

    def __init__(self, settings: dict[str, Any], tables: Sequence[pa.Table], batches: Sequence[Batch]) -> None:
        self.settings, self.spec = settings, parse(settings, stored=True)
        self.summary = Summary()
        self._versions: dict[str, storage.Stamp | None] = {}
        self._hold(Sums(self.spec, tables), batches)

    @classmethod
    def fit(cls, settings: dict[str, Any], data: Any, batch: str | None = None, fingerprint: bool = True) -> "Model":
        """Without `fingerprint`, `update` cannot tell that it is given these rows again."""
        model = cls(settings, [], [])
        storage.table_names(model.spec)
        return model._add("fit", data, None if batch is None else values.batch(batch), fingerprint)

    @classmethod
    def from_sums(
        cls, settings: dict[str, Any], tables: Mapping[str, pa.Table], batches: Sequence[Batch] | None = None
    ) -> "Model":
        """A model of sums that were kept elsewhere. `tables` holds each feature's by its name."""
        spec = parse(settings)
        sums = Sums.fetched(spec, [tables[feature.name] for feature in spec.features])
        if batches is None:
            batches = [Batch(name, rows) for name, rows in sums.batch_rows().items()]
        return cls(settings, sums.tables, [batch.normalised() for batch in batches])

    def update(self, data: Any, batch: str | None = None, replace: bool = False) -> "Model":
        """Add new rows, as if the model were fitted on all.

        A batch that is already in it is refused; with `replace`, the new rows take its place.
        """
        name = None if batch is None else values.batch(batch)
        if replace and name is None:
            raise Error("needs the name of the batch to replace", "replace")
        if not replace and name is not None and name in [earlier.name for earlier in self.batches]:
            raise Error(f"{shown(name)} is already in the model; nothing was changed. Replace it, or drop it", "batch")
        return self._add("update", data, name, fingerprint=True)

    def drop(self, batch: str) -> "Model":
        """Take a batch out, as if it had never been added."""
        name, names = values.batch(batch), [each.name for each in self.batches if each.name is not None]
        if name not in names:
            raise Error(f"{shown(name)} is not in the model, which names {listed(names) or 'no batch'}", "batch")
        sums, others = self._without(name)
        _check_trained(sums, name)
        self._hold(sums, others)
        return self

    def apply(self, data: Any) -> Any:
        """The rows of a frame or a file with their encodings. They need no target."""
        with self._scoring(data) as (binding, query):
            return job.result(binding, "apply", query)

    def write(self, data: Any, path: str | os.PathLike[str]) -> Summary:
        """`apply` from file to file."""
        job.check_destination(data, path)
        with self._scoring(data) as (binding, query):
            return job.write(binding, "apply", query, path)

    def unseen(self, data: Any) -> dict[str, float]:
        """For each feature, the share of rows whose category the model has not seen."""
        with self._scoring(data) as (binding, query):
            sql = render("apply", query | {"row": binding.source.row, "flag_unseen": True})
            shares = [f"COALESCE(AVG(sqlte_unseen_{i + 1}::INTEGER), 0)" for i in range(len(self.spec.features))]
            found = binding.source.rows(f"SELECT {', '.join(shares)} FROM ({sql})")[0]
        return {feature.name: share for feature, share in zip(self.spec.features, found, strict=True)}

    def lookup(self, row: Mapping[str, Any]) -> dict[str, float | None]:
        """One row's encodings, by output name. The first call builds the dictionaries."""
        if (lookups := self._lookups) is None:
            readers = {column: KeyReader(self.sums.keys(column)) for column in self.spec.categories}
            lookups = [([readers[column] for column in each.key], self._lookup(each)) for each in self.spec.features]
            self._lookups = lookups
        answer: dict[str, float | None] = {}
        for columns, lookup in lookups:
            key = tuple([column.key(row) for column in columns])
            answer.update(zip(lookup.outputs, lookup.values(key), strict=False))
        return answer

    def mapping(self, feature: Any = None) -> pa.Table:
        with duck.session() as connection:
            return connection.sql(self._exported(connection, feature)).to_arrow_table()

    def export(self, path: str | os.PathLike[str], feature: Any = None) -> None:
        """Write a feature's mapping as Parquet, CSV, JSON or JSON Lines."""
        with duck.session() as connection:
            output.copy(connection, self._exported(connection, feature), path)

    def sql(self, table: Any, dialect: str = "duckdb", into: str | None = None) -> str:
        """A query that scores a warehouse table as `apply` would. It carries the model's sums as constants."""
        found = dialects.find(dialect)
        query = plan.unbound(
            self.spec, found, text.relation(found, table), "apply", into=into and text.relation(found, into)
        )
        constants = [literal.rows(found, sums) for sums in self.sums.tables]
        tables = [f"({macros.literal_rows(query['d'], rows[0], rows[1:])})" for rows in constants]
        return render("apply", from_sums(query, tables) | {"typed": True})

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
        self.sums, self.batches = sums, list(batches)
        self._lookups: list[tuple[list[KeyReader], FeatureLookup]] | None = None

    def _without(self, name: str | None) -> tuple[Sums, list[Batch]]:
        batch = next((each for each in self.batches if name is not None and each.name == name), None)
        if batch is None or name is None:
            return self.sums, self.batches
        if batch.rows and name not in self.sums.batch_rows():
            problem = f"{shown(name)} was merged with the other batches by a model of format 1"
            raise Error(f"{problem}, so it cannot be taken out; fit again", "batch")
        return self.sums.without(name), [each for each in self.batches if each is not batch]

    def _add(self, command: str, data: Any, name: str | None, fingerprint: bool) -> "Model":
        old, earlier = self._without(name)
        with job.bound(self.spec, command, data) as binding:
            source = binding.source
            assert isinstance(source, LocalSource)
            for column, sql in binding.categories.items():
                binding.categories[column] = matching.comparable(source, sql, column.place)
            literal_name = "NULL" if name is None else duck.literal(name)
            queries = [render("sums", binding.plan(feature, batch=literal_name)) for feature in self.spec.features]
            sums = Sums.fetched(self.spec, [source.arrow(sql) for sql in queries])
            labels = batches.labels_in(binding)
            batch = Batch(name, binding.summary.rows, batches.fingerprint(source) if fingerprint else None, labels)
            if name is None and batch.rows and batches.is_repeated(source, batch, earlier):
                problem = "these rows are already in the model; nothing was changed"
                raise Error(f"{problem}. If they are new, give the batch a name", source.title)
        if earlier:
            if labels and all(each.labels is not None for each in earlier):
                batches.check_labels(self.spec, [label for each in earlier for label in each.labels or ()], labels)
            sums = old.plus(sums)
        _check_trained(sums, name)
        self._hold(sums, [*earlier, batch])
        self.summary = binding.summary
        for feature, table in zip(self.spec.features, sums.tables, strict=True):
            with duck.session() as connection:
                trained = connection.from_arrow(table).filter("sqlte_n > 0")
                keys = ", ".join(duck.name(column.name) for column in feature.key)
                self.summary.categories[feature.name] = len(trained.project(keys).distinct())
        return self

    @contextmanager
    def _scoring(self, data: Any) -> Iterator[tuple[Binding, plan.Plan]]:
        with job.bound(self.spec, "apply", data) as binding:
            source, sums = binding.source, self.sums
            assert isinstance(source, LocalSource)
            for column, sql in binding.categories.items():
                sql = matching.comparable(source, sql, column.place)
                match = matching.match_source(self.sums.keys(column), source, sql)
                if match.given:
                    source.relation, sql = match.given.over(source.connection, source.relation, sql)
                binding.categories[column], sums = sql, sums.recoded(column, match.trained)
            names = [f"sqlte_sums{position + 1}" for position in range(len(sums.tables))]
            for name, table in zip(names, sums.tables, strict=True):
                source.connection.register(name, table)
            yield binding, from_sums(binding.plan(), names)

    def _over_sums(self, connection: duck.Connection, feature: Feature, spec: Spec) -> plan.Plan:
        connection.register("sqlte_sums", self.sums.tables[self.spec.features.index(feature)])
        return from_sums(
            plan.unbound(plan.as_stored(spec), dialects.DUCKDB, "sqlte_asked", "apply", typed=True), ["sqlte_sums"]
        )

    def _exported(self, connection: duck.Connection, wanted: Any) -> str:
        feature = rules.find_feature(self.spec, wanted)
        spec = plan.narrowed(self.spec, feature)
        check_mapping(spec)
        count = "n" if spec.weight or spec.trials else "CAST(n AS BIGINT)"
        sql = render("mapping", self._over_sums(connection, feature, spec))
        shown_as = [f"{count} AS n"]
        for column in feature.key:
            if self.sums.keys(column).array.type == pa.float32():
                name = duck.name(column.name)
                shown_as.append(f"CAST(CAST({name} AS VARCHAR) AS DOUBLE) AS {name}")
        return f"SELECT * REPLACE ({', '.join(shown_as)}) FROM ({sql}) ORDER BY ALL"

    def _lookup(self, feature: Feature) -> FeatureLookup:
        """Each level's values are those of `apply` for a feature that ends at that level."""
        levels = []
        with duck.session() as connection:
            for key in reversed(feature.levels):
                width = len(feature.columns) if key == feature.key else 1
                spec = plan.narrowed(self.spec, replace(feature, columns=key[:width], parents=key[width:]))
                query = self._over_sums(connection, feature, spec)
                names = ", ".join(duck.name(column.name) for column in key)
                known = f"(SELECT DISTINCT {names} FROM sqlte_sums WHERE sqlte_n > 0)"
                levels.append(connection.sql(render("apply", query | {"scored": known})).to_arrow_table())
            stranger = {"scored": "(SELECT 0)", "d": query["d"] | {"same": "FALSE"}}  # a row that matches no key
            [(_, *fallback)] = connection.execute(render("apply", query | stranger)).fetchall()
        return FeatureLookup(self.spec.outputs(feature), levels, tuple(fallback))


def _check_trained(sums: Sums, name: str | None) -> None:
    if not sums.is_trained():
        raise Error(f"without the old rows of {shown(name)} no training row is left; nothing was changed", "batch")
