"""The checked form of the settings."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from sqlte.spec.table import METHODS

Label = str | int | float | bool


@dataclass(frozen=True)
class Column:
    """A column of the input or, with `expr`, a SQL expression over its columns. `bins` makes categories of a number."""

    name: str
    expr: str | None = None
    place: str = field(default="", compare=False)
    bins: tuple[float, ...] = ()


@dataclass(frozen=True)
class Duration:
    """`temporal` says whether `amount` is in microseconds or a plain number; None if either fits."""

    amount: float
    temporal: bool | None
    text: str = field(compare=False)  # as it was written


@dataclass(frozen=True)
class Instant:
    """A time: `amount` as for a duration, or `expr`, or with neither the time at which the query runs."""

    amount: float | None
    temporal: bool | None
    text: str = field(compare=False)
    expr: Column | None = None


@dataclass(frozen=True)
class Feature:
    """One method with one window or half-life. An entry of `features` that holds lists gives several."""

    name: str
    columns: tuple[Column, ...]
    parents: tuple[Column, ...]
    method: str
    smoothing: float | Literal["auto"] | None
    prior: float | None
    place: str
    window: Duration | None = None
    half_life: Duration | None = None
    group: str = ""  # features of one group share a table of sums, which goes by this name

    @property
    def key(self) -> tuple[Column, ...]:
        """The columns whose values together are a category."""
        return self.columns + self.parents

    @property
    def levels(self) -> list[tuple[Column, ...]]:
        """The keys from the broadest parent down to the feature's own."""
        return [self.parents[-depth:] for depth in range(1, len(self.parents) + 1)] + [self.key]


@dataclass(frozen=True)
class Spec:
    """`temporal` says whether the durations and `as_of` are microseconds or plain numbers; None if either fits."""

    target: Column
    features: tuple[Feature, ...]
    positive: Label | None
    classes: tuple[Label, ...]
    weight: Column | None
    trials: Column | None
    train_where: Column | None
    holdout: str
    fold: Column | None
    key: Column | None
    key_type: str
    folds: int
    seed: int
    time: Column | None
    known_at: Column | None
    delay: Duration | None
    step: Duration | None
    as_of: Instant | None
    temporal: bool | None
    label_chooses: bool = False  # whether train_where, weight or trials reads what the target does

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.classes or (() if self.positive is None else (self.positive,))

    @cached_property
    def categories(self) -> list[Column]:
        """Every column that a feature uses, once."""
        return list(dict.fromkeys(column for feature in self.features for column in feature.key))

    @cached_property
    def groups(self) -> dict[str, list[Feature]]:
        """The features that share each table of sums, by its name."""
        groups: dict[str, list[Feature]] = {}
        for feature in self.features:
            groups.setdefault(feature.group, []).append(feature)
        return groups

    @property
    def forgets(self) -> bool:
        """Whether a feature has a window or a half-life."""
        return any(feature.window or feature.half_life for feature in self.features)

    def outputs(self, feature: Feature | None = None) -> list[str]:
        """The names of the columns that one feature adds, or that all do."""
        if feature is None:
            return [name for each in self.features for name in self.outputs(each)]
        if self.classes and METHODS[feature.method].reads_target:
            return [f"{feature.name}_{label_text(label)}" for label in self.classes]
        return [feature.name]


def label_text(label: Label) -> str:
    return str(label).lower() if isinstance(label, bool) else str(label)
