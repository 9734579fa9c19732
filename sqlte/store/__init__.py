"""A model that lives in a warehouse, as tables of sums. Its SQL is in templates/macros/shared/store/."""

from sqlte.store.store import Store

__all__ = ["Store"]
