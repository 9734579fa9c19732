"""`count`, `std` and `bins`, by hand. The parity suite runs them with every holdout."""

import math
from pathlib import Path

import pyarrow as pa
import pytest

import sqlte
from tests.support.sample import assert_close

ROWS = pa.table({"c": list("aaabbc"), "y": [1.0, 3.0, 8.0, 2.0, 2.0, None], "f": [0, 1, 1, 1, 0, 0]})
NEW = pa.table({"c": list("abz")})


def test_count_has_one_scale_for_training_rows_and_new_ones():
    encoder = sqlte.Encoder("y", ["c"], method="count", fold="f")
    assert_close(encoder.encode(ROWS).run(), {"c_count": [2 * 5 / 3, 5 / 2, 5 / 2, 5 / 2, 5 / 3, 0]})
    assert_close(encoder.fit(ROWS).apply(NEW), {"c_count": [3, 2, 0]})


def test_count_has_one_output_for_all_classes():
    assert sqlte.Encoder("y", ["c"], method=["count", "mean"], classes=[1, 2]).spec.outputs() == [
        *("c_count", "c_te_1", "c_te_2")
    ]


def test_std_shrinks_the_variance():
    overall = 30.8 / 5
    wanted = [math.sqrt((26 + 2 * overall) / 5), math.sqrt(2 * overall / 4), math.sqrt(overall)]
    encoder = sqlte.Encoder("y", ["c"], method="std", smoothing=2)
    assert_close(encoder.fit(ROWS).apply(NEW), {"c_std": wanted})
    assert_close(encoder.apply(NEW, train=ROWS).run(), {"c_std": wanted})


@pytest.mark.parametrize("holdout", [{"fold": "f"}, {"holdout": "loo"}, {"time": "f", "delay": 0}])
def test_an_enormous_hidden_label_does_not_move_std(holdout):
    encoder = sqlte.Encoder("y", ["c"], method="std", **holdout)
    enormous = ROWS.set_column(1, "y", [[1.0, 3.0, 1e15, 2.0, 2.0, None]])
    before, after = (encoder.encode(rows).run()["c_std"][2].as_py() for rows in (ROWS, enormous))
    assert after == pytest.approx(before, 1e-12)


def test_bins():
    ages = [9.99, 10, 19, 20, 50, math.inf, None, math.nan]
    encoder = sqlte.Encoder("y", [{"columns": "age", "bins": [10, 20, 50]}], smoothing=0)
    mapping = encoder.mapping(pa.table({"age": ages, "y": range(8)})).run().to_pydict()
    wanted = {"< 10": 0, "[10, 20)": 1.5, "[20, 50)": 3, ">= 50": 4.5, None: 6.5}
    assert dict(zip(mapping["age"], mapping["age_te"], strict=True)) == wanted
    with pytest.raises(sqlte.Error, match="bins cut numbers only"):
        encoder.mapping(pa.table({"age": ["old"], "y": [1]})).run()


def test_the_summary_says_when_auto_gives_only_the_prior(sqlte_cli):
    rows = "".join(f"{row % 2},{row // 2 % 2},{row % 2 * 9 + row // 4 % 2}\n" for row in range(40))
    Path("rows.csv").write_text("telling,silent,y\n" + rows)
    shown = sqlte_cli("encode rows.csv --target y --feature telling --feature silent --smoothing auto").stderr
    assert shown.endswith("do not differ: silent_te\n")


def test_a_four_byte_float_is_binned_as_the_decimal_that_it_prints_as(engine):
    table = engine.load({"x": ("real", [0.69, 0.7, 0.71]), "y": ("integer", [0, 1, 1])})
    sql = sqlte.Encoder("y", [{"columns": "x", "bins": [0.7]}]).mapping(table).sql(engine.dialect)
    assert sorted(row[:2] for row in engine.rows(sql)) == [("< 0.7", 1), (">= 0.7", 2)]


def test_woe_with_a_whole_smoothing_divides_no_integers(engine):
    table = engine.load({"c": ("text", list("aaab")), "y": ("text", ["hit", "hit", "miss", "miss"])})
    encoder = sqlte.Encoder("y", "c", method="woe", positive="hit", smoothing=1)
    found = engine.database.arrow(encoder.mapping(table).sql(engine.database.dialect.name))
    assert sorted(found["c_woe"].to_pylist()) == pytest.approx([math.log(1 / 2), math.log(3 / 2)])
