"""The commands, and what they do when something goes wrong."""

import csv
import io
import os
import pty
import re
import resource
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import sqlte
from sqlte.cli.app import cli
from sqlte.run import duck
from tests.support import sample
from tests.support.sample import assert_close

DATA = {"zip": list("aabbbc") * 2, "device": list("xy") * 6, "y": [1, 0, 0, 1, None, 1] * 2, "id": list(range(12))}
FLAGS = "--target y --feature zip --feature zip,device"
SETTINGS = {"target": "y", "features": ["zip", ["zip", "device"]]}
SQLTE = [sys.executable, "-m", "sqlte"]
LARGE = [*SQLTE, "encode", "large.parquet", "--target", "y", "--feature", "zip"]


@pytest.fixture(autouse=True)
def clicks(sqlte_cli):
    with open("clicks.csv", "w", newline="") as file:
        csv.writer(file).writerows([DATA, *zip(*DATA.values(), strict=True)])
    Path("spec.yml").write_text("target: y  # clicked\nfeatures: [zip, [zip, device]]\nkey: id\nsmoothing: 99\n")


def large(rows):
    duckdb.sql(f"SELECT i % 50000 AS zip, i % 3 AS y FROM range({rows}) AS r(i)").to_parquet("large.parquet")


def numbers(text):
    rows = list(csv.DictReader(io.StringIO(text)))
    return {name: [float(row[name]) for row in rows] for name in rows[0] if name.endswith("_te")}


def test_encode(sqlte_cli):
    done = sqlte_cli("encode clicks.csv", FLAGS)
    assert_close(numbers(done.stdout), sample.expected(SETTINGS, DATA))
    assert done.stderr == "12 rows, 10 training rows, 0 without a value\ncategories: zip_te 3, zip_device_te 5\n"
    sqlte_cli("encode clicks.csv --spec spec.yml --smoothing 2 -o out.parquet")
    assert_close(pq.read_table("out.parquet"), sample.expected(SETTINGS | {"key": "id", "smoothing": 2}, DATA))


@pytest.mark.parametrize(
    "name", [name for name in sample.SPECS if name not in ("expressions", "classes", "bins, label chooses")]
)
def test_every_setting_is_a_flag(sqlte_cli, name):
    settings = sample.SPECS[name] | {"features": [["c", "g"]]}
    flags = [
        f"--{key.replace('_', '-')}={','.join(map(str, v)) if key == 'classes' else v}"
        for key, v in settings.items()
        if key != "features"
    ]
    pq.write_table(sample.frame(), "sample.parquet")
    sqlte_cli("encode sample.parquet --feature c,g -o out.parquet", flags)
    assert_close(pq.read_table("out.parquet"), sample.expected(settings))


def test_mapping(sqlte_cli):
    shown = sqlte_cli("mapping clicks.csv --target y --feature zip --smoothing 0").stdout
    assert shown == "zip,n,zip_te,zip_te_prior\na,4,0.5,0.6\nb,4,0.5,0.6\nc,2,1.0,0.6\n"
    sqlte_cli("mapping clicks.csv -o maps --format json", FLAGS)
    assert sorted(os.listdir("maps")) == ["zip_device_te.json", "zip_te.json"]


def test_fit_update_apply(sqlte_cli):
    Path("more.csv").write_text("zip,device,y\nd,x,1\n")
    Path("new.csv").write_text("zip,device\nd,y\ne,x\n")
    sqlte_cli("fit clicks.csv -o model", FLAGS)
    sqlte_cli("update more.csv --model model")
    stored = Path("model").read_bytes()
    assert "already in the model" in sqlte_cli("update more.csv --model model", code=2).stderr
    assert Path("model").read_bytes() == stored
    done = sqlte_cli("apply new.csv --model model")
    everything = {"zip": [*DATA["zip"], "d"], "device": [*DATA["device"], "x"], "y": [*DATA["y"], 1]}
    assert_close(numbers(done.stdout), sample.expected(SETTINGS, everything, {"zip": "de", "device": "yx"}))
    assert "unseen rows: zip_te 50.00% (1), zip_device_te 100.00% (2)" in done.stderr
    assert sqlte_cli("mapping --model model --feature zip").stdout.count("\n") == 5


def test_printed_statements_run(sqlte_cli):
    connection = duckdb.connect().execute("CREATE TABLE t AS FROM 'clicks.csv'; CREATE TABLE u AS FROM t")
    for arguments in ("encode t --into e", "fit t --model m", "update t --model m --batch again", "tune t --grid 1,2"):
        connection.execute(sqlte_cli("sql", arguments, "--spec spec.yml").stdout)
    assert len(connection.fetchall()) == 2 * 5
    settings, twice = sqlte.Encoder.from_yaml("spec.yml").settings, {name: values * 2 for name, values in DATA.items()}
    sqlte_cli("fit clicks.csv --spec spec.yml -o model")
    for mappings, trained in (
        ("--spec spec.yml --model m", twice),
        ("--spec spec.yml --train t", DATA),
        ("--model-file model", DATA),
    ):
        scored = connection.sql(sqlte_cli("sql apply u", mappings).stdout).order("id").to_arrow_table()
        assert_close(scored, sample.expected(settings, trained, DATA))
    assert_close(connection.table("e").order("id").to_arrow_table(), sample.expected(settings, DATA))
    connection.execute(sqlte_cli("sql encode t --spec spec.yml --into staged --staged").stdout)
    assert_close(connection.table("staged").order("id").to_arrow_table(), sample.expected(settings, DATA))
    assert connection.sql(sqlte_cli("sql selftest").stdout).fetchall() == []


def test_printed_statements_change_a_store(sqlte_cli):
    connection = duckdb.connect().execute(
        "CREATE TABLE t AS FROM 'clicks.csv'; CREATE TABLE few AS FROM t WHERE id < 4"
    )

    def run(arguments):
        return connection.execute(sqlte_cli("sql", arguments, "--spec spec.yml --model m").stdout)

    for change, rows in (
        ("fit t", 10),
        ("update t --batch b", 20),
        ("update few --batch b --replace", 14),
        ("drop --batch b", 10),
    ):
        run(change)
        assert run("mapping --only zip").df()["n"].sum() == rows
    connection.execute("INSERT INTO few VALUES ('new', 'x', 1, 99)")
    assert len(run("apply few --max-unseen 0.5").fetchall()) == 5
    with pytest.raises(duckdb.Error, match="unseen"):
        run("apply few --max-unseen 0.1").fetchall()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "encode clicks.csv --target y --feature zipp",
            'features[0]: no column "zipp" in clicks.csv; did you mean "zip"?',
        ),
        ("encode clicks.csv --target device --feature zip", 'line 2, column "device": "x" is not a number'),
        ("encode clicks.csv --spec spec.yml -o clicks.csv", "would replace an input"),
        ("encode --query FROM'clicks.csv' --spec spec.yml -o clicks.csv", "would replace an input"),
        ("tune clicks.csv --spec spec.yml -o same.csv --report same.csv", "a file of their own"),
        ("fit clicks.csv --spec spec.yml -o spec.yml", "would replace an input"),
        ("encode clicks.csv --spec spec.yml -o out.xlsx", "cannot tell the format"),
        ("encode clicks.csv --spec spec.yml -o missing/out.csv", "there is no folder"),
        ("encode clicks.csv --spec spec.yml -o /proc/out.csv", "cannot write it"),
        ("encode clicks.csv --spec spec.yml --memory-limit lots", "a size such as 1GB"),
        ("encode clicks.csv --spec absent.yml", "cannot read it"),
        ("encode absent.csv --spec spec.yml", "no such file"),
        ("encode --spec spec.yml", "DATA: missing"),
        ("mapping clicks.csv --spec spec.yml", "name a folder"),
        ("apply clicks.csv --model clicks.csv", "not a sqlte model"),
        ("encode clicks.csv --spec spec.yml --into t", "add --connect"),
        ("encode clicks.csv --spec spec.yml --replace", "is for the table of --into"),
        ("encode clicks.csv --spec spec.yml --dialect mysql", "add --connect"),
        ("encode t --spec spec.yml --connect duckdb:// --no-header", "--no-header: is for reading files"),
        ("encode t --spec spec.yml --connect duckdb:// --into u -o u.csv", "choose one"),
        ("encode --spec spec.yml --connect duckdb://", "a table's name or --query"),
        ("encode t --spec spec.yml --connect duckdb:///absent.duckdb", "no such file"),
        ("encode t --spec spec.yml --connect absent.py:connect", "FILE.py:FUNCTION"),
        ("mapping t --spec spec.yml --connect duckdb:// --into u", "name one --feature"),
        ("sql encode t --target y --feature zip", "key: a table has no stable row order"),
        ("sql encode t --spec spec.yml --grid 1", "has no use for it"),
        ("sql update t --spec spec.yml --model m", "--batch: missing"),
        ("sql drop t --spec spec.yml --model m --batch b", "takes no table"),
        ("sql apply u --spec spec.yml --train t --max-unseen 0.1", "is for the sums of --model"),
        ("dbt --spec spec.yml -o models", "--ref MODEL"),
    ],
)
def test_bad_input_exits_2_with_one_line(sqlte_cli, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = sqlte_cli(arguments, code=2)
    assert (message in done.stderr, done.stderr.count("\n"), done.stdout) == (True, 1, "")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", cli.commands)
def test_help_has_examples(sqlte_cli, command):
    assert f"  sqlte {command} " in sqlte_cli(command, "--help").stdout


def test_standard_input():
    done = subprocess.run(
        [*SQLTE, "encode", "-", *FLAGS.split()], input=Path("clicks.csv").read_bytes(), capture_output=True
    )
    assert_close(numbers(done.stdout.decode()), sample.expected(SETTINGS, DATA))


def on_a_terminal(arguments, width):
    ours, theirs = pty.openpty()
    environment = os.environ | {"COLUMNS": str(width)}
    subprocess.run([*SQLTE, *arguments.split()], stdout=theirs, stderr=theirs, env=environment, check=True)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # which is how it ends
        while part := terminal.read(9999):
            shown += part
    return shown.decode()


def headers(shown):
    return [line.replace("│", " ").split() for line in re.findall(r"┌.*\n(.*)", shown)]


def test_a_terminal_gets_each_mapping():
    assert headers(on_a_terminal(f"mapping clicks.csv {FLAGS}", 120)) == [
        ["zip", "n", "zip_te", "zip_te_prior"],
        ["zip", "device", "n", "zip_device_te", "zip_device_te_prior"],
    ]


def test_a_wide_result_shows_the_features():
    others = ", ".join(f"id AS other_{i}" for i in range(9))
    duckdb.sql(f"SELECT {others}, * FROM 'clicks.csv'").to_parquet("wide.parquet")
    narrow, wide = (on_a_terminal(f"encode wide.parquet {FLAGS}", width) for width in (80, 200))
    assert headers(narrow) == [["zip", "zip_te", "device", "zip_device_te"]]
    assert "and 11 more columns" in narrow
    assert len(headers(wide)[0]) == 15


def test_progress_in_python(capsys):
    with sqlte.progress():
        sqlte.Encoder(**SETTINGS).encode("clicks.csv").run()
        shown = ""
        while " s" not in shown:
            shown += capsys.readouterr().err
    assert capsys.readouterr().out == ""


@pytest.fixture(params=["duckdb", "sqlite"])
def shop(request):
    """A database with the clicks as `events`. Gives its URL, and a function that reads a table."""
    connect = {"duckdb": duckdb.connect, "sqlite": sqlite3.connect}[request.param]
    with closing(connect("shop.db")) as connection:
        connection.execute("CREATE TABLE events (zip TEXT, device TEXT, y INTEGER, id INTEGER)")
        connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", list(zip(*DATA.values(), strict=True)))
        connection.commit()

    def read(sql):
        with closing(connect("shop.db")) as connection:
            return [row[0] for row in connection.execute(sql).fetchall()]

    return f"{request.param}:///shop.db", read


def test_a_connection_gives_what_a_file_gives(sqlte_cli, shop):
    for command in ("encode", "mapping --feature zip", "tune -o -", "tune --report report.html"):
        file, table = (
            sorted(sqlte_cli(command, data, "--spec spec.yml").stdout.splitlines())
            for data in ("clicks.csv", f"events --connect {shop[0]}")
        )
        assert [rounded(line) for line in table] == [rounded(line) for line in file]
    sqlte_cli("mapping events --spec spec.yml -o maps --connect", shop[0])
    assert sorted(os.listdir("maps")) == ["zip_device_te.csv", "zip_te.csv"]
    assert (
        "ok: encode"
        in sqlte_cli("check --spec spec.yml --connect", shop[0], ["--query", "SELECT * FROM events"]).stdout
    )


def rounded(line):
    return re.sub(r"\d+\.\d+", lambda number: f"{float(number[0]):.9g}", line)


def test_into_and_replace(sqlte_cli, shop):
    url, read = shop
    encode = f"encode events --spec spec.yml --connect {url} --into kept"
    assert sqlte_cli(encode).stderr.startswith("12 rows, 10 training rows")
    assert "already exists" in sqlte_cli(encode, "--smoothing 1", code=2).stderr
    sqlte_cli(encode, "--replace --feature absent", code=2)
    for smoothing in (99, 1):
        wanted = sample.expected(SETTINGS | {"key": "id", "smoothing": smoothing}, DATA)["zip_te"]
        assert read("SELECT zip_te FROM kept ORDER BY id") == pytest.approx(wanted)
        sqlte_cli(encode, "--replace --smoothing 1")
    sqlte_cli(f"mapping events --target y --feature zip --smoothing 0 --connect {url} --into kept --replace")
    assert read("SELECT zip_te FROM kept ORDER BY zip") == [0.5, 0.5, 1.0]
    sqlte_cli(f"tune events --spec spec.yml --grid 7 --connect {url} --into kept --replace")
    assert 7 in read("SELECT smoothing FROM kept")
    rows = ["--query", "SELECT zip, device FROM events LIMIT 3"]
    for where in ("--into kept --replace", "-o scored.csv"):
        assert sqlte_cli("apply --train events --spec spec.yml --connect", url, rows, where).stderr.startswith("3 rows")
    for refused in ("mapping events --feature zip --into events --replace", "tune events --report shop.db"):
        assert "would replace an input" in sqlte_cli(refused, "--spec spec.yml --connect", url, code=2).stderr
    assert len(read("SELECT id FROM events")) == 12


@pytest.mark.parametrize("command", cli.commands)
def test_no_option_shows_a_password(sqlte_cli, command):
    """A URL in the place of each option's value in turn, of the argument, and as one argument too many."""
    url = "nosuch://ann:hunter2@host/shop"
    options = [each.opts[0] for each in cli.commands[command].params if each.opts[0].startswith("-")]
    start = [command, *["encode"] * (command == "sql"), *["--spec", "spec.yml"] * ("--spec" in options)]
    data = {"sql": ["events"], "dbt": ["--ref", "events"], "drop": []}.get(command, ["clicks.csv"])
    for words in [[url], [*data, url], *([*data, option, url] for option in options)]:
        done = CliRunner().invoke(cli, [*start, *words], catch_exceptions=False)
        assert "hunter2" not in done.stderr, words
        assert done.exit_code == 2 or words != [url]


def test_writing_sql_imports_no_engine():
    script = "import sys, sqlte.cli.app as app; app.cli(standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script, "sql", "encode", "t", "--spec", "spec.yml"], capture_output=True, text=True
    )
    assert done.stdout.startswith("-- sqlte")
    assert not {"duckdb", "numpy", "pyarrow"} & set(done.stderr.split())


def test_a_closed_pipe():
    large(100_000)
    with subprocess.Popen(LARGE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"zip,y,zip_te\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize(
    "message",
    [
        "Invalid Error: KeyboardInterrupt",
        "KeyboardInterrupt: <EMPTY MESSAGE>\n\nAt:\n  dataset.py",
        "A module failed to import, due to the following Python exception:\nKeyboardInterrupt: <EMPTY MESSAGE>",
    ],
)
def test_an_interrupt_that_duckdb_wraps_is_one(message):
    with pytest.raises(KeyboardInterrupt), duck.session():
        raise duckdb.Error(message)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_while_writing(stop):
    large(3_000_000)
    Path("out").mkdir()

    def listen():  # a shell's background jobs ignore Ctrl-C
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen([*LARGE, "-o", "out/rows.csv.gz"], stderr=subprocess.PIPE, preexec_fn=listen) as process:
        while not list(Path("out").glob("*/*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        assert (process.wait(), process.stderr.read(), os.listdir("out")) == (130, b"Interrupted.\n", [])


@pytest.mark.parametrize("command", ["encode -o out.csv --target y --feature zip", "update --model out.csv"])
def test_a_full_disk_keeps_the_old_file(sqlte_cli, command):
    large(100_000)
    sqlte_cli("fit clicks.csv --target id --feature y -o out.csv")
    before = Path("out.csv").read_bytes()
    if command.startswith("update"):
        duckdb.sql("SELECT 1 AS y, 2 AS id").to_parquet("large.parquet")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = subprocess.run([*SQLTE, *command.split(), "large.parquet"], preexec_fn=fill, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "Error: out.csv: cannot write it: File too large\n")
    assert Path("out.csv").read_bytes() == before
    assert not list(Path().glob(".sqlte-*"))
