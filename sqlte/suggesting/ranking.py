"""What a search found, in the form that the spec, the table and the report show."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, count
from typing import Any

from sqlte.encoder import Encoder
from sqlte.errors import Error, listed
from sqlte.suggesting import scorecard
from sqlte.suggesting.candidate import Candidate
from sqlte.suggesting.columns import Field
from sqlte.suggesting.search import Search

_STEM_BYTES = 40  # leaves room for bands and suffixes within PostgreSQL's 63


@dataclass(frozen=True)
class Chosen:
    """A feature. `gain` is what it adds to those before it, and `total` what they have together: both are shares of
    the squared error of a constant. `entry` is how the spec writes it."""

    title: str
    entry: Any
    gain: float
    total: float
    information_value: float | None
    bins: list[scorecard.Bin]


@dataclass(frozen=True)
class Ranked:
    """A column. `gain` is what it has alone. `reason` says why no feature uses it, and is empty if one does."""

    name: str
    reason: str
    levels: int | None = None
    gain: float | None = None
    information_value: float | None = None
    leak: bool = False


@dataclass(frozen=True)
class Ranking:
    title: str  # the input's
    target: str
    settings: dict[str, Any]  # all but the features
    scorecard: bool
    chosen: list[Chosen]
    columns: list[Ranked]
    notes: list[str]

    @property
    def leaks(self) -> list[str]:
        return [column.name for column in self.columns if column.leak]

    @property
    def verdict(self) -> str:
        if self.chosen:
            features = f"{len(self.chosen)} feature{'s' * (len(self.chosen) > 1)}"
            return f"{features} with a held-out gain of {self.chosen[-1].total:.1%}"
        leaks = f", apart from the likely leaks {listed(self.leaks)}" if self.leaks else ""
        return f"no column gains more than chance would on held-out rows{leaks}; try other columns, or more rows"


def ranking(search: Search, reasons: dict[str, str]) -> Ranking:
    """`reasons` says why each column that was no candidate was none."""
    sample, is_scorecard = search.sample, search.method == "woe"
    settings = dict(sample.defaults)
    if all(candidate.method != search.method for candidate in search.gains):
        settings = {name: value for name, value in settings.items() if name not in ("smoothing", "prior")}

    forms = {field: form for field, (form, _) in search.alone.items()} if is_scorecard else {}
    forms |= {candidate.fields[0]: candidate for candidate in search.gains if is_scorecard}
    if is_scorecard:
        search.say("Reading the bins")
    information = {field: scorecard.information_value(sample, form) for field, form in forms.items()}

    entries = _entries(search.gains, settings, sample.binding.source.columns)
    chosen = []
    for (candidate, gain), entry, total in zip(
        search.gains.items(), entries, accumulate(search.gains.values()), strict=True
    ):
        bins = scorecard.bins(sample, candidate) if is_scorecard else []
        chosen.append(Chosen(str(candidate), entry, gain, total, information.get(candidate.fields[0]), bins))

    columns = [
        Ranked(
            field.name,
            _reason(search, field),
            search.levels[field],
            gain,
            information.get(field),
            field in search.leaks,
        )
        for field, (_, gain) in search.alone.items()
    ]
    columns += [Ranked(field.name, "has one value", 1) for field in sample.fields if field not in search.alone]
    columns += [Ranked(name, reason) for name, reason in reasons.items()]
    target = sample.spec.target
    title = sample.binding.source.title
    return Ranking(title, target.expr or target.name, settings, is_scorecard, chosen, columns, _notes(search))


def _entries(candidates: Iterable[Candidate], settings: dict[str, Any], columns: list[str]) -> list[Any]:
    """Each in its shortest form. It is given a name only where its own would be too long, or taken."""
    taken, entries = {name.lower() for name in columns}, []
    for candidate in candidates:
        entry = candidate.entry(settings, lambda part: part.field.column)
        stem = "_".join(field.column.name for field in candidate.fields)
        short = stem.encode()[:_STEM_BYTES].decode(errors="ignore")
        others = ({"name": f"{short}_{candidate.method}_{number}"} for number in count(1))
        for name in chain([{}] if short == stem else [], others):
            outputs = _outputs(entry | name, settings)
            if outputs and taken.isdisjoint(outputs):
                break
        taken.update(outputs)
        entries.append(entry | name if len(entry | name) > 1 else entry["columns"])
    return entries


def _outputs(entry: dict[str, Any], settings: dict[str, Any]) -> list[str]:
    """In lower case; none if one collides with a column that the settings name."""
    general = {name: value for name, value in settings.items() if name not in ("smoothing", "prior")}
    try:
        return [name.lower() for name in Encoder(features=[entry], **general).spec.outputs()]
    except Error:
        if "name" in entry:
            raise
        return []


def _reason(search: Search, field: Field) -> str:
    if any(field in candidate.fields for candidate in search.gains):
        return ""
    if field in search.leaks:
        return f"likely leak: alone it gains {search.leaks[field]:.0%}"
    if field not in search.useful:
        return "gains no more than chance"
    return "max_features was reached" if len(search.gains) >= search.most else "adds too little to what was chosen"


def _notes(search: Search) -> list[str]:
    sample = search.sample
    if sample.rows == sample.training_rows:
        notes = [f"Chosen on {sample.rows:,} training rows."]
    else:
        part = f"the latest {sample.rows:,}" if sample.spec.time else f"a sample of {sample.rows:,}"
        notes = [f"Chosen on {part} of {sample.training_rows:,} training rows."]
    if search.passed_over:
        notes.append(f"Interactions were tried among the best {len(search.shortlist)} of {len(search.alone)} columns.")
    if search.leaks:
        names = listed((field.name for field in search.leaks), len(search.leaks))
        notes.append(f"Left out as likely leaks, since each nearly determines the target: {names}.")
    return notes
