"""Files as people save them."""

import csv
import gzip
import io
import json
from datetime import date
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlte
from tests.support import sample
from tests.support.sample import assert_close

DATA = {
    "zip": ["0412", "412", "NA", None, "é, ü", "0412", "NA", None] * 2,
    "y": [1.5, 0.25, None, 2.0] * 4,
    "note": ['say "hi"', " padded ", "two\nlines", "1e3"] * 4,
}
SETTINGS = {"target": "y", "features": ["zip"], "smoothing": 1}
ENCODER, WANTED = sqlte.Encoder(**SETTINGS), sample.expected(SETTINGS, DATA)
ROWS = list(zip(*DATA.values(), strict=True))


def written(header=tuple(DATA), number=lambda y: y, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *((a, number(y), b) for a, y, b in ROWS)])
    return text.getvalue()


CLEAN = written()
SAVED = {
    "clean": CLEAN,
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": written(lineterminator="\r\n"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "title": 'Report on "zip", March\n\nExported 1,2,3\n' + CLEAN,
    "blank rows": CLEAN.replace("\n412,", "\n\n,,\n412,") + "\n\n",
    "spaced header": written(header=[" zip", " y ", "note "]),
    "other case": written(header=["ZIP", "Y", "note"]),
    "decimal commas": written(number=lambda y: y and str(y).replace(".", ","), delimiter=";"),
    "words for missing": written(number=lambda y: y or "N/A").replace("N/A", "NA", 1).replace("N/A", "NULL", 1),
    "no final newline": CLEAN.rstrip(),
    "a separator ends each line": written(quoting=csv.QUOTE_ALL).replace('"\n', '",\n'),
}


def run(content, name="data.csv", encoder=ENCODER, **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return encoder.encode(sqlte.File(name, **options)).run()


@pytest.fixture(autouse=True, params=["held", "spilled"])
def kept(request, monkeypatch):
    """A CSV file is read into Arrow's memory or, past a size, into a table of DuckDB."""
    if request.param == "spilled":
        monkeypatch.setattr("sqlte.run.csv.table._MOST_HELD", 0)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("how", SAVED)
def test_a_saved_file_gives_the_clean_result(how):
    result = run(SAVED[how])
    assert_close(result, WANTED)
    assert (result.column(0).to_pylist(), result["note"].to_pylist()) == (DATA["zip"], DATA["note"])
    assert result.num_columns == 4


def test_a_space_after_every_comma():
    result = run('y, zip\n1, "a, b"\n0, c\n1,\n')
    assert result["zip"].to_pylist() == ["a, b", "c", None]


def test_gzip_and_encodings():
    assert_close(run(gzip.compress(CLEAN.encode()), "data.csv.gz"), WANTED)
    for encoding in ("cp1252", "utf-16"):
        assert run(CLEAN.encode(encoding), encoding=encoding)["zip"].to_pylist() == DATA["zip"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("zip,y\na,1\nb,0,7\nc,1\n", 'line 3: 3 cells where the header has 2: "b,0,7"'),
        ("zip,y,z\na,1\n" + "b,0,7\n" * 50, "line 2: 2 cells where the header has 3"),
        ("zip,y,Zip\na,1,b\n", 'line 1: columns 1 and 3 are both named "Zip"'),
        ('zip,y\na,5\nb,"1,200"\n', 'line 3, column "y": "1,200" may be a decimal or hold a thousands'),
        ("zip;y\na;5\nb;1.200\n", 'line 3, column "y": "1.200" may be'),
        ('zip,y\n"a\nb",1\n\nc,yes\n', 'line 5, column "y": "yes" is not a number'),
        ("zip,y\na,1_0\n", '"1_0" is not a number'),
        ('zip,y\na,1\n"b,0\nc,1\n', "line 3: a quoted cell is not closed"),
        ("zip,y\na,1\nzip,y\nb,0\n", "line 3: the header stands here again"),
        ("zip,note,y\na,x,1\nb,x,1\nTotal,,2\n", "line 4: the last row"),
        ("zip,y\n" + "x" * 2_100_000 + ",1\n", "line 2: a cell is past the limit of 2 MB"),
        ("", "the file is empty"),
        ("zip,y\n", "no rows at all"),
        ("zipp,y\na,1\n", 'no column "zip" in data.csv; did you mean "zipp"'),
        (CLEAN.encode("cp1252"), "line 7, .* is not UTF-8; .* --encoding"),
        (b"zip,y\n" + b"a,1\n" * 90_000 + b"\xe9,0\n", "line 90002, .* --encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_broken_file_is_refused_by_line_and_cell(content, message):
    with pytest.raises(sqlte.Error, match=message):
        run(content)


def test_a_stated_decimal_mark_settles_the_doubt():
    encoder = sqlte.Encoder("y", ["zip"], holdout="loo")
    assert run('zip,y\na,5\na,"1,200"\n', encoder=encoder, decimal=",")["zip_te"].to_pylist() == pytest.approx([1.2, 5])


def test_late_cells_are_not_retyped():
    Path("data.csv").write_text("zip,y\n" + "412,0\n" * 30_000 + "0412,0.4\n")
    mapping = sqlte.Encoder("y", ["zip"], smoothing=0).mapping("data.csv").run()
    assert mapping.select(["zip", "zip_te"]).to_pydict() == {"zip": ["0412", "412"], "zip_te": [0.4, 0.0]}


def test_csv_to_csv_leaves_cells_as_they_were():
    cells = ["007", "1.50", "TRUE", "1e3", "03/04/2024", " x ", "NA", "12345678901234567890", "#hash", "a'b"]
    Path("in.csv").write_text("zip,y,cell\n" + "".join(f"a,{row}.10,{cell}\n" for row, cell in enumerate(cells)))
    ENCODER.encode("in.csv").write("out.csv")
    before, after = (list(csv.reader(Path(name).read_text().splitlines())) for name in ("in.csv", "out.csv"))
    assert [row[:3] for row in after] == before


def test_parquet_output_types_what_loses_nothing():
    Path("in.csv").write_text("zip,y,code,day,big\n1,1,007,2024-03-01,1\n2,NA,8,,12345678901234567891\n")
    sqlte.Encoder("y", "zip", holdout="loo").encode("in.csv").write("out.parquet")
    wanted = {"zip": "1", "y": 1, "code": "007", "day": date(2024, 3, 1), "big": "1", "zip_te": None}
    assert pq.read_table("out.parquet").to_pylist()[0] == wanted


def test_expressions_see_numbers_and_dates():
    content = "zip,y,month,day\n0412,1,9,2024-01-09\n0413,3,10,2024-01-10\n"
    for condition in ("month <= 9", "day < DATE '2024-01-10'", "zip = '0412'"):
        encoder = sqlte.Encoder("y", [{"expr": "left(zip, 2)", "name": "area"}], train_where=condition, holdout="loo")
        assert run(content, encoder=encoder)["area"].to_pylist() == [None, 1.0]


def test_words_for_missing_are_labels_when_named():
    content, holdout = "zip,y\na,NA\na,EU\na,EU\na,NULL\n", {"holdout": "loo", "smoothing": 0}
    assert run(content, encoder=sqlte.Encoder("y", "zip", positive="NA", **holdout))["zip_te"][1].as_py() == 0.5
    assert run(content, encoder=sqlte.Encoder("y", "zip", positive="EU", **holdout))["zip_te"][1].as_py() == 1


@pytest.mark.parametrize(
    "times",
    [
        ["9", "10", "100"],
        ["2024-1-9", "2024-01-10", "2024-10-01"],
        ["2024-03-01 09:00:00.000001", "2024-03-01T09:00:00.000002", "2024-03-01 10:00"],
        ["2024-03-01T23:00:00+09:00", "2024-03-01T15:00Z", "2024-03-01 11:00:00-05"],
        ["31/12/2023", "1/2/2024", "13/02/2024"],
        ["12/31/2023 9:00 PM", "1/2/2024 9:00 AM", "1/2/2024 1:00 PM"],
    ],
)
def test_times_are_never_ordered_as_text(times):
    content = "zip,y,t\n" + "".join(f"a,{y},{time}\n" for y, time in zip((2, 4, 9), times, strict=True))
    result = run(content, encoder=sqlte.Encoder("y", "zip", time="t", delay=0))
    assert result["zip_te"].to_pylist() == [None, 2, 3]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["01/02/2024", "03/01/2024"], 'line 2, column "t": "01/02/2024" could be day first or month first'),
        (["2024-03-01T09:00Z", "2024-03-01T10:00"], "line 3, .* has no time zone"),
        (["2024-03-01", "soon"], "is not a time"),
    ],
)
def test_doubtful_times_are_refused(times, message):
    with pytest.raises(sqlte.Error, match=message):
        run("zip,y,t\n" + "".join(f"a,1,{t}\n" for t in times), encoder=sqlte.Encoder("y", "zip", time="t", delay=0))


def test_other_formats():
    table = pa.table(DATA)
    assert_close(run("".join(json.dumps(row) + "\n" for row in table.to_pylist()), "data.jsonl"), WANTED)
    pq.write_table(table, "data [1].parquet")
    assert_close(ENCODER.encode("data [1].parquet").run(), WANTED)
    for part in (0, 1):
        Path(f"lake/part=0{part}").mkdir(parents=True)
        pq.write_table(table.slice(8 * part, 8), f"lake/part=0{part}/rows.parquet")
        duckdb.from_arrow(table.slice(8 * part, 8)).to_csv(f"half{part}.csv")
    assert_close(ENCODER.encode("half*.csv").run(), WANTED)
    assert_close(partitioned := ENCODER.encode(Path("lake")).run(), WANTED)
    assert partitioned["part"].to_pylist() == ["00"] * 8 + ["01"] * 8


def test_a_duckdb_file():
    data, settings = DATA | {"id": list(range(16))}, SETTINGS | {"key": "id"}
    with duckdb.connect("shop.duckdb") as connection:
        connection.from_arrow(pa.table(data)).create("events")
        connection.execute("CREATE TABLE other (a INTEGER)")
    for pick in ({"table": "events"}, {"query": "SELECT * FROM events"}):
        assert_close(
            sqlte.Encoder(**settings).encode(sqlte.File("shop.duckdb", **pick)).run(), sample.expected(settings, data)
        )
    with pytest.raises(sqlte.Error, match="name a table"):
        ENCODER.encode(sqlte.File("shop.duckdb")).run()
    with pytest.raises(sqlte.Error, match="no stable row order"):
        ENCODER.encode(sqlte.File("shop.duckdb", table="events")).run()


def test_the_sql_behind_a_run_on_a_file_runs_by_itself():
    Path("data.csv").write_text(CLEAN)
    result = duckdb.sql(ENCODER.encode("data.csv").sql()).to_arrow_table()
    assert result.column_names == [*DATA, "zip_te"]
    assert_close(result, WANTED)


@pytest.mark.parametrize(
    ("expr", "categories"),
    [
        ("nullif(zip, '0')", ["0412", "412"]),
        ("if(age < 50, zip, NULL)", ["0412", "412"]),
        ("CASE WHEN age < 10 THEN zip ELSE 'other' END", ["0412", "other"]),
        ("replace(zip, '4', '')", ["012", "12"]),
        ("zip[1:2]", ["04", "41"]),
        ("coalesce(age, 0) // 10", [0, 3]),
        ("coalesce(gap + 1, 7)", [7]),
        ("year(day)", [2024, 2025]),
    ],
)
def test_an_expression_reads_a_column_as_it_uses_it(expr, categories):
    Path("data.csv").write_text("zip,y,age,gap,day\n0412,1,09,,01/15/2024\n412,0,30,NA,01/15/2025\n")
    assert sqlte.Encoder("y", {"expr": expr}).mapping("data.csv").run().column(0).to_pylist() == categories


def test_a_condition_never_orders_dates_or_numbers_as_text():
    content = "zip,y,day,month\na,1,25/01/2024,1\na,3,15/12/2024,?\n"
    encoder = sqlte.Encoder("y", "zip", train_where="day < '2024-02-01'", holdout="loo")
    assert run(content, encoder=encoder)["zip_te"][1].as_py() == 1
    for condition, message in (("day < '01/02/2024'", "YYYY-MM-DD"), ("month <= 9", 'line 3, column "month"')):
        with pytest.raises(sqlte.Error, match=message):
            run(content, encoder=sqlte.Encoder("y", "zip", train_where=condition))


@pytest.mark.parametrize(
    ("positive", "cells"), [(1, "1 1.0 0.0 0"), ("True", "True true false FALSE"), (None, "True TRUE false False")]
)
def test_labels_as_programs_spell_them(positive, cells):
    Path("data.csv").write_text("zip,y\n" + "".join(f"a,{cell}\n" for cell in cells.split()))
    assert sqlte.Encoder("y", "zip", positive=positive).mapping("data.csv").run()["zip_te"].to_pylist() == [0.5]


def test_columns_that_duckdb_would_merge_or_rename_are_refused():
    pq.write_table(pa.table({"zip": ["412"], "y": [1]}), "part1.parquet")
    pq.write_table(pa.table({"zip": [412.0], "y": [1]}), "part2.parquet")
    pq.write_table(pa.table({"zip": ["a"], "ZIP": ["b"], "y": [1]}), "twins.parquet")
    Path("twins.jsonl").write_text('{"zip": "a", "y": 1}\n{"ZIP": "a", "y": 0}\n')
    for path, message in (
        ("part*.parquet", "is double here but string"),
        ("twins.parquet", "case"),
        ("twins.jsonl", "case"),
    ):
        with pytest.raises(sqlte.Error, match=message):
            ENCODER.encode(sqlte.File(path)).run()
