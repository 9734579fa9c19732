"""Spark 3.5 or later, and Databricks. A test of TYPEOF is constant, so only one of its branches runs."""

from dataclasses import replace

from sqlte.sql.dialects.base import NUMBER, TEXT_TIME, Dialect, lines

_TEXT = "CAST({0} AS STRING)"
# As bytes, which have no collation. A timestamp's plain text is the same for two instants when the clocks go back.
_SPELLING = lines(
    f"CAST(CASE WHEN TYPEOF({{0}}) LIKE 'decimal%' AND {_TEXT} NOT LIKE '%E%'",
    f"THEN REGEXP_REPLACE({_TEXT}, '[.]0*$|([.][0-9]*[1-9])0+$', '$1')",
    "WHEN TYPEOF({0}) RLIKE '^(float|double|decimal)'",
    f"THEN FORMAT_NUMBER(CAST({_TEXT} AS DOUBLE) + 0, '0.' || REPEAT('#', 340))",
    f"WHEN TYPEOF({{0}}) = 'boolean' THEN CAST(CAST({_TEXT} = 'true' AS INT) AS STRING)",
    "WHEN TYPEOF({0}) = 'timestamp' AND {0} IS NOT NULL",
    "THEN TO_JSON(ARRAY({0}), MAP('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX'))",
    f"ELSE {_TEXT} END AS BINARY)",
)


def _microseconds(naive: str) -> str:
    """Casting between the two timestamp types goes through the session's zone, so one without a zone goes by text."""
    return lines(
        "CASE WHEN TYPEOF({0}) = 'timestamp' THEN UNIX_MICROS(CAST({0} AS TIMESTAMP))",
        f"ELSE UNIX_MICROS(CAST(CONCAT(CAST(CAST({naive} AS TIMESTAMP_NTZ) AS STRING), 'Z') AS TIMESTAMP)) END",
    )


SPARK = Dialect(
    "spark",
    adapters=("spark",),
    executed_on="Spark 4.3",
    quotes=("`", "`", "``"),
    variables=True,
    backslashes=True,
    apostrophe="\\'",
    text=_TEXT,
    short_text=_TEXT,
    timestamp="CAST({0} AS TIMESTAMP_NTZ)",
    key=_SPELLING,
    integer_key="{0}",
    same="{0} <=> {1}",
    kind=lines(
        "CASE WHEN TYPEOF({0}) RLIKE '^(string|char|varchar)' THEN 'text'",
        "WHEN TYPEOF({0}) RLIKE '^(boolean|[a-z]*int$|float|double|decimal)' THEN 'number' ELSE TYPEOF({0}) END",
    ),
    spelling=f"CAST({_SPELLING} AS STRING)",
    spelled_number=lines("IF({0}", f"RLIKE {NUMBER}, TRY_CAST({{0}} AS DOUBLE), NULL)"),
    floor_div="CAST(FLOOR(({0}) / ({1} * 1.0)) AS BIGINT)",  # two integers would be divided as doubles
    printed="CAST(CAST({0} AS STRING) AS DOUBLE)",
    text_key="CAST({0} AS BINARY)",
    sha256=lines(
        "CAST(CONV(SUBSTR(SHA2(CONCAT(CAST('{1}:' AS BINARY),",
        _SPELLING + "), 256), 1, 8), 16, 10) AS BIGINT)",
    ),
    microseconds=_microseconds("{0}"),
    from_microseconds="(TIMESTAMP_NTZ '1970-01-01 00:00:00' + ({0}) * INTERVAL '0.000001' SECOND)",
    now="UNIX_MICROS(CURRENT_TIMESTAMP())",
    moment=lines("IF(TYPEOF({0}) RLIKE '^(string|char|varchar)',", f"RAISE_ERROR({TEXT_TIME}), {{0}})"),
    timeline=lines(
        f"CASE WHEN TYPEOF({{0}}) NOT RLIKE '^(date|time)' THEN CAST({_TEXT} AS DOUBLE) ELSE",
        _microseconds(_TEXT) + " END",
    ),
    utc_session=("SELECT CURRENT_TIMEZONE()", "SET TIME ZONE {0}", "UTC"),
    fail="RAISE_ERROR({0})",
    distributed=True,
    prefers_stages=True,  # it broadcasts a table that it knows to be small
    max_computing_joins=12,  # each takes a round of the analyzer, which stops after 100
    max_joins=40,  # a task with more overflows the stack
    barrier="SELECT /*+ REPARTITION */ * FROM (\n{0}\n)",
)

DATABRICKS = replace(
    SPARK,
    name="databricks",
    adapters=("databricks",),
    executed_on="",
    prefers_stages=False,
    swap=("CREATE OR REPLACE TABLE {table} AS SELECT * FROM {draft}",),
)
