"""A linear mixed model's data, reduced once to a few numbers for each group.

Within each group z = Q R, where Q has orthonormal columns. The part of [x, y] along Q has the covariance
sd² (I + R Ψ Rᵀ), where Ψ = group_cov / sd², and the rest has sd² I. So nothing is subtracted however large Ψ is, and Ψ
is never inverted (Pinheiro and Bates, 2000, section 2.2). Groups lie along the last axis of every array.
"""

import numpy as np

from mlecheck.core.data import Data
from mlecheck.numerics.precise import as_floats
from mlecheck.numerics.sums import sum_by_group
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten


def random_design(data: Data) -> Array:
    """z, or the column of ones that stands for a random intercept."""
    return np.ones_like(data.x[..., :1]) if data.z is None else data.z


def _orthonormal_unit(design: Array) -> tuple[Array, bool]:
    """The triangular U that makes the columns of design U orthonormal, and whether they are independent."""
    unit = whiten(as_floats(design))[1]
    independent = bool(np.isfinite(unit).all())
    return (unit if independent else np.eye(len(unit))), independent


class Reduced:
    """The columns are x `unit`, which are orthonormal, and then the residuals from the coefficients `origin`.

    `between[j]` holds row j of each group's R, and then the columns' parts along column j of Q. `residual_part` is
    what is left of the columns, and `within` its Gram matrix. z is taken as z `z_unit`, in whose basis Ψ is given.
    """

    def __init__(self, data: Data, origin: Array | None = None) -> None:
        labels, self._members = np.unique(data.groups, return_inverse=True)
        self.n, self.groups, z = data.n, len(labels), random_design(data)
        self.unit, independent = _orthonormal_unit(data.x)
        z_unit, self.z_independent = _orthonormal_unit(z)
        self.x_independent, self.z_unit = independent, z_unit * np.sqrt(self.groups)
        x, z = self.unit.T @ data.x.T, self.z_unit.T @ z.T
        self.origin = self.unit @ (as_floats(x) @ as_floats(data.y)) if origin is None else origin
        residual_part = np.concatenate([z, x, (data.y - data.x @ self.origin)[None]])
        self.effects = len(z)
        # Gram–Schmidt in every group at once.
        between, basis = [], list[Array]()
        for j in range(self.effects):
            basis.append(self._normalised(residual_part[j], basis))
            between.append(self._sum(basis[j] * residual_part))
            residual_part = residual_part - basis[j] * np.take(between[j], self._members, axis=-1)
        self.between, self.residual_part = np.stack(between), residual_part[self.effects :]
        self.within = self.residual_part @ self.residual_part.T

    def _sum(self, values: Array) -> Array:
        return sum_by_group(values, self._members, self.groups)

    def _normalised(self, column: Array, basis: list[Array]) -> Array:
        """What is left of a column of z, at length 1 in each group. It is 0 in a group where that is only rounding."""
        square = before = self._sum(column * column)
        for earlier in basis:
            column = column - earlier * self._sum(earlier * column)[self._members]
            square = self._sum(column * column)
        # A second pass removes little from a true direction, and nearly all of rounding error (Kahan's test).
        real = square > before / 4
        return column * (real / np.sqrt(np.where(real, square, 1.0)))[self._members]

    def decorrelated(self, ratio: Array) -> tuple[Array, list[Array]]:
        """Σ log det(I + R Ψ Rᵀ), and the rows of `between` solved by that matrix's Cholesky factor, at Ψ = ratio."""
        factor = self.between[:, : self.effects]
        scaled = ratio[..., None, :, :] @ factor
        covariance = [(scaled[..., j, None, :, :] * factor).sum(axis=-2) for j in range(self.effects)]
        rows, log_determinant = [self.between[j] for j in range(self.effects)], np.zeros(())
        for j in range(self.effects):
            pivot = 1 + covariance[j][..., j, None, :]
            log_determinant = log_determinant + np.log(pivot).sum(axis=(-2, -1))
            for i in range(j + 1, self.effects):
                multiple = covariance[j][..., i, None, :] / pivot
                covariance[i], rows[i] = covariance[i] - multiple * covariance[j], rows[i] - multiple * rows[j]
            rows[j] = rows[j] / np.sqrt(pivot)
        return log_determinant, rows

    def gram(self, rows: list[Array]) -> Array:
        """sd² [x, residuals]ᵀ V⁻¹ [x, residuals], from the `decorrelated` rows. V is the covariance of y."""
        columns = [row[..., self.effects :, :] for row in rows]
        return sum((part @ part.mT for part in columns), self.within)

    def combination(self, coef: Array) -> Array:
        """The combination of the columns that gives the residuals at `coef`."""
        change = np.linalg.solve(self.unit, (coef - self.origin)[..., None])[..., 0]
        return np.concatenate([-change, np.ones_like(change[..., :1])], axis=-1)

    def scores(self, params: Params) -> Array:
        """Each group's gradient of ℓ by coef."""
        combination, rows = self.combination(params["coef"]), self.decorrelated(self.ratio(params))[1]
        parts = [row[self.effects :] * (combination @ row[self.effects :]) for row in rows]
        by_column = sum(parts, self._sum(self.residual_part * (combination @ self.residual_part)))[:-1]
        return np.linalg.solve(self.unit.T, by_column) / params["sd"] ** 2

    def ratio(self, params: Params) -> Array:
        """Ψ in the basis of `z_unit`."""
        half = np.linalg.solve(self.z_unit, params["group_cov"])
        return np.linalg.solve(self.z_unit, half.mT) / np.square(params["sd"])[..., None, None]
