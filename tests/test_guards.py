"""Settings and inputs that would give a label away, or leave nothing to see."""

import duckdb
import pyarrow as pa
import pytest

import sqlte
from tests.support import sample
from tests.support.sample import assert_close

ROWS = {"id": list(range(40)), "c": list("abcd") * 10, "y": [row * row % 7 % 2 for row in range(40)]}


@pytest.mark.parametrize(
    "settings",
    [
        {"features": ["Y"]},
        {"features": [{"expr": '"Y" + 0'}]},
        {"target": {"expr": "y > 0"}, "features": ["y"]},
        {"target": {"expr": "y * id"}, "features": [["c", "ID"]], "key": None},
        {"key": "Y"},
        {"key": None, "fold": {"expr": "y"}},
        {"key": None, "time": {"expr": "id + Y"}, "delay": 0},
    ],
)
def test_nothing_but_the_target_reads_its_columns(settings):
    encoder = sqlte.Encoder(**{"target": "y", "features": ["c"], "key": "id"} | settings)
    for run in (encoder.encode(pa.table(ROWS)).run, encoder.tune(pa.table(ROWS)).run):
        with pytest.raises(sqlte.Error, match="give the label away"):
            run()


def test_columns_that_differ_only_in_case_are_two():
    data = ROWS | {"Y": ROWS["c"]}
    settings = {"target": "y", "features": ["Y"], "key": "id"}
    assert_close(sqlte.Encoder(**settings).encode(pa.table(data)).run(), sample.expected(settings, data))


@pytest.mark.parametrize(
    "choice",
    [{"train_where": "y = 1 OR id % 3 = 0"}, {"weight": {"expr": "Y + id % 2"}}, {"trials": {"expr": "y + id % 2"}}],
)
@pytest.mark.parametrize("holdout", [{"key": "id"}, {"holdout": "loo"}, {"time": "id", "delay": 0}])
def test_a_label_does_not_choose_what_its_row_sees(choice, holdout):
    encoder = sqlte.Encoder("y", ["c"], method=["mean", "woe", "count", "std"], **choice, **holdout)
    for row in (4, 22):
        flipped = ROWS | {"y": [1 - y if at == row else y for at, y in enumerate(ROWS["y"])]}
        before, after = (encoder.encode(pa.table(data)).run()[row : row + 1] for data in (ROWS, flipped))
        assert_close(after, before.select(encoder.spec.outputs()).to_pydict(), 1e-12)


@pytest.mark.parametrize("rows", [30, 3000])
def test_training_rows_in_one_fold_are_refused(rows):
    data = {"country": ["US", "DE", "UK"] * (rows // 3), "c": list("ab") * (rows // 2), "y": [1] * rows}
    encoder = sqlte.Encoder("y", ["c"], key="country")
    with pytest.raises(sqlte.Error, match=f"key: all {rows} training rows fall in one fold"):
        encoder.encode(pa.table(data)).run()
    data["country"][-1] = "FR"
    assert encoder.encode(pa.table(data)).run()["c_te"].null_count == 0


def test_apply_refuses_its_own_training_rows(tmp_path):
    encoder, frame, path = sqlte.Encoder("y", ["c"]), pa.table(ROWS), tmp_path / "rows.parquet"
    duckdb.from_arrow(frame).to_parquet(str(path))
    for data, train in ((frame, frame), (path, f"{tmp_path}/./rows.parquet"), ("events", '"EVENTS"')):
        with pytest.raises(sqlte.Error, match="train: these are the rows to score too"):
            encoder.apply(data, train).sql()


@pytest.mark.parametrize(
    ("rows", "train"),
    [("a", "main.A"), ("memory.a", "memory.main.a"), ("memory.a", "main.a"), ({"query": "FROM a"}, "main.a")],
)
def test_apply_knows_its_training_rows_by_another_name(rows, train):
    encoder, connection = sqlte.Encoder("y", ["c"]), duckdb.connect()
    connection.from_arrow(pa.table(ROWS)).create("a")
    connection.execute("CREATE SCHEMA other; CREATE TABLE other.a AS FROM a")
    with pytest.raises(sqlte.Error, match=r"rows to score too.*name both in full"):
        encoder.apply(rows, train).run(connection)
    with pytest.raises(sqlte.Error, match="rows to score too"):
        encoder.apply(rows, train).sql()
    assert len(encoder.apply("other.a", "main.a").run(connection)) == 40
    assert encoder.apply("memory.other.a", "memory.main.a").sql()


def test_apply_knows_its_training_rows_in_a_duckdb_file(tmp_path):
    encoder, path = sqlte.Encoder("y", ["c"]), tmp_path / "my.duckdb"
    with duckdb.connect(path) as connection:
        connection.from_arrow(pa.table(ROWS)).create("a")
        connection.execute("CREATE SCHEMA other; CREATE TABLE other.a AS FROM a; CREATE VIEW other.v AS FROM main.a")
    for rows in ({}, {"table": "main.A"}, {"table": "other.v"}, {"query": "SELECT id, c FROM a; -- all"}):
        with pytest.raises(sqlte.Error, match="rows to score too"):
            encoder.apply(sqlte.File(path, **rows), sqlte.File(path, table="a")).run()
    for rows in ({"table": "other.a"}, {"query": "FROM a WHERE id >= 0"}):
        assert len(encoder.apply(sqlte.File(path, **rows), sqlte.File(path, table="main.a")).run()) == 40


def test_apply_knows_its_training_rows_behind_a_view(engine):
    if engine.name in ("bigquery", "spark"):
        pytest.skip("the evaluator has no views, and Spark lists no SQL for them")
    encoder, table = sqlte.Encoder("y", ["c"]), engine.load({"c": ("text", list("aabb")), "y": ("integer", [0, 1] * 2)})
    whole, narrow, some = (engine.new_name() for _ in range(3))
    engine.execute(
        f"CREATE VIEW {whole} AS SELECT * FROM {table}",
        f"CREATE VIEW {narrow} AS SELECT w.c FROM {whole} AS w",
        f"CREATE VIEW {some} AS SELECT * FROM {table} WHERE c = 'a'",
    )
    for rows, train in ((whole, table), (table, whole), (narrow, table), ({"query": f"SELECT * FROM {narrow}"}, whole)):
        with pytest.raises(sqlte.Error, match="rows to score too"):
            encoder.apply(rows, train).run(**engine.on)
    for rows in (some, {"query": f"SELECT * FROM {whole} WHERE c = 'b'"}):
        assert encoder.apply(rows, table).run(**engine.on)["c_te"].to_pylist() == [0.5, 0.5]


def test_a_view_of_another_table_of_that_name_is_scored():
    connection = duckdb.connect()
    connection.from_arrow(pa.table(ROWS)).create("a")
    connection.execute("CREATE SCHEMA old; CREATE TABLE old.a AS FROM a LIMIT 9; CREATE VIEW v AS FROM a")
    assert len(sqlte.Encoder("y", ["c"]).apply("v", "old.a").run(connection)) == 40


def test_only_its_own_time_hides_a_rows_label():
    timed = {"target": "y", "features": ["c"], "time": "id", "delay": 0}
    assert sqlte.Encoder(**timed).apply("a", "a").sql()
    with pytest.raises(sqlte.Error, match=r"rows to score too.*leave out as_of"):
        sqlte.Encoder(**timed, as_of=99).apply("a", "a").sql()


def test_names_of_steps_never_collide():
    data = ROWS | {"a_parent1": ROWS["c"], "a": ROWS["c"], "a_c": ROWS["c"], "all": ROWS["c"], "3": ROWS["c"]}
    features = [{"columns": "a", "parents": "c", "name": "x"}, "a_parent1", "a_c", "all", "3"]
    settings = {"target": "y", "features": features, "time": "id", "delay": 0, "window": [3, 4]}
    connection = duckdb.connect().register("events", pa.table(data))
    assert_close(sqlte.Encoder(**settings).encode("events").run(connection), sample.expected(settings, data))
