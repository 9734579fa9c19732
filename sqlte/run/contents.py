"""What the reader of each format tells about the files that it has opened."""

from collections.abc import Collection

import pyarrow as pa

TABLE = "memory.main.sqlte_input"  # where rows that are not read in place are copied; DuckDB can spill it


class Contents:
    """The defaults are those of typed rows that were copied to `TABLE`."""

    scan = TABLE  # what follows FROM
    json_scan: str | None = None  # the same for JSON output, where the types of `scan` would add keys to objects
    position: str | None = "rowid"  # the scan's hidden column of 0-based positions
    held: pa.Table | None = None  # the rows of `scan`, where they are in memory
    catalog: str | None = None  # the attached database that names are looked up in
    ordered = True  # whether every run finds the rows in the same order
    reader: str | None = None  # a query that reads the rows in any DuckDB session
    untyped: Collection[str] = ()  # columns of text that may hold numbers or times
    doubtful_point = False  # whether the files come from a place where 1.200 may be twelve hundred

    def place(self, row: int) -> str | None:
        """The file and line of a row, where there are lines."""
        return None

    def value(self, name: str, sql: str) -> str:
        """The SQL of what a column means, given that of what the scan holds."""
        return sql

    def check_usable(self, name: str) -> None:
        """Refuse a column that can only be passed through."""

    def array(self, name: str) -> pa.ChunkedArray | None:
        """What a column means, where Arrow has that sooner than a query would."""
        return None

    def unchanged(self, batch_rows: int) -> pa.RecordBatchReader | None:
        """The first columns as the files have them, where the scan would change their types."""
        return None
