"""Stored models: scoring, updates, the file, and lookups."""

import gzip
import itertools
import json
import pickle
import shutil
import subprocess
import sys
from datetime import date, datetime
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlte
from tests.support import sample
from tests.support.sample import NEW_DATA, SCORED, assert_close

FORMAT_1 = Path(__file__).parent / "fixtures/format1.duckdb.gz"
UNSMOOTHED = sqlte.Encoder("y", ["c"], smoothing=0)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def arriving(form, codes):
    """A column of whole numbers with a gap, beside a target, in one of the forms that it may take."""
    y = list(range(len(codes)))
    if form == "csv":
        Path(name := f"{len(codes)}.csv").write_text("c,y\n" + "".join(f"{c or ''},{i}\n" for i, c in enumerate(codes)))
        return name
    return pd.DataFrame({"c": pd.Series(codes, dtype=form), "y": y})


@pytest.mark.parametrize(("trained", "scored"), list(itertools.product(["csv", "Int32", "float64"], repeat=2)))
def test_a_value_finds_its_category_in_any_form(trained, scored):
    UNSMOOTHED.fit(arriving(trained, [412, 7, None, 412])).save("model")
    model, new = sqlte.Model.load("model"), arriving(scored, [7, None, 412, 99, 7])
    assert_close(model.apply(new), {"c_te": [1, 2, 1.5, 1.5, 1]})
    assert model.unseen(new) == {"c_te": 0.2}
    assert [model.lookup({"c": c})["c_te"] for c in (7, "7", 7.0, np.int8(7), None, np.nan, pd.NA)] == [1] * 4 + [2] * 3
    assert model.update(new).mapping()["n"].to_pylist().count(3) == 2


@pytest.mark.parametrize(
    ("trained", "scored"),
    [([1, 2], ["1", "x"]), (["0412", "412"], [1, 412]), (["a", "b"], [1, 2]), ([date(2024, 1, 1)] * 2, [1, 2])],
)
def test_types_that_cannot_be_matched_are_refused(trained, scored):
    model = UNSMOOTHED.fit(pa.table({"c": trained, "y": [0, 1]}))
    with pytest.raises(sqlte.Error, match="cannot be matched"):
        model.apply(pa.table({"c": scored}))
    with pytest.raises(sqlte.Error, match="cannot be matched"):
        model.lookup({"c": scored[1]})


@pytest.mark.parametrize(
    "keys", [[True, False], [0.1, 2.5], [date(2024, 1, 1), date(2024, 1, 2)], [datetime(2024, 1, 1, h) for h in (1, 2)]]
)
def test_keys_keep_their_types_and_are_found_from_text(keys):
    UNSMOOTHED.fit(pa.table({"c": keys, "y": [3, 5]})).save("model")
    model = sqlte.Model.load("model")
    Path("new.csv").write_text(f"c\n{keys[1]}\n{keys[0]}\n")
    assert set(model.mapping()["c"].to_pylist()) == set(keys)
    assert model.apply("new.csv")["c_te"].to_pylist() == [5, 3]
    assert model.lookup({"c": keys[1]}) == model.lookup({"c": str(keys[1])}) == {"c_te": 5}


@pytest.mark.parametrize(
    "name",
    [
        "auto",
        "auto, offset, weight",
        "count, std",
        "classes",
        "trials",
        "parents",
        "woe, weight",
        "numeric time",
        "zones",
    ],
)
def test_updates_equal_a_refit(name):
    settings, frame = sample.SPECS[name], sample.frame()
    sqlte.Encoder(**settings).fit(frame[:50]).save("model")
    for batch in (frame[50:52], frame[52:]):
        sqlte.Model.load("model").update(batch).save("model")
    model = pickle.loads(pickle.dumps(sqlte.Model.load("model")))
    new = frame.select([column.name for column in model.spec.categories])
    tolerance = 1e-6 if name == "count, std" else 1e-9  # a stored sum of targets near 1e9 is rounded to 1e-7
    assert_close(model.apply(new), sample.expected(settings, new=new.to_pydict()), tolerance)
    assert [batch.rows for batch in model.batches] == [50, 2, 38]


def test_nothing_is_counted_twice():
    first, second = pd.DataFrame({"c": [1, 2, None], "y": [0, 1, 1]}), pd.DataFrame({"c": [1], "y": [1]})
    model = UNSMOOTHED.fit(first).update(second, batch="monday")
    before = model.mapping()
    first.to_csv("again.csv", index=False)
    for data, batch in ((first[::-1][["y", "c"]], None), ("again.csv", None), (second, None), (first, "monday")):
        with pytest.raises(sqlte.Error, match="already in the model"):
            model.update(data, batch)
    assert model.mapping() == before
    assert model.update(second, batch="tuesday").mapping()["n"].to_pylist() == [3, 1, 1]


def test_a_model_with_a_window_cannot_be_updated():
    model = sqlte.Encoder(**sample.SPECS["numeric window"]).fit(sample.frame())
    with pytest.raises(sqlte.Error, match="window cannot be updated"):
        model.update(sample.frame(), "more")


def test_lookup_falls_back_as_apply_does():
    model, new = sqlte.Encoder(**SCORED).fit(sample.frame()), pa.table(NEW_DATA)
    assert_close(
        pa.Table.from_pylist([model.lookup(row) for row in new.to_pylist()]),
        model.apply(new).drop_columns(list(NEW_DATA)).to_pydict(),
        1e-15,
    )
    with pytest.raises(sqlte.Error, match='no "d"'):
        model.lookup({"c": "a"})


def test_exports():
    model = UNSMOOTHED.fit(pa.table({"c": ["a", None, ""], "y": [1, 2, 6]}))
    for name in ("m.parquet", "m.csv", "m.json"):
        model.export(name)
    wanted = [{"c": c, "n": 1, "c_te": y, "c_te_prior": 3} for c, y in (("", 6), ("a", 1), (None, 2))]
    assert pq.read_table("m.parquet").to_pylist() == json.loads(Path("m.json").read_text()) == wanted
    assert Path("m.csv").read_text() == 'c,n,c_te,c_te_prior\n"",1,6.0,3.0\na,1,1.0,3.0\n,1,2.0,3.0\n'


def test_the_file_holds_the_tables_that_a_warehouse_would():
    encoder = sqlte.Encoder(**SCORED)
    encoder.fit(sample.frame()).save("file.duckdb")
    with duckdb.connect("file.duckdb") as connection:
        connection.register("new", pa.table(NEW_DATA))
        assert_close(encoder.store("model").apply("new").run(connection), sample.expected(SCORED, new=NEW_DATA))


def test_a_format_1_file_opens_and_updates():
    Path("old").write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    model, new = sqlte.Model.load("old"), pa.table({"zip": ["a", "b", "z"], "city": ["x", "x", "x"]})
    rows = {"zip": ["a", "a", "b", "b", None, "c"], "city": list("xxxxyy"), "y": [1, 1, 0, 0, 1, 0]}
    assert [(batch.name, batch.rows) for batch in model.batches] == [("first", 6)]
    assert_close(model.apply(new), sample.expected(model.settings, rows, new.to_pydict()))
    with pytest.raises(sqlte.Error, match="already in the model"):
        model.update(pa.table(rows))
    twice = {name: values * 2 for name, values in rows.items()}
    assert_close(
        model.update(pa.table(rows), "second").apply(new), sample.expected(model.settings, twice, new.to_pydict())
    )


def test_damaged_and_newer_files_are_refused():
    UNSMOOTHED.fit(sample.frame()).save("whole")
    content = Path("whole").read_bytes()
    flipped = bytes(byte ^ 1 if at % 4096 == 100 and at > 12288 else byte for at, byte in enumerate(content))
    for damaged in (b"", b"c,y\n", content[: len(content) // 2], flipped):
        Path("damaged").write_bytes(damaged)
        with pytest.raises(sqlte.Error, match=r"^damaged: damaged, or not a sqlte model"):
            sqlte.Model.load("damaged")
    shutil.copy("whole", "newer")
    with duckdb.connect("newer") as connection:
        connection.execute("UPDATE sqlte_model SET format = 3")
    with pytest.raises(sqlte.Error, match=r"format 3.* upgrade"):
        sqlte.Model.load("newer")


def test_a_second_writer_loses_no_batch():
    UNSMOOTHED.fit(sample.frame()).save("model")
    one, other = (sqlte.Model.load("model").update(sample.frame(), name) for name in ("one", "other"))
    one.save("model")
    with pytest.raises(sqlte.Error, match="another writer"):
        other.save("model")
    assert [batch.name for batch in sqlte.Model.load("model").batches] == [None, "one"]


# Saves again and again in forked children, each killed a few lines further on.
KILLED = """
import itertools, os, shutil, signal, sys, sqlte
sqlte.Model
def count(frame, event, argument):
    global left
    if frame.f_code.co_filename.endswith(("storage.py", "atomic.py")):
        left -= event == "line"
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return count
for step in itertools.count():
    path, left = shutil.copy("old", f"model{step}"), 15 + 3 * step
    if not os.fork():
        model = sqlte.Model.load("new")
        sys.settrace(count)
        model.save(path)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


def test_a_kill_while_saving_leaves_the_old_model_or_the_new():
    rows = pa.table({"c": [1, 2], "y": [0, 1]})
    UNSMOOTHED.fit(rows).save("old")
    UNSMOOTHED.fit(rows).update(rows, "second").save("new")
    subprocess.run([sys.executable, "-c", KILLED], check=True)
    killed = sorted(Path().glob("model*"), key=lambda path: int(path.name[5:]))[:-1]
    found = [(len(model.batches), model.mapping()["n"].to_pylist()) for model in map(sqlte.Model.load, killed)]
    assert [state for state, _ in itertools.groupby(found)] == [(1, [1, 1]), (2, [2, 2])]


@pytest.mark.parametrize(("trained", "scored"), [("412.0", "412"), ("412", "412.0")])
def test_csv_files_that_spell_integers_differently(trained, scored):
    Path("old.csv").write_text(f"c,y\n{trained},1\n,0\n")
    Path("new.csv").write_text(f"c,y\n{scored},1\n")
    assert UNSMOOTHED.fit("old.csv").update("new.csv").mapping()["n"].to_pylist() == [2, 1]


def test_an_update_never_respells_the_keys():
    model, numbers = UNSMOOTHED.fit(pa.table({"c": ["02108", "10001"], "y": [1, 0]})), pa.table({"c": [2108], "y": [0]})
    assert model.apply(numbers)["c_te"].to_pylist() == [1]
    with pytest.raises(sqlte.Error, match="give it the model's type"):
        model.update(numbers)


@pytest.mark.parametrize("delay", [0, "1h"])
def test_a_batch_may_hold_no_label_yet(delay):
    Path("old.csv").write_text("c,y,t,k\na,1,2024-01-01,2024-01-02\n")
    Path("new.csv").write_text("c,y,t,k\na,,2024-01-03,\n")
    model = sqlte.Encoder("y", "c", time="t", known_at="k", delay=delay).fit("old.csv").update("new.csv")
    assert model.mapping()["n"].to_pylist() == [1]


def day(start, labels=("high", "low", "low", "low")):
    """The rows of which the fixture format1_batches holds day(0) as monday and day(4) as tuesday."""
    columns = {"bin": pd.cut([5, 5, 15, 15], [0, 10, 20]), "c": list("abab"), "flag": [True, False, True, True]}
    return pd.DataFrame(columns | {"t": range(start, start + 4), "y": labels})


LABELLED = sqlte.Encoder("y", ["c", ["c", "flag"]], positive="high")


def mappings(model):
    return [model.mapping(feature.name).to_pydict() for feature in model.spec.features]


def test_a_batch_can_be_replaced_and_dropped():
    bad, good = day(4, ["high"] * 4).assign(c="z"), day(4)
    LABELLED.fit(day(0), "monday").update(bad, "tuesday").update(day(8)).save("model")
    model = sqlte.Model.load("model")
    assert model.lookup({"c": "z", "flag": True})["c_te"] > 0.5
    model.update(good, "tuesday", replace=True).update(day(12), "friday", replace=True)
    assert mappings(model) == mappings(LABELLED.fit(pd.concat([day(0), good, day(8), day(12)])))
    assert model.lookup({"c": "z", "flag": True})["c_te"] == 0.25
    assert mappings(model.drop("monday").drop("friday")) == mappings(LABELLED.fit(pd.concat([good, day(8)])))
    assert [batch.name for batch in model.update(day(0)).batches] == [None, "tuesday", None]


def test_a_refused_change_leaves_the_model_as_it_was():
    model = LABELLED.fit(day(0), "monday")
    before = mappings(model), model.batches
    for change, message in (
        (lambda: model.drop("sunday"), 'not in the model, which names "monday"'),
        (lambda: model.drop("monday"), "no training row is left"),
        (lambda: model.update(day(0, [None] * 4), "monday", replace=True), "no training row is left"),
        (lambda: model.update(day(4), replace=True), "needs the name"),
        (
            lambda: model.update(day(4, ["high.", "low."] * 2)),
            'holds "high.", "low.", but the model knows "high", "low"',
        ),
        (lambda: model.update(day(4, ["High", "low"] * 2)), 'holds "High"'),
    ):
        with pytest.raises(sqlte.Error, match=message):
            change()
        assert (mappings(model), model.batches) == before
    model.update(day(4, ["low", "medium"] * 2)).save("model")
    assert len(sqlte.Model.load("model").update(day(8, ["medium"] * 4)).batches) == 3


def test_the_commands_replace_and_drop(sqlte_cli):
    for name, rows in (("a", day(0)), ("b", day(4, ["high"] * 4)), ("c", day(4))):
        rows.to_csv(f"{name}.csv", index=False)
    sqlte_cli("fit a.csv --target y --positive high --feature c -o model")
    sqlte_cli("update b.csv --model model --batch next")
    sqlte_cli("update c.csv --model model --batch next --replace")
    assert sqlte.Model.load("model").mapping().select(["n", "c_te_prior"])[1].to_pylist() == [0.25, 0.25]
    assert "4 rows remain" in sqlte_cli("drop --model model --batch next").stderr
    assert sqlte.Model.load("model").mapping()["n"].to_pylist() == [2, 2]


def test_a_csv_and_a_frame_of_the_same_rows_are_one_batch():
    extra = {"when": pd.to_datetime(["2024-01-01", None] * 2), "share": np.float32([0.1, 1, None, 1e-7])}
    extra |= {"zoned": pd.to_datetime(["2024-01-01 03:00+01:00"] * 4), "third": 1 / 3, "id": 2**60 + 1}
    frame = day(0).assign(**extra)
    frame.to_csv("rows.csv", index=False, na_rep="NA")
    for first, second in (("rows.csv", frame), (frame, "rows.csv"), (frame, pd.read_csv("rows.csv"))):
        with pytest.raises(sqlte.Error, match="already in the model"):
            LABELLED.fit(first).update(second)
    assert len(LABELLED.fit(frame).update(frame.assign(flag=~frame["flag"])).batches) == 2


def test_the_merged_batches_of_format_1_stay_and_later_ones_can_go():
    Path("old").write_bytes(gzip.decompress(FORMAT_1.with_name("format1_batches.duckdb.gz").read_bytes()))
    sqlte.Model.load("old").update(day(8, ["high"] * 4), "wednesday").save("old")
    model, new = sqlte.Model.load("old"), day(20)
    refit = sqlte.Encoder(**model.settings).fit(pd.concat([day(0), day(4), day(8, ["high"] * 4)]))
    pd.testing.assert_frame_equal(model.apply(new), refit.apply(new))
    with pytest.raises(sqlte.Error, match="no record of when"):
        model.apply(new, as_of=99)
    for change in (lambda: model.drop("monday"), lambda: model.update(day(4), "tuesday", replace=True)):
        with pytest.raises(sqlte.Error, match="was merged with the other batches"):
            change()
    refit = sqlte.Encoder(**model.settings).fit(pd.concat([day(0), day(4)]))
    pd.testing.assert_frame_equal(model.drop("wednesday").apply(new), refit.apply(new))


def test_saving_never_replaces_what_is_not_a_model(sqlte_cli):
    model = UNSMOOTHED.fit(pa.table({"c": [1], "y": [1]}))
    model.save("mixed.duckdb")
    for name in ("warehouse.duckdb", "mixed.duckdb"):
        with duckdb.connect(name) as connection:
            connection.execute("CREATE TABLE orders AS SELECT 1 AS id")
    Path("rows.csv").write_text("c,y\na,1\n")
    Path("notes.txt").write_text("mine")
    for name in ("warehouse.duckdb", "mixed.duckdb", "notes.txt"):
        before = Path(name).read_bytes()
        with pytest.raises(sqlte.Error, match="left as it is"):
            model.save(name)
        assert "left as it is" in sqlte_cli(f"fit rows.csv --target y --feature c -o {name}", code=2).stderr
        assert Path(name).read_bytes() == before


def test_a_stale_log_is_never_replayed():
    UNSMOOTHED.fit(pa.table({"c": [1], "y": [0]})).save("model")
    with duckdb.connect("model") as connection:
        connection.execute("PRAGMA disable_checkpoint_on_shutdown; UPDATE model_c_te SET sqlte_s = 9")
    assert Path("model.wal").exists()
    assert sqlte.Model.load("model").lookup({"c": 1}) == {"c_te": 0}
    UNSMOOTHED.fit(pa.table({"c": [1], "y": [1]})).save("model")
    assert not Path("model.wal").exists()
    assert sqlte.Model.load("model").lookup({"c": 1}) == {"c_te": 1}


def test_a_model_survives_skops():
    import skops.io

    model = LABELLED.fit(day(0), "monday")
    content = skops.io.dumps(model)
    loaded = skops.io.loads(content, trusted=["sqlte.model.model.Model"])
    assert (mappings(loaded), loaded.batches) == (mappings(model), model.batches)
