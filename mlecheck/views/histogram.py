"""Data drawn so that a density can be laid over it."""

from mlecheck.goodness.empirical import bin_edges, bins_for, histogram
from mlecheck.numerics.types import Array
from mlecheck.views.drawing import Series


def bars(values: Array, mass: Array, low: float, high: float, discrete: bool, n: int) -> Series:
    """A histogram from `low` to `high`, on the scale of a density, with bins that suit `n` values."""
    edges = bin_edges(low, high, step=1) if discrete else bin_edges(low, high, step=0, bins=bins_for(n))
    return Series("area", "data", *histogram(values, mass, edges), "data")
