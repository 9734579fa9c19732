"""SQLite, where a type belongs to a value and not to its column."""

from sqlte.sql.dialects.base import SAVEPOINT, TEMPORARY, TOUCH, Dialect, lines

_FAIL = lines("JSON_EXTRACT('[]', {0}", "|| SUBSTR(QUOTE({1}), 1, 0))")  # a bad path is quoted in the error
# STRFTIME rounds to milliseconds, so the fraction is cut out and added by itself. It takes a number for a Julian day.
_MICROSECONDS = lines(
    "CASE WHEN {0} GLOB '[0-9][0-9][0-9][0-9]-*' AND JULIANDAY({0}) IS NOT NULL",
    "THEN STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) * 1000000",
    "+ CAST(ROUND(CAST('0' || SUBSTR({0}, 20) AS REAL) * 1000000) AS INTEGER) * (SUBSTR({0}, 20, 1) = '.')",
    "WHEN {0} IS NOT NULL THEN",
    _FAIL.format("'sqlte: all times must be ISO text, such as 2024-03-31 18:00:00'", "{0}") + " END",
)
_MOMENT = lines("CASE WHEN TYPEOF({0}) IN ('integer', 'real') THEN {0} ELSE", _MICROSECONDS + " END")

SQLITE = Dialect(
    "sqlite",
    adapters=("sqlite",),
    executed_on="SQLite 3.40",
    double="CAST({0} AS REAL)",
    integer="CAST({0} AS INTEGER)",
    text="CAST({0} AS TEXT)",
    date="{0}",
    timestamp="{0}",
    untyped=True,
    key="+{0} COLLATE BINARY",  # the plus drops the column's affinity, by which 412 would equal both '412' and '0412'
    same="{0} IS {1}",
    kind="CASE WHEN TYPEOF({0}) IN ('integer', 'real') THEN 'number' ELSE TYPEOF({0}) END",
    spelling=lines(
        "CASE WHEN TYPEOF({0}) <> 'real' THEN CAST({0} AS TEXT)",
        "WHEN {0} = CAST({0} AS INTEGER) THEN CAST(CAST({0} AS INTEGER) AS TEXT)",
        "WHEN {0} = CAST(CAST({0} AS TEXT) AS REAL) THEN CAST({0} AS TEXT)",  # which keeps only 15 digits
        "WHEN {0} = CAST(PRINTF('%!.16g', {0}) AS REAL) THEN PRINTF('%!.16g', {0})",
        "ELSE PRINTF('%!.17g', {0}) END COLLATE BINARY",
    ),
    spelled_number=lines(  # it has no regular expressions, but JSON writes numbers the same way
        "CASE WHEN {0} GLOB '[-0-9]*' AND {0} GLOB '*[0-9]' AND JSON_VALID({0})", "THEN CAST({0} AS REAL) END"
    ),
    finite="{0} BETWEEN CAST(-1e308 AS REAL) AND CAST(1e308 AS REAL)",  # a cast would make 0 of any text
    microseconds=_MICROSECONDS,
    from_microseconds=lines(
        "(DATETIME(({0} - (({0}) % 1000000 + 1000000) % 1000000) / 1000000, 'unixepoch')",
        "|| PRINTF('.%06d', (({0}) % 1000000 + 1000000) % 1000000))",
    ),
    now="(STRFTIME('%s', 'now') * 1000000 + SUBSTR(STRFTIME('%f', 'now'), 4) * 1000)",
    moment=_MOMENT,
    timeline=f"CAST({_MOMENT} AS REAL)",
    text_times=True,
    fail=_FAIL,
    rows="(VALUES{rows}) AS v",
    row_field="v.column{position}",
    # It takes a step for a single row, and would join it by scanning. Beside this one row, which it takes
    # for many, the step gets an index.
    joined="(SELECT s.* FROM {0} AS s CROSS JOIN (SELECT 1 FROM sqlite_master UNION SELECT 1) LIMIT -1)",
    begin="BEGIN IMMEDIATE",
    lock=(TOUCH,),
    savepoint=SAVEPOINT,
    swap=("DROP TABLE {table}", "CREATE TABLE {table} AS SELECT * FROM {draft}"),  # RENAME trips over views
    temporary=TEMPORARY,
    after_stage="CREATE INDEX {table}_index ON {table} ({columns})",
    max_joins=25,  # 64 tables in a join
    barrier_hint="MATERIALIZED ",
    max_name=10_000,
)
