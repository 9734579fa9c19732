"""One table of typed columns with gaps, fitted by one route and scored by another. All agree, or refuse."""

import itertools
import json
import random
from datetime import date

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlte
from sqlte.run.sources.frame import LARGE
from sqlte.sql import text
from tests.support import sample
from tests.support.sample import assert_close
from tests.support.servers import EMBEDDED

# Each column's kind, the values that train, and values that only new rows have.
POOLS = {
    "word": ("text", ["a", "A", "a ", "é", "o'\\", "x,y"], ["b", "a  "]),
    "digits": ("text", ["7", "12", "K1"], ["8", "K2"]),
    "whole": ("integer", [-3, 0, 7, 1234567, 1234568], [8, -7]),
    "share": ("double", [0.0, 0.1, 1.0, 2.5, 1 / 4096, 1e-7], [0.2, 3.0]),
    "single": ("real", [0.1, 0.2, 3.0], [0.3]),
    "flag": ("boolean", [True, False], []),
    "day": ("date", [date(2024, 2, 29), date(1999, 12, 31)], [date(2024, 3, 1)]),
    "code": ("text", ["0412", "412", "007"], ["0413", "00412"]),
    "id": ("integer", [2**60 + 1, 2**61 + 1, 5], [2**62 + 1]),
}
# Some routes lose part of the last two, and must then refuse. No route has an excuse for the others.
LOSSY = ["code", "id"]
SAFE = [name for name in POOLS if name not in LOSSY]
FEATURE_SETS = [[*SAFE, ["whole", "flag"], {"columns": "word", "parents": "whole", "name": "nested"}], ["code"], ["id"]]


def drawn(rows, unseen):
    rng, columns = random.Random(rows), {"row_id": ("integer", list(range(rows)))}
    for name, (kind, known, new) in POOLS.items():
        values = list(itertools.islice(itertools.cycle([*known, None, *(new if unseen else [])]), rows))
        columns[name] = kind, rng.sample(values, rows)
    return columns | {"y": ("double", [None if unseen else rng.randrange(100) / 8 for _ in range(rows)])}


TRAIN, NEW = drawn(40, unseen=False), drawn(12, unseen=True)


def lists(columns):
    return {name: values for name, (_, values) in columns.items()}


def arrow(columns):
    types = {"real": pa.float32(), "double": pa.float64()}
    return pa.table({name: pa.array(values, types.get(kind)) for name, (kind, values) in columns.items()})


def forms(columns, folder):
    table = arrow(columns)
    pq.write_table(table, folder / "rows.parquet")
    duckdb.from_arrow(table).write_csv(str(folder / "rows.csv"))
    table.to_pandas().to_csv(folder / "pandas.csv", index=False, na_rep="NA")
    unlabelled = table.set_column(len(columns) - 1, "y", pa.nulls(len(table), pa.float64()))
    return {
        "arrow": table,
        "large frame": pa.concat_tables([table, unlabelled.take([row % len(table) for row in range(LARGE)])]),
        "pandas": table.to_pandas(),
        "polars": pl.from_arrow(table),
        "parquet": str(folder / "rows.parquet"),
        "csv": str(folder / "rows.csv"),
        "csv from pandas": str(folder / "pandas.csv"),
        "pandas from csv": pd.read_csv(folder / "rows.csv", dtype={"code": str}),
    }


ROUTES = ["arrow", "large frame", "pandas", "polars", "parquet", "csv", "csv from pandas", "pandas from csv"]


@pytest.fixture(scope="session")
def training(tmp_path_factory):
    return forms(TRAIN, tmp_path_factory.mktemp("train"))


@pytest.fixture(scope="session")
def scored(tmp_path_factory):
    return forms(NEW, tmp_path_factory.mktemp("new"))


@pytest.fixture(scope="session")
def models(training):
    return {route: [sqlte.Encoder("y", each).fit(training[route]) for each in FEATURE_SETS] for route in ROUTES}


def agrees(model, score):
    """Whether the scores are the reference's. False for a refusal, which only a lossy column may get."""
    wanted = sample.expected(model.settings, lists(TRAIN), lists(NEW))
    try:
        got = score(model)
    except sqlte.Error:
        if model.settings["features"][0] not in LOSSY:
            raise
        return False
    assert_close(got, wanted)
    return True


def as_lists(frame):
    return pa.table(frame[: len(NEW["y"][1])]).to_pydict()


@pytest.mark.parametrize("route", ROUTES)
def test_a_model_scores_every_form(route, models, scored):
    forms_scored = ROUTES if route == "csv" else [name for name in ROUTES if name != "large frame"]
    outcomes = [
        agrees(model, lambda model, name=name: as_lists(model.apply(scored[name])))
        for name in forms_scored
        for model in models[route]
    ]
    assert sum(outcomes) >= 2 * len(forms_scored) + 3


@pytest.mark.parametrize("route", ROUTES)
def test_lookup_takes_the_rows_of_every_form(route, models, scored):
    as_text = duckdb.read_csv(scored["csv"], all_varchar=True).to_arrow_table().to_pylist()
    typed = pa.table(lists(NEW)).to_pylist()
    frame = scored["pandas"]
    of_pandas = [{name: frame[name].iloc[row] for name in frame} for row in frame.index]
    for rows in (typed, as_text, of_pandas):
        for model in models[route]:
            agrees(model, lambda model, rows=rows: pa.Table.from_pylist(list(map(model.lookup, rows))).to_pydict())


@pytest.mark.parametrize("route", ["arrow", "csv", "pandas from csv"])
def test_a_row_scores_alone_as_in_a_batch(route, models, scored, tmp_path):
    model = models[route][0]
    together = as_lists(model.apply(scored["arrow"]))
    for row in range(0, len(NEW["y"][1]), 3):
        scored["pandas"][row : row + 1].to_csv(tmp_path / "one.csv", index=False)
        for alone in (scored["pandas"][row : row + 1], str(tmp_path / "one.csv")):
            assert_close(as_lists(model.apply(alone)), {name: [together[name][row]] for name in model.spec.outputs()})


@pytest.mark.parametrize(("first", "second"), list(zip(ROUTES, ROUTES[3:] + ROUTES[:3], strict=True)))
def test_an_update_in_another_form_adds_to_the_same_categories(first, second, training):
    model = sqlte.Encoder("y", FEATURE_SETS[0]).fit(training[first]).update(training[second], "again")
    twice = {name: values * 2 for name, values in lists(TRAIN).items()}
    assert_close(model.apply(arrow(NEW)), sample.expected(model.settings, twice, lists(NEW)))


@pytest.mark.parametrize("route", ["arrow", "pandas", "parquet"])
def test_an_export_holds_each_category_once_as_json_would_spell_it(route, models, tmp_path):
    model = models[route][0]
    wanted = sample.expected(model.settings, lists(TRAIN), lists(TRAIN))
    for name in SAFE:
        model.export(tmp_path / "mapping.json", f"{name}_te")
        rows = json.loads((tmp_path / "mapping.json").read_text())
        exported = {row[name]: row[f"{name}_te"] for row in rows}
        keys = json.loads(json.dumps(TRAIN[name][1], default=str))
        assert len(rows) == len(set(keys))
        assert [exported[key] for key in keys] == pytest.approx(wanted[f"{name}_te"])


@pytest.mark.parametrize(("first", "second"), list(zip(ROUTES, ROUTES[5:] + ROUTES[:5], strict=True)))
def test_rows_are_scored_from_training_rows_in_another_form(first, second, models, training, scored):
    def score(model):
        return as_lists(sqlte.Encoder(**model.settings).apply(scored[second], train=training[first]).run())

    assert sum(agrees(model, score) for model in models["arrow"]) >= 1


def in_order(result):
    return pa.table(result).sort_by("row_id").to_pydict()


@pytest.fixture(scope="session")
def new_table(engine):
    return engine.load(NEW)


@pytest.mark.parametrize("route", ["arrow", "csv from pandas"])
def test_the_sql_of_a_model_scores_an_engines_table(route, engine, new_table, models):
    def score(model):
        return in_order(engine.database.arrow(model.sql(new_table, engine.dialect)))

    assert [agrees(model, score) for model in models[route][:2]] == [True, True]


def test_a_model_of_an_engines_table_scores_a_file(engine, new_table, scored):
    table = text.identifier(engine.dialect, engine.load(TRAIN))
    features = [*FEATURE_SETS[0], *LOSSY] if engine.name in EMBEDDED else ["single", ["flag", "day"], "code"]
    first, second = ({"query": f"SELECT * FROM {table} WHERE row_id {rows} 20"} for rows in ("<", ">="))
    model = sqlte.Encoder("y", features).fit(first, **engine.on).update(second, **engine.on)
    wanted = sample.expected(model.settings, lists(TRAIN), lists(NEW))
    assert_close(model.apply(scored["csv"]), wanted)
    assert_close(in_order(engine.database.collected(model.apply(new_table, **engine.on))), wanted)
    with pytest.raises(sqlte.Error, match="already in the model"):
        model.update(second, **engine.on)
