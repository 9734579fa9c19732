"""From a table into a table, on each engine with its default settings: `create`, and the one printed statement."""

import io
import math
import tempfile
from functools import partial

import duckdb

import sqlte
from benchmarks import data, peers
from benchmarks.data import FEATURES, LEVELS
from benchmarks.timing import count, faster, seconds, within
from sqlte.run.database import Database
from sqlte.sql.macros import macros
from tests.support import servers
from tests.support.engine import Engine

FOLDS = {"a `fold` column": {"fold": "fold"}, "a hashed `key`": {"key": "id"}}
TWO_EXECUTORS = {
    "spark.master": "local-cluster[2,1,4096]",
    "spark.executor.memory": "4g",
    "spark.sql.shuffle.partitions": "4",
}
ROWS = {"sqlite": 100_000, "mysql": 100_000, "mariadb": 100_000, "clickhouse": 1_000_000, "trino": 1_000_000}


def encoding(features=FEATURES, **settings):
    return sqlte.Encoder("y", features, **settings).encode("events")


def race(database, *entries, same=None, budget=2.0):
    """The time of each entry, a query to `create` or a SELECT. The first `same` of them, or all, must agree."""

    def run(entry):
        database.execute(["DROP TABLE IF EXISTS result"])
        if isinstance(entry, str):
            database.execute([database.dialect.create.format(table="result", steps="", select=entry)])
        else:
            entry.create(database, "result")

    times, sums = [], []
    for entry in entries:
        times.append(seconds(partial(run, entry), budget))
        sums.append(database.fetch("SELECT SUM(c3_te * y) FROM result")[1][0][0])
    assert all(math.isclose(total, sums[0], rel_tol=1e-9) for total in sums[:same]), sums
    return times


def textbook(database, settings):
    """With a key, it hashes the same folds in a step of its own."""
    if "fold" in settings:
        return peers.textbook("events", FEATURES)
    d = database.dialect
    fold = d.mod.format(macros.key_hash(vars(d), "e.id", "text", encoding(**settings).spec.seed), 5)
    hashed = f"hashed AS (SELECT e.id, {fold} AS fold, e.y, e.{', e.'.join(FEATURES)} FROM events AS e)"
    return peers.textbook("hashed", FEATURES).replace("WITH ", f"WITH {hashed}, ", 1)


def events(rows, keys):
    return data.with_extras(data.zipf(rows, keys))[["id", "fold", "y", *FEATURES]]


def duckdb_sql():
    for keys in ("text", "integer"):
        with duckdb.connect() as connection:
            connection.from_df(events(5_000_000, keys)).create("events")
            database, case = Database(connection), f"5M rows, {keys} keys"
            queries = encoding(fold="fold").sql(), peers.textbook("events", FEATURES), peers.floor("events", FEATURES)
            ours, theirs, floor = race(database, *queries, same=2)
            yield faster(case, ours, "textbook SQL", theirs)
            yield within(case, ours, "the floor", floor)
            for key_type in ("integer", "text") if keys == "integer" else ():
                [hashed] = race(database, encoding(key="id", key_type=key_type).sql())
                yield within(f"5M rows, `key_type: {key_type}`", hashed, "a `fold` column", ours)


def postgres():
    with servers.started("postgres") as connection:
        database = Database(connection)
        for keys, kind in (("text", "TEXT"), ("integer", "BIGINT")):
            columns = ", ".join(f"{name} {kind}" for name in FEATURES)
            connection.execute(
                f"DROP TABLE IF EXISTS events; CREATE TABLE events (id INT, fold INT, y FLOAT8, {columns})"
            )
            events(1_000_000, keys).to_csv(text := io.StringIO(), index=False, header=False)
            with connection.cursor().copy("COPY events FROM STDIN (FORMAT csv)") as copy:
                copy.write(text.getvalue())
            connection.execute("VACUUM ANALYZE events")
            for folds, settings in FOLDS.items():
                query, case = encoding(**settings), f"1M rows, {keys} keys, {folds}"
                staged, single, theirs = race(database, query, query.sql("postgres"), textbook(database, settings))
                yield faster(f"{case}, `create`", staged, "textbook SQL", theirs)
                yield faster(f"{case}, one statement", single, "textbook SQL", theirs)


def spark():
    from pyspark.ml.feature import TargetEncoder

    with servers.started("spark", settings=TWO_EXECUTORS) as session, tempfile.TemporaryDirectory() as folder:
        database, times = Database(session), {}
        for rows, keys in ((100_000, "integer"), (5_000_000, "text"), (5_000_000, "integer")):
            events(rows, keys).to_parquet(path := f"{folder}/{rows}{keys}.parquet", row_group_size=250_000)
            session.read.parquet(path).createOrReplaceTempView("events")
            for folds, settings in FOLDS.items():
                times[folds], theirs = race(database, encoding(**settings), textbook(database, settings))
                if rows > 100_000:  # the small table only warms the JVMs up
                    yield faster(f"5M rows, {keys} keys, {folds}, `create`", times[folds], "textbook SQL", theirs)
        outputs = [f"{name}_te" for name in FEATURES]
        model = TargetEncoder(inputCols=FEATURES, outputCols=outputs, labelCol="y", smoothing=10, handleInvalid="keep")
        table = session.table("events")
        in_sample = seconds(lambda: model.fit(table).transform(table).write.mode("overwrite").parquet(f"{folder}/out"))
        for folds, ours in times.items():
            yield faster(f"5M rows, integer keys, {folds}, `create`", ours, "Spark ML, in-sample", in_sample)


def growth():
    """The other engines, beside the textbook and beside a tenth of the rows."""
    for name, rows in ROWS.items():
        with servers.started(name) as connection:
            engine = Engine(name, connection)
            yield from tenfold(engine, rows // 10)
            for keys in ("text", "integer"):
                generate(engine, rows, keys)
                for folds, settings in FOLDS.items():
                    entries = encoding(**settings), textbook(engine.database, settings)
                    ours, theirs = race(engine.database, *entries, budget=0.5)
                    case = f"{name}, {count(rows)} rows, {keys} keys, {folds}, `create`"
                    yield faster(case, ours, "textbook SQL", theirs)


def tenfold(engine, small):
    queries = {"k-fold": encoding(FEATURES[2:4], key="id"), "time": encoding(FEATURES[2:4], time="id", delay=0)}
    times = []
    for rows in (small, 10 * small):
        generate(engine, rows, "text")
        warming = [*queries.values()] * (rows == small)
        times.append(race(engine.database, *warming, *queries.values(), same=1, budget=0.5)[-2:])
    for holdout, few, many in zip(queries, *times, strict=True):
        yield within(f"{engine.name}, {holdout}, {count(10 * small)} rows", many, f"{count(small)} rows", few)


def generate(engine, rows, keys):
    """The engine makes the table from one of 100 numbers. A level's logarithm is uniform: nearly Zipf's law."""
    d, hundred = engine.database.dialect, engine.load({"i": ("integer", list(range(100)))})

    def uniform(multiplier):
        return d.double.format(f"(id * id % 1000003 + id) * {multiplier} % 999983") + " / 999983"

    columns = {"fold": "id % 5", "y": d.double.format(f"CASE WHEN {uniform(86028)} < 0.3 THEN 1 ELSE 0 END")}
    for name, levels, multiplier in zip(FEATURES, LEVELS, (7919, 104729, 15485, 32452, 49979), strict=True):
        columns[name] = d.integer.format(f"FLOOR(POWER({levels}, {uniform(multiplier)}))")
        if keys == "text":  # MySQL would index no wider text for the textbook's joins
            narrow = d.short_text.replace("255", "20")
            columns[name] = narrow.format(d.concat.format("'key_'", d.text.format(columns[name])))
    ids = f"SELECT a.i * 10000 + b.i * 100 + c.i AS id FROM {hundred} a, {hundred} b, {hundred} c"
    listed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    select = f"SELECT id, {listed} FROM ({ids}) AS ids WHERE id < {rows}"
    engine.execute("DROP TABLE IF EXISTS events", d.create.format(table="events", steps="", select=select))
