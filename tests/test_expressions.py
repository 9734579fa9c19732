"""A translated expression means what it does in DuckDB, or is refused."""

import math
from datetime import date, datetime
from decimal import Decimal
from functools import cache

import duckdb
import pytest

import sqlte
from sqlte.spec import Column
from sqlte.sql import expressions, text
from sqlte.sql.dialects import DIALECTS
from sqlte.sql.translation.forms import FORMS
from tests.support import servers
from tests.support.engine import Engine
from tests.support.expressions import BY_TYPE, COLUMNS, COMMON

# Of those in COMMON, when the columns' types are unknown.
MOST_REFUSED = {"duckdb": 0, "postgres": 0, "spark": 1, "databricks": 1, "trino": 1, "athena": 1, "clickhouse": 2}
MOST_REFUSED |= {"redshift": 3, "bigquery": 4, "snowflake": 5, "mysql": 6, "sqlite": 13, "tsql": 14}
MISSING = {"mysql": ["md5(s)"]}  # MySQL 9 has dropped it, and says so


def translated(dialect, exprs, kinds=None):
    result = {}
    for expr in exprs:
        try:
            result[expr] = expressions.expression(
                dialect, Column("x", expr), lambda node: f"t.{node.name}", lambda sql: (kinds or {}).get(sql, "")
            )
        except sqlte.Error as error:
            assert f"has no {dialect} form" in str(error)
    return result


def evaluated(engine, table, sqls):
    selected = ", ".join(f"{sql} AS v{i}" for i, sql in enumerate(["t.id", *sqls]))
    rows = sorted(engine.rows(f"SELECT {selected} FROM {text.identifier(engine.dialect, table)} AS t"))
    return [list(map(plain, column)) for column in zip(*rows, strict=True)][1:]


def plain(value):
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if isinstance(value, datetime):
        return str(value.replace(tzinfo=None))
    return str(value) if isinstance(value, date) else value


def same(got, wanted):
    if isinstance(wanted, float) and isinstance(got, int | float):
        return math.isclose(got, wanted, rel_tol=1e-13)
    return got == wanted


@cache
def meanings():
    with duckdb.connect() as connection:
        engine = Engine("duckdb", connection)
        return dict(zip(COMMON + BY_TYPE, evaluated(engine, engine.load(COLUMNS), COMMON + BY_TYPE), strict=True))


def test_common_expressions_mean_what_they_do_in_duckdb(engine):
    stored = {"double": "float"} | ({"date": "text", "timestamp": "text"} if engine.dialect == "sqlite" else {})
    kinds = {f"t.{name}": stored.get(kind, kind) for name, (kind, _) in COLUMNS.items()}
    blind, typed = translated(engine.dialect, COMMON), translated(engine.dialect, COMMON + BY_TYPE, kinds)
    assert len(typed) >= len(blind) + len(BY_TYPE) - 4
    cases = [
        case for case in dict.fromkeys([*blind.items(), *typed.items()]) if case[0] not in MISSING.get(engine.name, ())
    ]
    values = evaluated(engine, engine.load(COLUMNS), [sql for _, sql in cases])
    wrong = [
        (expr, sql, got, meanings()[expr])
        for (expr, sql), got in zip(cases, values, strict=True)
        if not all(map(same, got, meanings()[expr]))
    ]
    assert wrong == []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_few_are_refused(dialect):
    assert len(COMMON) > 200
    assert len(COMMON) - len(translated(dialect, COMMON)) <= MOST_REFUSED[dialect]


@pytest.mark.parametrize(
    ("dialect", "expr", "sql"),
    [
        ("snowflake", "log(x)", "LOG(10, CAST(t.x AS DOUBLE))"),
        ("snowflake", "least(a, b)", "LEAST_IGNORE_NULLS(t.a, t.b)"),
        ("snowflake", "week(d)", "WEEKISO(t.d)"),
        ("snowflake", "a IS NOT TRUE", "(NOT (CASE WHEN t.a THEN 1 ELSE 0 END = 1))"),
        ("tsql", "log(x)", "LOG10(CAST(t.x AS FLOAT))"),
        ("tsql", "length(s)", "(LEN(t.s + N'.') - 1)"),
        ("tsql", "if(flag AND a > 1, 1, 2)", "(IIF(t.flag <> 0 AND t.a > 1, 1, 2))"),
        ("duckdb", "t.place.zip", "((t.place).zip)"),
    ],
)
def test_forms(dialect, expr, sql):
    assert translated(dialect, [expr]) == {expr: sql}


@pytest.mark.parametrize(
    ("dialect", "expr", "advice"),
    [
        ("spark", "hash(id) % 10", "use md5"),
        ("mysql", "age // 10", r"floor\(a / b\)"),
        ("mysql", "CAST(ts AS DATE) - shipped", "date_diff"),
        ("tsql", "CAST(x AS INTEGER)", r"round\(x\)"),
        ("postgres", "date_part('millisecond', ts)", "use one of year"),
        ("postgres", "CAST(x / 2 AS TEXT)", "spell a float differently"),
        ("sqlite", "s LIKE u", "written out"),
        ("trino", "substring(s, -3, 2)", r"left\(substring"),
        ("postgres", "round(" * 25 + "x" + ")" * 25, "nested too deeply"),
    ],
)
def test_refusals_say_what_to_write(dialect, expr, advice):
    with pytest.raises(sqlte.Error, match=rf"features\[0\].* has no {dialect} form: .*{advice}"):
        sqlte.Encoder("y", [{"expr": expr, "name": "f"}], key="k").encode("events").sql(dialect)


NAN, INFINITY = math.nan, math.inf
AWKWARD = {
    "id": ("integer", list(range(6))),
    "a": ("integer", [6, -6, 0, None, 6, 1]),
    "b": ("integer", [0, 0, 0, 0, 4, None]),
    "x": ("double", [1000.0, 0.0, -1.0, 2.5, 1e20, None]),
    "n": ("double", [NAN, NAN, 1.5, NAN, INFINITY, None]),
    "m": ("double", [NAN, 2.0, NAN, None, -INFINITY, NAN]),
    "s": ("text", ["École", "née", "İstanbul", "ab", "東京 ΟΔΟΣ Maß", None]),
    "d": ("date", [date(2024, 3, 1)] * 5 + [None]),
    "e": ("date", [date(2023, 12, 31)] * 6),
}
MAY_FAIL = "a / b ; a / b > 1 ; coalesce(a / b, 0) ; a / x ; x % b ; ln(x) ; floor(log(x)) ; sqrt(x)"
MAY_FAIL += " ; floor(log(abs(x))) ; log(2, x)"
MAY_FAIL += " ; pow(x, 0.5) ; d - e > 30 ; d + 31 ; CAST(x AS TEXT) ; x || s ; concat(floor(x), s) ; lower(s)"
MAY_FAIL += " ; upper(s) ; s ILIKE 'é%'"
MUST_WORK = "a / nullif(b, 0) ; if(b = 0, 0, a / b) ; b <> 0 AND a / b > 1 ; a / b > 1 AND b <> 0 ; b = 0 OR a / b > 1"
MUST_WORK += " ; CASE WHEN x > 0 THEN ln(x) END ; a - b ; a || s ; lower(s) = 'istanbul' ; s ILIKE 'i%'"
MUST_WORK += " ; upper(s) IN ('AB') ; CAST(d AS TEXT)"
WITH_NAN = "n > 1 ; n >= 1 ; 1 < n ; n < 1 ; n = 1.5 ; n = m ; n <> m ; n < m ; n >= m ; a < n ; n IS DISTINCT FROM m"
WITH_NAN += " ; n BETWEEN 0 AND 2 ; x BETWEEN 0 AND n ; nullif(n, m) ; least(n, m) ; greatest(n, m) ; least(n, 1)"
WITH_NAN += " ; greatest(1, n) ; sign(n) ; floor(n) ; ceil(m) ; round(n) ; trunc(n) ; abs(m)"


def outcomes(engine, table, exprs, place="x"):
    """Each expression's values, as SQL that sees no types gives them, or the error."""
    found = {}
    for expr in exprs:
        try:
            sql = expressions.expression(engine.dialect, Column("x", expr, place=place), lambda node: f"t.{node.name}")
            found[expr] = ["NaN" if value != value else value for value in evaluated(engine, table, [sql])[0]]
        except sqlte.Error as error:
            found[expr] = error
    return found


def test_awkward_values_give_what_duckdb_gives_or_fail(engine):
    exprs = f"{MAY_FAIL} ; {MUST_WORK}".split(" ; ")
    exprs += [] if engine.dialect in ("sqlite", "mysql") else WITH_NAN.split(" ; ")
    with duckdb.connect() as connection:
        own = Engine("duckdb", connection)
        wanted = outcomes(own, own.load(AWKWARD), exprs)
    wrong = []
    for expr, got in outcomes(engine, engine.load(AWKWARD), exprs).items():
        failed = isinstance(got, sqlte.Error)
        if not (expr in MAY_FAIL.split(" ; ") if failed else all(map(same, got, wanted[expr]))):
            wrong.append((expr, got, wanted[expr]))
    assert wrong == []


def test_the_checks_fit_in_a_whole_query(engine):
    exprs = ["round(i / (id + 1))", "upper(u) || i", "floor(log(p))", "ts < later", "hour(ts) + j", "greatest(x, p)"]
    features = [{"expr": expr, "name": f"f{position}"} for position, expr in enumerate(exprs)]
    encoder = sqlte.Encoder(
        {"expr": "big / length(digits) > 0.7"}, features, holdout="loo", train_where="i <> 0 AND j / i < 9"
    )
    results = []
    with duckdb.connect() as connection:
        for each in (engine, Engine("duckdb", connection)):
            rows = sorted(each.rows(encoder.encode(each.load(COLUMNS)).sql(each.dialect)), key=lambda row: row[0])
            results.append([value for row in rows for value in row[len(COLUMNS) :]])
    assert results[0] == pytest.approx(results[1])


@pytest.fixture
def sqlite():
    with servers.started("sqlite") as connection:
        yield Engine("sqlite", connection)


@pytest.mark.parametrize(
    ("expr", "advice"),
    [
        ("a % b", "use nullif"),
        ("a // b", "use nullif"),
        ("d - e", "use date_diff"),
        ("x || s", "cast it to an integer"),
        ("upper(s)", "only ASCII"),
        ("year(a)", "ISO text"),
        ("CAST(a AS TIMESTAMP)", "ISO text"),
        ("a + INTERVAL 1 DAY", "ISO text"),
    ],
)
def test_a_failure_says_what_to_write(expr, advice, sqlite):
    assert advice in str(outcomes(sqlite, sqlite.load(AWKWARD), [expr])[expr])


def test_a_target_that_is_divided_by_zero_is_no_label(sqlite):
    [values] = outcomes(sqlite, sqlite.load(AWKWARD), ["100 * (a / b)"], "target").values()
    assert values == [None, None, None, None, 150, None]


def test_the_logarithm_of_zero_is_not_null(sqlite):
    [values] = outcomes(sqlite, sqlite.load(AWKWARD), ["floor(log(abs(x)))"]).values()
    assert values == [3, -INFINITY, 0, 0, 20, None]


def test_times_that_are_kept_as_text_are_compared_as_times(sqlite):
    spellings = ["2024-03-01", "2024-03-01T00:00:00", "2024-03-01 01:00:00+01:00", "2024-03-01 09:00", "NA"]
    table = sqlite.load(
        {"id": ("integer", range(5)), "a": ("text", spellings), "b": ("text", ["2024-03-01T00:00"] * 5)}
    )
    found = outcomes(sqlite, table, ["a = b", "a <= '2024-03-01'", "a BETWEEN b AND b", "a IN ('2024-03-01')"])
    assert list(found.values()) == [[1, 1, 1, 0, 0]] * 4
    assert outcomes(sqlite, table, ["day(a)"]) == {"day(a)": [1, 1, 1, 1, None]}


@pytest.mark.parametrize("name", ["lower", "upper"])
def test_sqlite_passes_no_letter_whose_case_it_cannot_change(name, sqlite):
    characters = "".join(filter(str.isprintable, map(chr, range(128, 2**17))))
    [(changed,)] = duckdb.execute(f"SELECT {name}(?)", [characters]).fetchall()
    letters = [before for before, after in zip(characters, changed, strict=True) if before != after]
    is_caught = "SELECT " + FORMS["sqlite"][f"beyond_{name}"].format("?")
    assert len(letters) > 1000
    assert [each for each in letters if sqlite.connection.execute(is_caught, [each]).fetchone() != (1,)] == []
