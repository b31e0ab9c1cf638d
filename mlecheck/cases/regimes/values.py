"""Regimes that alter the simulated values, within the support."""

import math

import numpy as np

from mlecheck.cases.draft import Draft, Regime
from mlecheck.families.kinds import log_uniform
from mlecheck.families.support import Support
from mlecheck.numerics.types import Array


def boundary(draft: Draft) -> None:
    """Some, all but one, or all of the values on an edge of the support: zeros, or all heads."""
    draft.simulate()
    n = draft.sample.n
    on_edge = draft.choose((n, n, n - 1, 1, max(1, round(draft.hardness * n))))
    x = draft.sample.x.copy()
    x[draft.rng.permutation(n)[:on_edge]] = draft.choose(draft.family.support.edges)
    draft.set(x=x)
    draft.magnitude = on_edge / n


def on_grid(support: Support, x: Array, step: float) -> Array:
    """Values at the nearest multiple of a step that is inside the support."""
    digits = max(0, 1 - math.floor(math.log10(step)))
    nearest = np.round(np.rint(x / step) * step, digits)
    inwards = np.round(nearest + np.where(nearest < x, step, -step), digits)
    return support.tidy(np.where(support.within(nearest), nearest, inwards)) + 0.0


def round_step(length: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most `length`."""
    decade = 10.0 ** math.floor(math.log10(length))
    return decade * max(digit for digit in (1, 2, 5) if digit == 1 or digit * decade <= length)


def ties(draft: Draft) -> None:
    """Values rounded as an instrument would, so that many are equal."""
    draft.simulate()
    step = round_step(draft.spread * log_uniform(draft.hardness, 0.05, 2.0))
    draft.magnitude = step / draft.spread
    draft.set(x=on_grid(draft.family.support, draft.sample.x, step))


def _kept_inside(support: Support, new: Array, old: Array, closer: float) -> Array:
    """A value that would pass an end of the support moves that many times closer to the end instead."""
    low, high = support.low + (old - support.low) / closer, support.high - (support.high - old) / closer
    return support.tidy(np.where(support.within(new), new, np.where(new < old, low, high)))


def outliers(draft: Draft) -> None:
    """Data that the model did not make: one value 10 to 1,000 scales out, heavy tails, skew, or sorted order."""
    draft.simulate()
    rng, x, spread = draft.rng, draft.sample.x, draft.spread
    centre, far = np.median(x, axis=0), log_uniform(draft.hardness, 10, 1000)
    how = draft.choose(("far", "far", "heavy", "skewed", "sorted"))
    if how == "far":
        new = x.copy()
        row = draft.choose((0, -1, rng.integers(len(x))))
        new[row] = centre + rng.choice((-1, 1), x.shape[1:]) * far * spread
    elif how == "heavy":
        new = centre + ((x - centre).T / np.sqrt(rng.chisquare(2, len(x)) / 2)).T
    elif how == "skewed":
        new = centre + spread * np.expm1(np.minimum((x - centre) / spread * 0.8, np.log(far)))
    else:
        new = x = x[np.argsort(x.reshape(len(x), -1)[:, 0])[:: draft.choose((1, -1))]]
    draft.set(x=_kept_inside(draft.family.support, new, x, far))
    draft.magnitude = np.abs(draft.sample.x - centre).max() / spread


BOUNDARY = Regime("boundary", boundary, "share on the edge", lambda family: bool(family.support.edges))
TIES = Regime("ties", ties, "rounding step in scales", lambda family: not family.support.discrete)
OUTLIERS = Regime("outliers", outliers, "farthest value in scales")
