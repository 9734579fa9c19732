"""The user's connection, with one face whatever its driver."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

import pyarrow as pa

from sqlte import passwords
from sqlte.errors import Error, first_line, shown
from sqlte.run.database import drivers, opening
from sqlte.run.database.clients import Client, Rows
from sqlte.run.database.lineage import Lineage
from sqlte.run.database.transactions import Transactions
from sqlte.spec import values
from sqlte.sql import dialects, names, text
from sqlte.sql.dialects import Dialect

_UTC = ("UTC", "Etc/UTC", "GMT", "Z", "+00:00")


class Database:
    """Takes a URL, a DB-API connection, a SQLAlchemy engine or connection, a SparkSession or another `Database`.

    Inside `with`, the session is in UTC. Leaving it restores the zone, and closes a connection that was opened here.
    Whatever the driver raises becomes an `Error`, and leaves a transaction of the user's as it was.
    """

    dialect: Dialect
    _client: Client
    _transactions: Transactions
    _zone_changed: bool

    def __init__(self, connection: Any, dialect: str | None = None) -> None:
        self._place = "connection"
        self._reason: Callable[[Exception], str] = first_line
        with ExitStack() as stack, self._translated():
            if isinstance(connection, Database):
                self._client, self._transactions = connection._client, connection._transactions
                self.dialect, self._zone_changed = connection.dialect, connection._zone_changed
            else:
                self._open(opening.opened(connection, stack), dialect)
            self._stack = stack.pop_all()
        self._place, self._reason = self.dialect.name, self._client.reason

    def _open(self, opened: opening.Opened, dialect: str | None) -> None:
        driver = drivers.find(opened.connection)
        self._client, self._zone_changed = driver.client(opened.connection, driver.read_type), False
        self._transactions = Transactions(self._client, driver, opened.held)
        if not (dialect := dialect or driver.dialect):
            with self._transactions.reading():
                dialect = self._client.engine() or opened.dialect
            if dialect not in dialects.DIALECTS:
                kind = type(opened.connection)
                raise Error(f"cannot tell which SQL a {kind.__module__}.{kind.__name__} speaks; name it", "dialect")
        self.dialect = self._client.equipped(dialects.find(dialect))
        self._transactions.speak(self.dialect)

    def __enter__(self) -> Self:
        try:
            self._set_utc()
        except BaseException:
            self._stack.close()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._stack.close()
        except Error:
            if kind is None:  # or the first failure is the one to tell, as when the connection is lost
                raise

    def _set_utc(self) -> None:
        if not self.dialect.utc_session:
            return
        read, write, utc = self.dialect.utc_session
        [(zone,)] = self.fetch(read)[1]
        if zone in _UTC:
            return
        with self._reading():
            self._client.execute(write.format(text.string_literal(self.dialect.name, utc)))
        self._zone_changed = True

        @self._stack.callback
        def restore() -> None:
            with self._reading():
                self._client.restore(write.format(text.string_literal(self.dialect.name, zone)))

    def fetch(self, sql: str) -> Rows:
        with self._reading():
            return self._client.fetch(sql)

    def arrow(self, sql: str) -> pa.Table:
        with self._reading():
            return self._client.arrow(sql)

    def result(self, sql: str) -> Any:
        """An Arrow table, or on Spark a DataFrame."""
        with self._reading():
            return self._client.result(sql, self._zone_changed)

    def collected(self, result: Any) -> pa.Table:
        """What `result` gave, as an Arrow table."""
        with self._translated():
            return self._client.collected(result)

    def schema(self, relation: str, selected: str = "*") -> pa.Schema:
        """Of expressions over a relation called `t`. It reads no row; a type that the driver does not tell is null."""
        return self.arrow(self.dialect.first_rows.format(f"{selected} FROM {relation} AS t", 0)).schema

    def exists(self, relation: str) -> bool:
        """Whether a table, named in SQL, is there to be read."""
        try:
            self.schema(relation, "1 AS one")
        except Error:
            return False
        return True

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, where the engine can. The outermost one commits, unless a block of the user's is to."""
        with ExitStack() as stack:
            with self._translated():
                stack.enter_context(self._transactions.writing())
            yield
            with self._translated():
                stack.close()

    def execute(self, statements: Iterable[str]) -> None:
        """Each by itself, in one transaction."""
        with self.transaction(), self._translated():
            for sql in statements:
                self._client.execute(sql)

    def discard(self, statements: Iterable[str]) -> None:
        """Statements that clean up. One that fails stops no other, and hides no earlier error."""
        for sql in statements:
            with suppress(Error):
                self.execute([sql])

    def create(
        self, table: str, build: Callable[[str], None], replace: bool = False, reads: Iterable[str] = ()
    ) -> None:
        """`build` creates the table whose SQL it is given, from the relations `reads`. A failure changes nothing."""
        if passwords.is_url(table):
            raise Error("expected a table's name, got a URL; that goes in the connection", "table")
        relation = text.relation(self.dialect, values.text(table, "table", "a table's name"))
        if not self.exists(relation):
            with self.transaction():
                build(relation)
        elif not replace:
            raise Error(f"the table {shown(table)} already exists; choose another name, or ask to replace it")
        elif Lineage(self).may_read(reads, relation):
            fix = "choose another name or, if it is another table, name both with their schemas"
            raise Error(f"the table {shown(table)} would replace an input; {fix}")
        else:
            self._replace(relation, build)

    def _replace(self, table: str, build: Callable[[str], None]) -> None:
        schema, name = names.split(self.dialect, table)
        mark = secrets.token_hex(4)
        draft, retired = (schema + text.identifier(self.dialect.name, f"sqlte_{age}_{mark}") for age in ("new", "old"))
        leftovers = [f"DROP TABLE IF EXISTS {draft}", f"DROP TABLE IF EXISTS {retired}"]
        try:
            with self.transaction():
                build(draft)
                self.execute(
                    sql.format(table=table, name=name, draft=draft, retired=retired) for sql in self.dialect.swap
                )
                self.discard(leftovers)
        except BaseException:
            if not self.exists(table):  # the engine has no transactions, and stopped between two renames
                self.discard([f"ALTER TABLE {retired} RENAME TO {table}"])
            self.discard(leftovers if self.exists(table) else leftovers[:1])
            raise

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self._translated(), self._transactions.reading():
            yield

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except Error:
            raise
        except Exception as error:
            if str(error) == "Query interrupted":  # as DuckDB reports Ctrl-C
                raise KeyboardInterrupt from None
            raise Error(self._reason(error) or type(error).__name__, self._place) from error
