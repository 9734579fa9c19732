"""Fitted models: mergeable sums for each category, in memory and in a file."""

from sqlte.model.batches import Batch
from sqlte.model.model import Model

__all__ = ["Batch", "Model"]
