"""NumPy on long arrays: a block at a time, so that intermediate values stay in the processor's cache."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

ROWS = 65_536


def blocks(size: int) -> list[slice]:
    return [slice(start, min(start + ROWS, size)) for start in range(0, size, ROWS)]


def empty(size: int, kind: Any) -> Any:
    """From Arrow's pool, which uses memory again. NumPy asks the system each time, which costs more than filling it."""
    return np.frombuffer(pa.allocate_buffer(size * np.dtype(kind).itemsize), kind)


def joined(work: Callable[[slice], Sequence[Any]], size: int) -> list[Any]:
    """New arrays of what `work` gives for all rows, asked of it a block at a time and on all cores."""
    if size <= ROWS:
        return [np.array(each) for each in work(slice(None))]
    results = [empty(size, each.dtype) for each in work(slice(0, 1))]

    def fill(share: list[slice]) -> None:
        for rows in share:
            for result, values in zip(results, work(rows), strict=True):
                result[rows] = values

    all_blocks = blocks(size)
    length = max(-(-len(all_blocks) // pa.cpu_count()), 4)
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(fill, [all_blocks[start : start + length] for start in range(0, len(all_blocks), length)]))
    return results
