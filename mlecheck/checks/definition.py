"""The check of a user's own definition, which runs before any fitter is judged on it.

A family's density is tested here, and any other model in `definition_simulated`.
Each test has a bound that holds for every distribution, so heavy tails, poles and kinks raise no false alarm.
"""

import math
import time
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.checks.definition_simulated import LOG_THRESHOLD, model_flaw
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.model import Model
from mlecheck.core.words import described
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Params

_POINTS = 5
_BATCHES, _BATCH = 40, 10_000
_SECONDS = 2.0  # A slow sampler gives fewer draws at each point, and the bounds widen to match.
_SCORE_DRAWS = 100_000
_SCORE_STEP = 0.03
_QUADRATURE = 1e-3  # The error allowed to the integral of the density.
_MOST_COUNTS = 100_000


class _Cells(NamedTuple):
    """Intervals (low, high] among the draws, with the density's mass and the draws' share in each."""

    low: Array
    high: Array
    mass: Array
    share: Array


def _draws(model: Family, rng: Generator, params: Params) -> Array:
    batches: list[Array] = []
    deadline = time.process_time() + _SECONDS
    while len(batches) < _BATCHES and (not batches or time.process_time() < deadline):
        batches.append(model.simulate(rng, _BATCH, params).x)
    return np.concatenate(batches)


def _density(model: Family, x: Array, params: Params) -> Array:
    return np.exp(np.fmax(model.logpdf(x.ravel(), **params), -np.inf)).reshape(x.shape)


def _whole_numbers(model: Family, ordered: Array, params: Params) -> _Cells:
    middle = ordered[len(ordered) // 2]
    x = np.arange(max(ordered[0], middle - _MOST_COUNTS), min(ordered[-1], middle + _MOST_COUNTS) + 1)
    counts = np.searchsorted(ordered, x, "right") - np.searchsorted(ordered, x, "left")
    return _Cells(x - 1, x, _density(model, x, params), counts / len(ordered))


def _intervals(model: Family, ordered: Array, params: Params) -> _Cells:
    """Narrow intervals between draws. Where Gauss's and Simpson's rules differ, as at a pole, one is left out."""
    n = len(ordered)
    levels = special.expit(np.arange(-15, 15, 0.005))
    ranks = np.unique(np.rint((n - 1) * levels).astype(int))
    low, high = ordered[ranks[:-1]], ordered[ranks[1:]]
    nodes = np.array([0, 0.5 - 0.15**0.5, 0.5, 0.5 + 0.15**0.5, 1])
    densities = _density(model, low[:, None] + (high - low)[:, None] * nodes, params)
    gauss, simpson = (high - low) * (np.array([[0, 5, 8, 5, 0], [3, 0, 12, 0, 3]]) @ densities.T) / 18
    # An interval only a few floats wide holds whatever rounding sent there.
    wide = high - low > 1e3 * np.spacing(np.abs(high))
    resolved = wide & np.isfinite(gauss) & (np.abs(gauss - simpson) <= _QUADRATURE / 10 * gauss)
    return _Cells(*(column[resolved] for column in (low, high, gauss, np.diff(ranks) / n)))


def _mass_flaw(model: Family, x: Array, params: Params) -> str | None:
    """The density integrates to 1, the sampler follows it, and so does `logsf`."""
    cells = (_whole_numbers if model.support.discrete else _intervals)(model, np.sort(x), params)
    if not cells.mass.size:
        return None
    unseen = max(1 - cells.share.sum(), 0.0)
    slack = _QUADRATURE + 3 * LOG_THRESHOLD / len(x) + math.sqrt(2 * LOG_THRESHOLD * unseen / len(x))
    excess = np.cumsum(cells.share - cells.mass)
    # Dvoretzky, Kiefer and Wolfowitz's bound on the distance between the two distribution functions.
    worst = np.abs(excess).argmax()
    if abs(excess[worst]) > 2 * abs(excess[-1]) + slack + math.sqrt(LOG_THRESHOLD / (2 * len(x))):
        share = np.mean(x <= cells.high[worst])
        return (
            f"the sampler does not follow the density: {share:.1%} of {len(x):,} draws are at most "
            f"{cells.high[worst]:.4g}, where the density puts {share - excess[worst]:.1%}"
        )
    if not abs(excess[-1]) <= slack:
        total = cells.mass.sum() / cells.share.sum()
        return (
            f"the density {'sums' if model.support.discrete else 'integrates'} to {total:.4g}, "
            f"not 1, over the range of the sampler's draws ({x.min():.4g} to {x.max():.4g}). Either logpdf "
            "lacks a normalising term, or the sampler draws from another distribution"
        )
    if model.logsf is None:
        return None
    before, after = (np.exp(model.logsf(ends, **params)) for ends in (cells.low, cells.high))
    before = np.where(cells.low < model.support.low, 1.0, before)
    errors = np.nan_to_num(np.abs(np.cumsum(before - after - cells.mass)), nan=np.inf)
    if errors.max() > _QUADRATURE:
        at = (errors > _QUADRATURE).argmax()
        at = max(at, len(errors) // 2) if np.isfinite(errors).all() else at
        return (
            f"logsf does not match the density: it gives P(X > {cells.high[at]:.4g}) = {after[at]:.4g}, but "
            f"a share of {np.mean(x > cells.high[at]):.4g} of the draws lie above that"
        )
    return None


def _score_flaw(model: Family, x: Array, params: Params) -> str | None:
    """The score has mean zero, in a form that needs neither a derivative nor a variance.

    A likelihood ratio against the truth has a mean of at most 1, so it is rarely large (Markov).
    """
    data = Data(x[:_SCORE_DRAWS])
    truth = model.terms(data, params)
    if not np.isfinite(truth).all():
        return None  # Draws were rounded onto a pole or an end, and the rest are not a fair sample.
    coordinates = Coordinates(model, data, params)
    for name, axis in zip(coordinates.places, np.eye(coordinates.size), strict=True):
        for point in (coordinates.at(_SCORE_STEP * axis), coordinates.at(-_SCORE_STEP * axis)):
            gain = model.loglik(data, point) - truth.sum()
            if LOG_THRESHOLD < gain < np.inf:
                return (
                    f"the score of {name} does not have mean zero: {data.n:,} draws are {gain:.0f} nats more "
                    f"likely at {name} = {point[name]:.4g}. Either the sampler and logpdf read {name} "
                    "differently, or logpdf is not -inf outside the support"
                )
    return None


def _flaw(model: Family, rng: Generator, params: Params) -> str | None:
    x = _draws(model, rng, params)
    support = model.support
    # Rounding can put a right sampler's draw on an open end.
    outside = x[~(support.contains(x) | (x == support.low) | (x == support.high))]
    if outside.size:
        return f"the sampler drew {outside[0]:.6g}, but the support is {support.words}"
    return _mass_flaw(model, x, params) or _score_flaw(model, x, params)


def _family_flaw(family: Family, rng: Generator, points: list[Params]) -> str | None:
    for params in points:
        if flaw := _flaw(family, rng, params):
            return f"At {described(params)}, {flaw}"
    return None


def claim(model: Model) -> str:
    """What a definition that passes has shown."""
    if isinstance(model.built_from, Family):
        return "The family's density integrates to 1, its sampler follows it, and its score has mean zero."
    if model.pseudo:
        return "At the true parameters, the objective is finite on simulated data."
    return "On simulated data, the score at the true parameters has mean zero, and its variance is the information."


@np.errstate(all="ignore")
def examine(model: Model, seed: int) -> tuple[int, str | None]:
    """The number of true points that were drawn to test a definition, and the first flaw found at them."""
    model = model.built_from
    if model.unjudged:
        return 0, f"{model.unjudged}."
    rng = np.random.default_rng(seed)
    # Each parameter visits each fifth of its range once.
    levels = {name: (rng.permutation(_POINTS) + rng.random(_POINTS)) / _POINTS for name in model.parameters}
    rows = [{name: level[point] for name, level in levels.items()} for point in range(_POINTS)]
    points = [model.draw(row, rng, min(2, model.dims[1])) for row in rows]
    try:
        flaw = _family_flaw(model, rng, points) if isinstance(model, Family) else model_flaw(model, rng, points)
    except UsageError as error:
        flaw = str(error)
    return _POINTS, flaw and f"{flaw}."
