"""Loading test tables into any engine, with each column in the engine's ordinary type and default collation."""

import itertools
import math
from datetime import UTC

from sqlte.run.database import Database
from sqlte.sql import text

_KINDS = ("text", "integer", "double", "real", "boolean", "date", "timestamp", "zoned")
_TYPES = {
    "duckdb": ("VARCHAR", "BIGINT", "DOUBLE", "FLOAT", "BOOLEAN", "DATE", "TIMESTAMP", "TIMESTAMPTZ"),
    "sqlite": ("TEXT COLLATE NOCASE", "INTEGER", "REAL", "REAL", "INTEGER", "TEXT", "TEXT", "TEXT"),
    "postgres": ("TEXT", "BIGINT", "DOUBLE PRECISION", "REAL", "BOOLEAN", "DATE", "TIMESTAMP", "TIMESTAMPTZ"),
    "mysql": ("TEXT", "BIGINT", "DOUBLE", "FLOAT", "BOOLEAN", "DATE", "DATETIME(6)", "DATETIME(6)"),
    "clickhouse": ("String", "Int64", "Float64", "Float32", "Bool", "Date32", "DateTime64(6, 'UTC')", None),
    "spark": ("STRING", "BIGINT", "DOUBLE", "FLOAT", "BOOLEAN", "DATE", "TIMESTAMP_NTZ", "TIMESTAMP"),
    "trino": ("VARCHAR", "BIGINT", "DOUBLE", "REAL", "BOOLEAN", "DATE", "TIMESTAMP(6)", "TIMESTAMP(6) WITH TIME ZONE"),
    "bigquery": ("STRING", "INT64", "FLOAT64", "FLOAT64", "BOOL", "DATE", "TIMESTAMP", "TIMESTAMP"),
}
# Less usual kinds: decimals of two scales, and text under a collation that ignores case, where the engine has one.
_OTHER_TYPES = {
    "cents": {"sqlite": "NUMERIC", "bigquery": "NUMERIC", None: "DECIMAL(20, 2)"},
    "decimal": {"sqlite": "NUMERIC", "bigquery": "BIGNUMERIC", "postgres": "NUMERIC", None: "DECIMAL(30, 10)"},
    "blind": {
        "duckdb": "VARCHAR COLLATE NOCASE",
        "postgres": "TEXT COLLATE blind",
        "mysql": "VARCHAR(20) CHARACTER SET latin1",
        "spark": "STRING COLLATE UTF8_LCASE",
    },
}
_BLIND = "CREATE COLLATION IF NOT EXISTS blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
_numbers = itertools.count()


class Engine:
    def __init__(self, name, connection):
        self.name, self.connection = name, connection
        self.dialect = "mysql" if name == "mariadb" else name
        self.database = Database(connection, self.dialect)
        self.on = {"connection": connection, "dialect": "bigquery" if name == "bigquery" else None}

    def rows(self, sql):
        return self.database.fetch(sql)[1]

    def execute(self, *statements):
        self.database.execute(statements)

    def new_name(self):
        return f"table_{next(_numbers)}"

    def load(self, columns):
        """`columns` maps names to (kind, values). Returns the new table's name."""
        name = self.new_name()
        table, names = text.identifier(self.dialect, name), [text.identifier(self.dialect, each) for each in columns]
        types = [self._type(kind, values) for kind, values in columns.values()]
        cells = [
            [self._literal(v, kind, types[i]) for v in values] for i, (kind, values) in enumerate(columns.values())
        ]
        opening = "STRUCT(" if self.dialect == "bigquery" else "("  # or a row of one value is just that value
        rows = ", ".join(f"{opening}{', '.join(row)})" for row in zip(*cells, strict=True))
        definition = ", ".join(map(" ".join, zip(names, types, strict=True)))
        if self.dialect == "bigquery":
            self.execute(f"CREATE TABLE {table} AS SELECT * FROM UNNEST(ARRAY<STRUCT<{definition}>>[{rows}])")
        else:
            storage = {"clickhouse": " ENGINE = Memory", "spark": " USING parquet"}.get(self.dialect, "")
            self.execute(f"CREATE TABLE {table} ({definition}){storage}", f"INSERT INTO {table} VALUES {rows}")
        return name

    def _type(self, kind, values):
        if (kind, self.dialect) == ("blind", "postgres"):
            self.execute(_BLIND)
        if types := _OTHER_TYPES.get(kind):
            name = types.get(self.dialect) or types.get(None) or _TYPES[self.dialect][0]
        else:
            name = _TYPES[self.dialect][_KINDS.index(kind)] or "DateTime64(6, 'America/New_York')"
        return f"Nullable({name})" if self.dialect == "clickhouse" and None in values else name

    def _literal(self, value, kind, type_name):
        weak = self.dialect in ("sqlite", "mysql")  # no NaN, and no casts needed
        if value is None or (weak and isinstance(value, float) and not math.isfinite(value)):
            return "NULL"
        if kind in ("text", "blind"):
            return text.string_literal(self.dialect, value)
        if kind in ("boolean", "integer"):
            return str(value).upper()
        if kind in ("double", "real"):
            written = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(value), str(value))
            return written if weak else f"CAST('{written}' AS {type_name})"
        if kind == "zoned" and self.dialect in ("mysql", "clickhouse"):
            written = f"'{value.astimezone(UTC).replace(tzinfo=None)}'"
            return written if weak else f"toDateTime64({written}, 6, 'UTC')"
        return f"'{value}'" if weak else f"CAST('{value}' AS {type_name})"
