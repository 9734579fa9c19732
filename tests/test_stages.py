"""A query in stages gives what the one statement does, and leaves no table behind."""

import re

import pytest

import sqlte
from sqlte.sql import text
from sqlte.sql.dialects import DIALECTS
from tests.support import sample
from tests.support.sample import DATA, SPECS, assert_close

SLOW = ("spark", "trino", "bigquery")
# Between them: a hashed fold, a step that one statement reads twice, and the time holdout's shared cells.
FEW = ["boolean", "auto, offset, weight", "windows, half-life, step"]


@pytest.fixture
def made(engine, monkeypatch):
    """The names of the stages that are created. None may be left."""
    names, client = [], type(engine.database._client)
    execute = client.execute

    def recording(self, sql):
        names.extend(re.findall(r"CREATE (?:TEMPORARY )?TABLE (\S*sqlte_\w+)", sql))
        return execute(self, sql)

    monkeypatch.setattr(client, "execute", recording)
    yield names
    assert not [name for name in names if engine.database.exists(name)]


def created(engine, query, **options):
    table = engine.new_name()
    query.create(table=table, **engine.on, **options)
    return engine.database.arrow(f"SELECT * FROM {text.identifier(engine.dialect, table)}")


def in_order(table):
    return table.take(list(map(table["id"].to_pylist().index, DATA["id"])))


def test_encode(engine, events, made):
    names = SPECS if engine.name in ("sqlite", "postgres", "mysql") else FEW
    for name in FEW[:1] if engine.name in SLOW else names:
        encoder = sqlte.Encoder(**SPECS[name])
        found = created(engine, encoder.encode(events), staged=True)
        if name in FEW:
            assert_close(in_order(found), sample.expected(SPECS[name]))
        else:  # the reference reads no expressions
            single = in_order(encoder.encode(events).run(**engine.on))
            assert_close(in_order(found), single.select(encoder.spec.outputs()).to_pydict())
        assert found.column_names[: len(DATA)] == list(DATA)
        assert found.num_columns == len(DATA) + len(encoder.spec.outputs())
    assert made


def test_the_other_queries(engine, events, made):
    later = {"query": f"SELECT * FROM {text.identifier(engine.dialect, events)} WHERE id > 40"}
    by_fold = sqlte.Encoder("y", ["c", "d"], fold="f", smoothing="auto")
    in_time = sqlte.Encoder("y", ["c"], time="tick", delay=1)
    queries = [(in_time.apply(later, train=events), ["id"])]
    if engine.name not in SLOW:
        queries += [(by_fold.apply(later, train=events), ["id"]), (by_fold.mapping(events, "d"), ["d"])]
        queries += [(by_fold.tune(events, [1, 5]), ["feature", "method", "smoothing"])]
    for query, order in queries:
        staged, single = (created(engine, query, staged=each) for each in (True, False))
        assert staged.num_rows
        keys = [(name, "ascending") for name in order]
        numbers = [field.name for field in single.schema if field.type == "double" and field.name not in DATA]
        assert_close(staged.sort_by(keys), single.sort_by(keys).select(numbers).to_pydict())


def test_a_printed_script(engine, events, made):
    settings, table = {"target": "y", "features": ["c", "d"], **sample.INTEGER_KEY}, engine.new_name()
    script = sqlte.Encoder(**settings).encode(events).sql(engine.dialect, into=table, staged=True)
    assert script.count(text.identifier(engine.dialect, events)) == 1
    engine.execute(*script.removesuffix(";").split(";\n"))
    found = engine.database.arrow(f"SELECT * FROM {text.identifier(engine.dialect, table)}")
    assert_close(in_order(found), sample.expected(settings))
    assert len(made) >= 4


def test_a_failure_leaves_nothing(engine, events, made):
    query = sqlte.Encoder("y", ["c"], fold="f").encode(events)
    client = type(engine.database._client)
    execute = client.execute
    with pytest.MonkeyPatch.context() as patch, pytest.raises(sqlte.Error):
        patch.setattr(client, "execute", lambda self, sql: execute(self, sql.replace("overall.prior", "missing.prior")))
        query.create(table="never", **engine.on, staged=True)
    assert len(made) >= 3
    assert not engine.database.exists("never")


def test_rows_that_arrive_between_stages_are_left_out(engine, monkeypatch):
    if engine.name in SLOW:
        pytest.skip("the statements are the same on every engine")
    data = {"id": [0, 1, 2, 3], "c": ["a", "a", "b", "b"], "y": [1, 0, 0, 1], "f": [0, 1, 0, 1]}
    table = engine.load({name: ("text" if name == "c" else "integer", values) for name, values in data.items()})
    client = type(engine.database._client)
    execute = client.execute

    def interrupted(self, sql):
        if "LEFT JOIN" in sql:
            execute(self, f"INSERT INTO {table} VALUES (4, 'a', 1, 2)")
        return execute(self, sql)

    monkeypatch.setattr(client, "execute", interrupted)
    settings = {"target": "y", "features": ["c"], "fold": "f"}
    found = created(engine, sqlte.Encoder(**settings).encode(table), staged=True)
    assert engine.rows(f"SELECT COUNT(*) FROM {table}")[0][0] == 5
    assert_close(found.sort_by("id"), sample.expected(settings, data))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_stages_stand_beside_the_result(dialect):
    query = sqlte.Encoder("y", ["c"], fold="f").encode("events")
    script, d = query.sql(dialect, into='"a{0}".result', staged=True), DIALECTS[dialect]
    dropped = re.findall(r"^DROP .* (\S+);$", script, re.MULTILINE)
    assert len(dropped) == script.count("\nDROP") >= 4
    assert all(("a{0}" in name) == (d.temporary_schema or not d.temporary) for name in dropped)
