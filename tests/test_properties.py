"""The SQL against the reference, and the promises that hold whatever the data."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder

import sqlte
from sqlte import parity, reference
from tests.support import sample, strategies
from tests.support.executors import EXECUTORS, executor
from tests.support.sample import assert_close
from tests.support.strategies import table


def encoded(chosen, data):
    encoder = sqlte.Encoder(**chosen)
    return encoder.encode(pa.table(data)).run().select(encoder.spec.outputs()).to_pydict()


@settings(max_examples=240)
@given(strategies.settings(), strategies.data(), st.sampled_from(list(EXECUTORS)))
def test_encode_equals_the_reference_and_keeps_every_row(chosen, data, way):
    with executor(way):
        result = sqlte.Encoder(**chosen).encode(table(data)).run()
    assert str(result.select(list(data)).to_pydict()) == str(data)
    assert_close(result, sample.expected(chosen, data), 1e-8)


@settings(max_examples=80)
@given(strategies.settings(), strategies.data(), strategies.data(), st.sampled_from(list(EXECUTORS)))
def test_apply_and_lookup_equal_the_reference(chosen, data, new, way):
    if "step" not in chosen:  # one total is for later rows only
        new = {name: values for name, values in new.items() if name != "t"}
    with executor(way):
        model, wanted = sqlte.Encoder(**chosen).fit(table(data)), sample.expected(chosen, data, new)
        assert_close(model.apply(table(new)), wanted, 1e-8)
    answers = [model.lookup(row) for row in table(new).to_pylist()]
    assert_close({name: [answer[name] for answer in answers] for name in wanted}, wanted, 1e-8)


@settings(max_examples=40)
@given(strategies.settings(), strategies.data(), st.data())
def test_a_label_never_moves_a_row_that_may_not_see_it(chosen, data, draw):
    spec, target = sqlte.Encoder(**chosen).spec, chosen["target"]
    rows = range(len(data[target]))
    row = draw.draw(st.sampled_from(rows[:-2]))
    old = data[target][row] = "p" if target == "label" else 0.0
    changed = data | {target: [(old and "q") or 1.0 if each == row else data[target][each] for each in rows]}
    if spec.time:
        asked, known = reference.times(spec, data)
        blind = [each for each in rows if None in (asked[each], known[row]) or asked[each] <= known[row]]
    else:
        folds = reference.folds(spec, data) if spec.holdout == "kfold" else rows
        trains = reference.Contributions(spec, data, (spec.labels or [None])[0]).rows
        blind = [each for each in rows if each == row or (trains[each] and folds[each] == folds[row])]
    before, after = (encoded(chosen, table(each)) for each in (data, changed))
    assert row in blind
    assert_close(*({name: [values[i] for i in blind] for name, values in side.items()} for side in (after, before)))


@settings(max_examples=25)
@given(strategies.settings().filter(lambda chosen: chosen.get("holdout") != "loo"), strategies.data())
def test_tune_equals_the_reference(chosen, data):
    encoder = sqlte.Encoder(**chosen)
    rows = encoder.tune(table(data), [0, 2]).run().to_pylist()
    losses = {key: reference.tune(encoder.spec, data, *key) for key in {(r["method"], r["smoothing"]) for r in rows}}
    assert rows or reference.tune(encoder.spec, data, "prior")[encoder.spec.outputs()[0]] == (None, None)
    for row in rows:
        wanted = losses[row["method"], row["smoothing"]][row["feature"]]
        assert [row["loss"], row["rare_loss"]] == [
            each if each is None else pytest.approx(each, rel=1e-9, abs=1e-7) for each in wanted
        ]


@pytest.mark.parametrize("name", sample.SPECS)
def test_check_passes_on_a_frame(name):
    report = parity.check(sqlte.Encoder(**sample.SPECS[name]).spec, sample.frame())
    assert not report.problems
    assert report.passed[-1].startswith("leaks")


@pytest.mark.parametrize("m", [0.0, 3.0, 50.0])
def test_scikit_learn_agrees(m):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"c": rng.zipf(1.5, 3000) % 400, "y": rng.normal(size=3000), "f": rng.integers(5, size=3000)})
    theirs = TargetEncoder(smooth=m, cv=PredefinedSplit(frame["f"]), target_type="continuous")
    ours = sqlte.Encoder("y", ["c"], fold="f", smoothing=m)
    assert np.allclose(ours.encode(frame).run()[["c_te"]], theirs.fit_transform(frame[["c"]], frame["y"]), 0, 1e-12)
    new = pd.DataFrame({"c": range(500)})
    assert np.allclose(ours.fit(frame).apply(new)[["c_te"]], theirs.transform(new), 0, 1e-12)


@pytest.mark.parametrize("holdout", [{"fold": "f"}, {"time": "f", "delay": 0}])
def test_weights_and_trials_equal_the_rows_written_out(holdout):
    rows = [("abc"[i * i % 3], i % 4, 3 + i % 2, i % 3) for i in range(20)]
    features = ["c", sample.WOE] + [{"columns": "c", "smoothing": "auto", "name": "auto"}] * ("fold" in holdout)
    chosen = {"target": "y", "features": features, **holdout}

    def by_cell(rows, **extra):
        values = encoded(chosen | extra, dict(zip("cynf", zip(*rows, strict=True), strict=True)))
        cells = dict(sorted({(row[0], row[3]): i for i, row in enumerate(rows)}.items()))
        return {name: [column[i] for i in cells.values()] for name, column in values.items()}

    expanded = by_cell([(c, int(i < y), 1, f) for c, y, n, f in rows for i in range(n)])
    assert_close(by_cell(rows, trials="n"), expanded)
    assert_close(
        by_cell([(c, *side, f) for c, y, n, f in rows for side in ((1, y), (0, n - y)) if side[1]], weight="n"),
        expanded,
    )


def test_auto_ignores_a_large_offset():
    noise, shifted = (
        sqlte.Encoder("y", ["c"], smoothing="auto")
        .mapping(pa.table({"c": sample.DATA["c"], "y": [y - offset for y in sample.DATA["offset_amount"]]}))
        .run()["c_te_smoothing"][0]
        .as_py()
        for offset in (1e9, 0)
    )
    assert 0 < noise == pytest.approx(shifted, rel=1e-5)


def test_later_rows_never_change_earlier_ones():
    chosen = {"target": "y", "features": ["c", sample.WOE, sample.NESTED], "time": "tick", "known_at": "told"}
    frame = sample.frame().drop_columns(["uid"]).sort_by("tick")
    early = frame.filter(pa.compute.field("tick") < 6)
    assert_close(
        {name: values[: len(early)] for name, values in encoded(chosen, frame).items()}, encoded(chosen, early)
    )


def test_an_emptied_window_gives_exactly_the_prior():
    data = {"c": ["p"] * 5, "y": [0.1, 1e15, 0.7, 0.3, 5.0], "w": [0.1, 0.2, 0.3, 0.7, 1.0], "t": [1, 2, 3, 4, 50]}
    chosen = {"target": "y", "features": ["c"], "weight": "w", "time": "t", "delay": 0, "window": 5, "smoothing": 0}
    assert encoded(chosen | {"prior": 0.125}, data)["c_te"][-1] == 0.125
    assert encoded(chosen, data)["c_te"][-1] is None
