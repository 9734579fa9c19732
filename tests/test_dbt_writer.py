"""`sqlte dbt` as a writer of files. tests/dbt builds what it writes."""

from pathlib import Path

import pytest

COMMAND = "dbt --spec spec.yml -o models"


@pytest.fixture(autouse=True)
def spec(sqlte_cli):
    Path("spec.yml").write_text("target: y\nfeatures: [zip, sku]\nkey: id\ndbt: {ref: events, dialect: postgres}\n")


def files():
    return {path.name: path.read_text("utf-8") for path in Path("models").iterdir()}


def test_check_follows_the_spec(sqlte_cli):
    sqlte_cli(COMMAND, "--check", code=1)
    assert not Path("models").exists()
    sqlte_cli(COMMAND)
    written = files()
    assert set(written) == {
        "events_encoded.sql",
        "events_zip_te_mapping.sql",
        "events_sku_te_mapping.sql",
        "schema.yml",
    }
    assert "FROM {{ ref('events') }} AS t" in written["events_encoded.sql"]
    assert sqlte_cli(COMMAND, "--check").stdout == ""
    difference = sqlte_cli(COMMAND, "--check --smoothing 3", code=1).stdout
    assert "\n+--   zip_te: the mean of y by zip, smoothing 3" in difference
    assert files() == written


def test_it_removes_and_replaces_only_its_own_files(sqlte_cli):
    sqlte_cli(COMMAND)
    Path("models/mine.sql").write_text("SELECT 1")
    sqlte_cli(COMMAND, "--feature zip")
    assert set(files()) == {"events_encoded.sql", "events_zip_te_mapping.sql", "schema.yml", "mine.sql"}
    Path("models/schema.yml").write_text("version: 2\n")
    before = files()
    assert "schema.yml: sqlte dbt did not write it" in sqlte_cli(COMMAND, code=2).stderr
    assert files() == before


def test_a_name_cannot_leave_its_quotes_or_its_folder(sqlte_cli):
    for flag in ("--ref=x')}}", "--name=../up", "--source=events"):
        assert "of letters, digits" in sqlte_cli(COMMAND, flag, code=2).stderr


def test_stages_come_and_go(sqlte_cli):
    sqlte_cli(COMMAND)
    plain = files()
    sqlte_cli(COMMAND, "--staged")
    staged = files()
    assert [name for name in set(staged) - set(plain) if "ref('events')" in staged[name]] == ["events_encoded_copy.sql"]
    assert "post_hook='ANALYZE {{ this }}" in "".join(staged.values())
    sqlte_cli(COMMAND)
    assert files() == plain
    assert "need indexes" in sqlte_cli(COMMAND, "--staged --dialect mysql", code=2).stderr


def test_training_rows_are_not_scored(sqlte_cli):
    assert "each would see its own label" in sqlte_cli(COMMAND, "--score events", code=2).stderr
