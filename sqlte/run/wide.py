"""`encode` for many features, a few at a time. Planning one query for all takes time that grows with the square of
their number, or faster."""

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.run.binding import Binding
from sqlte.sql.render import render

_FEATURES = 16  # in one query


def suits(binding: Binding) -> bool:
    return len(binding.spec.features) > _FEATURES and binding.source.can_hold(
        8 * (len(binding.spec.outputs()) + _FEATURES)
    )


def encode(binding: Binding, counting: bool = False) -> pa.Table:
    """The outputs, in the order of the rows. With `counting`, the summary gets each feature's number of categories."""
    source, features, columns = binding.source, binding.spec.features, {}
    for start in range(0, len(features), _FEATURES):
        few = features[start : start + _FEATURES]
        table = source.arrow(render("encode", binding.plan(*few, row=source.row)))
        added = table.remove_column(0).take(pc.inverse_permutation(table.column(0)))
        columns.update(dict(zip(added.column_names, added.columns, strict=True)))
        if counting:
            counts = sorted(source.rows(render("categories", binding.plan(*few))))
            binding.summary.categories |= {few[position].name: int(count) for position, count, _ in counts}
    return pa.table(columns)
