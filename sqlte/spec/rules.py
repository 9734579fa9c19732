"""Settings that contradict each other, or that a command cannot serve."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlte.errors import Error, listed, shown, suggestion
from sqlte.spec import limits
from sqlte.spec.table import CONFLICTS, EXCLUSIVE, METHODS, NEEDS, SETTINGS, TRAITS
from sqlte.spec.types import Feature, Spec


def check_together(given: Mapping[str, Any], holdout: str, prefix: str) -> None:
    """The settings of the top level, or of one feature."""
    for name, setting in SETTINGS.items():
        if name in given and setting.holdout not in ("", holdout):
            fix = (
                "set time, or remove it" if setting.holdout == "time" and "time" not in given else "remove one of them"
            )
            raise Error(f"belongs to holdout {setting.holdout} and contradicts holdout {holdout}; {fix}", prefix + name)
    for first, second in EXCLUSIVE:
        if first in given and second in given:
            raise Error(f"cannot be used with {second}; remove one of them", prefix + first)


def check_needs(given: Mapping[str, Any]) -> None:
    if given["holdout"] == "time" and "time" not in given:
        raise Error("time needs the setting time, the column that holds each row's time", "holdout")
    for name, needed, message in NEEDS:
        if name in given and not given.keys() & set(needed):
            raise Error(message, name)


def _traits(given: Mapping[str, Any]) -> set[str]:
    traits = {name for name in TRAITS if given.get(name) not in (None, ())}
    return traits | {name for name, value in (("auto", "auto"), ("unsmoothed", 0)) if given.get("smoothing") == value}


def check_method(method: str, given: Mapping[str, Any], prefix: str) -> None:
    traits = _traits(given)
    for trait in filter(traits.__contains__, METHODS[method].refuses):
        setting, words = TRAITS[trait]
        fix = "remove it, or use another method" if trait == setting else "give a number above 0"
        raise Error(f"method {method} cannot be used with {words}; {fix}", prefix + setting)


def check_features(spec: Spec) -> None:
    if (count := len(spec.outputs())) > limits.OUTPUTS:
        raise Error(f"{count} outputs are past the limit of {limits.OUTPUTS}; split the spec", "features")
    groups = spec.groups
    for feature in spec.features:
        check_method(feature.method, {**vars(feature), "smoothing": None}, f"{feature.place}.")
        if problem := _problem(spec, feature, groups[feature.group][0]):
            raise Error(problem, feature.place)
    for column in (spec.key, spec.fold, spec.time):
        if column and column == spec.target:
            raise Error(f"{shown(column.name)} is the target: such a holdout would give the label away", column.place)
    check_names(spec, [column.name for column in (spec.target, *spec.categories) if not column.expr])


def _problem(spec: Spec, feature: Feature, first_of_group: Feature) -> str | None:
    if len(feature.parents) > limits.PARENTS or len(feature.key) > limits.COLUMNS_PER_FEATURE:
        return f"past the limit of {limits.COLUMNS_PER_FEATURE} columns, {limits.PARENTS} of them parents"
    if len(set(feature.key)) < len(feature.key):
        return f"a column stands twice in {listed(column.name for column in feature.key)}; name it once"
    if spec.target in feature.key:
        return f"{shown(spec.target.name)} is the target; encoding it would give the label away"
    if feature.key != first_of_group.key:
        return f"its name, {shown(feature.group)}, collides with that of {first_of_group.place}; give it another name"
    traits = _traits(vars(feature))
    for first, second, fix in CONFLICTS:
        if {first, second} <= traits:
            return f"{TRAITS[first][1]} cannot be used with {TRAITS[second][1]}; {fix}"
    if spec.step and feature.window:
        steps = feature.window.amount / spec.step.amount
        if abs(steps - round(steps)) > 1e-12 * steps:
            return f"the window {feature.window.text} is no multiple of the step {spec.step.text}; change one of them"
    return None


def check_names(spec: Spec, columns: Iterable[str]) -> None:
    """Most engines ignore the case of names, so outputs must differ from columns and each other in more than that."""
    taken = {name.lower(): "a column of the input" for name in columns}
    helpers = ["sqlte_row", *(f"sqlte_unseen_{position + 1}" for position in range(len(spec.features)))]
    taken |= dict.fromkeys(helpers, "a column that sqlte uses")
    for feature in spec.features:
        for output in spec.outputs(feature):
            if owner := taken.get(output.lower()):
                fix = "give the feature another name, or use classes that differ in more than case"
                raise Error(
                    f"the output {shown(output)} collides with {owner}; {fix if spec.classes else fix.split(',')[0]}",
                    feature.place,
                )
            taken[output.lower()] = f"an output of {feature.place}"


def check_command(spec: Spec, command: str) -> None:
    """Refuse what a command cannot do with these settings, whatever the data."""
    if command == "tune" and spec.holdout == "loo":
        raise Error("tune cannot score loo; use kfold or time", "holdout")
    if command == "tune" and not any(METHODS[feature.method].predicts for feature in spec.features):
        raise Error("tune scores predictions, and no feature's method makes one; add method mean", "method")
    if spec.step:
        return
    if command in ("fit", "update") and any(feature.half_life for feature in spec.features):
        raise Error("stored sums can decay only if they are kept by step; set step, such as 1d", "half_life")
    if command in ("fit", "update") and spec.as_of and spec.as_of.amount is None:
        raise Error(f"sums without step hold one total, so they need a fixed time, not {spec.as_of.text}", "as_of")
    if command == "update" and spec.forgets:
        raise Error("a model with a window cannot be updated, since its sums cannot forget; set step", "window")
    if command in ("mapping", "fit") and spec.forgets and not spec.as_of:
        name = "window" if any(feature.window for feature in spec.features) else "half_life"
        raise Error(f"{command} with a {name} needs as_of, the time at which it ends, or step", name)


def check_beside(feature: Feature, reserved: Iterable[str], what: str) -> None:
    """A feature's columns keep their names in a mapping and in stored sums, beside columns of ours."""
    taken = {name.lower() for name in reserved}
    for column in feature.key:
        if column.name.lower() in taken:
            raise Error(f"{shown(column.name)} collides with another column of {what}; rename it", feature.place)
        taken.add(column.name.lower())


def find_feature(spec: Spec, wanted: Any) -> Feature:
    """The feature with this name, or with these columns. None stands for the only one."""
    names = [feature.name for feature in spec.features]
    if wanted is None and len(names) > 1:
        raise Error(f"a mapping holds one feature; choose from {listed(names)}", "feature")
    columns = [str(name) for name in (wanted if isinstance(wanted, list | tuple) else [wanted])]
    found = [feature for feature in spec.features if wanted is None or [feature.name] == columns]
    found = found or [feature for feature in spec.features if [column.name for column in feature.columns] == columns]
    if len(found) > 1:
        raise Error(f"{shown(wanted)} fits several; choose from {listed(each.name for each in found)}", "feature")
    if not found:
        raise Error(f"no feature {shown(wanted)}; {suggestion('_'.join(columns), names)}", "feature")
    return found[0]
