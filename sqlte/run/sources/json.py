"""JSON and JSON Lines files. No value changes on its way in: text is never taken for a date, and no digit is lost."""

from typing import Any

from sqlte.errors import Error, shown
from sqlte.run import duck
from sqlte.run.contents import TABLE, Contents

_EVERY_ROW = "sample_size = -1, union_by_name = true, map_inference_threshold = -1, field_appearance_threshold = 0"
_TEXTUAL = ("DATE", "TIME", "UUID")
_LONG_INTEGER = r"(^|[:,\[])-?\d{16,}($|[,}\]])"  # within a value's JSON; a double may not hold it


class JsonFiles(Contents):
    def __init__(self, connection: duck.Connection, paths: list[str], title: str) -> None:
        self.connection = connection
        self.files = f"[{', '.join(map(duck.path, paths))}], hive_partitioning = false"
        found = connection.sql(f"FROM read_json({self.files}, {_EVERY_ROW})")
        if found.columns == ["json"] and not found.limit(1).fetchall():  # DuckDB's name where it sees no field
            raise Error("the file is empty; it needs an object for each row", title)
        self._check_case(found.columns, title)
        detected = dict(zip(found.columns, found.types, strict=True))
        # A field of mixed types becomes text.
        types = {name: "VARCHAR" if str(kind) == "JSON" else _with_text(kind) for name, kind in detected.items()}
        types |= self._exact({name: kind for name, kind in types.items() if "DOUBLE" in kind or "HUGEINT" in kind})
        self.reader = self._select(types)
        if nested := [name for name, kind in types.items() if kind.startswith("STRUCT")]:
            self.json_scan = f"({self._select(types | dict.fromkeys(nested, 'JSON'))})"
        connection.execute(f"CREATE TABLE {TABLE} AS {self.reader}")

    def _select(self, types: dict[str, str]) -> str:
        columns = ", ".join(f"{duck.literal(name)}: {duck.literal(kind)}" for name, kind in types.items())
        return f"SELECT * FROM read_json({self.files}, columns = {{{columns}}})"

    def _check_case(self, columns: list[str], title: str) -> None:
        """DuckDB renames the second of c and C to C_1."""
        if numbered := {name for name in columns if name.endswith("_1")}:
            keys = f"SELECT DISTINCT UNNEST(JSON_KEYS(json)) FROM read_json_objects({self.files})"
            for name in numbered - {row[0] for row in self.connection.execute(keys).fetchall()}:
                raise Error(f"{shown(name[:-2])} and another column differ only in case; rename one", title)

    def _exact(self, rounded: dict[str, str]) -> dict[str, str]:
        """Other types for those of these columns that hold integers too long for a double."""
        if not rounded:
            return {}
        has_long = f"BOOL_OR(REGEXP_MATCHES(COLUMNS(*), '{_LONG_INTEGER}'))"
        all_whole = r"BOOL_AND(REGEXP_FULL_MATCH(COLUMNS(*), '-?\d{1,38}'))"
        written = self._select(dict.fromkeys(rounded, "JSON"))
        [found] = self.connection.execute(f"SELECT [{has_long}, {all_whole}] FROM ({written})").fetchall()
        judged = zip(rounded, found, strict=True)
        return {name: "DECIMAL(38,0)" if whole else "JSON" for name, (long, whole) in judged if long}


def _with_text(kind: Any) -> str:
    """A detected type, with text wherever DuckDB saw a date, a time or a UUID in a string."""
    if kind.id == "list":
        return f"{_with_text(kind.child)}[]"
    if kind.id == "struct":
        return f"STRUCT({', '.join(f'{duck.name(name)} {_with_text(child)}' for name, child in kind.children)})"
    return "VARCHAR" if str(kind).startswith(_TEXTUAL) else str(kind)
