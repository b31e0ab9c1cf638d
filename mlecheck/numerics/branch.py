"""Branches that serve one number and a batch alike. On one number, NumPy's own cost ten times as much."""

import numpy as np

from mlecheck.numerics.types import Array


def choose(condition: Array, if_true: Array, if_false: Array) -> Array:
    if type(condition) is np.ndarray:
        return np.where(condition, if_true, if_false)
    return if_true if condition else if_false


def every(condition: Array) -> Array:
    return condition.all() if type(condition) is np.ndarray else condition


def some(condition: Array) -> Array:
    return condition.any() if type(condition) is np.ndarray else condition


def clip(value: Array, low: Array, high: Array) -> Array:
    return choose(value < low, low, choose(value > high, high, value))


def only(condition: Array, value: Array) -> Array:
    """The value, or NaN where the condition fails."""
    return choose(condition, value, np.float64(np.nan))
