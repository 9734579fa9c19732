"""The search: columns, then pairs, then triples, then counts and deviations, each given what is already chosen."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations, product
from statistics import NormalDist

from sqlte.spec import values
from sqlte.suggesting import scales
from sqlte.suggesting.candidate import Candidate, Horizon, Part
from sqlte.suggesting.columns import Field
from sqlte.suggesting.fit import Fit, gains_among
from sqlte.suggesting.products import Products
from sqlte.suggesting.sample import Sample

LEAK = 0.9  # a column that gains this much alone is taken for a leak
SHORTLIST = 20  # columns that are tried in interactions
SHORTLIST_IN_TIME = 10
_BANDED = 5  # of those, numbers that are also tried in bands
_PAIRS, _TRIPLES = 12, 8  # kept at most
_EXTENSIONS = 60  # candidates in a round of triples
_CONTENDERS = 30  # candidates that are compared with each other, beyond the fit
_SETTLING = 1 / 20  # the longest window or half-life of a count, as a share of the rows' span
_SCORECARD_BINS = {5: 0, 10: 5_000}  # each with the rows that it takes
_FINE_BINS = 50  # to see a leak that a scorecard's few bins would blur, or a number's many values would thin out

# The chance that a round takes noise for a feature: while nothing is chosen, and later.
_FIRST_RISK, _LATER_RISK = 0.001, 0.05
_LEAST_EVIDENCE = 9
_HELD_OUT_VARIANCE = 1.5  # each two rows of a category predict each other, so noise gives more than an F of 1


class Search:
    """After `run`: `gains` has the chosen features in order, and `alone` each column's best form and its own gain."""

    def __init__(self, sample: Sample, most: int, horizons: list[Horizon | None], say: Callable[[str], object]) -> None:
        self.sample, self.most, self.say = sample, most, say
        self.method = sample.defaults.get("method", "mean")
        self.empty = self.fit = Fit.constant(Products(sample))
        self.levels = sample.levels()
        self.span = self._span() if sample.spec.time else 0.0
        self.horizons = horizons or self._horizons()
        self.gains: dict[Candidate, float] = {}
        self.alone: dict[Field, tuple[Candidate, float]] = {}
        self.useful: set[Field] = set()  # those whose own gain is more than chance
        self.leaks: dict[Field, float] = {}
        self.shortlist: list[Field] = []
        self.passed_over = False  # whether the shortlist is short of any
        self.tried: set[Candidate] = set()

    def run(self) -> None:
        columns = self._rank()
        if self.method == "woe":
            self._add("columns", columns, self.most)
        else:
            self._add_means(columns)
            self._add("counts and deviations", self._companions(), self.most)
        if len(self.gains) > self.most:
            self._trim()

    def _span(self) -> float:
        """From the early rows to the late ones, whatever a few stray times say."""
        times = list(self.sample.percentiles("sample_moment").values())
        return times[-1] - times[min(1, len(times) - 1)]

    def _horizons(self) -> list[Horizon | None]:
        """With a time, lengths that suit the span of the rows. None stands for all of history."""
        spec = self.sample.spec
        if not spec.time or self.method == "woe":
            return [None]
        lengths = scales.lengths(self.span, self.sample.temporal, spec.step.amount if spec.step else None)
        return [None, *product(("half_life", "window"), lengths)]

    def _rank(self) -> list[Candidate]:
        """Measure each column alone, and set leaks aside. Returns the forms of the others."""
        self.say(f"Trying each column alone, on {self.sample.rows:,} rows")
        forms: dict[Field, list[Candidate]] = {}
        probes: dict[Field, list[Candidate]] = {}
        for field in (field for field, levels in self.levels.items() if levels > 1):
            forms[field], probes[field] = self._forms(field)
        everything = [candidate for field in forms for candidate in (*forms[field], *probes[field])]
        self.empty.measure(everything)
        for field, candidates in forms.items():
            trials = {candidate: self.empty.trial(candidate) for candidate in candidates}
            best = max(trials, key=lambda candidate: trials[candidate].gain)
            self.alone[field] = best, trials[best].gain
            if trials[best].evidence > self._bar(len(forms), _LATER_RISK):
                self.useful.add(field)
        self.leaks = self._leaks(probes)
        self.alone = dict(sorted(self.alone.items(), key=lambda each: -each[1][1]))
        return [candidate for field in self.alone if field not in self.leaks for candidate in forms[field]]

    def _leaks(self, probes: dict[Field, list[Candidate]]) -> dict[Field, float]:
        """The columns that nearly determine the target, each with its gain."""
        trials = {probe: self.empty.trial(probe) for own in probes.values() for probe in own}
        gains = {probe: trial.gain for probe, trial in trials.items() if trial.evidence > _LEAST_EVIDENCE / 2}
        if self.sample.spec.time and gains:
            # Not even a copy of the target predicts the early rows, which see no label.
            seeing = gains_among(self.empty.products, list(gains), replace(next(iter(gains)), bare=True))
            gains = {probe: max(gain, seeing[probe]) for probe, gain in gains.items()}
        copies = self.sample.copies()
        best = {
            field: 1 if field in copies else max(gains.get(probe, 0) for probe in own) for field, own in probes.items()
        }
        return {field: gain for field, gain in best.items() if gain >= LEAK}

    def _forms(self, field: Field) -> tuple[list[Candidate], list[Candidate]]:
        """The ways to encode a column by itself, and those that show best whether it leaks."""
        plain = Candidate((Part(field),), self.method)
        probe = replace(plain, method="mean")
        if self.method == "mean":
            # One short memory beside the long one, for a column whose effect does not last.
            horizons = dict.fromkeys([self.horizons[0], self.horizons[len(self.horizons) // 4]])
            probes = [probe]
            if field.number and self.levels[field] > _FINE_BINS:
                percentiles = self.sample.percentiles(self.sample.name(field, as_number=True))
                probes.append(replace(probe, bins=scales.edges(percentiles, _FINE_BINS)))
            return [replace(plain, horizon=horizon) for horizon in horizons], probes
        cuts: Iterable[tuple[float, ...]] = [()]
        if field.number and self.levels[field] > 2:
            percentiles = self.sample.percentiles(self.sample.name(field, as_number=True))
            probe = replace(probe, bins=scales.edges(percentiles, _FINE_BINS))
            counts = [bins for bins, least in _SCORECARD_BINS.items() if self.sample.rows >= least]
            cuts = dict.fromkeys(scales.edges(percentiles, bins) or probe.bins for bins in counts)
        return [replace(plain, bins=bins, horizon=horizon) for bins in cuts for horizon in self.horizons], [probe]

    def _add_means(self, columns: list[Candidate]) -> None:
        self.shortlist = self._shortlisted(columns)
        recent = [Candidate((Part(field),), "mean", each) for field in self.shortlist for each in self.horizons]
        self._add("columns", [*columns, *recent], self.most)

        self.shortlist = self._shortlisted([*self.gains, *columns])
        plain, bands = [Part(field) for field in self.shortlist], self._bands()
        pairs = [*combinations(plain, 2), *product(bands, plain[: SHORTLIST // 2])]
        candidates = [
            Candidate((first,), "mean", horizon).with_part(second)
            for horizon in self._best_horizons()
            for first, second in pairs
            if first.field != second.field
        ]
        seeds = self._add("pairs", candidates, _PAIRS)
        # A second round extends what the first found, such as a pair in bands, or a triple.
        parts = [part for field in self.shortlist for part in (*plain, *bands) if part.field == field]
        for most in (_TRIPLES, _TRIPLES // 2):
            extended = dict.fromkeys(seed.with_part(part) for seed in seeds for part in parts)
            candidates = [each for each in extended if len(each.parts) <= 3 and each not in self.tried]
            seeds = self._add("triples", candidates[: _EXTENSIONS * most // _TRIPLES], most)

    def _shortlisted(self, candidates: Iterable[Candidate]) -> list[Field]:
        """The first columns of these. One that is nearly all different values has nothing to add to another."""
        fields = dict.fromkeys(field for candidate in candidates for field in candidate.fields)
        repeating = [field for field in fields if self.levels[field] <= 0.9 * self.sample.rows]
        most = SHORTLIST_IN_TIME if self.sample.spec.time else SHORTLIST
        self.passed_over = len(repeating) > most
        return repeating[:most]

    def _bands(self) -> list[Part]:
        """An interaction has few rows for each value of a number, and neighbouring values can share theirs."""
        numbers = [field for field in self.shortlist if field.number and self.levels[field] >= 10][:_BANDED]
        widths = (
            scales.band_width(self.sample.percentiles(self.sample.name(each, as_number=True))) for each in numbers
        )
        return [Part(field, width) for field, width in zip(numbers, widths, strict=True) if width]

    def _best_horizons(self) -> list[Horizon | None]:
        """The first horizon, and the three that have gained most."""
        gains: dict[Horizon | None, float] = {}
        for candidate, gain in self.gains.items():
            gains[candidate.horizon] = gains.get(candidate.horizon, 0) + gain
        gains.pop(self.horizons[0], None)
        return [self.horizons[0], *sorted(gains, key=lambda horizon: -gains[horizon])[:3]]

    def _companions(self) -> list[Candidate]:
        means = list(self.gains)
        columns = [self.alone[field][0] for field in self.shortlist]
        counts = [replace(each, method="count") for each in (*means, *columns)]
        if self.sample.spec.time:
            counts = [each for each in counts if self._settles(each.horizon)]
        return counts + [replace(each, method="std") for each in means if not self.sample.binary]

    def _settles(self, horizon: Horizon | None) -> bool:
        """Whether a count stops growing early on. Otherwise it tells the time, and new rows are unlike the old."""
        return horizon is not None and values.duration(horizon[1], horizon[0]).amount <= self.span * _SETTLING

    def _bar(self, candidates: int, risk: float) -> float:
        """The evidence that the best of so many noise features passes only at that risk."""
        z = NormalDist().inv_cdf(risk / (candidates * len(self.sample.outcomes)))
        return max(_HELD_OUT_VARIANCE * z**2, _LEAST_EVIDENCE)

    def _add(self, what: str, offered: Iterable[Candidate], most: int) -> list[Candidate]:
        """One round. Each candidate is tried against the fit, and only the best of them against each other."""
        if not (candidates := list(dict.fromkeys(offered))):
            return []
        self.say(f"Choosing {what}: {len(candidates)} to try, {len(self.gains)} chosen so far")
        self.tried.update(candidates)
        self.fit.measure(candidates)
        trials = {candidate: self.fit.trial(candidate) for candidate in candidates}
        bar = self._bar(len(candidates), _LATER_RISK)
        passing = sorted(
            (each for each in candidates if trials[each].evidence > bar), key=lambda each: -trials[each].gain
        )
        if not self.gains and not any(trials[each].evidence > self._bar(len(trials), _FIRST_RISK) for each in passing):
            return []
        most, added = min(most, self.most), list[Candidate]()
        while passing and len(added) < most:
            contenders, passing = passing[:_CONTENDERS], passing[_CONTENDERS:]
            self.fit.measure(contenders, together=True)
            added += self._pick(contenders, most - len(added), bar)
            if len(added) < most:
                self.fit.measure(passing)
                passing = [each for each in passing if self.fit.trial(each).evidence > bar]
        return added

    def _pick(self, contenders: Sequence[Candidate], most: int, bar: float) -> list[Candidate]:
        """Add the one that gains most, again and again."""
        added: list[Candidate] = []
        while len(added) < most:
            trials = {each: self.fit.trial(each) for each in contenders if self._may_add(each)}
            if not (passing := [each for each in trials if trials[each].evidence > bar]):
                break
            best = max(passing, key=lambda each: trials[each].gain)
            self.fit, self.gains[best] = self.fit.plus(best), trials[best].gain
            added.append(best)
        return added

    def _may_add(self, candidate: Candidate) -> bool:
        """A scorecard has each column once."""
        if self.method == "woe":
            return all(candidate.parts != each.parts for each in self.gains)
        return candidate not in self.gains

    def _trim(self) -> None:
        """Keep those that explain most together, so that a late round's best is not cut for an early round's worst."""
        self.say(f"Keeping the best {self.most} of {len(self.gains)} features")
        pool, best = list(self.gains), self.empty
        self.fit.measure(pool, together=True)
        for _ in range(self.most):
            best = max((best.plus(each) for each in pool if each not in best.chosen), key=lambda fit: fit.gain)
        self.fit, self.gains = self.empty, {}
        for candidate in filter(best.chosen.__contains__, pool):
            self._pick([candidate], 1, 0)
