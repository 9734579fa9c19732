"""Reading text cells as the labels of `positive` and `classes`. Every cell that is none of them trains as "not this
class", so no word for a missing value may be among those."""

import re
from collections.abc import Sequence

from sqlte.run import duck
from sqlte.run.csv.cells import NUMBER, Cells, matches
from sqlte.spec import Label
from sqlte.spec.types import label_text

_NUMBER_OR_BOOLEAN = rf"{NUMBER}|(?i)true|false"


def read(cells: Cells, labels: Sequence[Label]) -> str:
    """The cells as written, but for words that mean missing, and for the labels as other programs spell them."""
    named = list(map(label_text, labels))
    is_named = f"{cells.raw} IN ({', '.join(map(duck.literal, named))})"
    if not cells.any(f"NOT {is_named} AND {cells.raw} NOT IN ('0', '1')"):
        return cells.raw
    _refuse_doubtful(cells, named, f"TRIM({cells.raw}) NOT IN ({', '.join(map(duck.literal, named))})")
    cases = [f"WHEN {is_named} THEN {cells.raw}"]
    for name in named:
        if cells.any(respelled := f"NOT {is_named} AND {_spells(f'TRIM({cells.raw})', name)}"):
            cases.append(f"WHEN {respelled} THEN {duck.literal(name)}")
    if len(cases) == 1 and not cells.any(f"NOT {is_named} AND {cells.cell} IS NULL"):
        return cells.raw
    return f"CASE {' '.join(cases)} WHEN {cells.cell} IS NOT NULL THEN {cells.raw} END"


def _spells(cell: str, name: str) -> str:
    if re.fullmatch(r"-?\d+", name):
        return matches(cell, rf"{name}(\.0+|,00?)?")
    if name.lower() in ("true", "false"):
        return f"LOWER({cell}) = '{name.lower()}'"
    return f"{cell} = {duck.literal(name)}"


def _refuse_doubtful(cells: Cells, named: list[str], unnamed: str) -> None:
    doubtful = cells.gaplike
    if all(re.fullmatch(r"[-+\d.]+|true|false", name.lower()) and name not in "+-" for name in named):
        among_numbers = matches(f"REPLACE({cells.cell}, ',', '.')", _NUMBER_OR_BOOLEAN)
        doubtful = f"NOT {among_numbers}" if cells.any(among_numbers) else doubtful
    if cells.any(f"{unnamed} AND {doubtful}"):
        fix = "if it is a label, give the target as a condition with {expr: ...}"
        raise cells.refusal(f"{unnamed} AND {doubtful}", f"may mean missing; if so pass --null WORD, and {fix}")
