"""The entry point: settings, and the queries that they make."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sqlte.query import Encoding, Mapping, Query, Scoring, Tuning
from sqlte.spec import parse, rules, values
from sqlte.spec.table import DEFAULT_GRID
from sqlte.sql import guards
from sqlte.sql.plan import narrowed
from sqlte.store import Store

if TYPE_CHECKING:
    from sqlte.model import Model


class Encoder:
    """Target encodings with one set of settings; docs/settings.md lists them.

    >>> encoder = Encoder(target="clicked", features=["zip", ["zip", "device"]], key="id")
    >>> "GROUP BY" in encoder.encode("analytics.events").sql("snowflake")
    True

    `data` is a table's name, `{"query": ...}`, a path, a `sqlte.File`, or a pandas, Polars or Arrow frame.
    """

    def __init__(self, target: Any = None, features: Any = None, **settings: Any) -> None:
        given = {"target": target, "features": features, **settings}
        self.spec = guards.settled(parse(given))
        self._settings: dict[str, Any] = values.plain(given)

    @classmethod
    def from_yaml(cls, path: str | os.PathLike[str], **overrides: Any) -> "Encoder":
        """Read a spec file. Settings given here win over the file's."""
        from sqlte.spec.file import SpecFile

        file = SpecFile(path)
        with file.located(overrides):
            return cls(**{name: value for name, value in file.settings.items() if name != "dbt"} | overrides)

    def to_yaml(self) -> str:
        from sqlte.spec.file import to_yaml

        return to_yaml(self._settings)

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of the settings as they were given."""
        return dict(values.plain(self._settings))

    def __repr__(self) -> str:
        return f"Encoder({', '.join(f'{name}={value!r}' for name, value in self._settings.items())})"

    def encode(self, data: Any) -> Query:
        """Every row of `data` with its encodings, each from the training rows that its holdout lets it see."""
        return Encoding(self.spec, data)

    def mapping(self, data: Any, feature: Any = None) -> Query:
        """One feature's value for each category, from all training rows: for scoring new rows, never these."""
        return Mapping(narrowed(self.spec, rules.find_feature(self.spec, feature)), data)

    def apply(self, data: Any, train: Any) -> Query:
        """The rows of `data`, scored from the training rows of `train`. With `time`, each as of its own."""
        return Scoring(self.spec, data, train)

    def tune(self, data: Any, grid: Iterable[float] = DEFAULT_GRID) -> Query:
        """The held-out loss of each feature for each m in `grid`, beside the constant prior, `auto` and WoE."""
        return Tuning(self.spec, data, values.grid(grid))

    def fit(self, data: Any, batch: str | None = None, **options: Any) -> "Model":
        """A model of a frame, a file or, with `connection`, a table, to score new rows with, to update and to store."""
        from sqlte.model import Model

        return Model.fit(self.settings, data, batch, **options)

    def store(self, name: str) -> Store:
        """A model kept in a warehouse, in one table of sums for each feature. Their names start with `name`."""
        return Store(self.settings, name)
