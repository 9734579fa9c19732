"""A feature's losses, and what to make of them."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from sqlte.errors import Error
from sqlte.spec import Feature, Spec
from sqlte.spec.table import METHODS

NEGLIGIBLE = 1e-3  # of the best loss
_OTHERS = {"auto": "auto", "woe": "woe", "prior": "prior only"}


@dataclass(frozen=True)
class Point:
    method: str
    smoothing: float | None
    loss: float
    rare_loss: float | None

    @property
    def name(self) -> str:
        return _OTHERS.get(self.method) or f"m = {self.smoothing:g}"


@dataclass(frozen=True)
class Curve:
    """With classes, a point is the mean of their losses, since a feature has one m."""

    feature: Feature
    metric: str
    rows: float
    rare_rows: float
    grid: list[Point]
    others: dict[str, Point]
    siblings: tuple[Feature, ...]  # all that its entry of `features` expands to
    best_horizon: bool = False  # whether it has the lowest loss of several windows or half-lives there

    @property
    def gain(self) -> float:
        """The share of the prior's loss that the best m removes."""
        prior = self.others["prior"].loss
        return 1 - self.best.loss / prior if prior else 0.0

    @property
    def best(self) -> Point:
        return min(reversed(self.grid), key=lambda point: point.loss)

    @property
    def advice(self) -> str:
        kind = "half-life" if any(each.half_life for each in self.siblings) else "window"
        horizon = self.feature.window or self.feature.half_life
        best = f"Its {kind}, {horizon.text if horizon else 'all'}, is the best of those listed."
        return " ".join(filter(None, [best if self.best_horizon else "", self._advice_on_m()]))

    def _advice_on_m(self) -> str:
        limit = self.best.loss * (1 + NEGLIGIBLE)
        close = [point for point in self.grid if point.loss <= limit]
        if self.others["prior"].loss <= limit:
            return "No m beats the constant prior by 0.1%: the differences are too small to matter."
        if len(close) > 1:
            span = f"m = {close[0].smoothing:g} to {close[-1].smoothing:g}"
            return f"From {span} the loss is within 0.1% of the best: the differences are too small to matter."
        if len(self.grid) > 1 and self.best is self.grid[-1]:
            return "The best m is the grid's largest; try larger values."
        return ""


def curves(spec: Spec, rows: Sequence[Mapping[str, Any]]) -> list[Curve]:
    found = []
    for feature in (each for each in spec.features if METHODS[each.method].predicts):
        outputs = set(spec.outputs(feature))
        candidates: dict[tuple[str, float | None], list[Mapping[str, Any]]] = {}
        for row in rows:
            if row["feature"] in outputs:
                candidates.setdefault((row["method"], row["smoothing"]), []).append(row)
        if not candidates:
            raise Error("no training row sees another, so there is nothing to score; it takes two folds, or two times")
        points = [Point(*key, _mean(same, "loss") or 0.0, _mean(same, "rare_loss")) for key, same in candidates.items()]
        grid = sorted((point for point in points if point.method == "mean"), key=lambda point: point.smoothing or 0)
        others = {name: point for name in _OTHERS for point in points if point.method == name}
        first = candidates["prior", None][0]
        siblings = tuple(each for each in spec.features if each.place == feature.place)
        metric, sizes = first["metric"].replace("_", " "), (float(first["n"]), float(first["rare_n"]))
        found.append(Curve(feature, metric, *sizes, grid, others, siblings))
    return [replace(curve, best_horizon=_has_best_horizon(curve, found)) for curve in found]


def _has_best_horizon(curve: Curve, found: Sequence[Curve]) -> bool:
    rivals = [each for each in found if each.feature in curve.siblings and each.feature.method == curve.feature.method]
    return len(rivals) > 1 and curve is min(rivals, key=lambda each: each.best.loss)


def _mean(rows: Sequence[Mapping[str, Any]], name: str) -> float | None:
    return None if rows[0][name] is None else float(sum(row[name] for row in rows)) / len(rows)


def table(curve: Curve) -> str:
    share = curve.rare_rows / curve.rows
    lines = [f"{curve.feature.name}: held-out {curve.metric} on {curve.rows:,.0f} rows, {share:.1%} of them rare"]
    lines.append(f"  {'':<12}{'all rows':>12}{'rare rows':>12}")
    for point in [*curve.grid, *curve.others.values()]:
        rare = "-" if point.rare_loss is None else f"{point.rare_loss:#.6g}"
        lines.append(f"  {point.name:<12}{point.loss:>#12.6g}{rare:>12}{'  <- best m' if point is curve.best else ''}")
    return "\n".join(lines + [f"  {curve.advice}"] * bool(curve.advice))


def with_best(features: Any, found: Sequence[Curve]) -> list[Any]:
    """The `features` setting with the best m in each entry that has a mean. Entries are changed in place, to keep
    their comments."""
    entries = features if isinstance(features, list) else [features]
    for position in reversed(range(len(entries))):
        place = f"features[{position}]"
        if not (means := [each for each in found if each.feature.place == place and each.feature.method == "mean"]):
            continue
        if not isinstance(entries[position], dict):
            entries[position] = {"columns": entries[position]}
        methods = list(dict.fromkeys(each.method for each in means[0].siblings))
        if "woe" in methods:
            entries.insert(position + 1, _split_off_woe(entries[position], methods))
        m = _shared_best(means)
        entries[position]["smoothing"] = int(m) if m == int(m) else m
    return entries


def _shared_best(means: Sequence[Curve]) -> float:
    """An entry has one m for all its windows or half-lives: that with the lowest sum of losses. A half-life needs one
    above 0."""
    losses = [{point.smoothing or 0: point.loss for point in curve.grid} for curve in means]
    decays = any(curve.feature.half_life for curve in means)
    allowed = [m for m in reversed(losses[0]) if m or not decays]
    if not allowed:
        raise Error("a half-life needs a smoothing above 0; add one", "grid")
    return min(allowed, key=lambda m: sum(each[m] for each in losses))


def _split_off_woe(entry: dict[str, Any], methods: list[str]) -> dict[str, Any]:
    """WoE's smoothing is not the mean's m, so it moves to an entry of its own. No output changes its name."""
    woe = {name: deepcopy(value) for name, value in entry.items() if name != "prior"} | {"method": "woe"}
    others = [method for method in methods if method != "woe"]
    entry["method"] = others if len(others) > 1 else others[0]
    for each in (entry, woe):
        if "name" in each and isinstance(each["method"], str):
            each["name"] = f"{each['name']}_{METHODS[each['method']].suffix}"
    return woe
