"""What an expression reads, and the expressions and queries that no guard could judge."""

import pytest

import sqlte
from sqlte.spec import Column
from sqlte.sql import expressions, sampling


@pytest.mark.parametrize(
    ("expr", "names"),
    [
        ('Y + "Z"', {"y", "z"}),
        ("t.y > t", {"y", "t"}),
        ("outcome.won", {"outcome", "won"}),
        ("t.outcome['won']", {"outcome"}),
        ("y.abs()", {"y"}),
        ("list_transform(l, x -> x + y)", {"l", "x", "y"}),
        ("(SELECT y)", {"y"}),
        ("EXISTS (SELECT * FROM other AS o WHERE o.a = t.Y)", {"a", "y"}),
        ("(SELECT COUNT(*) FROM other WHERE a = outcome.won)", {"a", "outcome", "won"}),
        ("'y' || 'random()'", set()),
    ],
)
def test_what_an_expression_reads(expr, names):
    assert expressions.reads(Column("x", expr)) == names


def test_a_plain_column_reads_itself():
    assert expressions.reads(Column("T.Y")) == {"t.y"}


REFUSED = {
    "without naming": ["COLUMNS('y') + 1", "hash(*COLUMNS(*))", "#1 + 0", "t.*", "(SELECT t)", "t.to_json()"],
    "is random": ["uuidv7()", "RAND()", "nextval('s')", "(SELECT random())", "c IN (FROM o USING SAMPLE 3)"],
    "several rows": ["unnest(tags)"],
}


@pytest.mark.parametrize(("words", "expr"), [(words, expr) for words, each in REFUSED.items() for expr in each])
def test_refused_expressions(words, expr):
    with pytest.raises(sqlte.Error, match=words):
        expressions.reads(Column("x", expr))


@pytest.mark.parametrize(
    ("dialect", "query", "sampled"),
    [
        ("duckdb", "FROM e USING SAMPLE 1000", True),
        ("duckdb", "FROM e USING SAMPLE reservoir(10%)", True),
        ("postgres", "SELECT * FROM e TABLESAMPLE SYSTEM (1)", True),
        ("snowflake", "SELECT * FROM e SAMPLE BERNOULLI (10)", True),
        ("clickhouse", "SELECT * FROM e SAMPLE 0.1", True),
        ("tsql", "SELECT TOP 9 * FROM e ORDER BY NEWID()", True),
        ("bigquery", "SELECT *, GENERATE_UUID() AS id FROM e", True),
        ("mysql", "SELECT * FROM e WHERE RAND() < 0.1", True),
        ("duckdb", "SELECT sample, random, 'rand()' FROM sample -- TABLESAMPLE", False),
        ("postgres", "SELECT CAST(id AS uuid) FROM e JOIN s USING (sample)", False),
    ],
)
def test_sampled_queries(dialect, query, sampled):
    assert sampling.is_sampled(query, dialect) == sampled
