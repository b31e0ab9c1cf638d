"""`np.where`, `np.all`, `np.any` and `np.clip` for code that runs on one number or on a batch.

On one number, NumPy's own functions cost ten times as much. Each of these gives a number for numbers and an array
for arrays, which no static type can say.
"""

from typing import Any

import numpy as np

from mlecheck.numerics.types import Flags, Number


def choose(condition: Flags, if_true: Number | Flags, if_false: Number | Flags) -> Any:
    if type(condition) is np.ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def every(condition: Flags) -> bool:
    return bool(condition.all() if type(condition) is np.ndarray else condition)


def some(condition: Flags) -> bool:
    return bool(condition.any() if type(condition) is np.ndarray else condition)


def clip(value: Number, low: Number, high: Number) -> Any:
    return choose(value < low, low, choose(value > high, high, value))


def only(condition: Flags, value: Number) -> Any:
    """The value, or NaN where the condition fails."""
    return choose(condition, value, np.float64(np.nan))
