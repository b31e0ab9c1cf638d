"""What models with k normal components share: the regular region, and the search for the highest peak in it."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.simplex import normalised
from mlecheck.numerics.triangular import cholesky, invert_lower
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import Optimum

MOST_COMPONENTS = 10
SPIKE = 1e-6  # A component's sd, as a share of that of all the data.
COLLAPSE = 0.01  # A search that shrinks an sd by this factor is on its way up a spike.
_NARROW = 0.2  # One component's sd as a share of another's, in any direction.
_MEMBERS_IF_NARROW = 10  # For each dimension.

# Each round of the search: the most rows that it looks at, its starts, its EM steps, and the points that it polishes.
_ROUNDS = ((400, 8, 4, 1), (1200, 48, 12, 6))


def pick(points: Params, index: Array | slice | int | None) -> Params:
    return {name: value[index] for name, value in points.items()}


def spaced_means(rng: Generator, sds: Array) -> Array:
    """True means about 0, each three to six sds from the next, so that a sample shows every component."""
    distances = (sds[:-1] + sds[1:]) * rng.uniform(1.5, 3, len(sds) - 1)
    return np.append(0, distances.cumsum()) - distances.sum() / 2


def _highest_distinct(values: Array, apart: float) -> Array:
    """The places of the highest finite values, without any that lies just below another."""
    chosen: list[int] = []
    for place in np.argsort(-values):
        if np.isfinite(values[place]) and (not chosen or values[chosen[-1]] - values[place] > apart):
            chosen.append(place)
    return np.array(chosen, dtype=int)


class Search(ABC):
    """One data set, of mean 0 and covariance I, with the fixed parameters in the same units.

    `x` has a column for each observation, and the weights sum to 1. Points are parameters with one batch axis, and
    a value is ℓ for each unit of weight, less the constant of the normal density.
    """

    def __init__(self, x: Array, weights: Array, k: int, fixed: Params) -> None:
        self.x, self.weights, self.k, self.fixed = x, weights, k, fixed
        self.dim, self.n = x.shape

    @abstractmethod
    def part(self, rows: int) -> Self:
        """The same search on this many of the observations."""

    @abstractmethod
    def starts(self, rng: Generator, count: int) -> Params:
        """About this many points."""

    @abstractmethod
    def memberships(self, points: Params) -> Array:
        """For each point, component and observation, the probability that the one made the other."""

    @abstractmethod
    def em_step(self, points: Params) -> tuple[Array, Params]:
        """The value at each point, and the point that a step of EM leads to."""

    @abstractmethod
    def climb(self, points: Params) -> Optimum:
        """Where Newton's method leads from these points."""

    def with_fixed(self, points: Params) -> Params:
        return points | {name: np.broadcast_to(value, points[name].shape) for name, value in self.fixed.items()}

    def shuffled(self, rng: Generator, memberships: Array) -> Array:
        """Fixed values tell the components apart, and then it matters which part of the data goes to which."""
        if not self.fixed:
            return memberships
        orders = rng.random((len(memberships), self.k)).argsort(axis=1)
        both = np.concatenate([orders, np.roll(orders, 1, axis=1)])
        return np.take_along_axis(np.tile(memberships, (2, 1, 1)), both[..., None], axis=1)

    @cached_property
    def _share_of_ties(self) -> Array:
        """For each observation, 1 over the number that equal it."""
        if np.diff(np.sort(self.x[-1])).all():
            return np.ones(self.n)
        _, places, counts = np.unique(self.x[0] if self.dim == 1 else self.x.T, False, True, True, axis=0)
        return 1 / counts[places]

    def _scatter(self, memberships: Array) -> tuple[Array, Array, Array]:
        """For each component: weights that sum to 1, the data less its mean, and its covariance's Cholesky factor."""
        mass = normalised(memberships * self.weights)
        centred = self.x - (mass @ self.x.T)[..., None]
        return mass, centred, cholesky(centred * mass[..., None, :] @ centred.mT + (SPIKE / 10) ** 2 * np.eye(self.dim))

    def regular(self, points: Params) -> Array:
        return self._are_regular(self.memberships(points))

    def _are_regular(self, memberships: Array) -> Array:
        """Whether no component is a spike, or rests on a chance cluster: any few close values make a high peak."""
        members, factors = memberships @ self._share_of_ties, self._scatter(memberships)[2]
        allowed = (factors.diagonal(axis1=-2, axis2=-1).min(axis=-1) > SPIKE) & (members >= self.dim + 2)
        few = allowed & (members < _MEMBERS_IF_NARROW * self.dim)
        if few.any():
            relative = np.nan_to_num(invert_lower(factors)[:, None] @ factors[:, :, None])
            allowed &= ~few | (np.linalg.svdvals(relative).min(axis=(-2, -1)) > _NARROW)
        return allowed.all(axis=-1)

    def _peaks(self, points: Params) -> tuple[Array, Params, Array]:
        """The distinct regular peaks above these points, highest first: their values, parameters and memberships."""
        found = self.climb(points)
        distinct = _highest_distinct(np.where(found.converged, found.value, -np.inf), 1e-9)
        if not len(distinct):
            return np.empty(0), {}, np.empty(0)
        memberships = self.memberships(pick(found.point, distinct))
        regular = self._are_regular(memberships)
        return found.value[distinct[regular]], pick(found.point, distinct[regular]), memberships[regular]

    def _is_clear(self, peak: float, memberships: Array) -> bool:
        """Whether a peak leaves no room for a higher one.

        It must gain more over a single normal than chance clusters do, and its components must be distinct and look
        normal. Their skewness and kurtosis, in standard errors, would show outliers or a further cluster.
        """
        mass, centred, factors = self._scatter(memberships)
        z, dim, counts = invert_lower(factors) @ centred, self.dim, 1 / np.vecdot(mass, mass)
        weighted = z * (mass * (z * z).sum(axis=1))[:, None]
        skewness = weighted.sum(axis=-1).T * np.sqrt(counts / (2 * dim + 4))
        kurtosis = (weighted @ z.mT - (dim + 2) * np.eye(dim)).T * np.sqrt(counts / (4 * dim + 20))
        normal = np.abs(skewness).max() < 3.5 and kurtosis.min() > -3 and kurtosis.max() < 4.5
        distinct = np.vecdot(mass, memberships).min() > 0.8 and counts.min() > 10 * dim
        return bool(normal and distinct and self.n * (peak + dim / 2) > 10 + dim * (dim + 3))

    def peak_near(self, start: Params) -> Params | None:
        """The peak uphill from one point, if it is regular."""
        values, peaks, _ = self._peaks(self.em_step(pick(start, None))[1])
        return pick(peaks, 0) if len(values) else None

    def highest_peak(self) -> Params | None:
        """A few starts settle an easy problem. Any other gets many more."""
        rng, highest, best = np.random.default_rng(0), -np.inf, None
        for rows, starts, steps, polished in _ROUNDS:
            part = self.part(rows * (self.k - 1)) if self.n > 1.5 * rows * (self.k - 1) else self
            points = part.starts(rng, starts * (self.k - 1))
            for _ in range(steps):
                reached, points = part.em_step(points)
            chosen = _highest_distinct(reached, 0.3 / steps / part.n)[: 4 * polished]
            if polished > 1 and len(chosen):
                regular = chosen[part.regular(pick(points, chosen))]
                if len(regular):
                    candidates = reached[regular]
                    shortfalls = part.n * (candidates[0] - candidates)
                    chosen = regular[shortfalls < 10]
            if not len(chosen):
                continue
            values, peaks, memberships = part._peaks(pick(points, chosen[:polished]))
            clear = len(values) > 0 and part._is_clear(values[0], memberships[0])
            if part is not self:
                close = np.flatnonzero(part.n * (values[:1] - values) < 20)[: min(polished, 3)]
                # The whole may have a peak where the part has none.
                values, peaks, _ = self._peaks(pick(peaks, close) if len(values) else pick(points, chosen[:1]))
            if len(values) and values[0] > highest:
                highest, best = values[0], pick(peaks, 0)
            if clear and best is not None:
                break
        return best
