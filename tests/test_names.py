"""Generated names, labels and settings through every interface and dialect: the result is right, or our own error."""

import csv

import jinja2
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlglot
from click.testing import CliRunner
from ruamel.yaml import YAML

import sqlte
from sqlte.cli.app import cli
from sqlte.dbt import models
from sqlte.sklearn import TargetEncoder
from sqlte.sql import text
from sqlte.sql.dialects import DIALECTS
from tests.support import sample
from tests.support.names import refusal_allowed, table
from tests.support.sample import assert_close


def through_a_frame(chosen, data, folder):
    return sqlte.Encoder(**chosen).encode(pa.table(data)).run()


def through_the_command_line(chosen, data, folder):
    (folder / "spec.yml").write_text(sqlte.Encoder(**chosen).to_yaml(), "utf-8")
    pq.write_table(pa.table(data), folder / "in.parquet")
    arguments = ["encode", folder / "in.parquet", "--spec", folder / "spec.yml", "-o", folder / "out.parquet"]
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    if done.exit_code == 2:
        raise sqlte.Error(done.stderr)
    return pq.read_table(folder / "out.parquet")


def through_csv(chosen, data, folder):
    with open(folder / "in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([data, *zip(*data.values(), strict=True)])
    return sqlte.Encoder(**chosen).encode(folder / "in.csv").run()


def successes(attempt, seeds):
    """The share of the seeds that are not refused."""
    done = 0
    for seed in range(seeds):
        with refusal_allowed():
            attempt(seed)
            done += 1
    return done / seeds


@pytest.mark.parametrize(
    ("interface", "floor"),
    [(through_a_frame, 0.95), (through_the_command_line, 0.95), (through_csv, 0.7)],  # a CSV's names are trimmed
)
def test_runs(tmp_path_factory, interface, floor):
    def attempt(seed):
        chosen, data = table(seed)
        result = interface(chosen, data, tmp_path_factory.mktemp("run"))
        assert_close(result, sample.expected(chosen, data))

    assert successes(attempt, 60) >= floor


def test_models(tmp_path_factory):
    def attempt(seed):
        (chosen, data), path = table(seed), tmp_path_factory.mktemp("model") / "model"
        new = {name: column for name, column in data.items() if name != chosen.get("time")}
        frame, wanted = pd.DataFrame(data), sample.expected(chosen, data, new)
        sqlte.Encoder(**chosen).fit(frame).save(path)
        assert_close(sqlte.Model.load(path).apply(pd.DataFrame(new)), wanted)
        if "time" not in chosen:
            options = {name: chosen[name] for name in chosen.keys() - {"target", "fold", "holdout"}}
            transformer = TargetEncoder(**options).set_output(transform="pandas")
            assert_close(transformer.fit(frame, frame[chosen["target"]]).transform(frame), wanted)

    assert successes(attempt, 40) >= 0.9


@pytest.mark.parametrize("dialect", DIALECTS)
def test_printed_sql_keeps_names_and_labels_whole(dialect):
    def attempt(seed):
        encoder = sqlte.Encoder(**table(seed)[0])
        sql = encoder.encode("events").sql(dialect)
        tree = sqlglot.parse_one(sql, read="trino" if dialect == "athena" else dialect)
        assert tree.named_selects[1:] == [text.folded(dialect, name) for name in encoder.spec.outputs()]
        written = models.files(encoder, models.Project(ref="events", name="e", dialect=dialect, package_tests=True))
        context = {"ref": lambda name: text.identifier(dialect, name), "var": lambda *_: dialect, "target": {}}
        assert jinja2.Template(written["e_encoded.sql"]).render(context) == sql
        assert YAML().load(written["schema.yml"])["models"][0]["name"] == "e_encoded"

    assert successes(attempt, 8) >= (0.35 if dialect == "mysql" else 0.75)  # it has no emoji in names
