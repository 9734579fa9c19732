"""The executor of `kfold` and `loo` in memory. With the categories as dense integers, a row adds to its cell and finds
its value by position, where SQL would probe hash tables. Amounts and formulas come from queries/tallied.sql."""

from typing import Any, cast

import numpy as np
import pyarrow as pa

from sqlte.run import coded
from sqlte.run.arrays import blocks
from sqlte.run.arrays.arithmetic import Columns, by_block, computed, is_tame, of_block, prefixed
from sqlte.run.arrays.cells import Amounts, FoldCells, Places
from sqlte.run.arrays.codes import Codes
from sqlte.run.binding import Binding
from sqlte.run.sources.local import LocalSource
from sqlte.spec import limits
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

WORKING_BYTES = 50  # for each row and core: a column as text with its dictionary, or its cells

Query = dict[str, Any]  # of queries/tallied.sql
Part = dict[str, Any]


def encode(binding: Binding, plan: Plan, writing: bool = False) -> pa.Table | None:
    """The outputs in the order of the rows, or None if this executor does not suit. For `writing` they may be
    dictionaries, and the summary gets each feature's number of categories."""
    if not coded.fits(binding, WORKING_BYTES):
        return None
    alike = coded.alike(plan["features"])
    samples = coded.narrowed(plan, [each for first, *_ in alike for each in first])
    if (query := rendered("tallied", samples | {"row": binding.source.row})) is None:
        return None
    categories: dict[str, int] = {}
    with coded.workers(binding) as pool:
        keys = coded.Keys(binding, plan, pool)
        columns = cast(LocalSource, binding.source).numbers(query["rows"])  # no other source can hold its rows
        fold = _fold(plan, columns.pop("sqlte_fold")) if "sqlte_fold" in columns else None
        # Rows that are held out but do not train may be in more folds than the limit.
        if (amounts := amounts_of(query, columns)) is None or (fold and fold.size > limits.FOLDS + 1):
            return None

        def outputs(part: Part, features: list[coded.Feature]) -> tuple[list[coded.Feature], list[pa.Array]]:
            levels = list(map(keys.of, features[0]["levels"]))
            if fold:
                cells, values = out_of_fold(query, part, levels, fold, amounts)
                found, n = cells.by_row(values, compact=writing), cells.whole["n"]
            else:
                found, n = _left_out(query, part, levels, amounts)
            categories.update((feature["name"], int(np.count_nonzero(n))) for feature in features)
            return features, found

        work = [(query["parts"][same[0][0]["outputs"][0]], features) for same in alike for features in same]
        work.sort(key=lambda each: -keys.ready_size(each[1][0]["levels"][-1]))  # so that no long one starts last
        added = coded.collected(plan, pool.map(outputs, *zip(*work, strict=True)))
    if writing:
        binding.summary.categories = {feature["name"]: categories[feature["name"]] for feature in plan["features"]}
    return added


def _fold(plan: Plan, folds: Any) -> Codes:
    if not plan["fold"]:
        return Codes(pa.array(folds), plan["folds"] + 1)
    encoded = pa.array(folds).dictionary_encode()  # with no gaps, since each code has cells of its own
    return Codes(encoded.indices, len(encoded.dictionary))


def amounts_of(query: Query, columns: Columns) -> Amounts | None:
    """`columns` are the result of the query's `rows`. None if their size calls for DuckDB."""
    if not all(map(is_tame, columns.values())):
        return None
    formulas = {each["name"]: by_block(each["sql"], prefixed("r.", columns)) for each in query["amounts"]}
    return Amounts(len(next(iter(columns.values()))), formulas)


def out_of_fold(
    query: Query, part: Part, levels: list[Codes], fold: Codes, amounts: Amounts
) -> tuple[FoldCells, list[pa.Array]]:
    """The cells of the last level, and the part's outputs for each."""
    *parents, lookup = part["lookups"]
    own = FoldCells(levels[-1], fold, amounts, lookup["sums"] + query["sums"])
    columns = prefixed(f"{lookup['alias']}.visible_", own.visible)
    for parent, level in zip(parents, levels, strict=False):
        broader = FoldCells(level, fold, amounts, parent["sums"])
        sums = {name: own.of(broader, each) for name, each in broader.visible.items()}
        columns |= prefixed(f"{parent['alias']}.visible_", sums)
    sums = {f"c.visible_{name}": own.overall(name) for name in query["sums"]}
    sums |= {f"c.all_{name}": own.by_fold[name].sum() for name in query["sums"]}
    by_fold = prefixed("overall.", computed(query["totals"], sums))
    if lookup["terms"]:
        by_fold |= prefixed(f"{lookup['alias']}.", _across(own, lookup))
    columns |= {name: own.of_folds(each) for name, each in by_fold.items()}
    return own, list(map(coded.as_doubles, computed(part["outputs"], columns).values()))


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


def _left_out(query: Query, part: Part, levels: list[Codes], amounts: Amounts) -> tuple[list[pa.Array], Any]:
    """The part's outputs for each row, which sees every sum less its own amount; and each category's n."""
    found = []
    for lookup, places in zip(part["lookups"], map(Places, levels), strict=True):
        names = dict.fromkeys(lookup["sums"] + query["sums"])
        wholes = {name: places.added(amounts.of_sum[name], amounts.rows) for name in names}
        found.append((lookup["alias"], places, wholes))
    overall = {name: whole.sum() for name, whole in wholes.items()}

    def outputs(rows: slice) -> list[Any]:
        own = {name: amounts.of_sum[name](rows) for name in overall}
        others = {f"c.visible_{name}": each - own[name] for name, each in overall.items()}
        columns = prefixed("overall.", of_block(query["totals"], others))
        for alias, places, sums in found:
            categories = places(rows)
            columns |= {f"{alias}.visible_{name}": each.take(categories) - own[name] for name, each in sums.items()}
        return [np.broadcast_to(each, len(categories)) for each in of_block(part["outputs"], columns).values()]

    return list(map(coded.as_doubles, blocks.joined(outputs, amounts.rows))), wholes["n"]
