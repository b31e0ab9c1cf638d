"""Triangular factors of a design matrix, over leading batch axes."""

from contextlib import suppress

import numpy as np
from scipy.linalg import lapack

from mlecheck.numerics.types import Array


def _cancellation(factor: Array, inverse: Array) -> Array:
    """For each column, the factor by which terms cancel when it is made orthogonal to the earlier columns."""
    return np.abs(factor).max(axis=-2, keepdims=True) @ np.abs(inverse)


def _factor_and_inverse(gram: Array) -> tuple[Array, Array]:
    if gram.ndim == 2 and gram.size:  # On one small matrix, NumPy's wrappers cost more than the work.
        factor, failed = lapack.dpotrf(gram)
        if not failed:
            return factor, lapack.dtrtri(factor)[0]
    factor = np.linalg.cholesky(gram, upper=True)
    return factor, np.linalg.inv(factor)


def whiten(rows: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The upper-triangular R with Rᵀ R = Σ weight · row rowᵀ, and R⁻¹.

    The inverse is NaN in a column that the earlier ones explain to within rounding.
    """
    n, size = rows.shape[-2:]
    rows = rows if weights is None else rows * np.sqrt(weights)[..., None]
    # The Gram matrix is quicker than QR but squares the cancellation, so it serves only where that is slight.
    with suppress(np.linalg.LinAlgError):
        factor, inverse = _factor_and_inverse(rows.mT @ rows)
        if _cancellation(factor, inverse).max() < 30 and np.abs(inverse).max() < 1e140:
            return factor, inverse
    factor = np.zeros((*rows.shape[:-2], size, size))
    factor[..., :n, :] = np.linalg.qr(rows, mode="r")
    empty = (factor == 0) & np.eye(size, dtype=bool)
    inverse = np.linalg.inv(factor + empty)
    independent = (_cancellation(factor, inverse) < 1e15 / (2 + n**0.5)) & ~empty.any(axis=-2, keepdims=True)
    return factor, np.where(independent, inverse, np.nan)


def orthonormal_unit(x: Array, weights: Array | None) -> Array:
    """The triangular matrix U for which the columns of x U are orthogonal, with mean square 1. NaN if there is none."""
    return whiten(x, weights)[1] * np.sqrt(len(x) if weights is None else weights.sum())
