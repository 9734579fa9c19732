"""Settings: how they are written, what is refused, and their checked form."""

from sqlte.spec.parse import parse
from sqlte.spec.types import Column, Duration, Feature, Instant, Label, Spec

__all__ = ["Column", "Duration", "Feature", "Instant", "Label", "Spec", "parse"]
