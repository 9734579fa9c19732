"""What a run knows about its input."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from sqlglot import exp

from sqlte.errors import Error, shown, suggestion
from sqlte.spec import Column, Label
from sqlte.sql import expressions, text
from sqlte.sql.dialects import Dialect

if TYPE_CHECKING:
    import pyarrow as pa

NUMBERS = ("integer", "float")
TIMES = ("date", "timestamp", "zoned timestamp")
_ONLY_FILES = "write is for runs on files; for a frame, use the result's own methods"


class Source(ABC):
    """A relation, called `t` in SQL. Its columns have a kind: integer, float, boolean, text, date, timestamp,
    zoned timestamp, null (no value to judge by) or other."""

    title: str  # what messages call it
    dialect: Dialect
    relation: str
    columns: list[str]
    row: str | None = None  # the SQL of a row's 0-based position, if rows have one
    ordered = False  # whether that position is the same on every run, so that folds can be made of it

    @abstractmethod
    def fetch(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        """A query's column names and rows."""

    @abstractmethod
    def result(self, sql: str) -> Any:
        """A query's result, in the form that suits the input."""

    def extended(self, query: Callable[[dict[str, Any]], str]) -> Any:
        """The input with the columns that a query adds. `query` renders it, given what to add to its plan."""
        return self.result(query({}))

    def check_options(self) -> None:  # noqa: B027
        """Once every setting is read, refuse an option for reading that had no effect."""

    def write(self, sql: str, path: str) -> None:
        """Write a query's result to a file."""
        raise Error(_ONLY_FILES)

    def write_extended(self, query: Callable[[dict[str, Any]], str], path: str, counted: Sequence[str]) -> list[int]:
        """Write what `extended` gives. Returns how many of the query's rows meet each of the `counted` conditions."""
        raise Error(_ONLY_FILES)

    def can_hold(self, row_bytes: int) -> bool:
        """Whether the rows are at hand, and this much more for each fits in memory. Only then does `beside` work."""
        return False

    def beside(self, added: "pa.Table") -> Any:
        """The input's columns, then these."""
        raise NotImplementedError

    def native(self, table: "pa.Table") -> Any:
        """A result in the form that suits the input."""
        return table

    def write_beside(self, added: "pa.Table", path: str) -> None:
        """Write the input's columns, then these."""
        raise Error(_ONLY_FILES)

    def standalone(self, dialect: Dialect) -> tuple[str, str]:
        """A relation that reads the input in any session, and the name of its column of positions."""
        raise Error(f"SQL for {dialect.name} needs a table to read, not {self.title}; give a table's name")

    @abstractmethod
    def arrow(self, sql: str) -> "pa.Table": ...

    @abstractmethod
    def kind(self, sql: str, place: str) -> str: ...

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.fetch(sql)[1]

    def figures(self, sql: str) -> dict[str, Any]:
        """The one row of a macro's query."""
        names, [row] = self.fetch(sql)
        return dict(zip(map(str.lower, names), row, strict=True))

    def is_small(self) -> bool:
        """Whether a look at every row is known to cost less than a further step in a query."""
        return False

    def columns_of(self, sql: str) -> list[list[Any]]:
        return [column.to_pylist() for column in self.arrow(sql).columns]

    def stored(self, name: str) -> str:
        return "t." + text.quoted(self.dialect.name, name)

    def everything(self) -> list[tuple[str, str]]:
        """The name and SQL of every column."""
        return [(name, self.stored(name)) for name in self.columns]

    def find(self, name: str, place: str) -> str:
        """The input's spelling of a name: the same, or else the only one that differs just in case."""
        if name in self.columns:
            return name
        alike = [column for column in self.columns if column.casefold() == name.casefold()]
        if len(alike) != 1:
            raise Error(f"no column {shown(name)} in {self.title}; {suggestion(name, self.columns)}", place)
        return alike[0]

    def spell(self, column: Column) -> str:
        """A column setting as SQL, with its values as they are stored."""
        if name := expressions.sole_name(column):
            return self.stored(self.find(name, column.place))
        sql = self.translated(column)
        self.kind(sql, column.place)
        return sql

    def translated(self, column: Column) -> str:
        """An expression in the source's dialect."""
        place = column.place
        return expressions.expression(
            self.dialect.name, column, lambda node: self.in_expression(node, place), lambda sql: self.kind(sql, place)
        )

    def in_expression(self, node: exp.Column, place: str) -> str:
        return self.stored(self.find(node.name, place))

    def read_as(self, column: Column, wanted: str, labels: Sequence[Label] = ()) -> tuple[str, str]:
        """A column setting's SQL and kind. Inputs without types convert it to a number, integer, time or label."""
        sql = self.spell(column)
        return sql, self.kind(sql, column.place)

    def count(self) -> int:
        return int(self.rows(f"SELECT {self.dialect.count}(*) FROM {self.relation} AS t")[0][0])

    def holds(self, condition: str) -> bool:
        """Whether any row meets the condition."""
        return bool(self.some("1", condition))

    def some(self, sql: str, condition: str, count: int = 1, distinct: bool = False) -> list[Any]:
        """Values of `sql` from rows that meet the condition."""
        query = f"{sql} AS sqlte_value FROM {self.relation} AS t WHERE {condition}"
        if distinct:
            query = f"sqlte_value FROM (SELECT DISTINCT {query}) AS sqlte_values"
        return [row[0] for row in self.rows(self.dialect.first_rows.format(query, count))]
