"""Single values of Python, NumPy and pandas, as they stand in a frame's column. It imports neither library."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

_INTERVAL = re.compile(r"([(\[])([^,]+), ([^,]+)([)\]])")
_GAPS = ("NAType", "NaTType", "MaskedConstant")


def frame_value(value: Any) -> Any:
    """The plain Python value that this becomes in a frame's column. Every kind of gap is None."""
    kind = type(value)
    library = kind.__module__.partition(".")[0]
    if library in ("pandas", "numpy") and kind.__name__ in _GAPS:
        return None
    if isinstance(value, list | tuple) or (library == "numpy" and value.ndim > 0):
        return [frame_value(item) for item in value]
    if library == "numpy":
        return _from_numpy(value)
    if library == "pandas":
        return _from_pandas(value)
    if isinstance(value, Decimal):
        return None if value.is_nan() else value
    return None if isinstance(value, float) and value != value else value


def nanoseconds(value: Any) -> int:
    """What a time of pandas or NumPy holds beyond its microseconds, which `frame_value` drops."""
    if str(getattr(value, "dtype", "")) == "datetime64[ns]" and value.ndim == 0 and value == value:
        return int(value.astype("int64") % 1000)
    return int(value.nanosecond) if type(value).__name__ == "Timestamp" else 0


def _from_numpy(value: Any) -> Any:
    if value.dtype.kind == "f":
        return frame_value(float(str(value)))  # a short float is the decimal that it prints as
    if value.dtype.kind == "M" and value.dtype.name != "datetime64[D]":
        return value.astype("datetime64[us]").item()
    if value.dtype.kind == "m":
        return value.astype("timedelta64[us]").item()
    return value.item()


def _from_pandas(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.to_pydatetime(warn=False)  # type: ignore[attr-defined]
    if isinstance(value, timedelta):
        return value.to_pytimedelta()  # type: ignore[attr-defined]
    if type(value).__name__ == "Interval":
        opening, closing = "[" if value.closed_left else "(", "]" if value.closed_right else ")"
        return interval_text(f"{opening}{value.left!s}, {value.right!s}{closing}")
    return str(value) if type(value).__name__ == "Period" else value


def interval_text(text: str) -> str:
    """One spelling for intervals with equal ends: (0.0, 10.0] is (0, 10]. Other text stays as it is."""
    if not (match := _INTERVAL.fullmatch(text)):
        return text
    opening, left, right, closing = match.groups()
    return f"{opening}{_end(left)}, {_end(right)}{closing}"


def _end(text: str) -> str:
    if re.fullmatch(r"-?\d+(\.\d+(e[-+]?\d+)?|e[-+]?\d+)", text):
        number = float(text)
        return str(int(number)) if number.is_integer() else repr(number)
    if re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{6})?([-+]\d\d:\d\d)?)?", text):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return text
        return str(moment.astimezone(UTC) if moment.tzinfo else moment)
    return text


def family(value: Any) -> str:
    """Values of one family can share a column without any being changed."""
    if isinstance(value, date):
        return "zoned times" if getattr(value, "tzinfo", None) else "times"
    return "numbers" if isinstance(value, int | float | Decimal) else type(value).__name__
