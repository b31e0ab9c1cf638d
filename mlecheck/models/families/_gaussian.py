"""What the two multivariate normal families share."""

import numpy as np

from mlecheck.core.data import BLOCK, Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.positive_definite import PositiveDefinite, symmetrised
from mlecheck.core.support import VECTORS
from mlecheck.numerics.branch import every
from mlecheck.numerics.triangular import cholesky, rows_times
from mlecheck.numerics.types import Array, Params

_FEW_NUMBERS = 2000  # On fewer, the time goes into the calls and not into the arithmetic.


def unit_free_condition(matrix: Array) -> Array:
    """The condition number once each variable has variance 1; infinite for a singular matrix."""
    roots = np.sqrt(np.diagonal(matrix, axis1=-2, axis2=-1))
    correlations = matrix / roots[..., None] / roots[..., None, :]
    values = np.linalg.eigvalsh(np.where(np.isfinite(correlations), correlations, 0.0))
    return np.where(values[..., 0] > 0, values[..., -1] / values[..., 0], np.inf)


def scatter(data: Data, rows: Array) -> Array:
    """The weighted mean of row · rowᵀ."""
    weighted = rows if data.weights is None else np.multiply(rows, data.weights[..., None])
    if rows.shape[-1] > 3 or rows.size < _FEW_NUMBERS:
        products = weighted.mT @ rows
    else:  # On so few columns, dot products over blocks that stay in the cache beat BLAS's matrix product.
        left, right = weighted.mT[..., None, :], rows.mT[..., None, :, :]
        starts = range(0, rows.shape[-2], BLOCK)
        products = sum(np.vecdot(left[..., i : i + BLOCK], right[..., i : i + BLOCK]) for i in starts)
    return symmetrised(products) / (data.n if data.weights is None else data.count[..., None, None])


def mean_row(data: Data, rows: Array) -> Array:
    if data.weights is None:
        return np.ones(rows.shape[-2]) @ rows / data.n
    return np.vecmat(data.weights, rows) / data.count[..., None]


def moments(data: Data, origin: Array) -> tuple[Array, Array]:
    """The weighted means of x - origin and of its outer product with itself."""
    if data.x.size < _FEW_NUMBERS:
        rows = data.x - origin[..., None, :]
        return mean_row(data, rows), scatter(data, rows)
    length = data.n if data.weights is not None else min(data.n, max(BLOCK // data.dim, 256))
    # Repeated, the origin is subtracted in one long loop. Broadcast, it would take one for each row.
    origins, first, second = np.repeat(origin[..., None, :], length, axis=-2), np.zeros(()), np.zeros(())
    for start in range(0, data.n, length):
        block = data.x[..., start : start + length, :]
        rows = block - origins[..., : block.shape[-2], :]
        first, second = first + mean_row(data, rows), second + scatter(data, rows)
    return first, second


class Gaussian(Family):
    """A multivariate normal family whose last parameter is its matrix."""

    support = VECTORS
    canonical = True
    rotates = True
    dims = (1, 8)
    max_dim = 30

    def log_kernel(self, rows: Array, root: Array) -> Array:
        """The standard normal log-density of each row times `root`."""
        z = rows_times(rows, root)
        return -0.5 * ((z * z) @ np.ones(z.shape[-1])) - z.shape[-1] * np.log(2 * np.pi) / 2

    def full_rank(self, matrix: Array) -> Array:
        """The matrix, or NaN where only rounding keeps it from being singular."""
        # The determinant of the correlations, which costs far less, bounds their least eigenvalue.
        pivots = cholesky(matrix).diagonal(0, -2, -1) ** 2 / matrix.diagonal(0, -2, -1)
        if every(pivots.prod(axis=-1) > 1e-10):
            return matrix
        singular = unit_free_condition(matrix) > 1e15 / matrix.shape[-1]
        return np.where(singular[..., None, None], np.nan, matrix)

    def matrix_information(self, dim: int) -> Array:
        """One observation's information on each coordinate of the matrix. They are orthogonal."""
        return 1 + PositiveDefinite().entries(np.eye(dim))

    def matrix_errors(self, data: Data, matrix: Array) -> Array:
        """The standard errors of a covariance or a precision matrix, from the variance of the Wishart distribution."""
        roots = np.sqrt(np.diagonal(matrix))
        return np.hypot(matrix, np.outer(roots, roots)) / np.sqrt(data.count)

    def condition(self, data: Data, params: Params) -> float:
        return float(unit_free_condition(params[list(self.parameters)[-1]]))
