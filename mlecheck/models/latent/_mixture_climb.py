"""Climbing a normal mixture's likelihood from many starts at once, on one data set.

A point is an array (3, components): log shares, means and log sds. The shares need not sum to 1. What is
climbed is ℓ less N times their sum, which has the same maxima, with a sum of 1, and no constraint.
"""

import numpy as np

from mlecheck.numerics.types import Array

_MOST_STEPS = 60


def memberships(x: Array, weights: Array, points: Array) -> tuple[Array, Array, Array]:
    """The height of each point; and by component and value, the chance that it belongs and its z-score."""
    z = (x - points[:, 1, :, None]) * np.exp(-points[:, 2, :, None])
    logs = (points[:, 0] - points[:, 2])[..., None] - 0.5 * z * z
    top = logs.max(axis=1, keepdims=True)
    densities = np.exp(logs - top)
    total = densities.sum(axis=1, keepdims=True)
    heights = (np.log(total) + top)[:, 0] @ weights - np.exp(points[:, 0]).sum(axis=1)
    return heights, densities / total, z


def moments(x: Array, weights: Array, belongs: Array, held: Array) -> Array:
    """EM's points for given memberships. `held` is a point that is NaN wherever it is free."""
    mass = belongs * weights
    shares = mass.sum(axis=-1)
    means = np.where(np.isnan(held[1]), mass @ x / shares, held[1])
    variances = np.vecdot(mass, (x - means[..., None]) ** 2) / shares
    return np.where(np.isnan(held), np.stack([np.log(shares), means, np.log(variances) / 2], axis=1), held)


def _derivatives(weights: Array, points: Array, belongs: Array, z: Array) -> tuple[Array, Array]:
    """The gradient and minus the Hessian of the height, with each mean measured in its own sd."""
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


def summits(x: Array, weights: Array, points: Array, held: Array) -> tuple[Array, Array]:
    """The strict maxima that damped Newton steps reach from `points`, and their heights.

    The weights sum to 1, and x lies between -1 and 1.
    """
    free = np.isnan(held).ravel()
    found, tops = [points[:0]], [np.empty(0)]
    heights, belongs, z = memberships(x, weights, points)
    damping = np.full(len(points), 0.01)
    for _ in range(_MOST_STEPS):
        gradient, bend = _derivatives(weights, points, belongs, z)
        curvatures, axes = np.linalg.eigh(np.nan_to_num(bend[:, free][:, :, free], posinf=0, neginf=0))
        along = (gradient[:, None, free] @ axes)[:, 0]
        settled = np.abs(along / curvatures).max(axis=1) < 1e-5
        lengths = along / (np.abs(curvatures) + np.where(settled, 0.0, damping)[:, None])
        lengths /= np.maximum(np.abs(lengths).max(axis=1, keepdims=True), 1.0)
        steps = np.zeros(gradient.shape)
        steps[:, free] = (axes @ lengths[..., None])[..., 0]
        steps = steps.reshape(points.shape)
        steps[:, 1] *= np.exp(points[:, 2])
        moved = points + steps
        strict = settled & (curvatures[:, 0] > 1e-9)
        found.append(moved[strict])
        tops.append(heights[strict])
        # At a maximum each component's z-scores have variance 1. One with far less is shrinking onto a value.
        mass = belongs * weights
        total, first, second = mass.sum(axis=-1), np.vecdot(mass, z), np.vecdot(mass * z, z)
        alive = ((second * total - first**2 > 0.02 * total**2) | ~np.isnan(held[2])).all(axis=1)
        # Starts that have met need be followed only once.
        alive &= ~np.triu(np.abs(heights - heights[:, None]) < 1e-9, 1).any(axis=0)
        going = alive & ~settled & (damping < 1e3)
        if not going.any():
            break
        points, moved, heights, damping = points[going], moved[going], heights[going], damping[going]
        reached, belongs, z = memberships(x, weights, moved)
        rose = reached >= heights - 1e-14
        points, heights = np.where(rose[:, None, None], moved, points), np.where(rose, reached, heights)
        if not rose.all():
            _, belongs[~rose], z[~rose] = memberships(x, weights, points[~rose])
        damping = np.where(rose, damping / 5, np.maximum(damping * 10, 1e-3))
    return np.concatenate(found), np.concatenate(tops)
