"""From an input's rows to one batch of sums. Of a table, only the sums leave its database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from sqlte.errors import Error
from sqlte.model import batches, fingerprints, meaning, reading
from sqlte.model.batches import Batch
from sqlte.model.sums import Sums
from sqlte.run import job
from sqlte.run.binding import Binding, Summary
from sqlte.run.summed import tables_in_memory
from sqlte.spec import Spec
from sqlte.sql import text
from sqlte.sql.render import render

MOST_LABELS = 1000


@dataclass(frozen=True)
class Summed:
    sums: Sums
    batch: Batch
    summary: Summary


def summed(
    spec: Spec,
    data: Any,
    name: str | None,
    earlier: Sequence[Batch],
    connection: Any,
    dialect: str | None,
    fingerprint: bool = True,
    command: str = "update",
) -> Summed:
    """Rows without a name are refused if they are those of an `earlier` batch."""
    with job.bound(spec, command, data, connection, dialect) as binding:
        source, kinds = binding.source, batches.trained_kinds(earlier) or reading.kinds(binding)
        reading.as_trained(binding, kinds)
        sums = Sums.fetched(spec, _tables(binding, name))
        batch = Batch(name, binding.summary.rows, labels=_labels(binding), kinds=kinds, **_times(binding))
        if fingerprint:
            found = fingerprints.of_rows(source) if connection is None else fingerprints.of_sums(sums, batch.newest)
            batch = replace(batch, fingerprint=found)
        if name is None and batch.rows:
            known = {each.fingerprint for each in earlier if each.fingerprint and each.rows == batch.rows}
            if batch.fingerprint in known or (connection is None and fingerprints.in_format1(source, known)):
                problem = "these rows are already in the model; nothing was changed"
                raise Error(f"{problem}. If they are new, give the batch a name", source.title)
        return Summed(sums, batch, binding.summary)


def _tables(binding: Binding, name: str | None) -> list[pa.Table]:
    if (tables := tables_in_memory(binding, name)) is not None:
        return tables
    source, groups = binding.source, binding.spec.groups.values()
    literal = "NULL" if name is None else text.string_literal(source.dialect.name, name)
    return [source.arrow(render("sums", binding.plan(*features, batch=literal))) for features in groups]


def _labels(binding: Binding) -> tuple[str, ...] | None:
    source, target = binding.source, binding.roles["target"]
    if not binding.spec.labels:
        number = source.dialect.double.format(target)
        return None if source.holds(f"{number} <> 0 AND {number} <> 1") else ("0", "1")
    found = source.some(target, f"{target} IS NOT NULL", MOST_LABELS + 1, distinct=True)
    return batches.label_texts(found) if len(found) <= MOST_LABELS else None


def _times(binding: Binding) -> dict[str, Any]:
    if not binding.spec.time:
        return {}
    [(newest, known)] = binding.source.rows(render("newest", binding.plan()))
    return {"newest": meaning.stands_for(newest), "known": meaning.stands_for(known), "temporal": binding.spec.temporal}
