"""The recursions of a hidden Markov chain, over batch axes, in float64 and in high precision.

States lie along the first axes and time along the last, so that NumPy's loops are long however few the states.
"""

from collections.abc import Callable

import numpy as np

from mlecheck.numerics.sums import logsumexp
from mlecheck.numerics.types import Array

# With no transition below this, a path whose probability underflows can never catch up with the others.
LEAST_TRANSITION = 1e-100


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


def forward(densities: Array, transitions: Array) -> Array:
    """The probability of each state given the earlier values, up to a factor at each time. At the first it is 1.

    `densities` (k, ..., N) are those of each value in each state, scaled so that the largest at each time is 1.
    No entry of `transitions` (k, k, ...) may be below `LEAST_TRANSITION`.
    """
    matrices = densities[:, None, ..., :-1] * transitions[..., None]
    return _running_products(np.ones_like(densities[None, ..., :1]), matrices, _scaled_product)[0]


def log_forward(log_densities: Array, transitions: Array) -> Array:
    """The log of `forward`, for any densities and transitions, with probabilities that sum to 1 at each time."""
    if np.all(transitions >= LEAST_TRANSITION):
        predicted = forward(np.exp(log_densities - log_densities.max(axis=0)), transitions)
        return np.log(predicted / predicted.sum(axis=0))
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
