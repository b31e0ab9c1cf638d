"""Cofactors and the gradients of determinants, for singular and badly scaled matrices too."""

import numpy as np
from scipy.linalg import solve_triangular

from mlecheck.numerics.types import Array


def _balance(matrix: Array) -> tuple[Array, Array]:
    """B with entries of at most 1, and the powers of two r[i] + c[j] that make it the matrix again.

    A least-squares fit to the exponents comes first, so that B is the same however the matrix was scaled.
    """
    present = matrix != 0
    exponents = np.frexp(matrix)[1]
    normal = np.block([[np.diag(present.sum(axis=1)), present], [present.T, np.diag(present.sum(axis=0))]])
    fitted = np.linalg.lstsq(normal, np.append(exponents.sum(axis=1), exponents.sum(axis=0)))[0]
    rows, columns = np.split(np.rint(fitted).astype(int), 2)
    powers = rows[:, None] + columns
    for axis in (1, 0):
        powers += np.ma.array(exponents - powers, mask=~present).max(axis=axis, keepdims=True).filled(0)
    return np.ldexp(matrix, -powers), powers


def _eliminate(matrix: Array) -> tuple[Array, Array, Array]:
    """Complete pivoting: the pivots, and X and Y with det X det Y = 1 and X matrix Y = diag(pivots)."""
    size = len(matrix)
    work, rows, columns = matrix.copy(), np.arange(size), np.arange(size)
    for k in range(size - 1):
        i, j = np.add(divmod(np.abs(work[k:, k:]).argmax(), size - k), k)
        if not work[i, j]:
            break
        work[[k, i]], rows[[k, i]] = work[[i, k]], rows[[i, k]]
        work[:, [k, j]], columns[[k, j]] = work[:, [j, k]], columns[[j, k]]
        work[k + 1 :, k] /= work[k, k]
        work[k + 1 :, k + 1 :] -= np.outer(work[k + 1 :, k], work[k, k + 1 :])
        work[k, k + 1 :] /= work[k, k]
    unit = np.eye(size)
    left = solve_triangular(work, unit[rows], lower=True, unit_diagonal=True)
    right = solve_triangular(work.T, unit[columns], lower=True, unit_diagonal=True).T
    pivots, sign = np.diag(work).copy(), np.linalg.det(unit[rows][:, columns])
    pivots[-1] *= sign
    left[-1] *= sign
    return pivots, left, right


def cofactors(matrix: Array) -> Array:
    """The matrix of signed minors in O(m³), with no division by the determinant."""
    balanced, powers = _balance(matrix)
    pivots, left, right = _eliminate(balanced)
    # The product of all pivots but one, with its exponent kept apart so that it cannot overflow.
    others = np.where(np.eye(len(pivots), dtype=bool), 1.0, pivots)
    products, exponents = np.ones(len(pivots)), np.zeros(len(pivots), dtype=int)
    for factors in others.T:
        products, gained = np.frexp(products * factors)
        exponents += gained
    top = max(exponents[products != 0], default=0)
    scaled = left.T * np.ldexp(products, exponents - top) @ right.T
    return np.ldexp(scaled, top + np.trace(powers) - powers) + 0.0


def inverse_transpose(matrix: Array) -> Array:
    """(A⁻¹)ᵀ. Raises `LinAlgError` for a singular matrix."""
    balanced, powers = _balance(matrix)
    return np.ldexp(np.linalg.inv(balanced).T, -powers)


def tied(gradient: Array) -> Array:
    """A gradient by a matrix, in the convention that moves a[i, j] and a[j, i] together."""
    return gradient + gradient.T - np.diag(np.diag(gradient))
