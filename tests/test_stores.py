"""The life of a store on every engine, by `run` and by printed SQL. test_store_refusals.py has what it refuses."""

import json
import threading

import pytest

import sqlte
from sqlte.run.database import Database
from tests.support import sample, stores
from tests.support.checkout import ROOT
from tests.support.sample import NEW_DATA, assert_close

SETTINGS = {"target": "y", "features": ["c", {"columns": "d", "smoothing": "auto"}], "weight": "w"}
FORMAT1 = json.loads((ROOT / "tests/fixtures/format1_stores.json").read_text())


@pytest.fixture(scope="module")
def new(engine):
    return engine.load(sample.NEW)


@pytest.fixture(params=["run", "printed"])
def route(request, engine):
    stores.skip_slow(engine)
    return stores.Route(engine, printed=request.param == "printed")


def test_batches_are_added_once_replaced_and_dropped(route, events, new):
    store, name = sqlte.Encoder(**SETTINGS).store(route.engine.new_name()), "Day 2 o'clock {1} 100%"

    def assert_holds(*folds):
        assert_close(route.read(store.apply(new)), sample.expected(SETTINGS, stores.data_of(*folds), NEW_DATA))

    route.write(store.fit(route.rows_of(events, -2)))
    route.write(store.update(route.rows_of(events, -1, 0), name))
    if route.printed:
        route.write(store.update(route.rows_of(events, 1), name))
    else:
        with pytest.raises(sqlte.Error, match="already in the model"):
            route.write(store.update(route.rows_of(events, 1), name))
    assert_holds(-2, -1, 0)
    route.write(store.update(route.rows_of(events, 1), name, replace=True))
    assert_holds(-2, 1)
    route.write(store.drop("fit"))
    assert_holds(1)
    route.write(store.update(route.rows_of(events, 0), "fit"))
    assert_holds(0, 1)
    mapping = route.read(store.mapping("d"), order=None)
    wanted = sample.expected(SETTINGS, stores.data_of(0, 1), mapping | {"c": mapping["d"]})
    assert_close(mapping, {"d_te": wanted["d_te"]})


def test_a_short_life_on_every_engine(engine):
    def rows(time, *labels):
        times = ("integer", [time] * len(labels))
        return engine.load({"c": ("text", ["a"] * len(labels)), "y": ("text", list(labels)), "at": times})

    store = sqlte.Encoder("y", "c", positive="high", time="at", delay=0).store(engine.new_name())
    run, printed, first = stores.Route(engine), stores.Route(engine, printed=True), rows(1, "high", "low")
    run.write(store.fit(first))
    printed.write(store.update(rows(2, "low"), "later"))
    assert store.load(**engine.on).lookup({"c": "a"}) == {"c_te": pytest.approx(1 / 3)}
    with pytest.raises(sqlte.Error, match="before the newest label was known"):
        printed.read(store.apply(first), None)
    run.write(store.drop("later"))
    assert run.read(store.apply(rows(2, "low", "low")), None)["c_te"] == [0.5, 0.5]


def test_a_loaded_store_is_a_model(engine, events):
    stores.skip_slow(engine)
    settings = {"target": "label", "positive": "yes", "features": ["g", ["g", "d"]]}
    route, store = stores.Route(engine), sqlte.Encoder(**settings).store(engine.new_name())
    route.write(store.fit(route.rows_of(events, -2, -1)))
    route.write(store.update(route.rows_of(events, 0), "later"))
    model, rows = store.load(**engine.on), sample.pa.table(NEW_DATA)
    assert_close(model.apply(rows), sample.expected(settings, stores.data_of(-2, -1, 0), NEW_DATA))
    assert_close(model.drop("later").apply(rows), sample.expected(settings, stores.data_of(-2, -1), NEW_DATA))
    with pytest.raises(sqlte.Error, match="YES"):
        model.update(sample.pa.table({"g": ["north"], "d": [1], "label": ["YES"]}))


def test_an_update_that_fails_at_a_later_feature_changes_none(route):
    engine = route.engine
    first = engine.load({"a": ("text", list("pq")), "b": ("text", list("pq")), "y": ("integer", [1, 0])})
    later = engine.load({"a": ("text", list("pp")), "b": ("text", list("pp")), "y": ("integer", [0, 0])})
    store = sqlte.Encoder("y", ["a", "b"], smoothing=0).store(engine.new_name())
    route.write(store.fit(first))
    for batch, replace in (("later", False), ("fit", True)):
        with stores.failing_insert(engine, store.tables[1]), pytest.raises(sqlte.Error, match="no_such_table"):
            route.write(store.update(later, batch, replace=replace))
        assert_close(route.read(store.apply(first), "a"), {"a_te": [1, 0], "b_te": [1, 0]})
    route.write(store.update(first, "later"))  # the failed attempt's rows must not come back with it
    assert_close(route.read(store.apply(first), "a"), {"a_te": [1, 0], "b_te": [1, 0]})


@pytest.mark.parametrize("printed", [False, True])
def test_two_sessions_add_one_batch_once(engine, events, printed):
    if engine.name not in ("duckdb", "postgres", "mysql", "mariadb"):
        pytest.skip("its tests have one session")
    store, route = sqlte.Encoder("y", ["c", "d"]).store(engine.new_name()), stores.Route(engine)
    route.write(store.fit(events))
    start, errors = threading.Barrier(2), []

    def add(batch):
        with stores.second_session(engine) as other:
            start.wait()
            try:
                stores.Route(other, printed).write(store.update(events, batch))
            except sqlte.Error as error:
                errors.append(error)

    for batch in "abcd":
        threads = [threading.Thread(target=add, args=[batch]) for _ in range(2)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert len(errors) <= 4 if printed else len(errors) == 4
    for table in store.tables:
        assert engine.rows(f"SELECT SUM(sqlte_count) FROM {table}") == [(5 * sample.ROWS,)]


def test_a_key_that_does_not_fit_is_kept_or_refused(route):
    engine = route.engine
    narrow = {"clickhouse": ("UInt8", "Int64", 44, 300)}
    old_type, new_type, old, wide = narrow.get(engine.name, ("DECIMAL(9,1)", "DECIMAL(9,2)", 1.2, 1.24))
    store = sqlte.Encoder("y", "c", smoothing=0).store(engine.new_name())
    first = {"query": f"SELECT CAST({old} AS {old_type}) AS c, 1 AS y"}
    route.write(store.fit(first))
    if engine.name == "postgres":  # as format 1 has it
        engine.execute(f"ALTER TABLE {store.tables[0]} ALTER c TYPE {old_type}")
    later = {"query": f"SELECT CAST({old} AS {new_type}) AS c, 1 AS y UNION ALL SELECT CAST({wide} AS {new_type}), 0"}
    if engine.name == "sqlite":  # whose columns take any value
        route.write(store.update(later, "later"))
    else:
        with pytest.raises(sqlte.Error, match="too narrow"):
            route.write(store.update(later, "later"))
    mapping = route.read(store.mapping(), "c")
    assert mapping["c_te"] == ([1, 0] if engine.name == "sqlite" else [1])


def test_a_feature_that_missed_a_batch_is_refused(route, events, new):
    name, settings = route.engine.new_name(), {"target": "y", "features": ["c", "g"]}
    both, one = sqlte.Encoder(**settings).store(name), sqlte.Encoder("y", ["c"]).store(name)
    route.write(both.fit(route.rows_of(events, -2)))
    route.write(one.update(route.rows_of(events, -1), "later"))
    for query in (both.apply(new), both.mapping("g")):
        with pytest.raises(sqlte.Error, match="hold different rows"):
            route.read(query, None)
    with pytest.raises(sqlte.Error, match="hold different rows"):
        both.load(**route.engine.on)
    route.write(both.update(route.rows_of(events, -1), "later"))
    assert_close(route.read(both.apply(new)), sample.expected(settings, stores.data_of(-2, -1), NEW_DATA))


def test_format_1_scores_and_updates(route, events, new):
    engine, settings = route.engine, FORMAT1["settings"]
    name, rows = engine.new_name(), "(" + route.rows_of(events, -2, -1)["query"] + ")"
    quote = engine.database.dialect.quotes[0]
    engine.execute(
        *(
            sql.replace(f"{quote}format1_rows{quote}", rows).replace("format1", name)
            for sql in FORMAT1["fit"][engine.dialect]
        )
    )
    store = sqlte.Encoder(**settings).store(name)
    assert_close(route.read(store.apply(new)), sample.expected(settings, stores.data_of(-2, -1), NEW_DATA))
    route.write(store.update(route.rows_of(events, 0), "later"))
    assert_close(route.read(store.apply(new)), sample.expected(settings, stores.data_of(-2, -1, 0), NEW_DATA))
    with pytest.raises(sqlte.Error, match=r"target: .* another value|another value \(target"):
        route.write(sqlte.Encoder(**settings | {"target": {"expr": "1 - y"}}).store(name).update(events, "other"))


@pytest.mark.parametrize("engine", ["mysql"], indirect=True)
@pytest.mark.engines
@pytest.mark.xdist_group("mysql")
def test_format_1_keys_may_refuse_null(engine):
    name = engine.new_name()
    columns = "sqlte_batch VARCHAR(255), c INT NOT NULL, sqlte_count BIGINT NOT NULL, sqlte_n DOUBLE, sqlte_s DOUBLE"
    engine.execute(f"CREATE TABLE {name}_c_te ({columns})", f"INSERT INTO {name}_c_te VALUES ('fit', 7, 1, 1, 1)")
    store, rows = sqlte.Encoder("y", "c").store(name), {"query": "SELECT 7 AS c, 0 AS y"}
    store.update(rows, "later").run(**engine.on)
    assert store.apply(rows).run(**engine.on)["c_te"].to_pylist() == [0.5]


def test_sums_by_step_score_as_encode_does(engine, events):
    stores.skip_slow(engine)
    features = [{"columns": "g", "method": ["mean", "count"], "window": [4, "all"]}]
    settings = {"target": "amount", "features": features, "time": "tick", "known_at": "told", "step": 2}
    route, name = stores.Route(engine, printed=True), engine.new_name()
    store = sqlte.Encoder(**settings).store(name)
    route.write(store.fit(route.rows_of(events, -2, -1)))
    route.write(store.update(route.rows_of(events, 0, 1, None), "later"))
    other = settings | {"features": [{"columns": "g", "half_life": 3, "smoothing": 2}]}
    for each in (settings, other):
        got = route.read(sqlte.Encoder(**each).store(name).apply(events), None)
        places = [got["id"].index(each) for each in sample.DATA["id"]]
        assert_close({name: [got[name][i] for i in places] for name in got}, sample.expected(each))


def test_a_fit_that_failed_halfway_is_run_again(route):
    engine = route.engine
    fails = engine.database.dialect.fail.format("'broken row'", "e.a")
    table = engine.load({"a": ("integer", [1, 2]), "y": ("integer", [1, 0])})
    broken = {"query": f"SELECT e.a, CASE WHEN e.a = 2 THEN {fails} ELSE 1 END AS b, e.y FROM {table} AS e"}
    mended = {"query": f"SELECT e.a, e.a AS b, e.y FROM {table} AS e"}
    store = sqlte.Encoder("y", ["a", "b"], smoothing=0).store(engine.new_name())
    with pytest.raises(sqlte.Error):
        route.write(store.fit(broken))
    route.write(store.fit(mended))
    assert_close(route.read(store.apply(mended), "a"), {"a_te": [1, 0], "b_te": [1, 0]})


def test_a_store_that_changes_while_it_is_loaded(engine, events, monkeypatch):
    if engine.name != "duckdb":
        pytest.skip("no engine differs in this")
    store, arrow = sqlte.Encoder("y", ["c", "d"]).store(engine.new_name()), Database.arrow
    store.fit(events).run(**engine.on)

    def updating_first(database, sql):
        if sql.startswith(f'SELECT * FROM "{store.tables[1]}" AS m'):
            store.update(events, "later").run(**engine.on)
        return arrow(database, sql)

    monkeypatch.setattr(Database, "arrow", updating_first)
    with pytest.raises(sqlte.Error, match="updated while"):
        store.load(**engine.on)
