"""Leaving the user's transaction as it was found: usable after a failure, and closed if it was not open."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlte.run.database.clients import Client
from sqlte.run.database.drivers import Driver, State
from sqlte.sql.dialects import Dialect


class Transactions:
    def __init__(self, client: Client, driver: Driver, held: bool) -> None:
        self.client, self.driver, self.held = client, driver, held
        self.begin = ""
        self.savepoint: tuple[str, ...] = ()
        self.depth = 0

    def speak(self, dialect: Dialect) -> None:
        self.begin = dialect.begin.split("; ")[-1]  # what a script sets before that would stay with the user's session
        self.savepoint = dialect.savepoint

    def state(self) -> State:
        if self.depth:
            return State.HELD
        state = self.driver.state(self.client.connection)
        return State.HELD if self.held and state is State.OPEN else state

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around one statement that changes no data."""
        state = self.state() if self.driver.reads_in_transactions else State.AUTOCOMMIT
        if state is State.AUTOCOMMIT:
            yield
        else:
            with self._implicit(commit=True) if state is State.IDLE else self._within(state):
                yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        state = self.state()
        if state is State.AUTOCOMMIT:
            guard = self._explicit()
        elif state is State.IDLE:
            guard = self._implicit(commit=not self.held)
        else:
            guard = self._within(state)
        self.depth += 1
        try:
            with guard:
                yield
        finally:
            self.depth -= 1
        if state is State.OPEN:
            self.client.connection.commit()

    @contextmanager
    def _explicit(self) -> Iterator[None]:
        if not self.begin:
            yield
            return
        self.client.execute(self.begin)
        try:
            yield
            self.client.execute("COMMIT")
        except BaseException:
            self._attempt("ROLLBACK")
            raise

    @contextmanager
    def _implicit(self, commit: bool) -> Iterator[None]:
        try:
            yield
            if commit:
                self.client.connection.commit()
        except BaseException:
            with suppress(Exception):
                self.client.connection.rollback()
            raise

    @contextmanager
    def _within(self, state: State) -> Iterator[None]:
        """A savepoint, if the engine has them. A driver that cannot tell its state may have no transaction for one."""
        statements = [sql.format(f"sqlte_{self.depth}_{id(self):x}") for sql in self.savepoint]
        if not statements or not self._attempt(statements[0]):
            yield
            return
        _, undo, release = statements
        try:
            yield
        except BaseException:
            # MySQL commits before a CREATE TABLE, which drops the savepoint. What is open then is all ours.
            if not self._attempt(undo) and state is State.OPEN:
                with suppress(Exception):
                    self.client.connection.rollback()
            raise
        finally:
            if release:
                self._attempt(release)

    def _attempt(self, sql: str) -> bool:
        try:
            self.client.execute(sql)
        except Exception:
            return False
        return True
