"""Writing results to files, whole or not at all."""

import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import duckdb
import pyarrow as pa

from sqlte import atomic
from sqlte.errors import Error, os_reason, suggestion
from sqlte.inputs import local_path, suffix
from sqlte.run import duck

BATCH_ROWS = 122_880  # one of DuckDB's row groups
BATCH_CELLS = 2_000_000
_FORMATS = {
    ".csv": "FORMAT csv",
    ".tsv": "FORMAT csv, DELIMITER '\t'",
    ".parquet": "FORMAT parquet",
    ".jsonl": "FORMAT json",
    ".ndjson": "FORMAT json",
    ".json": "FORMAT json, ARRAY true",
}


def options(path: str) -> str:
    """COPY's options for the format that a path's ending names."""
    if suffix(local_path(path)) not in _FORMATS or path.lower().endswith(".parquet.gz"):
        raise Error(f"cannot tell the format from the ending; {suggestion(suffix(path), _FORMATS)}", path)
    return _FORMATS[suffix(path)] + (", COMPRESSION gzip" if path.lower().endswith(".gz") else "")


def keeps_types(path: str) -> bool:
    return suffix(path) not in (".csv", ".tsv")


def copy(connection: duck.Connection, sql: Any, path: str | os.PathLike[str]) -> None:
    if isinstance(sql, Added):
        return sql.source.write_added(sql.outputs, os.fspath(path))  # type: ignore[no-any-return]
    how = options(os.fspath(path))
    with atomic.replacing(path) as draft:
        try:
            connection.execute(f"COPY ({sql}) TO {duck.literal(draft)} ({how})")
        except duckdb.IOException as error:
            raise Error(f"cannot write it: {os_reason(error)}", os.fspath(path)) from None


def can_stream(path: str) -> bool:
    return suffix(path) != ".json"  # one array cannot be put together from parts


def stream(connection: duck.Connection, rows: pa.RecordBatchReader, path: str) -> None:
    """Write rows as they come, in their order, holding only a few batches at a time."""
    how = options(path)
    with atomic.replacing(path) as draft:
        try:
            if suffix(path) == ".parquet":
                _write_parquet(rows, draft)
            else:
                _write_in_parts(connection, rows, draft, how)
        except duckdb.IOException as error:
            raise Error(f"cannot write it: {os_reason(error)}", path) from None


def _write_parquet(rows: pa.RecordBatchReader, path: str) -> None:
    """Arrow writes it, so that every type stays what it is."""
    import pyarrow.parquet as pq

    with pq.ParquetWriter(path, rows.schema) as writer:
        for table in _ahead(_tables(rows)):
            writer.write_table(table)


def _write_in_parts(connection: duck.Connection, rows: pa.RecordBatchReader, path: str, how: str) -> None:
    """Each core writes one part as text at a time, and the parts are appended in order."""

    def write(number: int, table: pa.Table, cursor: duck.Connection) -> str:
        part, header = f"{path}.{number}", ", HEADER false" if number and "csv" in how else ""
        with cursor:
            cursor.register("sqlte_part", table).execute(f"COPY sqlte_part TO {duck.literal(part)} ({how}{header})")
        return part

    def append(part: str) -> None:
        with open(part, "rb") as written:
            shutil.copyfileobj(written, file)
        os.remove(part)

    started: deque[Future[str]] = deque()
    with open(path, "wb") as file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        for number, table in enumerate(_tables(rows)):
            started.append(pool.submit(write, number, table, connection.cursor()))
            if len(started) > pa.cpu_count():
                append(started.popleft().result())
        for each in started:
            append(each.result())


def _tables(rows: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """The rows in pieces that are worth a row group or a query. There is at least one."""
    group: list[pa.RecordBatch] = []
    count = 0
    for batch in rows:
        if count >= BATCH_ROWS or count * len(rows.schema) >= 4 * BATCH_CELLS:
            yield pa.Table.from_batches(group)
            group, count = [], 0
        group.append(batch)
        count += len(batch)
    yield pa.Table.from_batches(group, rows.schema)


def _ahead(items: Iterator[Any]) -> Iterator[Any]:
    """The same items, each made by another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def side_by_side(left: pa.RecordBatchReader, right: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """The columns of two streams of the same rows, in the left one's batches."""
    schema = pa.schema([*left.schema, *right.schema], left.schema.metadata)
    changed = Error("the input changed while it was read; run again")

    def batches() -> Iterator[pa.RecordBatch]:
        waiting = right.schema.empty_table()
        for batch in left:
            while len(waiting) < len(batch):
                if (more := next(right, None)) is None:
                    raise changed
                waiting = pa.concat_tables([waiting, pa.Table.from_batches([more])])
            for part in waiting.slice(0, len(batch)).combine_chunks().to_batches()[: len(batch)]:
                yield pa.RecordBatch.from_arrays(batch.columns + part.columns, schema=schema)
            waiting = waiting.slice(len(batch))
        if len(waiting) or any(map(len, right)):
            raise changed

    return pa.RecordBatchReader.from_batches(schema, batches())


class Added:
    """The columns that a query adds to a file's rows."""

    def __init__(self, source: Any, sql: str, outputs: Sequence[str], as_text: Sequence[str]) -> None:
        self.source, self.outputs, self.count = source, outputs, source.count_added
        source.add(lambda extra: sql)

    def select(self, typed: bool) -> Any:
        return self
