"""Rules for dates and timestamps. A week starts on Monday, and a time with a zone is read in UTC."""

import re
from typing import Any

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from sqlte.sql.translation.kinds import TIMES, kind_of, kind_of_type, name_of
from sqlte.sql.translation.writer import Rule, Writer, built, whole_number

_SPELLINGS = {
    "year": "years yr yrs y",
    "quarter": "quarters",
    "month": "months mon mons",
    "week": "weeks w weekofyear",
    "day": "days d dayofmonth",
    "hour": "hours hr hrs h",
    "minute": "minutes min mins m",
    "second": "seconds sec secs s",
    "dayofweek": "dow weekday",
    "isodow": "dayofweekiso dayofweek_iso",
    "dayofyear": "doy",
    "isoyear": "",
    "epoch": "timetounix",
}
_UNITS = {spelling: unit for unit, others in _SPELLINGS.items() for spelling in (unit, *others.split())}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_DIRECTIVES = {"Y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}
_PLAIN_TIME = re.compile(r"\d{4}-\d\d-\d\d( \d\d:[\d:.]+)?")
_NO_TIMES = (exp.Binary, exp.Neg, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Null)  # or checked in their turn
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTH_NAMES = "January February March April May June July August September October November December"


def _unit(word: str, allowed: Any = _SPELLINGS) -> str:
    if (unit := _UNITS.get(word.lower())) not in allowed:
        raise UnsupportedError(f"sqlte does not translate the unit {word.lower()!r}; use one of {', '.join(allowed)}")
    return str(unit)


def _typed(node: Any) -> Any:
    return built("CAST($x AS TIMESTAMP)", x=node) if node.is_string else node


def _only_iso(writer: Writer, sql: str, time: Any) -> str:
    """Where times are kept as text, a number or a date in another order would be read as NULL, or as some other day."""
    if not writer.dialect.text_times or time.is_string or kind_of(time) in TIMES:
        return sql
    is_wrong = f"{writer.form('like', time, exp.Literal.string('*[0-9]*'))} AND NOT ({writer.form('is_time', time)})"
    return writer.checked(sql, is_wrong, "all times must be ISO text, such as 2024-03-31 18:00:00")


def _clock(writer: Writer, node: Any) -> str:
    """A time whose parts can be read."""
    sql = writer.form("utc" if kind_of(node) == "zoned timestamp" else "clock", _typed(node))
    return _only_iso(writer, sql, node)


def _microseconds(writer: Writer, node: Any) -> str:
    return writer.filled(f"({writer.dialect.microseconds})", _typed(node))


def _part(writer: Writer, node: Any) -> str:
    parts = list(node.iter_expressions())
    unit, time = _unit(parts[0].name if len(parts) == 2 else name_of(node)), parts[-1]
    if unit == "epoch":
        return f"({writer.filled(writer.dialect.double, _microseconds(writer, time))} / 1000000)"
    if unit == "dayofweek":
        return writer.rewritten("isodow($time) % 7", time=time)
    if unit in writer.forms:
        return writer.form(unit, _clock(writer, time))
    return writer.form("part", _clock(writer, time), unit.upper())


def _truncated(writer: Writer, node: Any) -> str:
    unit, time = _unit(node.text("unit"), [*_MONTHS, *_SECONDS]), _clock(writer, node.this)
    name = f"start_of_{unit}"
    return writer.form(name, time) if name in writer.forms else writer.form("start_of", time, unit.upper())


def _difference(writer: Writer, node: Any) -> str:
    """How many of the unit's boundaries lie between two times; but a week is any seven days."""
    unit, start, end = _unit(node.text("unit"), [*_MONTHS, *_SECONDS]), node.expression, node.this
    templates = {
        "year": "year($b) - year($a)",
        "quarter": "4 * (year($b) - year($a)) + quarter($b) - quarter($a)",
        "month": "12 * (year($b) - year($a)) + month($b) - month($a)",
        "week": "date_diff('day', $a, $b) // 7",
    }
    if unit in templates:
        return writer.rewritten(templates[unit], a=start, b=end)
    if unit == "day":
        return writer.form("days_between", _clock(writer, start), _clock(writer, end))
    template = "CAST(floor(epoch($b) / $seconds) AS BIGINT) - CAST(floor(epoch($a) / $seconds) AS BIGINT)"
    return writer.rewritten(template, a=start, b=end, seconds=_SECONDS[unit])


def _add(writer: Writer, node: Any) -> str | None:
    left, right, backwards = node.this.unnest(), node.expression.unnest(), isinstance(node, exp.Sub)
    if not backwards and (isinstance(left, exp.Interval) or kind_of(right) == "date"):
        left, right = right, left
    if isinstance(right, exp.Interval):
        return _shifted(writer, left, right, backwards)
    kinds = kind_of(left), kind_of(right)
    if kinds == ("date", "date") and backwards:
        return writer.rewritten("date_diff('day', $a, $b)", a=right, b=left)
    if kinds == ("date", "integer"):
        template = "CAST($day - INTERVAL ($n) DAY AS DATE)" if backwards else "CAST($day + INTERVAL ($n) DAY AS DATE)"
        return writer.rewritten(template, day=left, n=right)
    if set(kinds) & {*TIMES, "text"} and "subtracts_times" not in writer.forms:
        raise UnsupportedError("it would do arithmetic on the digits of a time; use date_diff or an INTERVAL")
    unseen = [side for side in (left, right) if not kind_of(side) and not isinstance(side, _NO_TIMES)]
    if "is_time" not in writer.forms or not unseen or "float" in kinds:
        return None
    is_wrong = " OR ".join(writer.form("is_time", side) for side in unseen)
    return writer.checked(
        writer.plain(node), is_wrong, "times cannot be added or subtracted; use date_diff or INTERVAL"
    )


def _shifted(writer: Writer, time: Any, interval: Any, backwards: bool) -> str:
    count = interval.this
    if not interval.unit or (count.is_string and not re.fullmatch(r"-?\d+", count.name)):
        raise UnsupportedError("write an interval as a whole number and one unit, such as INTERVAL 90 MINUTE")
    unit = _unit(interval.unit.name, [*_MONTHS, *_SECONDS])
    size = (_MONTHS | _SECONDS)[unit] * (-1 if backwards else 1)
    number = int(count.name) if count.is_string else whole_number(count)
    amount = built("CAST(trunc($n) AS BIGINT) * $size", n=count, size=size) if number is None else str(number * size)
    sql = writer.form("add_months" if unit in _MONTHS else "add_seconds", _typed(time), amount)
    return _only_iso(writer, sql, time)


def _interval(writer: Writer, node: Any) -> None:
    if "subtracts_times" not in writer.forms:
        raise UnsupportedError("an INTERVAL can only be added to a time or taken from one; use date_diff")


def _cast(writer: Writer, node: Any) -> str | None:
    kind = "date" if isinstance(node, exp.Date) else kind_of_type(node.to)
    if kind == "date":
        return writer.form("date", node.this if node.this.is_string else _clock(writer, node.this))
    if kind == "timestamp":
        zoned = kind_of(node.this) == "zoned timestamp"
        return _only_iso(writer, writer.form("timestamp", _clock(writer, node.this) if zoned else node.this), node.this)
    return None


def _compare(writer: Writer, node: Any) -> str | None:
    """Text that is compared with a time is a time. Where times are text, midnight has several spellings."""
    changed = node.copy()
    operands = list(changed.iter_expressions())
    kinds = set(map(kind_of, operands)) & set(TIMES)
    if kinds and writer.dialect.text_times:
        template = "epoch($time)"
    elif kinds and (operands := [part for part in operands if part.is_string and _PLAIN_TIME.fullmatch(part.name)]):
        template = "CAST($time AS DATE)" if kinds == {"date"} else "CAST($time AS TIMESTAMP)"
    else:
        return None
    for part in operands:
        part.replace(built(template, time=part))
    return writer.sql(changed)


def _formatted(writer: Writer, node: Any) -> str:
    if not node.args["format"].is_string:
        raise UnsupportedError("strftime's format must be written out, in quotes")
    pieces = []
    for piece in re.findall(r"%.?|[^%]+", node.text("format")):
        if not piece.startswith("%"):
            pieces.append(exp.Literal.string(piece))
        elif unit := _DIRECTIVES.get(piece[1:]):
            template = f"right('000' || CAST({unit}($time) AS TEXT), {4 if unit == 'year' else 2})"
            pieces.append(built(template, time=node.this))
        else:
            raise UnsupportedError(f"sqlte does not translate {piece}; use %Y, %m, %d, %H, %M and %S")
    names = {f"p{position}": piece for position, piece in enumerate(pieces)}
    return writer.rewritten(" || ".join(f"${name}" for name in names) or "''", **names)


def _named(part: str, names: str) -> Rule:
    branches = " ".join(f"WHEN {number} THEN '{name}'" for number, name in enumerate(names.split(), 1))
    return lambda writer, node: writer.rewritten(
        f"CASE {part}($time) {branches} END", time=next(node.iter_expressions())
    )


_PARTS = "year quarter month week weekofyear day dayofmonth dayofyear dayofweek weekday dayofweekiso isoyear hour"
_PARTS += " minute second timetounix extract date_part datepart millisecond microsecond yearweek"

RULES: dict[str, Rule] = {
    **dict.fromkeys(_PARTS.split(), _part),
    **dict.fromkeys(("datetrunc", "timestamptrunc"), _truncated),
    "datediff": _difference,
    **dict.fromkeys(("add", "sub", "dateadd"), _add),
    "interval": _interval,
    **dict.fromkeys(("cast", "date"), _cast),
    **dict.fromkeys(("eq", "neq", "nullsafeeq", "nullsafeneq", "in", "lt", "lte", "gt", "gte", "between"), _compare),
    "timetostr": _formatted,
    "dayname": _named("isodow", _DAY_NAMES),
    "monthname": _named("month", _MONTH_NAMES),
}
