"""The definitions in plain Python: the oracle that the SQL is compared with.

Sums are whole numbers of a common unit, so adding a row and taking it out again is exact. Nothing here is shared
with the SQL. `data` maps each column's name to its values; under `train_where`, its name maps to the condition's.
"""

from sqlte.reference.holdouts import apply, encode, fitted
from sqlte.reference.losses import tune
from sqlte.reference.plain import smoothed_target_encode
from sqlte.reference.rows import Contributions, folds, instant, integer_hash, text_hash, times
from sqlte.reference.visible import information_value

__all__ = [
    "Contributions",
    "apply",
    "encode",
    "fitted",
    "folds",
    "information_value",
    "instant",
    "integer_hash",
    "smoothed_target_encode",
    "text_hash",
    "times",
    "tune",
]
