"""Every setting, in every command and interface, changes the result, is refused, or is one that the command skips."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import sqlte
from sqlte import reference
from sqlte.cli.app import cli
from sqlte.spec.table import OF_A_FEATURE, SETTINGS, TOP_LEVEL

# One spec serves all commands, so each skips what is meant for the others.
FOLDS = {"holdout", "fold", "key", "key_type", "folds", "seed"}
SKIPS = {
    "encode": {"as_of"},  # it is for new rows
    "tune": {"as_of", "smoothing"},  # the grid takes its place
    **dict.fromkeys(("mapping", "apply", "fit", "update", "drop"), FOLDS),  # they use all training rows
    "check": {"as_of"},  # it checks encode
    "suggest": {"as_of"},  # it only goes into the spec
    "dbt": set(),
}
REFUSES = {"tune": {"holdout"}, "suggest": {"features", "holdout"}}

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
CASES = [(name, False) for name in TOP_LEVEL] + [(name, True) for name in OF_A_FEATURE]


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


def changed_store(encoder, connection, drop):
    store = encoder.store("sums")
    store.fit("train").run(connection)
    store.update("new", batch="late").run(connection)
    if drop:
        store.drop("fit").run(connection)
    return store.apply("new").run(connection)


PYTHON = {
    "encode": lambda e: table(e.encode(TRAIN).run()),
    "mapping": lambda e: table(e.mapping(TRAIN).run()),
    "apply": lambda e: table(e.apply(NEW, train=TRAIN).run()),
    "apply on a connection": lambda e: on_duckdb(e.apply("new", train="train").run),
    "tune": lambda e: table(e.tune(TRAIN, [1]).run()),
    "fit": lambda e: table(e.fit(TRAIN).apply(NEW)),
    "update": lambda e: table(e.fit(TRAIN).update(NEW).mapping()),
    "drop": lambda e: table(e.fit(TRAIN, "first").update(NEW).drop("first").mapping()),
    "update a store": lambda e: on_duckdb(lambda connection: changed_store(e, connection, drop=False)),
    "drop from a store": lambda e: on_duckdb(lambda connection: changed_store(e, connection, drop=True)),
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


def assert_none_is_ignored(command, run, cases=CASES):
    starts = {repr(CHANGES[name][0]): CHANGES[name][0] for name, _ in cases}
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


def test_check(tmp_path, monkeypatch):
    """Its report is the same whenever it passes, so this looks at the values that it holds the engine to."""
    monkeypatch.chdir(tmp_path)
    pq.write_table(TRAIN, "train.parquet")
    seen, encode = [], reference.encode
    monkeypatch.setattr(reference, "encode", lambda spec, data: seen.append(encode(spec, data)) or seen[-1])

    def wanted(settings):
        seen.clear()
        command_line(["check train.parquet {}"], settings)
        return table(pa.table(seen[0]))

    assert_none_is_ignored("check", wanted)


@pytest.mark.parametrize("command", ["update", "drop"])
def test_a_change_of_a_model_takes_no_setting(command):
    names = {option.name for option in cli.commands[command].params}
    assert not names & {"spec", *SETTINGS}


@pytest.mark.parametrize("change", ["sql update new --batch late", "sql drop --batch fit"])
def test_a_change_of_a_store_under_other_settings(change, tmp_path, monkeypatch):
    """It is refused, or the settings are those that the sums leave free and it leaves what the right ones do."""
    monkeypatch.chdir(tmp_path)

    def sums(fitted, settings):
        def run(connection):
            store = sqlte.Encoder(**fitted).store("s")
            store.fit("train").run(connection)
            store.update("new", batch="other").run(connection)
            result = CliRunner().invoke(cli, [*change.split(), "--model=s", *flags(settings)])
            assert result.exit_code == 0, result.stderr
            connection.execute(result.stdout)
            return connection.table(store.tables[0]).to_arrow_table()

        return on_duckdb(run)

    taken = set()
    for name, in_feature in CASES:
        start = CHANGES[name][0]
        with suppress(duckdb.Error):
            assert sums(start, changed(name, in_feature)) == sums(start, start), name
            taken.add(name)
    assert taken == FOLDS | {"smoothing", "prior", "window", "half_life", "as_of"}


def test_suggest():
    """What it finds, and the settings of the spec that it writes, are judged apart."""
    rng = random.Random(3)
    data = pa.concat_tables(map(rows, range(3))).to_pydict() | {"id": list(range(240))}
    data |= {name: [int(rng.random() < c / 4) for c in data["c"]] for name in "yz"}
    data["g"] = [min(2, (c + rng.randrange(3)) // 2) for c in data["c"]]

    def found(settings):
        given = {name: value for name, value in settings.items() if name != "features" or value != PLAIN["features"]}
        suggestion = sqlte.suggest(pa.table(data), columns=["c"], max_features=1, **given)
        assert all(name in suggestion.to_yaml() for name in given if name not in ("window", "half_life"))
        return round(suggestion.ranking.chosen[0].gain, 9), suggestion.spec.labels

    assert_none_is_ignored("suggest", found, [(name, False) for name in TOP_LEVEL])
