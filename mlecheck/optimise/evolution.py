"""A maximiser without derivatives, for functions with kinks and jumps."""

from collections.abc import Callable

import numpy as np

from mlecheck.numerics.types import Array

_GENERATIONS = 250
_FIRST_WIDTH = 0.03
_FARTHEST = 20.0
_LEARNING = 0.6


def evolve(function: Callable[[Array], Array], size: int, tolerance: float) -> tuple[Array, bool]:
    """The best point found from the origin, and whether the search converged to it.

    An evolution strategy with Hansen's rank-μ update: the cloud of trial points stretches along the steps
    that did well, so it follows a ridge or the edge of the domain. `function` maps points (P, size) to values.
    """
    rng = np.random.default_rng(0)
    parents = 4 + 3 * size
    weights = np.log(parents + 0.5) - np.log(np.arange(1, parents + 1))
    weights /= weights.sum()
    best = centre = drift = np.zeros(size)
    best_value = function(best[None])[0]
    root: Array = _FIRST_WIDTH * np.eye(size)
    for _ in range(_GENERATIONS):
        steps = rng.standard_normal((5 * parents, size)) @ root
        # Carrying some points on along the last move keeps the cloud from shrinking while it is on a slope.
        steps[:parents] += 2 * drift
        values = function(centre + steps)
        order = np.argsort(-values)[:parents]
        if values[order[0]] > best_value:
            best, best_value = centre + steps[order[0]], values[order[0]]
        if values[order[-1]] == -np.inf and values[order[2]] == -np.inf:
            centre, drift, root = best, 0 * drift, root / 2
            continue
        if best_value - values[order[parents // 2]] < tolerance:
            return best, bool(np.abs(root).max() < 0.3)
        chosen = np.where(values[order, None] > -np.inf, steps[order], 0.0)
        drift = weights @ chosen
        centre = centre + drift
        stacked = np.vstack([np.sqrt(1 - _LEARNING) * root, np.sqrt(_LEARNING * weights)[:, None] * chosen])
        root = np.linalg.qr(stacked, mode="r")
        if np.abs(centre).max() > _FARTHEST:
            break
    return best, False
