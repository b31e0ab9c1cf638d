"""Families of the form loc + scale · Z."""

from abc import abstractmethod
from functools import cache

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.core.summaries import mean_and_sd
from mlecheck.models.families._ascent import maximise_from
from mlecheck.numerics.branch import only, some
from mlecheck.numerics.types import Array, Number, Params, Size
from mlecheck.optimise.newton import Optimum, Point, Quadratic, Surface, stretch
from mlecheck.optimise.scan import grid_peaks


def take_step(loc: Array, scale: Array, shift: Array, growth: Array) -> Point:
    """The step from z to (1 + growth) z - shift. In these, ℓ is concave for a log-concave density."""
    scale = scale / stretch(growth)
    return loc + shift * scale, scale


def derivative_terms(z: Array, value: Array, first: Array, second: Array) -> tuple[Array, ...]:
    """The terms of `quadratic`, from a function of z, its first derivative and minus its second derivative."""
    cross = second * z
    return value, first, first * z, second, cross, cross * z


def quadratic(scale: Array, exact: Number, means: Point) -> Quadratic:
    """The mean ℓ in the coordinates of `take_step`, when a share `exact` of the data has a density."""
    value, first, moment, second, cross, spread = means
    return value - exact * np.log(scale), (-first, moment + exact), ((second,), (-cross, spread + exact))


def location_starts(family: Family, data: Data, others: Params) -> list[Params]:
    """Starts near the highest few local maxima of ℓ in `loc`. With a small fixed scale, each value makes one."""
    locations = np.unique(data.as_exact().x)
    locations = locations[:: len(locations) * data.n // 1_000_000 + 1]
    # Censoring or truncation can put the location beyond every value.
    beyond = (np.ptp(locations) + others["scale"]) * 2.0 ** np.arange(-4, 5)
    locations = np.concatenate([locations[0] - beyond[::-1], locations, locations[-1] + beyond])
    values = family.loglik(data, others | {"loc": locations})
    return [others | {"loc": locations[index]} for index in grid_peaks(values, most=4)]


class LocationScale(Family):
    """A subclass describes Z. Newton's method fits it, with any weights, censoring and fixed parameters."""

    parameters = {"loc": Location(), "scale": Scale()}
    needs = "the data must hold two different values"
    standard_information: tuple[tuple[float, float], tuple[float, float]]

    @abstractmethod
    def log_density(self, z: Array) -> Array: ...

    @abstractmethod
    def log_survival(self, z: Array) -> Array: ...

    def log_distribution(self, z: Array) -> Array:
        """The log of the distribution function. This default is right for a symmetric Z."""
        return self.log_survival(-z)

    @abstractmethod
    def draw_standard(self, rng: Generator, size: Size) -> Array: ...

    @abstractmethod
    def standard_derivatives(self, z: Array) -> tuple[Array, Array, Array]:
        """The log-density, its first derivative, and minus its second derivative."""

    def hazard(self, z: Array, log_ratio: Array) -> Array:
        """The density over the survival function. In a light tail their logs cancel, so it needs its own form."""
        return np.exp(log_ratio)

    def logpdf(self, x: Array, **params: Number) -> Array:
        loc, scale = self._in_order(params)
        return self.log_density((x - loc) / scale) - np.log(scale)

    def logsf(self, x: Array, **params: Array) -> Array:
        loc, scale = self._in_order(params)
        return self.log_survival((x - loc) / scale)

    def logcdf(self, x: Array, **params: Array) -> Array:
        loc, scale = self._in_order(params)
        return self.log_distribution((x - loc) / scale)

    def sample(self, rng: Generator, size: Size, **params: Array) -> Array:
        loc, scale = self._in_order(params)
        return loc + scale * self.draw_standard(rng, size)

    def score(self, data: Data, **params: Array) -> Params:
        loc, scale = self._in_order(params)
        z = (data.x - loc) / scale
        first = self.standard_derivatives(z)[1]
        return self.named(-data.total(first) / scale, -data.total(first * z + 1) / scale)

    def information(self, data: Data, **params: Array) -> Array:
        return data.count * np.array(self.standard_information)

    def _in_order(self, params: Params) -> list[Array]:
        return [params[name] for name in self.parameters]

    def named(self, loc: Number, scale: Number) -> Params:
        first, second = self.parameters
        return {first: loc, second: scale}

    def _exact_terms(self, x: Array, loc: Array, scale: Array) -> Point:
        z = (x - loc) / scale
        return derivative_terms(z, *self.standard_derivatives(z))

    def _censored_terms(self, x: Array, loc: Array, scale: Array) -> Point:
        z = (x - loc) / scale
        value, first, _ = self.standard_derivatives(z)
        survival = self.log_survival(z)
        hazard = self.hazard(z, value - survival)
        return derivative_terms(z, survival, -hazard, hazard * (hazard + first))

    def _expand(self, data: Data, loc: Array, scale: Array) -> Quadratic:
        if data.censored is None:
            return quadratic(scale, 1.0, data.means(self._exact_terms, loc, scale))
        exact = data.events / data.count
        seen = data.among(~data.censored).means(self._exact_terms, loc, scale)
        unseen = data.among(data.censored).means(self._censored_terms, loc, scale)
        means = [exact * a + np.where(exact < 1, (1 - exact) * b, 0.0) for a, b in zip(seen, unseen, strict=True)]
        return quadratic(scale, exact, means)

    @cache  # noqa: B019 - families live as long as the process
    def _surface(self, free: int | None) -> Surface:
        """ℓ as a function of both parameters, or of only the one whose index is `free`."""
        if free is None:
            return Surface(self._expand, take_step)

        def expand(data: Data, loc: Array, scale: Array) -> Quadratic:
            value, gradient, curvature = self._expand(data, loc, scale)
            return value, (gradient[free],), ((curvature[free][free],),)

        return Surface(expand, lambda loc, scale, step: take_step(loc, scale, step * (1 - free), step * free))

    def climb(self, data: Data, loc: Array, scale: Array, free: int | None = None) -> Optimum:
        # Measured from the start, the location has digits to spare at any offset.
        optimum = maximise_from(self._surface(free), (loc - loc, scale), data.with_x((data.x.T - loc).T))
        return Optimum((loc + optimum.point[0], optimum.point[1]), optimum.value, optimum.status)

    def guess(self, data: Data) -> tuple[Array, Array]:
        return mean_and_sd(data)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if data.two_sided or some(data.events == 0):
            return None
        loc, scale = self.guess(data)
        if not fixed:
            optimum = self.climb(data, loc, scale)
            return self.named(only(optimum.converged, optimum.point[0]), optimum.point[1])
        loc_name, scale_name = self.parameters
        if scale_name not in fixed:
            held_loc = fixed[loc_name]
            distance = abs(loc - held_loc)
            optimum = self.climb(data, held_loc, scale + distance, free=1)
            return self.named(held_loc, only(optimum.converged, optimum.point[1]))
        # This maximum always exists, though between two far values it is too flat to count as converged.
        held_scale = fixed[scale_name]
        return self.named(self.climb(data, loc, held_scale, free=0).point[0], held_scale)
