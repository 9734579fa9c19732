"""The times that a model's sums can answer for."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlte.errors import Error, shown
from sqlte.model import meaning
from sqlte.model.batches import Batch
from sqlte.run import duck
from sqlte.spec import Spec, values
from sqlte.spec.types import Instant
from sqlte.sql import dialects, plan

_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)


def settled(spec: Spec, batches: Sequence[Batch]) -> Spec:
    """The settings, knowing from the training rows whether times are dates or plain numbers."""
    seen = next((batch.temporal for batch in batches if batch.temporal is not None), None)
    if None not in (seen, spec.temporal) and seen != spec.temporal:
        raise Error(f"the model's times are {_kind(seen)}, so its durations and as_of must be too", "time")
    return spec if seen is None else replace(spec, temporal=seen)


def earliest_row(spec: Spec, batches: Sequence[Batch]) -> float | None:
    """Without `step` a model holds one total, which only rows after this time may see."""
    if spec.step or spec.as_of:
        return None
    return _last_known(spec, batches)


def _last_known(spec: Spec, batches: Sequence[Batch]) -> float | None:
    delay = spec.delay.amount if spec.delay else 0
    ends = [batch.newest + delay for batch in batches if batch.newest is not None]
    return max(ends + [batch.known for batch in batches if batch.known is not None], default=None)


def too_early(spec: Spec, found: float, earliest: float) -> Error:
    problem = f"a row's time is {written(spec, found)}, and the newest label is known after {written(spec, earliest)}"
    return Error(f"{problem}, so the row would see its future; score later rows, or fit with step, such as 1d", "time")


def as_of(spec: Spec, batches: Sequence[Batch], given: Any) -> Spec:
    """The settings that score all rows at one time, if one is given."""
    if given is None:
        return spec
    if not spec.time:
        raise Error("the model was fitted without time, so it has no history; remove it", "as_of")
    instant = values.instant(values.plain(given, "as_of"), "as_of")
    if None not in (instant.temporal, spec.temporal) and instant.temporal != spec.temporal:
        raise Error(f"the model's times are {_kind(spec.temporal)}, and {shown(instant.text)} is not", "as_of")
    spec = replace(spec, temporal=instant.temporal) if spec.temporal is None else spec
    if not spec.step:
        _check_total_holds(spec, batches, instant)
    return replace(spec, as_of=instant)


def _check_total_holds(spec: Spec, batches: Sequence[Batch], instant: Instant) -> None:
    """One total serves those times at which all its labels are known, and no other label is."""
    fix = "fit with step, such as 1d, to score at any time"
    if instant.expr:
        raise Error(f"a model without step needs a fixed time, not an expression; {fix}", "as_of")
    amount = current(spec, instant)
    if (fitted := spec.as_of) and fitted.amount is not None and amount != fitted.amount:
        raise Error(f"the model holds one total, as of {fitted.text}; {fix}", "as_of")
    if not fitted and any(batch.rows and batch.newest is None and batch.temporal is None for batch in batches):
        raise Error(f"the model has no record of when its labels were known; remove it, or {fix}", "as_of")
    if (end := _last_known(spec, batches)) is not None and amount <= end:
        raise Error(f"the model holds one total, with labels known up to {written(spec, end)}; {fix}", "as_of")


def current(spec: Spec, instant: Instant) -> float:
    """What an `as_of` comes to at this moment."""
    if not instant.expr:
        return time.time_ns() // 1000 if instant.amount is None else instant.amount
    with duck.session() as connection:
        found = connection.sql(f"SELECT {plan.by_name(dialects.DUCKDB)(instant.expr)}").to_arrow_table()
    if (amount := amount_of(spec, found[0][0].as_py())) is None:
        raise Error(f"{shown(instant.expr.expr)} gives no time", "as_of")
    return amount


def amount_of(spec: Spec, value: Any) -> float | None:
    """A row's time as microseconds since 1970, or as the plain number."""
    found = value if type(value) in (datetime, int) else meaning.plain(value)
    if isinstance(found, str):
        is_month = len(found) == len("2024-03") and found[4] == "-"
        found = meaning.spelled(found + "-01" * is_month, among_text=False)
    if (found := meaning.stands_for(found)) is None:
        return None
    if isinstance(found, meaning.FineTime):
        found = found.moment
    if isinstance(found, datetime) and spec.temporal is not False:
        return (found - _EPOCH) // _MICROSECOND
    if isinstance(found, int | float) and not spec.temporal and abs(found) <= sys.float_info.max:
        return found
    fix = "a datetime, a date or ISO text" if spec.temporal else "a number"
    raise Error(f"{shown(value)} is not one of the model's times; give {fix}", "time")


def written(spec: Spec, amount: float) -> str:
    return meaning.written(_EPOCH + amount * _MICROSECOND if spec.temporal else meaning.stands_for(amount))


def _kind(temporal: bool | None) -> str:
    return "dates or timestamps" if temporal else "plain numbers"
