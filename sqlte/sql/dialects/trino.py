"""Trino, and Athena, whose engine version 3 is Trino."""

from dataclasses import replace

from sqlte.sql.dialects.base import NUMBER, TEXT_TIME, Dialect, lines

_TEXT = "CAST({0} AS VARCHAR)"
_AT_UTC = f"CAST(CAST({_TEXT} AS TIMESTAMP(12) WITH TIME ZONE) AT TIME ZONE 'UTC' AS VARCHAR)"
# A float's text has an exponent, which a decimal of 38 digits takes away. Its 17 digits fit from 1e-4 to 1e18.
_SPELLING = lines(
    "CASE WHEN TYPEOF({0}) LIKE 'decimal%'",
    f"THEN REGEXP_REPLACE({_TEXT}, '[.]0*$|([.][0-9]*[1-9])0+$', '$1')",
    f"WHEN TYPEOF({{0}}) IN ('real', 'double') AND REGEXP_LIKE({_TEXT}, 'E(-[1-4]|1?[0-7]|8|9)$')",
    f"THEN REGEXP_REPLACE(CAST(CAST(CAST({_TEXT} AS DOUBLE) AS DECIMAL(38, 20)) AS VARCHAR), '[.]?0*$')",
    f"WHEN TYPEOF({{0}}) = 'boolean' THEN CAST(CAST({_TEXT} = 'true' AS INTEGER) AS VARCHAR)",
    f"WHEN TYPEOF({{0}}) LIKE 'timestamp%zone' THEN {_AT_UTC}",
    f"WHEN TYPEOF({{0}}) LIKE 'timestamp%' THEN CAST(CAST({_TEXT} AS TIMESTAMP(12)) AS VARCHAR)",
    f"ELSE {_TEXT} END",
)


def _seconds(time: str) -> str:
    return lines(
        f"TO_UNIXTIME(CASE WHEN TYPEOF({{0}}) LIKE '%time zone' THEN CAST({time} AS TIMESTAMP(6) WITH TIME ZONE)",
        f"ELSE WITH_TIMEZONE(CAST({time} AS TIMESTAMP(6)), 'UTC') END)",
    )


TRINO = Dialect(
    "trino",
    adapters=("trino",),
    executed_on="Trino 434",
    case="lower",
    lowers_names=True,
    short_text=_TEXT,
    timestamp="CAST({0} AS TIMESTAMP(6))",
    key=f"COALESCE('=' || {_SPELLING}, '')",  # IS NOT DISTINCT FROM runs as a nested loop
    own_key=lines(
        f"COALESCE('=' || CASE WHEN TYPEOF({{0}}) LIKE 'timestamp%zone' THEN {_AT_UTC}",
        f"WHEN TYPEOF({{0}}) IN ('real', 'double') AND {_TEXT} = '-0E0' THEN '0E0' ELSE {_TEXT} END, '')",
    ),
    integer_key=f"COALESCE({_TEXT}, '')",
    same="{0} = {1}",
    kind=lines(
        "CASE WHEN REGEXP_LIKE(TYPEOF({0}), '^(varchar|char|uuid)') THEN 'text'",
        "WHEN REGEXP_LIKE(TYPEOF({0}), '^(boolean|[a-z]*int$|integer|real|double|decimal)') THEN 'number'",
        "ELSE REGEXP_REPLACE(TYPEOF({0}), '[(][0-9]+[)]') END",
    ),
    spelling=_SPELLING,
    spelled_number=lines("IF(REGEXP_LIKE({0},", NUMBER + "), TRY_CAST({0} AS DOUBLE))"),
    printed="CAST(CAST({0} AS VARCHAR) AS DOUBLE)",
    text_key="{0}",
    sha256=lines("FROM_BASE(SUBSTR(TO_HEX(SHA256(TO_UTF8('{1}:' ||", _SPELLING + "))), 1, 8), 16)"),
    microseconds=lines(f"CAST(ROUND(1e6 * {_seconds('{0}')}) AS BIGINT)"),
    from_microseconds="CAST(FROM_UNIXTIME_NANOS(CAST({0} AS DECIMAL(19)) * 1000) AT TIME ZONE 'UTC' AS TIMESTAMP(6))",
    now="CAST(ROUND(1e6 * TO_UNIXTIME(CURRENT_TIMESTAMP)) AS BIGINT)",
    moment=lines("IF(TYPEOF({0}) LIKE '%char%',", f"FAIL({TEXT_TIME}), {{0}})"),
    timeline=lines(
        f"CASE WHEN NOT REGEXP_LIKE(TYPEOF({{0}}), '^(date|time)') THEN CAST({_TEXT} AS DOUBLE)",
        f"ELSE ROUND(1e6 * {_seconds(_TEXT)}) END",
    ),
    utc_session=("SELECT CURRENT_TIMEZONE()", "SET TIME ZONE {0}", "UTC"),
    fail="FAIL({0})",
    distributed=True,
    prefers_stages=True,
    max_staged_joins=40,
    max_scans=48,
    limit_note="query.max-stage-count is 150",
)

ATHENA = replace(
    TRINO,
    name="athena",
    adapters=("athena",),
    executed_on="",
    utc_session=(),  # it is always at UTC
    prefers_stages=False,  # a table that is dropped leaves its files
    max_scans=0,
    max_bytes=262_144,
    limit_note="a query is at most 262,144 bytes",
)
