"""Runs sqlte beside its peers and prints Markdown tables: python -m benchmarks [PART ...]"""

import compileall
import json
import os
import platform
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks import daily, dbt, engines, frames, history, jobs, processes, store, suggest

PARTS = {
    "headline": frames.headline,
    "jobs": jobs.jobs,
    "sql": engines.duckdb_sql,
    "methods": frames.methods,
    "shapes": frames.shapes,
    "transformer": frames.transformer,
    "widths": frames.widths,
    "history": history.history,
    "store": store.store,
    "interfaces": processes.interfaces,
    "processes": processes.processes,
    "daily": daily.daily,
    "dbt": dbt.dbt,
    "growth": engines.growth,
    "postgres": engines.postgres,
    "spark": engines.spark,
    "suggest": suggest.quality,
    "suggest-in-time": suggest.in_time,
    "suggest-speed": suggest.speed,
}


def main(names):
    if unknown := set(names) - set(PARTS):
        sys.exit(f"No part {unknown.pop()}; choose from {', '.join(PARTS)}.")
    versions = ", ".join(f"{name} {version(name)}" for name in ("duckdb", "scikit-learn", "pandas", "polars"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}")
    compileall.compile_dir("sqlte", quiet=1)  # as installing does
    Path("out/bench").mkdir(parents=True, exist_ok=True)
    for name in names or PARTS:
        print(f"\n## {name}\n")
        rows = []
        for row in PARTS[name]():
            if not rows:
                print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
            print(f"| {' | '.join(row.values())} |", flush=True)
            rows.append(row)
        Path(f"out/bench/{name}.json").write_text(json.dumps(rows, indent=1))


main(sys.argv[1:])
