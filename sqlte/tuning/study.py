"""Running `tune` together with what the report shows beside it, on one reading of the input."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from sqlte.run import duck, job
from sqlte.run.binding import Binding, Summary
from sqlte.spec import Column, Spec
from sqlte.sql import plan
from sqlte.sql.render import render
from sqlte.tuning.curves import Curve, curves

_COLUMNS = ["feature", "method", "smoothing", "metric", "loss", "rare_loss", "n", "rare_n"]
_SAMPLED = 150  # categories in a scatter plot


@dataclass(frozen=True)
class Category:
    name: str
    size: float
    raw: float
    smoothed: float


@dataclass(frozen=True)
class Profile:
    """A feature over all its training rows, at the best m; with classes, for the first."""

    levels: int
    information_value: float | None
    sample: list[Category]


@dataclass(frozen=True)
class Study:
    title: str
    spec: Spec
    summary: Summary
    rows: Any
    curves: list[Curve]
    profiles: list[Profile]


def study(spec: Spec, data: Any, grid: tuple[float, ...], profiled: bool = False, connection: Any = None) -> Study:
    with job.bound(spec, "tune", data, connection) as binding:
        rows = binding.source.arrow(render("tune", binding.plan(grid=grid))).rename_columns(_COLUMNS)
        rows = rows.sort_by([(name, "ascending") for name in _COLUMNS[:3]])
        found = curves(spec, rows.to_pylist())
        profiles = [_profile(binding, curve) for curve in found if profiled]
        return Study(binding.source.title, spec, binding.summary, rows, found, profiles)


def _profile(binding: Binding, curve: Curve) -> Profile:
    feature, source = curve.feature, binding.source
    names = {column: Column(f"key{position}", bins=column.bins) for position, column in enumerate(feature.key)}
    spelled = {names[column]: binding.categories[column] for column in feature.key}
    keys = tuple(names.values())
    split = len(feature.columns)

    def mapping(**settings: Any) -> pa.Table:
        shown = replace(
            feature,
            name="value",
            window=None,
            half_life=None,
            **{"columns": keys[:split], "parents": keys[split:], **settings},
        )
        spec = replace(plan.narrowed(binding.spec, shown), classes=(), positive=None, as_of=None, step=None)
        query = plan.build(
            spec, source.dialect, source.relation, binding.roles, spelled.__getitem__, labels=binding.labels[:1]
        )
        table = source.arrow(render("mapping", query))
        return table.rename_columns([name.lower() for name in table.column_names])

    information = None
    if curve.metric == "log loss":
        a = feature.smoothing if feature.method == "woe" else 0.5
        woe = mapping(method="woe", smoothing=a, prior=None, columns=keys, parents=())
        information = max(woe["value_iv"].to_pylist(), default=None)
    raw, smoothed = (mapping(method="mean", smoothing=m) for m in (0, curve.best.smoothing))
    return Profile(len(raw), information, _sampled(raw, smoothed, [key.name for key in keys]))


def _sampled(raw: pa.Table, smoothed: pa.Table, keys: list[str]) -> list[Category]:
    """As many categories from each doubling of size, so that the few large ones show beside the many small."""
    same = " AND ".join(f"a.{key} IS NOT DISTINCT FROM b.{key}" for key in keys)
    label = ", ".join(f"COALESCE(CAST(a.{key} AS VARCHAR), 'NULL')" for key in keys)
    with duck.session() as connection:
        connection.register("raw", raw)
        connection.register("smoothed", smoothed)
        rows = connection.execute(f"""
            SELECT CONCAT_WS(' × ', {label}) AS name, CAST(a.n AS DOUBLE) AS size, a.value, b.value
            FROM raw AS a
            JOIN smoothed AS b ON {same}
            ORDER BY ROW_NUMBER() OVER (PARTITION BY FLOOR(LOG2(size)) ORDER BY MD5(name)), size, name
            LIMIT {_SAMPLED}""").fetchall()
    return [Category(*row) for row in rows]
