"""An input's own columns, brought from its engine to sqlte's DuckDB."""

from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import Any

import pyarrow as pa
from sqlglot import exp

from sqlte.errors import Error, first_line, shown
from sqlte.run.binding import Binding
from sqlte.run.sources.base import Source
from sqlte.spec import Column
from sqlte.sql import expressions


def names(source: Source, column: Column) -> list[str]:
    """The input's columns that a setting reads, those in its subqueries too."""
    found = [source.find(name, column.place) for name in expressions.names_in(column)]
    others = expressions.reads(column) - {name.casefold() for name in found}
    return list(dict.fromkeys(found + [name for name in source.columns if name.casefold() in others]))


def readings(binding: Binding, columns: list[Column]) -> dict[str, str]:
    """The SQL of each input column that these settings read. A file's text gets the type of its first use."""
    source, found = binding.source, dict[str, str]()

    def note(node: exp.Column, place: str) -> str:
        return found.setdefault(source.find(node.name, place), source.in_expression(node, place))

    for column in columns:
        if not (name := expressions.sole_name(column)):
            expressions.expression(source.dialect.name, column, partial(note, place=column.place))
        elif column.place == "target":
            wanted = "label" if binding.labels else "number"
            found[source.find(name, "target")] = source.read_as(column, wanted, binding.spec.labels)[0]
        for name in names(source, column):
            found.setdefault(name, source.stored(name))
    return {name: fetchable(source, sql, name) for name, sql in found.items()}


def fetchable(source: Source, sql: str, place: str) -> str:
    """A value's SQL, such that the driver hands over the right instant if it is a timestamp."""
    return source.dialect.fetched_time.format(sql) if "timestamp" in source.kind(sql, place) else sql


def as_fetched(name: str, values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError) as error:
        raise Error(f"the values of {shown(name)} fit no one type: {first_line(error)}") from None


def as_declared(name: str, values: list[Any], source: Source) -> pa.Array:
    """With the type that the values suggest: drivers widen integers, and some engines keep times as text."""
    array = as_fetched(name, values)
    with suppress(ValueError):
        if pa.types.is_integer(array.type):
            return array.cast(pa.int32())
        if pa.types.is_string(array.type) and source.dialect.text_times:
            parsed = {value: _time(value) for value in set(values) - {None}}
            if len(set(map(type, parsed.values()))) > 1:
                parsed = {value: datetime.fromisoformat(value) for value in parsed}
            return pa.array(map(parsed.get, values))
    return array


def _time(text: str) -> date:
    if text[4:5] != "-":  # Python also reads 20240331
        raise ValueError(text)
    return date.fromisoformat(text) if len(text) == len("2024-03-31") else datetime.fromisoformat(text)
