"""Data drawn so that a density can be laid over it."""

import numpy as np

from mlecheck.numerics.types import Array
from mlecheck.views.drawing import Series

_MOST_BINS = 40


def masses(x: Array, weights: Array = None, censored: Array = None) -> tuple[Array, Array]:
    """The distinct values seen exactly, and the Kaplan–Meier probability of each."""
    values, groups = np.unique(x, return_inverse=True)
    weights = np.ones(len(x)) if weights is None else np.asarray(weights, dtype=float)
    at_risk = np.bincount(groups, weights)[::-1].cumsum()[::-1]
    events = np.bincount(groups, weights if censored is None else weights * np.logical_not(censored))
    seen = events > 0
    survival = np.cumprod(1 - events[seen] / at_risk[seen])
    return values[seen], -np.diff(survival, prepend=1.0)


def bars(values: Array, mass: Array, low: float, high: float, discrete: bool, n: int) -> Series:
    """A histogram from `low` to `high`, on the scale of a density, with bins that suit `n` values."""
    if discrete:
        width = np.ceil((high - low + 1) / _MOST_BINS)
        edges = low - 0.5 + width * np.arange(np.ceil((high - low + 1) / width) + 1)
    else:
        edges = np.linspace(low, high, min(2 + int(1.5 * n**0.4), _MOST_BINS) + 1)
    edges = np.unique(edges)
    heights = np.histogram(values, edges, weights=mass)[0] / np.diff(edges)
    outline = np.repeat(edges, 2).tolist(), [0.0, *np.repeat(heights, 2).tolist(), 0.0]
    return Series("area", "data", *outline, "data")
