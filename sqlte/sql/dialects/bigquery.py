"""BigQuery. FORMAT takes any type: %t writes a value as text, and %T as a literal, which shows its type."""

from sqlte.sql.dialects.base import NUMBER, TEXT_TIME, Dialect, lines

_LITERAL = "FORMAT('%T', {0})"
_IS_TEXT = f"REGEXP_CONTAINS({_LITERAL}, '^[\\\\x22\\\\x27]')"  # it starts with a quote
_NUMBERS = lines(
    f"WHEN REGEXP_CONTAINS({_LITERAL}, '^(-?[0-9.]+(e[+-][01].)?$|(BIG)?NUMERIC)')",
    "THEN CAST(CAST(FORMAT('%t', {0}) AS BIGNUMERIC) AS STRING)",
    f"WHEN {_LITERAL} IN ('true', 'false') THEN IF({_LITERAL} = 'true', '1', '0')",
)
_SPELLING = lines(f"CASE {_NUMBERS}", "WHEN {0} IS NOT NULL THEN FORMAT('%t', {0}) END")

BIGQUERY = Dialect(
    "bigquery",
    adapters=("bigquery",),
    executed_on="the ZetaSQL evaluator (zetasql 0.1.5), not BigQuery itself",
    quotes=("`", "`", "\\`"),
    backslashes=True,
    apostrophe="\\'",
    double="CAST({0} AS FLOAT64)",
    integer="CAST({0} AS INT64)",
    text="CAST({0} AS STRING)",
    short_text="CAST({0} AS STRING)",
    boolean="CAST({0} AS BOOL)",
    flag="CAST({0} AS INT64)",
    # An outer join wants a plain =, and a window cannot be partitioned by a float.
    key=lines(f"CASE {_NUMBERS}", "ELSE TO_JSON_STRING({0}) END"),
    own_key="REGEXP_REPLACE(TO_JSON_STRING({0}), '^-0$', '0')",
    same="{0} = {1}",
    kind=lines(
        f"CASE WHEN {_IS_TEXT} THEN 'text'",
        f"ELSE COALESCE(REGEXP_EXTRACT({_LITERAL}, '^(?:DATE|TIME)[A-Z]*|^b'), 'number') END",
    ),
    spelling=_SPELLING,
    spelled_number=lines("IF(REGEXP_CONTAINS({0},", NUMBER + "), SAFE_CAST({0} AS FLOAT64), NULL)"),
    mod="MOD({0}, {1})",
    floor_div="CAST(FLOOR(({0}) / CAST({1} AS BIGNUMERIC)) AS INT64)",  # two integers would be divided as doubles
    whole="CAST({0} AS INT64)",
    text_key="CAST({0} AS BYTES)",
    sha256=lines("CAST(CONCAT('0x', SUBSTR(TO_HEX(SHA256(CONCAT('{1}:',", _SPELLING + "))), 1, 8)) AS INT64)"),
    microseconds="UNIX_MICROS(CAST({0} AS TIMESTAMP))",
    from_microseconds="DATETIME(TIMESTAMP_MICROS({0}), 'UTC')",
    now="UNIX_MICROS(CURRENT_TIMESTAMP())",
    moment=lines(f"IF({_IS_TEXT},", f"ERROR({TEXT_TIME}), {{0}})"),
    timeline=lines(
        "COALESCE(SAFE_CAST(CAST({0} AS STRING) AS FLOAT64),",
        "UNIX_MICROS(SAFE_CAST(CAST({0} AS STRING) AS TIMESTAMP)))",
    ),
    subqueries=False,
    fail="ERROR({0})",
    rows="UNNEST([{rows}]) AS v",
    row_struct=True,
    distributed=True,
    swap=("CREATE OR REPLACE TABLE {table} COPY {draft}",),
    max_name=300,
    max_bytes=1_024_000,
    limit_note="a query is at most 1,024,000 characters",
)
