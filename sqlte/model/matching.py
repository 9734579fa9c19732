"""The rule of `Keys`, carried out on whole columns in DuckDB."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.model import meaning
from sqlte.model.keys import Keys, may_spell
from sqlte.run import duck
from sqlte.run.sources.local import LocalSource, kind_of
from sqlte.spec import Column

_WIDER = (pa.int64(), pa.decimal128(38, 0), pa.float64(), pa.decimal128(38, 12), pa.timestamp("us"), pa.timestamp("ns"))
_numbers = count(1)


@dataclass(frozen=True)
class Recoding:
    """Replaces each `old` value of a column by the `new` one. If their types are the same, other values stay."""

    old: pa.Array
    new: pa.Array

    def over(self, connection: duck.Connection, relation: str, sql: str) -> tuple[str, str]:
        """The relation with one more column, and that column's SQL."""
        name = f"sqlte_recoded{next(_numbers)}"
        connection.register(name, pa.table({"old": self.old, "new": self.new, "found": pa.repeat(True, len(self.old))}))
        value = f"CASE WHEN m.found THEN m.new ELSE {sql} END" if self.old.type == self.new.type else "m.new"
        join = f"LEFT JOIN {name} AS m ON m.old IS NOT DISTINCT FROM {sql}"
        return f"(SELECT t.*, {value} AS {name} FROM {relation} AS t {join})", f"t.{name}"

    def of_table(self, table: pa.Table, name: str) -> pa.Table:
        with duck.session() as connection:
            connection.register("sqlte_table", table)
            relation, sql = self.over(connection, "sqlte_table", f"t.{duck.name(name)}")
            columns = [
                f"{sql if each == name else 't.' + duck.name(each)} AS {duck.name(each)}" for each in table.column_names
            ]
            return connection.sql(f"SELECT {', '.join(columns)} FROM {relation} AS t").to_arrow_table()


@dataclass(frozen=True)
class Match:
    """What must change on each side for equal categories to be equal values of one type."""

    given: Recoding | None = None
    trained: Recoding | None = None


def keys_of(column: Column, tables: Iterable[pa.Table]) -> Keys:
    """A column's keys in tables of sums."""
    chunks = [table[column.name] for table in tables]
    return Keys(column, distinct(pa.chunked_array([part for each in chunks for part in each.chunks], chunks[0].type)))


def distinct(column: Any) -> pa.Array:
    if not pa.types.is_nested(column.type):
        return pc.unique(column)
    with duck.session() as connection:
        return connection.from_arrow(pa.table({"key": column})).distinct().to_arrow_table()[0].combine_chunks()


def comparable(source: LocalSource, sql: str, place: str) -> str:
    """A category's SQL, with enumerations and UUIDs as the text that they are."""
    kind = source.type(sql, place)
    return f"CAST({sql} AS VARCHAR)" if kind_of(kind) == "text" and kind != "VARCHAR" else sql


def values_in(source: LocalSource, sql: str) -> pa.Array:
    return source.arrow(f"SELECT DISTINCT {sql} FROM {source.relation} AS t")[0].combine_chunks()


def match_source(keys: Keys, source: LocalSource, sql: str) -> Match:
    """The usual cases need no look at the values."""
    kind = source.kind(sql, keys.column.place)
    if kind == "integer" and pa.types.is_integer(keys.array.type):
        return Match()
    if kind == "text" and keys.is_text and not keys.candidates:
        return Match()
    return match(keys, values_in(source, sql))


def match(keys: Keys, given: pa.Array, adding: bool = False) -> Match:
    """`given` holds distinct values. With `adding` they become keys, so those that differ must stay apart."""
    if keys.is_text and pa.types.is_string(given.type):
        return Match(_respelled(keys, given, adding))
    if given.type == keys.array.type:
        return Match()
    values = meaning.plain_values(given)
    found = [keys.find(value) for value in values]
    if adding:
        _check_adding(keys, values, found)
    if not keys.is_empty and (same_type := _holding(found, keys.array.type)) is not None:
        return Match(Recoding(given, same_type))
    old = meaning.plain_values(keys.array)
    for kind in [given.type] if keys.is_empty else [*_WIDER, given.type]:
        if (both := _holding(old + found, kind)) is not None:
            return Match(Recoding(given, both[len(old) :]), Recoding(keys.array, both[: len(old)]))
    odd = next((key for key in found if _holding([key], keys.array.type) is None), None)
    raise keys.refusal(odd, f"they are of type {keys.array.type}, and no type holds both; give the column that type")


def _respelled(keys: Keys, given: pa.Array, adding: bool) -> Recoding | None:
    spelling = may_spell(given)
    strangers = spelling.filter(pc.invert(pc.is_in(spelling, keys.array))).to_pylist()
    if adding and strangers:
        uses = Counter(map(_among_text, spelling.to_pylist()))
        strangers = [text for text in strangers if uses[_among_text(text)] == 1 and _may_merge(text)]
    changes = {text: key for text in strangers if (key := keys.find(text)) != text}
    if not changes:
        return None
    return Recoding(pa.array(changes, pa.string()), pa.array(changes.values(), pa.string()))


def _may_merge(text: str | None) -> bool:
    """Programs respell whole numbers and gaps. But 3.10 may be a version, and not 3.1."""
    return not isinstance(_among_text(text), float)


def _among_text(text: str | None) -> Any:
    return None if text is None else meaning.spelled(text, among_text=True)


def _check_adding(keys: Keys, values: Sequence[Any], found: Sequence[Any]) -> None:
    """A code such as 0412 is more than its number: it is neither merged with 412, nor added without its zeros."""
    if keys.is_text:
        code = next(filter(_is_code, keys.candidates), None)
        number = next((value for value in values if value is not None), None)
        if code is not None and number is not None:
            raise keys.refusal(number, f'they are codes such as "{code}"; give it the model\'s type, text')
        return
    uses = Counter(found)
    for value, key in zip(values, found, strict=True):
        if uses[key] > 1 and _is_code(value):
            raise keys.refusal(value, f"they are numbers, so it would merge with {key}; fit again, on text")


def _is_code(value: Any) -> bool:
    if not isinstance(value, str):
        return False
    return isinstance(meaning.spelled(value, among_text=False), int | float) and isinstance(_among_text(value), str)


def _holding(values: Sequence[Any], kind: pa.DataType) -> pa.Array | None:
    """The values as an array of this type, if none changes."""
    wanted = list(map(meaning.stands_for, values))
    if not pa.types.is_floating(kind) and any(isinstance(value, meaning.Rounded) for value in wanted):
        return None
    try:
        array = pa.array([None if value is None else _converted(value, kind) for value in values], kind)
    except (pa.ArrowException, ArithmeticError, TypeError, ValueError):
        return None
    return array if list(map(meaning.stands_for, meaning.plain_values(array))) == wanted else None


def _converted(value: Any, kind: pa.DataType) -> Any:
    if isinstance(value, meaning.FineTime) and pa.types.is_timestamp(kind) and kind.unit == "ns":
        return pa.scalar(value.moment, kind).value + value.nanoseconds
    if pa.types.is_decimal(kind):
        return value if isinstance(value, Decimal) else Decimal(str(meaning.stands_for(value)))
    if pa.types.is_floating(kind):
        return float(value)
    return bool(value) if pa.types.is_boolean(kind) else meaning.stands_for(value)


def as_stored(column: Any) -> Any:
    """A column of keys in the plainest type that keeps them apart. Whole floats are integers with gaps."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return as_stored(column.cast(kind.value_type))
    if pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return column.cast(pa.string())
    if isinstance(kind, pa.UuidType):
        return pa.array(meaning.plain_values(column), pa.string())
    if pa.types.is_null(kind):
        return column.cast(pa.int32())
    if not (pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale)):
        return column
    doubles = column if kind == pa.float64() else column.cast(pa.string()).cast(pa.float64())
    doubles = pc.add(pc.if_else(pc.is_nan(doubles), None, doubles), 0.0)  # -0 becomes 0
    limit = meaning.EXACT_IN_FLOAT32 if kind == pa.float32() else meaning.EXACT_IN_DOUBLE
    is_large = (pc.max(pc.abs(doubles)).as_py() or 0) >= limit
    if pa.types.is_decimal(kind) and (is_large or pc.count_distinct(doubles) != pc.count_distinct(column)):
        return column
    if not is_large and pc.all(pc.equal(doubles, pc.floor(doubles)), min_count=0).as_py():
        return doubles.cast(pa.int64())
    return doubles.cast(pa.float32(), safe=False) if kind == pa.float32() else doubles
