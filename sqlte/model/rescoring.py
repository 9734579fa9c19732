"""A model's sums under other settings."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlte.errors import Error, listed
from sqlte.model.batches import Batch
from sqlte.model.sums import Sums
from sqlte.spec import Feature, Spec, values
from sqlte.spec.table import SETTINGS
from sqlte.sql.render import sums_columns

_SHAPING = ("target", "positive", "classes", "weight", "trials", "train_where", "time", "known_at", "delay", "step")
OF_FOLDS = ("holdout", *(name for name, setting in SETTINGS.items() if setting.holdout == "kfold"))
_HORIZONS = ("window", "half_life")


def merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """None removes a setting. A half-life takes the place of a window, and a window that of a half-life."""
    replaced = _HORIZONS if any(changes.get(name) is not None for name in _HORIZONS) else ()
    kept = {name: value for name, value in settings.items() if name not in replaced}
    changed = dict(values.plain(kept | dict(changes)))
    entries = values.as_list(changed.get("features"))
    for name in changes:
        if changed.get(name) in (None, settings.get(name)):
            continue
        if name in OF_FOLDS:
            raise Error("is for holding training rows out, and a model scores only new ones; remove it", name)
        if all(isinstance(entry, dict) and name in entry for entry in entries) and "features" not in changes:
            raise Error("reaches no feature, since each has its own; change it in features", name)
    return changed


def tables_for(spec: Spec, sums: Sums, batches: Sequence[Batch]) -> list[pa.Table]:
    """A table for each group of `spec`, from the sums that were fitted."""
    for name in _SHAPING + (() if spec.step else ("as_of",)):
        if _shape(spec, name) != _shape(sums.spec, name):
            raise Error("shaped the model's sums, so it must stay as it was fitted; to change it, fit again", name)
    binary = all(batch.labels is not None and set(batch.labels) <= {"0", "1"} for batch in batches)
    return [_table(spec, features, sums, binary) for features in spec.groups.values()]


def _shape(spec: Spec, name: str) -> Any:
    value = getattr(spec, name)
    return None if name == "delay" and value and not value.amount else value


def _table(spec: Spec, features: list[Feature], sums: Sums, binary: bool) -> pa.Table:
    first, wanted = features[0], sums_columns(spec, features[0])
    fitted = zip(sums.spec.groups.values(), sums.tables, strict=True)
    holding = [(others[0], table) for others, table in fitted if set(first.key) <= set(others[0].key)]
    if not holding:
        names = listed(column.name for column in first.key)
        raise Error(f"the model has no sums by {names}, with the same bins and expressions; fit again", first.place)
    if not spec.step:
        holding = [(other, table) for other, table in holding if other.window == first.window and not first.half_life]
    if not holding:
        name = "half_life" if first.half_life else "window"
        raise Error("must stay as it was fitted, since the model has no step; fit with step, and any will do", name)
    tables = sorted((_completed(spec, table, binary) for _, table in holding), key=len)
    for table in tables:
        if set(wanted) <= set(table.column_names):
            return table.select(wanted)
    setting = "smoothing" if any(feature.smoothing == "auto" for feature in features) else "method"
    raise Error("needs a sum of the target that the model did not keep; fit again with it", setting)


def _completed(spec: Spec, table: pa.Table, binary: bool) -> pa.Table:
    """For a target of 0s and 1s, the sums that only some methods keep follow from n and s."""
    if spec.labels or not (binary or spec.trials):
        return table
    n, s = table["sqlte_n"], table["sqlte_s"]
    within = pc.if_else(pc.greater(n, 0), pc.subtract(s, pc.divide(pc.multiply(s, s), n)), 0.0)
    for name, column in (("sqlte_within", within), ("sqlte_invalid", pa.repeat(0, len(table)))):
        if name not in table.column_names:
            table = table.append_column(name, column)
    return table
