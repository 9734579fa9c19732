"""Single values in the settings: a reader for each kind that the table of settings names."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from typing import Any, cast

from sqlte.errors import Error, shown, suggestion
from sqlte.spec import limits
from sqlte.spec.table import MICROSECONDS, Setting
from sqlte.spec.types import Column, Duration, Instant, Label, label_text


def plain(value: Any, place: str = "", depth: int = 0) -> Any:
    """A copy made of JSON's types, so that settings can be stored and cannot change under an encoder."""
    if depth > limits.SPEC_DEPTH:
        raise Error(f"nested more than {limits.SPEC_DEPTH} levels deep", place)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item, place or str(key), depth + 1) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        if len(value) > limits.OUTPUTS:
            raise Error(f"{len(value)} entries are past the limit; see the limits in docs/settings.md", place)
        return [plain(item, place, depth + 1) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{Decimal(value // timedelta(microseconds=1)) / 1_000_000:f}s"
    return value


def read(setting: Setting, value: Any, place: str) -> Any:
    """One value of a setting, checked."""
    if setting.kind == "choice":
        return choice(value, setting.choices, place)
    if setting.bounds:
        return integer(value, place, *setting.bounds)
    return _READERS[setting.kind](value, place)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def known_keys(given: Iterable[str], known: Sequence[str], place: str = "") -> None:
    for key in given:
        if key not in known:
            raise Error(f"unknown setting {shown(key)}; {suggestion(key, known)}", f"{place}.{key}" if place else key)


def choice(value: Any, choices: Sequence[str], place: str) -> str:
    if value not in choices:
        raise Error(f"unknown value {shown(value)}; {suggestion(str(value), choices)}", place)
    return str(value)


def text(value: Any, place: str, what: str = "a name") -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, str) or not value:
        raise Error(f"expected {what}, got {shown(value)}", place)
    return writable(value, place)


def writable(value: str, place: str) -> str:
    if re.search(r"[\x00\ud800-\udfff]", value):
        raise Error(f"{shown(value)} holds a character that SQL cannot; remove it", place)
    return value


def expression(value: Any, place: str) -> Column:
    sql = text(value, place, "SQL text")
    if len(sql) > limits.EXPRESSION_CHARACTERS:
        raise Error(f"longer than {limits.EXPRESSION_CHARACTERS} characters; compute it in the input", place)
    return Column(re.sub(r"\W+", "_", sql).strip("_").lower()[:40] or "expr", sql, place)


def column(value: Any, place: str) -> Column:
    if isinstance(value, dict):
        known_keys(value, ["expr"], place)
        return expression(value.get("expr"), place)
    return Column(text(value, place, "a column name or {expr: ...}"), place=place)


def columns(value: Any, place: str) -> tuple[Column, ...]:
    return tuple(column(each, place) for each in as_list(value))


def number(value: Any, place: str, least: float = -math.inf, hint: str = "") -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not (value >= least and abs(value) < 1e300):
        bound = f" of {least:g} or more" if least > -math.inf else ""
        raise Error(f"expected a finite number{bound}{hint}, got {shown(value)}", place)
    return cast(float, value)


def integer(value: Any, place: str, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise Error(f"expected a whole number from {least} to {most}, got {shown(value)}", place)
    return int(value)


def label(value: Any, place: str) -> Label:
    if isinstance(value, str):
        return writable(value, place)
    return value if isinstance(value, bool) else number(value, place, hint=", text or a boolean")


def labels(value: Any, place: str) -> tuple[Label, ...]:
    if not isinstance(value, list) or not 1 <= len(value) <= limits.CLASSES:
        raise Error(f"expected a list of 1 to {limits.CLASSES} target values, got {shown(value)}", place)
    found = tuple(label(each, place) for each in value)
    if any(isinstance(each, str) for each in found):
        found = tuple(map(label_text, found))
    if len(set(found)) < len(found):
        raise Error(f"{shown(value)} names a class twice", place)
    return found


def features(value: Any, place: str) -> list[Any]:
    if (count := len(as_list(value))) > limits.FEATURES:
        raise Error(f"{count} features are past the limit of {limits.FEATURES}; split the spec", place)
    return as_list(value)


def smoothing(value: Any, place: str) -> float | str:
    return "auto" if value == "auto" else number(value, place, 0, ' or "auto"')


def bins(value: Any, place: str) -> tuple[float, ...]:
    edges = tuple(number(each, place) for each in as_list(value))
    if not isinstance(value, list) or not 1 <= len(edges) <= limits.BINS or any(a >= b for a, b in pairwise(edges)):
        raise Error(f"expected a list of 1 to {limits.BINS} rising numbers, got {shown(value)}", place)
    return edges


def duration(value: Any, place: str) -> Duration:
    """A bare 0 suits any kind of time."""
    if isinstance(value, str) and (match := re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([dhms])", value, re.ASCII)):
        amount = round(Decimal(match[1]) * MICROSECONDS[match[2]])
        if amount > 10**18:
            raise Error(f"{shown(value)} is longer than any calendar", place)
        return Duration(amount, True, value)
    plain_amount = number(value, place, 0, " or a duration such as 90d, 12h, 30m or 45s")
    return Duration(plain_amount, False if plain_amount else None, str(value))


def period(value: Any, place: str) -> Duration:
    if not (found := duration(value, place)).amount:
        raise Error("a duration of 0 sees nothing; make it longer", place)
    return found


def horizon(value: Any, place: str) -> Duration | None:
    return None if value == "all" else period(value, place)


def instant(value: Any, place: str) -> Instant:
    """A number as it is, or an ISO time as microseconds since 1970. A time without a zone counts as UTC."""
    if isinstance(value, dict):
        return Instant(None, None, "an expression", column(value, place))
    if value == "now":
        return Instant(None, True, value)
    if not isinstance(value, str):
        return Instant(number(value, place, hint=" or an ISO time"), False, str(value))
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        fix = "write it like 2024-03-31 or 2024-03-31T18:00Z, or give now or {expr: ...}"
        raise Error(f"{shown(value)} is not an ISO time; {fix}", place) from None
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    return Instant(since // timedelta(microseconds=1), True, value)


def grid(values: Iterable[Any]) -> tuple[float, ...]:
    amounts = sorted({number(value, "grid", 0) for value in plain(list(values), "grid")})
    if not 1 <= len(amounts) <= limits.GRID:
        raise Error(f"expected 1 to {limits.GRID} values, got {len(amounts)}", "grid")
    return tuple(amounts)


def batch(name: Any) -> str:
    written = text(plain(name), "batch")
    if len(written.encode()) > 255:
        raise Error(f"{shown(written)} is longer than 255 bytes", "batch")
    return written


def scalar(text: str) -> Any:
    """An unquoted value. Only what JSON would call a number is one, so 0412 and 1_000 stay text."""
    if text.lower() in ("", "~", "null", "true", "false"):
        return {"true": True, "false": False}.get(text.lower())
    if re.fullmatch(r"-?(0|[1-9]\d{0,30})(\.\d+)?([eE][-+]?\d+)?", text, re.ASCII):
        return json.loads(text)
    return float(text) if re.fullmatch(r"-?(\.\d+|(0|[1-9]\d*)\.)", text, re.ASCII) else text


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "bins": bins,
    "column": column,
    "columns": columns,
    "condition": expression,
    "duration": duration,
    "features": features,
    "horizon": horizon,
    "instant": instant,
    "label": label,
    "labels": labels,
    "name": text,
    "number": number,
    "period": period,
    "smoothing": smoothing,
}
