"""Snowflake. A VARIANT holds any type, has no collation, and compares numbers by value."""

from sqlte.sql.dialects.base import NUMBER, TEMPORARY, TEXT_TIME, TOUCH, Dialect, lines

_TYPE = "TYPEOF(TO_VARIANT({0}))"
_TEXT = "CAST({0} AS VARCHAR)"
_SPELLING = lines(
    f"COLLATE(CASE {_TYPE}",
    f"WHEN 'DECIMAL' THEN REGEXP_REPLACE({_TEXT}, '[.]0*$|([.][0-9]*[1-9])0+$', '\\\\1')",
    f"WHEN 'INTEGER' THEN SPLIT_PART({_TEXT}, '.', 1)",
    "WHEN 'BOOLEAN' THEN IFF(AS_BOOLEAN(TO_VARIANT({0})), '1', '0')",
    "WHEN 'DATE' THEN TO_CHAR(AS_DATE(TO_VARIANT({0})), 'YYYY-MM-DD')",
    "WHEN 'DOUBLE' THEN TO_CHAR(AS_DOUBLE(TO_VARIANT({0})) + 0, 'TM9')",
    "ELSE CAST(TO_VARIANT({0}) AS VARCHAR) END, '')",
)
_MICROSECONDS = "DATE_PART(EPOCH_MICROSECOND, DATEADD(MICROSECOND, 0, {0}))"  # DATE_PART refuses a date

SNOWFLAKE = Dialect(
    "snowflake",
    adapters=("snowflake",),
    case="upper",
    backslashes=True,
    apostrophe="\\'",
    timestamp="CAST({0} AS TIMESTAMP_NTZ)",
    key="TO_VARIANT({0})",
    kind=lines(
        f"CASE WHEN {_TYPE} = 'VARCHAR' THEN 'text'",
        f"WHEN {_TYPE} IN ('INTEGER', 'DECIMAL', 'DOUBLE') THEN 'number' ELSE {_TYPE} END",
    ),
    spelling=_SPELLING,
    spelled_number=lines("IFF(REGEXP_LIKE({0},", NUMBER + "), TRY_TO_DOUBLE({0}), NULL)"),
    sha256=lines("TO_NUMBER(SUBSTR(SHA2('{1}:' ||", _SPELLING + ", 256), 1, 8), 'XXXXXXXX')"),
    microseconds=_MICROSECONDS,
    from_microseconds="TO_TIMESTAMP_NTZ(CAST({0} AS BIGINT), 6)",
    now="DATE_PART(EPOCH_MICROSECOND, CURRENT_TIMESTAMP())",
    moment=lines(
        f"IFF(CAST(IFF({_TYPE} = 'VARCHAR',",
        TEXT_TIME + ", '1') AS INTEGER) = 1, {0}, NULL)",
    ),
    timeline=lines(
        "COALESCE(AS_DOUBLE(TO_VARIANT({0})), DATE_PART(EPOCH_MICROSECOND,",
        f"IFF({_TYPE} IN ('TIMESTAMP_LTZ', 'TIMESTAMP_TZ'),",
        "CAST(CONVERT_TIMEZONE('UTC', CAST(TO_VARIANT({0}) AS TIMESTAMP_TZ)) AS TIMESTAMP_NTZ),",
        "COALESCE(AS_TIMESTAMP_NTZ(TO_VARIANT({0})), AS_DATE(TO_VARIANT({0}))))))",
    ),
    utc_session=(
        "SHOW PARAMETERS LIKE 'TIMEZONE' IN SESSION ->> SELECT \"value\" FROM $1",
        "ALTER SESSION SET TIMEZONE = {0}",
        "UTC",
    ),
    distributed=True,
    begin="BEGIN",
    lock=(TOUCH,),
    temporary=TEMPORARY,
    temporary_schema=True,
    swap=("ALTER TABLE {table} SWAP WITH {draft}",),
)
