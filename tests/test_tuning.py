"""`sqlte tune`: its table, the spec that it writes, and the report."""

import csv
import io
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sqlte

MARKUP = '<script>alert("&amp;")</script>'


@pytest.fixture(autouse=True)
def frame(sqlte_cli):
    rng = np.random.default_rng(3)
    codes = rng.zipf(1.3, 4000) % 300
    chance = 1 / (1 + np.exp(-rng.normal(size=300)[codes]))
    names = [MARKUP if code == 1 else f"z{code}" for code in codes]
    frame = pd.DataFrame(
        {"zip": names, "<b>": rng.integers(2, size=4000), "y": (rng.random(4000) < chance) * 1, "line": range(4000)}
    )
    frame.to_csv("clicks.csv", index=False)
    Path("spec.yml").write_text("target: y  # a click\nfeatures:\n  - zip  # where\n  - <b>\n")
    return frame


def test_the_table_marks_the_best_m_and_the_spec_takes_it(sqlte_cli):
    losses = list(csv.DictReader(io.StringIO(sqlte_cli("tune clicks.csv --spec spec.yml -o -").stdout)))
    means = [row for row in losses if (row["feature"], row["method"]) == ("zip_te", "mean")]
    best = int(float(min(means, key=lambda row: float(row["loss"]))["smoothing"]))
    informative, useless = sqlte_cli("tune clicks.csv --spec spec.yml --write-spec spec.yml").stdout.split("\n\n")
    [marked] = [line for line in informative.splitlines() if "<- best m" in line]
    assert (len(means), marked.split()[:3]) == (7, ["m", "=", str(best)])
    assert all(name in informative for name in ("log loss", "auto", "woe", "prior only"))
    assert "too small to matter" in useless
    assert sqlte.Encoder.from_yaml("spec.yml").spec.features[0].smoothing == best
    assert "# a click" in Path("spec.yml").read_text()


def test_rows_that_do_not_train_are_not_scored(frame):
    encoder = sqlte.Encoder("y", ["zip"], train_where="line < 3000")
    flipped = frame.assign(y=frame["y"].where(frame["line"] < 3000, 1 - frame["y"]))
    pd.testing.assert_frame_equal(encoder.tune(frame).run(), encoder.tune(flipped).run())


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("flags", ["", "--target line", "--time line --delay 5", "--classes 0,1 --grid 3"])
def test_the_report_is_self_contained_and_keeps_text_as_text(sqlte_cli, flags):
    sqlte_cli("tune clicks.csv --spec spec.yml --report report.html", flags)
    page = Page(Path("report.html").read_text("utf-8"))
    assert MARKUP in page.text
    assert "<b>_te" in page.text
    assert not {tag for tag, _ in page.tags} & {"script", "b", "link", "img"}
    classes = [attributes.get("class") for _, attributes in page.tags]
    assert "lowest" in classes
    assert ("woe" in classes) == (flags != "--target line")


@pytest.fixture
def drifting(sqlte_cli):
    """Each machine's rate holds for 50 ticks, and `noise` has 300 levels that say nothing."""
    rng = np.random.default_rng(0)
    tick, machine = np.arange(1500), rng.integers(2, size=1500)
    y = (rng.random(1500) < rng.random((2, 30))[machine, tick // 50]).astype(int)
    rows = {"tick": tick, "machine": machine, "noise": rng.integers(300, size=1500), "y": y}
    pd.DataFrame(rows).to_csv("rows.csv", index=False)


def test_the_report_shows_that_information_value_is_no_gain(sqlte_cli, drifting):
    Path("spec.yml").write_text("target: y\nfeatures: [noise, {columns: tick, bins: [50, 100], method: [mean, count]}]")
    sqlte_cli("tune rows.csv --spec spec.yml --report report.html")
    rows = re.findall(r"<tr><td><a.*?</tr>", Path("report.html").read_text("utf-8"), re.DOTALL)
    noise, binned = (re.findall(r"<td>([-\d.]+)%?</td>", row) for row in rows)
    assert float(noise[2]) > 0.5
    assert float(noise[3]) < 0.1
    assert binned[0] == "3"


def test_lists_get_a_best_horizon_and_one_m(sqlte_cli, drifting):
    Path("spec.yml").write_text(
        "target: y\ntime: tick\ndelay: 0\nfeatures:\n"
        "  - {columns: noise, method: count}\n"
        "  - {columns: machine, name: m, method: [mean, woe], window: [30, 600, all]}\n"
        "  - {columns: machine, method: [mean, std], half_life: [10, 300]}\n"
    )
    done = sqlte_cli("tune rows.csv --spec spec.yml --grid 0,3,1000 --write-spec tuned.yml --report report.html")
    assert set(re.findall(r"Its (\S+), (\w+), is the best", done.stdout)) == {("window", "30"), ("half-life", "10")}
    before, after = (sqlte.Encoder.from_yaml(name).spec for name in ("spec.yml", "tuned.yml"))
    assert after.outputs() == before.outputs()
    assert {(each.method, each.smoothing) for each in after.features} == {
        ("count", None),
        ("mean", 3),
        ("woe", 0.5),
        ("std", 3),
    }
