"""One more executor of a query's steps: k-fold in memory, with the categories as dense integers. DuckDB groups those
faster, and a row finds its cell's value by position, where a join would probe a hash table."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, cast

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run import codes
from sqlte.run.binding import Binding
from sqlte.run.codes import Codes
from sqlte.run.sources import frame
from sqlte.run.sources.local import LocalSource
from sqlte.sql.macros import macros
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_FEW_FEATURES = 2  # on few rows, one query for these is planned sooner than the steps here
_STACKED_ROWS = 250_000  # up to which planning a query costs more than running it
_HELD_CELLS = 2_000_000  # up to which all columns are read at once
_WORKING_BYTES = 50  # for each row and core: a column as text with its dictionary, or a part's sums

Feature = dict[str, Any]  # of a plan
Part = dict[str, Any]  # of queries/coded.sql


def suits(binding: Binding) -> bool:
    return binding.spec.holdout == "kfold" and fits(binding, _WORKING_BYTES)


def fits(binding: Binding, working_bytes: int) -> bool:
    """Whether the input can be coded in memory, and is worth it. Each core works with that much for each row."""
    spec, source = binding.spec, binding.source
    working = working_bytes * min(pa.cpu_count(), len(spec.categories) + 1)
    if not source.can_hold(working + 8 * len(spec.outputs()) + 4 * len(spec.categories)):
        return False
    if binding.summary.rows < frame.LARGE and len(spec.features) <= _FEW_FEATURES:
        return False
    return all(source.kind(sql, "") not in ("other", "null") for sql in binding.categories.values())


def encode(binding: Binding, plan: Plan, counting: bool = False) -> pa.Table:
    """The outputs, in the order of the rows. With `counting`, the summary gets each feature's number of categories."""
    alike = _alike(plan["features"])
    samples = [feature for first, *_ in alike for feature in first]
    placed: list[tuple[list[list[Feature]], Future[list[Any]]]] = []
    with _started(binding, plan, "encode", samples) as run, ThreadPoolExecutor(1) as pool:
        parts = {part["outputs"][0]: part for part in run.query["parts"]}
        for same in alike:
            part = parts[same[0][0]["outputs"][0]]
            height = 1 if part["across"] else max(_STACKED_ROWS // len(run.rows), 1)
            for start in range(0, len(same), height):
                stack = same[start : start + height]
                key, values = run.part(part, [features[0]["levels"] for features in stack])
                placed.append((stack, pool.submit(_by_row, values, key, run.fold)))  # while DuckDB goes on
        if counting:
            counts = (run.categories(feature["levels"][-1]) for feature in plan["features"])
            binding.summary.categories = dict(zip((each.name for each in binding.spec.features), counts, strict=True))
    columns: dict[str, Any] = {}
    size = len(run.rows)
    for stack, outputs in placed:
        for position, features in enumerate(stack):
            names = [name for feature in features for name in feature["outputs"]]
            columns |= {
                name: each.slice(position * size, size) for name, each in zip(names, outputs.result(), strict=True)
            }
    return pa.table({name: columns[name] for feature in plan["features"] for name in feature["outputs"]})


def tune(binding: Binding, plan: Plan) -> pa.Table:
    with _started(binding, plan, "tune", plan["features"]) as run:
        losses = [run.part(part, [part["levels"]])[1] for part in run.query["parts"]]
    return pa.concat_tables(losses).sort_by([(name, "ascending") for name in ("feature", "method", "smoothing")])


def _alike(features: Sequence[Feature]) -> list[list[list[Feature]]]:
    """Features on the same columns make one part. Parts that differ only in their columns can share its SQL."""
    parts: dict[str, list[Feature]] = {}
    for feature in features:
        parts.setdefault(repr([list(map(identity, level)) for level in feature["levels"]]), []).append(feature)
    alike: dict[str, list[list[Feature]]] = {}
    for part in parts.values():
        formulas = [(len(each["levels"]), each["method"], each["smoothing"], each["prior"]) for each in part]
        alike.setdefault(repr(formulas), []).append(part)
    return list(alike.values())


def identity(column: dict[str, Any]) -> str:
    return f"{column['name']!r} {column['sql']} {column['bins']}"


@contextmanager
def _started(binding: Binding, plan: Plan, command: str, features: list[Feature]) -> Iterator["_Run"]:
    """Only `features` get SQL. The columns of all are numbered in the background."""
    source = cast(LocalSource, binding.source)  # no other can hold its rows
    used = {identity(column): column for feature in features for column in feature["levels"][-1]}
    narrowed = {"features": features, "columns": list(used.values()), "d": plan["d"] | {"same": "{0} = {1}"}}
    if binding.summary.rows * len(plan["columns"]) <= _HELD_CELLS:
        source.hold([_category(plan, column) for column in plan["columns"]])
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        numbering = {identity(column): pool.submit(numbered, source, plan, column) for column in plan["columns"]}
        yield _Run(source, plan, rendered("coded", plan | narrowed | {"wanted": command}), numbering)


def numbered(source: LocalSource, plan: Plan, column: dict[str, Any]) -> Codes:
    return codes.numbered(source.array(_category(plan, column)))


def _category(plan: Plan, column: dict[str, Any]) -> str:
    return str(macros.category(plan, column, column["sql"]) if column["bins"] else column["sql"])


class _Run:
    """The steps that all parts share, kept as tables."""

    def __init__(self, source: LocalSource, plan: Plan, query: Any, numbering: dict[str, Future[Codes]]) -> None:
        self.source, self.query, self.numbering = source, query, numbering
        for step in query["shared"]:
            if step["name"] == query["rows"]:
                self.rows, self.fold = self._rows(plan, step["sql"])
                source.register(step["name"], self.rows)
            else:
                source.register(step["name"], source.small_arrow(step["sql"]))

    def _rows(self, plan: Plan, sql: str) -> tuple[pa.Table, Codes]:
        narrow = "*" if plan["fold"] else "* REPLACE (CAST(sqlte_fold + 1 AS TINYINT) AS sqlte_fold)"
        rows = self.source.arrow(f"SELECT {narrow} FROM ({sql})")
        folds = rows["sqlte_fold"]
        fold = codes.numbered(folds) if plan["fold"] else Codes(codes.whole(folds), plan["folds"] + 1)
        return rows.set_column(rows.column_names.index("sqlte_fold"), "sqlte_fold", fold.rows), fold

    def _key(self, level: list[dict[str, Any]]) -> Codes:
        return codes.combined([self.numbering[identity(column)].result() for column in level])

    def categories(self, level: list[dict[str, Any]]) -> int:
        return codes.distinct(self._key(level), codes.whole(self.rows["sqlte_y"].is_valid()))

    def part(self, part: Part, stack: list[Any]) -> tuple[Codes, pa.Table]:
        """The part's keys and result, with these levels in place of its own. Several stand one below the other, each
        beside a copy of the rows; since they have no category in common, one query gives the cells of all."""
        rows = pa.concat_tables([self.rows] * len(stack))
        rows = rows.combine_chunks() if len(stack) > 1 else rows
        # Each level's first column carries the code of the whole level, so the others need tell nothing.
        columns = {column["alias"]: pa.repeat(pa.scalar(0, pa.int8()), len(rows)) for column in part["levels"][-1][1:]}
        for depth, level in enumerate(part["levels"]):
            key = codes.stacked([self._key(levels[depth]) for levels in stack])
            columns[level[0]["alias"]] = key.rows
        self.source.register(
            self.query["rows"], pa.table(columns | dict(zip(rows.column_names, rows.columns, strict=True)))
        )
        return key, self.source.arrow(part["sql"])


def _by_row(values: pa.Table, key: Codes, fold: Codes) -> list[Any]:
    """Each output's value for each row, from the table of its cells."""
    copies = len(key.rows) // len(fold.rows)
    rows = codes.paired(key, fold._replace(rows=pa.concat_arrays([fold.rows] * copies)) if copies > 1 else fold)
    cells = codes.paired(key._replace(rows=values.column(0)), fold._replace(rows=values.column(1)))
    placed = []
    for column in values.columns[2:]:
        by_cell = pc.scatter(codes.whole(column), codes.whole(cells.rows), max_index=rows.size - 1)
        if not column.null_count:  # no row falls in a gap, and taking from an array without any is 4 times as fast
            by_cell = pa.Array.from_buffers(by_cell.type, len(by_cell), [None, by_cell.buffers()[1]])
        placed.append(by_cell.take(rows.rows))
    return placed
