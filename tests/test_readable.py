"""The SQL as an analyst reads it."""

import re

import duckdb
import pytest

import sqlte
from sqlte.sql.dialects import DIALECTS
from tests.support import sample

KEY = {"key": "id", "key_type": "integer"}
FIVE_PARENTS = {"columns": "customer_id", "parents": ["postal_code", "city", "county", "region", "country"]}
SPECS = [
    *sample.SPECS.values(),
    {"target": "clicked", "features": [FIVE_PARENTS], "smoothing": 0, "weight": "weight", **KEY},
    {"target": "clicked", "features": [FIVE_PARENTS], "time": "shown_at", "delay": "1h", "window": "90d", "step": "1d"},
    {
        "target": "spend",
        "features": ["zip"],
        "method": "std",
        "time": "at",
        "delay": 0,
        "half_life": "5d",
        "step": "1d",
    },
]


def queries(settings, dialect):
    encoder = sqlte.Encoder(**settings | ({"key_type": "integer"} if "key" in settings and dialect == "sqlite" else {}))
    found = [encoder.encode("events"), encoder.apply("new", "events")]
    if encoder.spec.step or not encoder.spec.forgets:
        found.append(encoder.mapping("events", encoder.spec.features[-1].name))
    if encoder.spec.holdout != "loo" and encoder.spec.features[0].method == "mean":
        found.append(encoder.tune("events"))
    return [query.sql(dialect) for query in found]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_step_has_a_comment_and_no_line_is_long(dialect):
    for settings in SPECS if dialect == "duckdb" else SPECS[-8:]:
        for sql in queries(settings, dialect):
            assert sql.startswith("-- sqlte: ")
            steps = re.findall(r"^(?:WITH )?sqlte_\w+ AS (?:MATERIALIZED )?\(\s*(..)", sql, re.MULTILINE)
            assert set(steps) == {"--"}
            assert [line for line in sql.splitlines() if len(line) > 160] == []


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("holdout", [KEY, {"holdout": "loo"}, {"time": "t", "delay": "1h"}])
def test_an_expression_appears_at_most_three_times(dialect, holdout):
    features = ["zip", "city", {"expr": "shelf + 4441", "name": "aisle", "method": "woe"}]
    encoder = sqlte.Encoder({"expr": "spend > 7771"}, features, train_where="month < 9991", **holdout)
    sql = re.sub("--.*", "", encoder.encode("events").sql(dialect))
    if dialect != "tsql":  # which has to write a condition twice to make a value of it
        assert sql.count("> 7771") in (1, 2, 3)
    assert sql.count("< 9991") in (1, 2, 3)
    assert sql.count("+ 4441") in (2, 3) or DIALECTS[dialect].key.count("{0}") > 2


def test_durations_show_as_written():
    sql = sqlte.Encoder("y", "c", time="t", delay="36h", window="90d").encode("events").sql()
    assert set(re.findall(r"\d{9,}(?: /\* (\w+) \*/)?", sql)) == {"36h", "90d"}


def test_text_in_a_comment_stays_text():
    name = "a\nUNION ALL SELECT 1 -- */ ${x} {{ y }} %s ';\r\u2028"
    connection = duckdb.connect().register("events", sample.pa.table({name: [1, 1], "y": ["1", name], "f": [0, 1]}))
    sql = sqlte.Encoder("y", [name], positive=name, fold="f").encode("events").sql()
    assert re.fullmatch(r"(--[\w ,.:=()+<>/-]*\n)+", sql.partition("WITH")[0])
    assert sorted(row[-1] for row in connection.sql(sql).fetchall()) == [0, 1]
