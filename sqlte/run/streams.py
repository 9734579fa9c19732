"""Writing rows that come in batches: in their order, on several cores, and in bounded memory."""

import os
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from sqlte import atomic
from sqlte.errors import Error, os_reason
from sqlte.inputs import suffix
from sqlte.run import duck, output
from sqlte.run.arrays.codes import whole

BATCH_ROWS = 122_880  # one of DuckDB's row groups
_GROUP_ROWS = 4 * BATCH_ROWS  # of a Parquet file; each group builds its dictionaries anew
BATCH_CELLS = 2_000_000
_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def can_write(path: str) -> bool:
    return suffix(path) != ".json"  # one array cannot be put together from parts


def write(connection: duck.Connection, rows: pa.RecordBatchReader, path: str) -> None:
    """Write rows as they come, in their order, holding only a few batches at a time."""
    output.options(path)
    with atomic.replacing(path) as draft:
        try:
            if suffix(path) == ".parquet":
                _write_parquet(rows, draft)
            else:
                _write_in_parts(connection, rows, draft, path)
        except duckdb.IOException as error:
            raise Error(f"cannot write it: {os_reason(error)}", path) from None


def _write_parquet(rows: pa.RecordBatchReader, path: str) -> None:
    """Arrow writes it, so that every type stays what it is."""
    import pyarrow.parquet as pq

    with pq.ParquetWriter(path, rows.schema) as writer:
        for table in _ahead(_tables(rows, _GROUP_ROWS)):
            writer.write_table(table)


def _write_in_parts(connection: duck.Connection, rows: pa.RecordBatchReader, draft: str, path: str) -> None:
    """Each core turns one part into text at a time, and the parts are appended in order."""
    how, delimiter = output.options(path), _DELIMITERS.get(suffix(path))

    def text_of(number: int, table: pa.Table) -> Any:
        part, headless = f"{draft}.{number}", ", HEADER false" if number and delimiter else ""
        if delimiter and len(table):
            table = pa.table(list(map(_doubles_as_text, table.columns)), table.column_names)
            if "gzip" not in how and (text := _unquoted(table, delimiter)) is not None:
                return text
        with connection.cursor() as cursor:
            cursor.register("sqlte_part", table).execute(f"COPY sqlte_part TO {duck.literal(part)} ({how}{headless})")
        text = Path(part).read_bytes()
        os.remove(part)
        return text

    header = text_of(0, rows.schema.empty_table())
    started: deque[Future[Any]] = deque()
    with open(draft, "wb") as file, ThreadPoolExecutor(pa.cpu_count()) as pool:
        # A pool does not wait for a thread that Ctrl-C caught starting, so all start before any uses the connection.
        list(pool.map(time.sleep, [0.001] * pa.cpu_count()))
        file.write(header)
        for number, table in enumerate(_ahead(_tables(rows, BATCH_ROWS)), 1):
            started.append(pool.submit(text_of, number, table))
            if len(started) > pa.cpu_count():
                file.write(started.popleft().result())
        for each in started:
            file.write(each.result())


def _doubles_as_text(column: pa.ChunkedArray) -> Any:
    return _printed(whole(column)).dictionary_decode() if column.type == pa.float64() else column


def _printed(doubles: pa.Array) -> pa.DictionaryArray:
    """Printing a double is slow, and encodings repeat, so each is printed once."""
    encoded = doubles.dictionary_encode()
    printed = encoded.dictionary.cast(pa.string())
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(printed, "-"))
    printed = pc.if_else(is_whole, pc.binary_join_element_wise(printed, ".0", ""), printed)
    return pa.DictionaryArray.from_arrays(encoded.indices, printed, safe=False)


def spelled_out(table: pa.Table, as_text: bool, rows: int) -> pa.RecordBatchReader:
    """Doubles in batches, where a column may be a dictionary. `as_text` is for a file that would print them anyway."""
    columns = list(map(whole, table.columns))
    coded = [position for position, column in enumerate(columns) if pa.types.is_dictionary(column.type)]
    values = {position: columns[position].dictionary for position in coded}
    if as_text:
        values = {position: _printed(each) for position, each in values.items()}

    def batch(start: int) -> pa.RecordBatch:
        pieces = [column.slice(start, rows) for column in columns]
        for position in coded:
            taken = values[position].take(pieces[position].indices)
            pieces[position] = taken.dictionary_decode() if as_text else taken
        return pa.RecordBatch.from_arrays(pieces, table.column_names)

    return pa.RecordBatchReader.from_batches(batch(len(table)).schema, map(batch, range(0, len(table), rows)))


def _unquoted(table: pa.Table, delimiter: str) -> pa.Buffer | None:
    """Arrow writes text four times as fast as DuckDB, but quotes all cells or none. None if a cell needs quotes."""
    import pyarrow.csv

    for column in table.columns:
        is_text = column.type == pa.string() and pc.min(pc.binary_length(column)).as_py() != 0  # "" needs quotes too
        if not is_text and not pa.types.is_integer(column.type):
            return None
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, quoting_style="none", batch_size=4096)
    text = pa.BufferOutputStream()
    try:
        pyarrow.csv.write_csv(table, text, options)
    except pa.ArrowInvalid:
        return None
    return text.getvalue()


def _tables(rows: pa.RecordBatchReader, least: int) -> Iterator[pa.Table]:
    """The rows in pieces that are worth a row group or a query. There is at least one."""
    group: list[pa.RecordBatch] = []
    count = 0
    for batch in rows:
        if count >= least or count * len(rows.schema) >= 4 * BATCH_CELLS:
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
    """The columns of two streams of the same rows."""
    schema = pa.schema([*left.schema, *right.schema], left.schema.metadata)
    changed = Error("the input changed while it was read; run again")

    def batches() -> Iterator[pa.RecordBatch]:
        waiting = right.schema.empty_table()
        for batch in left:
            while len(waiting) < len(batch):
                if (more := next(right, None)) is None:
                    raise changed
                waiting = pa.concat_tables([waiting, pa.Table.from_batches([more])])
            beside = waiting.slice(0, len(batch))
            yield from pa.table(batch.columns + beside.columns, schema=schema).to_batches()
            waiting = waiting.slice(len(batch))
        if len(waiting) or any(map(len, right)):
            raise changed

    return pa.RecordBatchReader.from_batches(schema, batches())
