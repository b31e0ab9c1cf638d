"""Running Newton's method on a family's data, from one starting point or from several."""

from collections.abc import Callable, Iterable

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.summaries import subsample
from mlecheck.numerics.branch import choose, some
from mlecheck.numerics.types import Array, Flags
from mlecheck.optimise.newton import CONVERGED, DIVERGING, Optimum, Point, Surface


def maximise_from(surface: Surface, start: Point, data: Data) -> Optimum:
    """The local maximum above `start`. On large data, the first iterations use only a subsample."""
    small = subsample(data)
    if small is not data:
        rough = surface.climb(start, small)
        optimum = surface.climb(rough.point, data) if np.all(rough.converged) else None
        if optimum is not None and np.all(optimum.converged):
            return optimum
    return surface.climb(start, data)


def converged_if(regular: Flags, status: Array | int = CONVERGED) -> Array:
    """The status of a search, which counts as converged only where it ended in the regular region."""
    return choose(regular, status, DIVERGING)


def best_of(optima: Iterable[Optimum]) -> Optimum:
    """The highest local maximum of each problem. Where there is none, the value is -∞ and the point NaN."""
    best = None
    for optimum in optima:
        if best is None:
            best = Optimum([np.float64(np.nan)] * len(optimum.point), np.float64(-np.inf), DIVERGING)
        wins = optimum.converged & (optimum.value > best.value)
        point = [choose(wins, new, old) for new, old in zip(optimum.point, best.point, strict=True)]
        best = Optimum(point, choose(wins, optimum.value, best.value), choose(wins, CONVERGED, best.status))
    assert best is not None
    return best


def search_further(first: Optimum, doubtful: Array, data: Data, others: Callable[[Data], Iterable[Optimum]]) -> Optimum:
    """`first`, or for the data sets where it is `doubtful`, the highest of it and of `others(data)`."""
    best = best_of([first])
    if not some(doubtful):
        return best
    if data.x.ndim == 1:
        return best_of([first, *others(data)])
    rows = np.flatnonzero(doubtful)
    again = Optimum([entry[rows] for entry in best.point], best.value[rows], best.status[rows])
    again = best_of([again, *others(data.rows(rows))])
    for whole, part in zip([*best.point, *best[1:]], [*again.point, *again[1:]], strict=True):
        whole[rows] = part
    return best
