"""The methods, over the rows that are visible at the moment."""

import math
from collections.abc import Hashable

from sqlte.reference.rows import Path, Sums
from sqlte.spec import Feature

Group = tuple[float, float, float]  # a weight, a mean, and the sum of squares about that mean

Cells = list[tuple[Path, Sums]]
_NOTHING = (0, 0, 0)
_PLACES = 2**200  # quotients of sums are kept as whole numbers of this fraction


def blend(n: float, mean: float, m: float, prior: float) -> float:
    trust = n / (n + m)
    return trust * mean + (1 - trust) * prior


class Visible:
    """The sums of the visible rows, for each level of a feature.

    `now` is the time of whoever looks or arrives, and `coverage` the share of the training rows that is visible.
    """

    def __init__(self, feature: Feature, scale: int) -> None:
        self.scale, self.unit = scale, scale * scale
        self.levels: list[dict[Hashable, Sums]] = [{} for _ in feature.levels]
        self.n = self.s = self.squares = 0
        self.now: float | None = None
        self.coverage = 1.0
        # Once `automatic` is asked for: the categories that changed, with the sums that the next two hold for them.
        self._changed: dict[Hashable, Sums] | None = None
        self._explained = self._squared_sizes = 0

    def add_all(self, cells: Cells, sign: int = 1) -> None:
        for depth, level in enumerate(self.levels):
            is_own = level is self.levels[-1]
            for path, (n, s, squares) in cells:
                old = level.pop(category := path[depth], _NOTHING)
                if size := old[0] + sign * n:
                    level[category] = size, old[1] + sign * s, old[2] + sign * squares
                if is_own and self._changed is not None:
                    self._changed.setdefault(category, old)
        for _, (n, s, squares) in cells:
            self.n += sign * n
            self.s += sign * s
            self.squares += sign * squares

    def summarised(self, sums: Sums) -> Group:
        n, s, squares = sums
        return n / self.unit, s / n, (squares * n - s * s * self.scale) / (n * self.unit * self.scale)

    def group(self, depth: int, category: Hashable) -> Group | None:
        sums = self.levels[depth].get(category)
        return self.summarised(sums) if sums else None

    def size(self, path: Path) -> float:
        return (self.group(-1, path[-1]) or (0.0,))[0]

    def prior(self, feature: Feature) -> float | None:
        return feature.prior if feature.prior is not None or not self.n else self.s / self.n

    def value(self, feature: Feature, path: Path) -> float | None:
        found: float | None = getattr(self, feature.method)(feature, path)
        return found

    def mean(self, feature: Feature, path: Path) -> float | None:
        value = self.prior(feature)
        m = self.automatic if feature.smoothing == "auto" else feature.smoothing or 0
        for depth, category in enumerate(path):
            if value is not None and (group := self.group(depth, category)):
                value = blend(group[0], group[1], m, value)
        return value

    def woe(self, feature: Feature, path: Path) -> float:
        return math.log(math.prod(self.shares(feature, path), start=1.0)) if path[-1] in self.levels[-1] else 0.0

    def count(self, feature: Feature, path: Path) -> float:
        return self.size(path) / self.coverage if self.coverage else 0.0

    def std(self, feature: Feature, path: Path) -> float | None:
        if not self.n:
            return None
        total, _, squares = self.summarised((self.n, self.s, self.squares))
        variance = squares / total
        if group := self.group(-1, path[-1]):
            variance = blend(group[0], group[2] / group[0], float(feature.smoothing or 0), variance)
        return math.sqrt(variance)

    def shares(self, feature: Feature, path: Path) -> tuple[float, float]:
        """The category's share of the positives, and the inverse of its share of the negatives."""
        (n, s, _), a, unit = self.levels[-1][path[-1]], float(feature.smoothing or 0), self.unit
        padding = a * len(self.levels[-1])
        return (s / unit + a) / (self.s / unit + padding), ((self.n - self.s) / unit + padding) / ((n - s) / unit + a)

    @property
    def automatic(self) -> float:
        """The variance-components estimate of m."""
        groups, total, unit = self.levels[-1], self.n, self.unit
        if self._changed is None:
            self._changed = dict.fromkeys(groups, _NOTHING)
        while self._changed:
            category, old = self._changed.popitem()
            for sign, (n, s, _) in ((-1, old), (1, groups.get(category, _NOTHING))):
                self._explained += sign * (s * s * _PLACES // n) if n else 0
                self._squared_sizes += sign * n * n
        if len(groups) < 2 or total <= len(groups) * unit * (1 + 1e-12):
            return math.inf
        within = (self.squares * _PLACES - self._explained * self.scale) / (_PLACES * unit * self.scale)
        between = (self._explained * total - self.s * self.s * _PLACES) / (_PLACES * unit * total)
        noise = within / ((total - len(groups) * unit) / unit)
        effective = (total * total - self._squared_sizes) / (total * unit)
        signal = (between - (len(groups) - 1) * noise) / effective
        return noise / signal if signal > 0 else math.inf


class Fading(Visible):
    """Under a half-life each category's weight fades, while the prior's does not. Rows must arrive in time order."""

    def __init__(self, feature: Feature, scale: int) -> None:
        super().__init__(feature, scale)
        assert feature.half_life
        self.half_life = feature.half_life.amount
        self.groups: list[dict[Hashable, tuple[float, Group]]] = [{} for _ in feature.levels]  # as of a time

    def add_all(self, cells: Cells, sign: int = 1) -> None:
        assert self.now is not None
        super().add_all(cells, sign)
        for path, sums in cells:
            for depth, category in enumerate(path):
                n, mean, squares = self.summarised(sums)
                old_n, old_mean, old_squares = self.group(depth, category) or (0.0, mean, 0.0)
                share, gap = old_n / (old_n + n), old_mean - mean
                merged = old_n + n, mean + share * gap, old_squares + squares + share * n * gap * gap
                self.groups[depth][category] = self.now, merged

    def group(self, depth: int, category: Hashable) -> Group | None:
        if self.now is None or category not in self.groups[depth]:
            return None
        then, (n, mean, squares) = self.groups[depth][category]
        left = 0.5 ** ((self.now - then) / self.half_life)
        return (n * left, mean, squares * left) if n * left else None


def information_value(feature: Feature, visible: Visible) -> float:
    shares = [visible.shares(feature, (category,)) for category in visible.levels[-1]]
    return math.fsum((positive - 1 / inverse) * math.log(positive * inverse) for positive, inverse in shares)
