"""ClickHouse. A test of toTypeName is constant, so only one of its branches runs."""

from sqlte.sql.dialects.base import NUMBER, TEXT_TIME, Dialect, lines

# It groups floats by their bits, which parts 0 from -0, and writes a time on its column's clock.
_SPELLING = lines(
    "multiIf(match(toTypeName({0}), '^[A-Za-z(]*(Float|Bool)'),",
    "transform(toString({0}), ['-0', 'true', 'false'], ['0', '1', '0'], toString({0})),",
    "match(toTypeName({0}), '^[A-Za-z(]*DateTime'),",
    "toString(toDateTime64(accurateCastOrNull({0}, 'DateTime64(9)'), 9, 'UTC')), toString({0}))",
)
_IS_TEXT = "match(toTypeName({0}), 'String|Enum|UUID')"

CLICKHOUSE = Dialect(
    "clickhouse",
    adapters=("clickhouse",),
    executed_on="ClickHouse 26.12",
    quotes=('"', '"', '\\"'),
    backslashes=True,
    double="CAST({0} AS Nullable(Float64))",
    integer="CAST({0} AS Nullable(Int64))",
    text="CAST({0} AS Nullable(String))",
    short_text="CAST({0} AS Nullable(String))",
    boolean="CAST({0} AS Nullable(Bool))",
    date="CAST({0} AS Nullable(Date32))",
    timestamp="CAST({0} AS Nullable(DateTime64(6, 'UTC')))",
    nullable="toNullable({0})",  # an unmatched LEFT JOIN gives 0 for any other type
    flag="CAST({0} AS Nullable(Int32))",
    key=_SPELLING,
    own_key=lines(
        "if(toTypeName({0}) LIKE '%Float%' AND toString({0}) = '-0',",
        "defaultValueOfArgumentType(assumeNotNull({0})), {0})",
    ),
    integer_key="{0}",
    kind=lines(
        f"multiIf({_IS_TEXT}, 'text', toTypeName({{0}}) LIKE '%DateTime%', 'timestamp',",
        "toTypeName({0}) LIKE '%Date%', 'date', 'number')",
    ),
    spelling=_SPELLING,
    spelled_number=lines("if(match({0},", NUMBER + "), toFloat64OrNull({0}), NULL)"),
    floor_div=lines("(toInt64(intDiv({0}, {1}))", "- (toInt64(intDiv({0}, {1})) * {1} > {0}))"),
    whole="toInt64({0})",
    printed="CAST(toString({0}) AS Nullable(Float64))",
    text_key="{0}",
    sha256=lines(
        "toInt64(reinterpretAsUInt32(reverse(substring(SHA256(concat('{1}:',",
        _SPELLING + ")), 1, 4))))",
    ),
    microseconds="toUnixTimestamp64Micro(toDateTime64({0}, 6, 'UTC'))",
    from_microseconds="fromUnixTimestamp64Micro(toInt64({0}), 'UTC')",
    now="toUnixTimestamp64Micro(now64(6))",
    moment=lines(f"if(throwIf({_IS_TEXT},", TEXT_TIME + "), NULL, {0})"),
    timeline=lines(
        "if(toTypeName({0}) LIKE '%Date%', toFloat64(toUnixTimestamp64Micro(toDateTime64({0}, 6, 'UTC'))),",
        "toFloat64({0}))",
    ),
    fetched_time="toTimeZone({0}, 'UTC')",  # its drivers hand over a time on its column's clock, without the zone
    utc_session=(
        "SELECT IF(timezone() = 'UTC', 'UTC', getSetting('session_timezone'))",
        "SET session_timezone = {0}",
        "UTC",
    ),
    shadowing_aliases=True,
    fail=lines("throwIf(NOT ignore(materialize({1})),", "{0})"),
    computed_failure=False,
    rows="(SELECT arrayJoin([{rows}]) AS cells) AS v",
    row_field="tupleElement(v.cells, {position})",
    create="CREATE TABLE {table} ENGINE = MergeTree ORDER BY tuple() AS\n{steps}\n{select}",
    swap=("RENAME TABLE {table} TO {retired}, {draft} TO {table}",),
    max_bytes=262_144,
    limit_note="max_query_size is 256 KiB",
)
