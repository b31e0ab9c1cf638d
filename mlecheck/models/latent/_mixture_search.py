"""The search for a normal mixture's local maxima: where to start, and how to spare a large sample."""

import itertools
from collections.abc import Callable

import numpy as np

from mlecheck.models.latent._mixture_climb import maxima_from, memberships, moments
from mlecheck.numerics.types import Array

_BINS = 64
_POLISHED = 3
_EM_STEPS = 5
_MOST_ORDERS = 24


def _binned(x: Array, weights: Array) -> tuple[Array, Array]:
    """Sorted values merged with their neighbours: in bins that are light, narrow and span no wide gap."""
    if len(x) <= 3 * _BINS:
        return x, weights
    light = np.arange(0, len(x), len(x) // _BINS)
    narrow = np.searchsorted(x, np.linspace(x[0], x[-1], _BINS, endpoint=False))
    gaps = 1 + np.argpartition(np.diff(x), -_BINS // 2)[-_BINS // 2 :]
    firsts = np.unique(np.concatenate([light, narrow, gaps]))
    mass = np.add.reduceat(weights, firsts)
    return np.add.reduceat(weights * x, firsts) / mass, mass


def partitions(x: Array, weights: Array, k: int) -> Array:
    """Labels for sorted values: k runs cut in several ways, and k - 1 runs with a stretch picked out."""
    ranks = np.cumsum(weights) - weights / 2
    widest = np.argsort(-np.diff(x))[: k + 1]
    at_gaps = [np.sort(ranks[list(chosen)]) for chosen in itertools.combinations(widest, k - 1)]
    even = [(np.arange(1, k) / k) ** power for power in (0.15, 0.4, 1, 2, 3.3)]
    labels = [np.searchsorted(cuts, ranks) for cuts in [*at_gaps, *even]]
    if k > 1:
        stretches = [(0.5, 0.3), *((centre, 0.15) for centre in (0.3, 0.5, 0.7))]
        stretches += [(centre, 0.06) for centre in np.linspace(0.06, 0.94, 10)]
        rest = np.floor(ranks * (k - 1))
        labels += [np.where(np.abs(ranks - centre) < reach, k - 1, rest) for centre, reach in stretches]
    return np.array(labels)


def _starts(x: Array, weights: Array, held: Array) -> Array:
    k = held.shape[1]
    # A little of every value belongs to every component, so that none starts empty or on a spike.
    belongs = (partitions(x, weights, k)[:, None, :] == np.arange(k)[:, None]) + 1e-9
    if not np.isnan(held).all():
        # Fixed values tell the components apart, so it matters which run goes to which.
        by_mean = np.argsort(np.argsort(held[1]))
        orders = list(itertools.islice(itertools.permutations(by_mean), _MOST_ORDERS))
        belongs = belongs[:, orders].reshape(-1, k, len(x))
    for _ in range(_EM_STEPS):
        points = moments(x, weights, belongs, held)
        belongs = memberships(x, weights, points)[1]
    return points


def local_maxima(
    x: Array, weights: Array, held: Array, wanted: Callable[[Array], Array], start: Array | None = None
) -> Array:
    """The local maxima found that are `wanted`, highest first. See `maxima_from` for the arguments.

    With a `start`, only the maximum uphill from that is looked for.
    """
    coarse = _binned(x, weights)
    points, values = maxima_from(*coarse, _starts(*coarse, held) if start is None else start[None], held)
    if len(coarse[0]) < len(x) and len(points):
        distinct = points[np.unique(values.round(8), return_index=True)[1]]
        chosen = distinct[wanted(distinct)][-_POLISHED:]
        if len(chosen):
            points, values = maxima_from(x, weights, chosen, held)
    ranked = points[np.argsort(-values)]
    return ranked[wanted(ranked)]
