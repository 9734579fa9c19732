"""DuckDB. TYPEOF and REPLACE_TYPE are settled when a query is planned, so other types pay nothing for them."""

from sqlte.sql.dialects.base import DROP_AND_RENAME, NUMBER, TEMPORARY, Dialect, lines

# A cast from text to text is skipped, so a column keeps its collation. Only a trip through another type drops it.
_EXACT = "REPLACE_TYPE(REPLACE_TYPE({0}, NULL::TEXT, NULL::VARIANT), NULL::VARIANT, '' COLLATE C)"
_SPELLING = lines(
    "CASE WHEN TYPEOF({0}) SIMILAR TO 'BOOLEAN|FLOAT|DOUBLE|DECIMAL.*'",
    "THEN REGEXP_REPLACE(REGEXP_REPLACE(CAST(REPLACE_TYPE({0}, NULL::BOOLEAN, 0) AS VARCHAR),",
    r"'^(-?)\.', '\10.'),",  # a decimal with no digit before its point is written .10
    r"'^-(0)\.0$|\.0*$|(\.\d*[1-9])0+$', '\1\2')",
    "ELSE CAST({0} AS VARCHAR) COLLATE C END",
)

DUCKDB = Dialect(
    "duckdb",
    adapters=("duckdb",),
    executed_on="DuckDB 2.0.1",
    key=_EXACT,
    # It widens a 4-byte float by its bits, not by its digits, so FLOAT is a family of its own.
    kind=lines(
        "CASE WHEN TYPEOF({0}) SIMILAR TO 'VARCHAR|ENUM.*' THEN 'text'",
        "WHEN TYPEOF({0}) SIMILAR TO 'BOOLEAN|[A-Z]*INT(EGER)?|DOUBLE|DECIMAL.*' THEN 'number'",
        "ELSE REGEXP_REPLACE(TYPEOF({0}), '_.?S$', '') END",
    ),
    rounding=lines(
        "CASE WHEN TYPEOF({0}) = 'DOUBLE' THEN 'double' WHEN TYPEOF({0}) SIMILAR TO 'U?(BIG|HUGE)INT|DECIMAL.*'",
        "AND TRY(CAST_TO_TYPE(TRY_CAST({0} AS DOUBLE), {0})) IS DISTINCT FROM {0} THEN 'exact' END",
    ),
    spelling=_SPELLING,
    spelled_number=lines("IF(REGEXP_MATCHES({0},", NUMBER + "), TRY_CAST({0} AS DOUBLE), NULL)"),
    printed="CAST(REPLACE_TYPE({0}, NULL::FLOAT, NULL::TEXT) AS DOUBLE)",
    floor_div=lines("CAST(({0} - (({0}) % {1} + {1}) % {1})", "// {1} AS BIGINT)"),  # / goes through a double
    text_key="{0} COLLATE C",
    sha256=lines("CAST('0x' || SUBSTR(SHA256('{1}:' ||", _SPELLING + "), 1, 8) AS BIGINT)"),
    microseconds="EPOCH_US({0})",
    zoned="CAST({0} AS TIMESTAMPTZ)",  # EPOCH_US takes none in nanoseconds
    from_microseconds="MAKE_TIMESTAMP(CAST({0} AS BIGINT))",
    now="EPOCH_US(NOW())",
    # A window cannot be ordered by a call of ERROR, so text is sent to a type that it cannot be cast to.
    moment='REPLACE_TYPE({0}, NULL::TEXT, NULL::STRUCT("time holds text" INT))',
    timeline=lines(
        "CASE WHEN TYPEOF({0}) LIKE '%ZONE' THEN EPOCH_US(CAST({0} AS TIMESTAMPTZ))",
        "WHEN TYPEOF({0}) SIMILAR TO 'DATE|TIME.*' THEN EPOCH_US(CAST({0} AS TIMESTAMP)) ELSE CAST({0} AS DOUBLE) END",
    ),
    utc_session=("SELECT CURRENT_SETTING('TimeZone')", "SET TimeZone = {0}", "UTC"),
    fail="ERROR({0})",
    as_of_same="ROW({0}) = ROW({1})",  # before version 2, IS NOT DISTINCT FROM matches no NULL there
    regroup=True,  # hashing beats the window's sort, and a step that is read twice is computed once
    ordered_scan=True,
    catalog_for_schema=True,
    begin="BEGIN",
    lock=("ALTER TABLE {0} ALTER sqlte_n DROP DEFAULT",),  # it has no locks, and an idle UPDATE is no conflict
    swap=DROP_AND_RENAME,
    temporary=TEMPORARY,
    max_joins=50,  # planning time grows faster than the number of joins
    barrier_hint="MATERIALIZED ",
    max_name=10_000,
)
