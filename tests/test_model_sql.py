"""A model's SQL: its values can be read off it, and on a column of any type it is right or it fails."""

import re
from datetime import date, datetime

import duckdb
import pyarrow as pa
import pytest

import sqlte
from sqlte.sql.dialects import DIALECTS
from tests.support import sample
from tests.support.engine import Engine
from tests.support.sample import assert_close
from tests.support.servers import EMBEDDED, started

FIRST, SECOND, PRIOR = 0.625, 0.125, 0.375
DAYS = [date(2024, 1, 1), date(2024, 1, 2)]

# The keys of a model, and a column that it scores.
MATCHED = [
    (["True", "False"], ("boolean", [True, False, None]), [FIRST, SECOND, PRIOR]),
    (["1.0", "NA"], ("integer", [1, None, 2]), [FIRST, SECOND, PRIOR]),
    (["02108", "7.50"], ("double", [2108.0, 7.5, 7.0]), [FIRST, SECOND, PRIOR]),
    (["412", "0413"], ("text", ["412.0", "0413", "0412"]), [FIRST, SECOND, PRIOR]),
    (["1", "1.0"], ("text", ["1", "1.0", "2"]), [FIRST, SECOND, PRIOR]),
    (["a", None], ("text", ["a", "N/A", "a "]), [FIRST, SECOND, PRIOR]),
    ([True, False], ("text", ["TRUE", "0", "NA"]), [FIRST, SECOND, PRIOR]),
    ([2**60, 2**60 + 1], ("integer", [2**60, 2**60 + 1, 2**60 + 2]), [FIRST, SECOND, PRIOR]),
    (DAYS, ("text", ["2024-01-01", "2024-01-02", None]), [FIRST, SECOND, PRIOR]),
    (["(0, 10]", "(10, 20]"], ("text", ["(0.0, 10.0]", "(10, 20]", "(0, 20]"]), [FIRST, SECOND, PRIOR]),
]
UNMATCHED = [
    (["yes", "no"], ("integer", [1])),
    (["412", "0412"], ("integer", [412])),
    ([1, 2], ("text", ["x"])),
    (["NA", "N/A"], ("text", ["a", None])),
    (["1", "1.0"], ("text", ["1.00"])),
]


def fitted(columns):
    keys = {name: pa.array(pair).take([0] * 4 + [1] * 4) for name, pair in columns.items()}
    return sqlte.Encoder("y", list(columns), smoothing=2).fit(pa.table(keys | {"y": [1, 1, 1, 0, 0, 0, 0, 0]}))


def scores(engine, model, columns):
    rows = len(next(iter(columns.values()))[1])
    table = engine.load(columns | {"row_id": ("integer", list(range(rows)))})
    return engine.database.arrow(model.sql(table, engine.dialect)).sort_by("row_id")


def test_a_column_of_another_type_finds_its_categories(engine):
    model = fitted({f"c{at}": keys for at, (keys, _, _) in enumerate(MATCHED)})
    got = scores(engine, model, {f"c{at}": column for at, (_, column, _) in enumerate(MATCHED)})
    assert_close(got, {f"c{at}_te": wanted for at, (_, _, wanted) in enumerate(MATCHED)})


def test_a_decimal_with_no_digit_before_its_point():
    rows = {"query": "SELECT CAST(UNNEST([0.1, -0.25, 0]) AS DECIMAL(2, 2)) AS c"}
    for keys in (["0.1", "-0.25"], ["0.10", "-.25"], [0.1, -0.25]):
        assert fitted({"c": keys}).apply(rows, duckdb.connect())["c_te"].to_pylist() == [FIRST, SECOND, PRIOR]
    assert fitted({"c": [0, 1]}).apply(rows, duckdb.connect())["c_te"].to_pylist() == [PRIOR, PRIOR, FIRST]


def test_what_apply_refuses_fails(engine):
    for keys, column in UNMATCHED if engine.name in EMBEDDED else UNMATCHED[:2]:
        with pytest.raises(sqlte.Error, match="sqlte: c: "):
            scores(engine, fitted({"c": keys}), {"c": column})


def test_a_large_mapping_is_a_table_of_values(engine):
    data = {"zip": [f"{code:05}" for code in range(150)] * 2, "g": ["a", "b", None] * 100, "y": [0, 1, 1, 1] * 75}
    new = {"zip": ["00007", "00149", "00150", None], "g": ["b", None, "a", "z"]}
    model = sqlte.Encoder("y", ["zip", {"columns": "zip", "parents": "g", "name": "nested"}]).fit(pa.table(data))
    got = scores(engine, model, {"zip": ("integer", [7, 149, 150, None]), "g": ("text", new["g"])})
    assert_close(got, sample.expected(model.settings, data, new))


def test_a_model_by_step_scores_each_row_as_of_its_time(engine):
    features = [{"columns": "d", "window": "2d"}, {"columns": "shown", "bins": [2], "method": "count"}]
    model = sqlte.Encoder("y", features, time="day", delay="1d", step="1d").fit(sample.frame())
    got = scores(engine, model, {name: sample.COLUMNS[name] for name in ("d", "shown", "day")})
    assert_close(got, sample.expected(model.settings))


@pytest.mark.parametrize("timing", [{}, {"time": "t", "delay": 0, "step": 1}], ids=["values", "by step"])
def test_more_features_than_one_select_can_join(engine, timing):
    if not 0 < (most := DIALECTS[engine.dialect].max_joins) <= 25:
        pytest.skip("it takes too many features to reach this engine's limit")
    columns = {f"c{at}": [at, 1, None, at] for at in range(most + 2)}
    data = columns | {"t": [1, 2, 3, 4], "y": [1, 0, 0, 1]}
    model = sqlte.Encoder("y", list(columns), **timing).fit(pa.table(data))
    got = scores(engine, model, {name: ("integer", values) for name, values in data.items()})
    assert_close(got, sample.expected(model.settings, data, data))


def test_one_total_fails_on_earlier_rows(engine):
    model = sqlte.Encoder("y", "g", time="day", delay=0).fit(sample.frame())
    later = {"g": ("text", ["north"]), "day": ("date", [date(2024, 3, 15)])}
    assert_close(scores(engine, model, later), sample.expected(model.settings, new={"g": ["north"]}))
    with pytest.raises(sqlte.Error, match="would see its future"):
        scores(engine, model, later | {"day": ("date", [date(2024, 3, 13)])})


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_scorecard_can_be_read_off_its_sql(dialect):
    model = sqlte.Encoder("y", ["g", {"columns": "tick", "bins": [4]}], method="woe").fit(sample.frame())
    sql = model.sql("applicants", dialect)
    assert "SUM(" not in sql and f"{DIALECTS[dialect].ln}(" not in sql
    assert ("JOIN" in sql) == DIALECTS[dialect].padded
    for feature in model.spec.features:
        for category, _, woe, *_ in (row.values() for row in model.mapping(feature.name).to_pylist()):
            [written] = re.findall(rf"'{category or 'NULL'}'(?: THEN| AS \w+,|,) (-?[\d.]+e-?\d+)", sql)
            assert float(written) == pytest.approx(woe)


def computing(expr, c, d=(0, 0)):
    keys = {name: pa.array(pair).take([0] * 4 + [1] * 4) for name, pair in {"c": c, "d": d}.items()}
    encoder = sqlte.Encoder("y", [{"columns": {"expr": expr}, "name": "e_te"}], smoothing=2)
    return encoder.fit(pa.table(keys | {"y": [1, 1, 1, 0, 0, 0, 0, 0]}))


def applied(engine, model, columns):
    result = model.apply(engine.load(columns), **engine.on)
    return sorted((result if isinstance(result, pa.Table) else result.toArrow())["e_te"].to_pylist())


def test_an_expression_reads_a_table_as_in_training(engine):
    numbers, texts = ("integer", [9, 9]), ("text", ["10", "8"])
    assert applied(engine, computing("c // 10", [412, 7]), {"c": ("double", [412.0, None])}) == [PRIOR, FIRST]
    assert applied(engine, computing("c // 10", [412.0, 7.0]), {"c": ("integer", [412, 7])}) == [SECOND, FIRST]
    assert applied(engine, computing("c > d", [2, 0], [1, 1]), {"c": texts, "d": ("text", ["9", "7"])}) == [FIRST] * 2
    as_text = computing("c > d", ["9", "a"], ["10", "b"])
    assert applied(engine, as_text, {"c": numbers, "d": ("integer", [8, 9])}) == [SECOND, FIRST]
    with pytest.raises(sqlte.Error, match="depends on its columns' types"):
        applied(engine, as_text, {"c": numbers, "d": ("integer", [8, 10])})
    by_day = computing("day(c)", [datetime(2024, 1, 1, 5), datetime(2024, 1, 2)])
    assert applied(engine, by_day, {"c": ("date", DAYS)}) == [SECOND, FIRST]
    by_day = computing("day(c)", DAYS)
    assert applied(engine, by_day, {"c": ("timestamp", [datetime(2024, 1, 1, 5), datetime(2024, 1, 2)])}) == [
        SECOND,
        FIRST,
    ]


def test_printed_sql_fails_where_a_type_would_change_an_expression(engine):
    as_text = computing("c > d", ["9", "a"], ["10", "b"])
    assert scores(engine, as_text, {"c": ("text", ["9"]), "d": ("text", ["10"])})["e_te"].to_pylist() == [FIRST]
    joined = computing("c || 'x'", [412, 7])
    assert scores(engine, joined, {"c": ("integer", [412])})["e_te"].to_pylist() == [FIRST]
    for model, columns in [
        (as_text, {"c": ("integer", [9]), "d": ("integer", [10])}),
        (computing("c > d", [2, 0], [1, 1]), {"c": ("text", ["9"]), "d": ("text", ["10"])}),
        (computing("c // 10", [412, 7]), {"c": ("double", [412.0])}),
        (computing("c // 10", [412.0, 7.0]), {"c": ("integer", [412])}),
        (joined, {"c": ("double", [412.0])}),
        (computing("c || 'x'", [412.0, 7.0]), {"c": ("integer", [412])}),
    ]:
        with pytest.raises(sqlte.Error):
            scores(engine, model, columns)


def test_a_model_of_times_that_sqlite_keeps_as_text_scores_a_frame():
    with started("sqlite") as connection:
        table = Engine("sqlite", connection).load({"c": ("date", DAYS), "y": ("integer", [1, 0])})
        model = sqlte.Encoder("y", [{"expr": "day(c)", "name": "e"}], smoothing=0).fit(table, connection=connection)
    assert model.apply(pa.table({"c": DAYS})).column(1).to_pylist() == [1, 0]
