"""What the settings read from each row, fetched to the client."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

from sqlte import reference
from sqlte.parity import raw
from sqlte.run.binding import Binding
from sqlte.spec import Column, Spec
from sqlte.sql import plan

Data = dict[str, list[Any]]


class Rows:
    """`data` holds each setting's values under a plain name, and `spec` is the settings over those names.

    `settings` has the user's own column for each name. With `with_raw`, `raw` holds the input's own columns for the
    settings that are `involved`: those that read a column of the target.
    """

    def __init__(self, binding: Binding, with_raw: bool = False) -> None:
        self.binding = binding
        source, spec = binding.source, binding.spec
        categories = {f"c{position}": column for position, column in enumerate(spec.categories)}
        self.settings = plan.used(spec, "encode") | categories
        self._sql = {
            name: binding.categories[column] if name in categories else self._role(name)
            for name, column in self.settings.items()
        }
        self.spec = self.spec_over(
            {
                name: Column(name, name if name == "train_where" else None, column.place, column.bins)
                for name, column in self.settings.items()
            }
        )
        if labels := binding.labels:  # the target is fetched as its label's position
            positions: dict[str, Any] = (
                {"classes": tuple(range(1, len(labels) + 1))} if spec.classes else {"positive": 1}
            )
            self.spec = replace(self.spec, **positions)
        self.target_columns = raw.names(source, spec.target) if with_raw else []
        self.involved = [
            name for name, column in self.settings.items() if {*raw.names(source, column)} & {*self.target_columns}
        ]
        raw_sql = raw.readings(binding, [self.settings[name] for name in self.involved])
        order = f" ORDER BY {source.row}" if source.row else ""
        self.data, columns = self.fetch(
            f"SELECT {self.selected(list(raw_sql.values()))} FROM {source.relation} AS t{order}"
        )
        self.raw = dict(zip(raw_sql, columns, strict=True))

    def __len__(self) -> int:
        return len(self.data["target"])

    @cached_property
    def training(self) -> list[bool]:
        return list(map(bool, reference.Contributions(self.spec, self.data, None).rows))

    @cached_property
    def folds(self) -> list[int | None]:
        return reference.folds(self.spec, self.data)

    @cached_property
    def times(self) -> tuple[list[Any], list[Any]]:
        return reference.times(self.spec, self.data)

    def held_out(self) -> dict[str, list[float | None]]:
        """The reference's encodings. It is handed the folds, which take long to hash."""
        if self.spec.holdout != "kfold":
            return reference.encode(self.spec, self.data)
        return reference.encode(replace(self.spec, fold=Column("fold")), self.data | {"fold": self.folds})

    def spec_over(self, columns: dict[str, Column]) -> Spec:
        """The user's settings, with another column for each of `settings`."""
        spec = self.binding.spec
        roles: dict[str, Any] = {name: column for name, column in columns.items() if name in plan.ROLES}
        renamed = {self.settings[name]: column for name, column in columns.items() if name not in roles}
        features = [
            replace(
                each,
                columns=tuple(map(renamed.__getitem__, each.columns)),
                parents=tuple(map(renamed.__getitem__, each.parents)),
            )
            for each in spec.features
        ]
        return replace(spec, features=tuple(features), **roles)

    def selected(self, others: list[str]) -> str:
        """A SELECT list of the settings' values, and then these."""
        return ", ".join(f"{sql} AS sqlte_{i}" for i, sql in enumerate([*self._sql.values(), *others]))

    def fetch(self, sql: str) -> tuple[Data, list[list[Any]]]:
        """The result of a query for `selected`: the settings' values, and the others."""
        columns = self.binding.source.columns_of(sql)
        data = {name: self._comparable(name, column) for name, column in zip(self._sql, columns, strict=False)}
        if labels := self.binding.labels:
            positions = {label: position for position, label in enumerate(labels, 1)}
            data["target"] = [None if y in (None, math.inf, -math.inf) else positions.get(y, 0) for y in data["target"]]
        return data, columns[len(self._sql) :]

    def described(self, values: tuple[Any, ...]) -> str:
        """One row of `data`, for a message."""
        names = [name if name in plan.ROLES else column.name for name, column in self.settings.items()]
        return ", ".join(f"{name}={value!r}" for name, value in zip(names, values, strict=True))

    def _role(self, name: str) -> str:
        binding = self.binding
        sql, dialect = binding.roles[name], binding.source.dialect
        label = binding.labels[0] if binding.labels and name == "target" else None
        if name == "train_where":
            return f"CASE WHEN {sql} THEN 1 ELSE 0 END"
        if isinstance(label, str):
            return dialect.text.format(sql)
        if name in ("target", "weight", "trials") and not isinstance(label, bool):
            return dialect.double.format(sql)
        return dialect.fetched_time.format(sql) if "timestamp" in binding.kinds.get(name, "") else sql

    def _comparable(self, name: str, values: list[Any]) -> list[Any]:
        """Values that can be hashed and that equal themselves. In a database, a NaN category is not the NULL one."""
        kinds = set(map(type, values))
        if kinds & {list, dict, bytearray}:
            return [value if value is None else repr(value) for value in values]
        if str in kinds:  # one object for each text is quicker to find than many equal ones
            return list(map(dict[Any, Any]().setdefault, values, values))
        if float not in kinds:
            return values
        nan = None if name in plan.ROLES or self.settings[name].bins else "NaN"
        return [value if value == value else nan for value in values]
