"""Tables of sums in memory: their keys, and adding and removing a batch."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, first_line, listed
from sqlte.model import matching
from sqlte.model.keys import Keys
from sqlte.model.matching import Recoding
from sqlte.run import duck
from sqlte.spec import Column, Spec
from sqlte.sql.render import sums_columns

_COUNTS = ("sqlte_count", "sqlte_invalid")


class Sums:
    """`tables` has a table for each of the spec's groups, with the rows of all batches. It is never changed."""

    def __init__(self, spec: Spec, tables: Sequence[pa.Table]) -> None:
        self.spec, self.tables = spec, list(tables)
        self.columns = [features[0].key for features in spec.groups.values()]  # of each table
        self._keys: dict[Column, Keys] = {}

    @classmethod
    def fetched(cls, spec: Spec, tables: Sequence[pa.Table]) -> "Sums":
        """From the tables as any engine gives them."""
        tidy = []
        for (feature, *_), table in zip(spec.groups.values(), tables, strict=True):
            found = {name.lower(): table[name] for name in table.column_names}
            wanted, keys = sums_columns(spec, feature), {column.name for column in feature.key}
            if missing := [name for name in wanted if name.lower() not in found]:
                raise Error(f"the sums have no {listed(missing)}; use the settings that they were fitted with")
            tidy.append(pa.table({name: _typed(name, found[name.lower()], name in keys) for name in wanted}))
        return cls(spec, tidy)

    def registered(self, register: Callable[[str, pa.Table], object]) -> dict[str, str]:
        """The relation of each group's table, by the group's name."""
        relations = {group: f"sqlte_sums{position}" for position, group in enumerate(self.spec.groups, 1)}
        for relation, table in zip(relations.values(), self.tables, strict=True):
            register(relation, table)
        return relations

    def keys(self, column: Column) -> Keys:
        if column not in self._keys:
            self._keys[column] = matching.keys_of(column, [self.tables[at] for at in self._holding(column)])
        return self._keys[column]

    def recoded(self, column: Column, recoding: Recoding | None) -> "Sums":
        if recoding is None:
            return self
        tables = list(self.tables)
        for at in self._holding(column):
            tables[at] = recoding.of_table(tables[at], column.name)
        return Sums(self.spec, tables)

    def plus(self, batch: "Sums") -> "Sums":
        """Each of the batch's categories joins the one that it would be scored as."""
        old = self
        for column in self.spec.categories:
            match = matching.match(self.keys(column), batch.keys(column).array, adding=True)
            old, batch = old.recoded(column, match.trained), batch.recoded(column, match.given)
        pairs = zip(old.tables, batch.tables, strict=True)
        return Sums(self.spec, [pa.concat_tables(pair, promote_options="permissive") for pair in pairs])

    def without(self, batch: str) -> "Sums":
        others = (pc.field("sqlte_batch") != batch) | pc.field("sqlte_batch").is_null()
        return Sums(self.spec, [table.filter(others) for table in self.tables])

    def batch_rows(self) -> dict[str | None, int]:
        """The number of input rows under each name in the tables."""
        found: dict[str | None, int] = {}
        for table in self.tables:
            counts = table.group_by("sqlte_batch", use_threads=False).aggregate([("sqlte_count", "sum")])
            found |= zip(counts["sqlte_batch"].to_pylist(), counts["sqlte_count_sum"].to_pylist(), strict=True)
        return found

    def is_trained(self) -> bool:
        return any(pc.sum(table["sqlte_n"]).as_py() for table in self.tables)

    def categories(self, one_batch: bool) -> dict[str, int]:
        """For each feature, how many categories have a training row."""
        counts = {}
        for group, table, columns in zip(self.spec.groups, self.tables, self.columns, strict=True):
            if one_batch and not self.spec.step:  # then each has one row
                counts[group] = int(np.count_nonzero(table["sqlte_n"].to_numpy() > 0))
                continue
            with duck.session() as connection:
                query = f"SELECT COUNT(*) FROM {trained_keys('sqlte_sums', columns)}"
                [(counts[group],)] = connection.register("sqlte_sums", table).execute(query).fetchall()
        return {feature.name: counts[feature.group] for feature in self.spec.features}

    def _holding(self, column: Column) -> list[int]:
        return [at for at, columns in enumerate(self.columns) if column in columns]


def trained_keys(relation: str, columns: Sequence[Column]) -> str:
    """The categories with a training row in a relation of sums, as a subquery."""
    names = ", ".join(duck.name(column.name) for column in columns)
    return f"(SELECT DISTINCT {names} FROM {relation} WHERE sqlte_n > 0)"


def _typed(name: str, column: pa.ChunkedArray, is_key: bool) -> pa.ChunkedArray:
    if is_key or name == "sqlte_step":
        stored = matching.as_stored(column)
        return stored if is_key or pa.types.is_floating(stored.type) else stored.cast(pa.int64())
    try:
        if name == "sqlte_batch":
            return column.cast(pa.string())
        return column.cast(pa.int64()) if name in _COUNTS else column.cast(pa.float64(), safe=False)
    except pa.ArrowException as error:
        raise Error(f"cannot read the sums' column {name}: {first_line(error)}") from None
