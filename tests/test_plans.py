"""Where an engine shows its plan: no lookup compares every row with every category."""

import re

import pytest
import sqlglot
from sqlglot import exp

import sqlte

EXPLAIN = {"sqlite": "EXPLAIN QUERY PLAN", "mysql": "EXPLAIN FORMAT=TREE", "mariadb": "EXPLAIN"}
# For each engine: what a lookup by equal keys looks like, and what must not be there.
JOINS = {
    "duckdb": (r"(?i)hash.join", r"(?i)nested.loop|blockwise"),
    "postgres": (r"Hash (Left|Right) Join", r"Nested Loop Left|Merge (Left|Right) Join"),
    "sqlite": (r"SEARCH v\d USING AUTOMATIC", r"SCAN v\d|SCAN [co]\n.* SCAN [co]\n"),
    "mysql": (r"lookup on v\d using <auto_key\d> \([^\n]*_key = ", r"Left hash join \(no condition"),
    "mariadb": (r"<derived\d+> ref key", r"PRIMARY <derived\d+> ALL"),
    "spark": (r"(HashJoin|SortMergeJoin).*LeftOuter", r"NestedLoopJoin.*LeftOuter|CartesianProduct"),
    "trino": (r"(Left|Right)Join\[criteria = \(", r"(Left|Right)Join\[(criteria = , )?filter"),
}


@pytest.fixture(scope="session")
def many(engine):
    rows = range(2000)
    columns = {"id": ("integer", list(rows)), "y": ("integer", [row % 3 for row in rows])}
    return engine.load(columns | {"c": ("text", [f"c{row % 999}" for row in rows]), "d": ("integer", list(rows))})


def plan(engine, table, holdout):
    sql = sqlte.Encoder("y", ["c", ["c", "d"]], **holdout).encode(table).sql(engine.dialect)
    rows = engine.rows(f"{EXPLAIN.get(engine.name, 'EXPLAIN')} {sql}")
    return "\n".join(" ".join(map(str, row)) for row in rows)


@pytest.mark.parametrize(
    "holdout", [{"key": "id", "key_type": "integer"}, {"time": "id", "delay": 0}], ids=["kfold", "time"]
)
def test_lookups_join_on_equal_keys(engine, many, holdout):
    if engine.name not in JOINS:
        pytest.skip("ClickHouse has only hash joins, and ZetaSQL has no planner")
    shown, (wanted, unwanted) = plan(engine, many, holdout), JOINS[engine.name]
    assert len(re.findall(wanted, shown)) >= 2, shown
    assert not re.search(unwanted, shown), shown
    if engine.name == "mariadb" and "time" in holdout:  # by category and time, or it is quadratic
        assert re.search(r"ref key0 key0 \d+ func,func ", shown) and "func,func,func" in shown, shown
    if engine.name == "spark":  # every window reads from a GROUP BY, never from raw rows
        passing = ("Project", "Filter", "Sort", "Exchange", "BroadcastHashJoin")  # a join's left side follows it
        operators = " ".join(name for name in re.findall(r"[+:]- (\w+)", shown) if name not in passing)
        assert set(re.findall(r"Window (?!Window)(\w+)", operators)) - {"ReusedExchange"} == {"HashAggregate"}, shown


def mentions(sql, dialect):
    """How often the query reads `events`, with each step written out wherever it is named."""
    tree, counts = sqlglot.parse_one(sql, read=dialect), {"events": 1}
    steps = tree.find(exp.With).pop()
    for name, query in [*((step.alias, step.this) for step in steps.expressions), ("", tree)]:
        counts[name] = sum(counts.get(table.name, 0) for table in query.find_all(exp.Table))
    return counts[""]


@pytest.mark.parametrize("dialect", ["bigquery", "trino", "clickhouse"])
@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ({"key": "id"}, 12),
        ({"holdout": "loo", "method": "woe"}, 12),
        ({"time": "at", "delay": "1h"}, 13),
        ({"key": "id", "smoothing": "auto"}, 24),
        ({"time": "at", "delay": "1h", "window": "7d"}, 24),
    ],
    ids=str,
)
def test_ten_features_read_the_input_few_times(dialect, settings, most):
    sql = sqlte.Encoder("y", list("abcdefghij"), **settings).encode("events").sql(dialect)
    assert 11 <= mentions(sql, dialect) <= most
