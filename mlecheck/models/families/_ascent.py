"""How families drive the shared Newton method over data."""

from collections.abc import Callable, Iterable

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.summaries import sketch
from mlecheck.numerics.branch import choose, some
from mlecheck.numerics.types import Array
from mlecheck.optimise.newton import Peak, Point, Surface


def ascend(surface: Surface, start: Point, data: Data) -> Peak:
    """Climb from `start`. On large data most of the way is climbed on a sketch of it."""
    small = sketch(data)
    if small is not data:
        rough = surface.climb(start, small)
        peak = surface.climb(rough.point, data) if np.all(rough.strict) else None
        if peak is not None and np.all(peak.strict):
            return peak
    return surface.climb(start, data)


def highest(peaks: Iterable[Peak]) -> Peak:
    """The highest strict peak of each problem. Where none is strict, the value is -∞ and the point NaN."""
    best = None
    for peak in peaks:
        if best is None:
            best = Peak([np.float64(np.nan)] * len(peak.point), np.float64(-np.inf), np.False_)
        wins = peak.strict & (peak.value > best.value)
        point = [choose(wins, new, old) for new, old in zip(peak.point, best.point, strict=True)]
        best = Peak(point, choose(wins, peak.value, best.value), wins | best.strict)
    assert best is not None
    return best


def search_on(first: Peak, doubtful: Array, data: Data, others: Callable[[Data], Iterable[Peak]]) -> Peak:
    """`first`, or for the data sets where it is `doubtful`, the highest of it and of `others(data)`."""
    best = highest([first])
    if not some(doubtful):
        return best
    if data.x.ndim == 1:
        return highest([first, *others(data)])
    rows = np.flatnonzero(doubtful)
    again = Peak([entry[rows] for entry in best.point], best.value[rows], best.strict[rows])
    again = highest([again, *others(data.rows(rows))])
    for whole, part in zip([*best.point, *best[1:]], [*again.point, *again[1:]], strict=True):
        whole[rows] = part
    return best
