"""One more executor of a query's steps: k-fold on a large or wide frame, with its categories as dense integers. DuckDB
groups those faster, and a row finds its cell's value by position, where a join would probe a hash table."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run.binding import Binding
from sqlte.run.sources import frame
from sqlte.run.sources.frame import FrameSource
from sqlte.sql.plan import Plan
from sqlte.sql.render import rendered

_FEW_FEATURES = 20  # one query for more takes longer to plan than a query for each


class Codes(NamedTuple):
    rows: Any
    size: int  # each code is below this


def source_of(binding: Binding) -> FrameSource | None:
    """The frame, if this way suits it."""
    source = binding.source
    if not isinstance(source, FrameSource) or binding.spec.holdout != "kfold":
        return None
    if len(source.data) < frame.LARGE and len(binding.spec.features) <= _FEW_FEATURES:
        return None
    plain = (
        not column.bins and sql in source.arrays and source.kind(sql, "") not in ("other", "null")
        for column, sql in binding.categories.items()
    )
    return source if all(plain) else None


def encode(source: FrameSource, plan: Plan) -> Any:
    with ThreadPoolExecutor(1) as pool:  # it places one part's values while DuckDB works on the next
        placed = [
            (part["outputs"], pool.submit(_by_row, source.arrow(part["sql"]), key, fold))
            for part, key, fold in _parts(source, plan, "encode")
        ]
        columns = {name: column for names, each in placed for name, column in zip(names, each.result(), strict=True)}
    return source.beside(pa.table(columns).select([name for each in plan["features"] for name in each["outputs"]]))


def tune(source: FrameSource, plan: Plan) -> Any:
    losses = [source.small_arrow(part["sql"]) for part, _, _ in _parts(source, plan, "tune")]
    order = [(name, "ascending") for name in ("feature", "method", "smoothing")]
    return source.native(pa.concat_tables(losses).sort_by(order))


def _parts(source: FrameSource, plan: Plan, command: str) -> Iterator[tuple[dict[str, Any], Codes, Codes]]:
    """Each part of the query (queries/coded.sql) with its categories and folds, the largest first. While one is in
    use, the steps that it starts from are registered as tables."""
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        started = {each["sql"]: pool.submit(_numbered, source.arrays[each["sql"]]) for each in plan["columns"]}
        query = rendered("coded", plan | {"wanted": command, "d": plan["d"] | {"same": "{0} = {1}"}})
        for step in query["shared"]:
            if step["name"] == query["rows"]:
                rows, fold = _rows(source, plan, step["sql"])
            source.register(step["name"], rows if step["name"] == query["rows"] else source.small_arrow(step["sql"]))

    def codes(level: list[dict[str, str]]) -> list[Codes]:
        return [started[column["sql"]].result() for column in level]

    for part in sorted(query["parts"], key=lambda each: -sum(key.size for key in codes(each["levels"][-1]))):
        # Each level's first column carries the code of the whole level, so the others need tell nothing.
        columns = {column["alias"]: pa.repeat(pa.scalar(0, pa.int8()), len(rows)) for column in part["levels"][-1][1:]}
        for level in part["levels"]:
            key = reduce(lambda a, b: _numbered(_paired(a, b).rows), codes(level))
            columns[level[0]["alias"]] = key.rows
        source.register(query["rows"], pa.table(columns | dict(zip(rows.column_names, rows.columns, strict=True))))
        yield part, key, fold


def _rows(source: FrameSource, plan: Plan, sql: str) -> tuple[pa.Table, Codes]:
    narrow = "*" if plan["fold"] else "* REPLACE (CAST(sqlte_fold + 1 AS TINYINT) AS sqlte_fold)"
    rows = source.arrow(f"SELECT {narrow} FROM ({sql})")
    fold = _numbered(rows["sqlte_fold"]) if plan["fold"] else Codes(_whole(rows["sqlte_fold"]), plan["folds"] + 1)
    return rows.set_column(rows.column_names.index("sqlte_fold"), "sqlte_fold", fold.rows), fold


def _by_row(values: pa.Table, key: Codes, fold: Codes) -> list[Any]:
    rows = _paired(key, fold)
    cells = _whole(_paired(key._replace(rows=values.column(0)), fold._replace(rows=values.column(1))).rows)
    placed = []
    for column in values.columns[2:]:
        by_cell = pc.scatter(_whole(column), cells, max_index=rows.size - 1)
        if not column.null_count:  # no row falls in a gap, and taking from an array without any is 4 times as fast
            by_cell = pa.Array.from_buffers(by_cell.type, len(by_cell), [None, by_cell.buffers()[1]])
        placed.append(by_cell.take(rows.rows))
    return placed


def _whole(column: Any) -> Any:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _paired(major: Codes, minor: Codes) -> Codes:
    size = major.size * minor.size
    factor = pa.scalar(minor.size, pa.int32() if size < 2**31 else pa.int64())
    return Codes(pc.add(pc.multiply(major.rows, factor), minor.rows), size)


def _numbered(column: Any) -> Codes:
    """Values are equal exactly where their codes are. NULL and NaN are one value, as are 0.0 and -0.0."""
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_dictionary(column.type):
        column = _whole(column)
        column = _numbered(pa.concat_arrays([column.dictionary, pa.nulls(1, column.type.value_type)])).rows.take(
            column.indices.cast(pa.int32()).fill_null(len(column.dictionary))
        )
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, pc.add(column, 0.0))
    if pa.types.is_signed_integer(column.type) and column.type.bit_width >= 32 and not column.null_count:
        low, high = pc.min_max(column).as_py().values()
        if high - low < len(column) // 4:
            return Codes(_whole(pc.subtract(column, pa.scalar(low, column.type)).cast(pa.int32())), high - low + 1)
    encoded = _whole(pc.dictionary_encode(column, null_encoding="encode"))
    return Codes(encoded.indices, len(encoded.dictionary))
