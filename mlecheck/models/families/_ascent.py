"""How families drive the shared Newton method over data."""

from collections.abc import Callable, Iterable

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.summaries import sketch
from mlecheck.numerics.branch import choose, some
from mlecheck.numerics.types import Array
from mlecheck.optimise.newton import CONVERGED, DIVERGING, Optimum, Point, Surface


def ascend(surface: Surface, start: Point, data: Data) -> Optimum:
    """Climb from `start`. On large data most of the way is climbed on a sketch of it."""
    small = sketch(data)
    if small is not data:
        rough = surface.climb(start, small)
        peak = surface.climb(rough.point, data) if np.all(rough.converged) else None
        if peak is not None and np.all(peak.converged):
            return peak
    return surface.climb(start, data)


def converged_if(regular: Array, status: Array = CONVERGED) -> Array:
    """The status of a search, which counts as converged only where it ended in the regular region."""
    return choose(regular, status, DIVERGING)


def highest(peaks: Iterable[Optimum]) -> Optimum:
    """The highest local maximum of each problem. Where there is none, the value is -∞ and the point NaN."""
    best = None
    for peak in peaks:
        if best is None:
            best = Optimum([np.float64(np.nan)] * len(peak.point), np.float64(-np.inf), DIVERGING)
        wins = peak.converged & (peak.value > best.value)
        point = [choose(wins, new, old) for new, old in zip(peak.point, best.point, strict=True)]
        best = Optimum(point, choose(wins, peak.value, best.value), choose(wins, CONVERGED, best.status))
    assert best is not None
    return best


def search_on(first: Optimum, doubtful: Array, data: Data, others: Callable[[Data], Iterable[Optimum]]) -> Optimum:
    """`first`, or for the data sets where it is `doubtful`, the highest of it and of `others(data)`."""
    best = highest([first])
    if not some(doubtful):
        return best
    if data.x.ndim == 1:
        return highest([first, *others(data)])
    rows = np.flatnonzero(doubtful)
    again = Optimum([entry[rows] for entry in best.point], best.value[rows], best.status[rows])
    again = highest([again, *others(data.rows(rows))])
    for whole, part in zip([*best.point, *best[1:]], [*again.point, *again[1:]], strict=True):
        whole[rows] = part
    return best
