"""`encode` and `apply` for many features, a few at a time. Planning one query for all takes time that grows with the
square of their number, or faster."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run.binding import Binding
from sqlte.run.coded import narrowed
from sqlte.sql.plan import Plan
from sqlte.sql.render import render

_GROUPS = 16  # in one query; the features of a group share their sums


def suits(binding: Binding) -> bool:
    spec = binding.spec
    return len(spec.groups) > _GROUPS and binding.source.can_hold(8 * (len(spec.outputs()) + _GROUPS))


def outputs(binding: Binding, command: str, plan: Plan, counting: bool = False) -> pa.Table:
    """In the order of the rows. With `counting`, the summary gets each feature's categories, or its unseen rows."""
    source, summary = binding.source, binding.summary
    columns: dict[str, Any] = {}
    counts: dict[str, int] = {}
    for few in _few(plan):
        names = [feature["name"] for feature in few["features"]]
        table = source.arrow(render(command, few | {"row": source.row, "flag_unseen": counting and command == "apply"}))
        added = table.take(pc.inverse_permutation(table.column(0))) if len(table) else table
        columns |= {name: added[name] for feature in few["features"] for name in feature["outputs"]}
        if counting and command == "apply":
            counts |= {name: pc.sum(added[f"sqlte_unseen_{i}"]).as_py() or 0 for i, name in enumerate(names, 1)}
        elif counting:
            counts |= {names[position]: int(count) for position, count, _ in source.rows(render("categories", few))}
    if counting:
        in_order = {feature["name"]: counts[feature["name"]] for feature in plan["features"]}
        (summary.unseen if command == "apply" else summary.categories).update(in_order)
    return pa.table({name: columns[name] for feature in plan["features"] for name in feature["outputs"]})


def _few(plan: Plan) -> Iterator[Plan]:
    groups = list(dict.fromkeys(feature["group"] for feature in plan["features"]))
    for start in range(0, len(groups), _GROUPS):
        chosen = set(groups[start : start + _GROUPS])
        features = [feature for feature in plan["features"] if feature["group"] in chosen]
        few = narrowed(plan, features)
        yield few | {"tables": plan["tables"][start : start + _GROUPS]} if plan.get("tables") else few
