"""The model file: a DuckDB database, laid out as docs/models.md describes."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock

from sqlte import atomic
from sqlte.errors import Error, first_line, listed, os_reason
from sqlte.model.batches import Batch
from sqlte.run import duck
from sqlte.spec import Spec, parse
from sqlte.sql.render import sums_columns, sums_table

FORMAT = 2
Stamp = tuple[int, int, int]

# Times are JSON, since a double would round microseconds and an integer fractions.
_BATCHES = "name VARCHAR, row_count BIGINT, fingerprint VARCHAR, labels VARCHAR[], times JSON, kinds JSON"


def table_names(spec: Spec) -> list[str]:
    return [sums_table("model", spec, position) for position in range(len(spec.groups))]


def stamp(path: str) -> Stamp | None:
    """What tells one version of a file from the next."""
    status = os.stat(path) if os.path.exists(path) else None
    return status and (status.st_ino, status.st_mtime_ns, status.st_size)


def check_replaceable(path: str) -> None:
    """Refuse a destination that holds anything but a model."""
    atomic.check_writable(path)
    if not os.path.exists(path) or not os.path.getsize(path):
        return
    try:
        with _opened(path) as connection:
            ours = {"sqlte_model", "sqlte_batches", *table_names(parse(_settings(connection), stored=True))}
            found = connection.execute(
                "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = 'stored'"
            ).fetchall()
    except (duckdb.Error, ValueError, TypeError):
        raise Error(
            "it is not a sqlte model, so it was left as it is; choose another path, or remove it", path
        ) from None
    if others := sorted(name for schema, name in found if schema != "main" or name not in ours):
        raise Error(f"it holds {listed(others)} beside a model, so it was left as it is; choose another path", path)


def save(
    path: str, settings: dict[str, Any], tables: Sequence[pa.Table], batches: Sequence[Batch], expected: Stamp | None
) -> Stamp | None:
    """Replace the file in one step, unless it is no longer the `expected` version."""
    check_replaceable(path)
    folder, name = os.path.split(os.path.realpath(path))
    try:
        with FileLock(os.path.join(folder, f".{name}.lock")):
            if expected and stamp(path) not in (None, expected):
                raise Error("another writer changed the model since it was loaded; nothing was saved, try again", path)
            with atomic.replacing(path) as draft:
                _write(draft, settings, tables, batches)
                for log in _logs(path):
                    with suppress(FileNotFoundError):
                        os.remove(log)
            return stamp(path)
    except (OSError, duckdb.Error) as error:
        raise Error(f"cannot write it: {os_reason(error)}", path) from None


def _write(path: str, settings: dict[str, Any], tables: Sequence[pa.Table], batches: Sequence[Batch]) -> None:
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH {duck.literal(path)} AS stored (STORAGE_VERSION 'v1.2.0'); USE stored; BEGIN")
        connection.execute("CREATE TABLE sqlte_model (format INTEGER, settings VARCHAR)")
        connection.execute("INSERT INTO sqlte_model VALUES (?, ?)", [FORMAT, json.dumps(settings)])
        connection.execute(f"CREATE TABLE sqlte_batches ({_BATCHES})")
        rows = map(_row, batches)
        columns = {f"column{i}": column for i, column in enumerate(zip(*rows, strict=True))}
        connection.from_arrow(pa.table(columns)).insert_into("sqlte_batches")
        for name, table in zip(table_names(parse(settings, stored=True)), tables, strict=True):
            connection.register("sqlte_sums", table)
            connection.execute(f"CREATE TABLE {duck.name(name)} AS FROM sqlte_sums")
        connection.execute("COMMIT; CHECKPOINT stored")  # closing would do this too, but would hide a failure


def load(path: str) -> tuple[dict[str, Any], list[pa.Table], list[Batch]]:
    if not os.path.isfile(path):
        raise Error("no such model file; make one with fit", path)
    try:
        with _opened(path) as connection:
            [(version,)] = connection.execute("SELECT format FROM sqlte_model").fetchall()
            if version in (1, FORMAT):
                return _read(connection)
    except (duckdb.Error, ValueError, TypeError) as error:
        raise Error(f"damaged, or not a sqlte model ({first_line(error)}); restore it, or fit again", path) from None
    raise Error(f"the model has format {version}, and this sqlte reads up to format {FORMAT}; upgrade sqlte", path)


def _logs(path: str) -> set[str]:
    return {os.path.abspath(path) + ".wal", os.path.realpath(path) + ".wal"}


@contextmanager
def _opened(path: str) -> Iterator[duck.Connection]:
    """A model is whole as it is saved. DuckDB would replay any log that lies beside it, so then a copy is read."""
    with ExitStack() as stack:
        if any(map(os.path.exists, _logs(path))):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="sqlte-"))
            path = shutil.copyfile(path, os.path.join(folder, "model"))
        connection = stack.enter_context(duckdb.connect())
        connection.execute(f"ATTACH {duck.literal(os.path.abspath(path))} AS stored (READ_ONLY, TYPE duckdb)")
        connection.execute("USE stored; SET TimeZone = 'UTC'")
        yield connection


def _settings(connection: duck.Connection) -> dict[str, Any]:
    [(settings,)] = connection.execute("SELECT settings FROM sqlte_model").fetchall()
    return dict(json.loads(settings))


def _read(connection: duck.Connection) -> tuple[dict[str, Any], list[pa.Table], list[Batch]]:
    settings = _settings(connection)
    spec = parse(settings, stored=True)
    tables = [connection.table(name).to_arrow_table() for name in table_names(spec)]
    for (feature, *_), table in zip(spec.groups.values(), tables, strict=True):
        if table.column_names != sums_columns(spec, feature):
            raise Error(f"the sums of {feature.name} have the columns {listed(table.column_names)}")
    return settings, tables, [_batch(*row) for row in connection.execute("FROM sqlte_batches").fetchall()]


def _row(batch: Batch) -> tuple[Any, ...]:
    times = {"newest": batch.newest, "known": batch.known, "temporal": batch.temporal}
    return batch.name, batch.rows, batch.fingerprint, batch.labels, json.dumps(times), json.dumps(batch.kinds)


def _batch(
    name: str | None, rows: int, fingerprint: str | None, labels: Any = None, times: str = "{}", kinds: str = "null"
) -> Batch:
    """Format 1 has only the first three columns."""
    labels = None if labels is None else tuple(labels)
    return Batch(name, rows, fingerprint, labels, kinds=json.loads(kinds), **json.loads(times))


def to_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())


def from_bytes(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()
