"""Adding rows up by fold and category, and what each fold may see of that."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from sqlte.run.arrays import blocks
from sqlte.run.arrays.codes import Codes

ByRow = Callable[[slice], Any]  # the values of a block of rows, or one for them all
Sums = dict[str, Any]

_FEW_PLACES = 100_000  # past which most are empty, and it pays to leave those out


class Places:
    """Where each row stands among all pairs of a fold and a category. With no fold, all are in one."""

    def __init__(self, key: Codes, fold: Codes | None = None) -> None:
        self.rows, self.width = len(key.rows), key.size
        self.size = self.width * (fold.size if fold else 1)
        self._keys = key.rows.to_numpy()
        self._folds = fold.rows.to_numpy() if fold else None

    def __call__(self, rows: slice) -> Any:
        if self._folds is None:
            return self._keys[rows].astype(np.intp)
        places = np.multiply(self._folds[rows], self.width, dtype=np.intp)
        places += self._keys[rows]
        return places

    def compacted(self) -> tuple["Places", Any]:
        """The rows' positions among the places that hold one, and those places."""
        if self.size <= min(_FEW_PLACES, 10 * self.rows):
            return self, np.arange(self.size)
        is_held = np.zeros(self.size, bool)
        for rows in blocks.blocks(self.rows):
            is_held[self(rows)] = True
        held, positions = np.flatnonzero(is_held), blocks.empty(self.size, np.int32)
        positions[held] = np.arange(len(held), dtype=np.int32)
        return Places(Codes(pa.array(self.taken(positions)), len(held))), held

    def added(self, amount: ByRow, adding: int) -> Any:
        """The sum at each place of the amounts of the first `adding` rows."""
        sums = np.zeros(self.size)
        for rows in blocks.blocks(adding):
            np.add.at(sums, self(rows), amount(rows))
        return sums

    def taken(self, values: Any) -> Any:
        """For each row, the value at its place."""
        return blocks.joined(lambda rows: [values.take(self(rows), mode="wrap")], self.rows)[0]  # wrap checks least


@dataclass
class Amounts:
    """What each of the first `rows` rows adds to each sum. Any later row adds nothing."""

    rows: int
    of_sum: Mapping[str, ByRow]


class FoldCells:
    """Pairs of a fold and a category, fold by fold: at least those that hold a row. `visible` has each cell's sums,
    `whole` each category's, and `by_fold` each fold's own."""

    def __init__(self, key: Codes, fold: Codes, amounts: Amounts, sums: list[str]) -> None:
        self.width, starts = key.size, np.arange(fold.size + 1) * key.size
        self.places, held = Places(key, fold).compacted()
        bounds = np.searchsorted(held, starts)
        self._of_fold = [slice(start, stop) for start, stop in pairwise(bounds.tolist())]
        self._counts = np.diff(bounds)
        self.categories = held - self.of_folds(starts[:-1])
        self.visible: Sums = {}
        self.whole: Sums = {}
        self.by_fold: Sums = {}
        for name in dict.fromkeys(sums):
            own = self.places.added(amounts.of_sum[name], amounts.rows)
            self.visible[name], self.whole[name] = self._around(own)
            self.by_fold[name] = np.array([own[cells].sum() for cells in self._of_fold])

    def _around(self, own: Any) -> tuple[Any, Any]:
        """The sum of the folds before each cell's and of those after it, so nothing is subtracted; and of all."""
        visible = np.zeros(len(own))
        for order in (self._of_fold, self._of_fold[::-1]):
            running = np.zeros(self.width)
            for cells in order:
                if cells.start < cells.stop:
                    so_far = running.take(self.categories[cells])
                    visible[cells] += so_far
                    running[self.categories[cells]] = so_far + own[cells]
        return visible, running

    def overall(self, name: str) -> Any:
        """For each fold, the sum of all rows of the others."""
        own = self.by_fold[name]
        return np.where(np.eye(len(own), dtype=bool), 0.0, own).sum(axis=1)

    def seen_by_each_fold(self) -> Iterator[Sums]:
        """The visible sums of every category."""
        for cells in self._of_fold:
            seen = {name: whole.copy() for name, whole in self.whole.items()}
            for name, sums in seen.items():
                sums[self.categories[cells]] = self.visible[name][cells]
            yield seen

    def of_folds(self, values: Any) -> Any:
        """For each cell, the value of its fold."""
        return np.repeat(values, self._counts)

    def of(self, broader: "FoldCells", values: Any) -> Any:
        """For each cell, the value of the cell of broader categories that it lies in."""
        found = np.zeros(self.places.size)
        for rows in blocks.blocks(self.places.rows):
            found[self.places(rows)] = values.take(broader.places(rows))
        return found

    def by_row(self, values: list[pa.Array], compact: bool) -> list[pa.Array]:
        """Each row's value from its cell's. A `compact` column holds the cells' values and the rows' positions."""
        if not compact and not any(each.null_count for each in values):
            return [pa.array(self.places.taken(each.to_numpy())) for each in values]
        positions = pa.array(blocks.joined(lambda rows: [self.places(rows).astype(np.int32)], self.places.rows)[0])
        if compact:
            return [pa.DictionaryArray.from_arrays(positions, each, safe=False) for each in values]
        return [each.take(positions) for each in values]
