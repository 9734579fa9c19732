"""A fitted model."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, shown
from sqlte.model import keys, literal, storage
from sqlte.model.lookup import FeatureLookup
from sqlte.model.storage import Batch
from sqlte.run import duck, job, output
from sqlte.run.binding import Binding, Summary
from sqlte.run.sources.local import LocalSource
from sqlte.spec import Feature, Spec, parse, rules, values
from sqlte.sql import dialects, plan, text
from sqlte.sql.render import check_mapping, from_sums, render


class Model:
    """Sums for each category. Make one with `Encoder.fit` or `Model.load`.

    `summary` describes the rows of the last `fit` or `update`; `batches` lists all that were added.
    """

    def __init__(self, settings: dict[str, Any], tables: list[pa.Table], batches: list[Batch]) -> None:
        self.settings, self.spec = settings, parse(settings)
        self.tables, self.batches = tables, batches
        self.summary = Summary()
        self._versions: dict[str, storage.Stamp | None] = {}
        self._lookups: list[FeatureLookup] | None = None

    @classmethod
    def fit(cls, settings: dict[str, Any], data: Any, batch: str | None = None, fingerprint: bool = True) -> "Model":
        """Without `fingerprint`, `update` cannot tell that it is given these rows again."""
        model = cls(settings, [], [])
        storage.table_names(model.spec)
        return model._add("fit", data, batch, fingerprint)

    def update(self, data: Any, batch: str | None = None) -> "Model":
        """Add new rows, as if the model were fitted on all. A batch that is already in it is refused."""
        if batch is not None and values.batch(batch) in [earlier.name for earlier in self.batches]:
            raise Error(f"{shown(batch)} is already in the model; nothing was changed", "batch")
        return self._add("update", data, batch, fingerprint=True)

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
            shares = [f"COALESCE(AVG(sqlte_unseen_{i + 1}::INTEGER), 0)" for i in range(len(self.tables))]
            found = binding.source.rows(f"SELECT {', '.join(shares)} FROM ({sql})")[0]
        return {feature.name: share for feature, share in zip(self.spec.features, found, strict=True)}

    def lookup(self, row: Mapping[str, Any]) -> dict[str, float | None]:
        """One row's encodings, by output name. The first call builds the dictionaries."""
        if (lookups := self._lookups) is None:
            lookups = self._lookups = [self._lookup(feature) for feature in self.spec.features]
        answer: dict[str, float | None] = {}
        for lookup in lookups:
            lookup.add_to(answer, row)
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
        for feature, sums in zip(query["features"], self.tables, strict=True):
            feature["rows"] = literal.rows(found, sums)
        return render("apply", from_sums(query, [f"sqlte_sums{i + 1}" for i in range(len(self.tables))]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, whole or not at all. Refused if it came from this file and the file has changed since."""
        real = os.path.realpath(path)
        saved = storage.save(os.fspath(path), self.settings, self.tables, self.batches, self._versions.get(real))
        self._versions[real] = saved

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        version = storage.stamp(os.fspath(path))
        model = cls(*storage.load(os.fspath(path)))
        model._versions[os.path.realpath(path)] = version
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.settings, self.tables, self.batches)

    def __repr__(self) -> str:
        names = ", ".join(feature.name for feature in self.spec.features)
        return f"<sqlte.Model of {names}: {sum(batch.rows for batch in self.batches)} rows>"

    def _add(self, command: str, data: Any, name: str | None, fingerprint: bool) -> "Model":
        name = None if name is None else values.batch(name)
        with job.bound(self.spec, command, data) as binding:
            source = binding.source
            assert isinstance(source, LocalSource)
            old = self._matched(binding)
            tables = []
            for position, feature in enumerate(self.spec.features):
                sql = render("sums", binding.plan(feature, batch="NULL"))
                if old:
                    both = f"(FROM {old[position]} UNION ALL FROM ({sql}))"
                    sql = render("sums", from_sums(binding.plan(feature, batch="NULL"), [both]))
                tables.append(source.arrow(sql))
            batch = Batch(name, binding.summary.rows, _fingerprint(source) if fingerprint else None)
        if name is None and batch.rows and batch.fingerprint in [earlier.fingerprint for earlier in self.batches]:
            raise Error(
                "these rows are already in the model; nothing was changed. If they are new, give the batch a name",
                source.title,
            )
        self.tables, self.batches, self._lookups = tables, [*self.batches, batch], None
        self.summary = binding.summary
        for feature, table in zip(self.spec.features, tables, strict=True):
            self.summary.categories[feature.name] = pc.sum(pc.greater(table["sqlte_n"], 0)).as_py() or 0
        return self

    def _matched(self, binding: Binding) -> list[str]:
        """Give the binding's categories and the model's keys common types. Returns the relations of the sums."""
        source = binding.source
        assert isinstance(source, LocalSource)
        sides = {}
        for column, sql in binding.categories.items():
            sides[column] = keys.own_type(keys.Side(source, source.relation, sql, source.type(sql, column.place)))
            binding.categories[column] = sides[column].sql
        relations, casts, updating = [], {}, binding.command == "update"
        for position, (feature, table) in enumerate(zip(self.spec.features, self.tables, strict=False)):
            name, scan = f"sqlte_sums{position + 1}", source.connection.from_arrow(table)
            source.connection.register(name, scan)
            for column, kind in zip(feature.key, scan.types[1:], strict=False):
                if column not in casts:
                    stored = keys.Side(source, name, f"t.{duck.name(column.name)}", str(kind))
                    casts[column], binding.categories[column] = keys.matched(stored, sides[column], column, updating)
            replaced = ", ".join(f"{casts[column]} AS {duck.name(column.name)}" for column in feature.key)
            relations.append(f"(SELECT * REPLACE ({replaced}) FROM {name} AS t)")
        return relations

    @contextmanager
    def _scoring(self, data: Any) -> Iterator[tuple[Binding, plan.Plan]]:
        with job.bound(self.spec, "apply", data) as binding:
            relations = self._matched(binding)
            yield binding, from_sums(binding.plan(), relations)

    def _over_sums(self, connection: duck.Connection, feature: Feature, spec: Spec) -> plan.Plan:
        connection.register("sqlte_sums", self.tables[self.spec.features.index(feature)])
        return from_sums(plan.unbound(plan.as_stored(spec), dialects.DUCKDB, "sqlte_asked", "apply"), ["sqlte_sums"])

    def _exported(self, connection: duck.Connection, wanted: Any) -> str:
        feature = rules.find_feature(self.spec, wanted)
        spec = plan.narrowed(self.spec, feature)
        check_mapping(spec)
        count = "n" if spec.weight or spec.trials else "CAST(n AS BIGINT)"
        sql = render("mapping", self._over_sums(connection, feature, spec))
        return f"SELECT * REPLACE ({count} AS n) FROM ({sql}) ORDER BY ALL"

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
        return FeatureLookup(feature, self.spec.outputs(feature), levels, tuple(fallback))


def _fingerprint(source: LocalSource) -> str:
    """A digest of the rows that ignores their order, the columns' order, and whether 412 is text, 412 or 412.0."""
    cells = []
    for _, sql in sorted(source.everything(), key=lambda column: column[0].lower()):
        cell = f"CAST({sql} AS VARCHAR)"
        if source.kind(sql, "") in ("text", "float"):
            cell = f"CASE WHEN ENDS_WITH({cell}, '.0') THEN LEFT({cell}, -2) ELSE {cell} END"
        cells.append(f"{cell}, CHR(31)")
    total = f"SUM(MD5_NUMBER_LOWER(CONCAT({', '.join(cells)})))"
    return str(source.rows(f"SELECT CONCAT(COUNT(*), ':', {total}) FROM {source.relation} AS t")[0][0])
