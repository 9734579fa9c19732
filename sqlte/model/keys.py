"""The one rule by which a value finds its category among a column's trained keys."""

from bisect import bisect_left
from collections import defaultdict
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, listed, shown
from sqlte.model import meaning
from sqlte.model.meaning import Rounded
from sqlte.run.sources.columns import to_arrow
from sqlte.spec import Column

_LARGE = meaning.EXACT_IN_FLOAT32


class Keys:
    """`array` holds each of a column's keys once.

    A value finds the key that it equals. Failing that, it finds the only key that stands for the same number,
    time or gap. Nothing but the value and the keys decides this.
    """

    def __init__(self, column: Column, array: pa.Array) -> None:
        self.column, self.array = column, array
        self.is_text = pa.types.is_string(array.type)
        self.is_empty = array.null_count == len(array)
        self._indexes: dict[bool, _Index] = {}

    @cached_property
    def candidates(self) -> set[Any]:
        """The keys that something other than themselves may find."""
        return set(meaning.plain_values(may_spell(self.array) if self.is_text else self.array))

    def index(self, among_text: bool) -> "_Index":
        if among_text not in self._indexes:
            index = _Index(self.candidates, among_text)
            for short in _short_floats(self.array):  # libraries hand 0.1 over as 0.10000000149011612
                for widened, key in zip(short.to_pylist(), meaning.plain_values(self.array), strict=True):
                    index.keys.setdefault(widened, [key])
            self._indexes[among_text] = index
        return self._indexes[among_text]

    def find(self, value: Any) -> Any:
        """The key of a plain value. For an unseen value, the key that it would have: one that equals no other."""
        is_text = isinstance(value, str)
        among_text = self.is_text and (is_text or value is None)
        if among_text and value in self.candidates:
            return value
        index = self.index(among_text)
        wanted = meaning.spelled(value, among_text) if is_text else meaning.stands_for(value)
        self._check_precision(value, wanted, index)
        fitting = index.keys.get(wanted, ())
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            if value in fitting:
                return value
            problem = f"it fits {listed(sorted(fitting, key=str))}"
            raise self.refusal(value, f"{problem}; give it as text, spelled as it was in training")
        if among_text or self.is_empty:
            return value
        if wanted is None:
            return None
        if meaning.family(wanted) not in index.families and (index.families or self._has_words):
            raise self._other_family(value)
        return meaning.written(wanted) if self.is_text else wanted

    def refusal(self, value: Any, reason: str) -> Error:
        problem = f"{shown(value)} in {shown(self.column.name)} cannot be matched with the trained categories"
        return Error(f"{problem}: {reason}", self.column.place)

    @cached_property
    def _has_words(self) -> bool:
        return len(self.candidates) < len(self.array)

    def _other_family(self, value: Any) -> Error:
        [example] = meaning.plain_values(self.array.drop_null()[:1])
        holds = meaning.family(meaning.stands_for(example))
        return self.refusal(value, f"they are {holds}, such as {shown(example)}; give the column that type")

    def _check_precision(self, value: Any, wanted: Any, index: "_Index") -> None:
        """A large float may be any of several ids, so it matches only another float."""
        if isinstance(wanted, Rounded):
            rivals = index.large_exact
        elif isinstance(wanted, int) and not isinstance(value, float):
            rivals = index.large_rounded
        else:
            return
        if rivals and (rival := _nearby(rivals, wanted)) is not None:
            problem = f"a float this large cannot tell {shown(rival)} from its neighbours"
            raise self.refusal(value, f"{problem}; keep ids as integers or text")


class _Index:
    """Keys by what they stand for."""

    def __init__(self, keys: set[Any], among_text: bool) -> None:
        found = defaultdict(list)
        self.large_exact: list[float] = []
        self.large_rounded: list[float] = []
        for key in keys:
            stands_for = meaning.spelled(key, among_text) if isinstance(key, str) else meaning.stands_for(key)
            found[stands_for].append(key)
            if isinstance(stands_for, Rounded):
                self.large_rounded.append(stands_for)
            elif isinstance(stands_for, int) and not isinstance(key, float) and abs(stands_for) >= _LARGE:
                self.large_exact.append(stands_for)
        self.keys: dict[Any, list[Any]] = dict(found)
        self.families = {meaning.family(each) for each in found if each is not None}
        self.large_exact.sort()
        self.large_rounded.sort()


def _short_floats(keys: pa.Array) -> list[pa.Array]:
    """The keys in each type of float narrower than a double that they may have come in."""
    if keys.type != pa.float32():
        return []
    halves = keys.cast(pa.float16(), safe=False)
    return [keys, halves] if len(keys) <= 2**16 and to_arrow(halves, "").equals(keys) else [keys]


def _nearby(numbers: list[Any], number: float) -> Any:
    """One of the sorted numbers that a 4-byte float could not tell from this one."""
    at, whole = bisect_left(numbers, number), int(number)
    close = (each for each in numbers[max(at - 1, 0) : at + 1] if abs(int(each) - whole) * 2**23 <= abs(whole))
    return next(close, None)


def may_spell(texts: Any) -> Any:
    """The values of a text column that may stand for something else, NULL included."""
    return texts.filter(pc.match_substring_regex(texts, meaning.MAY_SPELL).fill_null(True))
