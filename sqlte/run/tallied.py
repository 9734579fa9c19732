"""The executor of `kfold`, `loo` and `fit` in memory. With the categories as dense integers, a row adds to its cell
and finds its value by position, where SQL would probe hash tables. Formulas come from queries/tallied.sql."""

import re
from functools import partial
from typing import Any, cast

import numpy as np
import pyarrow as pa

from sqlte.run import blocks, coded, codes
from sqlte.run.arithmetic import by_block, computed, is_tame, of_block, prefixed
from sqlte.run.binding import Binding
from sqlte.run.cells import ByRow, FoldCells, Places
from sqlte.run.coded import Feature
from sqlte.run.codes import Codes
from sqlte.run.sources.local import LocalSource
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_WORKING_BYTES = 50  # for each row and core: a column as text with its dictionary, or its cells
_PLAIN_TYPES = re.compile("VARCHAR|BOOLEAN|DOUBLE|U?(TINYINT|SMALLINT|INTEGER|BIGINT)")  # the same in Arrow and DuckDB

Level = list[dict[str, Any]]  # the columns of one of a feature's keys
Part = dict[str, Any]  # of queries/tallied.sql


def encode(binding: Binding, plan: Plan, writing: bool = False) -> pa.Table | None:
    """The outputs in the order of the rows, or None if this executor does not suit. For `writing` they may be
    dictionaries, and the summary gets each feature's number of categories."""
    if not coded.fits(binding, _WORKING_BYTES):
        return None
    alike = coded.alike(plan["features"])
    if (query := rendered("tallied", coded.narrowed(plan, [each for first, *_ in alike for each in first]))) is None:
        return None
    source = cast(LocalSource, binding.source)  # no other can hold its rows
    with coded.workers(binding) as pool:
        keys = coded.Keys(binding, plan, pool)
        if not (rows := _Rows(source, query, plan)).tame:
            return None
        work = partial(_out_of_fold, compact=writing) if rows.fold else _left_out
        started = []
        for same in alike:
            part = query["parts"][same[0][0]["outputs"][0]]
            for features in same:
                started.append((features, pool.submit(work, rows, keys, part, features[0]["levels"])))
        columns: dict[str, pa.Array] = {}
        counts: dict[str, int] = {}
        for features, future in started:
            outputs, count = future.result()
            columns |= zip([name for feature in features for name in feature["outputs"]], outputs, strict=True)
            counts |= {feature["name"]: count for feature in features}
    if writing:
        binding.summary.categories = {feature["name"]: counts[feature["name"]] for feature in plan["features"]}
    return pa.table({name: columns[name] for feature in plan["features"] for name in feature["outputs"]})


def sums(binding: Binding) -> list[pa.Table] | None:
    """For `fit`: each group's categories with their sums, or None if this executor does not suit."""
    if binding.spec.time or not binding.summary.rows or not coded.fits(binding, _WORKING_BYTES):
        return None
    source, plan = cast(LocalSource, binding.source), binding.plan()
    if not all(_PLAIN_TYPES.fullmatch(source.type(sql, "")) for sql in binding.categories.values()):
        return None
    groups: dict[str, list[Feature]] = {}
    for feature in plan["features"]:
        groups.setdefault(feature["group"], []).append(feature)
    samples = {repr(coded.formulas(features)): features for features in groups.values()}
    query = rendered("tallied_sums", coded.narrowed(plan, [each for group in samples.values() for each in group]))
    with coded.workers(binding) as pool:
        keys = coded.Keys(binding, plan, pool)
        if not (rows := _Rows(source, query, plan)).tame:
            return None
        layouts = [query["groups"][samples[repr(coded.formulas(each))][0]["group"]] for each in groups.values()]
        return list(pool.map(partial(_table, rows, keys), layouts, [each[0]["levels"][-1] for each in groups.values()]))


class _Rows:
    """What all features share: each row's fold and amounts."""

    def __init__(self, source: LocalSource, query: dict[str, Any], plan: Plan) -> None:
        self.query, columns = query, source.numbers(query["rows"])
        self.size, self.fold = len(columns["sqlte_y"]), None
        if "sqlte_fold" in columns:
            folds = pa.array(columns.pop("sqlte_fold"))
            self.fold = codes.numbered(folds) if plan["fold"] else Codes(folds, plan["folds"] + 1)
        self.tame = all(map(is_tame, columns.values()))
        self.amounts = {each["name"]: by_block(each["sql"], prefixed("r.", columns)) for each in query["amounts"]}
        self.idle = np.flatnonzero(np.isnan(columns["sqlte_y"]))

    def amounts_of(self, sums: list[str]) -> dict[str, ByRow]:
        return {name: self.amounts[name] for name in sums}


def _out_of_fold(
    rows: _Rows, keys: coded.Keys, part: Part, levels: list[Level], compact: bool
) -> tuple[list[pa.Array], int]:
    """The part's outputs on these levels in place of its own, and how many categories have a training row."""

    def cells(level: Level, sums: list[str]) -> FoldCells:
        return FoldCells(Places(rows.size, keys.of(level), rows.fold), rows.amounts_of(sums), rows.idle)

    *parents, lookup = part["lookups"]
    own = cells(levels[-1], lookup["sums"] + rows.query["sums"])
    columns = prefixed(f"{lookup['alias']}.visible_", own.visible)
    for parent, level in zip(parents, levels, strict=False):
        broader = cells(level, parent["sums"])
        columns |= {
            f"{parent['alias']}.visible_{name}": own.of(broader, each) for name, each in broader.visible.items()
        }
    sums = {f"c.visible_{name}": own.overall(name) for name in rows.query["sums"]}
    sums |= {f"c.all_{name}": own.by_fold[name].sum() for name in rows.query["sums"]}
    by_fold = prefixed("overall.", computed(rows.query["totals"], sums))
    by_fold |= prefixed(f"{lookup['alias']}.", _across(own, lookup) if lookup["terms"] else {})
    columns |= {name: own.of_folds(each) for name, each in by_fold.items()}
    values = list(map(coded.as_doubles, computed(part["outputs"], columns).values()))
    return own.by_row(values, compact), int(np.count_nonzero(own.whole["n"]))


def _left_out(rows: _Rows, keys: coded.Keys, part: Part, levels: list[Level]) -> tuple[list[pa.Array], int]:
    """The same under `loo`, where a row sees each sum less its own amount."""
    found = []
    for lookup, level in zip(part["lookups"], levels, strict=True):
        places, amounts = Places(rows.size, keys.of(level)), rows.amounts_of(lookup["sums"] + rows.query["sums"])
        wholes = {name: places.added(amount) for name, amount in amounts.items()}
        found.append((lookup["alias"], places, wholes))
    overall = {name: whole.sum() for name, whole in wholes.items()}

    def outputs(block: slice) -> list[Any]:
        own = {name: rows.amounts[name](block) for name in wholes}
        sums = {f"c.visible_{name}": each - own[name] for name, each in overall.items()}
        columns = prefixed("overall.", of_block(rows.query["totals"], sums))
        for alias, places, sums in found:
            categories = places(block)
            columns |= {f"{alias}.visible_{name}": each.take(categories) - own[name] for name, each in sums.items()}
        return [np.broadcast_to(each, len(categories)) for each in of_block(part["outputs"], columns).values()]

    return list(map(coded.as_doubles, blocks.joined(outputs, rows.size))), int(np.count_nonzero(wholes["n"]))


def _table(rows: _Rows, keys: coded.Keys, layout: dict[str, Any], level: Level) -> pa.Table:
    places = Places(rows.size, keys.of(level))
    counts = places.added(lambda _: 1.0)
    held = np.flatnonzero(counts)
    totals = {name: places.added(rows.amounts[name]).take(held) for name in layout["sums"]}
    totals |= {name: each.astype(np.int64) for name, each in totals.items() if name == "invalid"}
    columns = computed(layout["columns"], prefixed("c.", totals | {"count": counts.take(held).astype(np.int64)}))
    return pa.table(keys.values(level, held) | columns)


def _across(cells: FoldCells, lookup: dict[str, Any]) -> dict[str, Any]:
    """For each fold, the terms added up across categories, and the estimates that follow from them."""
    sums = []
    for seen in cells.seen_by_each_fold():
        terms = computed(lookup["terms"], prefixed("c.visible_", seen))
        sums.append([each.sum() for each in terms.values()])
    found = dict(zip(terms, np.array(sums, float).T, strict=True))
    for estimates in lookup["estimates"]:
        found |= computed(estimates, prefixed("c.", found))
    return found
