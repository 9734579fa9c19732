"""How each engine is asked what its views and functions read. The queries may have these fields:

names       the last parts of the names that are sought, in lower case
schema      their schema as a literal, or NULL
catalog     their catalog and a dot, or nothing
qualifier   all that comes before their last part
"""

_POSTGRES_VIEWS = "SELECT schemaname, viewname, definition FROM pg_views WHERE LOWER(viewname) IN ({names})"
_STANDARD = "SELECT table_catalog, table_schema, table_name, view_definition FROM "
_TRINO_VIEWS = _STANDARD + (
    "{catalog}information_schema.views "
    "WHERE table_schema = COALESCE(LOWER({schema}), CURRENT_SCHEMA) AND table_name IN ({names})"
)

# Each view's name, in parts, and then its SQL, which is NULL or empty if the engine does not show it.
VIEWS = {
    "duckdb": """SELECT database_name, schema_name, view_name, sql FROM duckdb_views()
        WHERE NOT internal AND sql <> '' AND LOWER(view_name) IN ({names})""",
    "sqlite": """SELECT name, sql FROM (SELECT * FROM {qualifier}sqlite_master UNION SELECT * FROM sqlite_temp_master)
        WHERE type = 'view' AND LOWER(name) IN ({names})""",
    "postgres": _POSTGRES_VIEWS,
    "redshift": _POSTGRES_VIEWS,
    "mysql": """SELECT table_schema, table_name, view_definition FROM information_schema.views
        WHERE LOWER(table_name) IN ({names})
        UNION ALL SELECT table_schema, table_name, NULL FROM information_schema.tables
        WHERE LOWER(table_name) IN ({names}) AND UPPER(engine) = 'MRG_MYISAM'""",
    "clickhouse": """SELECT database, name, multiIf(
          engine = 'View', as_select,
          engine = 'MaterializedView', concat('TO ', extract(create_table_query, '^[^(]* TO ([^(]*)')),
          engine = 'Dictionary', extract(create_table_query, 'SOURCE.*'),
          engine_full)
        FROM system.tables WHERE LOWER(name) IN ({names})
          AND engine IN ('View', 'MaterializedView', 'Dictionary', 'Distributed', 'Buffer', 'Alias')""",
    "trino": _TRINO_VIEWS,
    "athena": _TRINO_VIEWS,
    "snowflake": _STANDARD + "{catalog}information_schema.views WHERE LOWER(table_name) IN ({names})",
    "bigquery": _STANDARD + "{qualifier}INFORMATION_SCHEMA.VIEWS WHERE LOWER(table_name) IN ({names})",
    "tsql": """SELECT s.name, o.name, COALESCE(m.definition, 'SELECT * FROM ' + y.base_object_name)
        FROM {catalog}sys.objects AS o
        JOIN {catalog}sys.schemas AS s ON s.schema_id = o.schema_id
        LEFT JOIN {catalog}sys.sql_modules AS m ON m.object_id = o.object_id
        LEFT JOIN {catalog}sys.synonyms AS y ON y.object_id = o.object_id
        WHERE o.type IN ('V', 'SN') AND LOWER(o.name) IN ({names})""",
}

# The same for the user's functions, where one can give a table's rows.
FUNCTIONS = {
    "duckdb": """SELECT function_name, macro_definition FROM duckdb_functions()
        WHERE NOT internal AND macro_definition <> '' AND LOWER(function_name) IN ({names})""",
    "postgres": """SELECT proname, pg_get_functiondef(oid) FROM pg_proc
        WHERE prokind = 'f' AND pronamespace <> CAST('pg_catalog' AS REGNAMESPACE) AND LOWER(proname) IN ({names})""",
    "tsql": """SELECT o.name, m.definition FROM sys.objects AS o JOIN sys.sql_modules AS m ON m.object_id = o.object_id
        WHERE o.type IN ('IF', 'TF') AND LOWER(o.name) IN ({names})""",
}

# Where a view may have no SQL, as that of a DataFrame: a plan of the relation {0}, which names each table in full.
PLANS = dict.fromkeys(("spark", "databricks"), "EXPLAIN EXTENDED SELECT * FROM {0} AS t")

# The other tables that lose rows with one. `relation` is its SQL as a literal, and `name` its last part.
SHARING = {
    "postgres": """WITH RECURSIVE
          above(id) AS (SELECT CAST(to_regclass({relation}) AS OID)
            UNION SELECT inhparent FROM pg_inherits JOIN above ON inhrelid = id),
          below(id) AS (SELECT CAST(to_regclass({relation}) AS OID)
            UNION SELECT inhrelid FROM pg_inherits JOIN below ON inhparent = id)
        SELECT n.nspname, c.relname FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
        WHERE c.oid IN (SELECT id FROM above UNION SELECT id FROM below)""",
    "clickhouse": """SELECT database, name FROM system.tables WHERE engine = 'Merge'
        AND match({name}, replaceAll(splitByChar('''', engine_full)[-2], '\\\\\\\\', '\\\\'))""",
}

# Where a catalog's name may stand in the place of a schema's.
CATALOGS = {"duckdb": "SELECT database_name FROM duckdb_databases()"}
