"""On each of dbt's engines the package builds, gives the SQL that Python gives, and refuses what Python refuses."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pytest

import sqlte
from sqlte.sql.dialects import DIALECTS
from sqlte.testing import assert_parity
from tests.support import mixed_settings, sample
from tests.support import project as projects
from tests.support.checkout import ROOT
from tests.support.engine import Engine
from tests.support.project import call
from tests.support.refusals import BAD_SETTINGS
from tests.support.servers import INSTALLED

pytestmark = pytest.mark.dbt

PROGRAMS = {
    "1.11": Path(sys.executable).with_name("dbt"),
    "1.12": INSTALLED / "dbt-1.12/bin/dbt",
    "fusion": INSTALLED / "dbt-fusion/bin/dbt",
}
PACKAGE = {"local": str(ROOT / "templates")}
# In dbt an expression is the warehouse's own SQL, which Python would rewrite.
GOOD = [("encode", settings) for settings in sample.SPECS.values() if not re.search("expr|train_where", repr(settings))]
GOOD += [("apply", sample.SCORED), ("tune", sample.SPECS["trials"]), ("mapping", sample.SPECS["text label"])]
BAD = [("encode", settings) for settings, *_ in BAD_SETTINGS if "nan" not in repr(settings)]
MIXED = [mixed_settings.case(seed) for seed in range(400)]
BUILT = sample.SPECS["text key, m = 0"] | {"features": ["c", ["c", "d"]]}


@dataclass(frozen=True)
class Refusal:
    place: str


def from_python(command, settings, dialect="duckdb"):
    try:
        encoder = sqlte.Encoder(**settings)
        query = encoder.apply("new", "events") if command == "apply" else getattr(encoder, command)("events")
        return query.sql(dialect)
    except sqlte.Error as error:
        return Refusal(error.place)


def as_macro(command, settings):
    relations = ["'new'", "train='events'"] if command == "apply" else ["'events'"]
    return call(f"target_{command}", *relations, **settings)


def refusal(message):
    """Only the package's own message counts: a failure of Jinja's is no refusal."""
    found = re.search(r"sqlte: (?:([\w\[\].]+): )?", message)
    return Refusal(found[1] or "") if found else message


def differences(cases, outcomes, dialect="duckdb"):
    """Settings with several faults may be refused for any of them."""
    found = []
    for case, got in zip(cases, outcomes, strict=True):
        wanted = from_python(*case, dialect)
        if got != wanted and (case in BAD or not type(got) is type(wanted) is Refusal):
            found.append((case, got, wanted))
    return found


class Installation:
    """A project that one of the engines runs, as a program."""

    def __init__(self, name, folder):
        self.name, self.folder = name, folder
        profile = {"type": "duckdb", "path": "warehouse.duckdb", "schema": "main"}
        self.write("profiles.yml", {"scratch": {"target": "it", "outputs": {"it": profile}}})
        self.write("dbt_project.yml", {"name": "scratch", "profile": "scratch"})
        self.write("packages.yml", {"packages": [PACKAGE]})
        assert self.dbt("deps").returncode == 0

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")

    def dbt(self, *arguments):
        environment = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
        if self.name == "fusion":
            environment["LD_LIBRARY_PATH"] = str(INSTALLED / "libduckdb/lib")
        command = [PROGRAMS[self.name], *arguments, "--no-version-check"]
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    def results(self, *arguments):
        path = self.folder / "target/run_results.json"
        path.unlink(missing_ok=True)
        done = self.dbt(*arguments)
        results = json.loads(path.read_text("utf-8"))["results"] if path.exists() else []
        assert results, done.stdout + done.stderr
        return {each["unique_id"].split(".")[2]: each for each in results}

    def outcomes(self, cases, dialect="duckdb"):
        """Each case is a model that keeps its SQL in a comment. A refusal at parsing would stop the others."""
        for number, case in enumerate(cases):
            kept = f"{{% set sql %}}{as_macro(*case)}{{% endset %}}-- {{{{ tojson(sql | trim) }}}}"
            self.write(f"models/case_{number}.sql", f"{{% if execute %}}{kept}{{% endif %}}\nSELECT 1 AS one\n")
        results = self.results("run", "--vars", json.dumps({"sqlte_dialect": dialect}))
        for number in range(len(cases)):
            if (result := results[f"case_{number}"])["status"] == "success":
                compiled = self.folder / f"target/compiled/scratch/models/case_{number}.sql"
                yield json.loads(compiled.read_text("utf-8").partition("\n")[0].removeprefix("-- "))
            else:
                yield refusal(result["message"])


def on(*names):
    return pytest.mark.parametrize("name", [pytest.param(each, marks=pytest.mark.xdist_group(each)) for each in names])


@on(*PROGRAMS)
def test_the_package_builds(name, tmp_path):
    installation, warehouse = Installation(name, tmp_path), str(tmp_path / "warehouse.duckdb")
    with duckdb.connect(warehouse, config={"storage_compatibility_version": "v1.0.0"}) as connection:
        table, new = map(Engine("duckdb", connection).load, (sample.COLUMNS, sample.NEW))
    installation.write("models/events.sql", f"SELECT * FROM {table}")
    installation.write("models/encoded.sql", call("target_encode", "ref('events')", **BUILT))
    installation.write("tests/engine_is_sound.sql", "{{ sqlte.selftest_sql() }}")
    config = "{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='sqlte_batch') }}"
    installation.write("models/sums.sql", config + call("target_sums", "ref('events')", batch="day", **BUILT))
    installation.write("models/scored.sql", call("target_apply", "ref('new')", "sums=ref('sums')", **BUILT))
    installation.write("models/new.sql", f"SELECT * FROM {new}")
    tests = dict.fromkeys(("valid_input", "in_range", "recomputed"), BUILT) | {"same_rows": {"input": "ref('events')"}}
    tests["max_unseen"] = BUILT | {"share": 0.5, "sums": "ref('sums')"}
    listed = [{f"sqlte.{test}": {"name": test, "arguments": given}} for test, given in tests.items()]
    installation.write("models/schema.yml", {"models": [{"name": "encoded", "data_tests": listed}]})
    for arguments, nodes in ((["build"], 6 + len(tests)), (["run", "--select", "sums+"], 2)):  # then incrementally
        results = installation.results(*arguments)
        failed = {node: each["message"] for node, each in results.items() if each["status"] not in ("success", "pass")}
        assert (failed, len(results)) == ({}, nodes)
    with duckdb.connect(warehouse) as connection:
        assert assert_parity(BUILT, "events", connection, encoded="encoded").rows == sample.ROWS
        scored = connection.sql("FROM scored ORDER BY id").to_arrow_table()
    sample.assert_close(scored, sample.expected(BUILT, new=sample.NEW_DATA))


@on("1.12", "fusion")
def test_the_same_sql_and_refusals(name, tmp_path):
    """test_macros.py has those of 1.11, whose Jinja 1.12 shares."""
    cases = [*GOOD, *BAD, *MIXED[:200]] if name == "fusion" else [*GOOD[::3], *BAD[::3], *MIXED[:20]]
    assert differences(cases, Installation(name, tmp_path).outcomes(cases)) == []


@on("fusion")
def test_every_dialect_on_fusion(name, tmp_path):
    installation, cases = Installation(name, tmp_path), [*GOOD[::4], *MIXED[:12]]
    for dialect in DIALECTS:
        assert differences(cases, installation.outcomes(cases, dialect), dialect) == [], dialect


def test_the_mixed_settings_cover_both_outcomes():
    taken = [settings for command, settings in MIXED if not isinstance(from_python(command, settings), Refusal)]
    assert len(MIXED) / 4 < len(taken) < len(MIXED) * 3 / 4
    assert {name for name in mixed_settings.VARIED if f"'{name}'" not in repr(taken)} == set()


@pytest.mark.xdist_group("duckdb")
def test_mixed_settings_give_the_same_sql_or_are_refused_by_both(tmp_path):
    with projects.started("duckdb", tmp_path, PACKAGE) as project:

        def outcome(case):
            try:
                return project.compiled(as_macro(*case))
            except Exception as error:
                return refusal(str(error))

        assert differences(MIXED, map(outcome, MIXED)) == []
