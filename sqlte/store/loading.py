"""Fetching a store as a model."""

from dataclasses import replace
from typing import Any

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
        labels = tuple(label for (label,) in database.fetch(contents["labels"])[1]) or None
        marks = database.fetch(contents["newest"])[1] if contents["newest"] else []
    newest = {name: time for name, time in sorted(marks) if time > _NEVER}
    batches = [
        replace(batch, labels=labels, newest=newest.get(batch.name), temporal=tables.spec.temporal)
        for batch in Model.from_sums(settings, sums).batches
    ]
    return Model.from_sums(settings, sums, batches)
