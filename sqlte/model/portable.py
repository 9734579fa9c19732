"""A model as one query, for a warehouse that does not hold its sums."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.model import meaning, times, values
from sqlte.model.spellings import Spellings
from sqlte.model.sums import Sums
from sqlte.run import duck
from sqlte.spec import Column, Spec
from sqlte.sql import dialects, plan, text
from sqlte.sql.macros import macros
from sqlte.sql.render import from_sums, render


def carrying(query: plan.Plan, sums: Sums, spec: Spec, earliest: float | None) -> plan.Plan:
    """The plan of the rows to score, with what the macro `model_query` needs. It fails on rows before `earliest`."""
    literals = _Literals(sums, query["d"]["name"])
    for column, spelled in zip(spec.categories, query["columns"], strict=True):
        spelled["spellings"] = None if column.bins else literals.spellings[column].described()
    if spec.step and (query["scored_time"] or (spec.as_of and spec.as_of.amount is None)):
        return query | {"sums": _history(sums, literals)}
    planned = {feature["name"]: feature for feature in query["features"]}
    for found in values.at_one_time(sums, spec):
        levels = list(zip(reversed(found.features[0].levels), found.levels, strict=True))
        fallback = dict(zip(found.outputs, found.fallback, strict=True))
        for feature in found.features:
            outputs = spec.outputs(feature)
            planned[feature.name]["tables"] = [literals.rows(table, key, outputs) for key, table in levels]
            planned[feature.name]["fallback"] = [literals.number(fallback[output]) for output in outputs]
    if earliest is not None and query["scored_time"]:
        condition = f"{macros.instant(query, query['scored_time'])} <= {macros.number(query['d'], earliest)}"
        message = f"a row is from {times.written(spec, earliest)} or before, so it would see its future"
        query = query | {"guards": [*query.get("guards", ()), {"condition": condition, "message": message}]}
    return query | {"sums": None}


def _history(sums: Sums, literals: "_Literals") -> list[dict[str, Any]]:
    """Each group's sums by step, with its batches merged."""
    groups = []
    with duck.session() as connection:
        relations = sums.registered(connection.register)
        for group, features in sums.spec.groups.items():
            stored = plan.as_stored(plan.narrowed(sums.spec, *features))
            query = plan.unbound(stored, dialects.DUCKDB, "", "apply", scored_time=None)
            merged = render("sums", from_sums(query, [relations[group]]))
            kept = f"SELECT * EXCLUDE (sqlte_batch, sqlte_count) FROM ({merged}\n) WHERE sqlte_n > 0"
            table, key = connection.sql(kept).to_arrow_table(), features[0].key
            amounts = table.column_names[len(key) :]
            names = [text.identifier(literals.dialect, column.name) for column in key] + amounts
            groups.append({"names": names, "rows": literals.rows(table, key, amounts, typed=True)})
    return groups


class _Literals:
    def __init__(self, sums: Sums, dialect: str) -> None:
        self.dialect, self.primitives = dialect, vars(dialects.find(dialect))
        self.spellings = {column: Spellings(sums.keys(column)) for column in sums.spec.categories}

    def rows(
        self, table: pa.Table, key: tuple[Column, ...], amounts: list[str], typed: bool = False
    ) -> list[list[str]]:
        """In the order of the keys: each one's label, then the amounts. With `typed`, as in a table of sums."""
        table = table.sort_by([(name, "ascending") for name in table.column_names])
        if key[0].bins:
            order = pc.index_in(table.column(0), pa.array([*values.bin_names(key[0]), None]))
            table = table.take(pc.sort_indices(order))
        columns = [self._labels(column, table.column(at), typed) for at, column in enumerate(key)]
        for name in amounts:
            numbers = table[name].to_pylist()
            kind = "integer" if pa.types.is_integer(table[name].type) else "double"
            columns.append(
                [macros.typed_literal(self.primitives, each, kind) if typed else self.number(each) for each in numbers]
            )
        return [list(row) for row in zip(*columns, strict=True)]

    def number(self, value: float | None) -> str:
        """With an exponent, so that every engine reads it to the last bit."""
        if value is None:
            return str(self.primitives["double"].format("NULL"))
        written = repr(float(value))
        return written if "e" in written else written + "e0"

    def _labels(self, column: Column, keys: pa.ChunkedArray, typed: bool) -> list[str]:
        found = meaning.plain_values(keys)
        written = {key: text.string_literal(self.dialect, self.spellings[column].label(key)) for key in set(found)}
        if typed and column.bins:
            written[None] = self.primitives["short_text"].format("NULL")
        return [written[key] for key in found]
