"""Smoothed target encoding, compiled to SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sqlte.encoder import Encoder
from sqlte.errors import Error
from sqlte.inputs import File
from sqlte.query import Query
from sqlte.reference import smoothed_target_encode
from sqlte.run.progress import progress

if TYPE_CHECKING:
    from sqlte.model import Model
    from sqlte.suggesting import suggest

__all__ = ["Encoder", "Error", "File", "Model", "Query", "progress", "smoothed_target_encode", "suggest"]

_LAZY = {"Model": "sqlte.model", "suggest": "sqlte.suggesting"}  # they need DuckDB and Arrow; writing SQL does not


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'sqlte' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
