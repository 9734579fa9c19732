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
