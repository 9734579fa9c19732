"""PostgreSQL 13 or later. Every type has a text, so that is the way from one unknown type to another."""

from sqlte.sql.dialects.base import DROP_AND_RENAME, NUMBER, SAVEPOINT, TEMPORARY, TOUCH, Dialect, lines

_TYPE = "PG_TYPEOF(COALESCE({0}, NULL))"  # beside NULL, a domain gives way to its base type
_ISO = "TO_JSONB(COALESCE({0}, NULL)) ->> 0"  # a time's plain text follows the session's DateStyle
# The planner would cast a constant text in advance, and fail, but it leaves TO_JSONB until a row needs it.
_NUMBER = "CAST(REPLACE(REPLACE(TO_JSONB(CAST({0} AS TEXT)) ->> 0, 'true', '1'), 'false', '0') AS NUMERIC)"
_TEXT = lines(
    f"CASE WHEN {_TYPE} IN ('numeric', 'float8', 'float4', 'bool')",
    f"THEN CAST(TRIM_SCALE({_NUMBER}) AS TEXT)",
    "ELSE CAST({0} AS TEXT) END",
)

POSTGRES = Dialect(
    "postgres",
    adapters=("postgres",),
    executed_on="PostgreSQL 15",
    case="lower",
    double="CAST({0} AS DOUBLE PRECISION)",
    text="CAST({0} AS TEXT)",
    # IS NOT DISTINCT FROM runs as a nested loop, so the key is text that is never NULL.
    key=f"COALESCE('=' || {_TEXT}, '') COLLATE \"C\"",
    integer_key="COALESCE(CAST({0} AS TEXT), '') COLLATE \"C\"",
    same="{0} = {1}",
    kind=lines(
        f"CASE WHEN {_TYPE} IN ('int2', 'int4', 'int8', 'numeric', 'float8', 'float4', 'bool') THEN 'number'",
        f"WHEN {_TYPE} IN ('date', 'timestamp', 'timestamptz')",
        f"THEN CAST({_TYPE} AS TEXT) ELSE 'text' END",
    ),
    spelling=lines(
        f"CASE WHEN {_TYPE} = CAST('date' AS REGTYPE) THEN {_ISO}",
        f'ELSE {_TEXT} END COLLATE "C"',
    ),
    spelled_number=lines('CASE WHEN {0} COLLATE "C"', f"~ {NUMBER} THEN CAST(CONCAT({{0}}) AS DOUBLE PRECISION) END"),
    printed="CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION)",
    floor_div="CAST(FLOOR(({0}) / CAST({1} AS NUMERIC(40, 20))) AS BIGINT)",  # exact for all but a float
    text_key='{0} COLLATE "C"',
    sha256=lines(
        "CAST(CAST('x' || SUBSTR(ENCODE(SHA256(CONVERT_TO('{1}:' ||",
        _TEXT + ", 'UTF8')), 'hex'), 1, 8) AS BIT(32)) AS BIGINT)",
    ),
    microseconds="CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS BIGINT)",
    from_microseconds="(TIMESTAMP '1970-01-01' + CAST(CAST({0} AS BIGINT) || ' microseconds' AS INTERVAL))",
    now="CAST(EXTRACT(EPOCH FROM STATEMENT_TIMESTAMP()) * 1000000 AS BIGINT)",
    moment="CASE WHEN {0} - NULL IS NULL THEN {0} END",  # text has no minus; for the rest the planner drops the test
    timeline=lines(
        f"CASE WHEN {_TYPE} = CAST('timestamptz' AS REGTYPE)",
        f"THEN EXTRACT(EPOCH FROM CAST({_ISO} AS TIMESTAMPTZ)) * 1000000",
        f"WHEN {_TYPE} IN ('date', 'timestamp')",
        f"THEN EXTRACT(EPOCH FROM CAST({_ISO} AS TIMESTAMP)) * 1000000",
        f"ELSE CAST({_ISO} AS DOUBLE PRECISION) END",
    ),
    fail="CAST(CONCAT({0}) AS INTEGER)",  # the planner leaves CONCAT until a row needs it
    utc_session=("SELECT CURRENT_SETTING('TimeZone')", "SET TimeZone = {0}", "UTC"),
    # With no statistics for a step's keys, it would rather sort all rows for each feature than build a hash table.
    # It takes a column that has passed through DISTINCT for one with many values.
    hashed=(
        "(  -- the DISTINCT changes no row, but has the planner hash them\n"
        "  SELECT * FROM {0} AS s, LATERAL (SELECT DISTINCT s.{1} AS sqlte_hashed) AS u OFFSET 0\n)"
    ),
    begin="BEGIN",
    lock=("LOCK TABLE {0} IN SHARE ROW EXCLUSIVE MODE", TOUCH),  # the UPDATE fails on a stale snapshot
    savepoint=SAVEPOINT,
    swap=DROP_AND_RENAME,
    prefers_stages=True,
    temporary=TEMPORARY,
    after_stage="ANALYZE {table} ({columns})",
    max_name=63,
)
