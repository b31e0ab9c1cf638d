"""Gaussian elimination on arrays of mpmath's numbers, over leading batch axes.

These stand in for the functions of `np.linalg` on a high-precision array. Each gets the mpmath context first.
"""

from typing import Any

import numpy as np

from mlecheck.numerics.types import Array


def _eliminate(mp: Any, matrix: Array, right: Array) -> tuple[Any, Array]:
    """The determinant of one matrix, and matrix⁻¹ right, by Gauss–Jordan elimination with partial pivoting."""
    size, determinant = len(matrix), mp.one
    rows = np.concatenate([matrix, right], axis=1)
    for j in range(size):
        largest = j + int(np.argmax(abs(rows[j:, j])))
        if largest != j:
            rows[[j, largest]] = rows[[largest, j]]
            determinant = -determinant
        pivot = rows[j, j]
        if not pivot:
            return mp.zero, np.full(right.shape, mp.nan)
        determinant *= pivot
        rows[j] /= pivot
        others = np.arange(size) != j
        rows[others] -= np.outer(rows[others, j], rows[j])
    return determinant, rows[:, size:]


def solve(mp: Any, matrix: Array, right: Array) -> Array:
    """As `np.linalg.solve`, but a singular matrix gives NaN."""
    if right.ndim == 1:
        return solve(mp, matrix, right[:, None])[..., 0]
    each = np.vectorize(lambda a, b: _eliminate(mp, a, b)[1], otypes=[object], signature="(n,n),(n,k)->(n,k)")
    return each(matrix, right)


def inverse(mp: Any, matrix: Array) -> Array:
    return solve(mp, matrix, np.eye(matrix.shape[-1], dtype=int) * mp.one)


def determinant(mp: Any, matrix: Array) -> Array:
    return np.vectorize(lambda a: _eliminate(mp, a, a[:, :0])[0], otypes=[object], signature="(n,n)->()")(matrix)


def signed_log_determinant(mp: Any, matrix: Array) -> tuple[Array, Array]:
    value = determinant(mp, matrix)
    return np.frompyfunc(mp.sign, 1, 1)(value), np.frompyfunc(mp.ln, 1, 1)(abs(value))
