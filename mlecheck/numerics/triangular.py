"""Cholesky factors over leading batch axes, in float64 and in high precision."""

from typing import Any

import numpy as np
from scipy.linalg import lapack

from mlecheck.numerics.precise import primitive
from mlecheck.numerics.types import Array


def _single(matrix: Array) -> bool:
    """Whether LAPACK can be called directly. On a small matrix NumPy's wrappers cost more than the work."""
    return matrix.ndim == 2 and matrix.size > 0


def _exact_cholesky(mp: Any, matrix: Array) -> Array:
    factor = np.full(matrix.shape, mp.zero, dtype=object)
    root = np.frompyfunc(lambda pivot: mp.sqrt(pivot) if pivot > 0 else mp.nan, 1, 1)
    for j in range(matrix.shape[-1]):
        column = matrix[..., j:, j] - (factor[..., j:, :j] * factor[..., j, None, :j]).sum(axis=-1)
        factor[..., j:, j] = column / root(column[..., :1])
    return factor


@primitive(_exact_cholesky, elementwise=False)
def cholesky(matrix: Array) -> Array:
    """Lower-triangular L with L Lᵀ = matrix. A matrix that is not positive definite gives NaN."""
    if _single(matrix):
        factor, failed = lapack.dpotrf(matrix, lower=True)
        return np.full(matrix.shape, np.nan) if failed else factor
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return np.stack([cholesky(one) for one in matrix])


def _exact_inverse(mp: Any, factor: Array) -> Array:
    inverse = np.full(factor.shape, mp.zero, dtype=object)
    for i, unit in enumerate(np.eye(factor.shape[-1], dtype=int)):
        known = (factor[..., i, :i, None] * inverse[..., :i, :]).sum(axis=-2)
        inverse[..., i, :] = (unit - known) / factor[..., i, i, None]
    return inverse


@primitive(_exact_inverse, elementwise=False)
def invert_lower(factor: Array) -> Array:
    """The inverse of a lower-triangular matrix."""
    if _single(factor):
        inverse, failed = lapack.dtrtri(factor, lower=True)
        return np.full(factor.shape, np.nan) if failed else inverse
    # LU leaves an upper-triangular matrix unpivoted, so rows in very different units keep their digits.
    return np.linalg.inv(factor.mT).mT


def log_diagonal(factor: Array) -> Array:
    """The log-determinant of a triangular matrix."""
    return np.log(np.diagonal(factor, axis1=-2, axis2=-1)).sum(axis=-1)


def rows_times(rows: Array, matrix: Array) -> Array:
    """Each row vector times a matrix that has a unit axis where the rows are counted, or no batch axes."""
    return rows @ (matrix[..., 0, :, :] if matrix.ndim > 2 else matrix)
