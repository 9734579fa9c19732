"""Microsoft's parser, ScriptDom, accepts the T-SQL. That shows its syntax, and nothing about its results."""

import pytest

import sqlte
from sqlte import selftest
from tests.support.sample import SCORED, SPECS
from tests.support.servers import INSTALLED

pytestmark = [pytest.mark.engines, pytest.mark.xdist_group("tsql")]


@pytest.fixture(scope="module")
def errors():
    import pythonnet

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOTNET_ROOT", str(INSTALLED / "dotnet/lib/dotnet"))
        patch.setenv("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        pythonnet.load("coreclr")
    import clr

    clr.AddReference(str(INSTALLED / "dotnet/Microsoft.SqlServer.TransactSql.ScriptDom.dll"))
    from Microsoft.SqlServer.TransactSql.ScriptDom import TSql150Parser
    from System.IO import StringReader

    def parse(sql):
        _, found = TSql150Parser(True).Parse(StringReader(sql), None)
        return [(error.Message, sql.splitlines()[error.Line - 1]) for error in found]

    assert parse("SELECT * FROM (WITH a AS (SELECT 1 AS b) SELECT * FROM a) AS c")
    return parse


@pytest.mark.parametrize("name", SPECS)
def test_queries(errors, name):
    encoder = sqlte.Encoder(**SPECS[name])
    queries = [encoder.encode("events"), encoder.apply("new", train="events")]
    for query in queries + ([encoder.tune("events")] if name in ("auto", "numeric time") else []):
        assert not errors(query.sql("tsql", into="result"))
        assert not errors(query.sql("tsql", into="result", staged=True))


def test_mappings_and_stores(errors):
    encoder = sqlte.Encoder(**SCORED)
    store = encoder.store("model")
    assert not errors(selftest.sql("tsql"))
    for query in (encoder.mapping("events", "d"), store.fit("events"), store.update("new", "2"), store.apply("new")):
        assert not errors(query.sql("tsql"))
