"""Columns as dense integers, which are quick to group by and can serve as positions."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run.arrays import blocks, sorting


class Codes(NamedTuple):
    rows: Any
    size: int  # each code is below this
    values: Any = None  # of one column's codes: what each stands for


def whole(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def paired(major: Codes, minor: Codes) -> Codes:
    size = major.size * minor.size
    factor = pa.scalar(minor.size, pa.int32() if size < 2**31 else pa.int64())
    return Codes(pc.add(pc.multiply(major.rows, factor), minor.rows), size)


def numbered(column: Any) -> Codes:
    """Values are equal exactly where their codes are. NULL and NaN are one value, as are 0.0 and -0.0."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_dictionary(column.type):
        return _of_dictionary(column)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, pc.add(column, 0.0))
    if pa.types.is_signed_integer(column.type) and column.type.bit_width >= 32 and not column.null_count:
        low, high = pc.min_max(column).as_py().values()
        if high - low < len(column) // 4:
            size, values = high - low + 1, whole(column).to_numpy()
            [rows] = blocks.joined(lambda rows: [(values[rows] - low).astype(np.int32)], len(values))
            return Codes(pa.array(rows), size, pa.array(np.arange(size, dtype=values.dtype) + low))
    if by_sorting := sorting.numbered(column):
        rows, values = by_sorting
        return Codes(rows, len(values), values)
    encoded = whole(pc.dictionary_encode(column))
    rows, values = encoded.indices, encoded.dictionary
    values = values.cast(pa.large_string()) if pa.types.is_string_view(values.type) else values  # or Arrow cannot take
    if rows.null_count:
        rows, values = rows.fill_null(len(values)), pa.concat_arrays([values, pa.nulls(1, values.type)])
    return Codes(rows, len(values), values)


def _of_dictionary(column: Any) -> Codes:
    """Its indices serve, unless two of its entries are one value."""
    column = whole(column.cast(pa.dictionary(pa.int32(), column.type.value_type)))  # room for all chunks' entries
    entries = numbered(pa.concat_arrays([column.dictionary, pa.nulls(1, column.type.value_type)]))
    rows = column.indices.fill_null(len(column.dictionary)) if column.indices.null_count else column.indices
    is_plain = np.array_equal(entries.rows, np.arange(len(entries.rows)))
    return entries._replace(rows=rows if is_plain else entries.rows.take(rows))


def combined(columns: Sequence[Codes]) -> Codes:
    """Codes of the columns' combinations."""
    return reduce(lambda a, b: numbered(paired(a, b).rows), columns)
