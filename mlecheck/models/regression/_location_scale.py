"""Regressions in which y, or its log, is eta + scale · Z: the linear and accelerated-failure-time models."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.censoring import intervals, log_mass, watched
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Shape
from mlecheck.models.families._location_scale import LocationScale
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression._fitting import Basis
from mlecheck.models.regression._links import LOG
from mlecheck.models.regression._regression import Regression
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.types import Array, Params


def _at_a_point(z: Array, value: Array, score: Array, curvature: Array) -> list[Array]:
    """A function of z = (y - eta) / scale, given with its first derivative and minus its second derivative.

    This gives its value, its gradient and the lower triangle of minus its Hessian, by eta / scale and log(scale).
    """
    cross = curvature * z - score
    return [value, -score, -score * z, curvature, cross, cross * z]


def _over_an_interval(errors: LocationScale, low: Array, high: Array) -> list[Array]:
    """`_at_a_point` for log P(low < Z ≤ high)."""
    value = log_mass(errors, low, high, errors.named(np.float64(0), np.float64(1)))
    sums: list[Any] = [0.0] * 5
    for sign, end in ((-1, low), (1, high)):
        if (finite := np.isfinite(end)).any():
            z = np.where(finite, end, 0.0)
            log_density, score, _ = errors.standard_derivatives(z)
            ratio = np.where(finite, sign * np.exp(log_density - value), 0.0)
            derivative = np.where(ratio == 0, 0.0, ratio * score)
            cross = derivative * z + ratio
            sums = [a + b for a, b in zip(sums, (ratio, ratio * z, derivative, cross, cross * z), strict=True)]
    first, second = -sums[0], -sums[1]
    return [value, first, second, first * first - sums[2], first * second - sums[3], second * second - sums[4]]


class LocationScaleRegression(Regression):
    """The second parameter is the scale of Z, raised to `power`."""

    errors: LocationScale  # The family of Z.
    power = 1
    logged = False  # Whether it is log y that is eta + scale · Z.
    needs = "the columns of x must be independent, and must not fit y exactly"

    def _scale(self, params: Params) -> Array:
        return params[self.row_names[1]] ** self.power

    def transformed(self, y: Array) -> Array:
        return np.log(np.maximum(y, 0.0)) if self.logged else y

    def logpdf(self, y: Array, eta: Array, **others: Array) -> Array:
        scale, y = self._scale(others), self.transformed(y)
        values = self.errors.log_density((y - eta) / scale) - np.log(scale)
        return values - y if self.logged else values

    def logsf(self, y: Array, eta: Array, **others: Array) -> Array:
        return self.errors.log_survival((self.transformed(y) - eta) / self._scale(others))

    def logcdf(self, y: Array, eta: Array, **others: Array) -> Array:
        return self.errors.log_distribution((self.transformed(y) - eta) / self._scale(others))

    def large_steps(self, data: Data, params: Params) -> Params:
        return {"coef": self._scale(params), self.row_names[1]: 1.0}

    def derivatives(self, data: Data, eta: Array, spread: Array) -> Derivatives:
        errors, scale = self.errors, spread**self.power
        z = (self.transformed(data.y) - eta) / scale
        value, score, curvature = errors.standard_derivatives(z)
        exact = True if data.complete else data.exact
        if data.censored is not None and not data.two_sided:
            censored = np.nonzero(data.censored)
            survival = errors.log_survival(z[censored])
            hazard = errors.hazard(z[censored], value[censored] - survival)
            curvature[censored] = hazard * (hazard + score[censored])
            value[censored], score[censored] = survival, -hazard
        parts = _at_a_point(z, value, score, curvature)
        if data.two_sided and not np.all(exact):
            inexact = np.nonzero(~data.exact)
            low, high = (((self.transformed(end) - eta) / scale)[inexact] for end in intervals(data))
            for part, values in zip(parts, _over_an_interval(errors, low, high), strict=True):
                part[inexact] = values
        if (ends := watched(data)) is not None:
            hidden = _over_an_interval(errors, *((self.transformed(end) - eta) / scale for end in ends))
            parts = [part - values for part, values in zip(parts, hidden, strict=True)]
        value, by_eta, by_scale, curvature, cross, scale_curvature = parts
        gradients = [by_eta / scale, (by_scale - exact) * self.power]
        triangle = [[curvature / scale**2], [cross * (self.power / scale), scale_curvature]]
        return value - exact * np.log(scale), gradients, triangle

    def expected(self, data: Data, eta: Array, spread: Array) -> Triangle:
        ((curvature, cross), (_, scale_curvature)), scale = self.errors.standard_information, spread**self.power
        return [[curvature / scale**2], [cross * self.power / scale, scale_curvature]]

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        """Least squares, with every value taken as seen exactly."""
        y = data.less_offset(np.nan_to_num(self.transformed(data.as_exact().y), neginf=0.0))
        coef = fixed["coef"] if "coef" in fixed else basis.least_squares(y)
        residuals, name = y - np.matvec(data.x, coef), self.row_names[1]
        # The floor keeps a far value from overflowing a light tail.
        floor = np.abs(residuals).max(axis=-1) / 8
        scale = np.maximum(np.sqrt(data.mean(residuals**2)), floor)
        params = {name: scale**self.power} | fixed
        shift = self.best_shift(data, residuals, self._scale(params))
        return params | {"coef": coef if shift is None else basis.least_squares((y.T + shift).T)}

    def best_shift(self, data: Data, residuals: Array, scale: Array) -> Array | None:
        """The constant to add to eta, where the errors are so skewed that least squares needs one."""
        return None


class AcceleratedFailureTime(LocationScaleRegression):
    """A lifetime whose scale is exp(eta), and whose shape is 1 / the scale of its log."""

    parameters = {"coef": Coefficients(), "shape": Shape()}
    on, link = "scale", LOG
    logged, power = True, -1
    proportional: str  # What -coef · shape is the effect on.

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """In ordinary data the spread of eta is at most three times the errors' scale.

        Regressors that explain nearly all of the spread make data hard, so they belong to the `shape` regime.
        """
        truth = super().draw(levels, rng, dim, extreme)
        if not extreme:
            truth["coef"][1:] *= min(1.0, 2 / truth["shape"])
        return truth

    @property
    def siblings(self) -> dict[str, str]:  # type: ignore[override]
        names = ("weibull_regression", "log_logistic_regression", "gamma_regression")
        return {name: f"the fit of the {name} family" for name in names if name != self.name}

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        coef, shape = best["coef"], best["shape"]
        text = f"coef holds the effects on the log {self.proportional}, not on the log of time. Divide it by -shape."
        yield text, best | {"coef": -coef * shape}
        yield text, best | {"coef": np.append(coef[:1], -coef[1:] * shape)}
        text = "shape holds the scale of the log times, which R's survreg reports. The shape is 1 / scale."
        yield text, best | {"shape": 1 / shape}
        yield from super().mistakes(data, best, answer)
