"""The self-test: a few awkward rows, settings to run on them, and the reference's answers."""

from typing import Any

from sqlte import reference
from sqlte.spec import parse
from sqlte.sql import dialects, plan
from sqlte.sql.macros import macros

_ROWS = 24
_COLUMNS: dict[str, tuple[str, list[Any]]] = {
    "id": ("integer", [7 * row - 20 for row in range(_ROWS)]),
    "c": ("text", ["a", "A", "a ", "á", None, "", "a", "NULL", None, "o'\\", "a"]),
    "d": ("integer", [1, None, 2, 1, 1]),
    "y": ("integer", [1, 0, 0, 1, None, 0, 1]),
    "amount": ("double", [0.25, 1.5, 3.1, 0.5, 0.75, 0.125, None, 2.9, 0.3, 0.2]),
    "label": ("text", ["yes", "no", "Yes", "yes", None, "yes ", "no", "yes"]),
    "w": ("double", [1.0, 2.5, 0.5, 0.0, 3.0, 1.0]),
    "f": ("integer", [0, 1, -1, None]),
    "seen_at": (
        "timestamp",
        [f"2024-03-{9 + row // 5:02} 12:00:00.00000{row % 3}" for row in range(_ROWS - 1)] + [None],
    ),
}
_CHECKS: dict[str, tuple[str, dict[str, Any]]] = {
    "folds": ("encode", {"target": "y", "features": ["c", {"columns": ["c", "d"], "smoothing": 0}], "fold": "f"}),
    "auto": (
        "encode",
        {"target": "amount", "features": ["d"], "smoothing": "auto", "weight": "w", "key": "id", "key_type": "integer"},
    ),
    "woe": ("encode", {"target": "label", "positive": "yes", "features": ["c"], "method": "woe", "holdout": "loo"}),
    "window": ("encode", {"target": "amount", "features": ["c"], "time": "seen_at", "delay": "1d", "window": "24h"}),
    "decay": (
        "encode",
        {"target": "amount", "features": ["d"], "method": "std", "time": "seen_at", "delay": 0, "half_life": "1d"},
    ),
    "unseen": ("apply", {"target": "y", "features": [{"columns": "c", "parents": ["d"]}], "smoothing": 2.5}),
}
_INTEGER_KEYS = (0, -1, 2**63 - 1)
_TEXT_KEYS = (1, "a", "é😀", "")


def cases() -> dict[str, Any]:
    """The self-test as plain data, which the dbt package holds a copy of."""
    data = {name: [cycle[row % len(cycle)] for row in range(_ROWS)] for name, (_, cycle) in _COLUMNS.items()}
    checks = []
    for name, (command, settings) in _CHECKS.items():
        spec = parse(settings)
        answers = reference.encode(spec, data) if command == "encode" else reference.apply(spec, data, data)
        expected = {output: f"{name}_{position}" for position, output in enumerate(answers, 1)}
        data |= {expected[output]: [v and round(v, 12) for v in column] for output, column in answers.items()}
        checks.append({"name": name, "command": command, "settings": settings, "expected": expected})
    types = [_COLUMNS[name][0] if name in _COLUMNS else "double" for name in data]
    vectors = [[key, "integer", reference.integer_hash(key, 42)] for key in _INTEGER_KEYS]
    return {
        "table": {"names": list(data), "types": types, "rows": [list(row) for row in zip(*data.values(), strict=True)]},
        "checks": checks,
        "vectors": vectors + [[key, "text", reference.text_hash(key, 42)] for key in _TEXT_KEYS],
    }


def sql(dialect: str) -> str:
    """A query that reads no table and returns the checks that fail: none, on a sound engine."""
    found, test = dialects.find(dialect), cases()
    for check in test["checks"]:
        command = "encode" if check["command"] == "encode" else "train"
        check["plan"] = plan.unbound(parse(check["settings"]), found, "sqlte_sample", command)
    return str(macros.selftest_query(vars(found), test["table"], test["checks"], test["vectors"]))
