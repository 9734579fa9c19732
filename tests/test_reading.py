"""Nothing in a file or a frame is misread, changed or lost on its way in or out."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from unittest import mock

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlte
from sqlte.run.sources.columns import to_arrow
from sqlte.run.sources.values import frame_value
from tests.support import sample
from tests.support.executors import EXECUTORS, executor
from tests.support.sample import assert_close

SMALL = {"c": list("aaaabbbb"), "y": [1, 1, 1, 0, 0, 0, 0, 0]}
SMALL_CSV = pd.DataFrame(SMALL).to_csv(index=False)
ENCODER, FITTED = sqlte.Encoder("y", "c", smoothing=2), [0.625, 0.125]
IN_TIME = sqlte.Encoder("y", "c", time="t", delay=0)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="data.csv", **options):
    Path(name).write_text(content)
    return sqlte.File(name, **options)


def values(result):
    return pa.table(result)["c_te"].to_pylist()


def timed(times):
    """With the times in order, the rows' values are NULL, 2 and 3."""
    return pd.DataFrame({"c": "a", "y": [2, 4, 9], "t": times})


def test_a_date_among_datetimes_leaves_them_their_hours():
    times = [date(2023, 12, 31), datetime(2024, 1, 1, 23), pd.Timestamp(2024, 1, 2, 1)]
    frame = pd.DataFrame({"c": "a", "y": [0, 1, 0], "t": pd.Series(times, dtype=object)})
    assert values(sqlte.Encoder("y", "c", time="t", delay="12h", smoothing=0).encode(frame).run()) == [None, 0, 0]


@pytest.mark.parametrize(
    "objects",
    [
        [datetime(2024, 1, 1), 5],
        [date(2024, 1, 1), 5],
        [timedelta(1), 5],
        [datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 1)],
        [datetime(2024, 1, 1), datetime(2024, 1, 1, tzinfo=UTC)],
        [b"a", "a"],
    ],
    ids=str,
)
def test_objects_that_no_one_type_holds_are_refused(objects):
    with pytest.raises(sqlte.Error, match='"c" mixes'):
        ENCODER.mapping(pd.DataFrame({"c": pd.Series(objects, dtype=object), "y": 1})).run()


@pytest.mark.parametrize(
    "column",
    [
        pd.Series(pd.cut([5, 15, 99], [0, 10, 20])),
        pd.Series(pd.interval_range(0.5, 2.5, freq=1.0, closed="left")),
        pd.Series(pd.interval_range(pd.Timestamp("2024-01-01", tz="Asia/Tokyo"), periods=2)),
        pd.Series([pd.Period("2024-01"), None]),
        pd.Series([pd.Interval(0, 1), pd.NA], dtype=object),
        pd.Series([np.float32(0.1), 0.2, np.int8(3), True, np.nan], dtype=object),
        pd.Series([Decimal("1.5"), 2, pd.NaT], dtype=object),
        pd.Series([(1, 2), None]),
        pd.Series([np.datetime64("2024-01-01T10:00"), pd.Timestamp("2024-01-02")], dtype=object),
        pd.Series(pd.to_timedelta([1, None], unit="h")),
    ],
    ids=lambda column: str(column.dtype),
)
def test_one_value_becomes_what_its_column_holds(column):
    assert to_arrow(column, "c").to_pylist() == list(map(frame_value, column))


@pytest.mark.parametrize("form", [pd.Series, pd.IntervalIndex, lambda cut: pd.Series(cut).astype(object)])
def test_intervals_are_equal_by_their_ends(form):
    model = ENCODER.fit(pd.DataFrame(SMALL | {"c": pd.cut([5] * 4 + [15] * 4, [0, 10, 20])}))
    new = pd.DataFrame({"c": form(pd.cut([5, 15, 99], [0.0, 10.0, 20.0]))})
    assert model.apply(new)["c_te"].tolist() == [*FITTED, 0.375]


@pytest.mark.parametrize(
    ("times", "time_format"),
    [
        (["11.2023", "12.2023", "01.2024"], "%m.%Y"),
        (["112023", "122023", "012024"], "%m%Y"),
        (["30122023", "31122023", "01012024"], "%d%m%Y"),
        (["2023.8", "2023.9", "2023.10"], "%Y.%m"),
        (["30.01", "31.01", "01.02"], "%d.%m"),
        (["01/02/2024", "02/02/2024", "01/03/2024"], "%d/%m/%Y"),
        (["Nov 2023", "Dec 2023", "Jan 2024"], "%b %Y"),
    ],
)
def test_doubtful_times_need_their_format(times, time_format):
    content = timed(times).to_csv(index=False)
    with pytest.raises(sqlte.Error, match=r'line \d, column "t".* --time-format'):
        IN_TIME.encode(saved(content)).run()
    assert values(IN_TIME.encode(saved(content, time_format=time_format)).run()) == [None, 2, 3]
    timed(times).to_parquet("data.parquet")
    assert values(IN_TIME.encode(sqlte.File("data.parquet", time_format=time_format)).run()) == [None, 2, 3]


def test_a_time_format_holds_in_conditions_and_for_every_cell():
    file = saved(timed(["11.2023", "12.2023", "01.2024"]).to_csv(index=False), time_format="%m.%Y")
    assert values(sqlte.Encoder("y", "c", train_where="t < '2024-01-01'").mapping(file).run()) == [3]
    for time_format, message in (("%Y.%m", 'line 2, column "t": "11.2023" does not fit'), ("%Q", "time_format: ")):
        with pytest.raises(sqlte.Error, match=message):
            IN_TIME.encode(sqlte.File("data.csv", time_format=time_format)).run()


@pytest.mark.parametrize("times", [[2023.25, 2023.5, 2023.75], [202311, 202312, 202401], [0.5, 1.25, 10]])
def test_numbers_stay_times(times):
    assert values(IN_TIME.encode(saved(timed(times).to_csv(index=False))).run()) == [None, 2, 3]


@pytest.mark.parametrize("frequency", ["M", "Q", "D"])
def test_periods_are_times_and_categories_on_every_route(frequency):
    frame = timed(pd.period_range("1969-12-31", periods=3, freq=frequency))
    frame.to_parquet("data.parquet")
    encoder, by_period = sqlte.Encoder("y", "c", time="t", delay="1h"), sqlte.Encoder("y", "t", smoothing=0)
    for data in (frame, frame.astype({"t": "category"}), saved(frame.to_csv(index=False)), Path("data.parquet")):
        assert values(encoder.encode(data).run()) == [None, 2, 3]
        assert by_period.fit(data).apply(frame)["t_te"].tolist() == [2, 4, 9]


def test_other_periods_are_times_in_a_frame():
    frame = timed(pd.period_range("2024-01-01", periods=3, freq="W"))
    assert values(IN_TIME.encode(frame).run()) == [None, 2, 3]
    frame.to_parquet("data.parquet")
    with pytest.raises(sqlte.Error, match="pass the frame"):
        IN_TIME.encode("data.parquet").run()


@pytest.mark.parametrize("key_type", ["text", "integer"])
@pytest.mark.parametrize("gap", ["", "NA", "nan", "NULL"])
def test_a_csv_gives_its_frames_folds(key_type, gap):
    frame = pd.DataFrame({"c": list("ab") * 20, "y": range(40), "id": [None, None, *range(-8, 30)]})
    encoder = sqlte.Encoder("y", "c", key="id", key_type=key_type)
    file = saved(frame.to_csv(index=False, na_rep=gap))
    assert values(encoder.encode(file).run()) == pytest.approx(values(encoder.encode(frame).run()))


def test_among_text_keys_na_is_a_key():
    frame = pd.DataFrame({"c": "a", "y": range(40), "id": ["NA", "NULL", "nan", "007", "7", *"abcde"] * 4})
    encoder = sqlte.Encoder("y", "c", key="id")
    assert values(encoder.encode(saved(frame.to_csv())).run()) == pytest.approx(values(encoder.encode(frame).run()))


@pytest.mark.parametrize("labels", [{}, {"positive": 1}, {"positive": "yes"}, {"classes": [1, 0]}], ids=str)
def test_missing_labels_never_train(labels):
    content = SMALL_CSV.replace("1", "yes").replace("0", "no") if labels.get("positive") == "yes" else SMALL_CSV
    encoder = sqlte.Encoder("y", "c", smoothing=2, **labels)

    def fitted(word, **options):
        mapping = encoder.mapping(saved(f"{content}a,{word}\nb,{word}\n", **options)).run()
        return mapping[encoder.spec.outputs()[0]].to_pylist()

    for word in ("nan", "NaN", "null", "#N/A", "n/a", " "):
        assert fitted(word) == FITTED
    for word in ("\\N", ".", "?", "<NA>", "#DIV/0!", *(["None", "-"] if labels.get("positive") != "yes" else [])):
        with pytest.raises(sqlte.Error, match=r"line 10, .* --null WORD"):
            fitted(word)
        assert fitted(word, null=[word]) == FITTED


def test_labels_that_look_odd_are_labels():
    for yes, no in ("+-", ("Mild", "None"), ("?", "!")):
        file = saved(SMALL_CSV.replace("1", yes).replace("0", no))
        assert values(sqlte.Encoder("y", "c", smoothing=2, positive=yes).mapping(file).run()) == FITTED


def test_a_null_word_is_missing_in_every_column_and_stays_in_csv_output():
    file = saved("c,y,x\n-999,1,5\n,0,-999\na,-999,\\N\n", null=["-999", "\\N"])
    encoder = sqlte.Encoder("y", "c", holdout="loo", smoothing=0)
    assert encoder.encode(file).run().select(["x", "c_te"]).to_pydict() == {"x": [5, None, None], "c_te": [0, 1, 0.5]}
    encoder.encode(file).write("out.csv")
    assert Path("out.csv").read_text().splitlines()[1:] == ["-999,1,5,0.0", ",0,-999,1.0", "a,-999,\\N,0.5"]


@pytest.mark.parametrize("delimiter", [",", ";", ", "])
def test_a_file_without_a_header(delimiter):
    content = SMALL_CSV.partition("\n")[2].replace(",", delimiter)
    encoder = sqlte.Encoder("column1", {"columns": "column0", "name": "c_te"}, smoothing=2)
    assert values(encoder.mapping(saved(content, header=False)).run()) == FITTED
    for each in (encoder, ENCODER):
        with pytest.raises(sqlte.Error, match="no header line, pass --no-header"):
            each.mapping(saved(content)).run()


@pytest.mark.parametrize("option", [{"null": ["x"]}, {"header": False}, {"delimiter": ";"}, {"table": "t"}], ids=str)
def test_an_option_of_another_format_is_refused(option):
    pq.write_table(pa.table(SMALL), "data.parquet")
    with pytest.raises(sqlte.Error, match=f"{next(iter(option))}: is for"):
        ENCODER.encode(sqlte.File("data.parquet", **option)).run()


@pytest.mark.parametrize("title", ["", "A title\n"])
def test_a_line_of_delimiters_is_a_row_to_score(title):
    model = ENCODER.fit(pa.table(SMALL))
    assert values(model.apply(saved(title + 'c,x\na,1\n,\n\n"",""\nb,2\n,\n'))) == [0.625, 0.375, 0.375, 0.125, 0.375]


def test_a_title_line_changes_no_cell():
    cells = ['"x"', ' "x"', '  "x"', ' "p, q"', " x ", 'a "b"', '"a ""b"" "', '" ""b"""', '"two\n ""lines"""', " "]
    content = "y,c\n" + "".join(f"1,{cell}\n" for cell in cells)
    plain, titled = (ENCODER.encode(saved(title + content)).run()["c"].to_pylist() for title in ("", "Title\n"))
    assert plain == titled
    assert plain[:4] == ["x", "x", '  "x"', "p, q"]


def test_typed_output_keeps_the_words_of_a_column_that_passes_through():
    sqlte.Encoder("y", "c", holdout="loo").encode(saved("c,y,x,n\na,1,5,5\na,NA,NA,\n")).write("out.parquet")
    assert pq.read_table("out.parquet").select(["y", "x", "n"]).to_pydict() == {
        "y": [1, None],
        "x": ["5", "NA"],
        "n": [5, None],
    }


def test_a_late_cell_decides_a_columns_type():
    ENCODER.encode(saved("c,y,x,z,d\n" + "a,1,5,,2024-01-01\n" * 500 + "a,1,05,2.5,2024-01-01 10:00\n")).write(
        "o.parquet"
    )
    assert pq.read_schema("o.parquet").types[2:5] == [pa.string(), pa.float64(), pa.timestamp("us")]


def test_every_part_of_a_folder_is_read():
    Path("lake/_temporary").mkdir(parents=True)
    for position, name in enumerate(["000001_0", "a.PARQUET", "b.pq", "c.parquet"]):
        pq.write_table(pa.table(SMALL).slice(2 * position, 2), f"lake/{name}")
    pq.write_table(pa.table(SMALL), "lake/_temporary/d.parquet")
    for name in ("_SUCCESS", ".c.parquet.crc", "README.md"):
        Path("lake", name).write_text("no rows")
    assert values(ENCODER.mapping(Path("lake")).run()) == FITTED
    assert values(ENCODER.mapping(Path("lake/000001_0")).run()) == [1]
    Path("lake/e.csv").write_text(SMALL_CSV)
    with pytest.raises(sqlte.Error, match=r'"e\.csv" would be left out'):
        ENCODER.mapping(Path("lake")).run()
    Path("lake/_delta_log").mkdir()
    with pytest.raises(sqlte.Error, match="deleted rows"):
        ENCODER.mapping(Path("lake")).run()


def test_parquet_to_parquet_changes_no_column():
    frame = pd.DataFrame(SMALL, index=pd.Index(list("stuvwxyz"), name="label")).assign(
        duration=pd.to_timedelta(range(8), unit="ns"),
        period=pd.period_range("2024-01", periods=8, freq="W"),
        interval=pd.interval_range(0, 8),
        zoned=pd.date_range("2024-01-01", periods=8, freq="ns", tz="Asia/Tokyo"),
        ordered=pd.Categorical(list("lmhlmhlm"), list("lmh"), ordered=True),
        half=np.arange(8, dtype="float16"),
        gapped=pd.array([2**60 + 1, None] * 4, "Int64"),
        long=[Decimal(10**50 + 1)] * 8,
    )
    frame.to_parquet("in.parquet", row_group_size=3)
    ENCODER.encode("in.parquet").write("out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").drop(columns="c_te"), pd.read_parquet("in.parquet"))
    assert ENCODER.encode("in.parquet").run().drop_columns("c_te").equals(pq.read_table("in.parquet"))
    assert values(pq.read_table("out.parquet")) == pytest.approx(values(ENCODER.encode(pa.table(SMALL)).run()))


def test_types_of_polars_and_duckdb_pass_through():
    frame = pl.DataFrame(SMALL).with_columns(d=pl.duration(days=1), e=pl.col("c").cast(pl.Enum(["b", "a"])))
    frame.write_parquet("in.parquet")
    ENCODER.encode("in.parquet").write("out.parquet")
    assert pl.read_parquet("out.parquet").drop("c_te").equals(frame)
    assert pl.read_parquet("out.parquet").drop("c_te").schema == frame.schema
    odd = "INTERVAL 1 MONTH AS i, UUID '00000000-0000-0000-0000-000000000001' AS u, '[1]'::JSON AS j"
    query = f"SELECT 'a' AS c, 1 AS y, 1 AS id, {odd}"
    duckdb.sql(query).to_parquet("in.parquet")
    model, wanted = ENCODER.fit(pa.table(SMALL)), duckdb.sql(query)
    for data in ("in.parquet", {"query": query}):
        model.write(data, "out.parquet")
        written = duckdb.sql("SELECT * EXCLUDE c_te FROM 'out.parquet'")
        assert (written.types, written.fetchall()) == (wanted.types, wanted.fetchall())
    model.write({"query": f"SELECT 'a' AS c, {10**30 + 1}::HUGEINT AS h"}, "out.parquet")
    assert pq.read_table("out.parquet")["h"].to_pylist() == [10**30 + 1]


def test_parts_with_other_types_keep_their_values():
    Path("lake/day=1").mkdir(parents=True)
    Path("lake/day=2").mkdir()
    pq.write_table(pa.table({"c": pa.array(["a"]).dictionary_encode(), "y": [1], "x": [None]}), "lake/day=1/a.parquet")
    pq.write_table(pa.table({"x": [timedelta(1)], "y": [0.5], "c": ["a"]}), "lake/day=2/a.parquet")
    sqlte.Encoder("y", "c", holdout="loo").encode(Path("lake")).write("out.parquet")
    wanted = {"c": ["a", "a"], "y": [1, 0.5], "x": [None, timedelta(1)], "day": [1, 2], "c_te": [0.5, 1]}
    assert pq.read_table("out.parquet").to_pydict() == wanted


def test_json_keeps_every_digit_and_all_text():
    rows = [
        {"c": 10**20 + row % 2, "y": row % 2, "mixed": [2**53 + 1, 1.5][row % 2], "inner": {"id": 10**20 + row}}
        | {"at": [{"time": "2024-01-01T10:00:00+09:00"}]}
        for row in range(4)
    ]
    file = saved("".join(json.dumps(row) + "\n" for row in rows), "in.jsonl")
    encoder = sqlte.Encoder("y", "c", holdout="loo", smoothing=0)
    encoder.encode(file).write("out.jsonl")
    written = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert written == [row | {"c_te": row["y"]} for row in rows]
    encoder.encode(file).write("out.parquet")
    assert pq.read_table("out.parquet")["c"].to_pylist() == [row["c"] for row in rows]


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl", "csv.gz"])
@pytest.mark.parametrize("given", ["csv", "parquet"])
def test_rows_keep_their_order_across_batches(given, ending):
    duckdb.sql(f"COPY (SELECT i, i * 7919 % 1000 AS c, c AS y FROM RANGE(300000) AS t(i)) TO 'in.{given}'")
    sqlte.Encoder("y", "c", smoothing=0).encode(sqlte.File(f"in.{given}")).write(f"out.{ending}")
    written = duckdb.sql(f"SELECT i, y, c_te FROM 'out.{ending}'").fetchnumpy()
    assert np.array_equal(written["i"], np.arange(300_000))
    assert np.array_equal(written["y"], written["c_te"])


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_late_cells_are_quoted_where_they_need_it(ending, monkeypatch):
    monkeypatch.setattr("sqlte.run.streams.BATCH_ROWS", 1)
    notes = ["x", "plain", "", None, "a,b", "a\tb", 'say "hi"', "two\nlines", "cr\r", " é "]
    amounts = [1.0, -2.0, 1e-7, 1e22, 0.1, None, float("inf"), -0.0, 1 / 3, 5e-324]
    table = pa.table({"c": ["a"] * 2048 * 10, "note": np.repeat(notes, 2048), "amount": np.repeat(amounts, 2048)})
    pq.write_table(table, "in.parquet")
    ENCODER.fit(pa.table(SMALL)).write("in.parquet", f"out.{ending}")
    options = "allow_quoted_nulls = false, quote = '\"', escape = '\"', new_line = '\\n'"
    written = duckdb.sql(f"SELECT * EXCLUDE c_te FROM read_csv('out.{ending}', {options})").to_arrow_table()
    assert written.equals(table)


def test_a_query_is_read_once():
    pq.write_table(pa.table({"id": range(5000), "c": range(5000), "y": 5000 * [1]}), "in.parquet")
    result = sqlte.Encoder("y", "c", key="id").encode({"query": "FROM 'in.parquet' USING SAMPLE 1000"}).run()
    assert values(result) == [1] * 1000
    with pytest.raises(sqlte.Error, match="one SELECT"):
        ENCODER.mapping({"query": "FROM 'in.parquet'; SELECT 1"}).run()


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://ann:secret@db.invalid/shop",
        "postgresql+psycopg://ann:se/cret@db.invalid/shop.csv",
        "jdbc:mysql://db.invalid/shop?password=secret",
        "host=db.invalid password=secret",
        "ann:secret@db.invalid:5432/shop",
    ],
)
def test_an_address_is_never_repeated(address):
    file = saved(SMALL_CSV)
    for attempt in (
        lambda: ENCODER.encode(sqlte.File(address)).run(),
        lambda: ENCODER.encode(Path(address)).write("out.csv"),
        lambda: ENCODER.fit(address),
        lambda: ENCODER.encode(file).write(address),
        lambda: ENCODER.fit(file).export(address),
    ):
        with pytest.raises(sqlte.Error, match="got an address") as caught:
            attempt()
        assert "cret" not in str(caught.value)


def test_an_expression_that_fails_on_a_late_row_gives_one_error():
    table = pa.table({"c": ["1"] * 299_999 + ["x"], "y": [1] * 300_000})
    pq.write_table(table, "in.parquet")
    encoder = sqlte.Encoder("y", {"expr": "CAST(c AS INTEGER)"})
    model = encoder.fit(table.slice(0, 10))
    for attempt in (
        encoder.encode(table).run,
        encoder.encode("in.parquet").run,
        lambda: encoder.encode("in.parquet").write("out.csv"),
        lambda: model.apply(table),
        lambda: model.write("in.parquet", "out.parquet"),
    ):
        with pytest.raises(sqlte.Error, match="'x'"):
            attempt()
    assert [path.name for path in Path().iterdir()] == ["in.parquet"]


def test_a_time_format_that_reads_nothing_is_refused():
    timed(pd.date_range("2024-01-01", periods=3)).to_parquet("data.parquet")
    iso = saved(timed(["2024-01-01", "2024-01-02", "2024-01-03"]).to_csv(), time_format="%d.%m.%Y")
    for encoder, file in ((ENCODER, iso), (IN_TIME, iso), (IN_TIME, sqlte.File("data.parquet", time_format="%Y"))):
        with pytest.raises(sqlte.Error, match="time_format: this run reads no times"):
            encoder.encode(file).run()


@pytest.mark.parametrize("time_type", [pa.date32(), pa.timestamp("s"), pa.timestamp("ns")], ids=str)
@pytest.mark.parametrize("known_type", [pa.date32(), pa.timestamp("ms"), pa.timestamp("us")], ids=str)
def test_times_in_different_units_and_ranges(time_type, known_type):
    times = pa.array([date(2024, 1, 1), date(2024, 1, 3), date(2024, 1, 5)]).cast(time_type)
    known = pa.array([date(2024, 1, 2), date(9999, 12, 31), date(2024, 1, 6)]).cast(known_type)
    table = pa.table({"c": ["a"] * 3, "y": [2, 4, 9], "t": times, "k": known})
    pq.write_table(table, "data.parquet")
    duckdb.from_arrow(table).to_csv("data.csv")
    for data in (table, "data.parquet", "data.csv"):
        assert values(sqlte.Encoder("y", "c", time="t", known_at="k").encode(data).run()) == [None, 2, 2]


def test_narrow_integers_as_times():
    frame = timed(np.array([1, 50, 120], dtype="int8"))
    assert values(sqlte.Encoder("y", "c", time="t", delay=30).encode(frame).run()) == [None, 2, 3]


def test_nested_objects_gain_no_keys():
    rows = [{"c": "a", "y": 1, "o": {"a": 1}, "l": [{"x": 1}, {"z": None}]}, {"c": "a", "y": 0, "o": {"b": 2}, "l": []}]
    ENCODER.fit(saved("\n".join(map(json.dumps, rows)), "in.jsonl")).write("in.jsonl", "out.jsonl")
    assert list(map(json.loads, Path("out.jsonl").read_text().splitlines())) == [row | {"c_te": 0.5} for row in rows]


def test_a_class_with_no_weight_is_told_what_it_needs():
    with pytest.raises(sqlte.Error, match="to train a row also needs weight above zero"):
        sqlte.Encoder("y", "c", classes=["a", "b"], weight="w").fit(
            pa.table({"c": [1, 2], "y": ["a", "b"], "w": [1, 0]})
        )


def test_chunks_whose_dictionaries_hold_null():
    chunks = [pa.array(pair * 40_000).dictionary_encode(null_encoding="encode") for pair in (["a", None], [None, "b"])]
    table = pa.table({"c": pa.chunked_array(chunks), "y": [1, 0, 0, 0] * 40_000})
    plain = table.set_column(0, "c", table["c"].cast(pa.string()))
    assert values(ENCODER.encode(table).run()) == values(ENCODER.encode(plain).run())


@pytest.mark.parametrize(("name", "content"), [("data.jsonl", ""), ("data.json", "[]")])
def test_json_with_no_rows_is_called_empty(name, content):
    with pytest.raises(sqlte.Error, match="the file is empty"):
        ENCODER.fit(saved(content, name))


@pytest.mark.parametrize("name", ["c", "a.b", "a"])
@pytest.mark.parametrize(
    "options", [{}, {"use_dictionary": False}, {"row_group_size": 700}, {"store_schema": False}], ids=str
)
@pytest.mark.parametrize("kind", ["string", "large_string", "string_view"])
def test_parquet_text_that_arrow_reads(kind, options, name):
    data = {name: ["x", None, "", "y"] * 250 + ["z", "", "x", None, "x"] * 200, "y": [row % 3 for row in range(2000)]}
    nested = {"a": pa.array([{"b": "other"}] * 2000)} if name != "a" else {}
    pq.write_table(pa.table(nested | data | {name: pa.array(data[name], kind)}), "in.parquet", **options)
    settings = {"target": "y", "features": [{"columns": name, "name": "c_te"}]}
    with mock.patch("sqlte.run.coded._HELD_CELLS", 0):
        assert_close(sqlte.Encoder(**settings).encode("in.parquet").run(), sample.expected(settings, data))


@pytest.mark.parametrize("way", EXECUTORS)
@pytest.mark.parametrize("expr", ["id IN (SELECT r FROM few)", "sign(id)"])
def test_an_expression_sees_the_tables_and_macros_of_a_duckdb_file(expr, way):
    with duckdb.connect("in.duckdb") as connection:
        connection.execute("CREATE TABLE few AS FROM RANGE(4) AS x(r); CREATE MACRO sign(id) AS id < 4")
        connection.execute("CREATE TABLE events AS SELECT id, id % 2 AS f, id < 4 AS y FROM RANGE(12) AS x(id)")
    encoder = sqlte.Encoder("y", [{"expr": expr, "name": "c_te"}], fold="f", smoothing=0)
    with executor(way):
        assert values(encoder.encode(sqlte.File("in.duckdb", table="events")).run()) == [1] * 4 + [0] * 8
