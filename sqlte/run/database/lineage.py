"""Which tables an input's rows come from, as the engine's catalog tells."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from sqlglot import exp

from sqlte.errors import Error, shown
from sqlte.run.database import listings
from sqlte.sql import names, text
from sqlte.sql.names import Name

if TYPE_CHECKING:
    from sqlte.run.database.database import Database

Definition = tuple[Name, str | None]  # a view or a function, and its SQL if the engine shows it


class Lineage:
    """Relations are tables' names or subqueries, as they stand in SQL."""

    def __init__(self, database: "Database") -> None:
        self.database, self.dialect = database, database.dialect

    @cached_property
    def catalogs(self) -> list[str]:
        sql = listings.CATALOGS.get(self.dialect.name)
        return [name for (name,) in self.database.fetch(sql)[1]] if sql else []

    def are_one(self, first: str, second: str) -> bool:
        """Whether two relations are the whole of one table."""
        ours, theirs = self._wholes(first), self._wholes(second)
        if not any(self._may_be_among(name, theirs) for name in ours):
            return False
        # A view's SQL may leave out the schema, so tables of one name are told apart by their sizes.
        sizes = [f"(SELECT {self.dialect.count}(*) FROM {relation} AS t)" for relation in (first, second)]
        [(one, other)] = self.database.fetch(f"SELECT {sizes[0]} AS one_size, {sizes[1]} AS other_size")[1]
        return bool(one) and bool(one == other)

    def may_read(self, sources: Iterable[str], table: str) -> bool:
        """Whether any of these relations would lose rows with the table. Refused if a view hides what it reads."""
        lost = self._sharing(table)
        return any(self._may_be_among(name, lost) for source in set(sources) for name in self._tables_behind(source))

    def _may_be_among(self, name: Name, others: Iterable[Name]) -> bool:
        return any(names.may_be_one(self.dialect, name, other, self.catalogs) for other in others)

    def _wholes(self, relation: str) -> set[Name]:
        """The names of what the relation is merely another name for."""
        found: set[Name] = set()
        unread: list[Definition] = [((), f"SELECT * FROM {relation} AS t")]
        while unread:
            view, sql = unread.pop()
            if sql and (name := names.whole_of(self.dialect, sql)) and name not in found:
                found.add(name)
                unread += self._definitions(listings.VIEWS, {name}, view)
        return found

    def _tables_behind(self, source: str) -> Iterator[Name]:
        if explain := listings.PLANS.get(self.dialect.name):
            [(plan,)] = self.database.fetch(explain.format(source))[1]
            for name in re.findall(r"SubqueryAlias (.+\..+)", plan):
                yield tuple(name.replace("`", "").split("."))
        unread: list[Definition] = [((), f"SELECT * FROM {source} AS t")]
        seen = set(unread)
        while unread:
            view, sql = unread.pop()
            if not sql:
                problem = f"cannot tell whether the input {shown('.'.join(view))} reads the table to replace"
                raise Error(f"{problem}, as its SQL is not shown; choose another name, or drop that table yourself")
            tables, functions = names.read_by(self.dialect, sql)
            yield from tables
            found = {*self._definitions(listings.VIEWS, tables, view)}
            found |= {*self._definitions(listings.FUNCTIONS, functions, view)}
            unread += found - seen
            seen |= found

    def _sharing(self, table: str) -> list[Name]:
        """The table, and those that hold its rows or whose rows it holds, as partitions do."""
        name = names.parts(self.dialect, table)
        if not (sql := listings.SHARING.get(self.dialect.name)):
            return [name]
        return [name, *self.database.fetch(sql.format(relation=self._literal(table), name=self._literal(name[-1])))[1]]

    def _definitions(self, listing: Mapping[str, str], sought: set[Name], within: Name) -> Iterator[Definition]:
        """What these names may stand for. In the view `within`, they may leave out its catalog and its schema."""
        if not (template := listing.get(self.dialect.name)):
            return
        places = defaultdict(set)  # the names that one query can ask for
        for name in sought:
            for each in (name, (*within[: -len(name)], *name)):
                places[self._asking(template, each[:-1], [])].add(each)
        for group in places.values():
            try:
                rows = self.database.fetch(self._asking(template, min(group)[:-1], group))[1]
            except Error:  # there is no such catalog, or no right to look into it
                rows = [(*name, None) for name in group if self.database.exists(self._quoted(name))]
            yield from ((tuple(name), sql) for *name, sql in rows if self._may_be_among(tuple(name), group))

    def _asking(self, template: str, qualifier: Name, sought: Iterable[Name]) -> str:
        return template.format(
            names=", ".join(sorted({f"LOWER({self._literal(name[-1])})" for name in sought})),
            schema=self._literal(qualifier[-1]) if qualifier else "NULL",
            catalog=self._quoted(qualifier[:-1]) + "." if qualifier[:-1] else "",
            qualifier=self._quoted(qualifier) + "." if qualifier else "",
        )

    def _quoted(self, name: Sequence[str]) -> str:
        """A word that is no name may be too long for one, so nothing is refused here."""
        return ".".join(exp.to_identifier(part, quoted=True).sql(self.dialect.name) for part in name)

    def _literal(self, value: str) -> str:
        return text.string_literal(self.dialect.name, value)
