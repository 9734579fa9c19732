"""The checks can fail: each classic mistake in the macros, each guard taken away and each bad translation is caught."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pytest

import sqlte
from sqlte import parity
from sqlte.spec import rules
from sqlte.sql import guards, macros, render
from sqlte.sql.translation.forms import FORMS
from sqlte.testing import assert_engine, assert_parity
from tests.support import sample, servers
from tests.support.engine import Engine

PLAIN = {"target": "y", "features": ["c"], "fold": "f"}
TIMED = {"target": "y", "features": ["g"], "time": "tick", "delay": 0}
PRIOR = "'{sum' ~ x ~ '} / NULLIF({n}, 0)'"
MISTAKES = {
    "global prior": ("unhidden", "' - ' ~ hidden)", "' - ' ~ (hidden if lookup['keys'] else 0))"),
    "COUNT(*) for COUNT(y)": ("total", "(r.sqlte_y)", "(*)"),
    "a join that drops the NULL category": ("joined_select", "p.d.same", "'{0} = {1}'"),
    "a prior cut to an integer": ("mean_needs", PRIOR, "'CAST(' ~ " + PRIOR + " ~ ' AS INTEGER)'"),
    "lost rows": ("joined_select", "LEFT JOIN", "JOIN (SELECT 1) ON t.c > '' LEFT JOIN"),
}


@pytest.fixture
def break_macro(monkeypatch):
    broken = []

    def forget():
        for name in broken:
            vars(macros.macros).pop(name, None)
        render._cache.clear()

    def apply(name, old, new):
        assert old in macros._sources()[name]
        monkeypatch.setitem(macros._sources(), name, macros._sources()[name].replace(old, new))
        broken.append(name)
        forget()

    yield apply
    forget()


@pytest.fixture
def sqlite():
    with servers.started("sqlite") as connection:
        yield connection, Engine("sqlite", connection).load(sample.COLUMNS)


def checked(settings, data=None, connection=None):
    return parity.check(sqlte.Encoder(**settings).spec, sample.frame() if data is None else data, connection)


def leaks(report, what="leaks"):
    return [line for line in report.problems if re.match(rf"{what}: changing \d+ labels.* moved [1-9]", line)]


# Mistakes in the macros


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_fails_parity_and_the_selftest(mistake, sqlite, break_macro):
    connection, table = sqlite
    break_macro(*MISTAKES[mistake])
    shown = r"rows are lost" if mistake == "lost rows" else r"the worst:\n    got .*, expected .* for target=.*, c="
    with pytest.raises(AssertionError, match=shown):
        assert_parity(PLAIN, table, connection)
    with pytest.raises(AssertionError, match="failed checks: folds"):
        assert_engine(connection)


@pytest.mark.parametrize(
    ("settings", "mistake", "step"),
    [
        (PLAIN | {"method": "count"}, ("count_value", ", scale]", "]"), "encode"),
        (PLAIN | {"method": "std"}, ("std_needs", "NULLIF({n}, 0)", "NULLIF({n} - 1, 0)"), "encode"),
        (PLAIN | {"features": [{"columns": "tick", "bins": [3, 6]}]}, ("category", " < ", " <= "), "encode"),
        (TIMED | {"window": 3}, ("window_running", "c.expires DESC", "c.expires"), "encode"),
        (TIMED | {"half_life": 3}, ("doubling", "format(2)", "format(2.718)"), "apply"),
        (TIMED | {"step": 4}, ("stepped", "not p.step", "true"), "encode"),
        (TIMED | {"step": 4, "window": 8}, ("as_of_step", ") + {{", ") + 2 * {{"), "mapping"),
        (TIMED | {"as_of": {"expr": "3 + 4"}}, ("is_known", "' < '", "' <= '"), "mapping"),
        (TIMED | {"time": "moment", "as_of": "now"}, ("is_known", "' < '", "' > '"), "mapping"),
    ],
)
def test_each_method_and_horizon_is_compared(settings, mistake, step, sqlite, break_macro):
    connection, table = sqlite
    assert_parity(settings, table, connection)
    break_macro(*mistake)
    with pytest.raises(AssertionError, match=f"FAILED: {step}: .* differs"):
        assert_parity(settings, table, connection)


@pytest.mark.parametrize(
    ("settings", "mistake"),
    [
        (PLAIN, ("unhidden", "all ~ ' - ' ~ hidden", "all")),
        (PLAIN, MISTAKES["global prior"]),
        (sample.SPECS["loo"], ("unhidden", "'COALESCE('", "'0 * COALESCE('")),
        (sample.SPECS["numeric time"], ("sum_before", "1 PRECEDING", "CURRENT ROW")),
        (PLAIN | {"train_where": "tick < 6"}, ("is_training", "[row.train_where]", "[]")),
    ],
)
def test_changing_labels_shows_a_leak(settings, mistake, break_macro):
    assert not checked(settings).problems
    break_macro(*mistake)
    assert leaks(checked(settings))


# Guards taken away


@pytest.fixture(params=["frame", "csv", "sqlite"])
def events(request, tmp_path):
    """The same rows as (data, connection). A click's time is known at once, and its absence after three days."""
    rows = range(120)
    y = [int(row * row % 7 < 2) for row in rows]
    table = pa.table(
        {
            "id": rows,
            "c": ["abc"[row % 5 % 3] for row in rows],
            "y": y,
            "shown": [f"2024-03-{1 + row // 6:02} 12:00:00" for row in rows],
            "clicked_at": [f"2024-03-{1 + row // 6:02} 13:00:00" if y[row] else None for row in rows],
        }
    )
    if request.param == "csv":
        pyarrow.csv.write_csv(table, tmp_path / "events.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
        yield tmp_path / "events.csv", None
    elif request.param == "frame":
        times = {name: table[name].cast(pa.timestamp("us")) for name in ("shown", "clicked_at")}
        yield pa.table(table.to_pydict() | times), None
    else:
        with servers.started("sqlite") as connection:
            connection.execute("CREATE TABLE events (id INTEGER, c TEXT, y INTEGER, shown TEXT, clicked_at TEXT)")
            connection.executemany(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?)", zip(*table.to_pydict().values(), strict=True)
            )
            yield "events", connection


KEYED = {"target": "y", "features": ["c"], "key": "id"}
CLICKED = {"expr": "clicked_at IS NOT NULL"}


@pytest.mark.parametrize(
    "settings",
    [
        KEYED | {"features": ["Y"], "smoothing": 0},
        KEYED | {"target": {"expr": "y > 0"}, "features": ["y"]},
        KEYED | {"features": [{"expr": "y + id % 2", "name": "f"}]},
        {"target": "y", "features": [["c", "Y"]], "holdout": "loo"},
        {"target": "y", "features": ["Y"], "time": "shown", "delay": 0},
    ],
)
def test_a_feature_that_reads_the_target_is_caught(settings, events, monkeypatch):
    with pytest.raises(sqlte.Error, match="give the label away"):
        checked(settings, *events)
    monkeypatch.setattr(guards, "check", lambda *arguments: None)
    monkeypatch.setattr(rules, "_problem", lambda *arguments: None)
    report = checked(settings, *events)
    assert leaks(report) and not report.skipped


@pytest.mark.parametrize(
    "settings",
    [
        KEYED | {"train_where": "y = 1 OR id % 3 = 0"},
        KEYED | {"weight": {"expr": "greatest(Y, 1 - id % 2)"}},
        KEYED | {"trials": {"expr": "y + id % 2"}},
        KEYED | {"weight": {"expr": "1 + y"}, "method": "count"},
        KEYED | {"target": CLICKED, "train_where": "clicked_at IS NOT NULL OR id % 3 = 0"},
    ],
)
def test_a_label_that_chooses_what_its_row_sees_is_caught(settings, events, monkeypatch):
    report = checked(settings, *events)
    assert not report.problems and not report.skipped
    monkeypatch.setattr(guards, "settled", lambda spec: spec)
    assert leaks(checked(settings, *events))


def test_an_apply_that_shows_a_row_its_future_is_caught(events, break_macro):
    settings = {"target": "y", "features": ["c"], "time": "shown", "delay": 0}
    assert checked(settings, *events).passed[-1].startswith("leaks in apply")
    break_macro("holdout_in_effect", "'time' if", "'whole' if")
    report = checked(settings, *events)
    assert report.problems[0].startswith("apply: ") and leaks(report, "leaks in apply")


def test_known_at_may_read_the_target(events, break_macro):
    known = {"expr": "coalesce(clicked_at, shown + INTERVAL 3 DAY)"}
    settings = {"target": CLICKED, "features": ["c"], "time": "shown", "known_at": known}
    report = checked(settings, *events)
    assert not report.problems and not report.skipped
    assert int(re.search(r"leaks: changing (\d+)", str(report))[1]) > 20
    break_macro("known", "not row.known_at", "true")
    assert leaks(checked(settings, *events))


# Expressions


@pytest.mark.parametrize(
    ("settings", "form", "wrong", "example"),
    [
        ({"target": {"expr": "log(1 + shown)"}}, "log10", "LN({0})", "got 2.30.*, expected 1.0 for shown=9"),
        ({"train_where": "label = 'yes'"}, "exact", "{0}", "got 1, expected 0 for label='Yes'"),
        (
            {"features": [{"expr": "week(day)", "name": "z"}]},
            "week",
            "STRFTIME('%w', {0}) + 0",
            "expected 1[01] for day",
        ),
    ],
)
def test_a_translation_with_another_meaning_is_caught(settings, form, wrong, example, sqlite, monkeypatch):
    connection, table = sqlite
    assert "means on sqlite what it does on DuckDB" in str(assert_parity(PLAIN | settings, table, connection))
    monkeypatch.setitem(FORMS["sqlite"], form, wrong)
    with pytest.raises(AssertionError, match=f"(?s)differs from DuckDB's meaning in .*{example}"):
        assert_parity(PLAIN | settings, table, connection)


def test_what_duckdb_cannot_run_is_said_to_be_unchecked(sqlite):
    connection, table = sqlite
    connection.create_function("halved", 1, lambda value: value and value / 2)
    report = checked(PLAIN | {"target": {"expr": "halved(y)"}}, table, connection)
    assert not report.problems and report.passed[-1].startswith("leaks: changing")
    assert re.search("not checked: target: .* cannot be evaluated on DuckDB.*\nnot checked: leaks through", str(report))


def test_expressions_and_leaks_on_every_engine(engine):
    settings = KEYED | {
        "target": {"expr": "clicks > 2"},
        "features": [{"expr": "dayofweek(zoned)", "name": "a"}, {"expr": "date_trunc('day', moment)", "name": "b"}],
        "weight": {"expr": "round(small / 3) + if(clicks > 4, 1, 0)"},
        "train_where": "label <> 'yes' OR day < DATE '2024-03-09'",
        "key_type": "integer",
    }
    report = parity.check(sqlte.Encoder(**settings).spec, engine.load(sample.COLUMNS), **engine.on)
    assert not report.problems and not report.skipped
    assert str(report).count("what it does on DuckDB") == (0 if engine.name == "duckdb" else 5)


def test_the_command_exits_with_1_on_a_mismatch(sqlte_cli, break_macro):
    Path("db.py").write_text(
        "import duckdb\n"
        "def connect():\n"
        "    return duckdb.connect().execute('CREATE TABLE t AS SELECT i % 7 c, i % 3 y, i FROM range(99) r(i)')\n"
    )
    command = "check t --connect db.py:connect --target y --feature c --key i"
    assert sqlte_cli(command).stdout.count("ok: ") == 3
    break_macro(*MISTAKES["global prior"])
    assert "FAILED: encode" in sqlte_cli(command, code=1).stdout
