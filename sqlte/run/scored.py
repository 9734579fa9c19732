"""The executor of `apply` in memory, from sums that are not kept by step. It is `kfold` with two folds: the stored sums
are the rows of one, and the rows to score, which add nothing, are the other."""

from typing import Any, cast

import numpy as np
import pyarrow as pa

from sqlte.run import coded, tallied
from sqlte.run.arrays import arithmetic, codes, selects
from sqlte.run.arrays.cells import Amounts
from sqlte.run.arrays.codes import Codes
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_SUMS = "sqlte_sums"
_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def outputs(binding: Binding, plan: Plan, writing: bool = False) -> pa.Table | None:
    """The outputs in the order of the rows, or None if this executor does not suit. For `writing` they may be
    dictionaries, and the summary gets each feature's number of unseen rows."""
    tables = binding.sums
    if tables is None or binding.spec.step or not _have_plain_keys(binding, plan, tables):
        return None
    if not coded.fits(binding, tallied.WORKING_BYTES):
        return None
    parts = []
    for same in coded.alike(plan["features"], by_group=True):
        query = rendered("tallied", coded.narrowed(plan, same[0]) | {"tables": [_SUMS]})
        for features in same:
            if (amounts := _amounts(query, tables[features[0]["group"]])) is None:
                return None
            parts.append((features, query, amounts))
    unseen: dict[str, int] = {}
    with coded.workers(binding) as pool:
        keys = coded.Keys(binding, plan, pool)

        def of_part(
            features: list[coded.Feature], query: tallied.Query, amounts: Amounts
        ) -> tuple[list[coded.Feature], list[pa.Array]]:
            table, levels = tables[features[0]["group"]], features[0]["levels"]
            joint = {each["name"]: _joint(table[each["name"]], keys.column(each)) for each in levels[-1]}
            keyed = [codes.combined([joint[each["name"]] for each in level]) for level in levels]
            is_scored = np.ones(len(keyed[0].rows), np.int8)
            is_scored[: len(table)] = 0
            [part] = query["parts"].values()
            cells, values = tallied.out_of_fold(query, part, keyed, Codes(pa.array(is_scored), 2), amounts)
            if writing:
                count = int(np.count_nonzero(cells.places.taken(cells.visible["n"] == 0)[len(table) :]))
                unseen.update((feature["name"], count) for feature in features)
            return features, [each[len(table) :] for each in cells.by_row(values, compact=writing)]

        added = coded.collected(plan, pool.map(of_part, *zip(*parts, strict=True)))
    if writing:
        binding.summary.unseen = {feature["name"]: unseen[feature["name"]] for feature in plan["features"]}
    return added


def _have_plain_keys(binding: Binding, plan: Plan, tables: dict[str, pa.Table]) -> bool:
    """Whether each category is text on both sides, or integers that 64 signed bits hold."""
    source = cast(LocalSource, binding.source)
    for feature in plan["features"]:
        for column in feature["levels"][-1]:
            trained = tables[feature["group"]].schema.field(column["name"]).type
            given = "VARCHAR" if column["bins"] else source.type(column["sql"], "")
            is_whole = pa.types.is_integer(trained) and trained != pa.uint64()
            if not (given in _INTEGERS if is_whole else (given, trained) == ("VARCHAR", pa.string())):
                return False
    return True


def _amounts(query: tallied.Query, table: pa.Table) -> Amounts | None:
    columns = selects.selected(query["rows"], _SUMS, lambda name: arithmetic.from_arrow(table[name]), len(table))
    return tallied.amounts_of(query, columns) if columns else None


def _joint(trained: Any, given: Codes) -> Codes:
    """Codes of the trained keys and then of the given rows, equal where their values are."""
    kind = pa.int64() if pa.types.is_integer(trained.type) else pa.large_string()
    both = codes.numbered(pa.chunked_array([*trained.cast(kind).chunks, given.values.cast(kind)]))
    of_rows = both.rows[len(trained) :].take(given.rows)
    return Codes(pa.concat_arrays([both.rows[: len(trained)], of_rows]), both.size)
