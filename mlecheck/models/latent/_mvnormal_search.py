"""EM and Newton's method for a mixture of multivariate normals, from many starts at once."""

from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.positive_definite import symmetrised
from mlecheck.core.kinds.simplex import normalised
from mlecheck.models.latent._components import COLLAPSE, SPIKE, Search
from mlecheck.numerics.triangular import cholesky, invert_lower, log_diagonal
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import Optimum, Surface
from mlecheck.optimise.vector import step_by_matrix

_BLOCK = 1 << 16  # Numbers in one pass, so that temporaries stay in the cache.


def _e_step(x: Array, weights: Array, proportions: Array, means: Array, factors: Array) -> tuple[Array, Array, Array]:
    """Each point's value, with the memberships and the z-scores. `factors` are the covariances' Cholesky factors."""
    roots = invert_lower(factors)
    z = (roots.reshape(-1, len(x)) @ x).reshape(*means.shape, -1)
    z -= roots @ means[..., None]
    logs = (np.log(proportions) - log_diagonal(factors))[..., None] - 0.5 * np.einsum("skdn,skdn->skn", z, z)
    top = logs.max(axis=1, keepdims=True)
    densities = np.exp(logs - top)
    total = densities.sum(axis=1, keepdims=True)
    return (np.log(total) + top)[:, 0] @ weights, densities / total, z


@cache
def _layout(dim: int) -> tuple[Array, Array]:
    """A step in a mean or a covariance changes one z-score in proportion to 1 or to a z-score. Which two, by step.

    Both count along (1, z₁, ..., z_d). The first step, that of the proportion, has (0, 0).
    """
    rows, columns = np.tril_indices(dim)
    return np.r_[0 : dim + 1, rows + 1], np.r_[np.zeros(dim + 1, int), columns + 1]


def derivatives(x: Array, weights: Array, proportions: Array, means: Array, factors: Array) -> tuple[Array, ...]:
    """The value, gradient and Hessian, by component: its log proportion, then its kinds' local coordinates.

    The proportions are set free, and their sum is taken from the value. That leaves the maxima where they are.
    The Hessian is Louis's: that of the complete data, plus the variance of its score.
    """
    count, k, dim = means.shape
    changed, by = _layout(dim)
    size, diagonal = len(by), (changed == by) & (by > 0)
    value, within, across = np.zeros(count), np.zeros((count, k, size, size)), np.zeros((count, k * size, k * size))
    length = max(_BLOCK // (count * k * size), 256)
    for block in (slice(first, first + length) for first in range(0, len(weights), length)):
        part, memberships, z = _e_step(x[:, block], weights[block], proportions, means, factors)
        scores = np.empty((count, k, size, z.shape[-1]))
        scores[:, :, 0], scores[:, :, 1 : dim + 1] = 1.0, z
        for row in range(dim):
            first = dim + 1 + row * (row + 1) // 2
            np.multiply(z[:, :, row, None], z[:, :, : row + 1], out=scores[:, :, first : first + row + 1])
            scores[:, :, first + row] -= 1
        expected = scores * (memberships * np.sqrt(weights[block]))[:, :, None]
        scores *= np.sqrt(weights[block])
        flat = expected.reshape(count, k * size, -1)
        value, within, across = value + part, within + expected @ scores.mT, across + flat @ flat.mT
    gradient, moments = within[:, :, 0].copy(), within[:, :, : dim + 1, : dim + 1]
    gradient[..., 0] -= proportions
    chained = moments[..., changed[:, None], by] * ((by[:, None] == changed) & (changed > 0))
    within = within - moments[..., by[:, None], by] * ((changed[:, None] == changed) & (changed > 0))
    within += chained * np.diag(diagonal) - chained - chained.mT
    within[..., 0, 0] -= proportions
    hessian = np.einsum("sjab,jl->sjalb", within, np.eye(k)).reshape(across.shape) - across
    return value, gradient.reshape(count, -1), hessian


class MixtureSearch(Search):
    def part(self, rows: int) -> Self:
        """A sample in which far rows are likelier, so that it shows outliers and rare components, but weigh less."""
        chances = normalised(self.weights * (3 * self.dim + np.einsum("dn,dn->n", self.x, self.x)))
        places = np.searchsorted(chances.cumsum(), (np.arange(rows) + np.random.default_rng(0).random(rows)) / rows)
        chosen, times = np.unique(np.minimum(places, self.n - 1), return_counts=True)
        weights = normalised(times * self.weights[chosen] / chances[chosen])
        return type(self)(self.x[:, chosen], weights, self.k, self.fixed)

    @cached_property
    def _powers(self) -> Array:
        """For each row: 1, x and x xᵀ, times its weight."""
        products = (self.x[:, None] * self.x).reshape(-1, self.n)
        return (np.vstack([np.ones(self.n), self.x, products]) * self.weights).T

    def _m_step(self, memberships: Array) -> Params:
        sums = (memberships.reshape(-1, self.n) @ self._powers).reshape(len(memberships), self.k, -1)
        moments = sums / sums[..., :1]
        centres, squares = moments[..., 1 : self.dim + 1], moments[..., self.dim + 1 :]
        covs = squares.reshape(*centres.shape, -1) - centres[..., None] * centres[..., None, :]
        if "means" in self.fixed:
            away = centres - self.fixed["means"]
            covs += away[..., None] * away[..., None, :]
        covs += SPIKE**2 * np.eye(self.dim)
        return self.with_fixed({"proportions": sums[..., 0], "means": centres, "covs": covs})

    def starts(self, rng: Generator, count: int) -> Params:
        """The rows cut along axes of kurtosis, by their distance from the centre, and around random rows."""
        x, k, radii = self.x, self.k, np.einsum("dn,dn->n", self.x, self.x)
        # Standardising hides the direction between components from the variance, but not from higher moments.
        axes = np.linalg.eigh(x * (radii * self.weights) @ x.T)[1].T
        lines = np.vstack([axes[[0, -1]] @ x, x @ (radii * self.weights) @ x, x[0], radii])
        ranks = lines.argsort(axis=1).argsort(axis=1) / self.n
        powers = np.array([1, 1, 3, 1, 3])[:, None]  # The skewed lines have a small component at their far end.
        labels = np.floor(ranks**powers * k)
        seeds = x.T[rng.integers(self.n, size=(count - len(lines), k))]
        distances = radii - 2 * seeds @ x + np.vecdot(seeds, seeds)[..., None]
        nearest = distances.argmin(axis=1)
        if count > 8 * (k - 1):
            # In half of a wide search the last component starts small: as a cluster of neighbours, or as a slab.
            half = len(seeds) // 2
            away, slabs = distances[:half, -1], half // 2
            away[:slabs] = np.abs(np.vecmat(rng.standard_normal((slabs, self.dim)), x - seeds[:slabs, -1, :, None]))
            sizes = np.maximum(2 * self.dim + 2, self.n * rng.uniform(0.02, 0.25, (half, 1)))
            inside = away.argsort(axis=1).argsort(axis=1) < sizes
            nearest[:half] = np.where(inside, k - 1, distances[:half, :-1].argmin(axis=1))
        memberships = np.vstack([labels, nearest])[:, None] == np.arange(k)[:, None]
        return self._m_step(self.shuffled(rng, memberships + 1e-4))

    def _expected(self, points: Params) -> tuple[Array, Array, Array]:
        return _e_step(self.x, self.weights, points["proportions"], points["means"], cholesky(points["covs"]))

    def memberships(self, points: Params) -> Array:
        return self._expected(points)[1]

    def em_step(self, points: Params) -> tuple[Array, Params]:
        values, memberships, _ = self._expected(points)
        return values, self._m_step(memberships)

    def climb(self, points: Params) -> Optimum:
        dim, (rows, columns) = self.dim, np.tril_indices(self.dim)
        moves = [name not in self.fixed for name in ("proportions", "means", "covs")]
        free = np.tile(np.repeat(moves, [1, dim, len(rows)]), self.k)

        # The maximiser keeps the starts along the last axis, so it sees each array transposed.
        def expand(_: None, *point: Array) -> tuple[Array, Array, Array]:
            value, gradient, hessian = derivatives(self.x, self.weights, *(part.T for part in point))
            return value, gradient[:, free], hessian[:, free][:, :, free]

        def move(proportions: Array, means: Array, factors: Array, step: Array) -> tuple[Array, ...]:
            steps, change = np.zeros((step.shape[1], len(free))), np.zeros(factors.T.shape)
            steps[:, free] = step.T
            steps = steps.reshape(len(steps), self.k, -1)
            change[..., rows, columns] = np.where(rows == columns, np.exp(steps[..., dim + 1 :]), steps[..., dim + 1 :])
            shift = np.matvec(factors.T, steps[..., 1 : dim + 1])
            return normalised(proportions.T * np.exp(steps[..., 0])).T, means + shift.T, (factors.T @ change).T

        def on_spike(proportions: Array, means: Array, factors: Array) -> Array:
            return (factors.diagonal().min(axis=(0, 2)) < COLLAPSE * start[2].diagonal().min()) & moves[2]

        start = points["proportions"].T, points["means"].T, cholesky(points["covs"]).T
        found = Surface(expand, move, on_spike, step_by_matrix, 1e-12, 60).climb(start)
        proportions, means, factors = (part.T for part in found.point)
        covs = symmetrised(factors @ factors.mT)
        return found._replace(point={"proportions": proportions, "means": means, "covs": covs})
