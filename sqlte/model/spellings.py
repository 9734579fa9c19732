"""The rule of `Keys`, written out as lists for SQL that cannot see a column's type.

That SQL reads every value as text, and names each category by a label, which is text too.
"""

import re
from collections import defaultdict
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, shown
from sqlte.model import meaning
from sqlte.model.keys import Keys
from sqlte.spec import values

_READABLE = [pa.types.is_string, pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal]
_READABLE += [pa.types.is_boolean, pa.types.is_date]
_DOUBTFUL = object()


class Spellings:
    def __init__(self, keys: Keys) -> None:
        self.keys, kind = keys, keys.array.type
        if not any(fits(kind) for fits in _READABLE):
            problem = f"{shown(keys.column.name)} holds {kind} keys, which have no portable literal"
            raise Error(f"{problem}; use Encoder.store", keys.column.place)
        taken = keys.candidates
        self.gap = next((word for word in ("NULL", *meaning.MISSING_WORDS) if word not in taken), "<no value>")

    def label(self, key: Any) -> str:
        if isinstance(key, str):
            return values.writable(key, self.keys.column.place)
        return self.gap if key is None else meaning.written(meaning.stands_for(key))

    def described(self) -> dict[str, Any]:
        """What the macro `category_label` reads. Where a value fits several keys, its label is None."""
        keys, typed = self.keys, self.keys.index(among_text=False)
        numbers = sorted(each for each in typed.keys if isinstance(each, int | float))
        exact = [each for each in numbers if isinstance(each, float) or abs(each) < meaning.EXACT_IN_DOUBLE]
        finite = [each for each in exact if abs(each) != float("inf")]
        fitting = keys.index(among_text=keys.is_text).keys
        from_text = {each: _DOUBTFUL if len(fitting.get(each, ())) > 1 else self._found(str(each)) for each in finite}
        from_number = {each: self._found(each) for each in finite}
        from_number = {each: key for each, key in from_number.items() if key is _DOUBTFUL or key != from_text[each]}
        gap, words, takes = self._found(None), self._words(), self._takes()
        return {
            "gap": None if gap is _DOUBTFUL else self.label(gap),
            "words": words,
            "numbers": self._aliases(from_text),
            "typed_numbers": self._aliases(from_number),
            "doubtful": [str(number) for number, key in from_text.items() if key is _DOUBTFUL],
            "typed_doubtful": [str(number) for number, key in from_number.items() if key is _DOUBTFUL],
            "has_numbers": bool(numbers),
            "has_ids": len(exact) < len(numbers),
            "only_words": takes == "words" and gap is not _DOUBTFUL and None not in dict(words),
            "takes": takes,
        }

    def _found(self, value: Any) -> Any:
        try:
            return self.keys.find(value)
        except Error:
            return _DOUBTFUL

    def _aliases(self, found: dict[Any, Any]) -> list[tuple[str, str]]:
        """Numbers and their labels, but for whole numbers that are their own."""
        labels = {str(number): self.label(key) for number, key in found.items() if key is not _DOUBTFUL}
        return [(text, label) for text, label in labels.items() if text != label or not text.lstrip("-").isdigit()]

    def _words(self) -> list[tuple[str | None, list[str]]]:
        """Labels, each with the texts that find it otherwise than by their number."""
        keys, known = self.keys, self.keys.index(self.keys.is_text).keys
        words: list[str] = []
        if None in known or not keys.is_text:
            words += [*meaning.MISSING_WORDS, *([] if keys.is_text else [""])]
        words += [word for word, number in meaning.BOOLEAN_WORDS.items() if number in known]
        words += [end for key in known if isinstance(key, str) for end in _interval_spellings(key)]
        grouped: dict[str | None, list[str]] = defaultdict(list)
        for word in dict.fromkeys(words):
            if (key := self._found(word)) is _DOUBTFUL:
                grouped[None].append(word)
            elif self.label(key) != word:
                grouped[self.label(key)].append(word)
        for stands_for, alike in known.items():
            if len(alike) > 1 and isinstance(stands_for, int | float):
                grouped |= {label: [label] for label in sorted(map(self.label, alike))}
        return list(grouped.items())

    def _takes(self) -> str:
        """Which values can be matched at all: numbers, dates, text, or any."""
        keys = self.keys
        if keys.is_empty:
            return "any"
        if not keys.is_text:
            return "dates" if pa.types.is_date(keys.array.type) else "numbers"
        known = keys.index(among_text=False).keys
        if times := [key for each, alike in known.items() if meaning.family(each) == "times" for key in alike]:
            return "text or dates" if all(len(key) == len("2024-03-31") for key in times) else "text"
        has_words = any(key not in (None, "", *meaning.MISSING_WORDS) for key in keys.array.to_pylist())
        return "words" if has_words and "numbers" not in keys.index(among_text=False).families else "any"


def _interval_spellings(text: str) -> list[str]:
    """As sqlte writes an interval of numbers, and as pandas may."""
    if not re.fullmatch(r"[(\[][-\d.inf]+, [-\d.inf]+[)\]]", text):
        return []
    return [text, re.sub(r"(?<![\d.])(\d+)(?=[,)\]])", r"\1.0", text)]
