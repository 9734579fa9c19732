"""Reading text cells as times. They are never left as text, which orders them wrongly."""

import duckdb

from sqlte.errors import Error, first_line, shown
from sqlte.run import duck
from sqlte.run.csv.cells import Cells, matches

_DATE = r"\d{4}-\d\d?-\d\d?"
_TIMESTAMP = _DATE + r"([T ]\d\d?:\d\d(:\d\d(\.\d+)?)?)?"
_ZONED = _DATE + r"[T ]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)"
LOCAL_DATE = r"(\d\d?[-./]\d\d?[-./]\d{4}|\d{4}[./]\d\d?[./]\d\d?)( .*)?"
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")

# Dates that pass for numbers, though as numbers they stand in another order.
_DAY, _MONTH, _YEAR = r"(0[1-9]|[12]\d|3[01])", r"(0[1-9]|1[0-2])", r"(19|20)\d\d"
_DISGUISES = (
    (rf"0?([1-9]|1[0-2])[.,]?{_YEAR}", ".*"),  # 11.2023; each has a pattern for all cells, and one for some cell
    (rf"({_DAY}|[1-9])({_DAY}){_YEAR}", ".*"),  # 31122023
    (rf"{_YEAR}[.,]([1-9]|1[0-2])", r".*[.,]1[0-2]"),  # 2023.9 before 2023.10
    (rf"{_DAY}\.{_MONTH}\.?", "0.*"),  # 31.01 before 01.02
)


def iso_readings(cell: str) -> list[tuple[str, str, str]]:
    """For each kind of ISO time: the condition that the cell is one, its SQL, and the kind."""
    seconds = rf"REGEXP_REPLACE({cell}, '([T ]\d\d?:\d\d) ?([Z+U-])', '\1:00\2')"
    zoned = rf"REGEXP_REPLACE({seconds}, ' ([Z+-])', '\1')"
    readings = (
        (_DATE, f"TRY_CAST({cell} AS DATE)", "date"),
        (_TIMESTAMP, f"TRY_CAST({cell} AS TIMESTAMP)", "timestamp"),
        (_ZONED, f"TRY_CAST({zoned} AS TIMESTAMPTZ)", "zoned timestamp"),
    )
    return [(f"{matches(cell, pattern)} AND {sql} IS NOT NULL", sql, kind) for pattern, sql, kind in readings]


def iso(cells: Cells) -> tuple[str, str] | None:
    """The cells' SQL and kind, if all are ISO times of one kind."""
    return next(((sql, kind) for fits, sql, kind in iso_readings(cells.cell) if cells.all(fits)), None)


def formatted(cells: Cells, time_format: str) -> str | None:
    """The cells' SQL, if all are written in the format."""
    sql = _parsed(cells, time_format)
    try:
        return sql if cells.all(f"{sql} IS NOT NULL") else None
    except (duckdb.InvalidInputException, duckdb.BinderException) as error:
        reason = first_line(error).rpartition(": ")[2]
        raise Error(f"{shown(time_format)} is not a format such as %d.%m.%Y ({reason})", "time_format") from None


def _parsed(cells: Cells, time_format: str) -> str:
    return f"TRY_STRPTIME({cells.cell}, {duck.literal(time_format)})"


def misfit(cells: Cells, time_format: str) -> Error:
    return cells.refusal(f"{_parsed(cells, time_format)} IS NULL", f"does not fit the format {shown(time_format)}")


def read(cells: Cells) -> tuple[str, str]:
    """The cells' SQL and kind, as times or as numbers."""
    if cells.empty():
        return "CAST(NULL AS BIGINT)", "null"
    _refuse_disguised(cells)
    if found := cells.numeric() or iso(cells) or _periods(cells):
        return found
    if cells.any(matches(cells.cell, _ZONED)) and cells.any(naive := matches(cells.cell, _TIMESTAMP)):
        raise cells.refusal(naive, "has no time zone, while other cells have one; give all a zone, or none")
    return _local(cells)


def _refuse_disguised(cells: Cells) -> None:
    if not cells.all(matches(cells.cell, "|".join(every for every, _ in _DISGUISES))):
        return
    for every, some in _DISGUISES:
        if cells.all(matches(cells.cell, every)) and cells.any(telling := matches(cells.cell, some)):
            fix = "give a file's format, as in --time-format %m.%Y, or cast it with {expr: ...}"
            raise cells.refusal(telling, f"could be a date or a number; {fix}")


def _periods(cells: Cells) -> tuple[str, str] | None:
    """A month, 2024-03, or a quarter, 2024Q1, is its first day."""
    cell = cells.cell
    if cells.all(matches(cell, r"\d{4}-(0?[1-9]|1[0-2])")):
        return f"CAST({cell} || '-01' AS DATE)", "date"
    if cells.all(matches(cell, r"\d{4}-?Q[1-4]")):
        return f"MAKE_DATE(CAST(LEFT({cell}, 4) AS INTEGER), CAST(RIGHT({cell}, 1) AS INTEGER) * 3 - 2, 1)", "date"
    return None


def _local(cells: Cells) -> tuple[str, str]:
    """Dates as spreadsheets write them, if only one order of day and month fits the whole column."""
    cell, column = cells.cell, cells.column
    slashed = rf"REGEXP_REPLACE({cell}, '^(\d+)[-./](\d+)[-./](\d+)', '\1/\2/\3')"
    readings = []
    for shape, day in ((r"\d{4}/.*", "%Y/%m/%d"), (r"\d+/\d+/\d{4}.*", "%d/%m/%Y"), (r"\d+/\d+/\d{4}.*", "%m/%d/%Y")):
        formats = ", ".join(f"'{day}{clock}'" for clock in _CLOCKS)
        readings.append(f"CASE WHEN {matches(slashed, shape)} THEN TRY_STRPTIME({slashed}, [{formats}]) END")
    fitting = [sql for sql in readings if cells.all(f"{sql} IS NOT NULL")]
    fix = "write times as 2024-03-31 or 2024-03-31 18:00:00, or give a file's format with --time-format"
    if len(fitting) > 1 and cells.any(differ := f"{fitting[0]} <> {fitting[1]}"):
        raise cells.refusal(differ, f"could be day first or month first; {fix}")
    if not fitting:
        unread = f"COALESCE({', '.join(readings)}) IS NULL AND NOT {matches(cell, _ZONED)}"
        if cells.any(f"{cell} IS NOT NULL AND {unread}"):
            raise cells.refusal(unread, f"is not a time; {fix}")
        [first] = cells.table.some(cells.raw, f"{cell} IS NOT NULL")
        raise Error(f"the times in {shown(column.name)} are not all like {shown(first)}; {fix}", column.place)
    if cells.any(f"CONTAINS({cell}, ':')"):
        return fitting[0], "timestamp"
    return f"CAST({fitting[0]} AS DATE)", "date"
