"""One suite for every executed engine, with no numbers of its own: the reference has them."""

import pytest

import sqlte
from sqlte import reference, selftest
from sqlte.sql import text
from sqlte.sql.macros import macros
from sqlte.testing import assert_engine, assert_parity
from tests.support import names as awkward
from tests.support import sample
from tests.support.sample import DATA, NEW, NEW_DATA, SCORED, SPECS, assert_close

VECTORS = [
    (0, 301979586, 1416840650),
    (1, 322321247, 64878673),
    (-1, 727610464, 1138368659),
    (2**63 - 1, 716617760, 3880529535),
    (-(2**63), 684796935, 892305837),
    ("a", None, 2534622329),
    ("é😀", None, 1708955803),
    ("", None, 41449042),
]


def by_id(engine, result):
    return (result.toArrow() if engine.name == "spark" and hasattr(result, "toArrow") else result).sort_by("id")


@pytest.fixture(scope="session")
def new(engine):
    return engine.load(NEW)


@pytest.mark.parametrize("name", SPECS)
def test_parity(engine, events, name):
    report = assert_parity(SPECS[name], events, **engine.on)
    assert report.rows == sample.ROWS


def test_selftest(engine):
    assert engine.rows(selftest.sql(engine.dialect)) == []
    assert_engine(**engine.on)


def test_reference_hashes():
    for key, integer, sha in VECTORS:
        assert reference.text_hash(key, 42) == sha
        assert integer is None or reference.integer_hash(key, 42) == integer


def test_hashes(engine):
    d = vars(engine.database.dialect)
    for kind, key_type, position in (("integer", "integer", 1), ("integer", "text", 2), ("text", "text", 2)):
        vectors = [vector for vector in VECTORS if isinstance(vector[0], str) == (kind == "text")]
        table = engine.load(
            {"k": (kind, [v[0] for v in vectors]), "wanted": ("integer", [v[position] for v in vectors])}
        )
        hashed = macros.key_hash(d, "t.k", key_type, 42)
        rows = engine.rows(f"SELECT {hashed}, t.wanted FROM {text.identifier(engine.dialect, table)} AS t")
        assert len(rows) == len(vectors)
        assert all(got == wanted for got, wanted in rows)


def test_unseen_categories(engine, events, new):
    scored = by_id(engine, sqlte.Encoder(**SCORED).apply(new, train=events).run(**engine.on))
    assert scored.select(list(NEW)).to_pydict() == NEW_DATA
    assert_close(scored, sample.expected(SCORED, new=NEW_DATA))


@pytest.mark.parametrize("feature", ["c_te", "c_woe", "d_te", "nested"])
def test_mapping(engine, events, feature):
    encoder = sqlte.Encoder(**SCORED)
    rows = engine.rows(encoder.mapping(events, feature).sql(engine.dialect))
    [(_, found, visible)] = [each for each in reference.fitted(encoder.spec, DATA) if each[0] == feature]
    width = len(found.key)
    assert len(rows) == len(visible.levels[-1])
    for row in rows:
        path = tuple(tuple(row[width - len(level) : width]) for level in found.levels)
        extra = {"c_woe": [reference.information_value], "d_te": [lambda *_: visible.automatic]}.get(feature, [])
        wanted = [visible.size(path), visible.value(found, path), visible.value(found, (*path[:-1], "unseen"))]
        wanted += [figure(found, visible) for figure in extra]
        assert [float("inf") if v is None else float(v) for v in row[width:]] == pytest.approx(wanted, rel=1e-9)


@pytest.mark.parametrize("name", ["text label", "auto, offset, weight", "woe, weight", "parents", "numeric time"])
def test_tune(engine, events, name):
    encoder = sqlte.Encoder(**SPECS[name] | {"features": SPECS[name]["features"][:1]})
    rows = engine.rows(encoder.tune(events, [0, 2.5]).sql(engine.dialect))
    assert {row[1] for row in rows} >= {"mean", "prior"}
    for feature, method, m, _, loss, rare_loss, *_ in rows:
        wanted = reference.tune(encoder.spec, DATA, method, m)[feature]
        assert [loss, rare_loss] == [each and pytest.approx(each, rel=1e-6) for each in wanted]


def test_woe_of_a_target_that_is_not_binary_is_null(engine, events, new):
    encoder = sqlte.Encoder("clicks", ["c"], method="woe", fold="f")
    for query in (encoder.encode(events), encoder.apply(new, events), encoder.mapping(events)):
        assert {row[-1] for row in engine.rows(query.sql(engine.dialect))} == {None}
    with pytest.raises(sqlte.Error, match="0s and 1s"):
        encoder.encode(events).run(**engine.on)


def test_create_keeps_rows_in_the_database(engine, events):
    encoder, table = sqlte.Encoder(**SPECS["text key, m = 0"]), engine.new_name()
    encoder.encode(events).create(table=table, **engine.on)
    assert assert_parity(encoder, events, encoded=table, **engine.on).rows == sample.ROWS


def test_a_model_in_constants(engine, new):
    data = DATA | {"c": [category and category[:9] for category in DATA["c"]]}
    model = sqlte.Encoder(**SCORED).fit(sample.pa.table(data))
    names, rows = engine.database.fetch(model.sql(new, engine.dialect))
    assert_close(
        dict(zip(names, zip(*sorted(rows), strict=True), strict=True)), sample.expected(SCORED, data, NEW_DATA)
    )


def test_awkward_names(engine):
    names = ['a"b', "select", "{{ 7*7 }}", "naïve `x`", "it's 100%", "sqlte_cells", "n", "a\\b"]
    if engine.name == "spark":
        names[2] = "{{7*7}}"
    columns = {name: ("integer", [row % (2 + i) for row in range(12)]) for i, name in enumerate(names)}
    table = engine.load(
        columns | {"sqlte_y": ("double", [row / 3 for row in range(12)]), "t": ("integer", [0, 1, 2] * 4)}
    )
    encoder = sqlte.Encoder("sqlte_y", names, fold="t")
    assert_parity(encoder, table, **engine.on)
    assert engine.database.fetch(encoder.encode(table).sql(engine.dialect))[0] == [
        *names,
        "sqlte_y",
        "t",
        *encoder.spec.outputs(),
    ]


def test_a_hundred_features(engine):
    data = {f"c{i}": [row * (i + 1) % 7 % (2 + i % 3) for row in range(20)] for i in range(100)}
    data |= {"y": [row % 3 for row in range(20)], "id": list(range(20))}
    settings = {"target": "y", "features": list(data)[:100], **sample.INTEGER_KEY}
    query = sqlte.Encoder(**settings).encode(engine.load({name: ("integer", values) for name, values in data.items()}))
    if engine.name == "trino":
        with pytest.raises(sqlte.Error, match="max-stage-count is 150"):
            query.sql("trino")
    else:
        assert_close(by_id(engine, query.run(**engine.on)), sample.expected(settings, data))
    if engine.name in ("trino", "sqlite", "mysql"):  # these join back in several tables
        query.create(table=(table := engine.new_name()), **engine.on, staged=True)
        created = engine.database.arrow(f"SELECT * FROM {table}").sort_by("id")
        assert created.column_names == [*data, *query.spec.outputs()]
        assert_close(created, sample.expected(settings, data))


def test_times_ignore_the_session_zone(engine, events):
    zone = {
        "duckdb": "SET TimeZone = '{}'",
        "postgres": "SET TimeZone = '{}'",
        "spark": "SET TIME ZONE '{}'",
        "trino": "SET TIME ZONE '{}'",
        "clickhouse": "SET session_timezone = '{}'",
    }.get(engine.name, "SELECT '{}'")
    engine.execute(zone.format("America/New_York"))
    try:
        for name in ("zones", "timestamp window", "dates"):
            assert assert_parity(SPECS[name], events, **engine.on).passed
    finally:
        engine.execute(zone.format("UTC"))


def test_generated_names(engine):
    passed = []
    for seed in range(8 if engine.name in ("spark", "trino", "bigquery") else 40):
        chosen, data = awkward.table(seed)
        try:
            table = engine.load({name: ("text" if isinstance(v[0], str) else "integer", v) for name, v in data.items()})
        except Exception:  # the engine itself cannot hold such names
            continue
        with awkward.refusal_allowed():
            passed.append(assert_parity(chosen, table, **engine.on))
    assert passed
