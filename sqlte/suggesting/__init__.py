"""Choosing features by what they add to a linear fit of held-out values. docs/suggest.md describes the search."""

from sqlte.suggesting.entry import suggest
from sqlte.suggesting.suggestion import Suggestion

__all__ = ["Suggestion", "suggest"]
