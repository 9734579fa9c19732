"""Sums of products of held-out values: all that a linear fit needs, and all that leaves the database."""

from collections.abc import Iterable, Sequence
from itertools import chain, starmap
from typing import NamedTuple

from sqlte.errors import Error
from sqlte.suggesting.candidate import Candidate
from sqlte.suggesting.sample import Sample

_SUMS = 1_500  # in one query; PostgreSQL takes 1,664 columns
_FEATURES = 64  # in one query
_OUTPUTS = 500


class Factor(NamedTuple):
    """A number that each row has. `kind` is a method, "outcome", "weight" or "valued"; `position` is the outcome's."""

    kind: str
    position: int = 0
    column: str = ""


Product = tuple[Factor, ...]
# One product, summed over rows; or two, each summed over a key's rows, then multiplied, and summed over keys.
_Sum = tuple[Product, ...]


class Products:
    """Every sum weighs a row by its weight, and must be measured before it is read."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._weight: Product = (Factor("weight"),) if sample.amounts else ()
        self._sums: dict[_Sum, float] = {((),): sample.weight}
        self._owners: dict[Factor, Candidate] = {}

    def factor(self, candidate: Candidate, position: int) -> Factor:
        factor = Factor(candidate.method, position, self.sample.output(candidate, position))
        self._owners[factor] = candidate
        return factor

    def valued(self, candidate: Candidate) -> Factor:
        """1 in the rows where the candidate has a value, and otherwise 0."""
        factor = Factor("valued", 0, self.sample.output(candidate))
        self._owners[factor] = candidate
        return factor

    def __getitem__(self, product: Product) -> float:
        return self._sums[_by_row(product)]

    def by_unit(self, first: Product, second: Product) -> float:
        """The sum of (Σ first)(Σ second) over whatever is held out whole: a key's rows, or else each row."""
        return self._sums[self._by_unit(first, second)]

    def _by_unit(self, first: Product, second: Product) -> _Sum:
        return _by_row(first) + _by_row(second) if self.sample.grouped else _by_row(first + second + self._weight)

    def measure(self, products: Iterable[Product], by_unit: Iterable[tuple[Product, Product]] = ()) -> None:
        wanted = dict.fromkeys(chain(map(_by_row, products), starmap(self._by_unit, by_unit)))
        for size in (1, 2):
            if missing := [each for each in wanted if len(each) == size and each not in self._sums]:
                self._measure(missing)

    def _measure(self, sums: Sequence[_Sum]) -> None:
        factors = list(dict.fromkeys(chain(self._weight, *chain(*sums))))
        candidates = list(dict.fromkeys(self._owners[factor] for factor in factors if factor.column))
        fits = len(sums) <= _SUMS and len(candidates) <= min(_FEATURES, _OUTPUTS // len(self.sample.outcomes))
        try:
            sql = fits and self._query(sums, factors, candidates)
        except Error:  # some engines take only a few features in one query
            if len(sums) == 1:
                raise
            sql = False
        if sql:
            self._sums.update(zip(sums, map(float, self.sample.fetch(sql)[0]), strict=True))
        else:
            for half in self._halves(sums, candidates):
                self._measure(half)

    def _query(self, sums: Sequence[_Sum], factors: list[Factor], candidates: list[Candidate]) -> str:
        places = {factor: place for place, factor in enumerate(factors)}
        products = {product: place for place, product in enumerate(dict.fromkeys(chain(*sums)))}
        return self.sample.query(
            "products",
            **self.sample.encoded(candidates),
            factors=[factor._asdict() for factor in factors],
            products=[[places[factor] for factor in (*self._weight, *product)] for product in products],
            pairs=[[products[product] for product in each] for each in sums if len(each) == 2],
            centres=[outcome.centre for outcome in self.sample.outcomes],
            scales=[outcome.scale for outcome in self.sample.outcomes],
        )

    def _halves(self, sums: Sequence[_Sum], candidates: Sequence[Candidate]) -> tuple[list[_Sum], list[_Sum]]:
        """Split so that each half needs few candidates: by a sum's last candidate, or else by its first."""
        places = {candidate: place for place, candidate in enumerate(candidates)}
        needs = [[places[self._owners[factor]] for factor in chain(*each) if factor.column] or [0] for each in sums]
        by = max((max, min), key=lambda pick: len(set(map(pick, needs))))
        ordered = [each for _, each in sorted(zip(map(by, needs), sums, strict=True))]
        return ordered[: len(ordered) // 2], ordered[len(ordered) // 2 :]


def _by_row(product: Product) -> _Sum:
    return (tuple(sorted(product)),)
