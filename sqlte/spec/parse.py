"""From settings as users write them to a Spec."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

from sqlte.errors import Error, shown
from sqlte.spec import rules, values
from sqlte.spec.table import METHODS, OF_A_FEATURE, SETTINGS, TOP_LEVEL
from sqlte.spec.types import Column, Duration, Feature, Spec

Read = dict[str, Any]  # the settings that were given, each in its checked form


def parse(settings: Mapping[str, Any], stored: bool = False) -> Spec:
    """Settings that were `stored` with a model may hold a default that reaches no feature."""
    values.known_keys(settings, TOP_LEVEL)
    given = values.plain(settings)
    for name, example in (("target", "the column to predict"), ("features", "the columns to encode")):
        if given.get(name, []) == []:
            raise Error(f"missing; name {example}", name)
    top = _read(given, "")
    top.setdefault("holdout", "time" if "time" in top else "kfold")
    rules.check_together(top, top["holdout"], "")
    rules.check_needs(top)
    entries = [_entry(each, top["holdout"], f"features[{i}]") for i, each in enumerate(top["features"])]
    features = [feature for i, entry in enumerate(entries) for feature in _features(entry, top, f"features[{i}]")]
    if not stored:
        _check_reach(top, entries)
    chosen = {
        each.name: top.get(each.name, SETTINGS[each.name].default) for each in fields(Spec) if each.name in SETTINGS
    }
    chosen |= {"features": tuple(features), "classes": top.get("classes", ()), "temporal": _temporal(top, entries)}
    spec = Spec(**chosen)
    rules.check_features(spec)
    return spec


def _read(given: Mapping[str, Any], prefix: str) -> Read:
    read = {}
    for name in filter(given.__contains__, SETTINGS):
        setting, value, place = SETTINGS[name], given[name], prefix + name
        if not setting.listed:
            read[name] = values.read(setting, value, place)
            continue
        read[name] = [values.read(setting, each, place) for each in values.as_list(value)]
        if not read[name] or len(set(read[name])) < len(read[name]):
            raise Error(f"expected one value, or a list with each value once, got {shown(value)}", place)
    return read


def _entry(value: Any, holdout: str, place: str) -> Read:
    given = dict(value) if isinstance(value, dict) else {"columns": value}
    values.known_keys(given, OF_A_FEATURE, place)
    if ("columns" in given) == ("expr" in given) or given.get("columns") == []:
        raise Error(f"expected columns or one expr, got {shown(value)}", place)
    columns = values.columns(given.pop("columns") if "columns" in given else {"expr": given.pop("expr")}, place)
    entry = _read(given, f"{place}.")
    rules.check_together(entry, holdout, f"{place}.")
    if "bins" in entry:
        if len(columns) > 1:
            raise Error("cuts one column, and the feature has several; keep one", f"{place}.bins")
        columns = (replace(columns[0], bins=entry["bins"]),)
    return entry | {"columns": columns}


def _methods(entry: Read, top: Read) -> list[str]:
    return list(entry.get("method") or top.get("method") or [SETTINGS["method"].default])


def _formula_settings(entry: Read, top: Read, method: str, prefix: str) -> Read:
    """A method's `smoothing` and `prior`. The top level's reach only the top level's methods. Among several methods,
    each goes to those that take it."""
    chosen: Read = {"smoothing": METHODS[method].smoothing, "prior": None}
    for source, source_prefix in ((top, ""), (entry, prefix)):
        methods = _methods(source, top)
        for name in chosen:
            if name not in source or method not in methods:
                continue
            if name in METHODS[method].refuses and any(name not in METHODS[other].refuses for other in methods):
                continue
            rules.check_method(method, {name: source[name]}, source_prefix)
            chosen[name] = source[name]
    return chosen


def _horizons(entry: Read, top: Read) -> list[tuple[Read, str]]:
    """Each window or half-life, with what it adds to the name: a feature's own does, and so does one of several."""
    source = entry if "window" in entry or "half_life" in entry else top
    name = "half_life" if "half_life" in source else "window"
    durations: list[Duration | None] = source.get(name, [None])
    named = len(durations) > 1 or (source is entry and "name" not in entry)
    mark = "_hl" if name == "half_life" else "_"
    return [
        ({name: each}, mark + each.text.replace(" ", "").replace(".", "_") if each and named else "")
        for each in durations
    ]


def _features(entry: Read, top: Read, place: str) -> list[Feature]:
    columns: tuple[Column, ...] = entry["columns"]
    methods = _methods(entry, top)
    stem = entry.get("name") or "_".join(column.name for column in columns)

    def named(method: str) -> str:
        return stem if "name" in entry and len(methods) == 1 else f"{stem}_{METHODS[method].suffix}"

    group = named(next(method for method in METHODS if method in methods))
    features = []
    for method in methods:
        formula = _formula_settings(entry, top, method, f"{place}.")
        for horizon, ending in _horizons(entry, top):
            feature = Feature(named(method) + ending, columns, entry.get("parents", ()), method, place=place, **formula)
            # Sums that are kept by step serve any window.
            features.append(replace(feature, group=group if "step" in top else group + ending, **horizon))
    return features


def _check_reach(top: Read, entries: list[Read]) -> None:
    """A default that no feature can inherit is a mistake."""
    reached = {method for entry in entries for method in _methods(entry, top)} & set(_methods({}, top))
    for name in ("smoothing", "prior"):
        if name in top and not reached:
            methods = " or ".join(_methods({}, top))
            raise Error(f"reaches only features of method {methods}, and there is none; set it in the features", name)
    for name in ("window", "half_life"):
        if name in top and all("window" in entry or "half_life" in entry for entry in entries):
            raise Error("reaches no feature, since each has its own window or half_life; remove it", name)


def _temporal(top: Read, entries: list[Read]) -> bool | None:
    """Whether times are dates or plain numbers, as far as the settings tell."""
    kinds = {}
    for prefix, source in [("", top), *((f"features[{i}].", entry) for i, entry in enumerate(entries))]:
        for name in ("delay", "window", "half_life", "step", "as_of"):
            for each in values.as_list(source.get(name, [])):
                if each and each.temporal is not None:
                    kinds[each.temporal] = prefix + name, each.text
    if len(kinds) > 1:
        (plain, number), (timed, duration) = kinds[False], kinds[True]
        raise Error(f"{number} is a plain number but {timed} is {shown(duration)}; use one kind", plain)
    return next(iter(kinds), None)
