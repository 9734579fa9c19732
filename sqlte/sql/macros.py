"""Runs the shared macros as dbt does: each by itself, reaching the others as `sqlte.name`."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, NoReturn

from jinja2 import Environment, FileSystemBytecodeCache, FunctionLoader, StrictUndefined

from sqlte.errors import Error
from sqlte.spec.table import METHODS
from sqlte.sql import text

_MACRO = re.compile(r"\{% macro (\w+)\(.*?\{%-? endmacro %\}", re.DOTALL)


def _texts(folder: Traversable) -> Iterator[str]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _texts(entry)
        elif entry.name.endswith(".sql"):
            yield entry.read_text("utf-8")


@cache
def _sources() -> dict[str, str]:
    texts = _texts(files("sqlte.templates") / "macros" / "shared")
    return {match[1]: match[0] for source in texts for match in _MACRO.finditer(source)}


class _Returned(Exception):
    """How `return(value)` leaves a macro."""


def _return(value: Any) -> NoReturn:
    raise _Returned(value)


class _Environment(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """The same as Jinja's, without an exception for each field of a dictionary."""
        if type(obj) is dict and attribute in obj and not hasattr(dict, attribute):
            return obj[attribute]
        return super().getattr(obj, attribute)


def _environment() -> Environment:
    """Compiling the macros takes longer than running them, so where it may, it keeps them beside Python's bytecode."""
    folder = os.path.join(os.path.dirname(__file__), "__pycache__")
    return _Environment(
        loader=FunctionLoader(lambda name: _sources()[name]),
        bytecode_cache=FileSystemBytecodeCache(folder, "macro.%s.cache") if os.access(folder, os.W_OK) else None,
        cache_size=0,
        undefined=StrictUndefined,
        extensions=["jinja2.ext.do"],
        optimized=False,
    )


class _Namespace:
    """The macros, compiled when first used, and the functions that dbt supplies with macros of its own."""

    environment = _environment()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _sources():
            raise AttributeError(name)
        context = {"sqlte": self, "return": _return, "modules": {"re": re}}
        compiled = getattr(self.environment.get_template(name, globals=context).module, name)

        def macro(*arguments: Any, **named: Any) -> Any:
            try:
                return compiled(*arguments, **named)
            except _Returned as returned:
                return returned.args[0]

        setattr(self, name, macro)
        return macro

    @staticmethod
    def identifier(dialect: Mapping[str, Any], name: str) -> str:
        return text.identifier(dialect["name"], name)

    @staticmethod
    def string_literal(dialect: Mapping[str, Any], value: str) -> str:
        return text.string_literal(dialect["name"], value)

    @staticmethod
    def fill(template: str, fields: Sequence[Any] | Mapping[str, Any]) -> str:
        return template.format_map(fields) if isinstance(fields, Mapping) else template.format(*fields)

    @staticmethod
    def byte_length(value: str) -> int:
        return len(value.encode())

    @staticmethod
    def md5(value: str) -> str:
        return hashlib.md5(value.encode(), usedforsecurity=False).hexdigest()

    @staticmethod
    @cache
    def methods() -> dict[str, dict[str, Any]]:
        return {name: vars(method) for name, method in METHODS.items()}

    @staticmethod
    def refuse(message: str) -> NoReturn:
        raise Error(message)


macros = _Namespace()
