"""Banded matrices and linear recursions over leading batch axes, in float64 and in high precision.

A band has shape (..., N, width + 1), and `band[..., t, j]` is the matrix's entry in row t + j and column t. LAPACK gets
a batch as one long block-diagonal matrix.
"""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from mlecheck.numerics.precise import primitive
from mlecheck.numerics.types import Array


def _joined(band: Array) -> Array:
    """The batch as one band in LAPACK's layout. Entries below the end of each matrix are set to 0, in place."""
    for j in range(1, band.shape[-1]):
        band[..., -j:, j] = 0
    return band.reshape(-1, band.shape[-1]).T


def _exact_factors(mp: Any, band: Array) -> Array:
    factors, (n, size) = band.copy(), band.shape[-2:]
    positive = np.frompyfunc(lambda pivot: pivot if pivot > 0 else mp.nan, 1, 1)
    for t in range(n):
        column = factors[..., t, :].copy()
        factors[..., t, :1] = pivot = positive(column[..., :1])
        factors[..., t, 1:] = column[..., 1:] / pivot
        for j in range(1, min(size, n - t)):
            factors[..., t + j, : size - j] -= column[..., j:] * factors[..., t, j, None]
    return factors


@primitive(_exact_factors, elementwise=False)
def factorise(band: Array) -> Array:
    """L D Lᵀ of a symmetric matrix, as the band of L with D in place of its diagonal of ones.

    A matrix that is not positive definite gives NaN. The band may be overwritten.
    """
    joined = _joined(band)
    if len(joined) == 2 and joined.shape[1] > 1:  # The tridiagonal routine is several times as fast.
        pivots, below, failed = lapack.dpttrf(joined[0], joined[1, :-1])
    else:
        lower, failed = lapack.dpbtrf(joined, lower=True)
        pivots, below = lower[0] ** 2, lower[1:, :-1] / lower[0, :-1]
    if failed or not np.isfinite(pivots[-1]):  # One bad matrix spoils those after it.
        return np.stack([factorise(one) for one in band]) if band.ndim > 2 else np.full(band.shape, np.nan)
    joined[0], joined[1:, :-1] = pivots, below
    return joined.T.reshape(band.shape)


def _exact_solution(mp: Any, band: Array, right: Array) -> Array:
    solution = right.copy()
    for t in range(right.shape[-1]):
        for j in range(1, min(band.shape[-1], t + 1)):
            solution[..., t] -= band[..., t - j, j] * solution[..., t - j]
    return solution


@primitive(_exact_solution, elementwise=False)
def solve_unit_lower(band: Array, right: Array) -> Array:
    """L⁻¹ right, where L has this band below a diagonal of ones. `right` has the band's batch axes, after its own."""
    if band.shape[-1] == 1 or not right.size:
        return right
    joined = _joined(band)
    columns = right.reshape(-1, joined.shape[1]).T
    if len(joined) == 2:  # Moved along by one entry, this is the band of the transpose, which LAPACK solves faster.
        transposed = np.append(0.0, joined.T.ravel()[:-1]).reshape(-1, 2).T
        columns = lapack.dtbtrs(transposed, columns, uplo="U", trans="T", diag="U")[0]
    else:
        columns = lapack.dtbtrs(joined, columns, uplo="L", diag="U")[0]
    if band.ndim > 2 and not np.isfinite(columns[-1]).all():  # One overflow spoils the solutions after it.
        axis = right.ndim - band.ndim + 1
        return np.stack([solve_unit_lower(one, right.take(i, axis)) for i, one in enumerate(band)], axis)
    return columns.T.reshape(right.shape)


def recursion(coefficients: Array, inputs: Array) -> Array:
    """y[t] = inputs[t] + Σ coefficients[j] · y[t - 1 - j] along the last axis, with y at 0 before the start."""
    if not coefficients.shape[-1]:
        return inputs
    if coefficients.ndim > 1:
        shape = np.broadcast_shapes((*coefficients.shape[:-1], 1), inputs.shape)
        inputs = np.broadcast_to(inputs, shape)
        coefficients = np.broadcast_to(coefficients, (*shape[-coefficients.ndim : -1], coefficients.shape[-1]))
    # The diagonal is never read, so any number holds its place.
    column = -np.concatenate([coefficients[..., :1], coefficients], axis=-1)
    return solve_unit_lower(np.repeat(column[..., None, :], inputs.shape[-1], axis=-2), inputs)
