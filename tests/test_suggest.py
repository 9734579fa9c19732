import re
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlte
from examples import flights, half_lives
from sqlte.suggesting import products, sample, scales, search


def noise(rng, rows, *levels):
    return {f"noise{i}": rng.integers(count, size=rows).astype(str) for i, count in enumerate(levels)}


def shop(rows=3000, seed=0):
    """The shop matters, `twin` repeats it, and colour and size matter only together."""
    rng = np.random.default_rng(seed)
    shop, colour, size = (rng.integers(count, size=rows) for count in (12, 2, 2))
    y = rng.normal(size=12)[shop] + (colour ^ size) + rng.normal(size=rows)
    columns = {"shop": [f"s{each}" for each in shop], "twin": shop, "colour": colour == 1, "size": size}
    return pd.DataFrame({"id": range(rows), **columns, **noise(rng, rows, 5, 200), "y": y})


def loans(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    income, home = rng.lognormal(10, 0.5, rows), rng.choice(["own", "rent", "other"], rows)
    good = rng.random(rows) < 1 / (1 + np.exp(-1.5 * (np.log(income) - 10) - (home == "own")))
    income[rng.random(rows) < 0.05] = np.nan
    return pd.DataFrame({"income": income, "home": home, **noise(rng, rows, 300), "good": good})


def drifting(rows=4000):
    """Each machine's level holds for a day, and then is drawn anew."""
    rng = np.random.default_rng(0)
    hours, machine = np.sort(rng.random(rows)) * 24 * 40, rng.integers(3, size=rows)
    y = rng.normal(size=(3, 40))[machine, (hours // 24).astype(int)] + rng.normal(size=rows)
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta((hours * 3600).round(), unit="s")
    return pd.DataFrame({"at": at, "hours": hours, "machine": machine, "y": y})


def features(encoder):
    return encoder.settings["features"]


def reasons(encoder):
    return {column.name: column.reason for column in encoder.ranking.columns}


@pytest.fixture(scope="module")
def suggested():
    return sqlte.suggest(shop(), "y", key="id")


def test_it_keeps_what_adds_to_the_chosen(suggested):
    assert features(suggested) == ["shop", ["colour", "size"]]
    assert {name: reason for name, reason in reasons(suggested).items() if reason} == {
        "twin": "adds too little to what was chosen",
        "noise0": "gains no more than chance",
        "noise1": "gains no more than chance",
        "id": "used by key",
        "y": "used by target",
    }


def gains_by_least_squares(encoded, outputs, y, weights=1.0):
    root, losses = np.sqrt(np.ones(len(y)) * np.array(weights)), []
    for count in range(len(outputs) + 1):
        x = np.column_stack([np.ones(len(y)), encoded[outputs[:count]]])
        losses.append(np.linalg.lstsq(x * root[:, None], y * root, rcond=None)[1][0])
    return -np.diff(losses) / losses[0]


@pytest.mark.parametrize(("settings", "offset"), [({}, 0), ({}, 1e7), ({"weight": "w", "smoothing": 3, "seed": 1}, 0)])
def test_the_gains_are_those_of_least_squares_on_the_encoded_rows(settings, offset):
    rows = shop().assign(w=lambda rows: 1 + rows["id"] % 3)
    encoder = sqlte.suggest(rows.assign(y=rows["y"] + offset), "y", ["shop", "colour", "size"], **settings)
    expected = gains_by_least_squares(
        encoder.encode(rows).run(), encoder.spec.outputs(), rows["y"], rows["w"] if settings else 1.0
    )
    assert [each.gain for each in encoder.ranking.chosen] == pytest.approx(expected, abs=1e-6)


def test_the_spec_shows_the_gains_and_reads_back(suggested, tmp_path):
    (tmp_path / "spec.yml").write_text(text := suggested.to_yaml())
    assert re.search(rf"\n  - \[colour, size\] +# gain {suggested.ranking.chosen[1].gain:.2%}\n", text)
    assert sqlte.Encoder.from_yaml(tmp_path / "spec.yml").settings == suggested.settings


def test_the_same_rows_give_the_same_spec_from_any_input(suggested, tmp_path):
    rows = shop().sample(frac=1, random_state=0)
    rows.to_csv(tmp_path / "shop.csv", index=False)
    rows.to_parquet(tmp_path / "shop.parquet", index=False)
    for data in (rows, pl.from_pandas(rows).lazy(), tmp_path / "shop.csv", tmp_path / "shop.parquet"):
        assert sqlte.suggest(data, "y", key="id").to_yaml() == suggested.to_yaml()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("target", ["coin", "rare", "heavy-tailed"])
def test_noise_gives_nothing(target, seed):
    rng = np.random.default_rng(seed)
    y = {"coin": rng.random(2000) < 0.5, "rare": rng.random(2000) < 0.01, "heavy-tailed": rng.lognormal(0, 2.5, 2000)}
    with pytest.raises(sqlte.Error, match="no column gains more than chance"):
        sqlte.suggest(pd.DataFrame(noise(rng, 2000, 2, 10, 100, 1500) | {"y": y[target]}), "y")


def test_noise_that_repeats_within_a_key_gives_nothing():
    rng = np.random.default_rng(0)
    users = pd.DataFrame(noise(rng, 150, 3, 5, 10, 20, 30, 40) | {"y": rng.normal(size=150)})
    rows = users.loc[users.index.repeat(20)].reset_index(names="user")
    with pytest.raises(sqlte.Error, match="no column gains"):
        sqlte.suggest(rows, "y", key="user")
    rows["page"] = rng.integers(3, size=len(rows))
    assert features(sqlte.suggest(rows.assign(y=rows["y"] + rows["page"] / 2), "y", key="user")) == ["page"]


def test_labels_outside_the_training_rows_change_nothing():
    rows = shop()
    others = (rows["id"] % 4 == 0).to_numpy()
    changed = rows.assign(y=np.where(others, rows["noise0"].astype(int) * 100, rows["y"]))
    first, second = (sqlte.suggest(each, "y", train_where="id % 4 > 0").to_yaml() for each in (rows, changed))
    assert first == second
    assert "noise0" in features(sqlte.suggest(changed, "y", ["shop", "noise0"], train_where="id % 4 < 2"))


def test_a_leak_is_left_out_and_named():
    rows = loans().assign(reminder=lambda rows: [None if good else f"r{i}" for i, good in enumerate(rows["good"])])
    encoder = sqlte.suggest(rows, "good")
    assert features(encoder) == ["home"]
    assert re.search(r'# Left out as likely leaks.*"reminder"', encoder.to_yaml())
    assert reasons(encoder)["income"] == "holds decimal numbers"
    with pytest.raises(sqlte.Error, match='apart from the likely leaks "reminder"'):
        sqlte.suggest(rows, "good", ["reminder"])


@pytest.mark.parametrize(
    ("ticks", "settings"), [(1, {"delay": 150}), (1, {"delay": 600, "prior": 0.5}), (215, {"delay": 0})]
)
def test_rows_that_see_no_label_hide_no_leak(ticks, settings):
    rows = loans(1500).assign(t=np.arange(1500) // ticks, echo=lambda rows: rows["good"].map({True: "a", False: "b"}))
    assert sqlte.suggest(rows, "good", ["home", "echo"], time="t", **settings).ranking.leaks == ["echo"]


@pytest.mark.parametrize(("power", "factor"), [(1, 1), (1, -3), (200, 1)])
def test_a_number_with_many_values_hides_no_leak(power, factor):
    rows = shop(1500)
    y = (1e9 * (rows["y"].rank() / 1500) ** power).astype(int)
    rows = rows.assign(y=y + rows["twin"], echo=(y + rows["twin"]) * factor)
    with pytest.raises(sqlte.Error, match='likely leaks "echo"'):
        sqlte.suggest(rows, "y", ["echo"], key="id")


def test_a_count_and_a_triple_are_found():
    rng = np.random.default_rng(0)
    user = rng.permutation(np.concatenate([np.arange(1500), 1500 + np.arange(1500) // 3]))
    a, b, c = rng.integers(2, size=(3, 3000))
    y = 0.7 * (user < 1500) + (a ^ b) * (1 + c) + rng.normal(size=3000)
    found = features(sqlte.suggest(pd.DataFrame({"user": user.astype(str), "a": a, "b": b, "c": c, "y": y}), "y"))
    assert ["a", "b", "c"] in found
    assert {"columns": "user", "method": "count"} in found


@pytest.mark.parametrize(("name", "written"), [("age", "age"), ("select", '"select"'), ("a #1: 'x'", "\"a #1: 'x'\"")])
def test_a_number_joins_an_interaction_in_bands(name, written, tmp_path):
    rng = np.random.default_rng(0)
    age, town = rng.integers(500, size=3000), rng.integers(20, size=3000)
    y = rng.normal(size=(5, 20))[age // 100, town] + rng.normal(size=3000)
    pd.DataFrame({name: age, "town": town.astype(str), "y": y}).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "spec.yml").write_text(sqlte.suggest(tmp_path / "rows.csv", "y").to_yaml())
    encoder = sqlte.Encoder.from_yaml(tmp_path / "spec.yml")
    assert [{"expr": f"FLOOR({written} / 100)"}, "town"] in features(encoder)
    assert encoder.encode(tmp_path / "rows.csv").run().num_rows == 3000


def test_max_features_keeps_the_best_of_any_round():
    rows = shop().assign(y=lambda rows: rows["y"] + 3 * (rows["colour"] ^ rows["size"]))
    columns = ["shop", "colour", "size"]
    assert features(sqlte.suggest(rows, "y", columns, max_features=1)) == [columns]


def test_many_columns_are_shortlisted(monkeypatch):
    monkeypatch.setattr(search, "SHORTLIST", 4)
    monkeypatch.setattr(products, "_FEATURES", 5)
    lines, rows = [], shop(1000).assign(**noise(np.random.default_rng(1), 1000, *[7] * 12))
    encoder = sqlte.suggest(rows, "y", exclude=["id", "twin"], progress=lines.append)
    assert features(encoder)[0] == "shop"
    assert "Interactions were tried among the best 4 of 15 columns." in encoder.to_yaml()
    assert "Choosing pairs: 6 to try, 1 chosen so far" in lines


@pytest.mark.parametrize("settings", [{"key": "id"}, {}, {"fold": "part"}])
def test_many_rows_are_sampled(settings, monkeypatch):
    monkeypatch.setattr(sample, "ROWS", 1500)
    rows = shop(6000).assign(part=lambda rows: rows["id"] % 4)
    encoder = sqlte.suggest(rows, "y", ["shop", "colour", "size"], **settings)
    assert features(encoder) == ["shop", ["colour", "size"]]
    assert re.match(r"# Chosen on a sample of 1,[45]\d\d of 6,000 training rows", encoder.to_yaml())


def test_classes_and_trials():
    rows = shop()
    rows["grade"] = pd.qcut(rows["y"], 3, ["low", "middle", "high"]).astype(str)
    by_class = sqlte.suggest(rows, "grade", ["shop", "noise0"], classes=["low", "high"])
    assert by_class.spec.outputs() == ["shop_te_low", "shop_te_high"]

    # The shop all but determines each row's rate, and yet not its single trials: that is no leak.
    rows["clicks"] = np.random.default_rng(0).binomial(1000, 0.1 + rows["twin"] / 40)
    counted = sqlte.suggest(rows.assign(shown=1000), "clicks", ["shop", "noise0"], trials="shown")
    assert features(counted) == ["shop"]
    assert 0.03 < counted.ranking.chosen[0].gain < 0.05


def test_weights_that_are_shares_get_a_smoothing_of_their_size():
    encoder = sqlte.suggest(shop(600).assign(w=0.001), "y", ["shop"], weight="w")
    assert (features(encoder), encoder.settings["smoothing"]) == (["shop"], 0.01)


def test_outputs_avoid_the_names_of_columns():
    rows = shop().assign(SHOP_TE=0.5).rename(columns={"size": "size" * 20})
    encoder = sqlte.suggest(rows, "y", key="id")
    assert list(encoder.encode(rows).run().columns[-2:]) == ["shop_mean_1", f"colour_{'size' * 8}s_mean_1"]


@pytest.mark.parametrize(
    ("settings", "lengths"),
    [
        ({"time": "at"}, {"2h", "8h", "1d"}),
        ({"time": "at", "step": "3h", "smoothing": "auto"}, {"3h", "12h"}),
        ({"time": "hours"}, {1, 5, 20}),
        ({"time": "at", "window": ["9h", "30d"]}, {"9h"}),
    ],
)
def test_with_a_time_it_chooses_how_far_back_to_look(settings, lengths):
    encoder = sqlte.suggest(drifting(), "y", ["machine"], delay=0, **settings)
    first = features(encoder)[0]
    assert first.get("half_life", first.get("window")) in lengths
    assert encoder.spec.holdout == "time"
    assert encoder.ranking.chosen[0].gain > 0.15


def test_with_a_time_the_sample_is_the_latest_rows(monkeypatch):
    monkeypatch.setattr(sample, "ROWS", 2000)
    rows = drifting()
    earlier_changed = rows.assign(y=rows["y"].where(rows.index >= 2000, 0))
    first, second = (sqlte.suggest(each, "y", time="at", delay=0).to_yaml() for each in (rows, earlier_changed))
    assert first == second
    assert first.startswith("# Chosen on the latest 2,000 of 4,000 training rows.")


@pytest.mark.parametrize(
    "settings",
    [
        {"key": "day"},
        {"time": "day", "delay": 0},
        {"time": "id", "delay": 200},
        {"time": "id", "known_at": {"expr": "id + 200"}},
    ],
)
def test_a_sample_grows_until_its_rows_see_each_other(settings, monkeypatch):
    monkeypatch.setattr(sample, "ROWS", 100)
    rows = shop().assign(day=lambda rows: rows["id"] // 200)
    assert sqlte.suggest(rows, "y", ["shop"], **settings).ranking.chosen[0].gain > 0.3


def test_a_scorecard_cuts_numbers_and_is_not_taken_in_by_information_value():
    rows = loans(1500)
    card = sqlte.suggest(rows, "good", method="woe")
    income, home = card.ranking.chosen
    edges = income.entry["bins"]
    assert features(card) == [{"columns": "income", "bins": edges}, "home"]
    assert edges == pytest.approx(rows["income"].quantile(np.arange(1, len(edges) + 1) / (len(edges) + 1)), rel=0.01)
    [random] = [column for column in card.ranking.columns if column.name == "noise0"]
    assert random.information_value > home.information_value
    assert random.reason == "gains no more than chance"

    groups = rows.groupby(pd.cut(rows["income"], [-np.inf, *edges, np.inf], right=False), dropna=False, observed=True)
    assert [each.rows for each in income.bins] == list(groups.size())
    assert [each.rate for each in income.bins] == pytest.approx(list(groups["good"].mean()))
    mapping = card.mapping(rows, "income").run()
    assert sorted(each.woe for each in income.bins) == pytest.approx(sorted(mapping["income_woe"]))
    assert income.information_value == pytest.approx(mapping["income_woe_iv"].max())


def test_a_scorecard_takes_a_csv_files_codes_as_categories(tmp_path):
    rows = loans(1500)
    rows.assign(home=rows["home"].map({"own": "0412", "rent": "9000", "other": "100"})).to_csv(tmp_path / "loans.csv")
    card = sqlte.suggest(tmp_path / "loans.csv", "good", method="woe")
    assert [each["columns"] if "bins" in each else [each] for each in features(card)] == ["income", ["home"]]


def test_a_scorecard_sees_a_leak_between_its_bins():
    rows = loans().assign(days_late=lambda rows: np.random.default_rng(1).random(len(rows)) * 100)
    with pytest.raises(sqlte.Error, match='likely leaks "days_late"'):
        sqlte.suggest(rows.assign(good=rows["days_late"] < 96), "good", method="woe")


@pytest.mark.parametrize(
    ("percentiles", "expected"),
    [
        ({45: 0, 90: 1, 97: 8}, (1,)),
        ({0: -0.123456, 50: 0.654321}, (0.654,)),
        ({0: 0.1, 50: 0.3}, (0.3,)),
        ({0: 1987, 20: 1993, 25: 1994, 80: 2011}, (1993, 2011)),
        ({50: 7}, ()),
    ],
)
def test_edges(percentiles, expected):
    assert scales.edges(percentiles, 5) == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"features": ["shop"]}, "features: suggest chooses them"),
        ({"columns": ["shopp"]}, 'columns: no column "shopp" in the frame; did you mean "shop"'),
        ({"exclude": "shopp"}, 'exclude: no column "shopp"'),
        ({"columns": []}, "columns: the list is empty"),
        ({"columns": ["shop", "Y"]}, '"y" is used by target'),
        ({"columns": [{"expr": "id % 3"}], "key": "id"}, '"id" is used by key'),
        ({"columns": ["shop"], "exclude": ["shop"]}, "no text, boolean or integer column"),
        ({"max_features": 0}, "max_features: expected a whole number"),
        ({"method": "count"}, "method: expected mean, or woe"),
        ({"method": "woe"}, "needs a target of 0s and 1s"),
        ({"holdout": "loo"}, "suggest cannot score loo"),
        ({"smothing": 3}, 'did you mean "smoothing"'),
        ({"train_where": "id < 0"}, "no training rows"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(sqlte.Error, match=re.escape(message)):
        sqlte.suggest(shop(50), "y", **settings)


def test_a_constant_target_gives_nothing():
    with pytest.raises(sqlte.Error, match="no column gains"):
        sqlte.suggest(shop(200).assign(y=0.1), "y", ["shop", "size"])


def test_on_a_connection_it_writes_nothing_and_fetches_only_summaries(tmp_path):
    with sqlite3.connect(tmp_path / "shop.db") as connection:
        shop(1000).to_sql("shop", connection, index=False)
    connection, fetched = sqlite3.connect(f"file:{tmp_path / 'shop.db'}?mode=ro", uri=True), []
    connection.row_factory = lambda cursor, row: fetched.append(row) or row
    encoder = sqlte.suggest("shop", "y", ["shop", "colour", "size"], connection=connection, key="id")
    assert features(encoder) == ["shop", ["colour", "size"]]
    assert len(fetched) < 40


def test_a_scorecard_and_a_time_on_a_connection():
    connection = duckdb.connect()
    for rows, settings in (
        (loans(1000).reset_index(), {"target": "good", "method": "woe", "key": "index"}),
        (drifting(1000), {"target": "y", "time": "at", "delay": "1h", "half_life": ["8h", "5d"]}),
    ):
        connection.register("rows", pa.Table.from_pandas(rows))
        there = sqlte.suggest("rows", connection=connection, **settings)
        assert there.to_yaml() == sqlte.suggest(rows, **settings).to_yaml()


def test_every_engine_chooses_as_a_frame_does(engine, monkeypatch):
    """A sampled scorecard with keys that repeat takes nearly every kind of summary, in few queries."""
    monkeypatch.setattr(sample, "ROWS", 160)
    rng = np.random.default_rng(0)
    size = rng.integers(4, size=200)
    columns = {"user": np.arange(200) // 2, "size": size, "y": (rng.random(200) < 0.05 + 0.25 * size) * 1}
    table = engine.load({name: ("integer", values.tolist()) for name, values in columns.items()})
    settings = {"target": "y", "method": "woe", "key": "user", "key_type": "integer"}
    there, here = sqlte.suggest(table, **engine.on, **settings), sqlte.suggest(pa.table(columns), **settings)
    assert there.to_yaml() == here.to_yaml()
    assert [each.label for each in there.ranking.chosen[0].bins] == ["< 1", "[1, 2)", "[2, 3)", ">= 3"]


def test_the_command_writes_a_spec_that_encodes_and_a_report(sqlte_cli, tmp_path):
    shop().rename(columns={"shop": "<b>"}).to_csv("shop.csv", index=False)
    (tmp_path / "base.yml").write_text("target: y\nkey: id\nfeatures: [noise0]\n")
    done = sqlte_cli("suggest shop.csv --spec base.yml --exclude twin -o spec.yml --report report.html")
    assert re.search(r"\n +\d+\.\d\d% +\d+\.\d\d%  colour × size\n", done.stderr)
    assert "Choosing pairs" in done.stderr
    assert not done.stdout
    assert sqlte_cli("encode shop.csv --spec spec.yml").stdout.partition("\n")[0].endswith(",<b>_te,colour_size_te")
    page = (tmp_path / "report.html").read_text()
    assert "&lt;b&gt;" in page
    assert not re.search(r"<b>|<script|https?:|src=", page)
    assert "gains no more than chance" in page
    assert "would replace an input" in sqlte_cli("suggest shop.csv --target y -o shop.csv", code=2).stderr


def test_the_command_writes_no_spec_for_noise(sqlte_cli, tmp_path):
    shop().to_csv("shop.csv", index=False)
    done = sqlte_cli("suggest shop.csv --target y --column noise0 -o spec.yml --report report.html", code=1)
    assert "no column gains more than chance" in done.stderr
    assert not (tmp_path / "spec.yml").exists()
    assert "noise0" in (tmp_path / "report.html").read_text()


def test_half_lives_on_the_flights_reach_the_published_loss(tmp_path):
    path = flights.write_csv(tmp_path / "flights.csv")
    assert half_lives.held_out_loss(str(path), ["all", "2h", "5d"]) <= 0.456
