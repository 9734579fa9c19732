"""Parquet files, which are read where they lie."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from sqlte.errors import Error, first_line, listed, shown
from sqlte.run import duck
from sqlte.run.contents import Contents

# A pandas Period is stored as a count of periods since 1970. These give the text that it has in a frame.
_PERIODS = {
    "D": "STRFTIME(DATE '1970-01-01' + TO_DAYS(CAST({0} AS INTEGER)), '%Y-%m-%d')",
    "M": "STRFTIME(DATE '1970-01-01' + TO_MONTHS(CAST({0} AS INTEGER)), '%Y-%m')",
    "Q-DEC": "((7880 + {0}) // 4 || 'Q' || (7880 + {0}) % 4 + 1)",
    "Y-DEC": "CAST(1970 + {0} AS VARCHAR)",
}
_CODED_BYTES = 4  # for each row. Text stored in fewer is in a dictionary, and a short one
_UNKNOWN_TO_ARROW = ("Interval", "Enum", "BSON", "Geometry", "Geography", "Variant")


class ParquetFiles(Contents):
    """DuckDB reads the columns that the settings use. Arrow passes all through, since it knows more of their types."""

    def __init__(self, connection: duck.Connection, paths: list[str], title: str) -> None:
        self.paths, self.title = paths, title
        files = f"[{', '.join(map(duck.path, paths))}]"
        options = (
            "hive_partitioning = false" if paths == [title] else "union_by_name = true, hive_types_autocast = false"
        )
        self.scan = f"read_parquet({files}, {options})"
        self.position = "file_row_number" if len(paths) == 1 else None
        self.reader = f"SELECT * FROM {self.scan}"
        scanned = connection.sql(self.reader)
        self._arrow_knows = "VARIANT" not in str(scanned.types)
        schemas = {}
        for path in paths:
            with _open(path) as part:
                schemas[path] = part.schema_arrow
                if any(str(column.logical_type).startswith(_UNKNOWN_TO_ARROW) for column in part.schema):
                    self._arrow_knows = False
        self.schema = _common(schemas)
        self.untyped = set(scanned.columns[len(self.schema) :])  # the keys of partitions
        self.extensions = {field.name: _extension(field) for field in self.schema}

    def value(self, name: str, sql: str) -> str:
        extension, frequency = self.extensions.get(name, ("", ""))
        return _PERIODS.get(frequency, "{0}").format(sql) if extension == "pandas.period" else sql

    def check_usable(self, name: str) -> None:
        extension, frequency = self.extensions.get(name, ("", ""))
        if extension in ("pandas.period", "pandas.interval") and frequency not in _PERIODS:
            fix = "read the file with pandas and pass the frame, or save the column as text or times"
            raise Error(f"{shown(name)} holds a type that only pandas reads, {extension}; {fix}", self.title)

    def array(self, name: str) -> pa.ChunkedArray | None:
        """Text that a file keeps as a dictionary is read as one, so that its rows need no hashing."""
        if not self._arrow_knows or len(self.paths) > 1 or name not in self.extensions or self.extensions[name][0]:
            return None
        if self.schema.field(name).type not in (pa.string(), pa.large_string(), pa.string_view()):
            return None
        with _open(self.paths[0]) as part:
            leaves = [column.path for column in part.schema]
            if leaves.count(name) != 1 or "." in name or not part.num_row_groups:  # Arrow takes a dot for nesting
                return None
            sample = part.metadata.row_group(0).column(leaves.index(name))
        with _open(
            self.paths[0], [name] if sample.total_uncompressed_size < _CODED_BYTES * sample.num_values else None
        ) as part:
            groups = (part.read_row_group(group, [name], use_threads=False) for group in range(part.num_row_groups))
            return pa.concat_tables(groups).column(0)

    def unchanged(self, batch_rows: int) -> pa.RecordBatchReader | None:
        return pa.RecordBatchReader.from_batches(self.schema, self._batches(batch_rows)) if self._arrow_knows else None

    def _batches(self, batch_rows: int) -> Iterator[pa.RecordBatch]:
        for path in self.paths:
            with _open(path) as part:
                for group in range(part.num_row_groups):  # asked for all at once, Arrow keeps those that it has read
                    for batch in part.iter_batches(batch_rows, [group], use_threads=False):
                        same = batch.schema.equals(self.schema)
                        yield batch if same else batch.select(self.schema.names).cast(self.schema)


@contextmanager
def _open(path: str, as_dictionary: list[str] | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(
            path, read_dictionary=as_dictionary, coerce_int96_timestamp_unit="us", arrow_extensions_enabled=True
        ) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise Error(f"cannot read it: {first_line(error)}", path) from None


def _extension(field: pa.Field) -> tuple[str, str]:
    """The name of a column's extension type, and a Period's frequency. Unless pandas has told Arrow of its types,
    they stand in the field's metadata."""
    if isinstance(field.type, pa.BaseExtensionType):
        return field.type.extension_name, getattr(field.type, "freq", "")
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode()
    return name, json.loads(metadata[b"ARROW:extension:metadata"])["freq"] if name == "pandas.period" else ""


def _common(schemas: dict[str, pa.Schema]) -> pa.Schema:
    """The schema that holds the rows of all parts unchanged."""
    (first_path, first), *others = schemas.items()
    seen: set[str] = set()
    for name in first.names:
        if name.lower() in seen:
            raise Error(f"{shown(name)} and another column differ only in case; rename one", first_path)
        seen.add(name.lower())
    fields = {field.name: field for field in first}
    for path, schema in others:
        if sorted(schema.names) != sorted(first.names):
            raise Error(f"its columns are {listed(schema.names)}, but {first_path} has {listed(first.names)}", path)
        for field in schema:
            fields[field.name] = _widened(fields[field.name], field, path)
    return pa.schema(fields.values(), first.metadata)


def _widened(earlier: pa.Field, field: pa.Field, path: str) -> pa.Field:
    if earlier.equals(field, check_metadata=True):
        return earlier
    pair = [each.with_type(_plain(each.type)) for each in (earlier, field)]
    try:
        if _extension(earlier) == _extension(field) or pa.null() in (earlier.type, field.type):
            return pa.unify_schemas([pa.schema([each]) for each in pair], promote_options="permissive")[0]
    except pa.ArrowException:
        pass
    problem = f"{shown(field.name)} is {field.type} here but {earlier.type} in the parts before"
    raise Error(f"{problem}; give it one type", path)


def _plain(kind: pa.DataType) -> pa.DataType:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.large_string() if pa.types.is_string_view(kind) else kind
