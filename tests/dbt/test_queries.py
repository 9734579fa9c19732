"""The package takes the same queries for an input as Python does."""

import pytest

import sqlte
from tests.support import project as projects
from tests.support.checkout import ROOT
from tests.support.project import call

pytestmark = [pytest.mark.dbt, pytest.mark.xdist_group("duckdb")]

REFUSED = [
    ("duckdb", "SELECT * FROM events USING SAMPLE 1000", "is random"),
    ("snowflake", "SELECT * FROM events SAMPLE (10)", "is random"),
    ("postgres", "SELECT * FROM events WHERE random() < 0.1", "is random"),
    ("tsql", "WITH a AS (SELECT * FROM events) SELECT * FROM a", "no WITH inside another"),
]


def test_a_query_that_cannot_be_read_twice_is_refused(tmp_path):
    settings = {"target": "y", "features": ["c"], "fold": "f"}
    encoder = sqlte.Encoder(**settings)
    with projects.started("duckdb", tmp_path, {"local": str(ROOT / "templates")}) as project:

        def in_dbt(dialect, query):
            return project.compiled(call("target_encode", repr({"query": query}), **settings), dialect)

        for dialect, query, message in REFUSED:
            with pytest.raises(sqlte.Error, match=message):
                encoder.encode({"query": query}).sql(dialect)
            with pytest.raises(Exception, match=message):
                in_dbt(dialect, query)
        harmless = "SELECT * FROM events WHERE sample = 'random()'"
        assert in_dbt("duckdb", harmless) == encoder.encode({"query": harmless}).sql()
