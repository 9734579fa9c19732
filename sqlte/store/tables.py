"""A store's tables, as the macros are told of them."""

from dataclasses import dataclass
from typing import Any

from sqlte.spec import Spec
from sqlte.sql import plan, text
from sqlte.sql.dialects import Dialect

Place = dict[str, Any]


@dataclass(frozen=True)
class Tables:
    """`names` has the table of every group of the store, though `spec` may be narrowed to some of them."""

    spec: Spec
    names: dict[str, str]

    def relations(self, dialect: Dialect) -> dict[str, str]:
        return {group: text.relation(dialect, name) for group, name in self.names.items()}

    def places(self, dialect: Dialect) -> list[Place]:
        relations = self.relations(dialect)
        lead = min(relations.values(), key=str.lower)
        return [{"relation": relations[group], "title": self.names[group], "lead": lead} for group in self.spec.groups]

    def described(self, query: plan.Plan, places: list[Place], **extra: Any) -> plan.Plan:
        """The plan, with the fields that shared/store/tables.sql lists."""
        for column, spelled in zip(self.spec.categories, query["columns"], strict=True):
            spelled["expr"] = column.expr
        exprs = {name: getattr(self.spec, name).expr for name in query["names"]}
        return query | {"places": places, "exprs": exprs, "declared": list(self.spec.labels), **extra}

    def alone(self, dialect: Dialect, places: list[Place], **extra: Any) -> plan.Plan:
        """The plan of a statement that reads nothing but the tables."""
        query = plan.build(self.spec, dialect, places[0]["relation"], {}, plan.by_name(dialect))
        return self.described(query, places, **extra)
