"""`target_sums`, run incrementally on each adapter."""

import json

import pytest

import sqlte
from tests.support import sample
from tests.support.checkout import ROOT
from tests.support.project import call
from tests.support.sample import DATA, NEW, NEW_DATA, assert_close

pytestmark = pytest.mark.dbt

SETTINGS = {"target": "y", "features": ["c", {"columns": "d", "parents": ["g"], "name": "nested"}], "weight": "w"}
BY_KEY = "incremental_strategy='delete+insert', unique_key='sqlte_batch'"
BY_BATCH = "incremental_strategy='insert_overwrite', partition_by='sqlte_batch'"
BY_NUMBER = "incremental_strategy='insert_overwrite', partition_by='sqlte_partition'"


class Job:
    """The models `<name>_rows`, `<name>_sums` and `<name>_scored`. A change to the input is a change to the first."""

    def __init__(self, project, name, settings, config=None):
        self.project, self.name, self.settings = project, name, settings
        self.config = config or (BY_BATCH if project.engine.name == "spark" else BY_KEY)
        _, self.new = project.source("later", NEW)

    def write(self, where="TRUE", changed=None, batch="day", **arguments):
        name, columns = self.name, {name: name for name in ("c", "d", "g", "y", "w", "day", "tick", "label")}
        selected = ", ".join(f"{sql} AS {name}" for name, sql in (columns | (changed or {})).items())
        sums = call("target_sums", f"ref('{name}_rows')", batch=batch, **self.settings | arguments)
        models = {
            "rows": f"SELECT {selected} FROM {{{{ {self.project.input} }}}} WHERE {where}",
            "sums": f"{{{{ config(materialized='incremental', {self.config}) }}}}\n{sums}",
            "scored": call("target_apply", self.new, f"sums=ref('{name}_sums')", **self.settings),
        }
        for model, sql in models.items():
            self.project.write(f"models/{name}_{model}.sql", sql)

    def run(self, *arguments, flags=(), **named):
        self.write(*arguments, **named)
        self.project.dbt("run", "--select", f"{self.name}_rows+", *flags)
        return self.read("scored").sort_by("id")

    def failure(self, *arguments, **named):
        before = self.sums()
        self.write(*arguments, **named)
        results = self.project.invoke("run", "--select", f"{self.name}_rows", f"{self.name}_sums").result.results
        assert self.sums() == before
        return " ".join(result.message for result in results if result.status == "error")

    def read(self, model):
        return self.project.engine.database.arrow(f"SELECT * FROM {self.name}_{model}")

    def sums(self):
        return sorted(self.read("sums").to_pylist(), key=str)


def expected(settings, keep=lambda day: True, **changed):
    kept = [keep(str(day or "")) for day in DATA["day"]]
    data = {name: [v for v, k in zip(values, kept, strict=True) if k] for name, values in (DATA | changed).items()}
    return sample.expected(settings, data, NEW_DATA)


@pytest.mark.parametrize("config", [None, BY_NUMBER])
def test_a_run_equals_a_full_refresh_or_fails(project, config):
    if config and project.engine.name != "spark":
        pytest.skip("only Spark has insert_overwrite")
    job = Job(project, "by_number" if config else "daily", SETTINGS, config)
    job.run("day < DATE '2024-03-10' AND g = 'north'")
    moved = {"d": "4 - d", "y": "1 - y"}  # late rows, and no count changes with the rest
    wanted = {"d": [d and 4 - d for d in DATA["d"]], "y": [None if y is None else 1 - y for y in DATA["y"]]}
    assert_close(job.run(changed=moved), expected(SETTINGS, **wanted))

    recent = "day > DATE '2024-03-11' OR day = DATE '2024-03-11' AND g = 'north'"
    message = job.failure(recent, changed=moved, since="2024-03-11")
    assert all(word in message for word in ("2024-03-11", "shrunk", "since=", "replace=", "--full-refresh"))
    # The input has lost the frozen days, and one that is given up.
    since = {"expr": "DATE '2024-03-12'"}
    scored = job.run("day > DATE '2024-03-12' OR day = DATE '2024-03-07'", moved, since=since, replace=["2024-03-12"])
    assert_close(scored, expected(SETTINGS, lambda day: day != "2024-03-12", **wanted))


def test_what_an_incremental_run_refuses(project):
    if project.engine.name == "spark":
        pytest.skip("its guards are run above")
    settings = {"target": "label", "positive": "yes", "features": ["c", "d"]}
    job, numbered = Job(project, "guarded", settings), {"batch": "tick"}
    first = job.run(**numbered, since=99)  # a first run reads everything
    assert_close(first, expected(settings))
    assert job.run("tick >= 9", **numbered, since=9) == first
    for arguments, message in (
        ({"where": "tick <> 10", "since": {"expr": "4 + 5"}}, "shrunk or left the input (10)"),
        ({"where": "tick IS NOT NULL"}, "shrunk or left the input"),
        ({"positive": "no"}, "another value (positive = yes)"),
        ({"features": ["c", "d", "g"]}, 'no column "g"'),
        ({"features": ["c", ["c", "d"]]}, "keeps other sums"),
        ({"changed": {"label": "UPPER(label)"}}, "labels that the stored sums have not seen"),
        ({"changed": {"d": "d + 0.04"}}, "too narrow"),
    ):
        assert message in job.failure(**numbered | arguments)
    job.config = "incremental_strategy='append'"
    assert "replaces whole batches" in job.failure(**numbered)


def test_readers_of_one_model_of_all_features(project):
    if project.engine.name == "spark":
        pytest.skip("its guards are run above")
    job, sums = Job(project, "shared", SETTINGS), "sums=ref('shared_sums')"
    job.run()
    one = SETTINGS | {"features": [{"columns": "c", "smoothing": 2}]}
    models = {
        "one": call("target_mapping", sums, **one),
        "calm": call("target_apply", job.new, sums, max_unseen=0.5, **one),
        "changed": call("target_apply", job.new, sums, max_unseen=0.4, **one),
        "untrained": call("target_apply", job.new, f"train={project.input}", max_unseen=0.4, **one),
        "other_target": call("target_mapping", sums, **one | {"target": "amount"}),
        "other_feature": call("target_mapping", sums, **one | {"features": ["g"]}),
        "windowed": call("target_mapping", sums, **one, time="tick", delay=0, as_of=9, window=2),
    }
    for model, sql in models.items():
        project.write(f"models/shared_{model}.sql", sql)
    tests = [
        {"sqlte.max_unseen": {"name": f"{side}_{share}", "arguments": {"share": share / 10, side: given, **one}}}
        for side, given in (("sums", "ref('shared_sums')"), ("train", project.input))
        for share in (4, 5)
    ]
    project.write("models/shared.yml", {"models": [{"name": "shared_calm", "data_tests": tests}]})
    statuses = project.statuses("build", "--select", *(f"shared_{model}" for model in models))
    assert {name for name, status in statuses.items() if status in ("success", "pass")} == {
        "shared_one", "shared_calm", "sums_5", "train_5",
    }  # fmt: skip
    assert statuses["sums_4"] == statuses["train_4"] == "fail"
    mapping = job.read("one").to_pydict()
    assert_close(mapping, sample.expected(one, new=mapping))


def test_one_feature_of_several_where_dbt_sees_no_columns(project):
    if project.engine.name == "spark":
        pytest.skip("its guards are run above")
    settings = {"target": "y", "features": ["c", "g"]}
    job, one = Job(project, "hidden", settings), settings | {"features": ["c"]}
    job.run()
    query = "sums={'query': 'SELECT * FROM ' ~ ref('hidden_sums')}"
    models = {
        "one": call("target_mapping", query, **one),
        "both": call("target_apply", job.new, query, **settings),
        "listed": call("target_apply", job.new, "sums=[ref('hidden_sums'), ref('hidden_sums')]", **settings),
    }
    for model, sql in models.items():
        project.write(f"models/hidden_{model}.sql", sql)
    results = project.invoke("run", "--select", *(f"hidden_{model}" for model in models)).result.results
    [message] = [result.message for result in results if result.status == "error"]
    assert "give the ref() of the model itself" in message
    for model in ("both", "listed"):
        assert_close(job.read(model).sort_by("id"), expected(settings))


def test_sums_without_their_notes_are_refused(project):
    if project.engine.name == "spark":
        pytest.skip("its guards are run above")
    settings = {"target": "y", "features": ["c", "g"]}
    job, other = Job(project, "bare", settings), settings | {"target": "w"}
    job.run()
    query = "{'query': 'SELECT * FROM ' ~ ref('bare_sums') ~ ' WHERE sqlte_count > 0'}"
    view = "SELECT sqlte_batch, c, sqlte_count, sqlte_n, sqlte_s FROM {{ ref('bare_sums') }} WHERE c IS NOT NULL"
    models = {
        "view": "{{ config(materialized='view') }}" + view,
        "viewed": call("target_mapping", "sums=ref('bare_view')", **other | {"features": ["c"]}),
        "one": call("target_mapping", f"sums={query}", **settings | {"features": ["c"]}),
        "listed": call("target_apply", job.new, f"sums=[{query}, {query}]", **other),
        "both": call("target_apply", job.new, f"sums={query}", **other),
    }
    for model, sql in models.items():
        project.write(f"models/bare_{model}.sql", sql)
    results = project.invoke("run", "--select", *(f"bare_{model}" for model in models)).result.results
    refused = {result.node.name for result in results if "has no notes of its settings" in result.message}
    assert refused == {"bare_viewed", "bare_one", "bare_listed", "bare_both"}


def test_since_sorts_names_as_it_sorts_values(project):
    if project.engine.name == "spark":
        pytest.skip("its guards are run above")
    settings = {"target": "y", "features": ["c"]}
    job, as_text = Job(project, "spelled", settings), {"changed": {"tick": "CAST(tick AS TEXT)"}, "batch": "tick"}
    job.run("COALESCE(tick, 0) <= 9", **as_text)
    assert_close(job.run("tick >= 9", **as_text, since="9"), expected(settings))
    job.run(flags=["--full-refresh"])
    for where in ("TRUE", "day < DATE '2024-03-11'"):
        assert "cannot be compared with the name of a batch" in job.failure(where, since="2024-3-11")


def test_a_float_is_not_widened_into_a_new_category(project):
    if project.engine.name != "duckdb":
        pytest.skip("only DuckDB widens a float by its bits and finds it equal")
    job = Job(project, "floating", {"target": "y", "features": ["c", "d"]})
    job.run(changed={"d": "0.1::DOUBLE"})
    assert "differs in type" in job.failure(changed={"d": "0.1::FLOAT"})


def test_format_1_needs_no_full_refresh(project):
    if project.engine.name == "spark":
        pytest.skip("format 1 could not be run incrementally there")
    fixture = json.loads((ROOT / "tests/fixtures/format1_stores.json").read_text())
    settings, names = fixture["settings"], ["c_te", "c_woe", "nested", "d_te"]
    north = f"(SELECT * FROM {project.events} WHERE g = 'north')"
    for name, sql in zip(names, fixture["dbt"][project.engine.name], strict=True):
        project.engine.execute(f"CREATE TABLE old_{name} AS {sql.replace('format1_rows', north)}")
        sums = call("target_sums", project.input, batch="day", feature=name, **settings)
        project.write(f"models/old_{name}.sql", f"{{{{ config(materialized='incremental', {BY_KEY}) }}}}\n{sums}")
    table, new = project.source("later", NEW)
    listed = ", ".join(f"ref('old_{name}')" for name in names)
    project.write("models/old_scored.sql", call("target_apply", new, f"sums=[{listed}]", **settings))
    kept = [g == "north" for g in DATA["g"]]
    before = {name: [v for v, k in zip(values, kept, strict=True) if k] for name, values in DATA.items()}
    for selected, data in (("old_scored", before), ("+old_scored", DATA)):
        project.dbt("run", "--select", selected)
        scored = project.engine.database.arrow("SELECT * FROM old_scored ORDER BY id")
        assert_close(scored, sample.expected(settings, data, NEW_DATA))
    by_python = sqlte.Encoder(**settings).store("old").apply(table).run(**project.engine.on)  # the notes are the same
    assert_close(by_python.sort_by("id"), sample.expected(settings, new=NEW_DATA))
