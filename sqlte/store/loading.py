"""Fetching a store as a model."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from sqlte.errors import Error
from sqlte.model import Model
from sqlte.run import job
from sqlte.run.database import Database
from sqlte.sql.render import rendered
from sqlte.store import seen
from sqlte.store.tables import Tables

_NEVER = -1e300  # the newest time of a batch with no training row


def load(settings: dict[str, Any], tables: Tables, connection: Any, dialect: str | None) -> Model:
    job.require(connection)
    with Database(connection, dialect) as database:
        query = tables.alone(database.dialect, seen.places(tables, database))
        seen.ask(database, rendered("store_reading", query)["checks"][1:])
        contents = rendered("store_contents", query)
        sums = dict(zip(tables.spec.groups, map(database.arrow, contents["sums"]), strict=True))
        first, *others = sums
        if others and _contents(database.arrow(contents["sums"][0])) != _contents(sums[first]):
            raise Error("the store was updated while it was being read; load it again")
        labels = tuple(label for (label,) in database.fetch(contents["labels"])[1]) or None
        marks = database.fetch(contents["newest"])[1] if contents["newest"] else []
    newest = {name: time for name, time in sorted(marks) if time > _NEVER}
    batches = [
        replace(batch, labels=labels, newest=newest.get(batch.name), temporal=tables.spec.temporal)
        for batch in Model.from_sums(settings, sums).batches
    ]
    return Model.from_sums(settings, sums, batches)


def _contents(sums: pa.Table) -> pa.Table:
    """What any change of a batch changes, in an order that does not depend on the engine's."""
    ours = sums.select([name for name in sums.column_names if name.lower().startswith("sqlte_")])
    return ours.sort_by([(name, "ascending") for name in ours.column_names])
