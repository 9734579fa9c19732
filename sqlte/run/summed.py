"""The executor of `fit` in memory, where there is no time. Amounts and formulas come from queries/tallied.sql."""

import re
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run import coded, tallied
from sqlte.run.arrays.arithmetic import computed, prefixed
from sqlte.run.arrays.cells import Amounts, Places
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.sql.render import rendered

_PLAIN_TYPES = re.compile("VARCHAR|BOOLEAN|DOUBLE|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")  # the same in Arrow and DuckDB


def tables_in_memory(binding: Binding, batch: str | None) -> list[pa.Table] | None:
    """Each group's table of sums, or None if this executor does not suit."""
    if binding.spec.time or not coded.fits(binding, tallied.WORKING_BYTES):
        return None
    source = cast(LocalSource, binding.source)  # no other can hold its rows
    plan = binding.plan(row=source.row)
    if not all(_PLAIN_TYPES.fullmatch(source.type(sql, "")) for sql in binding.categories.values()):
        return None
    groups: dict[str, list[coded.Feature]] = {}
    for feature in plan["features"]:
        groups.setdefault(feature["group"], []).append(feature)
    samples = {coded.formulas(features): features for features in groups.values()}  # groups alike share a layout
    query = rendered("tallied_sums", coded.narrowed(plan, [each for group in samples.values() for each in group]))
    with coded.workers(binding) as pool:
        keys = coded.Keys(binding, plan, pool)
        if (amounts := tallied.amounts_of(query, source.numbers(query["rows"]))) is None:
            return None

        def table(features: list[coded.Feature]) -> pa.Table:
            layout = query["groups"][samples[coded.formulas(features)][0]["group"]]
            columns = _columns(keys, features[0]["levels"][-1], amounts, layout)
            names = pa.repeat(pa.scalar(batch, pa.string()), len(columns["sqlte_n"]))
            return pa.table({"sqlte_batch": names} | columns)

        return list(pool.map(table, groups.values()))


def _columns(keys: coded.Keys, level: coded.Level, amounts: Amounts, layout: dict[str, Any]) -> dict[str, Any]:
    key = keys.of(level)
    places = Places(key)
    counts = places.added(lambda _: 1.0, amounts.rows)
    held = np.flatnonzero(counts)
    totals = {name: places.added(amounts.of_sum[name], amounts.rows).take(held) for name in layout["sums"]}
    totals["count"] = counts.take(held)
    totals |= {name: totals[name].astype(np.int64) for name in ("count", "invalid") if name in totals}
    if len(level) == 1:
        values = {level[0]["name"]: key.values.take(held)}
    else:
        examples = pc.inverse_permutation(key.rows, max_index=key.size - 1).take(held)  # a row of each category
        values = {each["name"]: keys.column(each).values.take(keys.column(each).rows.take(examples)) for each in level}
    return values | computed(layout["columns"], prefixed("c.", totals))
