"""The recursions of a hidden Markov chain, over batch axes, in float64 and in high precision.

States lie along the first axes and time along the last, so that NumPy's loops are long however few the states.
"""

from collections.abc import Callable

import numpy as np

from mlecheck.numerics.banded import solve_unit_lower
from mlecheck.numerics.sums import logsumexp
from mlecheck.numerics.types import Array

# With no transition below this, a path whose probability underflows can never catch up with the others.
LEAST_TRANSITION = 1e-100
_STRETCH = 600  # Steps between rescalings. An ordinary chain loses under a nat in each, and floats span 1,400.
_FIRST_MASS, _LEAST_MASS = 1e300, 1e-190


def _scaled_product(left: Array, right: Array) -> Array:
    product = np.einsum("im...,mj...->ij...", left, right)
    return product / product.sum(axis=(0, 1))


def _log_product(left: Array, right: Array) -> Array:
    product = logsumexp(left[:, :, None] + right[None], axis=1)
    return product - product.max(axis=0).max(axis=0)


def _running_products(first: Array, matrices: Array, multiply: Callable[[Array, Array], Array]) -> Array:
    """The row `first`, and its product with ever more of the matrices, each up to a factor.

    This is the work-efficient parallel scan: neighbours are multiplied in pairs, which halves the problem.
    """
    count = matrices.shape[-1]
    if not count:
        return first
    even = _running_products(first, multiply(matrices[..., :-1:2], matrices[..., 1::2]), multiply)
    rows = np.repeat(even, 2, axis=-1)[..., : count + 1]
    rows[..., 1::2] = multiply(even[..., : (count + 1) // 2], matrices[..., ::2])
    return rows


def _by_substitution(densities: Array, transitions: Array) -> Array | None:
    """`forward` for densities (chains, k, N) and transitions (chains, k, k), or None if it underflows.

    The recursion is linear, so it is forward substitution in a banded matrix with a row for each time and state.
    """
    chains, k, n = densities.shape
    # State j at the next time lies k + j - i rows below state i.
    pattern = np.zeros((chains, k, k, 2 * k))
    for i in range(k):
        pattern[:, i, i, k - i : 2 * k - i] = -transitions[:, i]
    predicted, ones = np.empty(densities.shape), np.ones(k)
    predicted[..., 0] = 1 / k
    for first in range(0, n - 1, _STRETCH):
        times = slice(first, first + _STRETCH + 1)
        band = (densities[..., times].mT @ pattern.reshape(chains, k, -1)).reshape(chains, -1, 2 * k)
        start = np.zeros(band.shape[:-1])
        start[:, :k] = _FIRST_MASS * predicted[..., first]
        solution = solve_unit_lower(band, start).reshape(chains, -1, k)
        mass = solution @ ones
        if (mass[:, -1] < _LEAST_MASS).any():
            return None
        np.divide(solution.mT, mass[:, None], out=predicted[..., times])
    return predicted


def forward(densities: Array, transitions: Array) -> Array:
    """The probability of each state given the earlier values. At the first time they are equal.

    `densities` (k, ..., N) are those of each value in each state, scaled so that the largest at each time is 1.
    No entry of `transitions` (k, k, ...) may be below `LEAST_TRANSITION`.
    """
    k, n = len(densities), densities.shape[-1]
    if type(densities) is np.ndarray:
        chains = densities.reshape(k, -1, n).swapaxes(0, 1), transitions.reshape(k, k, -1).transpose(2, 0, 1)
        if (predicted := _by_substitution(*chains)) is not None:
            return predicted.swapaxes(0, 1).reshape(densities.shape)
    matrices = densities[:, None, ..., :-1] * transitions[..., None]
    products = _running_products(np.ones_like(densities[None, ..., :1]), matrices, _scaled_product)[0]
    return products / products.sum(axis=0)


def log_forward(log_densities: Array, transitions: Array) -> Array:
    """The log of `forward`, for any densities and transitions."""
    if np.all(transitions >= LEAST_TRANSITION):
        return np.log(forward(np.exp(log_densities - log_densities.max(axis=0)), transitions))
    matrices = log_densities[:, None, ..., :-1] + np.log(transitions[..., None])
    logs = _running_products(np.zeros_like(log_densities[None, ..., :1]), matrices, _log_product)[0]
    return logs - logsumexp(logs, axis=0)


def stationary_distribution(transitions: Array) -> Array:
    """That of each matrix (..., k, k), by the Markov chain tree theorem. It is NaN where there is more than one."""
    k = transitions.shape[-1]
    # A diagonal of 1 - p would lose the digits of a state that is seldom left.
    leaving = transitions * (1 - np.eye(k))
    laplacian = leaving.sum(axis=-1, keepdims=True) * np.eye(k) - leaving
    others = np.array([np.delete(np.arange(k), state) for state in range(k)])
    minors = abs(np.linalg.det(laplacian[..., others[:, :, None], others[:, None, :]]))
    return minors / minors.sum(axis=-1, keepdims=True)
