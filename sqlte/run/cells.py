"""Adding rows up by fold and category, and what each fold may see of that."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from sqlte.run import blocks
from sqlte.run.codes import Codes

ByRow = Callable[[slice], Any]  # the values of a block of rows, or one for them all
Sums = dict[str, Any]


class Places:
    """Where each of `rows` rows stands among all pairs of a fold and a category. With no fold, all are in one."""

    def __init__(self, rows: int, key: Codes, fold: Codes | None = None) -> None:
        self.rows, self.width = rows, key.size
        self.size = self.width * (fold.size if fold else 1)
        self._keys = key.rows.to_numpy()
        self._folds = fold.rows.to_numpy() if fold else None

    def __call__(self, rows: slice) -> Any:
        if self._folds is None:
            return self._keys[rows].astype(np.intp)
        places = np.multiply(self._folds[rows], self.width, dtype=np.intp)
        places += self._keys[rows]
        return places

    def added(self, amount: ByRow) -> Any:
        """The sum of the amounts at each place."""
        sums = np.zeros(self.size)
        for rows in blocks.blocks(self.rows):
            np.add.at(sums, self(rows), amount(rows))
        return sums

    def taken(self, values: Any) -> Any:
        """For each row, the value at its place."""
        return blocks.joined(lambda rows: [values.take(self(rows), mode="wrap")], self.rows)[0]  # wrap checks least


class FoldCells:
    """The pairs of a fold and a category that hold a row, fold by fold. `visible` has each cell's sums, `whole`
    each category's and `by_fold` each fold's own. `idle` lists the rows that add nothing to n."""

    def __init__(self, places: Places, amounts: dict[str, ByRow], idle: Any) -> None:
        self.places, width = places, places.width
        n = places.added(amounts["n"])
        held = n > 0
        held[places(idle)] = True
        self._held = np.flatnonzero(held)
        bounds = np.searchsorted(self._held, np.arange(0, places.size + 1, width))
        self._of_fold = [slice(start, stop) for start, stop in pairwise(bounds.tolist())]
        self._counts = np.diff(bounds)
        self.categories = self._held - self.of_folds(np.arange(0, places.size, width))
        self.visible: Sums = {}
        self.whole: Sums = {}
        self.by_fold: Sums = {}
        for name, amount in amounts.items():
            own = (n if name == "n" else places.added(amount)).take(self._held)
            self.visible[name], self.whole[name] = self._around(own)
            self.by_fold[name] = np.array([own[cells].sum() for cells in self._of_fold])

    def _around(self, own: Any) -> tuple[Any, Any]:
        """The sum of the folds before each cell's and of those after it, so nothing is subtracted; and of all."""
        visible = np.zeros(len(own))
        for order in (self._of_fold, self._of_fold[::-1]):
            running = np.zeros(self.places.width)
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
        by_place = broader._spread(values)
        found = np.empty(self.places.size)
        for rows in blocks.blocks(self.places.rows):
            found[self.places(rows)] = by_place.take(broader.places(rows))
        return found.take(self._held)

    def by_row(self, values: list[pa.Array], compact: bool) -> list[pa.Array]:
        """Each row's value from its cell's. A `compact` column holds the cells' values and the rows' positions."""
        if not compact and len(values) == 1 and not values[0].null_count:  # then one look for each row is enough
            return [pa.array(self.places.taken(self._spread(values[0].to_numpy())))]
        positions = pa.array(self.places.taken(self._spread(np.arange(len(self._held), dtype=np.int32))))
        if compact:
            return [pa.DictionaryArray.from_arrays(positions, each, safe=False) for each in values]
        return [each.take(positions) for each in values]

    def _spread(self, values: Any) -> Any:
        spread = np.empty(self.places.size, values.dtype)
        spread[self._held] = values
        return spread
