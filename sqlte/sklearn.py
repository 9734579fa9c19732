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
from sqlte.errors import Error
from sqlte.model import Model
from sqlte.run.sources.frame import to_arrow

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
        return _matrix(encoder.encode(table).run(), table)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = pa.table(self._columns(X, reset=False))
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
        columns = self._columns(X, reset=True)
        settings = {name: getattr(self, name) for name in _SETTINGS}
        settings["features"] = list(columns) if self.features is None else self.features
        for setting, given in (("target", y), ("weight", sample_weight), ("key", groups)):
            if given is not None:
                given = np.array(given, dtype=object) if isinstance(given, list) else given  # or NaN becomes text
                values = given if hasattr(given, "iloc") and given.ndim == 1 else column_or_1d(given)
                check_consistent_length(next(iter(columns.values())), values)
                settings[setting] = name = f"sqlte_{setting}"
                columns[name] = to_arrow(values, setting)
        encoder, table = Encoder(**settings), pa.table(columns)
        self.model_ = Model.fit(encoder.settings, table, fingerprint=False)
        return encoder, table

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        if not hasattr(X, "columns"):
            listed = np.array(X, dtype=object) if isinstance(X, list) else X
            X = check_array(listed, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if hasattr(X, "iloc"):
            values: Any = [X.iloc[:, position] for position in range(X.shape[1])]
        else:
            values = X.T if isinstance(X, np.ndarray) else pa.table(X).columns
        names = _check_feature_names_in(self, None)
        return {name: to_arrow(column, name) for name, column in zip(names, values, strict=True)}


def _matrix(result: pa.Table, inputs: pa.Table) -> Any:
    return np.vstack([column.to_numpy() for column in result.columns[inputs.num_columns :]]).T
