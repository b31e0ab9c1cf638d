"""The maximum of a factor model's likelihood, by Jöreskog's method: the loadings are profiled out.

Uniqueness i is tᵢ² times the variance that the other columns leave unexplained in column i. So t has no units, is
below 1 where the model fits, and has a smooth peak at 0 in a Heywood case. Values are ℓ for each row, less that of the
saturated model.
"""

import numpy as np

from mlecheck.numerics.triangular import cholesky, invert_lower, log_diagonal
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import DIVERGING, Optimum
from mlecheck.optimise.vector import maximise

_ZERO = 1e-7  # A t below this is on its way to 0.
_MOST_HEYWOOD_STARTS = 20


class FactorSearch:
    """`factor` is the Cholesky factor of the data's second moments about the mean, and `inverse` its inverse."""

    def __init__(self, factor: Array, inverse: Array, count: float, k: int, fixed: Params) -> None:
        self.factor, self.count, self.k, self.fixed = factor, count, k, fixed
        self.dim, self.unexplained = len(factor), 1 / (inverse * inverse).sum(axis=0)
        self.axes = inverse * np.sqrt(self.unexplained)
        if "loadings" in fixed:
            self.common = inverse @ fixed["loadings"] @ (inverse @ fixed["loadings"]).T

    def _unique_part(self, t: Array) -> Array:
        """The diagonal matrix of uniquenesses, in coordinates where the data's covariance is I."""
        scaled = self.axes * t[..., None, :]
        return scaled @ scaled.mT

    def _profile(self, t: Array) -> tuple[Array, Array, Array]:
        """The factors raise the k least eigenvalues to 1, where they are below it. Each other one is a misfit."""
        values, vectors = np.linalg.eigh(self._unique_part(t))
        misfit = (np.arange(self.dim) >= self.k) | (values > 1)
        reciprocals, w = np.where(misfit, 1 / values, 0.0), self.axes.T @ vectors
        value = np.where(misfit, np.log(values) + reciprocals - 1, 0.0).sum(axis=-1)
        slopes = reciprocals - reciprocals**2
        first, second = (w * power[..., None, :] @ w.mT for power in (reciprocals, reciprocals**2))
        hessian = first * (2 * second - first)
        for j in range(self.k):  # The eigenvectors turn too.
            turning = np.where(misfit & ~misfit[..., j, None], 2 * slopes / (values - values[..., j, None]), 0.0)
            hessian += (w * turning[..., None, :] @ w.mT) * w[..., j, None] * w[..., None, :, j]
        return value, np.matvec(w * w, slopes), hessian

    def _given_loadings(self, t: Array) -> tuple[Array, Array, Array]:
        factor = cholesky(self.common + self._unique_part(t))
        root = invert_lower(factor)
        once = root @ self.axes
        twice = root.mT @ once
        first, second = once.mT @ once, twice.mT @ twice
        value = 2 * log_diagonal(factor) + (root * root).sum(axis=(-2, -1)) - self.dim
        return value, (first - second).diagonal(axis1=-2, axis2=-1), first * (2 * second - first)

    def _expand(self, t: Array) -> tuple[Array, Array, Array]:
        """Both functions above give -2ℓ, and its derivatives by t²."""
        value, gradient, hessian = self._given_loadings(t) if "loadings" in self.fixed else self._profile(t)
        hessian = 2 * hessian * t[..., None] * t[..., None, :] + gradient[..., None] * np.eye(self.dim)
        return -value / 2, -gradient * t, -hessian

    def _climb(self, starts: Array) -> Optimum:
        return maximise(self._expand, starts, tolerance=1e-13, radius=0.3, most_steps=80)

    def _params(self, t: Array) -> Params:
        t = np.where(np.abs(t) < _ZERO, 0.0, t)
        values, vectors = np.linalg.eigh(self._unique_part(t))
        loadings = self.factor @ vectors[:, : self.k] * np.sqrt(np.maximum(1 - values[: self.k], 0))
        return {"loadings": loadings, "uniquenesses": t * t * self.unexplained} | self.fixed

    def _is_clear(self, found: Optimum) -> bool:
        """Whether the weakest factor explains so much more than is left over that no other could replace it."""
        if not found.converged or "loadings" in self.fixed:
            return False
        weakest = max(np.linalg.eigvalsh(self._unique_part(found.point))[self.k - 1], 1e-300)
        explained = (np.log(weakest) + 1 / weakest - 1) / 2
        return bool(np.abs(found.point).min() > 0.2 and explained > 10 * -found.value + 20 / self.count)

    def _further_starts(self) -> Array:
        """Other peaks are mostly Heywood cases: each column in turn is given to a factor, then random sets are."""
        rng, dim = np.random.default_rng(0), self.dim
        ceilings = np.sqrt(np.vecdot(self.factor, self.factor) / self.unexplained)  # Where no factor explains anything.
        single = np.eye(dim, dtype=bool)[np.argsort(-ceilings)]
        sets = rng.random((12 * (self.k - 1), dim)).argsort(axis=1) < self.k
        heywood = np.where(np.vstack([single[:_MOST_HEYWOOD_STARTS], sets]), 0.1, 0.9)
        return np.vstack([heywood, rng.uniform(0.3, 1, (2 * self.k, dim)), 0.7 * ceilings])

    def highest_peak(self) -> Params | None:
        if "uniquenesses" in self.fixed:
            return self._params(np.sqrt(self.fixed["uniquenesses"] / self.unexplained))
        best = self._climb(np.full(self.dim, np.sqrt(1 - 0.5 * self.k / self.dim)))
        if not self._is_clear(best):
            others = self._climb(self._further_starts())
            top = np.fmax(others.value, -np.inf).argmax()
            if not best.value >= others.value[top] - 1e-12:
                best = Optimum(*(field[top] for field in others))
        return self._params(best.point) if best.value > -np.inf else None

    def nearest_peak(self, uniquenesses: Array) -> Params | None:
        if "uniquenesses" in self.fixed:
            return self.highest_peak()
        # At 0 the gradient by t vanishes, whether or not ℓ rises from there.
        found = self._climb(np.sqrt(uniquenesses / self.unexplained).clip(1e-3, 1e3))
        return None if found.status == DIVERGING else self._params(found.point)
