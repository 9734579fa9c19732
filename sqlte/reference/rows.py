"""What each row is: its categories, its fold, its times, and what it adds to the sums."""

import hashlib
import math
from bisect import bisect_right
from collections.abc import Hashable, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sqlte.spec import Column, Feature, Label, Spec

Data = Mapping[str, Sequence[Any]]
Sums = tuple[int, int, int]
Path = tuple[Hashable, ...]


def present(value: Any) -> Any:
    return None if (value != value) is True or (isinstance(value, float) and math.isnan(value)) else value


def finite(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def integer_hash(key: int, seed: int) -> int:
    u = (key * 1327217885 + seed * 1664525 + 1013904223) % 2147483647
    v = (key * 1518500250 + seed * 22695477 + 1013904223) % 2147483629
    w = (key * 1859775393 + seed * 1103515245 + 1013904223) % 2147483587
    return u * v % 2147483579 * w % 2147483647


def text_hash(key: object, seed: int) -> int:
    return int(hashlib.sha256(f"{seed}:{key}".encode()).hexdigest()[:8], 16)


def folds(spec: Spec, data: Data) -> list[int | None]:
    if spec.fold:
        return list(_values(spec.fold, data[spec.fold.name]))
    if not spec.key:
        return [integer_hash(row, spec.seed) % spec.folds for row in range(len(data[spec.target.name]))]
    hashed = integer_hash if spec.key_type == "integer" else text_hash
    keys = [int(key) if isinstance(key, float) else key for key in map(present, data[spec.key.name])]
    return [0 if key is None else hashed(key, spec.seed) % spec.folds for key in keys]


def times(spec: Spec, data: Data) -> tuple[list[Any], list[Any]]:
    """Each row's time, and when its label is known."""
    assert spec.time
    asked = [instant(value) for value in data[spec.time.name]]
    told = [instant(value) for value in data[spec.known_at.name]] if spec.known_at else asked
    delay = spec.delay.amount if spec.delay else 0
    added = [delay, *(feature.window.amount for feature in spec.features if feature.window and not spec.step)]
    fractional, longest = any(amount % 1 for amount in added), max(added)

    def delayed(time: Any) -> Any:
        """A sum with a fraction is put later than any rounding could put an equal time."""
        if longest and (fractional or time % 1):
            return time + delay + 5e-16 * (abs(time) + longest)
        return time + delay

    known = [None if None in pair else delayed(max(pair)) for pair in zip(asked, told, strict=True)]
    return [stepped(spec, time) for time in asked], [stepped(spec, time) for time in known]


def stepped(spec: Spec, time: Any) -> Any:
    if not spec.step or time is None:
        return time
    step = spec.step.amount
    return (time // int(step) if step == int(step) else math.floor(time / step)) * step


def instant(value: Any) -> Any:
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    if not isinstance(value, date):
        return value if value is None or isinstance(value, int) else finite(value)
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1)


class Contributions:
    """What each row adds to a category's count, target sum and sum of squares; None for a row that does not train."""

    def __init__(self, spec: Spec, data: Data, label: Label | None) -> None:
        targets = data[spec.target.name]
        if label is not None:
            targets = [
                None if y is None or (isinstance(y, float) and not math.isfinite(y)) else y == label for y in targets
            ]
        settings = (spec.weight, spec.trials, spec.train_where)
        columns = [targets, *(data[column.name] if column else [1] * len(targets) for column in settings)]
        rows = list(zip(*columns, strict=True))
        kinds = set(rows)
        exact = {value: finite(value) for row in kinds for value in row}
        self.scale = scale = max((x.as_integer_ratio()[1] for x in exact.values() if x is not None), default=1)
        whole = {value: None if x is None else _scaled(x, scale) for value, x in exact.items()}

        def sums(row: tuple[Any, ...]) -> Sums | None:
            y, weight, trials, allowed = (whole.get(value) for value in row)
            if y is None or not allowed or weight is None or weight <= 0 or trials is None or trials <= 0:
                return None
            return weight * trials, weight * y, weight * y * (scale if spec.trials else y)

        distinct = {row: sums(row) for row in kinds}
        self.rows = list(map(distinct.__getitem__, rows))
        self.labelled = [whole.get(y) is not None for y in targets]
        self.binary = bool(spec.trials) or all(row[0] in (0, 1) for row, added in distinct.items() if added)


def _scaled(number: float, scale: int) -> int:
    numerator, denominator = number.as_integer_ratio()
    return numerator * (scale // denominator)


class Categories:
    """`rows` holds each row's category: its value or, for a feature of several columns, a tuple of them."""

    def __init__(self, feature: Feature, data: Data) -> None:
        columns = [_values(column, data[column.name]) for column in feature.key]
        self.widths = [len(level) for level in feature.levels]
        self.rows = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    def path(self, category: Any) -> Path:
        """The category at every level. A parent's columns are the last of its child's."""
        if self.widths == [1]:
            return ((category,),)
        return tuple([category[-width:] for width in self.widths])


def _values(column: Column, values: Sequence[Any]) -> Sequence[Any]:
    """The values or, with bins, the number of each one's bin."""
    if not set(map(type, values)) <= {str, int, type(None)}:
        values = list(map(present, values))
    if column.bins:
        return [value if value is None else bisect_right(column.bins, float(value)) for value in values]
    return values
