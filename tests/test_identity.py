"""The dialects' primitives, on every engine: one identity for a category, one instant for a time."""

import hashlib
import math
import string
import time
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction

import pytest

import sqlte
from sqlte.sql import text
from sqlte.sql.dialects import DIALECTS

EPOCH = datetime(1970, 1, 1)
# On a clock in New York, the two in November are both 01:30, and the one in March does not exist.
TIMES = [
    datetime(1969, 12, 31, 23, 59, 59, 250000),
    datetime(2024, 3, 10, 2, 30),
    datetime(2024, 3, 10, 3, 10, 0, 1),
    datetime(2024, 11, 3, 5, 30),
    datetime(2024, 11, 3, 6, 30),
    datetime(2024, 11, 4),
]
# Each column's kind, and its values as written, which is also their spelling unless one follows.
NUMBERS = {
    "whole": ("integer", ["0", "1", "100", "-7", "1234567", "9007199254740993"]),
    "double": ("double", [("-0.0", "0"), "0", ("1.0", "1"), "9.9", "100000000000000", "0.30000000000000004"]),
    "single": ("real", ["0.1", "1234567", "1234568", "0.1234567", ("-0.0", "0"), "9.9"]),
    "cents": ("cents", [("9.90", "9.9"), ("0.00", "0"), "100", "-7", "0.1", "9007199254740993"]),
    "scaled": ("decimal", ["1", ("1.0", "1"), ("1.00", "1"), "9.9", "0.1234567", "0"]),
    "truth": ("boolean", [("true", "1"), ("false", "0")] * 3),
}
TEXTS = {"blind": ["a", "A", "a ", "á", "", "true"], "digits": ["0412", "412", "1.0", "1", "9.90", "-0"]}
SPELLINGS = {
    name: [each[-1] if isinstance(each, tuple) else each for each in values] for name, (_, values) in NUMBERS.items()
}
SPELLINGS |= TEXTS | {"day": [str(each.date()) for each in TIMES]}


@pytest.fixture(scope="session")
def table(engine):
    """Six rows, and one of NULLs."""
    columns = {
        name: (kind, [each[0] if isinstance(each, tuple) else each for each in values])
        for name, (kind, values) in NUMBERS.items()
    }
    columns |= {"blind": ("blind", TEXTS["blind"]), "digits": ("text", TEXTS["digits"])}
    columns |= {"day": ("date", [each.date() for each in TIMES]), "naive": ("timestamp", TIMES)}
    columns |= {"zoned": ("zoned", [each.replace(tzinfo=UTC) for each in TIMES])}
    padded = {f"c_{name}": (kind, [*values, None]) for name, (kind, values) in columns.items()}
    return engine.load({"id": ("integer", list(range(7))), **padded})


def select(engine, table, expressions):
    """Each expression's values, by its name."""
    listed = ", ".join(f"{sql} AS r{position}" for position, sql in enumerate(expressions.values()))
    rows = engine.rows(f"SELECT {listed} FROM {table} AS t ORDER BY t.id")
    columns = [
        [cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell for cell in each]
        for each in zip(*rows, strict=True)
    ]
    return dict(zip(expressions, columns, strict=True))


def each_column(template, names, *arguments):
    return {name: template.format(f"t.c_{name}", *arguments) for name in names}


def microseconds(value):
    return (value - EPOCH) // timedelta(microseconds=1)


@contextmanager
def in_new_york(engine):
    d = engine.database.dialect
    if not d.utc_session:
        yield
        return
    query, statement, _ = d.utc_session
    before = engine.rows(query)[0][0]
    zone = "-05:00" if engine.dialect == "mysql" else "America/New_York"  # it comes without names of zones
    engine.execute(statement.format(f"'{zone}'"))
    try:
        assert engine.rows(query)[0][0] == zone
        yield
    finally:
        engine.execute(statement.format(f"'{before}'"))


@pytest.fixture
def table_name(engine, table):
    return text.identifier(engine.dialect, table)


def test_values_have_one_spelling(engine, table_name):
    found = select(engine, table_name, each_column(engine.database.dialect.spelling, SPELLINGS))
    assert found == {name: [*values, None] for name, values in SPELLINGS.items()}


def test_bytes_are_categories_too(engine, table_name):
    d = engine.database.dialect
    as_bytes = {"mysql": "CAST({} AS BINARY)", "postgres": "CONVERT_TO({}, 'UTF8')", "duckdb": "ENCODE({})"}
    column = as_bytes.get(engine.dialect, "{}").format("t.c_digits")
    assert len(set(select(engine, table_name, {"key": d.key.format(column)})["key"])) == 7


def test_text_spells_a_number_or_none(engine, table_name):
    spelled = {"-1.50": -1.5, "5e-01": 0.5, "7.0": 7} | dict.fromkeys(["", " 1", "1a", "NaN", "0x1", "1 2", "."])
    template = engine.database.dialect.spelled_number
    literals = {each: template.format(text.string_literal(engine.dialect, each)) for each in spelled}
    found = select(engine, table_name, literals | each_column(template, TEXTS))
    assert {each: found[each][0] for each in spelled} == spelled
    assert (found["blind"], found["digits"]) == ([None] * 7, [None, 412, 1, 1, 9.9, 0, None])


def test_a_key_hashes_as_its_spelling(engine, table_name):
    d = engine.database.dialect
    found = select(engine, table_name, each_column(d.sha256, SPELLINGS, 42))
    for name, values in SPELLINGS.items():
        assert found[name] == [*(int(hashlib.sha256(f"42:{v}".encode()).hexdigest()[:8], 16) for v in values), None]
    whole = select(engine, table_name, each_column(d.whole, ["cents"]))["cents"]
    assert [whole[row] for row in (1, 2, 3, 5, 6)] == [0, 100, -7, 2**53 + 1, None]


@pytest.mark.parametrize("own", [False, True])
def test_keys_group_equal_values_only(engine, table_name, own):
    d = engine.database.dialect
    expected = SPELLINGS | {"naive": TIMES, "zoned": TIMES}
    keys = ", ".join(f"{sql} AS k_{name}" for name, sql in each_column((own and d.own_key) or d.key, expected).items())
    firsts = {name: f"MIN(t.id) OVER (PARTITION BY t.k_{name})" for name in expected}
    with in_new_york(engine):
        found = select(engine, f"(SELECT t.id AS id, {keys} FROM {table_name} AS t)", firsts)
    assert found == {name: [*map(values.index, values), 6] for name, values in expected.items()}


def test_keys_of_one_kind_meet_by_value(engine, table_name):
    d = engine.database.dialect
    kinds = {name: set(found[:6]) for name, found in select(engine, table_name, each_column(d.kind, SPELLINGS)).items()}
    assert {name for name, kind in kinds.items() if kind == {"text"}} - {"day"} == set(TEXTS)
    assert all(len(kind) == 1 for kind in kinds.values())
    pairs = [(a, b) for a in SPELLINGS for b in SPELLINGS if a <= b and kinds[a] == kinds[b]]
    assert {("double", "whole"), ("cents", "scaled"), ("truth", "whole"), ("blind", "digits")} <= set(pairs)
    keys = ", ".join(f"{sql} AS k_{name}" for name, sql in each_column(d.key, SPELLINGS).items())
    step = f"(SELECT t.id AS id, {keys} FROM {table_name} AS t)"
    tests = ", ".join(f"CASE WHEN {d.same.format(f'a.k_{a}', f'b.k_{b}')} THEN 1 ELSE 0 END" for a, b in pairs)
    rows = engine.rows(f"SELECT a.id, b.id, {tests} FROM {step} AS a CROSS JOIN {step} AS b")
    for position, (a, b) in enumerate(pairs, 2):
        left, right = [*SPELLINGS[a], None], [*SPELLINGS[b], None]
        expected = {(i, j) for i in range(7) for j in range(7) if left[i] == right[j]}
        assert {(row[0], row[1]) for row in rows if row[position]} == expected, (a, b)


@pytest.mark.parametrize("name", ["double", "blind"])
def test_a_mapping_has_one_row_for_each_category(engine, table, name):
    sql = sqlte.Encoder("id", [f"c_{name}"]).mapping(table).sql(engine.dialect)
    sizes = [*map(SPELLINGS[name].count, set(SPELLINGS[name])), 1]
    assert sorted(row[1] for row in engine.rows(sql)) == sorted(sizes)


def test_rows_find_their_categories_in_another_table(engine, table_name):
    def side(**columns):
        listed = ", ".join(f"s.c_{name} AS {alias}" for alias, name in columns.items())
        return {"query": f"SELECT s.id AS id, {listed} FROM {table_name} AS s WHERE s.id >= 0"}

    encoder, train = sqlte.Encoder("id", ["a", "b"], smoothing=0), side(a="scaled", b="blind")
    rows = sorted(engine.rows(encoder.apply(side(a="double", b="blind"), train=train).sql(engine.dialect)))
    assert [row[3] for row in rows] == [5, 5, 1, 3, 3, 3, 6]  # the mean id of equal values, or the prior, 3
    assert [row[4] for row in rows] == list(range(7))
    with pytest.raises(sqlte.Error, match="differs in type"):
        engine.rows(encoder.apply(side(a="digits", b="blind"), train=train).sql(engine.dialect))


def test_a_double_does_not_stand_for_two_integers(engine):
    train = engine.load({"c": ("integer", [2**53, 2**53 + 1]), "y": ("integer", [1, 0])})
    rows = engine.load({"c": ("double", [2.0**53])})
    sql = sqlte.Encoder("y", ["c"], smoothing=0).apply(rows, train=train).sql(engine.dialect)
    if engine.database.dialect.rounding:
        with pytest.raises(sqlte.Error, match="differs in type"):
            engine.rows(sql)
    else:
        assert [row[1] for row in engine.rows(sql)] == [1]


def test_a_time_is_one_instant_in_any_zone(engine, table_name):
    d = engine.database.dialect
    instants = each_column(d.microseconds, ["day", "naive", "zoned"])
    extra = {"now": d.now, "back": d.microseconds.format(d.from_microseconds.format(instants["naive"]))}
    extra |= {f"line {name}": sql for name, sql in each_column(d.timeline, ["day", "naive", "zoned", "scaled"]).items()}
    with in_new_york(engine):
        if engine.dialect == "mysql":  # it cannot tell which of its two types it has
            with pytest.raises(Exception, match="time_zone"):
                select(engine, table_name, instants)
            engine.execute(d.utc_session[1].format(f"'{d.utc_session[2]}'"))
        found = select(engine, table_name, instants | extra)
    exact = [*map(microseconds, TIMES), None]
    assert (found["naive"], found["zoned"], found["back"]) == (exact, exact, exact)
    assert found["day"] == [*(microseconds(datetime(each.year, each.month, each.day)) for each in TIMES), None]
    assert [found[f"line {name}"] for name in instants] == [found[name] for name in instants]
    assert found["line scaled"] == [*map(float, SPELLINGS["scaled"]), None]
    assert len(set(found["now"])) == 1
    assert abs(found["now"][0] / 1e6 - time.time()) < 600


def test_moments_keep_their_order(engine, table_name):
    d = engine.database.dialect
    names = ["naive", "zoned", "day", "whole", "single"]
    ranks = {name: f"RANK() OVER (ORDER BY {sql})" for name, sql in each_column(d.moment, names).items()}
    found = select(engine, f"(SELECT * FROM {table_name} AS s WHERE s.id < 6)", ranks)
    values = {"naive": TIMES, "zoned": TIMES, "day": [date.fromisoformat(each) for each in SPELLINGS["day"]]}
    values |= {name: list(map(float, SPELLINGS[name])) for name in ("whole", "single")}
    for name, column in found.items():
        truth = values[name]
        assert [sorted(column).index(each) for each in column] == [sorted(truth).index(each) for each in truth], name


def test_text_is_no_time(engine, table_name):
    with pytest.raises(Exception, match=r"time holds text|ISO text|text - unknown"):
        select(engine, table_name, each_column(engine.database.dialect.moment, ["digits"]))


def test_division_rounds_down(engine, table_name):
    d = engine.database.dialect
    cases = [(name, by) for name in ("whole", "double", "scaled") for by in (1, 3, 86400000000)]
    quotients = {(name, by): d.floor_div.format(f"0 - t.c_{name}", by) for name, by in cases}
    found = select(engine, table_name, quotients | {"flag": d.flag.format("t.c_whole > 0")})
    assert found.pop("flag") == [0, 1, 1, 0, 1, 1, None]
    for (name, by), column in found.items():
        assert column == [*(math.floor(-Fraction(each) / by) for each in SPELLINGS[name]), None], (name, by)
        assert all(isinstance(each, int) for each in column[:6])


def test_a_failure_comes_only_when_it_is_due(engine, table_name):
    d = engine.database.dialect
    fail = d.fail.format("'sqlte: no good'", "t.c_whole")
    query = f"t.id FROM {table_name} AS t WHERE CASE WHEN t.id = {{}} THEN {fail} ELSE 1 END = 1"
    assert len(engine.rows(d.first_rows.format(query.format(7), 3))) == 3
    constant = query.format(7).replace(table_name, "(SELECT 1 AS id, 1 AS c_whole)")
    assert len(engine.rows(f"SELECT {constant}")) == 1
    with pytest.raises(Exception, match="sqlte: no good"):
        engine.rows("SELECT " + query.format(6))


@pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)
def test_every_dialect_has_every_primitive(dialect):
    needed = ["kind", "spelling", "spelled_number", "microseconds", "from_microseconds", "now", "moment", "timeline"]
    assert all(getattr(dialect, name) for name in needed)
    for name, template in vars(dialect).items():
        if isinstance(template, str):
            assert "{{" not in template, name
            assert not any(spec for _, _, spec, _ in string.Formatter().parse(template)), name
            assert max(map(len, template.replace("{0}", 't."a_long_column"').splitlines()), default=0) <= 140, name
