"""Running on the user's own database."""

from sqlte.run.database.database import Database

__all__ = ["Database"]
