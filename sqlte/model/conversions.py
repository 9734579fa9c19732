"""A column of one kind as SQL of another, which is NULL for a value that the other kind cannot hold."""

from sqlte.run.sources.base import NUMBERS, TIMES, Source
from sqlte.run.sources.local import LocalSource


def is_needless(source: Source, given: str, wanted: str) -> bool:
    """Sessions are at UTC, so a zone changes nothing."""
    kinds = {given, wanted}
    if given == wanted or kinds & {"null", "other"} or kinds == {"timestamp", "zoned timestamp"}:
        return True
    return source.dialect.text_times and given == "text" and wanted in TIMES


def converted(source: Source, sql: str, given: str, wanted: str) -> str | None:
    """None where the two kinds share no value."""
    dialect = source.dialect
    if wanted == "text":
        return dialect.text.format(dialect.spelling.format(sql) if given == "float" else sql)
    if wanted in TIMES:
        return None if given not in (*TIMES, "text") else _time(source, sql, given, wanted)
    if given not in (*NUMBERS, "boolean", "text"):
        return None
    if given == "text":
        return _from_text(source, sql, wanted)
    return _number(source, dialect.flag.format(sql) if given == "boolean" else sql, wanted)


def _number(source: Source, sql: str, wanted: str) -> str:
    dialect = source.dialect
    if wanted == "float":
        return dialect.double.format(sql)
    if wanted == "boolean":
        false, true = dialect.booleans
        return f"(CASE WHEN {sql} = 1 THEN {true} WHEN {sql} = 0 THEN {false} END)"
    return dialect.integer.format(f"CASE WHEN {sql} = FLOOR({sql}) AND ABS({sql}) < 9e18 THEN {sql} END")


def _from_text(source: Source, sql: str, wanted: str) -> str:
    if not isinstance(source, LocalSource):
        number = source.dialect.spelled_number.format(sql)
        exact = f"CASE WHEN ABS({number}) < {2**53} THEN {number} END"
        return _number(source, number if wanted == "float" else exact, wanted)
    if wanted == "integer":
        return f"(CASE WHEN TRY_CAST({sql} AS BIGINT) = TRY_CAST({sql} AS DOUBLE) THEN TRY_CAST({sql} AS BIGINT) END)"
    return f"TRY_CAST({sql} AS {'DOUBLE' if wanted == 'float' else 'BOOLEAN'})"


def _time(source: Source, sql: str, given: str, wanted: str) -> str:
    dialect = source.dialect
    is_doubtful = given == "text" and isinstance(source, LocalSource)
    moment = f"CAST(TRY_CAST({sql} AS TIMESTAMPTZ) AS TIMESTAMP)" if is_doubtful else dialect.timestamp.format(sql)
    if wanted != "date":
        return moment
    day = dialect.date.format(moment)
    return f"(CASE WHEN {dialect.timestamp.format(day)} = {moment} THEN {day} END)"
