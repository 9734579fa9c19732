"""Reading text cells as numbers and keys. A column is judged on all its cells, never on a sample."""

from typing import Any, Protocol

from sqlte.errors import Error, shown
from sqlte.run import duck
from sqlte.spec import Column

MISSING = ("NA", "NULL", "N/A")
_ALSO_MISSING = ("", "#N/A", "NAN")
_GAPLIKE = r"\\N|\.|\?|#.*[!?]|(?i)<na>|nat|[(<\[]null[)>\]]"  # what some programs write for a missing value
_INTEGER = r"[-+]?\d{1,19}"
NUMBER = r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i)inf(inity)?)"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}[,.]\d{3}"


def matches(sql: str, pattern: str) -> str:
    return f"REGEXP_FULL_MATCH({sql}, '{pattern}')"


def unless_missing(sql: str) -> str:
    """The trimmed cell, or NULL for a word that means missing among numbers, times and labels."""
    words = ", ".join(map(duck.literal, MISSING + _ALSO_MISSING))
    return f"CASE WHEN UPPER(TRIM({sql})) NOT IN ({words}) THEN TRIM({sql}) END"


class Table(Protocol):
    """Where the cells are."""

    def some(self, sql: str, condition: str) -> list[Any]:
        """A value from a row that meets the condition, if there is one."""

    def first(self, sql: str, condition: str) -> tuple[str, Any]:
        """The place of the first row that meets the condition, and its value."""


class Cells:
    """One column of text. `decimal` is "." or ",", or None to tell from the cells; `doubtful_point` says that the file
    comes from a place where 1.200 may be twelve hundred."""

    def __init__(
        self, table: Table, sql: str, column: Column, decimal: str | None = None, doubtful_point: bool = False
    ) -> None:
        self.table, self.raw, self.column = table, sql, column
        self.decimal, self.doubtful_point = decimal, doubtful_point
        self.cell = unless_missing(sql)
        self.numberlike = matches(f"REPLACE({self.cell}, ',', '.')", NUMBER)
        self.gaplike = matches(self.cell, _GAPLIKE)

    def any(self, condition: str) -> bool:
        return bool(self.table.some(self.raw, condition))

    def all(self, condition: str) -> bool:
        return not self.any(f"{self.cell} IS NOT NULL AND NOT ({condition})")

    def empty(self) -> bool:
        return not self.any(f"{self.cell} IS NOT NULL")

    def refusal(self, condition: str, problem: str) -> Error:
        """The error for the first cell that meets the condition."""
        place, cell = self.table.first(self.raw, f"{self.cell} IS NOT NULL AND ({condition})")
        return Error(f"{place}, column {shown(self.column.name)}: {shown(cell)} {problem}", self.column.place)

    def number(self, hint: str = "") -> str:
        """The cells as doubles. What DuckDB can read as it stands, the usual case, takes one cheap pass.
        `hint` is for a column with no number at all."""
        plain = f"TRY_CAST({self.raw} AS DOUBLE)"
        odd = f"CASE WHEN {plain} IS NULL THEN {self.cell} IS NOT NULL ELSE CONTAINS({self.raw}, '_') END"
        if self.decimal is None and not self.doubtful_point and not self.any(odd):
            return f"NULLIF({plain}, CAST('NaN' AS DOUBLE))"
        comma = self.decimal == "," or (self.decimal is None and self.any(f"CONTAINS({self.cell}, ',')"))
        pointed = f"TRANSLATE({self.cell}, ',.', '.,')" if comma else self.cell
        if not self.all(matches(pointed, NUMBER)):
            if not self.all(self.numberlike):
                if self.any(self.gaplike):
                    raise self.refusal(self.gaplike, "is not a number; if it means missing, pass --null WORD")
                if self.any(f"{self.numberlike} OR LOWER({self.cell}) IN ('true', 'false')"):
                    hint = ", or pass --null WORD if it means missing"
                fix = f"write digits with no units or thousands separators{hint}"
                raise self.refusal(f"NOT {self.numberlike}", f"is not a number; {fix}")
            mark = "." if self.decimal == "," else ","
            raise self.refusal(f"CONTAINS({self.cell}, '{mark}')", "does not use the column's decimal mark; use one")
        marked = f"CONTAINS({self.cell}, '{',' if comma else '.'}')"
        doubtful = self.decimal is None and (comma or self.doubtful_point) and self.any(marked)
        if doubtful and self.all(f"NOT {marked} OR {matches(self.cell, _THOUSANDS)}"):
            raise self.refusal(
                marked,
                "may be a decimal or hold a thousands separator; "
                f"remove the separators, or pass --decimal '{',' if comma else '.'}' if these are decimals",
            )
        return f"CAST({pointed} AS DOUBLE)"

    def _whole(self) -> tuple[str, str]:
        digits = f"REGEXP_REPLACE({self.cell}, '[.,]0{{1,2}}$', '')"  # a frame with gaps writes 412.0
        return digits, f"{matches(digits, _INTEGER)} AND TRY_CAST({digits} AS BIGINT) IS NOT NULL"

    def _plain_integers(self) -> bool:
        return not self.any(f"CAST(TRY_CAST({self.raw} AS BIGINT) AS VARCHAR) IS DISTINCT FROM {self.raw}")

    def integer(self, hint: str = "") -> str:
        if self._plain_integers():
            return f"TRY_CAST({self.raw} AS BIGINT)"
        digits, valid = self._whole()
        if not self.all(valid):
            raise self.refusal(
                f"NOT ({valid})", f"is not a 64-bit integer; if it means missing, pass --null WORD{hint}"
            )
        return f"CAST({digits} AS BIGINT)"

    def numeric(self) -> tuple[str, str] | None:
        """The cells' SQL and kind, if all are numbers."""
        if self._plain_integers():
            return f"TRY_CAST({self.raw} AS BIGINT)", "integer"
        if self.all(self._whole()[1]):
            return self.integer(), "integer"
        return (self.number(), "float") if self.all(self.numberlike) else None

    def gapless(self) -> str:
        """The cells as written, with NULL for the words that mean missing."""
        gaps = f"TRY_CAST({self.raw} AS BIGINT) IS NULL AND {self.raw} IS NOT NULL AND {self.cell} IS NULL"
        return f"CASE WHEN {self.cell} IS NOT NULL THEN {self.raw} END" if self.any(gaps) else self.raw

    def boolean(self) -> str | None:
        """The cells as booleans, if all are true or false."""
        lowered = f"LOWER({self.cell})"
        return f"({lowered} = 'true')" if self.all(f"{lowered} IN ('true', 'false')") and not self.empty() else None

    def key(self) -> str:
        """The text that a fold's hash is taken of. As in the frame that wrote the file, 7.0 is 7, and among numbers NA
        is missing."""
        if self._plain_integers():
            return self.raw
        text = self.cell if self.all(self.numberlike) else self.raw
        if not self.any(matches(text, whole := r"(-?(?:0|[1-9]\d*))(?:\.0+|,00?)")):
            return text
        return rf"REGEXP_REPLACE(REGEXP_REPLACE({text}, '^{whole}$', '\1'), '^-0$', '0')"
