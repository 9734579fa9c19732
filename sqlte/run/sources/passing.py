"""A file's own columns on their way to the output, beside those that a run adds."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from sqlte.inputs import suffix
from sqlte.run import duck, output, streams
from sqlte.run.contents import Contents
from sqlte.run.csv import retype
from sqlte.run.sources.local import kind_of

_CHANGED_BY_ARROW = ("HUGEINT", "UHUGEINT", "UUID")  # as are the types of kind "other"


@dataclass
class Added:
    """Columns in the order of the file's rows, as a relation and as batches of a given size."""

    names: Sequence[str]
    relation: str
    batches: Callable[[int], pa.RecordBatchReader]


@dataclass
class Passing:
    """`types` holds DuckDB's type for each column. `loose` gives the SQL of those text columns that a typed output may
    give another type."""

    connection: duck.Connection
    contents: Contents
    types: Mapping[str, str]
    loose: Callable[[], Mapping[str, str]]

    def table(self, added: Added) -> pa.Table:
        return self._stream(added, typed=True, unchanged=True).read_all()

    def write(self, added: Added, path: str) -> None:
        typed, to_parquet = output.keeps_types(path), suffix(path) == ".parquet"
        plain = all(kind_of(each) != "other" and each not in _CHANGED_BY_ARROW for each in self.types.values())
        if (plain and streams.can_write(path)) or (to_parquet and self.contents.unchanged(1)):
            return streams.write(self.connection, self._stream(added, typed, unchanged=to_parquet), path)
        columns = self._selected(self.types, typed) + [f"e.{duck.name(name)}" for name in added.names]
        scan = self.contents.json_scan if typed and not to_parquet else None
        joined = f"{scan or self.contents.scan} AS t POSITIONAL JOIN {added.relation} AS e"
        output.copy(self.connection, f"SELECT {', '.join(columns)} FROM {joined}", path)

    def _stream(self, added: Added, typed: bool, unchanged: bool) -> pa.RecordBatchReader:
        rows = max(min(streams.BATCH_ROWS, streams.BATCH_CELLS // (len(self.types) + len(added.names))), 2048)
        stream, own = added.batches(rows), self.contents.unchanged(rows) if unchanged else None
        if self.contents.held is not None and not typed:  # text cells stay as written
            own = self.contents.held.to_reader(rows)
        if scanned := list(self.types)[len(own.schema) if own else 0 :]:
            sql = f"SELECT {', '.join(self._selected(scanned, typed))} FROM {self.contents.scan} AS t"
            stream = streams.side_by_side(duck.batches(self.connection, sql, rows), stream)
        return streams.side_by_side(own, stream) if own else stream

    def _selected(self, names: Collection[str], typed: bool) -> list[str]:
        """With `typed`, text cells get their own type where that loses nothing. Without, they stay as written."""
        contents = self.contents
        sql = {name: f"t.{duck.name(name)}" for name in names}
        sql |= {name: contents.value(name, sql[name]) for name in names if typed or name not in contents.untyped}
        if typed:
            sql |= retype.lossless(self.connection, contents.scan, self.loose(), not contents.doubtful_point)
            wide = [name for name in names if self.types[name].endswith("HUGEINT")]  # Parquet would get a double
            sql |= {name: f"CAST({sql[name]} AS DECIMAL(38, 0))" for name in wide}
        return [f"{each} AS {duck.name(name)}" for name, each in sql.items()]
