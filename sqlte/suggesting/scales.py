"""Round numbers that suit the data: the edges of bins, the widths of bands, and lengths of time."""

import math
from collections.abc import Mapping
from itertools import pairwise

from sqlte.spec import values
from sqlte.spec.table import MICROSECONDS

_BANDS = 5
_LENGTHS = 5
_DURATIONS = ("1s", "5s", "30s", "2m", "10m", "30m", "2h", "8h", "1d", "5d", "20d", "90d", "365d", "1461d", "7305d")


def edges(percentiles: Mapping[int, float], bins: int) -> tuple[float, ...]:
    """Cuts into about equal numbers of rows. Fractions keep three digits of the narrowest bin's width."""
    lowest: dict[int, float] = {}
    for hundredth, value in percentiles.items():
        lowest.setdefault(hundredth * bins // 100, value)
    starts = list(lowest.values())
    if len(starts) < 2:
        return ()
    digits = max(0, 2 - math.floor(math.log10(min(high - low for low, high in pairwise(starts)))))
    return tuple(_plain(_rounded_down(start, digits)) for start in starts[1:])


def _rounded_down(value: float, digits: int) -> float:
    """So that the value itself stays in the bin that it starts."""
    rounded = round(value, digits)
    return rounded if rounded <= value else round(rounded - 10.0**-digits, digits)


def band_width(percentiles: Mapping[int, float]) -> float:
    """A width that cuts the middle of the values into about five bands; 0 if they are few already."""
    middle = [value for hundredth, value in percentiles.items() if 5 <= hundredth < 95]
    if len(middle) < 2 * _BANDS:
        return 0
    rough = (middle[-1] - middle[0]) / _BANDS
    power = math.floor(math.log10(rough))
    widths = [float(f"{digit}e{power}") for digit in (1, 2, 3, 4, 5, 10)]
    return min(widths, key=lambda width: abs(math.log(width / rough)))


def lengths(span: float, temporal: bool, step: float | None) -> list[str | float]:
    """Up to five lengths of time, each about four times the last, that fit four times into `span`. With `step` they
    are its multiples."""
    ladder: dict[float, str | float]
    if step:
        ladder = {step * 4**power: _duration(step * 4**power, temporal) for power in range(30)}
    elif temporal:
        ladder = {values.duration(each, "").amount: each for each in _DURATIONS}
    else:
        amounts = [float(f"{digit}e{power}") for power in range(-10, 18, 2) for digit in (1, 5, 20)]
        ladder = {amount: _plain(amount) for amount in amounts}
    return [written for amount, written in ladder.items() if amount <= span / 4][-_LENGTHS:]


def _duration(amount: float, temporal: bool) -> str | float:
    if not temporal:
        return _plain(amount)
    unit, size = next((each for each in MICROSECONDS.items() if amount % each[1] == 0), ("s", 1_000_000))
    return f"{amount / size:f}".rstrip("0").rstrip(".") + unit


def _plain(value: float) -> float:
    return int(value) if value == int(value) and abs(value) < 2**53 else value
