"""The package gives the SQL that Python gives, and refuses what Python refuses."""

import re

import pytest

import sqlte
from sqlte import selftest
from sqlte.sql.dialects import DIALECTS
from tests.support import project as projects
from tests.support.checkout import ROOT
from tests.support.project import call
from tests.support.refusals import BAD_SETTINGS
from tests.support.sample import SCORED, SPECS

pytestmark = [pytest.mark.dbt, pytest.mark.xdist_group("duckdb")]

NAMES = ['a"b', "Select", "{{ 7*7 }}", "naïve `İ`", "it's [100%]", "a\\b", "line\nbreak"]
SAME = {name: settings for name, settings in SPECS.items() if "train_where" not in settings}
SAME |= {"names": {"target": "Y", "positive": "it's é\\ ${x}\\\n\t", "features": NAMES, "fold": "f"}}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with projects.started("duckdb", tmp_path_factory.mktemp("project"), {"local": str(ROOT / "templates")}) as started:
        yield started


def outcome(make, *arguments):
    try:
        return make(*arguments)
    except Exception as error:
        return re.search(r"has no SHA-256|too large", str(error))[0]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_same_query_as_python(project, dialect):
    pairs = [
        (sqlte.Encoder(**each).encode("db.events"), call("target_encode", "'db.events'", **each))
        for each in SAME.values()
    ]
    scorer, tuned = sqlte.Encoder(**SCORED), SPECS["trials"]
    pairs += [
        (scorer.mapping("events", "nested"), call("target_mapping", "'events'", feature="nested", **SCORED)),
        (scorer.apply("new", "events"), call("target_apply", "'new'", train="events", **SCORED)),
        (sqlte.Encoder(**tuned).tune("events"), call("target_tune", "'events'", **tuned)),
    ]
    for query, model in pairs:
        assert outcome(project.compiled, model, dialect) == outcome(query.sql, dialect)
    assert project.compiled("{{ sqlte.selftest_sql() }}", dialect) == selftest.sql(dialect)


@pytest.mark.parametrize(("settings", "place"), [case[:2] for case in BAD_SETTINGS])
def test_a_wrong_argument_is_a_compile_error_that_names_it(project, settings, place):
    from dbt_common.exceptions import CompilationError

    with pytest.raises(CompilationError, match=re.escape(f"sqlte: {place}: ")):
        project.compiled(call("target_encode", "'events'", **settings).replace("=nan", "=fromjson('NaN')"))


@pytest.mark.parametrize(
    ("model", "dialect", "message"),
    [
        (
            call("target_encode", "'events'", target="y", features=["c"], key="id"),
            "oracle",
            '"oracle" is not supported',
        ),
        (call("target_encode", "'events'", "target=clicked", features=["c"], key="id"), "duckdb", "goes in quotes"),
        (call("target_encode", target="y", features=["c"], key="id"), "duckdb", "relation: expected ref"),
        (call("target_mapping", "'events'", target="y", features=["c", "d"]), "duckdb", "one of c_te, d_te"),
        (call("target_apply", "'events'", target="y", features=["c"]), "duckdb", "from train or from sums"),
        (
            call("target_apply", "'events'", train="events", target="y", features=["c"], time="t", delay=0, as_of=9),
            "duckdb",
            "leave out as_of",
        ),
        (call("target_tune", "'events'", target="y", features=["c"], key="id", grid=[-1]), "duckdb", "grid: expected"),
        (call("target_sums", "'events'", target="y", features=["c"]), "duckdb", "batch: expected a column"),
    ],
)
def test_other_refusals(project, model, dialect, message):
    with pytest.raises(Exception, match=message):
        project.compiled(model, dialect)


@pytest.mark.parametrize(
    ("dialect", "rows", "train", "refused"),
    [
        ("duckdb", "'A'", "'\"main\".a'", True),
        ("duckdb", "'memory.a'", "'main.a'", True),
        ("duckdb", "'warehouse.empty'", "this", True),
        ("duckdb", "{'query': 'select * from ' ~ this}", "this", True),
        ("bigquery", "'`my-project.shop.a`'", "'shop.a'", True),
        ("tsql", "'A'", "'dbo.a'", True),
        ("duckdb", "'new.a'", "'old.a'", False),
        ("postgres", "'new.a'", "'main.a'", False),
        ("duckdb", "{'query': 'select * from a where late'}", "'a'", False),
    ],
)
def test_apply_knows_its_training_rows_by_another_name(project, dialect, rows, train, refused):
    model = call("target_apply", rows, f"train={train}", target="y", features=["c"])
    if refused:
        with pytest.raises(Exception, match="rows to score too"):
            project.compiled(model, dialect)
    else:
        assert "c_te" in project.compiled(model, dialect)
