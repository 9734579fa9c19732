"""Reading text cells as numbers and times. A column is judged on all its cells, never on a sample."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlte.errors import Error, shown
from sqlte.run import duck
from sqlte.spec import Column, Label
from sqlte.spec.types import label_text

if TYPE_CHECKING:
    from sqlte.run.sources.local import LocalSource

MISSING = ("NA", "NULL", "N/A")
_ALSO_MISSING_NUMBERS = ("", "#N/A", "NAN")
_INTEGER = r"[-+]?\d{1,19}"
_NUMBER = r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i)inf(inity)?)"
_THOUSANDS = r"[-+]?[1-9]\d{0,2}[,.]\d{3}"
_DATE = r"\d{4}-\d\d?-\d\d?"
_TIMESTAMP = _DATE + r"([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?"
_ZONED = _DATE + r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)"
_LOCAL_DATE = r"(\d\d?[-./]\d\d?[-./]\d{4}|\d{4}[./]\d\d?[./]\d\d?)( .*)?"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def matches(sql: str, pattern: str) -> str:
    return f"REGEXP_FULL_MATCH({sql}, '{pattern}')"


class Cells:
    """One column of text. `decimal` is "." or ",", or None to tell from the cells; `doubtful_point` says that the file
    comes from a place where 1.200 may be twelve hundred."""

    def __init__(
        self, source: "LocalSource", sql: str, column: Column, decimal: str | None = None, doubtful_point: bool = False
    ) -> None:
        self.source, self.raw, self.column = source, sql, column
        self.decimal, self.doubtful_point = decimal, doubtful_point
        missing = ", ".join(map(duck.literal, MISSING + _ALSO_MISSING_NUMBERS))
        self.cell = f"CASE WHEN UPPER(TRIM({sql})) NOT IN ({missing}) THEN TRIM({sql}) END"
        self.numberlike = matches(f"REPLACE({self.cell}, ',', '.')", _NUMBER)

    def any(self, condition: str) -> bool:
        return bool(self.source.some(self.raw, condition))

    def all(self, condition: str) -> bool:
        return not self.any(f"{self.cell} IS NOT NULL AND NOT ({condition})")

    def refusal(self, condition: str, problem: str) -> Error:
        """The error for the first cell that meets the condition."""
        source = self.source
        where = f"FROM {source.relation} AS t WHERE {self.cell} IS NOT NULL AND ({condition})"
        row, cell = source.rows(f"SELECT {source.row}, {self.raw} {where} ORDER BY 1 LIMIT 1")[0]
        place = f"{source.position(row)}, column {shown(self.column.name)}"
        return Error(f"{place}: {shown(cell)} {problem}", self.column.place)

    def number(self, hint: str = "") -> str:
        """The cells as doubles. What DuckDB can read as it stands, the usual case, takes one cheap pass."""
        plain = f"TRY_CAST({self.raw} AS DOUBLE)"
        odd = f"CASE WHEN {plain} IS NULL THEN {self.cell} IS NOT NULL ELSE CONTAINS({self.raw}, '_') END"
        if self.decimal is None and not self.doubtful_point and not self.any(odd):
            return f"NULLIF({plain}, CAST('NaN' AS DOUBLE))"
        comma = self.decimal == "," or (self.decimal is None and self.any(f"CONTAINS({self.cell}, ',')"))
        pointed = f"TRANSLATE({self.cell}, ',.', '.,')" if comma else self.cell
        if not self.all(matches(pointed, _NUMBER)):
            if not self.all(self.numberlike):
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

    def integer(self, hint: str = "") -> str:
        quick = f"TRY_CAST({self.raw} AS BIGINT)"
        if not self.any(f"CAST({quick} AS VARCHAR) IS DISTINCT FROM {self.raw}"):
            return quick
        digits, valid = self._whole()
        if not self.all(valid):
            raise self.refusal(f"NOT ({valid})", f"is not a 64-bit integer{hint}")
        return f"CAST({digits} AS BIGINT)"

    def numeric(self) -> tuple[str, str] | None:
        """The cells' SQL and kind, if all are numbers."""
        if self.all(self._whole()[1]):
            return self.integer(), "integer"
        return (self.number(), "float") if self.all(self.numberlike) else None

    def iso_time(self) -> tuple[str, str] | None:
        """The cells' SQL and kind, if all are ISO times of one kind."""
        seconds = rf"REGEXP_REPLACE({self.cell}, '([T ]\d\d?:\d\d) ?([Z+U-])', '\1:00\2')"
        zoned = rf"REGEXP_REPLACE({seconds}, ' ([Z+-])', '\1')"
        for pattern, sql, kind in (
            (_DATE, f"TRY_CAST({self.cell} AS DATE)", "date"),
            (_TIMESTAMP, f"TRY_CAST({self.cell} AS TIMESTAMP)", "timestamp"),
            (_ZONED, f"TRY_CAST({zoned} AS TIMESTAMPTZ)", "zoned timestamp"),
        ):
            if self.all(f"{matches(self.cell, pattern)} AND {sql} IS NOT NULL"):
                self.source.type(sql, self.column.place)
                return sql, kind
        return None

    def typed(self, use: str) -> str:
        """The cells for an expression, given how it uses them (see `usage`)."""
        if use == "text":
            return self.raw
        if not self.any(f"{self.cell} IS NOT NULL"):
            return self.raw if use == "equality" else "NULL"
        if found := (None if use == "equality" else self.numeric()) or self.iso_time():
            return found[0]
        dated = matches(self.cell, _LOCAL_DATE)
        if use != "equality" and (self.any(dated) if use == "order" else self.all(dated)):
            return self.time()[0]
        return self.number() if use == "number" else self.raw

    def boolean(self) -> str | None:
        """The cells as booleans, if all are true or false."""
        lowered = f"LOWER({self.cell})"
        return (
            f"({lowered} = 'true')"
            if self.all(f"{lowered} IN ('true', 'false')") and self.any(f"{lowered} > ''")
            else None
        )

    def label(self, labels: Sequence[Label]) -> str:
        """The cells as written, but for words that mean missing, and for the labels as other programs spell them."""
        named = list(map(label_text, labels))
        spellings = {f"{name}.0": name for name in named if re.fullmatch(r"-?\d+", name)}
        for name in filter(lambda name: name.lower() in ("true", "false"), named):
            spellings |= dict.fromkeys((name.lower(), name.upper(), name.title()), name)
        cases = [f"WHEN {duck.literal(word)} THEN NULL" for word in MISSING if word not in named]
        cases += [f"WHEN '{other}' THEN '{name}'" for other, name in spellings.items() if other not in named]
        return f"CASE {self.raw} {' '.join(cases)} ELSE {self.raw} END" if cases else self.raw

    def lossless(self) -> str:
        """The cells in their own type where that loses nothing, such as a leading zero or a digit."""
        if not self.any(f"{self.cell} IS NOT NULL"):
            return self.raw
        whole, double = f"TRY_CAST({self.raw} AS BIGINT)", f"TRY_CAST({self.raw} AS DOUBLE)"
        if self.all(f"CAST({whole} AS VARCHAR) IS NOT DISTINCT FROM {self.raw}"):
            return whole
        shortest = f"CAST({double} AS VARCHAR)"
        if not self.doubtful_point and self.all(f"COALESCE({shortest} IN ({self.raw}, {self.raw} || '.0'), FALSE)"):
            return double
        places = len(self.source.some(self.raw, f"{self.cell} IS NOT NULL")[0].partition(".")[2])
        fixed = matches(self.raw, rf"-?(0|[1-9]\d{{0,8}})\.\d{{{places}}}")  # such as prices: 1.50, 2.25
        if 0 < places <= 6 and not self.doubtful_point and self.all(fixed):
            return double
        timed = self.iso_time()
        return timed[0] if timed and not self.any(rf"REGEXP_MATCHES({self.raw}, '\.\d{{7}}')") else self.raw

    def time(self) -> tuple[str, str]:
        """The cells' SQL and kind as times or numbers: never text, which orders them wrongly."""
        if not self.any(f"{self.cell} IS NOT NULL"):
            return "CAST(NULL AS BIGINT)", "null"
        if found := self.numeric() or self.iso_time():
            return found
        if self.any(matches(self.cell, _ZONED)) and self.any(naive := matches(self.cell, _TIMESTAMP)):
            raise self.refusal(naive, "has no time zone, while other cells have one; give all a zone, or none")
        return self._local_time()

    def _local_time(self) -> tuple[str, str]:
        """Dates as spreadsheets write them, if only one order of day and month fits the whole column."""
        slashed = rf"REGEXP_REPLACE({self.cell}, '^(\d+)[-./](\d+)[-./](\d+)', '\1/\2/\3')"
        readings = []
        for shape, day in (
            (r"\d{4}/.*", "%Y/%m/%d"),
            (r"\d+/\d+/\d{4}.*", "%d/%m/%Y"),
            (r"\d+/\d+/\d{4}.*", "%m/%d/%Y"),
        ):
            formats = ", ".join(f"'{day}{clock}'" for clock in _CLOCKS)
            readings.append(f"CASE WHEN {matches(slashed, shape)} THEN TRY_STRPTIME({slashed}, [{formats}]) END")
        fitting = [sql for sql in readings if self.all(f"{sql} IS NOT NULL")]
        iso = "write times as 2024-03-31 or 2024-03-31 18:00:00"
        if len(fitting) > 1 and self.any(differ := f"{fitting[0]} <> {fitting[1]}"):
            raise self.refusal(differ, f"could be day first or month first; {iso}")
        if not fitting:
            unread = f"COALESCE({', '.join(readings)}) IS NULL AND NOT {matches(self.cell, _ZONED)}"
            if self.any(f"{self.cell} IS NOT NULL AND {unread}"):
                raise self.refusal(unread, f"is not a time; {iso}")
            first = self.source.some(self.raw, f"{self.cell} IS NOT NULL")[0]
            raise Error(
                f"the times in {shown(self.column.name)} are not all like {shown(first)}; {iso}", self.column.place
            )
        if self.any(f"CONTAINS({self.cell}, ':')"):
            return fitting[0], "timestamp"
        return f"CAST({fitting[0]} AS DATE)", "date"
