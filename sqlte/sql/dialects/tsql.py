"""SQL Server 2019 or later, and Fabric. They have no TYPEOF, but only text is stored as the bytes of its text."""

from sqlte.sql.dialects.base import TEXT_TIME, Dialect, lines

_TEXT = "CONVERT(NVARCHAR(MAX), {0}, 126)"  # style 126 keeps a time's digits, and gives every float an exponent
_IS_TEXT = lines(
    "CAST({0} AS VARBINARY(MAX)) IN (CAST(CAST({0} AS VARCHAR(MAX)) AS VARBINARY(MAX)),",
    "CAST(CAST({0} AS NVARCHAR(MAX)) AS VARBINARY(MAX)))",
)
_UTF8 = "COLLATE Latin1_General_100_BIN2_UTF8"


def _spelling(float_text: str) -> str:
    return lines(
        f"CASE WHEN {_IS_TEXT} THEN {_TEXT}",
        f"WHEN {_TEXT} LIKE '%[0-9]e[+-]%' THEN {float_text}",
        f"WHEN {_TEXT} LIKE '%.%0' AND {_TEXT} NOT LIKE '%:%'",
        f"THEN REPLACE(RTRIM(REPLACE(REPLACE(RTRIM(REPLACE({_TEXT}, '0', ' ')), ' ', '0'), '.', ' ')), ' ', '.')",
        f"ELSE {_TEXT} END {_UTF8}",
    )


_SPELLING = _spelling(f"FORMAT(CAST({_TEXT} AS FLOAT), 'R', 'en-US')")
_CREATE = "{steps},\nsqlte_result AS (\n{select}\n)\nSELECT * INTO {table} FROM sqlte_result"
_UTC = "CAST('1970-01-01' AS DATETIMEOFFSET)"

TSQL = Dialect(
    "tsql",
    adapters=("sqlserver", "fabric"),
    quotes=("[", "]", "]]"),
    continued_lines=True,
    string_prefix="N",
    booleans=("0", "1"),
    double="CAST({0} AS FLOAT)",
    text="CAST({0} AS NVARCHAR(MAX))",
    short_text=f"CAST(CAST({{0}} AS NVARCHAR(255)) {_UTF8} AS VARCHAR(1020))",  # Fabric stores no NVARCHAR
    boolean="CAST({0} AS BIT)",
    timestamp="CAST({0} AS DATETIME2(6))",
    flag="CASE WHEN {0} THEN 1 WHEN NOT ({0}) THEN 0 END",
    concat="CONCAT({0}, {1})",
    # Default collations ignore case, and all ignore trailing spaces, hence an end marker.
    key=f"COALESCE({_spelling(_TEXT)} + N'=', N'')",
    same="{0} = {1}",
    kind=lines(
        f"CASE WHEN {_IS_TEXT} THEN 'text'",
        f"WHEN {_TEXT} LIKE '%[0-9]e[+-]%' THEN 'float'",
        f"WHEN {_TEXT} LIKE '%:%' THEN 'timestamp'",
        f"WHEN {_TEXT} LIKE '____-__-__' THEN 'date' ELSE 'number' END",
    ),
    spelling=_SPELLING,
    spelled_number=lines(  # it has no regular expressions, but JSON writes numbers the same way
        "CASE WHEN {0} LIKE '[-0-9]%' AND {0} LIKE '%[0-9]' AND ISJSON('[' + {0} + ']') = 1",
        "THEN TRY_CAST({0} AS FLOAT) END",
    ),
    exact_text=f"({{0}} {_UTF8} + N'=')",
    padded=True,
    count="COUNT_BIG",
    ln="LOG",
    sha256=lines(
        "CAST(SUBSTRING(HASHBYTES('SHA2_256', CAST(N'{1}:' +",
        _SPELLING + " AS VARCHAR(MAX))), 1, 4) AS BIGINT)",
    ),
    microseconds=f"DATEDIFF_BIG(MICROSECOND, {_UTC}, CAST({{0}} AS DATETIMEOFFSET))",
    from_microseconds=lines(  # DATEADD takes only 32 bits
        "DATEADD(MICROSECOND, ({0}) % 60000000,",
        "DATEADD(MINUTE, ({0}) / 60000000, CAST('1970-01-01' AS DATETIME2(6))))",
    ),
    now=f"DATEDIFF_BIG(MICROSECOND, {_UTC}, SYSDATETIMEOFFSET())",
    moment=lines(
        f"CASE WHEN CAST(CASE WHEN {_IS_TEXT}",
        f"THEN {TEXT_TIME} ELSE '1' END AS INTEGER) = 1 THEN {{0}} END",
    ),
    timeline=lines(
        f"CASE WHEN {_TEXT} LIKE '____-__-__%'",
        f"THEN DATEDIFF_BIG(MICROSECOND, {_UTC}, CAST({_TEXT} AS DATETIMEOFFSET))",
        f"ELSE CAST({_TEXT} AS FLOAT) END",
    ),
    condition_values=False,
    subqueries=False,
    fail=lines("CAST({0}", "+ CASE WHEN {1} IS NULL THEN '' ELSE ' ' END AS INTEGER)"),
    first_rows="SELECT TOP {1} {0}",
    nested_with=False,
    create=_CREATE,
    no_steps="WITH sqlte_unused AS (SELECT 1 AS one)",
    insert="{steps}\nINSERT INTO {table}\n{select}",
    begin="SET XACT_ABORT ON; BEGIN TRANSACTION",
    lock=("UPDATE {0} WITH (TABLOCKX) SET sqlte_n = 0 WHERE sqlte_count = 0",),
    savepoint=("SAVE TRANSACTION {0}", "ROLLBACK TRANSACTION {0}", ""),
    keeps_not_null=True,
    if_missing="{0}",  # SELECT INTO has no such clause
    swap=("DROP TABLE {table}", "SELECT * INTO {table} FROM {draft}"),
    temporary=_CREATE,
    temporary_name="#{0}",
    max_name=128,
)
