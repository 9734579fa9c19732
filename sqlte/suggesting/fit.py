"""A least-squares fit of the target on held-out values, grown one candidate at a time from sums of products."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from operator import mul
from typing import NamedTuple

from sqlte.suggesting.candidate import Candidate
from sqlte.suggesting.products import Factor, Product, Products

_ROUNDING = 1e-9  # the share of a term's sum of squares that may be left when other terms explain all of it
_DIGITS = 10  # of a gain, so that rounding error breaks no tie
_TINY = 1e-20  # a term's mean square, when it holds nothing but rounding error


class Axis(NamedTuple):
    """A term, made orthogonal to those before it: one row of a Cholesky factor."""

    term: Product
    coordinates: list[float]
    length: float
    outcome: float  # the outcome's coordinate on it


class Trial(NamedTuple):
    """`gain` is a share of a constant's squared error. `evidence` is an F statistic: about 1 for noise."""

    gain: float
    evidence: float


@dataclass(frozen=True)
class Fit:
    """One fit for each outcome, on the same candidates."""

    products: Products
    chosen: tuple[Candidate, ...]
    axes: tuple[tuple[Axis, ...], ...]

    @classmethod
    def constant(cls, products: Products) -> "Fit":
        outcomes = [_outcome(position) for position in range(len(products.sample.outcomes))]
        products.measure(product for y in outcomes for product in (y, y + y))
        length = math.sqrt(products[()])
        return cls(products, (), tuple((Axis((), [], length, products[y] / length),) for y in outcomes))

    def terms(self, candidate: Candidate, position: int) -> list[Product]:
        """A count or a deviation also says how far to trust the mean beside it, hence their product."""
        own = (self.products.factor(candidate, position),)
        mean = replace(candidate, method="mean")
        if candidate.method in ("count", "std") and mean in self.chosen:
            return [own, (*own, self.products.factor(mean, position))]
        return [own]

    def measure(self, candidates: Sequence[Candidate], together: bool = False) -> None:
        """Fetch what it takes to try each candidate or, with `together`, to add several."""
        spreads = [
            pair
            for candidate in candidates
            for position in range(len(self.axes))
            for pair in combinations_with_replacement(self._spread_terms(candidate, position), 2)
        ]
        self.products.measure(self._needed(candidates, together), spreads)

    def _needed(self, candidates: Sequence[Candidate], together: bool) -> Iterator[Product]:
        for position, axes in enumerate(self.axes):
            y, others = _outcome(position), [axis.term for axis in axes]
            yield from others  # first, so that queries are split between the candidates
            for candidate in candidates:
                terms = self.terms(candidate, position)
                yield from (term + other for term in terms for other in (y, *others, *terms))
                others += terms * together

    @property
    def _total(self) -> float:
        """The squared error of a constant."""
        outcomes = enumerate(self.products.sample.outcomes)
        return sum(self.products[_outcome(position) * 2] + outcome.within for position, outcome in outcomes) or 1

    @property
    def gain(self) -> float:
        return round(sum(axis.outcome**2 for axes in self.axes for axis in axes[1:]) / self._total, _DIGITS)

    def trial(self, candidate: Candidate) -> Trial:
        gained, evidence = 0.0, 0.0
        for position, (before, after) in enumerate(zip(self.axes, self.plus(candidate).axes, strict=True)):
            y, added = _outcome(position), after[len(before) :]
            # A held-out value that falls as the target rises reflects the row's own fold, and says nothing of new rows.
            if not added or (candidate.method in ("mean", "woe") and added[0].outcome < 0):
                continue
            explained = sum(axis.outcome**2 for axis in added)
            left = max(self.products[y + y] - sum(axis.outcome**2 for axis in before), _ROUNDING * self.products[y + y])
            gained += explained
            if explained:
                rows = self.products.sample.rows / self._unevenness(candidate, position)
                evidence = max(evidence, rows * explained / left - 2 * (len(added) - 1))
        return Trial(round(gained / self._total, _DIGITS), evidence)

    def _spread_terms(self, candidate: Candidate, position: int) -> list[Product]:
        y = _outcome(position)
        return [(self.products.factor(candidate, position), *y), y, ()]

    def _unevenness(self, candidate: Candidate, position: int) -> float:
        """By how much F overstates the evidence, where it comes from a few rare, heavy or related rows.

        That is the sandwich variance of the covariance, over what independent normal rows would give."""
        sums, x, y = self.products, (self.products.factor(candidate, position),), _outcome(position)
        mean = sums[x] / sums[()]
        covariance = sums[x + y] - mean * sums[y]
        terms = zip((1, -mean, -covariance / sums[()]), self._spread_terms(candidate, position), strict=True)
        variance = sum(
            a * b * sums.by_unit(first, second) * (1 if first == second else 2)
            for (a, first), (b, second) in combinations_with_replacement(terms, 2)
        )
        normal = (sums[x + x] - mean * sums[x]) * sums[y + y] + covariance**2
        return max(1.0, sums.sample.rows * variance / normal) if normal > 0 else 1.0

    def plus(self, candidate: Candidate) -> "Fit":
        grown = []
        for position, axes in enumerate(self.axes):
            for term in self.terms(candidate, position):
                axes = self._extended(axes, term, _outcome(position))
            grown.append(axes)
        return Fit(self.products, (*self.chosen, candidate), tuple(grown))

    def _extended(self, axes: tuple[Axis, ...], term: Product, y: Product) -> tuple[Axis, ...]:
        sums = self.products
        coordinates: list[float] = []
        for axis in axes:
            coordinates.append((sums[term + axis.term] - _dot(coordinates, axis.coordinates)) / axis.length)
        squares = sums[term + term] - _dot(coordinates, coordinates)
        if squares <= max(_ROUNDING * sums[term + term], _TINY * sums[()]):
            return axes
        length = math.sqrt(squares)
        outcome = (sums[term + y] - _dot(coordinates, [axis.outcome for axis in axes])) / length
        return (*axes, Axis(term, coordinates, length, outcome))


def gains_among(products: Products, candidates: Sequence[Candidate], valued: Candidate) -> dict[Candidate, float]:
    """Each candidate's own gain, over only the rows where `valued` has a value."""
    rows, outcomes = (products.valued(valued),), products.sample.outcomes
    pairs = {
        each: [((products.factor(each, position),), _outcome(position)) for position in range(len(outcomes))]
        for each in candidates
    }
    products.measure(rows + term for own in pairs.values() for x, y in own for term in ((), y, y + y, x, x + x, x + y))

    def spread(first: Product, second: Product) -> float:
        return products[rows + first + second] - products[rows + first] * products[rows + second] / products[rows]

    def gain(own: Sequence[tuple[Product, Product]]) -> float:
        if not products[rows]:
            return 0
        total = (
            sum(spread(y, y) for _, y in own) + sum(each.within for each in outcomes) * products[rows] / products[()]
        )
        varying = [(x, y) for x, y in own if all(spread(a, a) > _ROUNDING * products[rows + a + a] for a in (x, y))]
        return round(sum(max(spread(x, y), 0) ** 2 / spread(x, x) / total for x, y in varying), _DIGITS)

    return {candidate: gain(own) for candidate, own in pairs.items()}


def _outcome(position: int) -> Product:
    return (Factor("outcome", position),)


def _dot(first: Sequence[float], second: Sequence[float]) -> float:
    return float(sum(map(mul, first, second)))
