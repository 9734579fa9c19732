"""Running `tune` together with what the report shows beside it, on one reading of the input."""

from dataclasses import dataclass, replace
from typing import Any

from sqlte.run import job
from sqlte.run.binding import Binding, Summary
from sqlte.spec import Column, Spec
from sqlte.sql import plan
from sqlte.sql.render import render
from sqlte.tuning.curves import Curve, curves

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
        rows = binding.source.arrow(f"FROM ({render('tune', binding.plan(grid=grid))}) ORDER BY 1, 2, 3")
        found = curves(spec, rows.to_pylist())
        profiles = [_profile(binding, curve) for curve in found if profiled]
        return Study(binding.source.title, spec, binding.summary, rows, found, profiles)


def _profile(binding: Binding, curve: Curve) -> Profile:
    feature, source = curve.feature, binding.source
    names = {column: Column(f"key{position}") for position, column in enumerate(feature.key)}
    spelled = {names[column]: binding.categories[column] for column in feature.key}
    keys = tuple(names.values())
    split = len(feature.columns)

    def mapping(**settings: Any) -> str:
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
        return render("mapping", query)

    information = None
    if curve.metric == "log loss":
        a = feature.smoothing if feature.method == "woe" else 0.5
        woe = mapping(method="woe", smoothing=a, prior=None, columns=keys, parents=())
        [(information,)] = source.rows(f"SELECT MAX(value_iv) FROM ({woe})")
    same = " AND ".join(f"a.{key.name} IS NOT DISTINCT FROM b.{key.name}" for key in keys)
    label = ", ".join(f"COALESCE(CAST(a.{key.name} AS VARCHAR), 'NULL')" for key in keys)
    # As many categories from each doubling of size, so that the few large ones show beside the many small.
    rows = source.rows(f"""
        SELECT CONCAT_WS(' × ', {label}) AS name, a.n, a.value, b.value, COUNT(*) OVER ()
        FROM ({mapping(method="mean", smoothing=0)}) AS a
        JOIN ({mapping(method="mean", smoothing=curve.best.smoothing)}) AS b ON {same}
        ORDER BY ROW_NUMBER() OVER (PARTITION BY FLOOR(LOG2(a.n)) ORDER BY MD5(name)), a.n
        LIMIT {_SAMPLED}""")
    return Profile(rows[0][4] if rows else 0, information, [Category(*row[:4]) for row in rows])
