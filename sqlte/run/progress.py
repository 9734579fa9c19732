"""Showing how far a long run has come."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

_WIDTH = 30
_INTERVAL = 0.25  # seconds between drawings, and before the first

# Told of each DuckDB connection that a run opens for itself.
watcher: ContextVar[Callable[[Any], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def progress() -> Iterator[None]:
    """Runs inside this block show on standard error the time so far and, on files and frames, their step's progress.

    >>> with progress():
    ...     pass
    """
    connections: list[Any] = []
    done = threading.Event()

    def watch(connection: Any) -> None:
        # DuckDB's own bar would go to standard output.
        connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
        connections[:] = [connection]

    def draw(started: float) -> None:
        width = 0
        while not done.wait(_INTERVAL):
            line = _line(time.monotonic() - started, connections).ljust(width)
            width = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)
        if width:
            print("\r" + " " * width + "\r", end="", file=sys.stderr, flush=True)

    token, thread = watcher.set(watch), threading.Thread(target=draw, args=[time.monotonic()], daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        watcher.reset(token)


def _line(seconds: float, connections: list[Any]) -> str:
    percent = -1.0
    with suppress(Exception):  # there is no connection of sqlte's own, or it was closed meanwhile
        percent = connections[0].query_progress()
    if percent < 0:
        return f"{seconds:.0f} s, working"
    return f"{seconds:.0f} s [{'#' * int(percent * _WIDTH / 100):<{_WIDTH}}] {percent:3.0f}% of this step"
