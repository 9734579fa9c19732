"""Smoothed target encoding, compiled to SQL."""

from typing import TYPE_CHECKING, Any

from sqlte.encoder import Encoder
from sqlte.errors import Error
from sqlte.inputs import File
from sqlte.query import Query
from sqlte.reference import smoothed_target_encode
from sqlte.run.progress import progress

if TYPE_CHECKING:
    from sqlte.model import Model

__all__ = ["Encoder", "Error", "File", "Model", "Query", "progress", "smoothed_target_encode"]


def __getattr__(name: str) -> Any:
    if name != "Model":
        raise AttributeError(f"module 'sqlte' has no attribute {name!r}")
    from sqlte.model import Model  # it needs DuckDB and Arrow, which writing SQL does not

    return Model
