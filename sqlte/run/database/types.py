"""Arrow tables from a driver's rows. The cursor's description gives the types of columns that hold no value."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa

from sqlte.errors import Error, first_line, shown

# From a column's entry in `cursor.description` to its type, which is null where the entry does not tell.
Reader = Callable[[Sequence[Any]], pa.DataType]

TIMESTAMP, ZONED = pa.timestamp("us"), pa.timestamp("us", "UTC")
DECIMAL = pa.decimal128(38, 9)


def _reader(codes: Mapping[pa.DataType, Sequence[Any]]) -> Reader:
    types = {code: found for found, each in codes.items() for code in each}
    return lambda column: types.get(column[1], pa.null())


postgres = _reader(
    {
        pa.bool_(): [16],
        pa.binary(): [17],
        pa.int64(): [20, 21, 23],
        pa.float64(): [700, 701],
        DECIMAL: [1700],
        pa.string(): [19, 25, 1042, 1043],
        pa.uuid(): [2950],
        pa.date32(): [1082],
        pa.time64("us"): [1083],
        TIMESTAMP: [1114],
        ZONED: [1184],
        pa.duration("us"): [1186],
    }
)
mysql = _reader(
    {
        pa.int64(): [1, 2, 3, 8, 9, 13],
        pa.float64(): [4, 5],
        DECIMAL: [0, 246],
        pa.string(): [15, 245, 247, 248, 249, 250, 251, 252, 253, 254],
        pa.binary(): [16],
        pa.date32(): [10, 14],
        TIMESTAMP: [7, 12],
        pa.duration("us"): [11],
    }
)
by_class = _reader(
    {
        pa.bool_(): [bool],
        pa.int64(): [int],
        pa.float64(): [float],
        DECIMAL: [Decimal],
        pa.string(): [str],
        pa.binary(): [bytes, bytearray],
        pa.date32(): [date],
        TIMESTAMP: [datetime],
    }
)

_NAMES = {
    r"bool(ean)?": pa.bool_(),
    r"u?(tiny|small|medium|big)?int(eger|\d+)?": pa.int64(),
    r"float\d*|double( precision)?|real": pa.float64(),
    r"decimal\d*|(big)?numeric": DECIMAL,
    r"n?(var)?char|(fixed)?string|text|enum\d*": pa.string(),
    r"(var)?binary|bytes|blob": pa.binary(),
    r"date(32)?": pa.date32(),
    r"timestamp|datetime(64)?": TIMESTAMP,
    r"timestamp with time zone": ZONED,
}


def by_name(column: Sequence[Any]) -> pa.DataType:
    name = re.sub(r"^(nullable\(|lowcardinality\()+", "", str(column[1]).lower())
    name = re.sub(r"\(.*\)|\)", "", name)
    return next((found for pattern, found in _NAMES.items() if re.fullmatch(pattern, name)), pa.null())


def bigquery(column: Sequence[Any]) -> pa.DataType:
    return ZONED if column[1] == "TIMESTAMP" else by_name(column)


def table(description: Sequence[Sequence[Any]], rows: Sequence[Sequence[Any]], read: Reader) -> pa.Table:
    columns = []
    for position, column in enumerate(description):
        described = read(column) if len(column) > 1 else pa.null()
        columns.append(array(column[0], [row[position] for row in rows], described))
    return pa.table(columns, names=[column[0] for column in description])


def array(name: str, values: Sequence[Any], described: pa.DataType) -> pa.Array:
    if all(value is None for value in values):
        return pa.nulls(len(values), described)
    for wanted in (None, pa.uint64(), pa.decimal128(38)):  # Arrow takes every integer for a signed one of 64 bits
        try:
            return pa.array(values, wanted)
        except (pa.ArrowException, OverflowError, TypeError) as error:
            problem = first_line(error)
            if not all(value is None or type(value) is int for value in values):
                break
    raise Error(f"the column {shown(name)} does not fit an Arrow table ({problem}); cast it, or use create")


def kind(found: pa.DataType) -> str:
    """As a source names it."""
    if pa.types.is_dictionary(found):
        return kind(found.value_type)
    if pa.types.is_timestamp(found):
        return "zoned timestamp" if found.tz else "timestamp"
    tests = {
        "null": [pa.types.is_null],
        "boolean": [pa.types.is_boolean],
        "integer": [pa.types.is_integer],
        "float": [pa.types.is_floating, pa.types.is_decimal],
        "text": [pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view, pa.uuid().equals],
        "date": [pa.types.is_date],
    }
    return next((name for name, each in tests.items() if any(test(found) for test in each)), "other")
