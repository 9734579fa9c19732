"""Settings in Python and in spec files."""

import pickle
from datetime import date, timedelta

import pytest

import sqlte
from tests.support import sample
from tests.support.refusals import BAD_SETTINGS

CLEAN = "target: y\nfeatures:\n  - NO\n  - [0412, é]\npositive: yes\nkey: id\n"


@pytest.mark.parametrize(("settings", "place", "words"), BAD_SETTINGS)
def test_bad_settings(settings, place, words):
    with pytest.raises(sqlte.Error, match=words) as caught:
        sqlte.Encoder(**settings).encode("events").sql()
    assert caught.value.place == place


@pytest.mark.parametrize(
    ("settings", "dialect", "message"),
    [
        ({"train_where": "month <="}, "duckdb", "train_where: cannot read"),
        ({"train_where": "1 = 1; DROP TABLE events"}, "duckdb", "one SQL expression"),
        ({"train_where": "random() < 0.5"}, "duckdb", "is random"),
        ({"features": [{"expr": "max(c) over ()"}]}, "duckdb", "looks at other rows"),
        ({"train_where": "id IN (SELECT id FROM other)"}, "bigquery", "no subquery"),
        ({}, "sqlite", "no SHA-256.*key_type: integer"),
        ({}, "postgresql", 'did you mean "postgres"'),
        ({"features": ["c" * 61]}, "postgres", "63 bytes"),
        ({"features": [f"c{i}" for i in range(400)]}, "clickhouse", "max_query_size"),
    ],
)
def test_what_cannot_be_written(settings, dialect, message):
    with pytest.raises(sqlte.Error, match=message):
        sqlte.Encoder(**{"target": "y", "features": ["c"], "key": "id"} | settings).encode("events").sql(dialect)


def test_commands_refuse_what_they_cannot_serve():
    windowed = sqlte.Encoder("y", ["c"], time="t", delay=0, window=3)
    for make, message in [
        (lambda: windowed.mapping("events").sql(), "needs as_of"),
        (lambda: sqlte.Encoder("y", ["c"], holdout="loo").tune("events").sql(), "cannot score loo"),
        (lambda: windowed.tune("events", range(51)), "1 to 50 values"),
        (lambda: sqlte.Encoder("y", ["c", "d"]).mapping("events"), "choose from"),
        (lambda: sqlte.Encoder("y", ["n"]).mapping("events"), "collides"),
        (lambda: windowed.encode({"query": "DELETE FROM events"}).sql(), "one SELECT"),
        (lambda: windowed.encode({"query": "WITH a AS (SELECT 1) SELECT * FROM a"}).sql("tsql"), "a view"),
    ]:
        with pytest.raises(sqlte.Error, match=message):
            make()


def test_defaults_reach_only_features_of_the_same_method():
    features = sqlte.Encoder(
        "y", ["c", sample.WOE, {"columns": "d", "smoothing": 1}], smoothing=7, prior=0.5
    ).spec.features
    assert [(each.name, each.smoothing, each.prior) for each in features] == [
        ("c_te", 7, 0.5),
        ("c_woe", 0.5, None),
        ("d_te", 1, 0.5),
    ]


def test_python_values_for_times():
    given = sqlte.Encoder("y", "c", time="t", delay=timedelta(hours=36), as_of=date(2024, 3, 1))
    assert given.spec == sqlte.Encoder("y", "c", time="t", delay="1.5d", as_of="2024-03-01T00:00Z").spec


@pytest.mark.parametrize("name", sample.SPECS)
def test_yaml_and_pickle_round_trips(name, tmp_path):
    encoder, path = sqlte.Encoder(**sample.SPECS[name]), tmp_path / "spec.yml"
    path.write_text(encoder.to_yaml(), "utf-8")
    assert sqlte.Encoder.from_yaml(path).spec == pickle.loads(pickle.dumps(encoder)).spec == encoder.spec


@pytest.mark.parametrize(
    "content",
    [CLEAN.encode(), CLEAN.encode("utf-8-sig"), CLEAN.encode("utf-16"), CLEAN.replace("\n", "\r\n").encode()],
)
def test_spec_files_as_they_are_saved(content, tmp_path):
    (tmp_path / "spec.yml").write_bytes(content)
    wanted = {"target": "y", "features": ["NO", ["0412", "é"]], "positive": "yes", "key": "id", "folds": 3}
    assert sqlte.Encoder.from_yaml(tmp_path / "spec.yml", folds=3).settings == wanted


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "smothing: 3\n", 'line 7: smothing: .*did you mean "smoothing"'),
        (CLEAN + "key: other\n", 'line 7: "key" is set twice'),
        (CLEAN.replace("NO", "{columns: c, method: mode}"), r"line 3: features\[0\].method"),
        (CLEAN + "folds: [", "line 7: not valid YAML"),
        (CLEAN.encode("cp1252"), "save it as UTF-8"),
        ("", "expected settings"),
        ("a: " + "[" * 50_000, "nested more than 10"),
        ("a: &a [*a]", "nested more than 10"),
        ("a0: &a0 x\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(9)), "aliases"),
        ("#" * 300_000, "limit of 256 KiB"),
    ],
    ids=lambda value: str(value[-20:]),
)
def test_broken_spec_files(content, message, tmp_path):
    (tmp_path / "spec.yml").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(sqlte.Error, match=message):
        sqlte.Encoder.from_yaml(tmp_path / "spec.yml")
