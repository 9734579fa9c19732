"""MySQL and MariaDB. They have no TYPEOF, but numbers and times have a coercibility of 5 or more, and text less."""

from sqlte.sql.dialects.base import NUMBER, SAVEPOINT, TEMPORARY, TEXT_TIME, TOUCH, Dialect, lines

_FAIL = lines("~0 + LENGTH(CONCAT({0},", "{1} IS NULL))")  # an overflow quotes its expression


def _float_digits(digits: int) -> str:
    rounded = f"ROUND({{0}} + 0e0, {digits - 1} - FLOOR(LOG10(ABS({{0}}))))"
    return lines(f"WHEN CAST({rounded} AS FLOAT) = {{0}}", f"THEN CAST({rounded} AS DECIMAL(65, 30))")


# A FLOAT is the one number that does not equal its own text, which has six digits. It may need up to nine.
_DECIMAL = lines(
    "CASE WHEN CONCAT({0}) + 0e0 = {0} + 0e0 THEN CAST(CONCAT({0}) AS DECIMAL(65, 30))",
    *map(_float_digits, (6, 7, 8)),
    "ELSE CAST(ROUND({0} + 0e0, 8 - FLOOR(LOG10(ABS({0})))) AS DECIMAL(65, 30)) END",
)
_SPELLING = lines(
    "CAST(CASE WHEN CHARSET({0}) <> 'binary' THEN CONVERT({0} USING utf8mb4)",
    "WHEN COERCIBILITY({0}) < 5 OR {0} LIKE '____-__-__' THEN CAST({0} AS BINARY)",
    "WHEN {0} LIKE '%:%'",
    "THEN TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CONCAT({0}, IF({0} LIKE '%.%', '', '.'))))",
    "WHEN ABS({0} + 0e0) NOT BETWEEN 1e-13 AND 1e34 AND {0} + 0e0 <> 0 THEN CONCAT({0} + 0)",
    "ELSE TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM",
    _DECIMAL + ")) END AS BINARY)",
)
# A TIMESTAMP is read in the session's zone, and cannot be told from a DATETIME, which is not.
_AT_UTC = "UNIX_TIMESTAMP('2020-01-01') + UNIX_TIMESTAMP('2020-07-01') = 3171398400"
_CHECKED = lines(
    "CASE WHEN COERCIBILITY({0}) < 5 AND {0} IS NOT NULL",
    "THEN " + _FAIL.format(TEXT_TIME, "{0}"),
    f"WHEN NOT {_AT_UTC} AND {{0}} LIKE '%:%'",
    "THEN " + _FAIL.format("'sqlte: timestamps need a session whose time_zone is +00:00'", "{0}"),
    "ELSE 1 END",
)

MYSQL = Dialect(
    "mysql",
    adapters=("mysql", "mariadb"),
    executed_on="MySQL 9.6, MariaDB 10.11",
    quotes=("`", "`", "``"),
    plain_names=True,
    backslashes=True,
    integer="CAST({0} AS SIGNED)",
    text="CAST({0} AS CHAR CHARACTER SET utf8mb4)",
    short_text="CAST({0} AS CHAR(255) CHARACTER SET utf8mb4)",
    boolean="CAST({0} AS SIGNED)",
    timestamp="CAST({0} AS DATETIME(6))",
    printed=lines("CAST(CASE WHEN CONCAT({0}) + 0e0 = {0} + 0e0 THEN {0} ELSE", _DECIMAL + " END AS DOUBLE)"),
    flag="CAST({0} AS SIGNED)",
    concat="CONCAT({0}, {1})",
    key=f"UNHEX(SHA2({_SPELLING}, 256))",  # MariaDB can neither index nor partition long text
    own_key="UNHEX(SHA2(IF(COERCIBILITY({0}) < 5, {0}, {0} + 0), 256))",  # the sum has all of a FLOAT's digits
    integer_key="{0}",
    same="{0} <=> {1}",
    kind=lines(
        "CASE WHEN COERCIBILITY({0}) < 5 THEN 'text' WHEN {0} LIKE '%:%' THEN 'timestamp'",
        "WHEN {0} LIKE '____-__-__' THEN 'date' ELSE 'number' END",
    ),
    spelling=_SPELLING,
    spelled_number=lines("IF(CONVERT({0} USING utf8mb4)", f"REGEXP {NUMBER}, CAST({{0}} AS DOUBLE), NULL)"),
    exact_text="CAST({0} AS BINARY)",
    floor_div="CAST(FLOOR(({0} + 0.00000000000000000000) / {1}) AS SIGNED)",  # a quotient has its dividend's decimals
    whole="CAST({0} AS SIGNED)",
    text_key="CAST({0} AS BINARY)",
    sha256=lines("CAST(CONV(SUBSTR(SHA2(CONCAT('{1}:',", _SPELLING + "), 256), 1, 8), 16, 10) AS SIGNED)"),
    microseconds=lines(f"IF({_CHECKED},", "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}), NULL)"),
    from_microseconds="TIMESTAMPADD(MICROSECOND, {0}, CAST('1970-01-01' AS DATETIME(6)))",
    now="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
    moment=f"IF({_CHECKED}, {{0}}, NULL)",
    timeline=lines(
        f"CASE WHEN {_CHECKED} = 0 THEN NULL",
        "WHEN {0} LIKE '____-__-__%' THEN TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) ELSE {0} + 0e0 END",
    ),
    utc_session=("SELECT @@session.time_zone", "SET time_zone = {0}", "+00:00"),
    fail=_FAIL,
    computed_failure=False,
    rows="union",  # MySQL and MariaDB spell VALUES differently
    joined="(SELECT * FROM {0} LIMIT 18446744073709551615)",  # merged, a step may be indexed by its slot alone
    begin="START TRANSACTION",
    lock=(TOUCH,),
    savepoint=SAVEPOINT,
    keeps_not_null=True,
    swap=("RENAME TABLE {table} TO {retired}, {draft} TO {table}",),
    temporary=TEMPORARY,
    temporary_schema=True,
    reopens=False,
    drop_temporary="DROP TEMPORARY TABLE IF EXISTS {0}",
    after_stage="CREATE INDEX sqlte_index ON {table} ({columns})",
    one_table_keys=True,  # MariaDB
    max_joins=8,  # a join takes 61 tables, but the search for its order explodes long before
    max_steps=50,  # MariaDB takes 64
    barrier="{0}\nLIMIT 18446744073709551615",
    max_name=64,
)
