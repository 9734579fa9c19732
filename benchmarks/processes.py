"""Every interface at every size, and whole processes: their time and their peak memory."""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa

import sqlte
from benchmarks import data
from benchmarks.data import FEATURES
from benchmarks.timing import alone, count, duration, faster, row, seconds
from sqlte.sklearn import TargetEncoder
from tests.support.checkout import ROOT

SQLTE = str(Path(sys.executable).with_name("sqlte"))
FLAGS = ["--target=y", *(f"--feature={name}" for name in FEATURES)]
POLARS = f"""
import sys, polars
from benchmarks.polars_peer import out_of_fold
kind = sys.argv[1]
getattr(out_of_fold(getattr(polars, "scan_" + kind)("in." + kind), {FEATURES}), "write_" + kind)("out." + kind)
"""
# A child starts with its parent's peak, so the command is measured from a small process.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def measured(*command):
    """One run's time, and its peak memory in MB."""
    start = time.perf_counter()
    peak = int(subprocess.check_output([sys.executable, "-c", METER, *command]))
    return time.perf_counter() - start, peak / 1e6


def write(frame, *kinds):
    for kind in kinds:
        duckdb.connect().from_arrow(pa.table(frame)).query("frame", f"COPY frame TO 'in.{kind}'")


def interfaces():
    encoder, timings = sqlte.Encoder("y", FEATURES), {}
    for rows in (1000, 100_000, 5_000_000):
        frame = data.zipf(rows, "text")
        with tempfile.TemporaryDirectory() as folder, chdir(folder), duckdb.connect() as connection:
            write(frame, "csv", "parquet")
            connection.execute("CREATE TABLE events AS SELECT *, ROW_NUMBER() OVER () AS id FROM 'in.parquet'")
            keyed = sqlte.Encoder("y", FEATURES, key="id", key_type="integer").encode("events")
            for name, work in {
                "pandas": encoder.encode(frame).run,
                "pandas, categorical": encoder.encode(frame.astype(dict.fromkeys(FEATURES, "category"))).run,
                "pandas, object": encoder.encode(frame.astype(dict.fromkeys(FEATURES, object))).run,
                "Polars": encoder.encode(pl.from_pandas(frame)).run,
                "Arrow": encoder.encode(pa.table(frame)).run,
                "`sqlte.sklearn`, `fit_transform`": partial(TargetEncoder().fit_transform, frame[FEATURES], frame["y"]),
                "`run` on a DuckDB connection": partial(keyed.run, connection),
                "printed SQL, into a table": partial(connection.execute, f"CREATE OR REPLACE TABLE e AS {keyed.sql()}"),
                "command line, Parquet": partial(run, SQLTE, "encode", "in.parquet", *FLAGS, "-o", "out.parquet"),
                "command line, CSV": partial(run, SQLTE, "encode", "in.csv", *FLAGS, "-o", "out.csv"),
            }.items():
                timings.setdefault(name, {"Interface": name})[f"{count(rows)} rows"] = duration(seconds(work, 2))
    yield from timings.values()


def beside_a_script(name, frame):
    """The two take turns, five times, and each run writes a new file."""
    write(frame, "csv", "parquet")
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}){POLARS}"
    for kind in ("parquet", "csv"):
        commands = [SQLTE, "encode", f"in.{kind}", *FLAGS, "-o", f"out.{kind}"], [sys.executable, "-c", script, kind]
        runs = [], []
        for _ in range(5):
            for command, found in zip(commands, runs, strict=True):
                found.append(measured(*command))
                Path(f"out.{kind}").unlink()
        (ours, our_peak), (theirs, their_peak) = map(min, runs)
        case = f"{name}, {kind} to {kind}"
        yield faster(case, ours, "a Polars script", theirs)
        yield row(
            case, f"{our_peak:,.0f} MB", f"the same: {their_peak:,.0f} MB", f"{our_peak / their_peak:.2f}x the memory"
        )


def processes():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield from beside_a_script("5M rows", data.zipf(5_000_000, "text"))
        yield from beside_a_script("2M orders", data.orders(2_000_000))
        write(data.zipf(1_000_000, "text"), "parquet")
        yield alone("`sqlte check`, 1M rows", measured(SQLTE, "check", "in.parquet", *FLAGS)[0])
        write(data.zipf(50_000_000), "parquet")
        data.zipf.cache_clear()
        took, peak = measured(SQLTE, "encode", "in.parquet", *FLAGS, "--memory-limit=1GB", "-o", "out.parquet")
        yield row("50M rows, integer keys, parquet, `--memory-limit 1GB`", f"{duration(took)}, {peak:,.0f} MB")
    ten = [f"--feature=c{position}" for position in range(10)]
    command = [SQLTE, "sql", "encode", "events", "--target=y", "--key=id", *ten, "--dialect=snowflake"]
    yield alone("`sqlte sql`, 10 features", seconds(partial(run, *command)))
