"""The maximum when one parameter has kinks at the data, and incomplete data spoils the closed form."""

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.numerics.branch import only
from mlecheck.numerics.types import Array, Flags, Params
from mlecheck.optimise.newton import Quadratic, Surface

_DIFFERENCE = 1e-4
_GRID = np.arange(-8, 9)
_FINEST = 2.0**-22


def knots(data: Data) -> Array:
    """Where ℓ of one data set can have a kink, in order."""
    ends = np.concatenate([data.x, [] if data.upper is None else data.upper, data.window or []])
    return np.unique(ends[np.isfinite(ends)])


def distinct(candidates: Array, unit: float) -> Array:
    """False for a value that differs from the one before only by rounding. ℓ is flat there, which misleads a search."""
    return np.diff(candidates, prepend=-np.inf) > 1e-14 * abs(candidates) + 1e-11 * unit


def _one_sided(family: Family, data: Data) -> Flags:
    """Whether all values are open on the same side, so that the kinked parameter only gains by moving that way."""
    if data.upper is None:
        return data.events == 0
    above = (data.upper == np.inf) | (data.censored is not None and data.censored)
    return above.all() or (data.x <= family.support.low).all()


def search_knots(family: Family, data: Data, fixed: Params, candidates: Array, start: float) -> Params:
    """The maximum on one data set, for a family of one kinked and one positive parameter.

    The profile likelihood of the kinked one is searched from the first to the last of `candidates`, on ever finer grids
    that hit each candidate exactly. Newton's method finds the other, from `start`.
    """
    (kinked,) = family.kinks
    (smooth,) = family.parameters.keys() - {kinked}

    def expand(_: None, place: Array, other: Array) -> Quadratic:
        others = np.multiply.outer(np.exp([-_DIFFERENCE, 0, _DIFFERENCE]), other)
        down, value, up = family.loglik(data, {kinked: place + 0 * others, smooth: others}) / data.count
        return value, ((up - down) / (2 * _DIFFERENCE),), (((2 * value - up - down) / _DIFFERENCE**2,),)

    surface = Surface(expand, lambda place, other, step: (place, other * np.exp(step)))
    candidates = np.array([fixed[kinked]]) if kinked in fixed else candidates
    rank, spacing, other = 0.0, 2.0 ** np.ceil(np.log2(len(candidates) / 8)), fixed.get(smooth, start)
    while spacing >= _FINEST:
        ranks = np.unique(np.clip(rank + spacing * _GRID, 0, len(candidates) - 1))
        tried, others = np.interp(ranks, np.arange(len(candidates)), candidates), np.full(len(ranks), other)
        if smooth not in fixed:
            others = surface.climb((tried, others)).point[1]
        values, _, ((curvatures,),) = expand(None, tried, others)
        best = values.argmax()
        rank, other, spacing = ranks[best], others[best], spacing / 8 if len(candidates) > 1 else 0.0
    # Where ℓ only levels off or rises for ever, a wide step either way does not lower it, or overflows.
    around = family.loglik(data, {kinked: tried[best], smooth: other * np.array([0.1, 10.0])}) / data.count
    at_peak = curvatures[best] > 0 and around.max() < values[best] - 1e-9 and 0 < other / 10 < 10 * other < np.inf
    found = values[best] > -np.inf and (smooth in fixed or at_peak)
    found = found and (kinked in fixed or not _one_sided(family, data))
    return {name: tried[best] if name == kinked else only(found, other) for name in family.parameters}
