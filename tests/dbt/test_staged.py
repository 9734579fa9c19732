"""The models of `sqlte dbt --staged` build, and give the reference's numbers."""

from pathlib import Path

import pytest

import sqlte
from sqlte.testing import assert_parity
from tests.support import sample

pytestmark = pytest.mark.dbt


def test_staged_models(project, sqlte_cli):
    features = ["c", {"columns": "d", "method": "count"}, {"columns": "g", "name": "a_long_name_" * 2}]
    settings = {"target": "y", "features": features, "key": "id"}
    _, new = project.source("staged", sample.NEW)
    project.write("models/fresh.sql", f"SELECT * FROM {{{{ {new} }}}}")
    Path("spec.yml").write_text(sqlte.Encoder(**settings).to_yaml())
    options = f"--spec spec.yml --source events.rows --name staged --score fresh --dialect {project.engine.dialect}"
    sqlte_cli("dbt --staged", options, ["-o", project.folder / "models/features"])
    built = project.dbt("run", "--select", "+staged_encoded", "+staged_scored")
    assert len(built.results) > 2 * len(features)
    assert assert_parity(settings, project.events, encoded="staged_encoded", **project.engine.on).rows == sample.ROWS
    scored = project.engine.database.arrow("SELECT * FROM staged_scored ORDER BY id")
    sample.assert_close(scored, sample.expected(settings, new=sample.NEW_DATA))
