"""Sums over stretches of an array, in which nothing outside a stretch can disturb its sum."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Positions = NDArray[np.int64]

_CHUNK = 32


def running(values: Floats, starts: Flags) -> Floats:
    """The sum of each value and those before it, back to the last start. Only additions are used.

    The array is cut into chunks, which all advance one value at a time. The same, over the chunks' own sums, gives
    what each has to take over from those before it.
    """
    size = len(values)
    chunks = -(-size // _CHUNK)
    padding = (0, chunks * _CHUNK - size)
    sums = np.pad(values, padding).reshape(chunks, _CHUNK).T.copy()
    unbroken = np.pad(~starts, padding).reshape(chunks, _CHUNK).T.copy()
    for step in range(1, _CHUNK):
        sums[step] += sums[step - 1] * unbroken[step]
        unbroken[step] &= unbroken[step - 1]
    if chunks > 1:
        sums[:, 1:] += running(sums[-1], ~unbroken[-1])[:-1] * unbroken[:, 1:]
    return sums.T.ravel()[:size]


def is_exact(values: Floats) -> bool:
    """Whether every sum of these values is a whole number that a double holds, so that subtracting loses nothing."""
    return bool(np.abs(values).sum() < 2**53 and np.array_equal(values, np.floor(values)))


class Stretches:
    """For each asker, the values from `first` up to `last`. `middle` cuts them where a segment starts; those from
    there on lie in one segment, and so do those before, which reach to that segment's end."""

    def __init__(self, starts: Flags, first: Positions, middle: Positions, last: Positions) -> None:
        self.starts, self.first, self.middle, self.last = starts, first, middle, last

    @cached_property
    def _ends(self) -> Flags:
        return np.append(self.starts[1:], True)

    def sums(self, values: Floats, carried: Floats) -> Floats:
        """`carried` stands for the values before the middle."""
        total = np.append(0.0, running(values, self.starts))[self.last] * (self.last > self.middle)
        if (earlier := self.first < self.middle).any():
            total += np.append(running(carried[::-1], self._ends[::-1])[::-1], 0.0)[self.first] * earlier
        return total
