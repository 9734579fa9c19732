"""Inputs on which other encoders have gone wrong, with the right answers."""

import csv
import json
from pathlib import Path

import pyarrow as pa
import pytest

import sqlte
from tests.support import sample

CASES = [json.loads(line) for line in (Path(__file__).parent / "fixtures/cases.jsonl").read_text().splitlines()]
pytestmark = pytest.mark.parametrize("case", CASES, ids=[case["fault"] for case in CASES])


def check(values, case):
    assert list(values) == [value and pytest.approx(value, abs=1e-11) for value in case["expected"]]


def as_csv(path, data):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([list(data), *zip(*data.values(), strict=True)])
    return path


def test_reference(case):
    [values] = sample.expected(case["settings"], case["data"], case.get("apply_to")).values()
    check(values, case)


@pytest.mark.parametrize("form", ["frame", "csv"])
def test_sql(case, form, tmp_path):
    def given(name):
        return pa.table(case[name]) if form == "frame" else as_csv(tmp_path / f"{name}.csv", case[name])

    encoder = sqlte.Encoder(**case["settings"])
    if "refusal" in case:
        with pytest.raises(sqlte.Error, match=case["refusal"]):
            encoder.encode(given("data")).run()
        return
    if "apply_to" in case:
        result = encoder.fit(given("data")).apply(given("apply_to"))
    else:
        result = encoder.encode(given("data")).run()
    check(result.columns[-1].to_pylist(), case)
