import pickle

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import sqlte
from sqlte.sklearn import TargetEncoder

rng = np.random.default_rng(0)
X = pd.DataFrame({"zip": [f"z{code}" for code in rng.integers(20, size=300)], "screen": rng.choice([1, 2, None], 300)})
y = (X["zip"].str.len() + rng.normal(size=300) / 2 > 2.5).astype(int)

OUT_OF_FOLD = "fit_transform is out-of-fold, so it must differ from fit followed by transform"
EXPECTED_FAILURES = {
    "check_transformer_general": OUT_OF_FOLD,
    "check_transformer_data_not_an_array": OUT_OF_FOLD,
}


@estimator_checks.parametrize_with_checks([TargetEncoder()], expected_failed_checks=lambda _: EXPECTED_FAILURES)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_it_is_the_encoder():
    weights, groups = rng.integers(1, 4, 300), rng.integers(40, size=300)
    features = ["zip", ["zip", "screen"]]
    frame = X.assign(y=y, w=weights, user=groups)
    encoder = sqlte.Encoder("y", features, weight="w", key="user", smoothing="auto")
    transformer = TargetEncoder(features, smoothing="auto")
    out_of_fold = transformer.fit_transform(X, y, sample_weight=weights, groups=groups)
    names = list(transformer.get_feature_names_out())
    assert names == ["zip_te", "zip_screen_te"]
    assert np.allclose(out_of_fold, encoder.encode(frame).run()[names])
    assert np.allclose(pickle.loads(pickle.dumps(transformer)).transform(X), encoder.fit(frame).apply(X)[names])


@pytest.mark.parametrize("form", [pd.DataFrame.to_numpy, lambda frame: pl.DataFrame(frame.to_dict("list"))])
def test_arrays_and_polars(form):
    assert np.allclose(TargetEncoder().fit_transform(form(X), y.tolist()), TargetEncoder().fit_transform(X, y))


def test_set_output_keeps_the_index_and_names_the_classes():
    shuffled = X.sample(frac=1, random_state=0)
    transformer = TargetEncoder(classes=["no", "yes"]).set_output(transform="pandas")
    result = transformer.fit_transform(shuffled, np.where(y, "yes", "no"))
    assert list(result) == ["zip_te_no", "zip_te_yes", "screen_te_no", "screen_te_yes"]
    assert result.index.equals(shuffled.index)
    assert np.allclose(result["zip_te_no"] + result["zip_te_yes"], 1)


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(make_column_transformer((TargetEncoder(), ["zip"])), LogisticRegression())
    name = "columntransformer__targetencoder__smoothing"
    search = GridSearchCV(pipeline, {name: [1, 1e6]}, scoring="neg_log_loss", cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {name: 1}


def test_groups_are_routed_through_a_pipeline():
    groups = np.arange(300) // 7
    with sklearn.config_context(enable_metadata_routing=True):
        routed = make_pipeline(TargetEncoder().set_fit_request(groups=True)).fit_transform(X, y, groups=groups)
    assert np.allclose(routed, TargetEncoder().fit_transform(X, y, groups=groups))
    assert not np.allclose(routed, TargetEncoder().fit_transform(X, y))


def test_its_sql_scores_the_same_numbers():
    transformer, new = TargetEncoder(smoothing=3).fit(X, y), pd.DataFrame({"zip": ["z1", "new"], "screen": [None, 2]})
    connection = duckdb.connect().register("events", new)
    scored = connection.sql(transformer.sql("events")).df().sort_values("zip", ascending=False)
    assert np.allclose(scored[["zip_te", "screen_te"]], transformer.transform(new), 0, 1e-12)


SMALL, LABELS = pd.DataFrame({"c": list("aaaabbbb")}), [1, 1, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "frame",
    [
        pl.LazyFrame(SMALL.to_dict("list")),
        pl.DataFrame({"c": list("aaaabbbb"), "other": pl.Series([object()] * 8, dtype=pl.Object)}),
        SMALL.assign(other=[1, "a"] * 4),
    ],
    ids=["lazy", "Polars objects", "mixed"],
)
def test_lazy_frames_and_unused_columns(frame):
    transformer = TargetEncoder(["c"], smoothing=2)
    assert np.allclose(transformer.fit_transform(frame, LABELS), clone(transformer).fit_transform(SMALL, LABELS))
    assert transformer.transform(frame)[3:5, 0].tolist() == [0.625, 0.125]


@pytest.mark.parametrize(
    "groups", [X["zip"], X["zip"].to_numpy(), pd.factorize(X["zip"])[0]], ids=["Series", "array", "codes"]
)
def test_groups_that_are_a_feature_are_refused(groups):
    with pytest.raises(sqlte.Error, match='"zip" is also the groups'):
        TargetEncoder().fit_transform(X, y, groups=groups)
    assert TargetEncoder(["screen"]).fit_transform(X, y, groups=groups).shape == (300, 1)


def test_the_target_among_the_features_is_refused():
    frame = X.assign(clicked=y)
    with pytest.raises(sqlte.Error, match='"clicked" is the target'):
        TargetEncoder().fit_transform(frame, frame["clicked"])
