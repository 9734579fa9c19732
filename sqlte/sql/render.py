"""From a plan to a statement that its engine accepts."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sqlte.errors import Error
from sqlte.spec import Feature, Spec, rules
from sqlte.sql import dialects
from sqlte.sql import plan as plans
from sqlte.sql.macros import macros
from sqlte.sql.plan import Plan

_CACHED_BYTES = 1_000_000
_cache: dict[str, Any] = {}


def rendered(command: str, plan: Plan) -> Any:
    """The result of the macro `<command>_query`, text or data. It may be shared, so it must not be changed."""
    key = command + repr(plan)
    if (result := _cache.get(key)) is None:
        # Macros add to the plan, but leave its dialect as it is.
        result = getattr(macros, f"{command}_query")(deepcopy(plan, {id(plan["d"]): plan["d"]}))
        if len(_cache) >= 64:
            _cache.clear()
        if len(key) + len(str(result)) < _CACHED_BYTES:
            _cache[key] = result
    return result


def render(command: str, plan: Plan) -> str:
    return str(rendered(command, plan))


def check_mapping(spec: Spec) -> None:
    feature = spec.features[0]
    endings = ("", "_prior", "_iv", "_smoothing")
    names = [output + ending for output in spec.outputs() for ending in endings]
    rules.check_beside(feature, ["n", *names, *["as_of"] * bool(spec.as_of or spec.step)], "the mapping")
    if len(set(names)) < len(names):
        raise Error("one class's output has the name of another's prior; rename that class", "classes")


def sums_columns(spec: Spec, feature: Feature) -> list[str]:
    """The columns of the table of sums of a feature's group."""
    group = [(each.method, each.smoothing == "auto") for each in spec.groups[feature.group]]
    layout = _layout(replace(spec, features=()), tuple(group))
    return ["sqlte_batch", *(column.name for column in feature.key), *["sqlte_step"] * bool(spec.step), *layout]


@lru_cache(maxsize=64)
def _layout(spec: Spec, methods: tuple[tuple[str, bool], ...]) -> list[str]:
    """It depends on a group's methods, and whether their smoothing is automatic, but not on its columns."""
    features = [Feature("", (), (), method, "auto" if automatic else 1, None, "") for method, automatic in methods]
    plan = plans.build(plans.narrowed(spec, *features), dialects.DUCKDB, "", {}, lambda _: "")
    return ["sqlte_count", *rendered("layout", plan)]


def sums_table(model: str, spec: Spec, position: int) -> str:
    """The name of the table that holds the sums of the group at this position. `model` may be dotted, and its last
    part quoted."""
    feature = list(spec.groups.values())[position][0]
    names = sums_columns(spec, feature)
    rules.check_beside(feature, names[:1] + names[1 + len(feature.key) :], "the stored sums")
    closing = model[-1] if model[-1:] in ('"', "`") else ""
    return f"{model.removesuffix(closing)}_{macros.slug(feature.group, position + 1)}{closing}"


def from_sums(plan: Plan, tables: Sequence[str]) -> Plan:
    """Make the plan read these relations of sums, one for each group, in place of training rows."""
    return plan | {"tables": list(tables)}
