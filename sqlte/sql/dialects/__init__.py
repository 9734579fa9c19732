"""How the dialects differ: one table of small primitives. `base.py` says what each means; each engine has a file.

The dbt package gets its copy from this table (`make generate`).
"""

from sqlte.errors import Error, shown, suggestion
from sqlte.sql.dialects.base import Dialect
from sqlte.sql.dialects.bigquery import BIGQUERY
from sqlte.sql.dialects.clickhouse import CLICKHOUSE
from sqlte.sql.dialects.duckdb import DUCKDB
from sqlte.sql.dialects.mysql import MYSQL
from sqlte.sql.dialects.postgres import POSTGRES
from sqlte.sql.dialects.redshift import REDSHIFT
from sqlte.sql.dialects.snowflake import SNOWFLAKE
from sqlte.sql.dialects.spark import DATABRICKS, SPARK
from sqlte.sql.dialects.sqlite import SQLITE
from sqlte.sql.dialects.trino import ATHENA, TRINO
from sqlte.sql.dialects.tsql import TSQL

__all__ = ["DIALECTS", "DUCKDB", "Dialect", "find"]

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        *(DUCKDB, POSTGRES, MYSQL, SQLITE, CLICKHOUSE, SPARK, TRINO, BIGQUERY),
        *(SNOWFLAKE, REDSHIFT, DATABRICKS, ATHENA, TSQL),
    )
}


def find(name: str) -> Dialect:
    if name not in DIALECTS:
        aliases = {adapter: dialect.name for dialect in DIALECTS.values() for adapter in dialect.adapters}
        nearest = (aliases | {"mssql": "tsql"}).get(name, name)
        raise Error(f"unknown dialect {shown(name)}; {suggestion(str(nearest), DIALECTS)}", "dialect")
    return DIALECTS[name]
