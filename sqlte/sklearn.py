"""A scikit-learn transformer over `Encoder`."""

from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, TransformerMixin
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
from sqlte.run import duck
from sqlte.run.binding import wanted_columns
from sqlte.run.sources.columns import column_at, to_arrow
from sqlte.spec import Spec
from sqlte.sql.expressions import sole_name

_SETTINGS = ("method", "smoothing", "prior", "positive", "classes", "folds", "seed")


class TargetEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`fit_transform` gives out-of-fold encodings; `transform` uses the mapping of all the training rows.

    The parameters are sqlte's settings of the same names. `features` defaults to each column by itself; an array's
    columns are x0, x1 and so on. Rows with equal `groups` share a fold.
    """

    def __init__(
        self,
        features: Any = None,
        *,
        method: str = "mean",
        smoothing: float | str | None = None,
        prior: float | None = None,
        positive: Any = None,
        classes: Any = None,
        folds: int = 5,
        seed: int = 42,
    ) -> None:
        self.features = features
        self.method = method
        self.smoothing = smoothing
        self.prior = prior
        self.positive = positive
        self.classes = classes
        self.folds = folds
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "TargetEncoder":
        self._fit(X, y, sample_weight, groups)
        return self

    def fit_transform(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Any:
        encoder, table = self._fit(X, y, sample_weight, groups)
        if groups is not None:
            _check_groups(encoder.spec, table)
        return _matrix(encoder.encode(table).run(), table)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = pa.table(self._columns(self._validated(X, reset=False), self.model_.spec))
        return _matrix(self.model_.apply(table), table)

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

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Encoder, pa.Table]:
        if y is None:
            raise Error("TargetEncoder requires y to be passed, but the target y is None")
        X = self._validated(X, reset=True)
        settings = {name: getattr(self, name) for name in _SETTINGS}
        settings["features"] = list(self._names()) if self.features is None else self.features
        given = {"target": y, "weight": sample_weight, "key": groups}
        given = {setting: values for setting, values in given.items() if values is not None}
        settings |= {setting: f"sqlte_{setting}" for setting in given}
        features = self._columns(X, Encoder(**settings).spec)
        columns = dict(features)
        for setting, values in given.items():
            values = np.array(values, dtype=object) if isinstance(values, list) else values  # or NaN becomes text
            values = values if hasattr(values, "iloc") and values.ndim == 1 else column_or_1d(values)
            check_consistent_length(X, values)
            columns[settings[setting]] = to_arrow(values, setting)
        # The guard against encoding the target knows it by name.
        if (name := getattr(y, "name", None)) in features and _same_groups(features[name], columns["sqlte_target"]):
            settings["target"] = name
        encoder, table = Encoder(**settings), pa.table(columns)
        self.model_ = Model.fit(encoder.settings, table, fingerprint=False)
        return encoder, table

    def _names(self) -> list[str]:
        return list(_check_feature_names_in(self, None))

    def _validated(self, X: Any, reset: bool) -> Any:
        """X as a frame or a two-dimensional array, with the columns that `fit` saw."""
        if hasattr(X, "collect_schema"):
            X = X.lazy().collect()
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


def _check_groups(spec: Spec, table: pa.Table) -> None:
    for feature in spec.features:
        for name in filter(None, map(sole_name, feature.key)):
            if any(
                each.casefold() == name.casefold() and _same_groups(table[each], table["sqlte_key"])
                for each in table.column_names
            ):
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
