"""Every setting, in every command and interface, changes the result, is refused, or is one that the command skips."""

import json
import random
import re
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import sqlte
from sqlte.cli.app import cli
from sqlte.spec.table import OF_A_FEATURE, SETTINGS, TOP_LEVEL

# One spec serves all commands, so each skips what is meant for the others.
FOLDS = {"holdout", "fold", "key", "key_type", "folds", "seed"}
SKIPS = {
    "encode": {"as_of"},  # it is for new rows
    "tune": {"as_of", "smoothing"},  # the grid takes its place
    **dict.fromkeys(("mapping", "apply", "fit"), FOLDS),  # they use all training rows
    "dbt": set(),
}
REFUSES = {"tune": {"holdout"}}

PLAIN = {"target": "y", "features": [{"columns": "c"}]}
KEYED = PLAIN | {"key": "id"}
TIMED = PLAIN | {"time": "t", "delay": 0}
STEPPED = TIMED | {"step": 2}
# For each setting: settings to start from, and a value that should give something else.
CHANGES = {
    "target": (KEYED, "z"),
    "features": (KEYED, ["g"]),
    "positive": (KEYED | {"target": "g", "positive": 1}, 2),
    "classes": (KEYED, [0, 1]),
    "method": (KEYED, "woe"),
    "smoothing": (KEYED, 7),
    "prior": (KEYED, 0.9),
    "weight": (KEYED, "n"),
    "trials": (KEYED, "n"),
    "train_where": (KEYED, "t < 9"),
    "holdout": (KEYED, "loo"),
    "fold": (PLAIN | {"fold": "n"}, "g"),
    "key": (KEYED, "t"),
    "key_type": (KEYED, "integer"),
    "folds": (KEYED, 3),
    "seed": (KEYED, 1),
    "time": (STEPPED, "k"),
    "known_at": (STEPPED, "k"),
    "delay": (STEPPED | {"window": 4}, 3),
    "window": (STEPPED, 4),
    "half_life": (STEPPED, 4),
    "step": (STEPPED | {"window": 4}, 4),
    "as_of": (STEPPED, 6),
    "columns": (KEYED, "g"),
    "expr": (KEYED | {"features": [{"expr": "c % 2", "name": "f"}]}, "c % 3"),
    "parents": (KEYED, ["g"]),
    "bins": (KEYED, [2]),
    "name": (KEYED, "other"),
}


def rows(seed):
    rng, count = random.Random(seed), 80
    sizes = {"c": (0, 4), "g": (0, 2), "y": (0, 1), "z": (0, 1), "n": (1, 3), "t": (0, 13), "k": (0, 15)}
    return pa.table(
        {"id": range(count)} | {name: [rng.randint(*ends) for _ in range(count)] for name, ends in sizes.items()}
    )


TRAIN, NEW = rows(1), rows(2)


def changed(name, in_feature):
    start, value = CHANGES[name]
    if in_feature:
        return start | {"features": [start["features"][0] | {name: value}]}
    return (PLAIN if name == "holdout" else start) | {name: value}


def table(result):
    """Its rows in any order, less rounding error."""
    cells = [[round(v, 9) if isinstance(v, float) else v for v in row.values()] for row in result.to_pylist()]
    return result.column_names, sorted(map(repr, cells))


def uncommented(sql):
    return re.sub(r"(--|#).*", "", sql)


def on_duckdb(run):
    with duckdb.connect() as connection:
        for name, data in {"train": TRAIN, "new": NEW}.items():
            connection.from_arrow(data).create(name)
        return table(run(connection))


def from_store(encoder, connection):
    store = encoder.store("sums")
    store.fit("train").run(connection)
    return store.apply("new").run(connection)


PYTHON = {
    "encode": lambda e: table(e.encode(TRAIN).run()),
    "mapping": lambda e: table(e.mapping(TRAIN).run()),
    "apply": lambda e: table(e.apply(NEW, train=TRAIN).run()),
    "apply on a connection": lambda e: on_duckdb(e.apply("new", train="train").run),
    "tune": lambda e: table(e.tune(TRAIN, [1]).run()),
    "fit": lambda e: table(e.fit(TRAIN).apply(NEW)),
    "fit and update": lambda e: table(e.fit(TRAIN).update(NEW).mapping()),
    "fit a store": lambda e: on_duckdb(lambda connection: from_store(e, connection)),
}
COMMAND_LINES = {
    "encode": ["encode train.parquet {} -o out.parquet"],
    "mapping": ["mapping train.parquet {} -o out.parquet"],
    "apply": ["apply new.parquet --train train.parquet {} -o out.parquet"],
    "tune": ["tune train.parquet {} --grid 1 -o out.parquet"],
    "fit": ["fit train.parquet {} -o model.duckdb", "apply new.parquet --model model.duckdb -o out.parquet"],
    "encode in SQL": ["sql encode train {}"],
    "mapping in SQL": ["sql mapping train {}"],
    "apply in SQL": ["sql apply new --train train {}"],
    "tune in SQL": ["sql tune train {} --grid 1"],
    "dbt": ["dbt --ref train --score new --dialect duckdb -o models {}"],
}


def flags(settings):
    """Flags where they can say it, and else a spec file."""
    [feature] = settings["features"]
    if not isinstance(feature, str) and set(feature) != {"columns"}:
        Path("spec.yml").write_text(json.dumps(settings))
        return ["--spec=spec.yml"]
    given = settings | {"features": feature if isinstance(feature, str) else feature["columns"]}
    written = {name: ",".join(map(str, v)) if isinstance(v, list) else v for name, v in given.items()}
    return [f"--{name.replace('_', '-')}={value}" for name, value in written.items()]


def command_line(lines, settings):
    Path("out.parquet").unlink(missing_ok=True)
    for line in lines:
        words = [word for each in line.split() for word in (flags(settings) if each == "{}" else [each])]
        result = CliRunner().invoke(cli, words, catch_exceptions=False)
        if result.exit_code:
            raise sqlte.Error(result.stderr)
    if Path("out.parquet").exists():
        return table(pq.read_table("out.parquet"))
    return uncommented(result.stdout + "".join(path.read_text() for path in sorted(Path().glob("models/*.sql"))))


def assert_none_is_ignored(command, run):
    cases = [(name, False) for name in TOP_LEVEL] + [(name, True) for name in OF_A_FEATURE]
    starts = {repr(start): start for start, _ in CHANGES.values()}
    before = {key: run(start) for key, start in starts.items()}
    ignored, refused = set(), {}
    for name, in_feature in cases:
        try:
            if run(changed(name, in_feature)) == before[repr(CHANGES[name][0])]:
                ignored.add(name)
        except sqlte.Error as error:
            refused[name] = str(error)
    assert (ignored, set(refused)) == (SKIPS[command], REFUSES.get(command, set())), refused


def test_every_setting_is_tried():
    assert set(CHANGES) == set(SETTINGS)


@pytest.mark.parametrize("route", PYTHON)
def test_python(route):
    assert_none_is_ignored(route.split()[0], lambda settings: PYTHON[route](sqlte.Encoder(**settings)))


@pytest.mark.parametrize("route", COMMAND_LINES)
def test_the_command_line(route, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pq.write_table(TRAIN, "train.parquet")
    pq.write_table(NEW, "new.parquet")
    assert_none_is_ignored(route.split()[0], lambda settings: command_line(COMMAND_LINES[route], settings))
