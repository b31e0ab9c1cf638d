"""Choosing starting values from a function's values on a grid."""

from collections.abc import Iterable

import numpy as np

from mlecheck.numerics.types import Array


def grid_peaks(values: Array, most: int, margin: float = np.inf, axes: Iterable[int] | None = None) -> Array:
    """The flat indices of the `most` highest local maxima on a grid, highest first.

    A point is compared with its neighbours along `axes`, which by default are all. Maxima that lie more than
    `margin` below the highest are left out.
    """
    values = np.fmax(values, -np.inf)
    is_peak = values > (values.max() - margin if margin < np.inf else -np.inf)
    for axis in range(values.ndim) if axes is None else axes:
        along, flags = values.swapaxes(0, axis), is_peak.swapaxes(0, axis)
        flags[1:] &= along[1:] > along[:-1]
        flags[:-1] &= along[:-1] >= along[1:]
    indices = np.flatnonzero(is_peak)
    maxima = values.flat[indices]
    return indices[np.argsort(-maxima)[:most]]
