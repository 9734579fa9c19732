"""What a category stands for, whatever its type: 7, 7.0 and "7" all stand for the number 7."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa

from sqlte.run.sources.values import frame_value, interval_text, nanoseconds

MISSING_WORDS = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "NaN", "nan", "None")
BOOLEAN_WORDS = {"true": 1, "True": 1, "TRUE": 1, "false": 0, "False": 0, "FALSE": 0}
EXACT_IN_DOUBLE, EXACT_IN_FLOAT32 = 2**53, 2**24

# All text that `spelled` may read matches this, in Python's and in Arrow's regular expressions.
MAY_SPELL = r"(?i)^ *[-+.0-9(\[]|^ *(inf|infinity|true|false|na|n/a|#n/a|<na>|null|nan|none|) *$"

_WHOLE = re.compile(r" *[-+]?\d{1,99} *", re.ASCII)
_NUMBER = re.compile(r" *[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity) *", re.ASCII | re.IGNORECASE)
# As programs print numbers. 0412, +1 and 12e3 are more likely to be codes.
_PRINTED = re.compile(r"-?((0|[1-9]\d*)(\.\d+)?|[1-9](\.\d+)?[eE][-+]?[12]?\d?\d)", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?", re.ASCII)
_NANOSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})", re.ASCII)


class Rounded(float):
    """A float so large that several whole numbers round to it."""


@dataclass(frozen=True)
class FineTime:
    """A time that no datetime equals."""

    moment: datetime  # in UTC
    nanoseconds: int  # from 1 to 999

    def __str__(self) -> str:
        return f"{self.moment.isoformat(' ', 'microseconds')}{self.nanoseconds:03}"


def _time(moment: datetime, extra: int) -> datetime | FineTime:
    return FineTime(stands_for(moment), extra) if extra else moment


def plain(value: Any) -> Any:
    """A value of Python, NumPy, pandas or a driver, in a form that a dictionary can hold. Every gap is None."""
    if isinstance(value, pa.MonthDayNano) and not value.months:  # how DuckDB hands over a duration
        return timedelta(days=value.days, microseconds=value.nanoseconds // 1000)
    if extra := nanoseconds(value):
        return _time(frame_value(value), extra)
    short = type(value).__name__ == "float32"
    value = frame_value(value)
    if isinstance(value, float):
        return _float(value, EXACT_IN_FLOAT32 if short else EXACT_IN_DOUBLE)
    if isinstance(value, list):
        return tuple(map(plain, value))
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, dict):
        return tuple((name, plain(item)) for name, item in value.items())
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    return str(value) if isinstance(value, UUID) else value


def plain_values(array: Any) -> list[Any]:
    """An Arrow column's values, each as `plain` gives it."""
    kind = array.type
    if kind == pa.float32():
        printed = array.cast(pa.string()).cast(pa.float64()).to_pylist()
        return [None if value is None else _float(value, EXACT_IN_FLOAT32) for value in printed]
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        counts = array.cast(pa.int64()).to_pylist()
        moments = pa.array([None if each is None else each // 1000 for each in counts], pa.timestamp("us", kind.tz))
        return [moment and _time(moment, each % 1000) for moment, each in zip(moments.to_pylist(), counts, strict=True)]
    values: list[Any] = array.to_pylist()
    return values if pa.types.is_string(kind) or pa.types.is_integer(kind) else list(map(plain, values))


def _float(value: float, limit: int) -> float | None:
    if value != value:
        return None
    return Rounded(value) if limit <= abs(value) < float("inf") else value


def stands_for(value: Any) -> Any:
    """A plain value in the one form that all equal values share. A time without a zone counts as UTC."""
    if isinstance(value, Rounded):
        return value
    if isinstance(value, int | float | Decimal):
        return int(value) if abs(value) != float("inf") and value == int(value) else float(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
    return datetime(value.year, value.month, value.day) if isinstance(value, date) else value


def spelled(text: str, among_text: bool) -> Any:
    """What text stands for: a number, a time, None, or else text.

    Among other text, fewer spellings count: there 0412 is not 412, and the empty text is not missing.
    """
    if text in MISSING_WORDS:
        return None
    if (_PRINTED if among_text else _NUMBER).fullmatch(text):
        return int(text) if _WHOLE.fullmatch(text) else stands_for(_float(float(text), EXACT_IN_DOUBLE))
    if text in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[text]
    if among_text:
        return interval_text(text)
    if _TIME.fullmatch(text):
        beyond = _NANOSECONDS.search(text)
        try:
            return _time(stands_for(datetime.fromisoformat(text)), int(beyond[1].ljust(3, "0")) if beyond else 0)
        except ValueError:
            return text
    return text or None


def family(meaning: Any) -> str:
    """Values of two families are never equal."""
    if isinstance(meaning, str):
        return "text"
    if isinstance(meaning, int | float):
        return "numbers"
    return "times" if isinstance(meaning, datetime | FineTime) else f"{type(meaning).__name__} values"


def written(meaning: Any) -> str:
    """Text that spells it."""
    return str(meaning).removesuffix(" 00:00:00") if isinstance(meaning, datetime) else str(meaning)
