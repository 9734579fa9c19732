"""A scikit-learn transformer over `Encoder`."""

from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import check_cv
from sklearn.utils.validation import (
    _check_feature_names_in,
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from sqlte.encoder import Encoder
from sqlte.errors import Error, shown, suggestion
from sqlte.model import Model
from sqlte.model.meaning import plain_values
from sqlte.run import duck
from sqlte.run.binding import wanted_columns
from sqlte.run.sources.columns import column_at, library, to_arrow
from sqlte.spec import Spec
from sqlte.sql.expressions import sole_name

_SETTINGS = ("method", "smoothing", "prior", "positive", "classes", "delay", "window", "half_life", "step", "as_of")
_FOLDING = {"folds": 5, "seed": 42}
_FEW_ROWS = 50  # which `Model.lookup` answers sooner than a query is planned


class TargetEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`fit_transform` gives held-out encodings; `transform` uses the mapping of all the training rows.

    The parameters are sqlte's settings of the same names. `features` defaults to each column by itself; an array's
    columns are x0, x1 and so on. Rows with equal `groups` share a fold, or a splitter as `cv` makes the folds. With
    `time`, each row sees only the labels known before it.
    """

    cv = delay = window = half_life = step = as_of = None  # a pickle may be older than these parameters

    def __init__(
        self,
        features: Any = None,
        *,
        method: str | list[str] = "mean",
        smoothing: float | str | None = None,
        prior: float | None = None,
        positive: Any = None,
        classes: Any = None,
        folds: int = 5,
        seed: int = 42,
        cv: Any = None,
        delay: Any = None,
        window: Any = None,
        half_life: Any = None,
        step: Any = None,
        as_of: Any = None,
    ) -> None:
        self.features = features
        self.method = method
        self.smoothing = smoothing
        self.prior = prior
        self.positive = positive
        self.classes = classes
        self.folds = folds
        self.seed = seed
        self.cv = cv
        self.delay = delay
        self.window = window
        self.half_life = half_life
        self.step = step
        self.as_of = as_of

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None, known_at: Any = None
    ) -> "TargetEncoder":
        self._fit(X, y, False, weight=sample_weight, key=groups, time=time, known_at=known_at)
        return self

    def fit_transform(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None, known_at: Any = None
    ) -> Any:
        settings, table = self._fit(X, y, True, weight=sample_weight, key=groups, time=time, known_at=known_at)
        encoder = Encoder(**{name: value for name, value in settings.items() if name != "as_of"})
        if groups is not None:
            _check_groups(encoder.spec, table, _vector(groups, "groups", table))
        return _matrix(encoder.encode(table).run(), table)

    def transform(self, X: Any, time: Any = None) -> Any:
        """With `step`, each row is scored as of its `time`."""
        if "model_" not in self.__dict__:
            check_is_fitted(self)
        X, spec = self._validated(X, reset=False), self.model_.spec
        columns = self._columns(X, spec)
        if time is not None and spec.time is None:
            raise Error("the transformer was fitted without it; pass it to fit too", "time")
        if time is not None and spec.time is not None:
            columns[spec.time.name] = _vector(time, "time", X)
        if not 0 < len(X) <= _FEW_ROWS or any(column.expr for column in spec.categories):
            table = pa.table(columns)
            return _matrix(self.model_.apply(table), table)
        rows = zip(*map(plain_values, columns.values()), strict=True)
        answers = [self.model_.lookup(dict(zip(columns, row, strict=True))) for row in rows]
        return np.array([list(answer.values()) for answer in answers], dtype=float)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        check_is_fitted(self)
        names = list(_check_feature_names_in(self, input_features))
        spec = (
            self.model_.spec
            if self.features is not None
            else Encoder(**self.model_.settings | {"features": names}).spec
        )
        return np.asarray(spec.outputs(), dtype=object)

    def sql(self, table: Any, dialect: str = "duckdb") -> str:
        """A query that gives a warehouse table the numbers of `transform`."""
        check_is_fitted(self)
        return self.model_.sql(table, dialect)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _fit(self, X: Any, y: Any, split: bool, **given: Any) -> tuple[dict[str, Any], pa.Table]:
        """Returns the settings, and a table of all that they name. `given` holds a value for each row, by setting;
        `split` says whether rows will be held out."""
        if y is None:
            raise Error("TargetEncoder requires y to be passed, but the target y is None")
        X, given = self._validated(X, reset=True), {"target": y, **given}
        if split and self.cv is not None:
            given["fold"] = _folds(self.cv, X, y, given.pop("key"))
        settings = {name: value for name in _SETTINGS if (value := getattr(self, name)) is not None}
        settings |= {name: value for name in _FOLDING if (value := getattr(self, name)) != _FOLDING[name]}
        settings["features"] = self._names() if self.features is None else self.features
        vectors = {setting: _vector(values, setting, X) for setting, values in given.items() if values is not None}
        settings |= {setting: _unused(f"sqlte_{setting}", self._names()) for setting in vectors}
        features = self._columns(X, Encoder(**settings).spec)
        table = pa.table(features | {settings[setting]: vector for setting, vector in vectors.items()})
        # The guard against encoding the target knows it by name.
        if (name := getattr(y, "name", None)) in features and _same_groups(features[name], vectors["target"]):
            settings["target"] = name
        self.model_ = Model.fit(Encoder(**settings).settings, table, fingerprint=False)
        return settings, table

    def _names(self) -> list[str]:
        names = getattr(self, "feature_names_in_", None)
        return [f"x{position}" for position in range(self.n_features_in_)] if names is None else names.tolist()

    def _validated(self, X: Any, reset: bool) -> Any:
        """X as a frame or a two-dimensional array, with the columns that `fit` saw."""
        if library(X) == "polars" and hasattr(X, "collect"):
            X = X.collect()
        if (
            not reset
            and library(X) in ("pandas", "polars")
            and list(X.columns) == list(getattr(self, "feature_names_in_", [None]))
        ):
            return X  # scikit-learn's own check takes longer than scoring a row
        if not hasattr(X, "columns"):
            listed = np.array(X, dtype=object) if isinstance(X, list) else X
            X = check_array(listed, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _columns(self, X: Any, spec: Spec) -> dict[str, Any]:
        """The columns that the features read. The others may hold anything."""
        wanted = {name.casefold() for name in wanted_columns(spec, "apply")}
        used = {name: position for position, name in enumerate(self._names()) if name.casefold() in wanted}
        if not used:
            raise Error(
                f"X has none of their columns; {suggestion(min(wanted, default=''), self._names())}", "features"
            )
        return {name: column_at(X, position, name) for name, position in used.items()}


def _unused(name: str, taken: list[str]) -> str:
    return _unused(name + "_", taken) if name in map(str.casefold, taken) else name


def _vector(values: Any, name: str, X: Any) -> Any:
    """A value for each row of X, as Arrow data."""
    if not (hasattr(values, "iloc") and values.ndim == 1):
        keeps_types = isinstance(values, list) or getattr(getattr(values, "dtype", None), "tz", None)
        values = column_or_1d(np.array(values, dtype=object) if keeps_types else values)  # or NaN becomes text
    check_consistent_length(X, values)
    return to_arrow(values, name)


def _folds(cv: Any, X: Any, y: Any, groups: Any) -> Any:
    """Each row's fold. A row sees all other folds, so the splitter must say just that."""
    if isinstance(cv, int | str):
        raise Error(f"expected a splitter such as KFold, got {shown(cv)}; for a number of folds, set folds", "cv")
    folds = np.full(len(X), -1)
    for number, (train, test) in enumerate(check_cv(cv).split(X, y, groups)):
        if (folds[test] >= 0).any() or len(np.union1d(train, test)) != len(X) or len(train) + len(test) != len(X):
            folds[:] = -1
            break
        folds[test] = number
    if (folds < 0).any():
        problem = f"{type(cv).__name__} does not test each row once against all the others"
        raise Error(f"{problem}; use KFold or one of its kind, or for rows in order pass time", "cv")
    if groups is not None:
        pairs = pa.table({"group": _vector(groups, "groups", X), "fold": folds})
        if len(pairs.group_by(["group", "fold"]).aggregate([])) > len(pairs.group_by("group").aggregate([])):
            raise Error(f"{type(cv).__name__} puts one group in several folds; use GroupKFold, or no cv", "cv")
    return folds


def _check_groups(spec: Spec, table: pa.Table, groups: Any) -> None:
    columns = dict(zip(map(str.casefold, table.column_names), table.columns, strict=True))
    for feature in spec.features:
        for name in filter(None, map(sole_name, feature.key)):
            if _same_groups(columns[name.casefold()], groups):
                problem = f"{shown(name)} is also the groups, so its training rows would only ever get the prior"
                raise Error(f"{problem}; choose other groups", feature.place)


def _same_groups(a: Any, b: Any) -> bool:
    """Whether the rows that are equal in one column are exactly those that are equal in the other."""
    with duck.session() as connection:
        connection.register("pairs", pa.table({"a": a, "b": b}))
        counts = "COUNT(*) = COUNT(DISTINCT [a]) AND COUNT(*) = COUNT(DISTINCT [b])"
        return bool(connection.sql(f"SELECT {counts} FROM (SELECT DISTINCT a, b FROM pairs)").fetchall()[0][0])


def _matrix(result: pa.Table, inputs: pa.Table) -> Any:
    return np.vstack([column.to_numpy() for column in result.columns[inputs.num_columns :]]).T
