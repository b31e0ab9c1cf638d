from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Scale, log_uniform
from mlecheck.core.model import Scenario
from mlecheck.models.families import normal
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression._links import IDENTITY
from mlecheck.models.regression._location_scale import LocationScaleRegression
from mlecheck.numerics.types import Params
from mlecheck.numerics.whitening import whiten


class NormalErrors(LocationScaleRegression):
    """On complete data the maximum is least squares."""

    errors, link = normal.MODEL, IDENTITY

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if not data.complete:
            return super().estimate(data, fixed)
        y, name = data.less_offset(self.transformed(data.y)), self.row_names[1]
        if "coef" in fixed:
            return {name: np.sqrt(data.mean((y - data.x @ fixed["coef"]) ** 2))} | fixed
        factor, inverse = whiten(np.concatenate([data.x, y[..., None]], axis=-1), data.weights)
        coef = (inverse[..., :-1, :-1] @ factor[..., :-1, -1:])[..., 0]
        return {"coef": coef, name: 1 / (np.abs(inverse[..., -1, -1]) * np.sqrt(data.count))} | fixed

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        text = "the residual variance is divided by N-p, as for an unbiased estimate. The MLE divides by N."
        name = self.row_names[1]
        for count in (data.count, data.n):
            if count > data.dim:
                yield text, best | {name: best[name] * np.sqrt(data.count / (count - data.dim))}
        yield from super().mistakes(data, best, answer)


class Linear(NormalErrors):
    """y is normal with mean x · coef and standard deviation sd. With `censored` or `upper` it is the Tobit model."""

    name = "linear"
    family, on = normal.MODEL, "mean"
    parameters = {"coef": Coefficients(response=True), "sd": Scale()}
    parametrisations = normal.MODEL.parametrisations

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("shape", self._close_fit, widened=True))

    def _close_fit(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Errors that are 10⁻³ to 10⁻⁸ of the response's spread, as in a calibration."""
        truth = truth | {"sd": np.std(data.y) * log_uniform(hardness, 1e-3, 1e-8)}
        return self.respond(rng, data, truth), truth


MODEL = Linear()
