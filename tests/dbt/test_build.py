"""`dbt build` on each adapter, through the package and through generated models, against the reference."""

from pathlib import Path

import pytest

import sqlte
from sqlte import reference
from sqlte.testing import assert_parity
from tests.support import sample
from tests.support.project import call
from tests.support.sample import DATA, NEW, NEW_DATA, SCORED, assert_close

pytestmark = pytest.mark.dbt

# dbt passes expressions on as they are, so they must mean the same on every adapter.
SPECS = sample.SPECS | {"expressions": sample.SPECS["expressions"] | {"target": {"expr": "clicks * 0.25"}}}
ON_SPARK = ["text key, m = 0", "trials", "timestamp window"]
PLAIN = {"target": "y", "features": ["c"], "fold": "f"}


def rows(project, model, order=""):
    names, found = project.engine.database.fetch(f"SELECT * FROM {model} {order and 'ORDER BY ' + order}")
    return dict(zip(names, zip(*found, strict=True), strict=True))


def attach_tests(project, name, settings):
    tests = {"same_rows": {"input": project.input, "columns": ["id", "c"]}}
    tests |= {"valid_input": settings, "in_range": settings}
    if any(feature.method in ("mean", "woe") for feature in sqlte.Encoder(**settings).spec.features):
        tests["recomputed"] = settings
    listed = [{f"sqlte.{test}": {"name": f"{name}_{test}", "arguments": given}} for test, given in tests.items()]
    project.write(f"models/{name}.yml", {"models": [{"name": name, "data_tests": listed}]})


def test_every_spec_equals_the_reference_and_passes_the_generic_tests(project):
    names = ON_SPARK if project.engine.name == "spark" else SPECS
    models = {f"spec{position}": SPECS[name] for position, name in enumerate(names)}
    for model, settings in models.items():
        project.write(f"models/{model}.sql", call("target_encode", project.input, **settings))
        attach_tests(project, model, settings | {"features": settings["features"][: 1 if names is ON_SPARK else 9]})
    assert (
        len(project.dbt("build", "--select", *models).results) >= 5 * len(models) - 1
    )  # one spec has no method to recompute
    for model, settings in models.items():
        assert_parity(settings, project.events, encoded=model, **project.engine.on)


def test_inputs_may_be_ephemeral_models_and_ctes(project):
    models = {
        "staged": f"{{{{ config(materialized='ephemeral') }}}} SELECT * FROM {{{{ {project.input} }}}}",
        "from_ephemeral": call("target_encode", "ref('staged')", **PLAIN),
        "from_cte": "WITH mine AS (SELECT * FROM {{ ref('staged') }}),\nencoded AS (\n"
        + call("target_encode", "'mine'", **PLAIN)
        + ")\nSELECT * FROM encoded",
    }
    for model, sql in models.items():
        project.write(f"models/{model}.sql", sql)
    project.dbt("build", "--select", *models)
    for model in ("from_ephemeral", "from_cte"):
        assert_parity(PLAIN, project.events, encoded=model, **project.engine.on)


def test_mapping_apply_and_tune(project):
    _, new = project.source("new", NEW)
    project.write("models/scored.sql", call("target_apply", new, f"train={project.input}", **SCORED))
    project.write("models/mapped.sql", call("target_mapping", project.input, feature="c_te", **SCORED))
    project.write("models/tuned.sql", call("target_tune", project.input, grid=[3], **PLAIN))
    project.dbt("build", "--select", "scored", "mapped", "tuned")
    assert_close(rows(project, "scored", "id"), sample.expected(SCORED, new=NEW_DATA))
    mapped, tuned = rows(project, "mapped"), rows(project, "tuned")
    assert_close(mapped, sample.expected(PLAIN, new=mapped))
    wanted = reference.tune(sqlte.Encoder(**PLAIN).spec, DATA, "mean", 3)["c_te"][0]
    assert tuned["loss"][tuned["method"].index("mean")] == pytest.approx(wanted)


def test_selftest(project):
    project.write("tests/engine_is_sound.sql", "{{ sqlte.selftest_sql() }}")
    assert project.statuses("test", "--select", "engine_is_sound") == {"engine_is_sound": "pass"}
    if project.engine.name != "spark":
        assert project.dbt("run-operation", "sqlte.selftest").results[0].status == "success"


def test_each_generic_test_fails_on_a_broken_model(project):
    nan = project.engine.database.dialect.double.format("'NaN'")
    good = "(\n" + call("target_encode", project.input, **PLAIN) + ") AS e"
    every_row = f"'SELECT * FROM ' ~ {project.input} ~ ' WHERE 1 = 1'"  # a filter is taken for other rows
    in_sample = call("target_apply", project.input, f"train={{'query': {every_row}}}", **PLAIN)
    broken = {
        "lost": (f"SELECT * FROM {good} WHERE c IS NOT NULL", PLAIN, "same_rows"),
        "doubled": (f"SELECT * FROM {good} UNION ALL SELECT * FROM {good} WHERE id = -500", PLAIN, "same_rows"),
        "too_large": (f"SELECT id, c, y, f, c_te + 1 AS c_te FROM {good}", PLAIN, "in_range"),
        "not_a_number": (f"SELECT id, c, y, f, {nan} AS c_te FROM {good}", PLAIN, "in_range"),
        "gaps": (f"SELECT id, c, y, f, CASE WHEN c <> 'a' THEN c_te END AS c_te FROM {good}", PLAIN, "in_range"),
        "leaking": (in_sample, PLAIN, "recomputed"),
        "other_m": (f"SELECT * FROM {good}", PLAIN | {"smoothing": 11}, "recomputed"),
        "no_such_label": (f"SELECT * FROM {good}", PLAIN | {"positive": 7}, "valid_input"),
        "negative_weight": (f"SELECT * FROM {good}", PLAIN | {"weight": "amount"}, "valid_input"),
        "one_fold": (f"SELECT * FROM {good}", PLAIN | {"fold": {"expr": "1"}}, "valid_input"),
        "many_folds": (f"SELECT * FROM {good}", PLAIN | {"fold": {"expr": "id % 1000"}}, "valid_input"),
    }
    for model, (sql, settings, _) in broken.items():
        project.write(f"models/{model}.sql", sql)
        attach_tests(project, model, settings)
    statuses = project.statuses("build", "--select", *broken)
    assert {statuses[f"{model}_{test}"] for model, (_, _, test) in broken.items()} == {"fail"}
    assert statuses["leaking_same_rows"] == statuses["leaking_in_range"] == statuses["leaking_valid_input"] == "pass"


def test_generated_models(project, sqlte_cli):
    odd = "{{7*7}} {% raw %} {# it's"
    label = "{{ env_var('HOME') }}"
    columns = {
        "id": ("integer", list(range(30))),
        odd: ("text", list("abc") * 10),
        "zip": ("text", list("ppqrs") * 6),
        "label": ("text", [label, "other", "other", label, "other", None] * 5),
    }
    table, source = project.source("odd", columns)
    project.write("models/fresh.sql", f"SELECT * FROM {{{{ {source} }}}}")
    settings = {
        "target": "label",
        "positive": label,
        "features": [odd, "zip"],
        "key": "id",
        "train_where": "id / 4 < 6.5",
    }
    Path("spec.yml").write_text(sqlte.Encoder(**settings).to_yaml())
    options = f"--spec spec.yml --source odd.rows --name odd --score fresh --dialect {project.engine.dialect}"
    sqlte_cli("dbt", options, "--package-tests", ["-o", project.folder / "models/features"])
    built = project.dbt("build", "--select", "fresh", "features")
    assert {"odd_encoded_recomputed", "odd_zip_te_mapping", "odd_scored"} <= {each.node.name for each in built.results}
    assert_parity(settings, table, encoded="odd_encoded", **project.engine.on)
    scored = rows(project, "odd_scored", "id")
    trained = {name: values[:26] for name, (_, values) in columns.items()}
    assert_close(scored, sample.expected(settings | {"train_where": None}, trained, scored))
