"""The errors that sqlte raises."""

from collections.abc import Iterable
from datetime import date
from difflib import get_close_matches

from sqlte.passwords import hidden


class Error(ValueError):
    """Bad settings or bad data. The message gives the place, the value and the fix."""

    def __init__(self, message: str, place: str = "") -> None:
        super().__init__(f"{hidden(place)}: {hidden(message)}" if place else hidden(message))
        self.place = place


def shown(value: object, width: int = 60) -> str:
    """A user's value as a message quotes it."""
    text = f'"{value}"' if isinstance(value, str) and value.isprintable() else repr(value)
    text = str(value) if isinstance(value, date) else text
    text = hidden(text)  # before it is cut
    return text if len(text) <= width else text[: width - 3] + "..."


def listed(values: Iterable[object], most: int = 12) -> str:
    texts = [shown(value) for value in values]
    return ", ".join(texts[:most]) + (", ..." if len(texts) > most else "")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest choice, or the choices."""
    by_case = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_case, n=1)
    return f"did you mean {shown(by_case[nearest[0]])}?" if nearest else f"choose from {listed(by_case.values())}"


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def os_reason(error: BaseException) -> str:
    """The operating system's words at the end of a message, such as "No space left on device"."""
    return first_line(error).rpartition(": ")[2].partition('"')[0]
