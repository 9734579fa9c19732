"""The package under dbt-duckdb."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks import engines
from benchmarks.data import FEATURES
from benchmarks.timing import alone, count, seconds, within
from sqlte.run.database import Database
from tests.support import project as projects
from tests.support.checkout import ROOT
from tests.support.project import call


def dbt():
    package = {"local": str(ROOT / "templates")}
    with tempfile.TemporaryDirectory() as folder, projects.started("duckdb", Path(folder), package) as project:
        connection = project.engine.connection
        project.write(
            "models/encoded.sql", call("target_encode", "'events'", target="y", features=FEATURES, fold="fold")
        )
        for rows in (1000, 100_000, 5_000_000):
            connection.register("frame", engines.events(rows, "text"))
            connection.execute("CREATE OR REPLACE TABLE events AS FROM frame")
            built = min(project.dbt("run").results[0].execution_time for _ in range(3))
            [printed] = engines.race(Database(connection), engines.encoding(fold="fold").sql())
            yield within(f"a model of {count(rows)} rows, compiled and built", built, "Python's SQL", printed)

        def compile_anew(sql):
            project.write("models/encoded.sql", sql)
            project.dbt("compile", "--no-partial-parse")

        wide = call("target_encode", "'events'", target="y", features=[f"c{i}" for i in range(50)], key="id")
        empty, full = (seconds(partial(compile_anew, sql), 8) for sql in ("SELECT 1", wide))
        yield alone("parsing and compiling 50 features, beyond an empty model", full - empty)
