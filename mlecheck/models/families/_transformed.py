"""Families whose data is a monotone function of another family's."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale, Shape
from mlecheck.core.support import POSITIVE
from mlecheck.numerics.types import Array, Number, Params, Size


class Transformed(Family):
    """X such that `to_base_values(X)` follows `base`. `links` maps each parameter to one of the base's."""

    base: Any
    increasing = True
    # Ours -> (the base's name, the function from ours to it, and its inverse).
    links: dict[str, tuple[str, Any, Any]]

    @abstractmethod
    def to_base_values(self, x: Array) -> Array: ...

    @abstractmethod
    def from_base_values(self, x: Array) -> Array: ...

    @abstractmethod
    def log_derivative(self, x: Array) -> Number:
        """The log of the absolute derivative of `to_base_values`."""

    @abstractmethod
    def jacobian(self, **params: Array) -> ArrayLike:
        """The derivatives of the base's local coordinates with respect to ours."""

    def to_base(self, params: Params) -> Params:
        return {name: there(params[own]) for own, (name, there, _) in self.links.items() if own in params}

    def from_base(self, params: Params) -> Params:
        return {own: back(params[name]) for own, (name, _, back) in self.links.items()}

    def logpdf(self, x: Array, **params: Array) -> Array:
        return self.base.logpdf(self.to_base_values(x), **self.to_base(params)) + self.log_derivative(x)

    def logsf(self, x: Array, **params: Array) -> Array:
        tail = self.base.logsf if self.increasing else self.base.logcdf
        return tail(self.to_base_values(x), **self.to_base(params))

    def logcdf(self, x: Array, **params: Array) -> Array:
        tail = self.base.logcdf if self.increasing else self.base.logsf
        return tail(self.to_base_values(x), **self.to_base(params))

    def sample(self, rng: Generator, size: Size, **params: Array) -> Array:
        return self.from_base_values(self.base.sample(rng, size, **self.to_base(params)))

    def information(self, data: Data, **params: Array) -> Array:
        jacobian = np.asarray(self.jacobian(**params))
        return jacobian.T @ self.base.information(data, **self.to_base(params)) @ jacobian

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if data.two_sided or not (self.increasing or data.complete):
            return None
        found = self.base.estimate(data.with_x(self.to_base_values(data.x)), self.to_base(fixed) if fixed else fixed)
        return None if found is None else self.from_base(found) | fixed


def identity(value: Array) -> Array:
    return value


def reciprocal(value: Array) -> Array:
    return np.divide(1.0, value)


class Exponentiated(Transformed):
    """X = exp(Y) for a location-scale Y, whose location is log(scale) and whose scale is 1 / shape."""

    parameters = {"shape": Shape(), "scale": Scale()}
    links = {"shape": ("scale", reciprocal, reciprocal), "scale": ("loc", np.log, np.exp)}
    support = POSITIVE
    needs = "the data must hold two different values"

    def to_base_values(self, x: Array) -> Array:
        return np.log(x)

    def from_base_values(self, x: Array) -> Array:
        return np.exp(x)

    def log_derivative(self, x: Array) -> Array:
        return -np.log(x)

    def jacobian(self, **params: Array) -> ArrayLike:
        return np.array([[0, params["shape"]], [-1, 0]])
