"""The likelihood of a linear mixed model with coef and sd profiled out, and the search for its highest peak.

It is a function of Ψ = group_cov / sd². The search runs over the symmetric square root of Ψ, in which a singular Ψ is
an ordinary point. A triangular root would add false peaks wherever its first entry is 0.
"""

from functools import cache, reduce
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.kinds.positive_definite import symmetrised
from mlecheck.models.grouped._reduced import Reduced
from mlecheck.numerics.triangular import cholesky, invert_lower, log_diagonal
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten
from mlecheck.optimise.scan import grid_peaks
from mlecheck.optimise.vector import from_values, maximise

_MOST_AT_ONCE = 1 << 18  # Numbers in one pass of a scan.
_MOST_STARTS = 4
_WORTH_A_START = 3.0  # Nats below the best point of the scan.


@cache
def _symmetric_basis(size: int) -> Array:
    """An orthonormal basis of the symmetric matrices."""
    rows, columns = np.tril_indices(size)
    basis = np.zeros((len(rows), size, size))
    basis[np.arange(len(rows)), rows, columns] = basis[np.arange(len(rows)), columns, rows] = 1
    return basis / np.linalg.norm(basis, axis=(1, 2), keepdims=True)


@cache
def _shapes(size: int) -> Array:
    """Roots of Ψ to scan along: the identity, and ones of nearly rank 1 in directions all round."""
    if size == 1:
        return np.ones((1, 1, 1))
    angles = np.pi * np.arange(8) / 8
    directions = (
        np.c_[np.cos(angles), np.sin(angles)] if size == 2 else np.random.default_rng(0).normal(size=(24, size))
    )
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.concatenate([np.eye(size)[None], directions[:, :, None] * directions[:, None] + 0.01 * np.eye(size)])


def _peaks(values: Array) -> Array:
    """The flat indices of the highest few local maxima along the last axis."""
    return grid_peaks(values, _MOST_STARTS, _WORTH_A_START, axes=[-1])


class Profile:
    """-2ℓ = Σ log det(I + R Ψ Rᵀ) + degrees · log sd² + squares / sd² + a constant. REML adds log det xᵀ V⁻¹ x sd²."""

    def __init__(self, data: Data, fixed: Params, restricted: bool) -> None:
        self.reduced = Reduced(data, fixed["coef"]) if "coef" in fixed else data.derived(Reduced)
        self.fixed, self.restricted = fixed, restricted
        self.degrees = data.n - data.dim if restricted else data.n

    def _solve(self, gram: Array) -> tuple[Array, Array, Array]:
        """The inverse Cholesky factor of x's block, the change of coef from the origin, and the sum of squares."""
        inverse = invert_lower(cholesky(gram[..., :-1, :-1]))
        explained = np.matvec(inverse, gram[..., :-1, -1])
        if "coef" in self.fixed:
            explained = 0 * explained
        return inverse, np.vecmat(explained, inverse), gram[..., -1, -1] - np.vecdot(explained, explained)

    def _variance(self, squares: Array) -> Array:
        return self.fixed["sd"] ** 2 + 0 * squares if "sd" in self.fixed else squares / self.degrees

    def _loglik(self, log_determinant: Array, inverse: Array, squares: Array, variance: Array) -> Array:
        value = -(log_determinant + self.degrees * np.log(variance) + squares / variance) / 2
        return np.fmax(value + log_diagonal(inverse) if self.restricted else value, -np.inf)

    def values(self, ratios: Array, variances: Array | None = None) -> Array:
        """ℓ, less a constant, at each Ψ along the first axis, with the best variance of the errors or the one given."""
        values, length = [], max(_MOST_AT_ONCE // self.reduced.between.size, 1)
        for first in range(0, len(ratios), length):
            log_determinant, rows = self.reduced.decorrelated(ratios[first : first + length])
            inverse, _, squares = self._solve(self.reduced.gram(rows))
            variance = self._variance(squares) if variances is None else variances[first : first + length]
            values.append(self._loglik(log_determinant, inverse, squares, variance))
        return np.concatenate(values)

    def _derivatives(self, ratio: Array) -> tuple[Any, Array, Array]:
        """ℓ, and its gradient and Hessian by the entries of Ψ."""
        size, reduced = len(ratio), self.reduced
        log_determinant, rows = reduced.decorrelated(ratio)
        inverse, change, squares = self._solve(reduced.gram(rows))
        variance = self._variance(squares)
        # For each group, sd² zᵀ V⁻¹ times z, times x in a basis where sd² xᵀ V⁻¹ x = I, and times the residuals.
        products = reduce(np.add, (row[:size, None] * row for row in rows))
        zz, with_x, with_y = products[:, :size], products[:, size:-1], products[:, -1]
        zx = inverse @ with_x
        zr = (with_y - change @ with_x) / np.sqrt(variance)
        scatter = zr[:, None] * zr
        residual_scatter, flat_zx = scatter.sum(axis=-1).ravel(), zx.reshape(-1, reduced.groups)
        hessian = np.zeros((size, size, size, size))
        if self.restricted:
            scatter = scatter + (zx[:, None] * zx).sum(axis=-2)
            cross = (flat_zx @ flat_zx.T).reshape(zx.shape[:2] * 2).swapaxes(1, 2).reshape(size * size, -1)
            hessian += (cross @ cross.T).reshape(hessian.shape) / 2
        traces = (zz / 2 - scatter).reshape(size * size, -1) @ zz.reshape(size * size, -1).T
        hessian = (hessian + traces.reshape(hessian.shape).swapaxes(1, 2)).reshape(size * size, -1)
        if "coef" not in self.fixed:
            moved = (flat_zx @ zr.T).reshape(size, -1, size).swapaxes(1, 2).reshape(size * size, -1)
            hessian += moved @ moved.T
        if "sd" not in self.fixed:
            hessian += np.outer(residual_scatter, residual_scatter) / (2 * self.degrees)
        return self._loglik(log_determinant, inverse, squares, variance), (scatter - zz).sum(axis=-1) / 2, hessian

    def _expand(self, point: Array) -> tuple[Any, Array, Array]:
        """ℓ and its derivatives by the coordinates of the root of Ψ."""
        basis = _symmetric_basis(self.reduced.effects)
        root = (basis.T @ point).T
        value, gradient, hessian = self._derivatives(root @ root)
        jacobian = (basis @ root + root @ basis).reshape(len(basis), -1)
        second_order = 2 * (gradient @ basis).reshape(len(basis), -1) @ basis.reshape(len(basis), -1).T
        return value, jacobian @ gradient.ravel(), jacobian @ hessian @ jacobian.T + second_order

    def _least_squares(self, total: float) -> float:
        """The sum of squares as Ψ grows without limit. It is 0 if the groups' effects and x leave no residual."""
        factor = whiten(self.reduced.residual_part.T)[0]
        columns, residuals = factor[:, :-1], factor[:, -1]
        if "coef" not in self.fixed:
            # A column that is constant within groups is left as rounding error, and must explain nothing.
            axes, lengths, _ = np.linalg.svd(columns, full_matrices=False)
            axes = axes[:, lengths > 1e-9]
            residuals = residuals - axes @ (residuals @ axes)
        return squares if (squares := residuals @ residuals) > 1e-20 * total else 0.0

    def best_ratio(self, variance: float, total: float) -> Array:
        """Ψ at the highest peak. Newton's method starts from each promising point of a scan."""
        size = self.reduced.effects
        largest = 0.5 * np.log(10 + 10 * total / variance)
        lengths = np.exp(np.arange(-2.5, largest, 0.25 if size == 1 else 0.6))
        roots = _shapes(size)[:, None] * lengths[:, None, None]
        values = self.values((roots @ roots).reshape(-1, size, size)).reshape(roots.shape[:2])
        if not np.ptp(values) > 1e-8:  # Under REML, x may span every group's effects, and Ψ is then anything.
            return np.full((size, size), np.nan)
        return self._climb(roots.reshape(-1, size, size)[_peaks(values)])

    def _climb(self, roots: Array) -> Array:
        """Ψ at the highest of the peaks that lie uphill from these roots of it."""
        basis = _symmetric_basis(self.reduced.effects)
        starts = np.tensordot(roots, basis, ((1, 2), (1, 2)))
        tolerance = 1e-10 + 1e-14 * self.reduced.n
        found = [
            maximise(self._expand, start, tolerance=tolerance, radius=0.5 + np.linalg.norm(start)) for start in starts
        ]
        eigenvalues, axes = np.linalg.eigh(basis.T @ max(found, key=lambda peak: peak.value).point)
        return axes * np.where(abs(eigenvalues) > 1e-6, eigenvalues**2, 0.0) @ axes.T

    def best_variance(self, least: float, total: float) -> float:
        """The variance of the errors at the highest peak, where group_cov is fixed. NaN if ℓ is nowhere finite."""
        at_unit_variance = self.reduced.ratio(self.fixed | {"sd": 1.0})

        def values(logs: Array) -> Array:
            variances = np.exp(logs.ravel())
            return self.values(at_unit_variance / variances[:, None, None], variances)

        logs = np.arange(np.log(least) - 0.5, np.log(total) + 0.5, 0.3)
        found = [maximise(from_values(values), logs[[place]]) for place in _peaks(values(logs))]
        return np.exp(max(found, key=lambda peak: peak.value).point[0]) if found else np.nan

    def maximum(self, near: Params | None = None) -> Params | None:
        """The highest peak, or the one uphill from `near`. None if there is no maximum."""
        reduced, fixed = self.reduced, self.fixed
        total = reduced.within[-1, -1] + np.sum(reduced.between[:, -1] ** 2)
        needs_x = self.restricted or "coef" not in fixed
        if (needs_x and not reduced.x_independent) or not reduced.z_independent or not np.isfinite(total):
            return None
        least = fixed["sd"] ** 2 if "sd" in fixed else self._least_squares(total) / reduced.n
        if not least > 0:
            return None
        variance = None
        if "group_cov" in fixed:
            variance = least if "sd" in fixed else self.best_variance(least, total)
            if np.isnan(variance):
                return None
            ratio = reduced.ratio(fixed | {"sd": np.sqrt(variance)})
        elif near:
            # At a singular Ψ the gradient by the root always vanishes, so start just inside.
            eigenvalues, axes = np.linalg.eigh(np.nan_to_num(reduced.ratio(near)))
            ratio = self._climb((axes * np.sqrt(np.clip(eigenvalues, 1e-4, 10 * total / least)) @ axes.T)[None])
        else:
            ratio = self.best_ratio(least, total)
        _, change, squares = self._solve(reduced.gram(reduced.decorrelated(ratio)[1]))
        variance = variance or self._variance(squares)
        group_cov = symmetrised(reduced.z_unit @ ratio @ reduced.z_unit.T * variance)
        return {"coef": reduced.origin + reduced.unit @ change, "group_cov": group_cov, "sd": np.sqrt(variance)} | fixed
