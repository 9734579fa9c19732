"""Checks of an engine on a user's own settings and rows.

`values` holds its encodings to the reference, `meaning` its expressions to DuckDB, and `leaks` changes labels.
"""

import gc
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from sqlte.errors import Error
from sqlte.parity import meaning, values
from sqlte.parity.leaks import check as check_leaks
from sqlte.parity.report import Report
from sqlte.parity.rows import Rows
from sqlte.parity.values import tolerance
from sqlte.run import job
from sqlte.run.database import Database
from sqlte.spec import Spec

__all__ = ["Report", "check", "tolerance"]


@contextmanager
def _without_collection() -> Iterator[None]:
    """The reference makes millions of tuples and no cycles; searching them for some would take half its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def check(
    spec: Spec, data: Any, connection: Any = None, dialect: str | None = None, encoded: Any = None, leaks: bool = True
) -> Report:
    """With `encoded`, a table that someone built is compared in place of a fresh run."""
    if encoded is not None and connection is None:
        raise Error("names a table, so it needs the connection", "encoded")
    with ExitStack() as stack:
        if connection is not None:
            connection, dialect = stack.enter_context(Database(connection, dialect)), None
        binding = stack.enter_context(job.bound(spec, "encode", data, connection, dialect))
        rows = Rows(binding, with_raw=leaks)
        report = Report(len(rows), tolerance(rows.spec, rows.data))
        meaning.check(report, binding.source, list(rows.settings.values()))
        if encoded is None:
            values.check_queries(report, rows)
        else:
            values.check_table(report, rows, stack.enter_context(job.opened(encoded, {}, connection)))
    if leaks:
        check_leaks(report, rows)
    return report
