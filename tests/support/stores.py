"""Using a store by `run` or by its printed SQL, with the same results and the same errors."""

from contextlib import closing, contextmanager, suppress
from unittest.mock import patch

import pytest

import sqlte
from sqlte.sql import text
from tests.support.engine import Engine
from tests.support.sample import DATA


def skip_slow(engine):
    if engine.name in ("spark", "trino", "bigquery"):
        pytest.skip("it runs one short test; ClickHouse stands for the engines without transactions")


def data_of(*folds):
    """The sample's rows with these values of `f`."""
    return {name: [v for v, f in zip(values, DATA["f"], strict=True) if f in folds] for name, values in DATA.items()}


class Route:
    def __init__(self, engine, printed=False):
        self.engine, self.printed = engine, printed

    def rows_of(self, events, *folds):
        listed = ", ".join(str(9 if fold is None else fold) for fold in folds)
        table = text.identifier(self.engine.dialect, events)
        return {"query": f"SELECT * FROM {table} AS e WHERE COALESCE(e.f, 9) IN ({listed})"}

    def write(self, statements):
        if not self.printed:
            return statements.run(**self.engine.on)
        client = self.engine.database._client
        try:
            for sql in statements.sql(self.engine.dialect).removesuffix(";").split(";\n\n"):
                client.execute(sql)
            if self.engine.name == "sqlite":  # whose driver begins a transaction by itself
                self.engine.connection.commit()
        except Exception as error:
            if self.engine.database.dialect.begin:
                with suppress(Exception):  # as when a client stops at the error, and leaves
                    client.execute("ROLLBACK")
            raise sqlte.Error(str(error)) from error

    def read(self, query, order="id"):
        if self.printed:
            table = self.engine.database.arrow(query.sql(self.engine.dialect))
        else:
            table = self.engine.database.collected(query.run(**self.engine.on))
        return (table.sort_by(order) if order else table).to_pydict()


@contextmanager
def failing_insert(engine, table):
    """The engine refuses each INSERT of sums into this table."""
    kind, opening = type(engine.database._client), f"INSERT INTO {text.identifier(engine.dialect, table)}"
    execute = kind.execute

    def refusing(client, sql):
        return execute(client, "SELECT * FROM no_such_table" if opening in sql and "batch of sums" in sql else sql)

    with patch.object(kind, "execute", refusing):
        yield


@contextmanager
def second_session(engine):
    first = engine.connection
    if engine.name == "duckdb":
        connection = first.cursor()
    elif engine.name == "postgres":
        connection = type(first).connect(host="127.0.0.1", port=first.info.port, user="postgres", autocommit=True)
    else:
        connection = type(first)(host="127.0.0.1", port=first.port, user="root", database="sqlte", autocommit=True)
    with closing(connection):
        yield Engine(engine.name, connection)
