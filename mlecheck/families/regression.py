"""What every regression shares: its coefficients, its design matrix and how both move with the units."""

from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mlecheck.families.family import Family
from mlecheck.families.kinds import Location
from mlecheck.families.sample import Sample
from mlecheck.numerics.triangular import rows_times
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.numerics.whitening import whiten


def recoded(coef: Array, shift: Array, factor: Array) -> Array:
    """The coefficients that give the same predictor once each regressor is `shift + factor * column`."""
    slopes = coef[..., 1:] / factor
    return np.concatenate([coef[..., :1] - (shift * slopes).sum(axis=-1, keepdims=True), slopes], axis=-1)


@dataclass(frozen=True)
class Coefficients(Location):
    """An intercept, then a slope for each regressor. `response` says that y changes units with them."""

    ndim: int = 1
    response: bool = False

    def draw(self, level: float, rng: Generator, dim: int, extreme: bool = False) -> Array:
        if self.response:
            return super().draw(level, rng, dim)
        # Over standard regressors the predictor's sd stays under 1.5, so that small samples can overlap.
        slopes = rng.standard_normal(dim - 1)
        return np.append(2 * level - 1, slopes * rng.uniform(0, 1.5) / (np.linalg.norm(slopes) or 1.0))

    def transform(self, value: Array, shift: Array, factor: Array) -> Array:
        moved = recoded(value, shift, factor)
        return moved * factor + shift * np.eye(value.shape[-1])[0] if self.response else moved


def predictor(x: Array, coef: Array) -> Array:
    """x · coef for each row. A batch of coefficients has a unit axis for the rows."""
    return rows_times(x, coef[..., None])[..., 0]


class Regression(Family):
    """A response whose law depends on its row of the design through eta = row · coef.

    `logpdf` and `sample` are those of the response, and take `eta` in place of `coef`.
    """

    regression = True
    canonical = True
    dims = (2, 6)
    max_dim = 30

    @abstractmethod
    def precision(self, eta: Array, **others: Array) -> Array:
        """One observation's expected information on eta."""

    def log_densities(self, data: Sample, **params: Array) -> Array:
        return self.logpdf(data.y, predictor(data.x, params.pop("coef")), **params)

    def respond(self, rng: Generator, x: Array, params: Params) -> Sample:
        """The design x with a simulated response."""
        others = {name: value for name, value in params.items() if name != "coef"}
        y = self.sample(rng, x.shape[:-1], x @ params["coef"], **others)
        return Sample(x, 1, np.asarray(y, dtype=float))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Sample:
        x = rng.standard_normal(np.append(size, len(params["coef"])))
        x[..., 0] = 1
        return self.respond(rng, x, params)

    def units(self, data: Sample, params: Params) -> Params:
        """Steps on which each observation has an expected information of 1, and none between them."""
        others = {name: value for name, value in params.items() if name != "coef"}
        # The floor keeps the steps finite at an answer so wild that every probability is 0 or 1.
        weights = np.clip(self.precision(data.x @ params["coef"], **others), 1e-250, 1e250) / data.count
        unit = whiten(data.x, weights if data.weights is None else weights * data.weights)[1]
        return {"coef": unit if np.isfinite(unit).all() else np.diag(1 / (np.abs(data.x).max(axis=0) + 1e-100))}

    def information(self, data: Sample, **params: Array) -> Array:
        return data.count * np.eye(data.dim)

    def spread(self, data: Sample) -> float:
        return super().spread(Sample(data.x[..., 1:])) if data.dim > 1 else 1.0

    def condition(self, data: Sample, params: Params) -> float:
        return float(np.linalg.cond(whiten(data.x, data.weights)[0]))

    def transform_data(self, data: Sample, shift: Array, factor: Array) -> Sample:
        """Every regressor but the intercept as `shift + factor * column`."""
        return replace(data, x=np.concatenate([data.x[..., :1], shift + factor * data.x[..., 1:]], axis=-1))
