"""Common expressions, and rows on which engines disagree about them."""

from datetime import date, datetime

_TIMES = [
    "2024-01-31 23:59:59.999900",
    "2021-01-03 00:00:00",
    "2024-12-30 12:30:45.500000",
    "2024-02-29 00:00:00.000001",
    "2023-01-01 07:05:09",
    "1999-10-16 18:00:00",
    "2024-03-04 00:00:00",
]
_MOMENTS = [datetime.fromisoformat(each) for each in _TIMES]

COLUMNS = {
    "id": ("integer", list(range(8))),
    "i": ("integer", [7, -7, 0, 25, 1000, 3, -15, None]),
    "j": ("integer", [2, 2, 3, None, -3, 1, 4, None]),
    "big": ("integer", [2**53 + 1, 1, 2, 3, 4, 5, -(2**60) - 1, None]),
    "x": ("double", [2.5, -2.5, 2.7, 3.5, 0.285, -0.5, 1000.0, None]),
    "p": ("double", [1000.0, 8.0, 0.5, 1.0, 100.0, None, 2.5, 3.0]),
    "s": ("text", ["ab", "Ab", "ab ", " a,b,c", "née", "a\\b%[*", "", None]),
    "u": ("text", ["ab", "ab", "ab", "B", "nee", None, "\tx", None]),
    "digits": ("text", ["12", "0412", "-3", "9007199254740993", "0", "7", "8", None]),
    "flag": ("boolean", [True, False, True, False, None, True, False, None]),
    "d": ("date", [*(each.date() for each in _MOMENTS), None]),
    "e": ("date", [date(2024, 3, 4)] * 7 + [None]),
    "ts": ("timestamp", [*_MOMENTS, None]),
    "later": ("timestamp", [*_MOMENTS[1:], None, None]),
}

_PARTS = "year quarter month week day dayofweek isodow dayofyear isoyear hour minute second epoch dayname monthname"
_UNITS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_LISTED = r"""
log(p) ; log10(p) ; log2(p) ; log(3, p) ; floor(log(p)) ; ln(p) ; exp(j) ; sqrt(p) ; pow(j, -1) ; i ** 2 ; abs(x)
sign(x) ; floor(x) ; ceil(x) ; trunc(x) ; round(x) ; round(i) ; round(x, 2) ; round(i, -1) ; round(i * 0.5) ; - -i
i / j ; 1 / 3 ; x / 2 ; i / j / 2 ; 10 - (i - j) ; i // j ; big // 2 ; month(d) // 2 ; (i / 2) // 2 ; floor(i / 10)
x * i ; i <> j ; i % j ; big % 10 ; 2 * i % 3 ; i + j * 2 ; i > j ; i BETWEEN 0 AND 7 ; i IN (7, 3) ; i NOT IN (7, NULL)
CAST(x AS INTEGER) ; CAST(i * 0.5 AS INTEGER) ; CAST(big AS BIGINT) ; CAST(digits AS BIGINT) ; CAST(flag AS INTEGER)
CAST(i > 0 AS INTEGER) ; CAST(i > 0 AS DOUBLE) ; CAST(floor(x) AS INTEGER) ; CAST(digits AS DOUBLE)
CAST(CAST(x AS DECIMAL(9, 1)) AS DOUBLE) ; CAST(i AS TEXT) ; CAST(d AS TEXT) ; CAST(i > 0 AS TEXT)
CAST(ts AS DATE) ; CAST(d AS TIMESTAMP) ; CAST(ts AS TIMESTAMP) ; date(ts)
least(i, j) ; greatest(i, j) ; greatest(x, 0) ; least(i, j, 5) ; greatest(i, j, id) ; least(d, e) ; greatest(s, 'B')
coalesce(i, j, 0) ; ifnull(s, 'none') ; nullif(i, 0) ; nullif(s, 'ab') ; nullif(s, u) ; if(i > 0, 'up', 'down')
CASE WHEN flag THEN 1 WHEN NOT flag THEN 2 END ; CASE s WHEN 'ab' THEN 1 WHEN 'nee' THEN 2 ELSE 3 END
flag AND i > 0 ; NOT flag OR i IS NULL ; flag IS TRUE ; (i > 0) IS NOT FALSE
i IS DISTINCT FROM j ; s IS NOT DISTINCT FROM 'ab'
s = 'ab' ; 'ab' <> s ; s = u ; s < u ; s < 'a' ; s BETWEEN 'a' AND 'b' ; s IN ('ab', 'nee') ; s NOT IN ('Ab', 'née')
s = '' ; lower(s) = 'ab' ; left(s, 1) = 'a' ; s LIKE 'a%' ; s NOT LIKE '_b' ; s LIKE 'n_e' ; s ILIKE 'A%'
s LIKE 'a\b%' ; s LIKE '%[*' ; s LIKE '%!%%' ESCAPE '!' ; starts_with(s, 'a') ; ends_with(s, 'b') ; contains(s, 'A')
s || u ; s || '-' || i ; concat(s, u) ; concat(s, '-', i) ; concat_ws('-', s, u, i) ; length(s) ; lower(s) ; upper(u)
left(s, 2) ; left(s, -1) ; left(s, j) ; right(s, 2) ; right(s, -1) ; right(s, 0) ; right(s, 9)
substring(s, 2) ; substring(s, 2, 2) ; substring(s, -2) ; substring(s, j) ; substring(s, strpos(s, ',') + 1)
substring(s, 1, strpos(s, ',') - 1) ; trim(s) ; ltrim(s) ; rtrim(s) ; trim(u) ; trim(s, 'a') ; trim(s, 'ba')
strpos(s, 'e') ; strpos(s, 'a') ; replace(s, 'a', 'x') ; split_part(s, ',', 2) ; split_part(s, 'a', 1) ; md5(s)
regexp_matches(s, '^a.') ; regexp_extract(s, 'a(b)', 1) ; regexp_extract(s, '[a-c]+') ; regexp_replace(s, '[ab]', '-')
regexp_replace(s, '[ab]', '-', 'g') ; lpad(s, 4, '0') ; reverse(s) ; s IS NOT NULL
week(d) ; dayofweek(d) ; hour(d) ; epoch(d) ; extract(dow FROM ts) ; extract(week FROM d) ; date_part('doy', ts)
date_trunc('week', d) ; date_trunc('month', d) ; date_diff('day', d, e) ; date_diff('month', d, DATE '2024-01-01')
strftime(ts, '%Y-%m-%d %H:%M:%S') ; strftime(d, '%m/%Y')
ts + INTERVAL 2 DAY ; ts - INTERVAL '90 minutes' ; d + INTERVAL 12 HOUR ; ts + INTERVAL (j) DAY ; d + INTERVAL 1 WEEK
ts + INTERVAL 1 MONTH ; d - INTERVAL 1 YEAR ; date_add(ts, INTERVAL 1 HOUR) ; CAST(ts AS DATE) + 1
CAST(ts AS DATE) - DATE '2024-01-01' ; d >= DATE '2024-01-31' ; CAST(ts AS DATE) = DATE '2024-03-04'
ts <= TIMESTAMP '2024-03-04 00:00:00' ; later > ts + INTERVAL 1 DAY ; ts < later ; d = e
"""
COMMON = [
    *(expr for line in _LISTED.strip().splitlines() for expr in line.split(" ; ")),
    *(f"{part}(ts)" for part in _PARTS.split()),
    *(f"date_trunc('{unit}', ts)" for unit in _UNITS),
    *(f"date_diff('{unit}', ts, later)" for unit in _UNITS),
]
# These mean one thing or another by their columns' types, which only a run can see.
BY_TYPE = [
    "x % 2",
    "d < '2024-01-31'",
    "ts >= '2024-03-04'",
    "x // 2",
    "CAST(i AS BOOLEAN)",
    "e - d",
    "d + 1",
    "d - CAST(j AS INTEGER)",
    "least(s, u)",
    "CAST(flag AS DOUBLE)",
    "concat(x, s)",
]
