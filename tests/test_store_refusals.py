"""What a store refuses, by `run` and by printed SQL alike, and what it leaves free."""

import duckdb
import pytest
import sqlglot

import sqlte
from sqlte.sql.dialects import DIALECTS
from tests.support import sample, stores
from tests.support.engine import Engine
from tests.support.sample import NEW_DATA, assert_close

PLAIN = {"target": "y", "features": ["c"]}
TIMED = PLAIN | {"time": "tick", "delay": 1}
NAMED = {"columns": "d", "name": "c_te"}
OTHERS = [
    ("target", PLAIN, {"target": "clicks"}),
    ("target", PLAIN | {"target": {"expr": "label = 'yes'"}}, {"target": {"expr": "label = 'Yes'"}}),
    ("positive", PLAIN | {"positive": 1}, {"positive": 0}),
    ("positive", PLAIN, {"positive": 1}),
    ("classes", PLAIN | {"classes": [0, 1]}, {"classes": [1, 0]}),
    ("weight", PLAIN | {"weight": "w"}, {"weight": None}),
    ("trials", PLAIN | {"target": "clicks"}, {"trials": "shown"}),
    ("train_where", PLAIN, {"train_where": "f > 0"}),
    ("time", TIMED, {"time": None, "delay": None}),
    ("time", PLAIN, TIMED),
    ("known_at", TIMED, {"known_at": "told"}),
    ("delay", TIMED, {"delay": 2}),
    ("step", TIMED | {"step": 1}, {"step": 2}),
    ("as_of", TIMED, {"as_of": 5}),
    ("window", TIMED | {"as_of": 9}, {"window": 3}),
    ("columns", PLAIN | {"features": [NAMED | {"parents": ["f"]}]}, {"features": [NAMED | {"columns": ["f", "d"]}]}),
    ("bins", PLAIN | {"features": [NAMED | {"bins": [2]}]}, {"features": [NAMED | {"bins": [3]}]}),
]  # fmt: skip


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect() as connection:
        engine = Engine("duckdb", connection)
        engine.events, engine.new = engine.load(sample.COLUMNS), engine.load(sample.NEW)
        yield engine


@pytest.fixture(params=["run", "printed"])
def route(request, duck):
    return stores.Route(duck, printed=request.param == "printed")


def fitted(route, settings, rows=None):
    name = route.engine.new_name()
    route.write(sqlte.Encoder(**settings).store(name).fit(rows or route.engine.events))
    return lambda **changes: sqlte.Encoder(**settings | changes).store(name)


@pytest.mark.parametrize(("setting", "settings", "changes"), OTHERS)
def test_other_settings_are_refused_by_name(route, setting, settings, changes):
    other, events = fitted(route, settings)(**changes), route.engine.events
    late = {"query": f"SELECT * REPLACE (99 AS tick) FROM {events}"}
    uses = [lambda: route.read(other.apply(late)), lambda: route.read(other.mapping(), None)]
    uses += [lambda: route.write(other.update(events, "later"))] * (setting != "window")
    uses += [lambda: route.write(other.drop("fit")), lambda: other.load(**route.engine.on)]
    for use in uses:
        with pytest.raises(sqlte.Error, match=rf"^{setting}: .* another value|another value \({setting} "):
            use()


def test_the_formula_is_free(route):
    settings = {"target": "amount", "features": ["c"], "smoothing": "auto"}
    store = fitted(route, settings, route.rows_of(route.engine.events, -2, -1))
    update = store(smoothing=3).update(route.rows_of(route.engine.events, 0, 1, None), "later")
    if route.printed:  # which cannot see that the table keeps squares
        with pytest.raises(sqlte.Error, match="keeps other sums"):
            route.write(update)
    update.run(**route.engine.on)
    for changes in ({}, {"smoothing": 0.5, "prior": 2}, {"method": ["mean", "std"], "smoothing": 1}):
        scored = route.read(store(**changes).apply(route.engine.new))
        assert_close(scored, sample.expected(settings | changes, new=NEW_DATA))


def test_a_formula_whose_sums_are_not_kept(duck):
    with pytest.raises(sqlte.Error, match=r"sqlte_within.*the settings that it was fitted with"):
        fitted(stores.Route(duck), PLAIN)(smoothing="auto").apply(duck.new).run(**duck.on)


def test_labels_in_a_new_spelling(engine):
    def rows(*labels):
        return engine.load({"c": ("text", ["a"] * len(labels)), "y": ("text", list(labels))})

    stores.skip_slow(engine)
    route = stores.Route(engine, printed=True)
    store = fitted(route, {"target": "y", "positive": "high", "features": ["c"]}, rows("high", "low"))()
    for labels in (["High", "low"], ["high.", "low."]):
        with pytest.raises(sqlte.Error, match="labels that the stored sums have not seen"):
            route.write(store.update(rows(*labels), "later"))
    with pytest.raises(sqlte.Error, match=r'have not seen \("LOW"\)'):
        store.update(rows("LOW"), "later").run(**engine.on)
    for batch, labels in enumerate((["low", "medium"], ["medium"])):
        route.write(store.update(rows(*labels), str(batch)))
    assert route.read(store.mapping(), None)["c_te"] == [pytest.approx(1 / 5)]


@pytest.mark.parametrize(
    ("settings", "last_known"),
    [
        ({"time": "n", "delay": 0}, 3),
        ({"time": "n", "delay": 2}, 5),
        ({"time": "n", "known_at": "seen", "delay": 1}, 8),
        ({"time": "moment", "delay": 0}, 3),
        ({"time": "day", "delay": "1d"}, 4),
    ],
)
def test_one_total_refuses_rows_from_before_its_labels_were_known(route, settings, last_known):
    def row(n, y=1):
        day = f"DATE '2024-03-01' + {n}"
        times = f"{n} AS n, 7 AS seen, {day} AS day, CAST({day} AS TIMESTAMP) AS moment"
        return {"query": f"SELECT 'a' AS c, {y} AS y, {times}"}

    store = sqlte.Encoder("y", "c", **settings).store(route.engine.new_name())
    route.write(store.fit(row(1, y=0)))
    route.write(store.update(row(3), "later"))
    with pytest.raises(sqlte.Error, match="before the newest label was known"):
        route.read(store.apply(row(last_known)), None)
    with pytest.raises(sqlte.Error, match="would see its future"):
        store.load(**route.engine.on).apply(route.engine.database.arrow(row(last_known)["query"]))
    assert route.read(store.apply(row(last_known + 1)), None)["c_te"] == [0.5]
    route.write(store.drop("later"))
    assert route.read(store.apply(row(last_known + 1)), None)["c_te"] == [0]


def test_max_unseen(route):
    store, new = fitted(route, PLAIN | {"features": ["g", "c"]})(), route.engine.new
    assert len(route.read(store.apply(new, max_unseen=0.5))["c_te"]) == 6
    with pytest.raises(sqlte.Error, match=r"more than 0.4 of the rows .* c_te has not seen \(\"?3 of 6"):
        route.read(store.apply(new, max_unseen=0.4))
    with pytest.raises(sqlte.Error, match="max_unseen: expected a share"):
        store.apply(new, max_unseen=5)


def test_a_feature_is_added_whole_or_batch_by_batch(route):
    events, wider = route.engine.events, PLAIN | {"features": ["g", "c"]}
    first, second, third = (route.rows_of(events, fold) for fold in (-2, -1, 0))
    for whole in (True, False):
        store = fitted(route, PLAIN, first)
        route.write(store().update(second, "second"))
        store = store(**wider)
        route.write(store.fit(route.rows_of(events, -2, -1) if whole else first))
        if whole:
            for change in (store.update(second, "second"), store.update(second, "second", True), store.drop("fit")):
                with pytest.raises(sqlte.Error, match="added later holds its rows in another batch"):
                    route.write(change)
        else:
            route.write(store.update(second, "second"))
        route.write(store.update(first, "third"))
        route.write(store.update(third, "third", replace=True))
        scored = route.read(store.apply(route.engine.new))
        assert_close(scored, sample.expected(wider, stores.data_of(-2, -1, 0), NEW_DATA))


def test_what_would_lose_or_ignore_rows(route):
    events, store = route.engine.events, fitted(route, PLAIN)
    unlabelled = {"query": f"SELECT * FROM {events} WHERE y IS NULL"}
    for change, message in (
        (store().fit(route.rows_of(events, 0)), "already exist"),
        (
            store(target="clicks", features=["c", "g"]).fit(events),
            r"target: .* another value \(y\)|another value \(target = y\)",
        ),
        (store().drop("Fit"), "not in the model"),
        (store().drop("fit"), "no training rows"),
        (store().update(unlabelled, "fit", replace=True), "no training rows"),
        (store().update({"query": "SELECT 412 AS c, 1 AS y"}, "later"), "type"),
    ):
        with pytest.raises(sqlte.Error, match=message):
            route.write(change)
    assert_close(route.read(store().apply(route.engine.new)), sample.expected(PLAIN, new=NEW_DATA))
    with pytest.raises(sqlte.Error, match="notes"):
        store().update(events, "sqlte: set target = y")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_script_is_written_for_every_dialect(dialect):

    store = sqlte.Encoder(**TIMED | {"positive": "yes", "features": ["c", "d"]}).store("m")
    for query in (store.fit("t"), store.update("t", "b"), store.drop("b"), store.apply("t", 0.1), store.mapping("c")):
        for sql in query.sql(dialect).removesuffix(";").split(";\n\n"):
            if sql.startswith("-- sqlte"):
                assert sqlglot.parse_one(sql, read="trino" if dialect == "athena" else dialect).key != "command"


def test_a_float_is_not_widened_into_a_new_category(route):
    store = fitted(route, PLAIN, {"query": "SELECT 0.1::DOUBLE AS c, 1 AS y"})()
    with pytest.raises(sqlte.Error, match="differs in type"):
        route.write(store.update({"query": "SELECT 0.1::FLOAT AS c, 0 AS y"}, "later"))
    route.write(store.update({"query": "SELECT 0.1::DOUBLE AS c, 0 AS y"}, "later"))
    assert route.read(store.mapping(), None)["c_te"] == [0.5]


def test_format_1_of_several_batches_had_no_window(route):
    events, windowed = route.engine.events, {"as_of": 9, "window": 3}
    once, twice = fitted(route, TIMED | windowed)(), fitted(route, TIMED)
    route.write(twice().update(events, "later"))
    before = route.read(once.mapping(), "c")
    route.engine.execute(*(f"DELETE FROM {store.tables[0]} WHERE sqlte_count = 0" for store in (once, twice())))
    assert route.read(once.mapping(), "c") == before
    for query in (twice(**windowed).mapping(), twice(**windowed).apply(events)):
        with pytest.raises(sqlte.Error, match="made without window"):
            route.read(query, None)


def test_each_window_counts_all_rows(route):
    settings = TIMED | {"as_of": 9, "features": [{"columns": "c", "window": [2, "all"]}, "g"]}
    assert route.read(fitted(route, settings)().apply(route.engine.new))["g_te"]
