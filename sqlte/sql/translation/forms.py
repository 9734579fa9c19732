"""How each dialect says what DuckDB means. `{0}`, `{1}` and `{2}` stand for operands, and a form can be one itself.

A form that is missing or empty is refused. These are optional, and say that an engine needs a rule:

    exact, ordered      text that compares byte for byte; `ordered` where only its order needs it
    collates_any        `exact` leaves other types as they are
    if_text             {2} if both {0} and {1} are text, and else {3}
    nearest_integer     a cast that rounds: a float's half to even, and a decimal's away from zero
    fraction_remainder  % of numbers that may have fractions
    float_remainder     the same, where it suits only those known to be floats
    float_literals      0.5 is a double, not a decimal
    integer_booleans    a cast to a boolean gives the integer itself
    lists_skip_null     IN ignores a NULL in its list
    spreads_null        least and greatest are NULL if any argument is
    trims_words         trim takes its second argument whole
    subtracts_times     times can be subtracted, and intervals compared, as in DuckDB
    null_if_undefined   x / 0, ln(0) and the like may give NULL, where DuckDB gives an infinity, NaN or an error
    minus_infinity      what the logarithm of 0 must then give
    unordered_nan       NaN is neither above, below nor equal to anything
    floor, ceil, sign   where the engine's own does otherwise with NaN
    is_float            whether a value of any type is a float
    is_time             the same for a time, where + and - would work on its digits
    beyond_lower        whether text has a letter that LOWER skips; `beyond_upper` likewise
"""

YES = "yes"

_COMMON = {
    # {0}, or where {1} holds an error that quotes {2}. No planner can raise it in advance.
    "checked": "CASE WHEN CAST(CASE WHEN {1} THEN {2} ELSE '1' END AS INTEGER) = 1 THEN {0} END",
    "decimal": "CAST({0} AS DECIMAL({1}, {2}))",
    "only_integer": "{0}",  # an operand of //, which must fail unless `quotient` divides its type as DuckDB does
    "quotient": "({0} / {1})",
    "log10": "LOG10({0})",
    "log2": "LOG2({0})",
    "round": "ROUND({0})",
    "trunc": "TRUNC({0})",
    "least": "LEAST({0})",
    "greatest": "GREATEST({0})",
    "like": "({0} LIKE {1})",
    "pattern": "% _ %_\\ \\{0}",  # any text, any character, the special characters, and one of those escaped
    "join": "({0} || {1})",
    "length": "LENGTH({0})",
    "lower": "LOWER({0})",
    "upper": "UPPER({0})",
    "left": "LEFT({0}, {1})",
    "right": "RIGHT({0}, {1})",
    "rest": "SUBSTR({0}, {1})",
    "substring": "SUBSTR({0}, {1}, {2})",
    "trim": "TRIM({0}, {1})",
    "ltrim": "LTRIM({0}, {1})",
    "rtrim": "RTRIM({0}, {1})",
    "position": "STRPOS({0}, {1})",
    "replace": "REPLACE({0}, {1}, {2})",
    "split_part": "SPLIT_PART({0}, {1}, {2})",
    "regexp_replace_all": "REGEXP_REPLACE({0}, {1}, {2})",
    "md5": "MD5({0})",
    "reverse": "REVERSE({0})",
    "lpad": "LPAD({0}, {1}, {2})",
    "rpad": "RPAD({0}, {1}, {2})",
    "clock": "{0}",  # a time of any type, ready to have its parts read
    "utc": "{0}",  # the same, of one that is known to have a zone
    "date": "CAST({0} AS DATE)",
    "timestamp": "CAST({0} AS TIMESTAMP)",
    "part": "EXTRACT({1} FROM {0})",  # unless the part has a form of its own
    "start_of": "DATE_TRUNC('{1}', CAST({0} AS TIMESTAMP))",  # the same
}
_ESCAPED_LIKE = {"like": "({0} LIKE {1} ESCAPE '!')", "pattern": "% _ %_! !{0}"}
_LOWER_BY_LETTER = "LOWER(REPLACE(REPLACE({0}, 'İ', 'i'), 'Σ', 'σ'))"  # or İ keeps its dot, and Σ has a final form
_UPPER_BY_LETTER = "UPPER(REPLACE({0}, 'ß', 'ẞ'))"  # or it stays, or becomes SS
_STANDARD_TRIM = {
    "trim": "TRIM(BOTH {1} FROM {0})",
    "ltrim": "TRIM(LEADING {1} FROM {0})",
    "rtrim": "TRIM(TRAILING {1} FROM {0})",
}


def _without(forms: dict[str, str], *names: str) -> dict[str, str]:
    return {name: form for name, form in forms.items() if name not in names}


_POSTGRES = _without(_COMMON, "log2") | {
    "log10": "LOG({0})",
    "round": "CASE WHEN {0} - {0} = 0 THEN TRUNC(2.0 * {0}) - TRUNC(1.0 * {0}) ELSE {0} END",  # ROUND goes half to even
    "fraction_remainder": "({0} - {1} * CAST(TRUNC({0} / {1} * 1.0) AS BIGINT))",  # doubles have no %
    "sign": "CASE WHEN CAST({0} AS TEXT) = 'NaN' THEN 0 ELSE SIGN({0}) END",
    "is_float": "PG_TYPEOF(COALESCE({0}, NULL)) IN ('float4', 'float8')",
    "ordered": '({0} COLLATE "C")',
    "upper": _UPPER_BY_LETTER.replace("REPLACE", "TRANSLATE"),  # which takes any collation
    "left": "LEFT({0}, CAST({1} AS INTEGER))",
    "right": "RIGHT({0}, CAST({1} AS INTEGER))",
    "regexp_matches": "({0} ~ {1})",
    "regexp_extract": "COALESCE((REGEXP_MATCH({0}, '(' || {1} || ')'))[{2} + 1], LEFT({0}, 0))",
    "regexp_replace": "REGEXP_REPLACE({0}, {1}, {2})",
    "regexp_replace_all": "REGEXP_REPLACE({0}, {1}, {2}, 'g')",
    "utc": "({0} AT TIME ZONE 'UTC')",
    "part": "CAST(FLOOR(EXTRACT({1} FROM CAST({0} AS TIMESTAMP))) AS INTEGER)",
    "dayofyear": "CAST(EXTRACT(DOY FROM {0}) AS INTEGER)",
    "days_between": "(CAST({1} AS DATE) - CAST({0} AS DATE))",
    "add_seconds": "({0} + {1} * INTERVAL '1 second')",
    "add_months": "({0} + {1} * INTERVAL '1 month')",
    "subtracts_times": YES,
}

_MYSQL = {
    **_COMMON,
    **_STANDARD_TRIM,
    **_ESCAPED_LIKE,
    "checked": "IF(~0 + LENGTH(IF({1}, {2}, '')), {0}, NULL)",  # an overflow quotes its expression
    "null_if_undefined": YES,
    "is_float": "CONCAT(COALESCE(NULLIF({0}, {0}), 0.10)) = '0.1'",  # beside any other type, it keeps its zero
    "is_time": "{0} LIKE '____-__-__%'",
    "integer_booleans": YES,
    "only_integer": "",
    "quotient": "({0} DIV {1})",
    "round": "(TRUNCATE(2 * {0}, 0) - TRUNCATE({0}, 0))",  # ROUND takes a double's half to even
    "trunc": "TRUNCATE({0}, 0)",
    "spreads_null": YES,
    # MySQL and MariaDB name the collation differently, and each runs only its own kind of comment.
    "exact": "(CONVERT({0} USING utf8mb4) COLLATE /*!80000 utf8mb4_0900_bin */ /*M! utf8mb4_nopad_bin */)",
    "if_text": "IF('binary' IN (CHARSET({0}), CHARSET({1})), {3}, {2})",
    "join": "CONCAT({0}, {1})",
    "length": "CHAR_LENGTH({0})",
    "trims_words": YES,
    "upper": _UPPER_BY_LETTER.format("CONVERT({0} USING utf8mb4)"),
    "position": "INSTR({0}, {1})",
    "split_part": "SUBSTRING_INDEX(SUBSTRING_INDEX(CONCAT({0}, REPEAT({1}, {2})), {1}, {2}), {1}, -1)",
    "regexp_matches": "({0} REGEXP {1})",
    "timestamp": "CAST({0} AS DATETIME(6))",
    "part": "CAST({1}({0}) AS SIGNED)",
    "isodow": "(WEEKDAY({0}) + 1)",
    "week": "WEEK({0}, 3)",
    "isoyear": "(YEARWEEK({0}, 3) DIV 100)",
    "start_of": "(TIMESTAMP '1001-01-01 00:00:00' + INTERVAL TIMESTAMPDIFF({1}, '1001-01-01', {0}) {1})",
    "start_of_week": "CAST(DATE({0}) - INTERVAL WEEKDAY({0}) DAY AS DATETIME)",
    "days_between": "DATEDIFF({1}, {0})",
    "add_seconds": "(CAST({0} AS DATETIME(6)) + INTERVAL {1} SECOND)",
    "add_months": "(CAST({0} AS DATETIME(6)) + INTERVAL {1} MONTH)",
}

# Its functions round to milliseconds, so the fraction of a second is cut out first.
_SQLITE_ZONE = "LTRIM(SUBSTR({0}, 20), '.0123456789')"
_SQLITE_CLOCK = f"(SUBSTR({{0}}, 1, 19) || {_SQLITE_ZONE})"
_SQLITE_FRACTION = f"REPLACE(SUBSTR({{0}}, 20), {_SQLITE_ZONE}, '')"
_SQLITE_PARTS = {"year": "Y", "month": "m", "day": "d", "dayofyear": "j", "hour": "H", "minute": "M", "second": "S"}
# Ranges that hold all the other letters with a case, and few letters that are already in the wanted one.
_CAPITALS = "\u00c0-\u00d6\u00d8-\u00de\u0100-\u024e\u0370-\u03ab\u03cf-\u042f\u0460-\u0556"
_SMALL_LETTERS = "\u00b5\u00df-\u00f6\u00f8-\u029e\u0345-\u037d\u03ac-\u03fb\u0430-\u0586"
_RARER_LETTERS = "\u10a0-\u10ff\u13a0-\u13fd\u1c80-\u1ffc\u2126-\u2184\u24b6-\u24e9\u2c00-\u2d2d\ua640-\uabbf"
_RARER_LETTERS += "\uff21-\uff5a\U00010400-\U0001e943"
_SQLITE = {
    **_without(_COMMON, "split_part", "regexp_replace_all", "md5", "reverse", "lpad", "rpad"),
    "checked": "CASE WHEN JSON_TYPE('0', CASE WHEN {1} THEN {2} ELSE '$' END) NOTNULL THEN {0} END",  # a bad path
    "null_if_undefined": YES,
    "minus_infinity": "-9e999",
    "is_float": "TYPEOF({0}) = 'real'",
    "is_time": "{0} GLOB '[0-9][0-9][0-9][0-9]-*' AND JULIANDAY({0}) NOTNULL",
    # An extension may have replaced the two functions.
    "beyond_lower": f"LOWER('É') = 'É' AND {{0}} GLOB '*[{_CAPITALS}{_RARER_LETTERS}]*'",
    "beyond_upper": f"UPPER('é') = 'é' AND {{0}} GLOB '*[{_SMALL_LETTERS}{_RARER_LETTERS}]*'",
    "decimal": "CAST({0} AS REAL)",
    "float_literals": YES,
    "integer_booleans": YES,
    "log10": "ROUND(LOG10({0}), 14)",  # or that of 1000 is a little under 3
    "log2": "ROUND(LOG2({0}), 14)",
    "nearest_integer": "CAST(CASE WHEN ABS({0} - CAST({0} AS INTEGER)) = 0.5 THEN 2 * ROUND({0} / 2)"
    " WHEN TYPEOF({0}) = 'real' THEN ROUND({0}) ELSE {0} END AS INTEGER)",
    "fraction_remainder": "({0} - {1} * CAST({0} / {1} AS INTEGER))",  # % drops fractions
    "least": "MIN({0})",
    "greatest": "MAX({0})",
    "spreads_null": YES,
    "exact": "({0} COLLATE BINARY)",
    "collates_any": YES,
    "like": "({0} GLOB {1})",  # LIKE ignores case
    "pattern": "* ? *?[ [{0}]",
    "left": "SUBSTR({0}, 1, {1})",
    "right": "SUBSTR({0}, -{1}, {1})",
    "position": "INSTR({0}, {1})",
    "clock": _SQLITE_CLOCK,
    "date": "DATE({0})",
    "timestamp": f"(DATETIME({_SQLITE_CLOCK}) || {_SQLITE_FRACTION})",
    **{part: f"CAST(STRFTIME('%{letter}', {{0}}) AS INTEGER)" for part, letter in _SQLITE_PARTS.items()},
    "quarter": "((STRFTIME('%m', {0}) + 2) / 3)",
    "isodow": "((STRFTIME('%w', {0}) + 6) % 7 + 1)",
    "week": "((STRFTIME('%j', {0}, '-3 days', 'weekday 4') + 6) / 7)",  # a week belongs to its Thursday's year
    "isoyear": "CAST(STRFTIME('%Y', {0}, '-3 days', 'weekday 4') AS INTEGER)",
    "start_of": "DATETIME({0}, 'start of {1}')",
    "start_of_quarter": "DATETIME({0}, 'start of month', -((STRFTIME('%m', {0}) - 1) % 3) || ' months')",
    "start_of_week": "DATETIME({0}, '-6 days', 'weekday 1', 'start of day')",
    "start_of_hour": "STRFTIME('%Y-%m-%d %H:00:00', {0})",
    "start_of_minute": "STRFTIME('%Y-%m-%d %H:%M:00', {0})",
    "start_of_second": "DATETIME({0})",
    "days_between": "CAST(JULIANDAY(DATE({1})) - JULIANDAY(DATE({0})) AS INTEGER)",
    "add_seconds": f"(DATETIME({_SQLITE_CLOCK}, {{1}} || ' seconds') || {_SQLITE_FRACTION})",
}

_SIGN = "CASE WHEN {0} <> {0} THEN 0 ELSE SIGN({0}) END"

_CLICKHOUSE = _COMMON | {
    "checked": "if(throwIf(ifNull({1}, 0), {2}), NULL, {0})",
    "unordered_nan": YES,
    "sign": _SIGN,
    "is_float": "match(toTypeName({0}), 'Float|Decimal.*, [1-9]')",  # a decimal's text loses its last zeros
    "float_literals": YES,
    "lists_skip_null": YES,
    "decimal": "CAST(CAST({0} AS Nullable(String)) AS Nullable(Decimal({1}, {2})))",  # a double would be cut off
    "nearest_integer": "CAST(if(toTypeName({0}) LIKE '%String%', {0}, round({0})) AS Nullable(Int64))",
    "only_integer": "bitShiftLeft({0}, 0)",
    "quotient": "intDiv({0}, {1})",
    "round": "if({0} - {0} = 0, trunc(2 * {0}) - trunc({0}), {0})",  # round takes a double's half to even
    "length": "lengthUTF8({0})",
    "reverse": "reverseUTF8({0})",
    "lpad": "leftPadUTF8({0}, {1}, {2})",
    "rpad": "rightPadUTF8({0}, {1}, {2})",
    "lower": _LOWER_BY_LETTER.replace("LOWER", "lowerUTF8"),
    "upper": _UPPER_BY_LETTER.replace("UPPER", "upperUTF8"),
    "left": "leftUTF8({0}, {1})",
    "right": "substringUTF8({0}, greatest(lengthUTF8({0}) - {1}, 0) + 1, {1})",
    "rest": "substringUTF8({0}, {1})",
    "substring": "substringUTF8({0}, {1}, {2})",
    **_STANDARD_TRIM,
    "position": "positionUTF8({0}, {1})",
    "split_part": "if({0} IS NULL, NULL, splitByString({1}, assumeNotNull({0}))[{2}])",
    "regexp_matches": "match({0}, {1})",
    "regexp_extract": "regexpExtract({0}, {1}, {2})",
    "regexp_replace": "replaceRegexpOne({0}, {1}, {2})",
    "md5": "lower(hex(MD5({0})))",
    "clock": "toDateTime64({0}, 6, 'UTC')",  # or a column's own zone is used
    "utc": "toDateTime64({0}, 6, 'UTC')",
    "date": "toDate32({0})",
    "timestamp": "toDateTime64({0}, 6, 'UTC')",
    "dayofyear": "toDayOfYear({0})",
    "isodow": "toDayOfWeek({0})",
    "week": "toISOWeek({0})",
    "isoyear": "toISOYear({0})",
    "start_of": "toDateTime64(dateTrunc('{1}', {0}), 6, 'UTC')",
    "days_between": "dateDiff('day', {0}, {1})",
    "add_seconds": "addSeconds(toDateTime64({0}, 6, 'UTC'), {1})",
    "add_months": "addMonths(toDateTime64({0}, 6, 'UTC'), {1})",
}

_SPARK = {
    **_COMMON,
    **_STANDARD_TRIM,
    "checked": "IF({1}, RAISE_ERROR({2}), {0})",
    "null_if_undefined": YES,
    "minus_infinity": "CAST('-Infinity' AS DOUBLE)",
    # Its own give an integer, and so 0 for NaN.
    "floor": "IF(ABS(CAST({0} AS DOUBLE)) < 1e18, FLOOR({0}), {0})",
    "ceil": "IF(ABS(CAST({0} AS DOUBLE)) < 1e18, CEIL({0}), {0})",
    "sign": "IF(ISNAN({0}), 0, SIGN({0}))",
    "is_float": "TYPEOF({0}) IN ('float', 'double')",
    "nearest_integer": "CASE WHEN TYPEOF({0}) IN ('float', 'double') THEN CAST(RINT(CAST({0} AS DOUBLE)) AS BIGINT)"
    " WHEN TYPEOF({0}) LIKE 'decimal%' THEN CAST(CAST({0} AS DECIMAL(38, 0)) AS BIGINT) ELSE CAST({0} AS BIGINT) END",
    "only_integer": "({0} | 0)",
    "quotient": "({0} DIV {1})",
    "trunc": "IF({0} - {0} = 0, {0} - {0} % 1, {0})",
    "lower": _LOWER_BY_LETTER,
    "upper": _UPPER_BY_LETTER,
    "position": "INSTR({0}, {1})",
    "regexp_matches": "({0} RLIKE {1})",
    "regexp_extract": "REGEXP_EXTRACT({0}, {1}, {2})",
    "utc": "CONVERT_TIMEZONE('UTC', CAST({0} AS TIMESTAMP_NTZ))",
    "timestamp": "CAST({0} AS TIMESTAMP_NTZ)",
    "part": "{1}({0})",
    "isodow": "(WEEKDAY({0}) + 1)",
    "week": "WEEKOFYEAR({0})",
    "isoyear": "EXTRACT(YEAROFWEEK FROM {0})",
    "start_of": "CAST(DATE_TRUNC('{1}', {0}) AS TIMESTAMP_NTZ)",
    "days_between": "DATEDIFF({1}, {0})",
    "add_seconds": "({0} + {1} * INTERVAL '1' SECOND)",
    "add_months": "({0} + {1} * INTERVAL '1' MONTH + INTERVAL '0' SECOND)",
    "subtracts_times": YES,
}

_TRINO = {
    **_COMMON,
    **_STANDARD_TRIM,
    **_ESCAPED_LIKE,
    "checked": "IF({1}, FAIL({2}), {0})",
    "unordered_nan": YES,
    "sign": _SIGN,
    "is_float": "TYPEOF({0}) IN ('real', 'double')",
    "nearest_integer": "IF(TYPEOF({0}) IN ('real', 'double') AND ABS(CAST({0} AS DOUBLE) % 1) = 0.5,"
    " 2 * CAST(CAST({0} AS DOUBLE) / 2 AS BIGINT), CAST({0} AS BIGINT))",
    "only_integer": "BITWISE_OR({0}, 0)",
    "trunc": "TRUNCATE({0})",
    "spreads_null": YES,
    "upper": _UPPER_BY_LETTER,
    "left": "SUBSTR({0}, 1, {1})",
    "right": "REVERSE(SUBSTR(REVERSE({0}), 1, {1}))",
    "split_part": "COALESCE(SPLIT_PART({0}, {1}, {2}), SUBSTR({0}, 1, 0))",
    "regexp_matches": "REGEXP_LIKE({0}, {1})",
    "regexp_extract": "COALESCE(REGEXP_EXTRACT({0}, {1}, {2}), SUBSTR({0}, 1, 0))",
    "md5": "LOWER(TO_HEX(MD5(TO_UTF8({0}))))",
    "utc": "({0} AT TIME ZONE 'UTC')",
    "timestamp": "CAST({0} AS TIMESTAMP(6))",
    "part": "EXTRACT({1} FROM CAST({0} AS TIMESTAMP(6)))",
    "dayofyear": "DAY_OF_YEAR({0})",
    "isodow": "DAY_OF_WEEK({0})",
    "isoyear": "YEAR_OF_WEEK({0})",
    "start_of": "DATE_TRUNC('{1}', CAST({0} AS TIMESTAMP(6)))",
    "days_between": "DATE_DIFF('day', CAST({0} AS DATE), CAST({1} AS DATE))",
    "add_seconds": "DATE_ADD('second', {1}, COALESCE({0}, CAST(NULL AS TIMESTAMP(6))))",  # a date becomes a timestamp
    "add_months": "DATE_ADD('month', {1}, COALESCE({0}, CAST(NULL AS TIMESTAMP(6))))",
}

_BIGQUERY_NUMBER = "SAFE_CAST(CAST({0} AS STRING) AS FLOAT64)"  # of any type
_BIGQUERY = _without(_COMMON, "log2") | {
    "float_literals": YES,
    "checked": "IF({1}, ERROR({2}), {0})",
    "unordered_nan": YES,
    "sign": _SIGN,
    "is_float": "TYPEOF({0}) = 'FLOAT64'",
    "decimal": "CAST({0} AS BIGNUMERIC)",
    "nearest_integer": f"IF(TYPEOF({{0}}) = 'FLOAT64' AND ENDS_WITH(CAST({{0}} AS STRING), '.5'),"
    f" 2 * CAST({_BIGQUERY_NUMBER} / 2 AS INT64), CAST({{0}} AS INT64))",
    "only_integer": "({0} | 0)",
    "quotient": "DIV({0}, {1})",
    "lower": _LOWER_BY_LETTER,
    "upper": _UPPER_BY_LETTER,
    "float_remainder": "({0} - {1} * TRUNC({0} / {1}))",
    "spreads_null": YES,
    "split_part": "COALESCE(SPLIT({0}, {1})[SAFE_ORDINAL({2})], LEFT({0}, 0))",
    "regexp_matches": "REGEXP_CONTAINS({0}, {1})",
    "md5": "TO_HEX(MD5({0}))",
    "clock": "CAST({0} AS DATETIME)",
    "utc": "CAST({0} AS DATETIME)",
    "isodow": "(MOD(EXTRACT(DAYOFWEEK FROM {0}) + 5, 7) + 1)",
    "week": "EXTRACT(ISOWEEK FROM {0})",
    "start_of": "CAST(DATETIME_TRUNC({0}, {1}) AS TIMESTAMP)",
    "start_of_week": "CAST(DATETIME_TRUNC({0}, ISOWEEK) AS TIMESTAMP)",
    "days_between": "DATE_DIFF(DATE({1}), DATE({0}), DAY)",
    "add_seconds": "TIMESTAMP_ADD(CAST({0} AS TIMESTAMP), INTERVAL {1} SECOND)",
    "add_months": "CAST(DATETIME_ADD(CAST({0} AS DATETIME), INTERVAL {1} MONTH) AS TIMESTAMP)",
}

_SNOWFLAKE = {
    **_COMMON,
    **_ESCAPED_LIKE,
    "is_float": "SYSTEM$TYPEOF({0}) LIKE 'FLOAT%'",
    "nearest_integer": "IFF(SYSTEM$TYPEOF({0}) LIKE 'FLOAT%' AND CAST({0} AS VARCHAR) LIKE '%.5',"
    " 2 * CAST(TRY_TO_DOUBLE(CAST({0} AS VARCHAR)) / 2 AS BIGINT), CAST({0} AS BIGINT))",
    "only_integer": "",
    "quotient": "CAST(({0} - MOD({0}, {1})) / {1} AS BIGINT)",
    "log10": "LOG(10, {0})",
    "log2": "LOG(2, {0})",
    "least": "LEAST_IGNORE_NULLS({0})",
    "greatest": "GREATEST_IGNORE_NULLS({0})",
    "position": "CHARINDEX({1}, {0})",
    "regexp_matches": "(REGEXP_INSTR({0}, {1}) > 0)",  # REGEXP_LIKE matches the whole text
    "utc": "CONVERT_TIMEZONE('UTC', {0})",
    "timestamp": "CAST({0} AS TIMESTAMP_NTZ)",
    "part": "{1}(CAST({0} AS TIMESTAMP_NTZ))",
    # The other functions of weeks follow the session's WEEK_START.
    "isodow": "DAYOFWEEKISO({0})",
    "week": "WEEKISO({0})",
    "isoyear": "YEAROFWEEKISO({0})",
    "start_of": "DATE_TRUNC('{1}', CAST({0} AS TIMESTAMP_NTZ))",
    "start_of_week": "CAST(DATEADD(DAY, 1 - DAYOFWEEKISO({0}), CAST({0} AS DATE)) AS TIMESTAMP_NTZ)",
    "days_between": "DATEDIFF(DAY, {0}, {1})",
    "add_seconds": "DATEADD(SECOND, {1}, {0})",
    "add_months": "DATEADD(SECOND, 0, DATEADD(MONTH, {1}, {0}))",
}

_REDSHIFT = _without(_COMMON, "log2") | {
    "log10": "LOG({0})",
    "round": "(TRUNC(2 * {0}) - TRUNC({0}))",
    "rest": "SUBSTRING({0}, {1})",
    "substring": "SUBSTRING({0}, {1}, {2})",
    "trim": "BTRIM({0}, {1})",
    "regexp_matches": "({0} ~ {1})",
    "utc": "({0} AT TIME ZONE 'UTC')",
    "part": "EXTRACT({1} FROM CAST({0} AS TIMESTAMP))",
    "dayofyear": "EXTRACT(DOY FROM {0})",
    "isodow": "((EXTRACT(DOW FROM {0}) + 6) % 7 + 1)",
    "isoyear": "EXTRACT(YEAR FROM DATEADD(DAY, 3, DATE_TRUNC('WEEK', CAST({0} AS TIMESTAMP))))",
    "days_between": "DATEDIFF(DAY, CAST({0} AS DATE), CAST({1} AS DATE))",
    "add_seconds": "({0} + {1} * INTERVAL '1 second')",
    "add_months": "DATEADD(MONTH, {1}, CAST({0} AS TIMESTAMP))",
    "subtracts_times": YES,
}

_TSQL_WEEKDAY = "((DATEPART(WEEKDAY, {0}) + @@DATEFIRST + 5) % 7)"  # 0 is Monday, whatever the session's language
_TSQL = _without(_COMMON, "split_part", "regexp_replace_all", "md5", "lpad", "rpad") | {
    # Style 126 gives every float an exponent, and leaves text as it is.
    "is_float": "CONVERT(NVARCHAR(MAX), {0}, 126) LIKE '%[0-9]e[+-]%'"
    " AND CONVERT(NVARCHAR(MAX), {0}, 126) <> CAST({0} AS NVARCHAR(MAX))",
    "nearest_integer": "",
    "log2": "LOG({0}, 2)",
    "round": "ROUND({0}, 0)",
    "trunc": "ROUND({0}, 0, 1)",
    "exact": "(CAST({0} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2)",
    "pattern": "% _ %_[ [{0}]",
    "join": "({0} + {1})",
    "length": "(LEN({0} + N'.') - 1)",  # LEN skips trailing spaces
    "rest": "SUBSTRING({0}, {1}, 2147483647)",
    "substring": "SUBSTRING({0}, {1}, {2})",
    "trim": "TRIM({1} FROM {0})",
    "position": "CHARINDEX({1}, {0})",
    "clock": "CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2)",
    "utc": "CAST(SWITCHOFFSET({0}, 0) AS DATETIME2)",
    "timestamp": "CAST({0} AS DATETIME2)",
    "part": "DATEPART({1}, {0})",
    "isodow": f"({_TSQL_WEEKDAY} + 1)",
    "week": "DATEPART(ISO_WEEK, {0})",
    "isoyear": f"YEAR(DATEADD(DAY, 3 - {_TSQL_WEEKDAY}, {{0}}))",
    "start_of": "DATEADD({1}, DATEDIFF({1}, '20000101', {0}), CAST('20000101' AS DATETIME2))",
    "start_of_week": f"CAST(DATEADD(DAY, -{_TSQL_WEEKDAY}, CAST({{0}} AS DATE)) AS DATETIME2)",
    "days_between": "DATEDIFF(DAY, {0}, {1})",
    "add_seconds": "DATEADD(SECOND, {1}, CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2))",
    "add_months": "DATEADD(MONTH, {1}, CAST(SWITCHOFFSET(CAST({0} AS DATETIMEOFFSET), 0) AS DATETIME2))",
}

FORMS = {
    "duckdb": {},  # nothing to translate
    "postgres": _POSTGRES,
    "mysql": _MYSQL,
    "sqlite": _SQLITE,
    "clickhouse": _CLICKHOUSE,
    "spark": _SPARK,
    "databricks": _SPARK,
    "trino": _TRINO,
    "athena": _TRINO,
    "bigquery": _BIGQUERY,
    "snowflake": _SNOWFLAKE,
    "redshift": _REDSHIFT,
    "tsql": _TSQL,
}
