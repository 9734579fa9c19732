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
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, StratifiedKFold, TimeSeriesSplit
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


@pytest.mark.parametrize(
    "column",
    [
        X["zip"],
        X["screen"],
        X["zip"].astype("category"),
        (X["zip"].str.len() / 10).astype("float32"),
        X["zip"] > "z3",
        pd.cut(X["zip"].str.len(), [0, 2, 3]),
        pd.to_datetime(X["zip"].str.len(), unit="D", utc=True),
    ],
    ids=lambda column: str(column.dtype),
)
def test_a_row_alone_scores_as_among_many(column):
    frame = pd.DataFrame({"c": column, "d": np.arange(300) % 140})
    transformer = TargetEncoder(["c", ["c", "d"], {"columns": "d", "parents": ["c"]}]).fit(frame[:100], y[:100])
    alone = [transformer.transform(frame[row : row + 1]) for row in range(95, 125)]
    assert np.allclose(np.vstack(alone), transformer.transform(frame)[95:125], 0, 1e-12)
    with pytest.raises(ValueError, match="feature names"):
        transformer.transform(frame[["d", "c"]][:1])


def test_a_splitter_makes_the_folds():
    cv = StratifiedKFold(3, shuffle=True, random_state=0)
    folds = np.zeros(300, dtype=int)
    for number, (_, test) in enumerate(cv.split(X, y)):
        folds[test] = number
    wanted = sqlte.Encoder("y", "zip", fold="f").encode(X.assign(y=y, f=folds)).run()
    assert np.allclose(TargetEncoder(["zip"], cv=cv).fit_transform(X, y), wanted[["zip_te"]])
    halves = TargetEncoder(cv=GroupKFold(2), smoothing=0).fit_transform(SMALL, LABELS, groups=[0, 1] * 4)
    assert halves[:4, 0].tolist() == [0.5, 1, 0.5, 1]


@pytest.mark.filterwarnings("ignore:The groups parameter")
@pytest.mark.parametrize(
    ("parameters", "groups", "message"),
    [
        ({"cv": TimeSeriesSplit(3)}, None, "pass time"),
        ({"cv": ShuffleSplit(3, random_state=0)}, None, "each row once"),
        ({"cv": KFold(3)}, np.arange(300) % 7, "one group in several folds"),
        ({"cv": KFold(3), "folds": 3}, None, "folds"),
        ({"cv": 3}, None, "set folds"),
        ({"delay": 1}, None, "time"),
    ],
)
def test_holdouts_that_cannot_be_honoured(parameters, groups, message):
    with pytest.raises(sqlte.Error, match=message):
        TargetEncoder(**parameters).fit_transform(X, y, groups=groups)


@pytest.mark.parametrize("form", [pd.Series, pd.DatetimeIndex, list, lambda times: times.tz_localize(None).to_numpy()])
def test_time_is_routed_through_a_pipeline(form):
    times = pd.date_range("2024-01-01", periods=300, freq="h", tz="Asia/Tokyo")
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(
            TargetEncoder(["zip"], delay="2h").set_fit_request(time=True).set_transform_request(time=True)
        )
        routed = pipeline.fit_transform(X, y, time=form(times))
    wanted = sqlte.Encoder("y", "zip", time="t", delay="2h").encode(X.assign(y=y, t=times)).run()
    assert np.allclose(routed, wanted[["zip_te"]], equal_nan=True)


@pytest.mark.parametrize("rows", [3, 300])
def test_several_methods(rows):
    methods = ["mean", "woe", "count", "std"]
    transformer = TargetEncoder(method=methods).set_output(transform="pandas")
    encoder, frame = sqlte.Encoder("y", list(X), method=methods), X.assign(y=y)
    assert np.allclose(transformer.fit_transform(X, y), encoder.encode(frame).run()[encoder.spec.outputs()])
    wanted = encoder.fit(frame).apply(X[:rows])[encoder.spec.outputs()]
    pd.testing.assert_frame_equal(transformer.transform(X[:rows]), wanted)


@pytest.mark.parametrize("rows", [3, 300])
def test_with_a_step_each_row_is_scored_as_of_its_time(rows):
    times, transformer = np.arange(300), TargetEncoder(["zip"], delay=0, step=10, window=[50, "all"])
    held_out = transformer.fit_transform(X, y, time=times)
    assert list(transformer.get_feature_names_out()) == ["zip_te_50", "zip_te"]
    assert np.allclose(transformer.transform(X[-rows:], time=times[-rows:]), held_out[-rows:], equal_nan=True)


@pytest.mark.parametrize("rows", [3, 300])
def test_without_a_step_earlier_rows_are_refused(rows):
    transformer = TargetEncoder(delay=0).fit(X, y, time=np.arange(300))
    assert np.allclose(
        transformer.transform(X[:rows], time=[300] * rows), TargetEncoder().fit(X, y).transform(X[:rows])
    )
    with pytest.raises(sqlte.Error, match="time"):
        transformer.transform(X[:rows], time=np.arange(rows))
