from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Scale
from mlecheck.models.families.normal import MODEL as NORMAL
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression._regression import Regression
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.numerics.whitening import whiten


class Linear(Regression):
    """y is normal with mean x · coef and standard deviation sd."""

    name = "linear"
    parameters = {"coef": Coefficients(response=True), "sd": Scale()}
    parametrisations = NORMAL.parametrisations
    needs = "the columns of x must be independent, and must not fit y exactly"

    def logpdf(self, y: Array, eta: Array, sd: Array) -> Array:
        return NORMAL.logpdf(y, mean=eta, sd=sd)

    def sample(self, rng: Generator, size: Size, eta: Array, sd: Array) -> Array:
        return rng.normal(eta, sd, size)

    def estimate(self, data: Data, fixed: Params) -> Params:
        if "coef" in fixed:
            return {"sd": np.sqrt(data.mean((data.y - data.x @ fixed["coef"]) ** 2))} | fixed
        factor, inverse = whiten(np.concatenate([data.x, data.y[..., None]], axis=-1), data.weights)
        coef = (inverse[..., :-1, :-1] @ factor[..., :-1, -1:])[..., 0]
        return {"coef": coef, "sd": 1 / (np.abs(inverse[..., -1, -1]) * np.sqrt(data.count))} | fixed

    def score(self, data: Data, coef: Array, sd: Array) -> Params:
        z = (data.y - data.x @ coef) / sd
        return {"coef": data.total(data.x.T * z) / sd, "sd": data.total(z * z - 1) / sd}

    def precision(self, eta: Array, **others: Array) -> Array:
        return np.full(eta.shape, 1 / np.square(others["sd"]))

    def information(self, data: Data, **params: Array) -> Array:
        return data.count * np.diag([1.0] * data.dim + [2.0])

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        text = "the residual variance is divided by N-p, as for an unbiased estimate. The MLE divides by N."
        for count in (data.count, data.n):
            if count > data.dim:
                yield text, best | {"sd": best["sd"] * np.sqrt(data.count / (count - data.dim))}
        yield from super().mistakes(data, best, answer)


MODEL = Linear()
