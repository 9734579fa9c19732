"""`suggest`: checking its arguments, opening the input, and running the search."""

from collections.abc import Callable
from typing import Any

from sqlte.encoder import Encoder
from sqlte.errors import Error, shown
from sqlte.run import findings, job
from sqlte.run.binding import Binding, wanted_columns
from sqlte.spec import Column, Spec, limits, values
from sqlte.sql import expressions, plan
from sqlte.suggesting import columns as candidate_columns
from sqlte.suggesting import sample as samples
from sqlte.suggesting.candidate import Horizon
from sqlte.suggesting.ranking import Ranking, ranking
from sqlte.suggesting.search import Search
from sqlte.suggesting.suggestion import Suggestion

MAX_FEATURES = 40
_PLACEHOLDER = {"expr": "0", "name": "suggested_feature"}  # lets the other settings be checked and bound


def suggest(
    data: Any,
    target: Any = None,
    columns: Any = None,
    max_features: int = MAX_FEATURES,
    connection: Any = None,
    *,
    exclude: Any = None,
    dialect: str | None = None,
    progress: Callable[[str], object] | None = None,
    **settings: Any,
) -> Suggestion:
    """An `Encoder` whose features are chosen by held-out gain, from the training rows of `data`.

    `columns` are the candidates: by default every text, boolean and integer column that no setting uses and that is
    not in `exclude`. `progress` is called with a line of text at each round. Raises `Error` if nothing gains.
    """
    found = rank(data, {"target": target, **settings}, columns, exclude, max_features, connection, dialect, progress)
    if not found.chosen:
        raise Error(found.verdict, found.title)
    return Suggestion(found)


def rank(
    data: Any,
    settings: dict[str, Any],
    columns: Any,
    exclude: Any,
    max_features: int,
    connection: Any,
    dialect: str | None,
    progress: Callable[[str], object] | None,
) -> Ranking:
    """What the search finds, even if that is nothing."""
    settings = values.plain(settings)
    spec = _checked(settings)
    most = values.integer(max_features, "max_features", 1, limits.FEATURES)
    named = None if columns is None else _columns(columns, "columns")
    excluded = () if exclude is None else _columns(exclude, "exclude")
    if named == ():
        raise Error("the list is empty; name the candidates, or leave it out to try all", "columns")
    horizons = _horizons(settings)
    settings = {name: value for name, value in settings.items() if name not in ("window", "half_life")}

    say = progress or _silent
    say("Reading the training rows")
    plan.check(spec, "encode", stable_rows=connection is None)
    wanted = wanted_columns(spec, "encode")
    wanted |= {name: column.place for column in named or () for name in expressions.names_in(column)}
    with job.opened(data, wanted, connection, dialect) as source:
        if named is None:
            source.everything()  # a frame reads only the columns that it is asked for
        binding = Binding(spec, source, "encode")
        findings.inspect(binding)
        scorecard = spec.features[0].method == "woe"
        fields, reasons = candidate_columns.candidates(source, spec, named, excluded, scorecard)
        source.check_options()
        with samples.taken(binding, fields, settings, remote=connection is not None) as sample:
            if not scorecard and (smoothing := _smoothing(sample)):
                sample.defaults.setdefault("smoothing", smoothing)
            search = Search(sample, min(most, limits.OUTPUTS // len(sample.outcomes)), horizons, say)
            search.run()
            return ranking(search, reasons)


def _checked(settings: dict[str, Any]) -> Spec:
    if "features" in settings:
        raise Error("suggest chooses them; name the candidates with columns (--column), or remove it", "features")
    if settings.get("method", "mean") not in ("mean", "woe"):
        raise Error(f"expected mean, or woe for a scorecard, got {shown(settings['method'])}", "method")
    spec = Encoder(features=[_PLACEHOLDER], **settings).spec
    if spec.holdout == "loo":
        raise Error("suggest cannot score loo; use kfold or time", "holdout")
    return spec


def _smoothing(sample: samples.Sample) -> float | str | None:
    """`auto` reads weights as counts of rows, and does not go with windows or half-lives."""
    if sample.weight < sample.rows:
        return float(f"{10 * sample.weight / sample.rows:.2g}")
    return None if sample.spec.time else "auto"


def _columns(given: Any, place: str) -> tuple[Column, ...]:
    return values.columns(values.plain(given, place), place)


def _horizons(settings: dict[str, Any]) -> list[Horizon | None]:
    """The windows or half-lives that the settings give to choose from."""
    given = [(name, each) for name in ("window", "half_life") for each in values.as_list(settings.get(name, []))]
    return [None if length == "all" else (name, length) for name, length in given]


def _silent(line: str) -> None:
    pass
