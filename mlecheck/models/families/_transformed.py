"""Families whose data is a monotone function of another family's."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale, Shape
from mlecheck.core.support import POSITIVE
from mlecheck.numerics.types import Array, Params, Size


class Transformed(Family):
    """X such that `inward(X)` follows `base`. `links` maps each parameter to one of the base's."""

    base: Any
    increasing = True
    # Ours -> (the base's name, the function from ours to it, and its inverse).
    links: dict[str, tuple[str, Any, Any]]

    @abstractmethod
    def inward(self, x: Array) -> Array: ...

    @abstractmethod
    def outward(self, x: Array) -> Array: ...

    @abstractmethod
    def log_stretch(self, x: Array) -> Array:
        """log |d inward / dx|."""

    @abstractmethod
    def jacobian(self, **params: Array) -> Array:
        """The base's local coordinates, differentiated by ours."""

    def to_base(self, params: Params) -> Params:
        return {name: there(params[own]) for own, (name, there, _) in self.links.items() if own in params}

    def from_base(self, params: Params) -> Params:
        return {own: back(params[name]) for own, (name, _, back) in self.links.items()}

    def logpdf(self, x: Array, **params: Array) -> Array:
        return self.base.logpdf(self.inward(x), **self.to_base(params)) + self.log_stretch(x)

    def logsf(self, x: Array, **params: Array) -> Array:
        tail = self.base.logsf if self.increasing else self.base.logcdf
        return tail(self.inward(x), **self.to_base(params))

    def logcdf(self, x: Array, **params: Array) -> Array:
        tail = self.base.logcdf if self.increasing else self.base.logsf
        return tail(self.inward(x), **self.to_base(params))

    def sample(self, rng: Generator, size: Size, **params: Array) -> Array:
        return self.outward(self.base.sample(rng, size, **self.to_base(params)))

    def information(self, data: Data, **params: Array) -> Array:
        jacobian = np.array(self.jacobian(**params))
        return jacobian.T @ self.base.information(data, **self.to_base(params)) @ jacobian

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if data.two_sided or not (self.increasing or data.complete):
            return None
        found = self.base.estimate(data.with_x(self.inward(data.x)), fixed and self.to_base(fixed))
        return found and self.from_base(found) | fixed


def same(value: Array) -> Array:
    return value


def reciprocal(value: Array) -> Array:
    return np.divide(1.0, value)


class Exponentiated(Transformed):
    """X = exp(Y) for a location-scale Y, whose location is log(scale) and whose scale is 1 / shape."""

    parameters = {"shape": Shape(), "scale": Scale()}
    links = {"shape": ("scale", reciprocal, reciprocal), "scale": ("loc", np.log, np.exp)}
    support = POSITIVE
    needs = "the data must hold two different values"

    def inward(self, x: Array) -> Array:
        return np.log(x)

    def outward(self, x: Array) -> Array:
        return np.exp(x)

    def log_stretch(self, x: Array) -> Array:
        return -np.log(x)

    def jacobian(self, **params: Array) -> Array:
        return [[0, params["shape"]], [-1, 0]]
