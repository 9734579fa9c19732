"""What the executors in memory share: an input's categories as dense integers. `tune` runs its own steps over them,
since DuckDB groups those faster."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, cast

import numpy as np
import pyarrow as pa

from sqlte.run.arrays import codes
from sqlte.run.arrays.codes import Codes
from sqlte.run.binding import Binding
from sqlte.run.sources import frame
from sqlte.run.sources.local import LocalSource
from sqlte.sql.macros import macros
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_FEW_FEATURES = 2  # on few rows, one query that tunes these is planned sooner than the steps here
_THREADED_ROWS = 50_000  # below which threads mostly wait for each other
_HELD_CELLS = 2_000_000  # up to which all columns are read at once
_TUNING_BYTES = 50  # for each row and core

Feature = dict[str, Any]  # of a plan
Level = list[dict[str, Any]]  # the columns of one of a feature's keys


def fits(binding: Binding, working_bytes: int) -> bool:
    """Whether the input can be coded in memory. Each core works with that much for each row."""
    spec, source = binding.spec, binding.source
    working = working_bytes * min(pa.cpu_count(), len(spec.categories) + 1)
    if not source.can_hold(working + 8 * len(spec.outputs()) + 4 * len(spec.categories)) or not source.count():
        return False
    return all(source.kind(sql, "") not in ("other", "null") for sql in binding.categories.values())


class _AtOnce(Executor):
    def submit(self, work: Callable[..., Any], /, *arguments: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(work(*arguments, **named))
        return future


def workers(binding: Binding) -> Executor:
    """Work starts in the order that it is given in, so it may wait for any that came before."""
    return ThreadPoolExecutor(pa.cpu_count()) if binding.source.count() >= _THREADED_ROWS else _AtOnce()


def identity(column: dict[str, Any]) -> str:
    return f"{column['name']!r} {column['sql']} {column['bins']}"


class Keys:
    """The codes of a plan's columns, which the workers make."""

    def __init__(self, binding: Binding, plan: Plan, pool: Executor) -> None:
        source = cast(LocalSource, binding.source)  # no other can hold its rows
        wanted = {
            identity(column): str(macros.category(plan, column, column["sql"]) if column["bins"] else column["sql"])
            for column in plan["columns"]
        }
        if source.count() * len(wanted) <= _HELD_CELLS:
            source.hold(list(wanted.values()))
        self._codes = {name: pool.submit(_numbered, source, sql) for name, sql in wanted.items()}

    def column(self, column: dict[str, Any]) -> Codes:
        return self._codes[identity(column)].result()

    def ready_size(self, level: Level) -> int:
        """The most codes that one of these columns has, or 0 while they are being made."""
        pending = [self._codes[identity(column)] for column in level]
        return max(each.result().size for each in pending) if all(each.done() for each in pending) else 0

    def of(self, level: Level) -> Codes:
        return codes.combined(list(map(self.column, level)))


def _numbered(source: LocalSource, sql: str) -> Codes:
    return codes.numbered(source.array(sql))


def alike(features: Sequence[Feature], by_group: bool = False) -> list[list[list[Feature]]]:
    """Features on the same columns make one part. Parts that differ only in their columns can share their formulas."""
    parts: dict[str, list[Feature]] = {}
    for feature in features:
        columns = [list(map(identity, level)) for level in feature["levels"]]
        parts.setdefault(repr((columns, by_group and feature["group"])), []).append(feature)
    found: dict[str, list[list[Feature]]] = {}
    for part in parts.values():
        found.setdefault(formulas(part), []).append(part)
    return list(found.values())


def formulas(features: Sequence[Feature]) -> str:
    """What their SQL depends on, besides their columns."""
    return repr([(len(each["levels"]), each["method"], each["smoothing"], each["prior"]) for each in features])


def narrowed(plan: Plan, features: list[Feature]) -> Plan:
    used = {identity(column): column for feature in features for column in feature["levels"][-1]}
    return plan | {"features": features, "columns": list(used.values())}


def as_doubles(values: Any) -> pa.Array:
    """A formula's values, with NULL for NaN."""
    values = values.astype(float, copy=False)
    return pa.array(values, mask=gaps if (gaps := np.isnan(values)).any() else None)


def collected(plan: Plan, parts: Iterable[tuple[list[Feature], list[pa.Array]]]) -> pa.Table:
    """The outputs of some features after those of others, in the plan's order."""
    columns: dict[str, pa.Array] = {}
    for features, outputs in parts:
        columns |= zip([name for feature in features for name in feature["outputs"]], outputs, strict=True)
    return pa.table({name: columns[name] for feature in plan["features"] for name in feature["outputs"]})


def suits_tuning(binding: Binding) -> bool:
    worth_it = binding.summary.rows >= frame.LARGE or len(binding.spec.features) > _FEW_FEATURES
    return binding.spec.holdout == "kfold" and worth_it and fits(binding, _TUNING_BYTES)


def tune(binding: Binding, plan: Plan) -> pa.Table:
    source = cast(LocalSource, binding.source)
    query = rendered("coded", plan | {"row": source.row, "d": plan["d"] | {"same": "{0} = {1}"}})
    losses = []
    with workers(binding) as pool:
        keys = Keys(binding, plan, pool)
        for step in query["shared"]:
            if step["name"] == query["rows"]:
                narrow = "*" if plan["fold"] else "* REPLACE (CAST(sqlte_fold AS TINYINT) AS sqlte_fold)"
                rows = source.by_row(f"SELECT {narrow} FROM ({step['sql']})")
                source.register(step["name"], rows)
            else:
                source.register(step["name"], source.small_arrow(step["sql"]))
        for part in query["parts"]:
            # Each level's first column carries the code of the whole level, so the others need tell nothing.
            columns = {each["alias"]: pa.repeat(pa.scalar(0, pa.int8()), len(rows)) for each in part["levels"][-1][1:]}
            columns |= {level[0]["alias"]: keys.of(level).rows for level in part["levels"]}
            source.register(query["rows"], pa.table(columns | dict(zip(rows.column_names, rows.columns, strict=True))))
            losses.append(source.arrow(part["sql"]))
    return pa.concat_tables(losses).sort_by([(name, "ascending") for name in ("feature", "method", "smoothing")])
