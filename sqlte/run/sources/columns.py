"""Columns of pandas, NumPy and Arrow as Arrow data that DuckDB reads."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, first_line, shown
from sqlte.run.sources.values import family, frame_value, nanoseconds

_CONTAINERS = ("DataFrame", "LazyFrame", "ndarray")
_UNREADABLE = (pa.ArrowException, OverflowError, UnicodeError, TypeError)
_PLAIN = {int, float, bool, date, Decimal, bytes, str}  # Arrow reads a column of one of these as it is
_ONE_TYPE = 'give it one type, such as with .astype("string")'


def library(data: Any) -> str:
    """pandas or polars for a frame of theirs, numpy for an array, and arrow for anything else."""
    found = {kind.__module__.partition(".")[0] for kind in type(data).__mro__ if kind.__name__ in _CONTAINERS}
    return next(iter(found & {"pandas", "polars", "numpy"}), "arrow")


def column_at(data: Any, position: int, name: str) -> Any:
    """One column of a frame or of a two-dimensional array."""
    found = library(data)
    if found == "polars":
        from polars import CompatLevel

        series = data.to_series(position)
        if str(series.dtype) == "Object":
            return _from_objects(series.to_list(), name)
        wide = str(series.dtype).endswith("Int128")  # Arrow has no such type
        return to_arrow((series.cast(str) if wide else series).to_arrow(compat_level=CompatLevel.newest()), name)
    if found == "arrow":
        return to_arrow(data.column(position), name)
    if found == "pandas" and data.columns.is_unique and type(data.columns[position]) is str:
        return to_arrow(data[data.columns[position]], name)  # twice as quick as by position
    return to_arrow((data.iloc if found == "pandas" else data)[:, position], name)


def to_arrow(column: Any, name: str) -> Any:
    """None and NaN both become NULL, and each other value what `frame_value` makes of it."""
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return _from_arrow(column, name)
    if str(column.dtype).startswith("Sparse"):
        column = column.sparse.to_dense()
    kind = str(column.dtype)
    if kind.startswith(("interval", "period")):
        column, kind = column.astype("category"), "category"
    if kind == "category" and str(column.cat.categories.dtype).startswith(("interval", "period", "object")):
        codes = column.cat.codes.to_numpy()
        indices, labels = pa.array(codes, mask=codes < 0), to_arrow(column.cat.categories.astype(object), name)
        return pa.DictionaryArray.from_arrays(indices, labels) if labels.type == pa.string() else labels.take(indices)
    try:
        array = pa.array(column, from_pandas=True)
    except _UNREADABLE:
        return _from_objects(list(column), name)
    # Arrow fits all objects to the type of the first: a datetime after a date would lose its hours.
    if kind == "object" and not pa.types.is_string(array.type):
        types = set(map(type, column)) - {type(None)}
        if len(types) > 1 or not types <= _PLAIN:
            return _from_objects(list(column), name)
    return _from_arrow(array, name)


def _from_arrow(array: Any, name: str) -> Any:
    if getattr(array.type, "extension_name", "").startswith("pandas."):
        return to_arrow(array.to_pandas(), name)
    if pa.types.is_run_end_encoded(array.type):
        return _from_arrow(pc.run_end_decode(array), name)
    if array.type == pa.bool8():  # any byte but 0 is true
        return array.cast(pa.int8()).cast(pa.bool_())
    if array.type == pa.date64():  # it may hold a time of day
        return array.cast(pa.timestamp("ms")).cast(pa.date32())
    if pa.types.is_decimal(array.type) and array.type.bit_width < 128:  # Arrow cannot hash these
        return array.cast(pa.decimal128(array.type.precision, array.type.scale))
    if array.type == pa.float16():
        return pa.array(array.to_numpy(zero_copy_only=False).astype(str).astype("float32"), from_pandas=True)
    if pa.types.is_dictionary(array.type) and isinstance(array, pa.ChunkedArray):
        is_null_coded = any(chunk.dictionary.null_count for chunk in array.chunks)  # Arrow cannot merge such chunks
        return array.cast(array.type.value_type) if is_null_coded else array
    return array


def _from_objects(objects: list[Any], name: str) -> Any:
    values = list(map(frame_value, objects))
    if len({family(value) for value in values if value is not None}) > 1:
        kinds = sorted({type(each).__name__ for each, value in zip(objects, values, strict=True) if value is not None})
        mixed = " and ".join(kinds) if len(kinds) > 1 and "datetime" not in kinds else _families(values)
        raise Error(f"the column {shown(name)} mixes {mixed}; {_ONE_TYPE}")
    types = set(map(type, values)) - {type(None)}
    if types >= {date, datetime}:
        values = [datetime(each.year, each.month, each.day) if type(each) is date else each for each in values]
    elif len(types) > 1:
        exact = Decimal in types
        values = [int(x) if type(x) is bool else Decimal(repr(x)) if exact and type(x) is float else x for x in values]
    try:
        array = pa.array(values)
        if pa.types.is_timestamp(array.type) and any(extra := list(map(nanoseconds, objects))):
            return pc.add(array.cast(pa.timestamp("ns", array.type.tz)), pa.array(extra, pa.duration("ns")))
        return array
    except _UNREADABLE as error:
        raise Error(f"the column {shown(name)} cannot be read ({first_line(error)}); {_ONE_TYPE}") from None


def _families(values: list[Any]) -> str:
    return " and ".join(sorted({family(value) for value in values if value is not None}))


def period_starts(column: Any) -> Any:
    """When each period of a pandas column starts. None for a column of anything else."""
    if str(column.dtype) == "category" and str(column.cat.categories.dtype).startswith("period"):
        column = column.astype(column.cat.categories.dtype)
    return pa.array(column.dt.start_time) if str(column.dtype).startswith("period") else None
