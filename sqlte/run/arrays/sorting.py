"""Codes for many different ids, by sorting. A hash table of them outgrows the processor's cache, and takes three times
as long."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run.arrays import blocks

_LEAST_ROWS = 500_000
_SAMPLE = 20_000  # rows, of which a quarter must differ
_INLINE = 12  # bytes of text that Arrow keeps within a view of 16, after its length and before zeros
_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_NULL = np.uint64(2**64 - 1)  # as a first word, it is no length


def numbered(column: Any) -> tuple[pa.Array, pa.Array] | None:
    """Each row's code and each code's value. None unless the column holds many integers or short texts."""
    if column.type not in (pa.int64(), pa.string(), pa.large_string(), pa.string_view()) or len(column) < _LEAST_ROWS:
        return None
    if len(pc.unique(column[:_SAMPLE])) < _SAMPLE / 4 or (ordered := _hashes(column)) is None:
        return None
    ordered.sort()
    codes, is_first = _runs(ordered)
    distinct = blocks.empty(2 * int(np.count_nonzero(is_first)), np.uint64).reshape(-1, 2)
    strays, stray_words = [], []  # values whose hash another had before
    for rows, words in _words(column):
        firsts = np.flatnonzero(is_first[rows])
        distinct[codes[rows][firsts]] = words.take(firsts, axis=0)
        if not np.array_equal(expected := distinct.take(codes[rows], axis=0), words):
            differing = np.flatnonzero((expected != words).any(axis=1))
            strays.append(rows.start + differing)
            stray_words.append(words[differing])
    if strays:
        more, positions = np.unique(np.concatenate(stray_words), axis=0, return_inverse=True)
        codes[np.concatenate(strays)] = len(distinct) + positions.ravel()
        distinct = np.concatenate([distinct, more])
    return pa.array(codes), _values(distinct, column.type)


def _words(column: Any) -> Iterator[tuple[slice, Any]]:
    """For each block of rows, two numbers for each value, which are equal exactly where short values are."""
    start = 0
    for batch in filter(len, pa.table({"": column}).to_batches(blocks.ROWS)):
        values = batch.column(0)
        if values.type == pa.int64():
            words = np.zeros((len(values), 2), np.uint64)
            words[:, 1] = values.fill_null(0).to_numpy().view(np.uint64)
        else:
            views = values.cast(pa.string_view())
            words = np.frombuffer(views.buffers()[1], np.uint64, 2 * len(views), 16 * views.offset).reshape(-1, 2)
        if values.null_count:
            words = np.where(values.is_null().to_numpy(zero_copy_only=False)[:, None], _NULL, words)
        yield slice(start, start + len(values)), words
        start += len(values)


def _position_bits(size: int) -> Any:
    return np.uint64(2 ** size.bit_length() - 1)


def _hashes(column: Any) -> Any:
    """Each row's hash, with its position in the low bits. None if a text is too long."""
    hashes, high_bits = blocks.empty(len(column), np.uint64), ~_position_bits(len(column))
    for rows, words in _words(column):
        if words.view(np.int32)[:, 0].max() > _INLINE:
            return None
        mixed = (words[:, 0] * _MIXERS[0] ^ words[:, 1]) * _MIXERS[1]
        hashes[rows] = mixed & high_bits | np.arange(rows.start, rows.stop, dtype=np.uint64)
    return hashes


def _runs(ordered: Any) -> tuple[Any, Any]:
    """For each row, the number of its hash, and whether it is the first row with that hash."""
    low_bits = _position_bits(len(ordered))
    codes, is_first = blocks.empty(len(ordered), np.int32), np.zeros(len(ordered), bool)
    count, last_hash = 0, ~ordered[:1] | low_bits  # unlike the first
    for rows in blocks.blocks(len(ordered)):
        hashes, positions = ordered[rows] | low_bits, (ordered[rows] & low_bits).view(np.int64)
        is_new = np.diff(hashes, prepend=last_hash) != 0
        codes[positions] = np.cumsum(is_new, dtype=np.int32) + (count - 1)
        is_first[positions[is_new]] = True
        count, last_hash = count + int(np.count_nonzero(is_new)), hashes[-1:]
    return codes, is_first


def _values(words: Any, kind: pa.DataType) -> pa.Array:
    is_null = words[:, 0] == _NULL
    if kind == pa.int64():
        return pa.array(words[:, 1].view(np.int64), mask=is_null)
    words[is_null] = 0
    buffers = [pa.array(~is_null).buffers()[1], pa.py_buffer(words)]
    return pa.Array.from_buffers(pa.string_view(), len(words), buffers).cast(pa.large_string())
