"""A model's final values at one time, as the SQL computes them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from sqlte.model.sums import Sums, trained_keys
from sqlte.run import duck
from sqlte.spec import Column, Feature, Spec
from sqlte.sql import dialects, plan
from sqlte.sql.macros import macros
from sqlte.sql.render import check_mapping, from_sums, render


@dataclass(frozen=True)
class Values:
    """The values of all features on the same columns."""

    features: list[Feature]
    outputs: list[str]
    levels: list[pa.Table]  # narrowest first: a level's keys, then the outputs
    fallback: tuple[float | None, ...]  # for a category that no level holds


def at_one_time(sums: Sums, spec: Spec) -> list[Values]:
    """`spec` is the sums' own, or that with an `as_of`."""
    alike = defaultdict(list)
    for feature in spec.features:
        alike[feature.columns, feature.parents].append(feature)
    with duck.session() as connection:
        relations = sums.registered(connection.register)
        return [_values(connection, relations, spec, features) for features in alike.values()]


def _values(connection: duck.Connection, relations: dict[str, str], spec: Spec, features: list[Feature]) -> Values:
    """Each level's values are those of `apply` for features that end at that level."""
    levels, first = [], features[0]
    for key in reversed(first.levels):
        width = len(first.columns) if key == first.key else 1
        cut = plan.narrowed(spec, *(replace(each, columns=key[:width], parents=key[width:]) for each in features))
        query = _over_sums(cut, relations) | {"scored": _trained(relations, cut, key)}
        levels.append(connection.sql(render("apply", query)).to_arrow_table())
    stranger = {"scored": "(SELECT 0)", "d": query["d"] | {"same": "FALSE"}}  # a row that matches no key
    [(_, *fallback)] = connection.execute(render("apply", query | stranger)).fetchall()
    return Values(features, cut.outputs(), levels, tuple(fallback))


def _trained(relations: dict[str, str], spec: Spec, key: Sequence[Column]) -> str:
    return f"({' UNION '.join(trained_keys(relations[group], key) for group in spec.groups)})"


def _over_sums(spec: Spec, relations: dict[str, str]) -> plan.Plan:
    query = plan.unbound(plan.as_stored(spec), dialects.DUCKDB, "", "apply", scored_time=None, typed=True)
    return from_sums(query, [relations[group] for group in spec.groups])


def bin_names(column: Column) -> list[str]:
    """In rising order, as the SQL writes them."""
    name = macros.category({"d": vars(dialects.DUCKDB)}, {"bins": column.bins}, "number")
    starts = [float("-inf"), *map(float, column.bins)]
    with duck.session() as connection:
        found = connection.execute(f"SELECT {name} FROM UNNEST(?) AS t(number) ORDER BY number", [starts])
        return [row[0] for row in found.fetchall()]


def mapping_sql(connection: duck.Connection, sums: Sums, spec: Spec, feature: Feature) -> str:
    """The query of a feature's mapping, on a connection that is given the sums."""
    spec = plan.narrowed(spec, feature)
    check_mapping(spec)
    shown = ["n AS n" if spec.weight or spec.trials or feature.half_life else "CAST(n AS BIGINT) AS n"]
    for column in feature.key:
        if sums.keys(column).array.type == pa.float32():
            name = duck.name(column.name)
            shown.append(f"CAST(CAST({name} AS VARCHAR) AS DOUBLE) AS {name}")
    sql = render("mapping", _over_sums(spec, sums.registered(connection.register)))
    return f"SELECT * REPLACE ({', '.join(shown)}) FROM ({sql}\n) ORDER BY ALL"
