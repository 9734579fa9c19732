"""The ways in which a frame is run, whatever its size."""

from contextlib import ExitStack, contextmanager
from unittest import mock

EXECUTORS = {
    "SQL": {"coded.fits": lambda *_: False, "arrays.selects.selected": lambda *_: None},
    "small": {},
    "large": {
        "sources.frame.LARGE": 0,
        "coded._THREADED_ROWS": 0,
        "coded._HELD_CELLS": 0,
        "arrays.blocks.ROWS": 7,
        "arrays.sorting._LEAST_ROWS": 1,
        "arrays.sorting._SAMPLE": 0,
    },
}


@contextmanager
def executor(name):
    with ExitStack() as stack:
        for target, value in EXECUTORS[name].items():
            stack.enter_context(mock.patch(f"sqlte.run.{target}", value))
        yield
