"""Maximising a normal mixture's likelihood from many starts at once, on one data set.

A point is an array (3, components): log shares, means and log sds. The shares need not sum to 1. What is
maximised is ℓ less N times their sum, which has the same maxima, with a sum of 1, and no constraint.
"""

import numpy as np

from mlecheck.numerics.types import Array
from mlecheck.optimise.newton import Surface
from mlecheck.optimise.vector import step_by_matrix

_MOST_STEPS = 60


def values_near(values: Array, means: Array, reach: Array) -> Array:
    """How many of the distinct values, in order, lie within reach of each mean."""
    return np.searchsorted(values, means + reach, "right") - np.searchsorted(values, means - reach)


def memberships(x: Array, weights: Array, points: Array) -> tuple[Array, Array, Array]:
    """The objective at each point; and by component and value, the chance that it belongs and its z-score."""
    z = (x - points[:, 1, :, None]) * np.exp(-points[:, 2, :, None])
    logs = (points[:, 0] - points[:, 2])[..., None] - 0.5 * z * z
    largest = logs.max(axis=1, keepdims=True)
    densities = np.exp(logs - largest)
    total = densities.sum(axis=1, keepdims=True)
    values = (np.log(total) + largest)[:, 0] @ weights - np.exp(points[:, 0]).sum(axis=1)
    return values, densities / total, z


def moments(x: Array, weights: Array, belongs: Array, held: Array) -> Array:
    """EM's points for given memberships. `held` is a point that is NaN wherever it is free."""
    mass = belongs * weights
    shares = mass.sum(axis=-1)
    means = np.where(np.isnan(held[1]), mass @ x / shares, held[1])
    variances = np.vecdot(mass, (x - means[..., None]) ** 2) / shares
    return np.where(np.isnan(held), np.stack([np.log(shares), means, np.log(variances) / 2], axis=1), held)


def _derivatives(weights: Array, points: Array, belongs: Array, z: Array) -> tuple[Array, Array]:
    """The gradient and minus the Hessian of the objective, with each mean measured in its own sd."""
    count, _, k = points.shape
    first = belongs * z
    second = first * z
    third = second * z
    m0, m1, m2, m3, m4 = (power @ weights for power in (belongs, first, second, third, third * z))
    scores = np.concatenate([belongs, first, second - belongs], axis=1)
    shares, spread, skew = np.exp(points[:, 0]), m2 - m0, m3 - 3 * m1
    within = np.array([[m0 - shares, m1, spread], [m1, spread, skew], [spread, skew, m4 - 4 * m2 + m0]])
    blocks = np.einsum("absj,jl->sajbl", within, np.eye(k)).reshape(count, 3 * k, 3 * k)
    return np.concatenate([m0 - shares, m1, spread], axis=1), (scores * weights) @ scores.mT - blocks


def maxima_from(x: Array, weights: Array, points: Array, held: Array) -> tuple[Array, Array]:
    """The local maxima that Newton's method reaches from `points`, and the objective at each.

    The weights sum to 1, and x is sorted and lies between -1 and 1.
    """
    free = np.isnan(held).ravel()

    # The maximiser keeps the starts along the last axis, so it sees each array transposed.
    def expand(_: None, point: Array) -> tuple[Array, Array, Array]:
        values, belongs, z = memberships(x, weights, point.T)
        gradient, curvature = _derivatives(weights, point.T, belongs, z)
        return values, gradient[:, free], -curvature[:, free][:, :, free]

    def move(point: Array, step: Array) -> tuple[Array]:
        steps = np.zeros((step.shape[1], len(free)))
        steps[:, free] = step.T
        steps = steps.reshape(point.T.shape)
        steps[:, 1] *= np.exp(point.T[:, 2])
        return ((point.T + steps).T,)

    def gives_up(point: Array) -> Array:
        """Whether a component is shrinking onto one value, or the search has met an earlier one."""
        means, sds = point.T[:, 1], np.exp(point.T[:, 2])
        on_spike = ((values_near(x, means, 3 * sds) < 2) & np.isnan(held[2])).any(axis=1)
        flat = point.T.reshape(len(means), -1)
        distances = np.abs(flat - flat[:, None]).max(axis=-1)
        met_earlier = np.triu(distances < 1e-2, 1).any(axis=0)
        return on_spike | met_earlier

    found = Surface(expand, move, gives_up, step_by_matrix, 1e-12, _MOST_STEPS, radius=0.5).climb((points.T,))
    return found.point[0].T[found.converged], found.value[found.converged]
