"""What can be done with a store."""

from typing import TYPE_CHECKING, Any

from sqlte.errors import Error, shown
from sqlte.inputs import is_table
from sqlte.query import Query
from sqlte.spec import parse, rules, values
from sqlte.sql import guards, plan
from sqlte.sql.render import check_mapping, sums_table
from sqlte.store.reading import StoredMapping, StoredScoring
from sqlte.store.tables import Tables
from sqlte.store.writing import Change, Fit, Statements

if TYPE_CHECKING:
    from sqlte.model import Model


class Store:
    """`tables` are the names of its tables of sums."""

    def __init__(self, settings: dict[str, Any], name: str) -> None:
        self.settings, self.spec = settings, guards.settled(parse(settings))
        rules.check_command(self.spec, "fit")
        name = values.text(name, "model")
        self.tables = [sums_table(name, self.spec, position) for position in range(len(self.spec.groups))]
        self._tables = Tables(self.spec, dict(zip(self.spec.groups, self.tables, strict=True)))

    def fit(self, table: Any, batch: str = "fit") -> Statements:
        """Create the tables of sums that are missing, from a table of training rows."""
        return Fit(self._tables, _table(table), _batch(batch))

    def update(self, table: Any, batch: str, replace: bool = False) -> Statements:
        """Add the sums of a table of new rows. With `replace`, they take the place of the batch of that name."""
        rules.check_command(self.spec, "update")
        return Change(self._tables, _table(table), _batch(batch), "replace" if replace else "add")

    def drop(self, batch: str) -> Statements:
        """Take a batch out, as if it had never been added."""
        return Change(self._tables, None, _batch(batch), "drop")

    def apply(self, table: Any, max_unseen: float | None = None) -> Query:
        """A table's rows with their encodings. Refused if, for any feature, more than the share `max_unseen` of them
        have a category with no training row."""
        if max_unseen is not None and not 0 <= values.number(max_unseen, "max_unseen") <= 1:
            raise Error(f"expected a share from 0 to 1, got {shown(max_unseen)}", "max_unseen")
        return StoredScoring(self._tables, _table(table), max_unseen)

    def mapping(self, feature: Any = None) -> Query:
        """One feature's value for each category."""
        spec = plan.narrowed(self.spec, rules.find_feature(self.spec, feature))
        check_mapping(spec)
        return StoredMapping(Tables(spec, self._tables.names), self._tables)

    def load(self, connection: Any, dialect: str | None = None) -> "Model":
        """The sums as a model, which needs the connection no more."""
        from sqlte.store.loading import load

        return load(self.settings, self._tables, connection, dialect)


def _table(table: Any) -> Any:
    if not is_table(table):
        raise Error("a store reads tables and queries; for frames and files, use Encoder.fit")
    return table


def _batch(name: Any) -> str:
    written = values.batch(name)
    if written.lower().startswith("sqlte: "):
        raise Error(f"{shown(written)} starts as the tables' own notes do; choose another name", "batch")
    return written
