"""Runs on the user's own connection: drivers, transactions, zones and URLs. test_engines.py has the numbers."""

import sqlite3
import sys
import traceback
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from importlib import import_module
from types import SimpleNamespace

import duckdb
import polars as pl
import pyarrow as pa
import pytest
import sqlalchemy

import sqlte
from sqlte.run.database import Database, clients, listings
from sqlte.sql import text
from tests.support import servers

ENCODER = sqlte.Encoder("y", "c", smoothing=2, holdout="loo")
SMALL = {"c": ("text", list("aaaabbbb")), "y": ("integer", [1, 1, 1, 0, 0, 0, 0, 0])}
FITTED = {"a": 0.625, "b": 0.125}
SETUP = [
    "CREATE TABLE t (c VARCHAR(9), y INTEGER, z VARCHAR(9))",
    "INSERT INTO t VALUES "
    + ", ".join(f"('{c}', {y}, '1')" for c, y in zip(SMALL["c"][1], SMALL["y"][1], strict=True)),
]


def fitted(table):
    return dict(zip(table["c"].to_pylist(), table["c_te"].to_pylist(), strict=True))


def run(connection, *statements):
    """As a user would, with no commit."""
    cursor = connection if isinstance(connection, duckdb.DuckDBPyConnection) else connection.cursor()
    for sql in statements:
        cursor.execute(sql)
    return [tuple(row) for row in cursor.fetchall()] if statements[-1].startswith("SELECT") else None


@pytest.fixture
def connection():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(";".join(SETUP))
        yield connection


def test_text_among_sqlites_numbers(connection):
    connection.execute("INSERT INTO t VALUES ('a', 'NA', '1')")
    assert fitted(ENCODER.mapping("t").run(connection)) == FITTED
    connection.execute("INSERT INTO t VALUES ('a', '1,200', '1')")
    with pytest.raises(sqlte.Error, match='"1,200"'):
        ENCODER.encode("t").run(connection)


def test_what_is_not_a_table_or_a_connection(connection):
    for table, given, message in (
        ("absent", connection, "absent: cannot read it"),
        ("t", 5, "DB-API connection"),
        ("t", "shop", "not a URL"),
        ("t", "sqlite:///absent.db", "no such file"),
        ("t", "nosuch://host/shop", "no driver for nosuch"),
        ("t", SimpleNamespace(cursor=None), "cannot tell which SQL"),
    ):
        with pytest.raises(sqlte.Error, match=message):
            ENCODER.encode(table).run(given)


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_urls_of_files_need_no_sqlalchemy(scheme, tmp_path, monkeypatch):
    path, connect = tmp_path / "shop", {"sqlite": sqlite3, "duckdb": duckdb}[scheme].connect
    with closing(connect(path)) as connection:
        run(connection, "BEGIN", *SETUP, "COMMIT")
    monkeypatch.setitem(sys.modules, "sqlalchemy", None)
    ENCODER.mapping("t").create(f"{scheme}:///{path}", "kept")
    with closing(connect(path)) as connection:
        assert dict(run(connection, "SELECT c, c_te FROM kept")) == FITTED
    with pytest.raises(sqlte.Error, match=r"sqlte\[sqlalchemy\]"):
        ENCODER.mapping("t").run("postgresql:///shop")


def test_sqlalchemy_keeps_its_own_transactions(tmp_path):
    engine = sqlalchemy.create_engine(f"sqlite:///{tmp_path}/shop")
    with engine.begin() as connection:
        for sql in SETUP:
            connection.exec_driver_sql(sql)
    assert fitted(ENCODER.mapping("t").run(engine)) == fitted(ENCODER.mapping("t").run(engine.url)) == FITTED
    assert engine.pool.checkedout() == 0
    with engine.connect() as connection:
        ENCODER.mapping("t").create(connection, "kept")
        connection.exec_driver_sql("DELETE FROM t WHERE c = 'b'")
        ENCODER.mapping("t").create(connection, "undone")
        connection.rollback()
    assert sqlalchemy.inspect(engine).get_table_names() == ["kept", "t"]
    assert fitted(ENCODER.mapping("t").run(engine)) == FITTED
    engine.dispose()


@pytest.mark.parametrize("password", ["hunter2", "hunter2@hunter3", "a/hunter2 hunter3:#?", "x" * 70 + "hunter2"])
def test_no_message_shows_a_password(connection, password):
    url = f"nosuch://ann:{password}@host/shop"
    attempts = [
        lambda: ENCODER.encode("t").run(url),
        lambda: ENCODER.encode("t").run(f"nosuch://host/shop?password={password}"),
        lambda: ENCODER.encode("t").run(f"host=db password={password}"),
        lambda: ENCODER.encode("t").run(connection, dialect=url),
        lambda: ENCODER.encode("t").create(connection, url),
        lambda: ENCODER.encode(url).run(connection),
        lambda: ENCODER.encode(url).run(),
        lambda: ENCODER.encode(url).sql(),
        lambda: ENCODER.fit(url),
        lambda: sqlte.Model.load(url),
        lambda: sqlte.Encoder.from_yaml(url),
    ]
    for attempt in attempts:
        with pytest.raises(sqlte.Error) as caught:
            attempt()
        assert "hunter" not in "".join(traceback.format_exception(caught.value))


def test_bigquery_gets_its_percent_signs():
    class Cursor:
        def execute(self, sql):
            sent.append(sql.replace("%%", "%"))  # as its driver does

        def close(self):
            pass

    sent, sql = [], "SELECT '%', '%%', '%%%'"
    clients.BigQuery(SimpleNamespace(cursor=Cursor), None).execute(sql)
    assert sent == [sql]


def test_duckdb_in_a_transaction():
    with duckdb.connect() as connection:
        run(connection, "SET TimeZone = 'Asia/Tokyo'", "BEGIN", *SETUP)
        for table, into in (("absent", "new"), ("t", "t")):
            with pytest.raises(sqlte.Error):
                ENCODER.encode(table).create(connection, into)
        ENCODER.encode("t").create(connection, "new")
        assert run(connection, "SELECT COUNT(*) FROM new") == [(8,)]
        with pytest.raises(sqlte.Error, match="convert"):
            sqlte.Encoder({"expr": "CAST(c AS INTEGER)"}, "z").mapping("t").run(connection)
        with pytest.raises(duckdb.TransactionException):
            run(connection, "SELECT 1")
        assert run(connection, "ROLLBACK", "SELECT current_setting('TimeZone')") == [("Asia/Tokyo",)]
        assert run(connection, "SELECT * FROM duckdb_tables()") == []


# Every engine


def test_empty_results_keep_their_types(engine):
    if engine.name == "bigquery":
        pytest.skip("the evaluator describes no types")
    table = engine.load(SMALL | {"x": ("double", [0.5] * 8)})
    full, empty = (
        engine.database.collected(
            ENCODER.apply({"query": f"SELECT * FROM {table} AS e WHERE {kept}"}, table).run(**engine.on)
        )
        for kept in ("e.y = 1", "e.y = 7")
    )
    assert (full.num_rows, empty.num_rows) == (3, 0)
    assert empty.schema.types == full.schema.types == [pa.string(), pa.int64(), pa.float64(), pa.float64()]


def test_a_failed_replacement_leaves_the_old_table(engine):
    if engine.name == "bigquery":
        pytest.skip("the evaluator keeps no tables")
    table, into = engine.load(SMALL), engine.load({"old": ("integer", [7])})
    database, broken = engine.database, "SELECT 1 FROM nowhere"

    def build(relation):
        database.execute([database.dialect.create.format(table=relation, steps="", select="SELECT 1 AS new")])
        database.execute([broken])

    before = tables(engine)
    with pytest.raises(sqlte.Error, match="already exists"):
        ENCODER.mapping(table).create(table=into, **engine.on)
    with pytest.raises(sqlte.Error, match=r"(?i)nowhere"):
        database.create(into, build, replace=True)
    for data in (table, {"query": f"SELECT * FROM {table}"}):
        with pytest.raises(sqlte.Error, match="would replace an input"):
            ENCODER.mapping(data).create(table=table, replace=True, **engine.on)
    assert engine.rows(f"SELECT * FROM {into}") == [(7,)]
    ENCODER.mapping(table).create(table=into, replace=True, **engine.on)
    assert dict(engine.rows(f"SELECT c, c_te FROM {into}")) == FITTED
    assert tables(engine) == before


@pytest.mark.parametrize("connect", [duckdb.connect, sqlite3.connect])
def test_nothing_that_is_read_is_replaced(connect):
    with closing(connect(":memory:")) as connection:
        views = ["CREATE VIEW under AS SELECT * FROM t", "CREATE TEMP VIEW v AS SELECT * FROM under"]
        run(connection, *SETUP, *views, "CREATE TABLE keep AS SELECT c AS kept, y AS late FROM t")
        store = sqlte.Encoder("y", ["c", "z"]).store("s")
        store.fit("t").run(connection)
        kept, late = "c IN (SELECT kept FROM keep)", {"expr": "(SELECT max(late) + 9 FROM keep)"}
        for query, table in [
            (store.apply("t"), "s_c_te"),
            (store.mapping("c"), "s_z_te"),
            (sqlte.Encoder("y", "c", train_where=kept).mapping("t"), "keep"),
            (sqlte.Encoder("y", [{"expr": kept, "name": "k"}]).mapping("t"), "main.keep"),
            (sqlte.Encoder("y", "c", time={"expr": "length(z)"}, delay=0, as_of=late).mapping("t"), "keep"),
            (ENCODER.mapping("v"), "t"),
        ]:
            with pytest.raises(sqlte.Error, match="would replace an input"):
                query.create(connection, table, replace=True)
        ENCODER.mapping("v").create(connection, "keep", replace=True)


# Further ways in which {outer} gives the rows of {table}.
INDIRECT = {
    "duckdb": [
        ["CREATE MACRO {outer}_f() AS TABLE FROM {table}", "CREATE VIEW {outer} AS FROM {outer}_f()"],
        ["CREATE VIEW {outer} AS FROM query_table('{table}')"],
    ],
    "postgres": [
        [
            "CREATE TABLE {outer} (LIKE {table}) PARTITION BY LIST (c)",
            "ALTER TABLE {outer} ATTACH PARTITION {table} DEFAULT",
        ],
        [
            "CREATE FUNCTION {outer}_f() RETURNS TABLE (c TEXT, y BIGINT) LANGUAGE sql AS 'SELECT * FROM {table}'",
            "CREATE VIEW {outer} AS SELECT * FROM {outer}_f()",
        ],
    ],
    "clickhouse": [
        ["CREATE TABLE {outer} AS {table} ENGINE = Merge(currentDatabase(), '^{table}\\\\d*$')"],
        ["CREATE TABLE {outer} AS {table} ENGINE = Buffer(currentDatabase(), {table}, 1, 9, 9, 9, 9, 9, 9)"],
        ["CREATE TABLE {outer}_s AS {table}", "CREATE MATERIALIZED VIEW {outer} TO {table} AS SELECT * FROM {outer}_s"],
    ],
    "spark": [["CREATE TEMPORARY VIEW {outer} AS SELECT * FROM {table}"]],
}


def test_a_table_behind_the_input_is_not_replaced(engine):
    if engine.name == "bigquery":
        pytest.skip("the evaluator has no views")
    views = [
        "CREATE VIEW {outer}_v AS SELECT * FROM {table} WHERE y < 9",
        "CREATE VIEW {outer} AS SELECT * FROM {outer}_v",
    ]
    for statements in (views, *INDIRECT.get(engine.name, [])):
        table, other, outer = engine.load(SMALL), engine.load(SMALL), engine.new_name()
        engine.execute(*(sql.format(table=table, outer=outer) for sql in statements))
        with pytest.raises(sqlte.Error, match="would replace an input"):
            ENCODER.mapping(outer).create(table=table, replace=True, **engine.on)
        assert len(engine.rows(f"SELECT y FROM {table}")) == 8
        if statements is views:
            ENCODER.mapping(outer).create(table=other, replace=True, **engine.on)
            assert dict(engine.rows(f"SELECT c, c_te FROM {other}")) == FITTED
        elif "PARTITION" in statements[0]:
            with pytest.raises(sqlte.Error, match="would replace an input"):
                ENCODER.mapping(table).create(table=outer, replace=True, **engine.on)


def test_nothing_is_replaced_behind_a_view_whose_sql_is_hidden(connection, monkeypatch):
    run(connection, "CREATE VIEW v AS SELECT * FROM t")
    for listing in ("SELECT 'v', '' WHERE 'v' IN ({names})", "SELECT * FROM forbidden WHERE name IN ({names})"):
        monkeypatch.setitem(listings.VIEWS, "sqlite", listing)
        with pytest.raises(sqlte.Error, match='cannot tell whether the input "v" reads the table'):
            ENCODER.mapping("v").create(connection, "t", replace=True)


def test_an_input_is_known_under_its_catalog():
    with duckdb.connect() as connection:
        run(connection, *SETUP)
        with pytest.raises(sqlte.Error, match="would replace an input"):
            ENCODER.mapping("main.t").create(connection, "memory.t", replace=True)


def test_a_run_counts_the_scored_rows(engine):
    query = ENCODER.apply(engine.load({"c": ("text", list("abz"))}), engine.load(SMALL))
    query.run(**engine.on)
    assert query.summary.rows == 3


def test_a_run_on_frames_counts_the_scored_rows():
    train = pl.DataFrame({name: values for name, (_, values) in SMALL.items()})
    for rows in (train[:3], train[:3].lazy(), train[:3].to_arrow(), train[:3].to_pandas()):
        query = ENCODER.apply(rows, train)
        query.run()
        assert query.summary.rows == 3


def test_create_counts_the_scored_rows():
    with duckdb.connect() as connection:
        run(connection, *SETUP)
        store, model = ENCODER.store("s"), ENCODER.fit("t", connection=connection)
        store.fit("t").run(connection)
        for query in (store.apply("t"), model.query("t", True), ENCODER.apply({"query": "FROM t WHERE y < 9"}, "t")):
            assert query.create(connection, "scored", replace=True).rows == 8


def tables(engine):
    listing = {"sqlite": "SELECT name FROM sqlite_master", "postgres": "SELECT tablename FROM pg_tables"}
    return sorted(engine.rows(listing.get(engine.name, "SHOW TABLES")))


def test_runs_are_in_utc_and_restore_the_zone(engine):
    if not engine.database.dialect.utc_session:
        pytest.skip("it has no session zone")
    read, write, _ = engine.database.dialect.utc_session
    # In New York the last two rows are still on the first of January.
    times = [datetime(2024, 1, 1, 12, tzinfo=UTC)] * 8 + [datetime(2024, 1, 2, 2, tzinfo=UTC)] * 2
    columns = {"c": ("text", list("aaaabbbbbb")), "y": ("integer", [*SMALL["y"][1], 1, 1]), "ts": ("zoned", times)}
    table, [(before,)] = engine.load(columns), engine.rows(read)
    if engine.dialect == "mysql":
        engine.execute(f"ALTER TABLE {table} MODIFY ts TIMESTAMP(6) NULL")
    zone = "-05:00" if engine.dialect == "mysql" else "America/New_York"
    encoder = sqlte.Encoder("y", "c", smoothing=2, train_where="ts < TIMESTAMP '2024-01-02 00:00:00'")
    engine.execute(write.format(text.string_literal(engine.dialect, zone)))
    try:
        result = encoder.mapping(table).run(**engine.on)
        with pytest.raises(sqlte.Error):
            encoder.mapping("absent").run(**engine.on)
        assert engine.rows(read) == [(zone,)]
        assert fitted(engine.database.collected(result)) == FITTED  # which is when Spark evaluates it
    finally:
        engine.execute(write.format(text.string_literal(engine.dialect, before)))


def noting(sent, method):
    return lambda self, sql: sent.append(sql) or method(self, sql)


def test_the_checks_cost_one_scan(engine, events, monkeypatch):
    if engine.name in ("sqlite", "bigquery"):
        pytest.skip("only its values tell their types")
    sent = []
    for name in ("fetch", "arrow"):
        monkeypatch.setattr(Database, name, noting(sent, getattr(Database, name)))
    settings = {"weight": "w", "train_where": "g = 'north'", "key": "id"}
    sqlte.Encoder("y", ["c", {"expr": "f + 1", "name": "next"}], **settings).mapping(events, "next").run(**engine.on)
    scans = {sql for sql in sent if events in sql and not sql.endswith("LIMIT 0")}
    assert len(scans) == 1


def test_unsigned_integers_pass_through(engine):
    casts = {"mysql": "UNSIGNED", "clickhouse": "UInt64", "duckdb": "UBIGINT"}
    if engine.dialect not in casts:
        pytest.skip("it has none")
    rows = {"query": f"SELECT c, y, CAST({2**63} AS {casts[engine.dialect]}) AS big FROM {engine.load(SMALL)}"}
    assert ENCODER.encode(rows).run(**engine.on)["big"].to_pylist() == [2**63] * 8


# The drivers of servers, each on a connection of its own


def on_server(name, *values):
    return pytest.param((name, *values), id=values[0], marks=[pytest.mark.engines, pytest.mark.xdist_group(name)])


@contextmanager
def connected(driver, port):
    url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
    module = import_module({"adbc": "adbc_driver_postgresql.dbapi"}.get(driver, driver))
    login = {"host": "127.0.0.1", "port": port, "user": "root", "database": "sqlte"}
    with closing(module.connect(**login) if driver == "pymysql" else module.connect(url)) as connection:
        yield connection


@pytest.fixture(scope="module")
def running():
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(servers.started(name)))


POSTGRES_DRIVERS = [on_server("postgres", driver) for driver in ("psycopg", "psycopg2", "adbc")]


@pytest.fixture(params=[*POSTGRES_DRIVERS, on_server("mariadb", "pymysql")])
def user(request, running):
    """A connection that does not autocommit, and a second one to watch it from."""
    name, driver = request.param
    watcher = running(name)
    run(watcher, "DROP TABLE IF EXISTS t, kept", *SETUP)
    busy = "SELECT COUNT(*) FROM pg_stat_activity WHERE state LIKE 'idle in transaction%'"
    with connected(driver, watcher.info.port if name == "postgres" else watcher.port) as connection:

        def in_transaction():
            return bool(
                (run(watcher, busy) if name == "postgres" else run(connection, "SELECT @@in_transaction"))[0][0]
            )

        yield SimpleNamespace(connection=connection, watcher=watcher, in_transaction=in_transaction, server=name)


def test_reading_leaves_no_transaction_open(user):
    assert fitted(ENCODER.mapping("t").run(user.connection)) == FITTED
    assert not user.in_transaction()
    with pytest.raises(sqlte.Error):
        ENCODER.mapping("absent").run(user.connection)
    assert not user.in_transaction()
    ENCODER.mapping("t").create(user.connection, "kept")
    assert dict(run(user.watcher, "SELECT c, c_te FROM kept")) == FITTED
    assert not user.in_transaction()


def test_a_failed_run_keeps_the_users_transaction(user):
    run(user.connection, "INSERT INTO t VALUES ('a', NULL, 'late')")
    failing = [ENCODER.mapping("absent"), sqlte.Encoder("y", {"expr": "no_such(c)", "name": "n"}).mapping("t")]
    if user.server == "postgres":  # MySQL casts any text
        failing.append(sqlte.Encoder("y", {"expr": "CAST(z AS INTEGER)", "name": "n"}, holdout="loo").encode("t"))
    for query in failing:
        with pytest.raises(sqlte.Error):
            query.run(user.connection)
        with pytest.raises(sqlte.Error):
            query.create(user.connection, "kept")
    assert ENCODER.encode("t").run(user.connection).num_rows == 9
    assert run(user.watcher, "SELECT COUNT(*) FROM t") == [(8,)]
    user.connection.commit()
    assert run(user.watcher, "SELECT COUNT(*) FROM t") == [(9,)]


def test_a_transaction_is_all_or_nothing(user):
    for connection in (user.connection, user.watcher):
        with Database(connection) as database, pytest.raises(sqlte.Error), database.transaction():
            database.execute(["DELETE FROM t"])
            assert not database.exists("absent")
            assert database.fetch("SELECT COUNT(*) FROM t")[1] == [(0,)]
            database.execute(["DELETE FROM absent"])
        assert run(connection, "SELECT COUNT(*) FROM t") == [(8,)]


def test_decimals_stay_numbers(user):
    rows = {"query": "SELECT c, CAST(y AS DECIMAL(5, 2)) AS y FROM t"}
    assert max(ENCODER.encode(rows).run(user.connection)["y"].to_pylist()) == Decimal(1)


@pytest.mark.parametrize("user", POSTGRES_DRIVERS[:1], indirect=True)
def test_create_in_a_block_of_psycopgs(user):
    import psycopg

    run(user.connection, "SET TimeZone = 'Asia/Tokyo'", "COMMIT")
    for connection in (user.connection, user.watcher):
        with connection.transaction():
            ENCODER.mapping("t").create(connection, "kept")
            assert dict(run(connection, "SELECT c, c_te FROM kept")) == FITTED
            raise psycopg.Rollback
        assert run(connection, "SELECT to_regclass('kept')") == [(None,)]
    assert run(user.connection, "SELECT current_setting('TimeZone')") == [("Asia/Tokyo",)]


@pytest.mark.parametrize("user", POSTGRES_DRIVERS[1:2], indirect=True)
def test_redshift_is_told_from_postgres(user):
    assert Database(user.connection).dialect.name == "postgres"
    version = "CREATE FUNCTION public.version() RETURNS TEXT RETURN 'PostgreSQL 8.0.2 on i686, Redshift 1.0.1'"
    run(user.connection, version, "SET search_path = public, pg_catalog")
    assert Database(user.connection).dialect.name == "redshift"


@pytest.mark.parametrize("user", POSTGRES_DRIVERS[:1], indirect=True)
def test_a_servers_url(user):
    address = f"127.0.0.1:{user.watcher.info.port}/postgres"
    ENCODER.mapping("t").create(f"postgres://postgres:hunter2@{address}", "kept")
    assert dict(run(user.watcher, "SELECT c, c_te FROM kept")) == FITTED
    with pytest.raises(sqlte.Error, match="cannot connect") as caught:
        ENCODER.mapping("t").run(f"postgresql://hunter2:hunter2@{address}")  # the server names the unknown user
    assert "hunter2" not in "".join(traceback.format_exception(caught.value, limit=0))


@pytest.mark.engines
def test_adbc_on_sqlite():
    from adbc_driver_sqlite import dbapi

    with dbapi.connect() as connection:
        run(connection, *SETUP)
        ENCODER.mapping("t").create(connection, "kept")
        connection.rollback()
        assert dict(run(connection, "SELECT c, c_te FROM kept")) == FITTED
        assert fitted(ENCODER.mapping("t").run(connection)) == FITTED
