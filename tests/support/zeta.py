"""The ZetaSQL evaluator behind enough of DB-API for sqlte. It keeps no tables, so each one is a CTE."""

import re
from datetime import UTC, date, datetime, timedelta

from zetasql.api import CatalogBuilder, PreparedQuery
from zetasql.core.local_service import local_service_pb2
from zetasql.types import AnalyzerOptions, LanguageOptions, ProductMode, TypeKind, ZetaSQLBuiltinFunctionOptions

_TYPES = {kind: kind.name.removeprefix("TYPE_").replace("DOUBLE", "FLOAT64") for kind in TypeKind}


class Evaluator:
    def __init__(self):
        language = LanguageOptions.maximum_features()
        language.product_mode = ProductMode.PRODUCT_EXTERNAL
        functions = ZetaSQLBuiltinFunctionOptions(language_options=language)
        self.catalog = CatalogBuilder("c").with_builtin_functions(functions).build()
        self.options = AnalyzerOptions(language_options=language, default_timezone="UTC")  # as in BigQuery
        self.tables = {}

    def cursor(self):
        return self

    def commit(self):
        pass

    close = commit

    def execute(self, sql):
        sql = re.sub(r"\A(\s*--.*\n)+", "", sql).strip()
        if match := re.match(r"(?s)CREATE (OR REPLACE )?(?:TEMP )?TABLE (IF NOT EXISTS )?(\S+) (AS|COPY)\s(.*)", sql):
            replaces, optional, name, how, query = match.groups()
            if replaces or name not in self.tables:
                self._keep(name, f"SELECT * FROM {query}" if how == "COPY" else query)
            elif not optional:
                raise ValueError(f"Already Exists: Table {name}")
        elif match := re.match(r"(?s)INSERT INTO (\S+)\s(.*)", sql):
            self._keep(match[1], f"(SELECT * FROM {match[1]}) UNION ALL ({match[2]}\n)")
        elif match := re.match(r"(?s)DELETE FROM ((\S+).*?)\sWHERE\s(.*)", sql):
            self._keep(match[2], f"SELECT * FROM {match[1]} WHERE ({match[3]}) IS NOT TRUE")
        elif match := re.match(r"DROP TABLE (IF EXISTS )?(\S+)", sql):
            if not self.tables.pop(match[2], None) and not match[1]:
                raise ValueError(f"Not found: Table {match[2]}")
        else:
            with self._prepared(sql) as query:
                self.description = [(column.name,) for column in query.columns]
                self.rows = [list(map(_value, row.cell)) for row in _evaluate(query)]

    def _prepared(self, sql):
        builder = PreparedQuery.builder().set_sql(self._self_contained(sql)).set_analyzer_options(self.options)
        return builder.set_catalog(self.catalog).prepare()

    def _keep(self, name, sql):
        """Evaluates the query now, and keeps its rows as literals."""
        with self._prepared(f"SELECT FORMAT('%T', kept), kept.* FROM ({sql}\n) AS kept") as query:
            fields = [f"`{_escaped(column.name)}` {_TYPES[column.type.type_kind]}" for column in query.columns[1:]]
            rows = [row.cell[0].string_value for row in _evaluate(query)]
        self.tables[name] = f"SELECT * FROM UNNEST(ARRAY<STRUCT<{', '.join(fields)}>>[{', '.join(rows)}])"

    def fetchall(self):
        return self.rows

    def _self_contained(self, sql):
        used = [f"{name} AS ({query})" for name, query in self.tables.items() if name in sql]
        return f"WITH {', '.join(used)} SELECT * FROM ({sql}\n)" if used else sql


def _escaped(name):
    return name.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n")


def _evaluate(query):
    """The rows as raw messages: the package's own wrappers drop timestamps."""
    request = local_service_pb2.EvaluateQueryRequest(prepared_query_id=query._prepared_id)
    call = query._service.wasm_client.call_grpc_func
    return call(
        "ZetaSqlLocalService_EvaluateQuery", request, local_service_pb2.EvaluateQueryResponse
    ).content.table_data.row


def _value(cell):
    kind = cell.WhichOneof("value")
    value = kind and getattr(cell, kind)
    if kind == "timestamp_value":
        return datetime.fromtimestamp(value.seconds, UTC) + timedelta(microseconds=value.nanos // 1000)
    if kind == "datetime_value":
        fields = ((26, 14), (22, 4), (17, 5), (12, 5), (6, 6), (0, 6))  # where each starts, and its bits
        parts = [value.bit_field_datetime_seconds >> start & (1 << bits) - 1 for start, bits in fields]
        return datetime(*parts, value.nanos // 1000)
    return date(1970, 1, 1) + timedelta(value) if kind == "date_value" else value
