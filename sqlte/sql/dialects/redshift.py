"""Redshift. It has no TYPEOF, but a literal beside a column is read in the column's type, and then shows it."""

from sqlte.sql.dialects.base import DROP_AND_RENAME, NUMBER, TEMPORARY, TEXT_TIME, Dialect, lines

_TEXT = "CAST({0} AS VARCHAR(MAX))"
# 00010101 as text, 10101 as a number, 0001-01-01 as a date, and as a timestamp with the time of day and any offset.
_PROBE = "CAST(CASE WHEN FALSE THEN {0} ELSE '00010101' END AS VARCHAR)"
_SPELLING = lines(
    f"COLLATE(CASE WHEN {_PROBE} NOT LIKE '10101%' THEN {_TEXT}",
    f"WHEN {_TEXT} = '-0' THEN '0'",
    f"WHEN {_TEXT} LIKE '%.%0' AND {_TEXT} NOT LIKE '%e%'",
    f"THEN RTRIM(RTRIM({_TEXT}, '0'), '.') ELSE {_TEXT} END, 'case_sensitive')",
)


def _microseconds(time: str) -> str:
    """A cast from TIMESTAMPTZ to TIMESTAMP would go through the session's zone."""
    return lines(
        "DATEDIFF(MICROSECOND, CAST('1970-01-01' AS TIMESTAMP),",
        f"CASE WHEN {_TEXT} SIMILAR TO '%:%[+-]%'",
        f"THEN TIMEZONE('UTC', CAST({time} AS TIMESTAMPTZ)) ELSE CAST({time} AS TIMESTAMP) END)",
    )


_LARGEST = "CAST('1e308' AS DOUBLE PRECISION)"  # a bare literal is a DECIMAL, which cannot hold it

REDSHIFT = Dialect(
    "redshift",
    adapters=("redshift",),
    case="lower",
    backslashes=True,
    apostrophe="\\'",
    largest=_LARGEST,
    double="CAST({0} AS DOUBLE PRECISION)",
    text=_TEXT,
    # It has no IS NOT DISTINCT FROM, ignores trailing spaces, and sizes a join by its keys' declared width.
    key=lines(f"COALESCE(CAST(SHA2({_SPELLING} || '=', 256) AS CHAR(64)), '')"),
    same="{0} = {1}",
    kind=lines(
        f"CASE WHEN {_PROBE} = '00010101' THEN 'text'",
        f"WHEN {_PROBE} LIKE '10101%' THEN 'number'",
        f"ELSE {_PROBE} END",
    ),
    spelling=_SPELLING,
    spelled_number=lines("CAST(CASE WHEN {0}", f"~ {NUMBER} THEN {{0}} END AS DOUBLE PRECISION)"),
    exact_text="COLLATE({0} || '=', 'case_sensitive')",
    padded=True,
    finite=f"{{1}} BETWEEN -{_LARGEST} AND {_LARGEST}",
    sha256=lines("STRTOL(SUBSTRING(SHA2('{1}:' ||", _SPELLING + ", 256), 1, 8), 16)"),
    microseconds=_microseconds("{0}"),
    from_microseconds="(TIMESTAMP '1970-01-01' + ({0}) * INTERVAL '1 microsecond')",
    now=lines(
        "DATEDIFF(MICROSECOND, CAST('1970-01-01' AS TIMESTAMP),", "TIMEZONE('UTC', CAST(SYSDATE AS TIMESTAMPTZ)))"
    ),
    moment=lines(
        f"CASE WHEN CAST(CASE WHEN {_PROBE} = '00010101' AND {{0}} IS NOT NULL",
        f"THEN {TEXT_TIME} ELSE '1' END AS INTEGER) = 1 THEN {{0}} END",
    ),
    timeline=lines(
        f"CASE WHEN {_PROBE} LIKE '10101%' THEN CAST({_TEXT} AS DOUBLE PRECISION)",
        f"ELSE {_microseconds(_TEXT)} END",
    ),
    utc_session=("SELECT CURRENT_SETTING('timezone')", "SET timezone TO {0}", "UTC"),
    boolean_categories=False,  # it cannot cast one to text
    rows="union",
    distributed=True,
    begin="BEGIN",
    lock=("LOCK {0}",),
    if_missing="{0}",  # CREATE TABLE AS has no such clause
    temporary=TEMPORARY,
    swap=DROP_AND_RENAME,
    max_name=127,
)
