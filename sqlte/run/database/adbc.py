"""ADBC's drivers. PostgreSQL's sends nothing after an error in a transaction, not even a return to a savepoint."""

import re
import secrets
from decimal import Decimal
from functools import cached_property
from typing import Any

import pyarrow as pa

from sqlte.errors import Error
from sqlte.run.database import types
from sqlte.run.database.clients import ArrowFirst

_TRANSACTION_CONTROL = re.compile(r"(SAVEPOINT|RELEASE|ROLLBACK|COMMIT)\b")
_CAUGHT = """DO $block{tag}$ BEGIN
  PERFORM set_config('sqlte.error', '', TRUE);
  EXECUTE $sql{tag}${sql}$sql{tag}$;
EXCEPTION WHEN OTHERS THEN PERFORM set_config('sqlte.error', SQLERRM, TRUE);
END $block{tag}$"""


def postgres_status(connection: Any) -> str | None:
    try:
        return str(connection.adbc_connection.get_option("adbc.postgresql.transaction_status"))
    except connection.Error:  # another database's driver
        return None


class Adbc(ArrowFirst):
    @cached_property
    def _vendor(self) -> str:
        return str(self.connection.adbc_get_info().get("vendor_name")).lower()

    def engine(self) -> str:
        return {"postgresql": "postgres", "microsoft sql server": "tsql"}.get(self._vendor, self._vendor)

    def execute(self, sql: str) -> None:
        if self._fragile() and not _TRANSACTION_CONTROL.match(sql):
            self._caught(sql)
        else:
            super().execute(sql)

    def arrow(self, sql: str) -> pa.Table:
        if self._fragile():  # a block gives no rows, so the query is tried there first
            self._caught(f"SELECT COUNT(sqlte_tried.*) FROM (\n{sql}\n) AS sqlte_tried")
        return super().arrow(sql)

    def table(self, cursor: Any) -> pa.Table:
        table = cursor.fetch_arrow_table()
        for position, field in enumerate(table.schema):
            if (field.metadata or {}).get(b"ADBC:postgresql:typname") == b"numeric":  # it arrives as text
                numbers = [text and Decimal(text) for text in table[position].to_pylist()]
                table = table.set_column(position, field.name, types.array(field.name, numbers, types.DECIMAL))
        return table

    def _fragile(self) -> bool:
        """Whether an error would cost a transaction."""
        return postgres_status(self.connection) == "intrans" and self._vendor == "postgresql"

    def _caught(self, sql: str) -> None:
        """Run a statement in a block that catches its error on the server."""
        super().execute(_CAUGHT.format(sql=sql, tag=secrets.token_hex(8)))
        if problem := super().arrow("SELECT current_setting('sqlte.error')")[0][0].as_py():
            raise Error(problem, "postgres")
