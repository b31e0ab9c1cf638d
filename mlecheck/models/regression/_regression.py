"""What every regression with one linear predictor and independent rows shares."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.independent import Independent
from mlecheck.models.regression._design import DesignModel, predictor
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten


class Regression(DesignModel, Independent):
    """A response whose distribution depends on its row of the design through eta = row · coef.

    `logpdf` and `sample` are those of the response, and take `eta` in place of `coef`.
    """

    canonical = True

    logpdf: Callable[..., Array]
    sample: Callable[..., Array]

    @abstractmethod
    def precision(self, eta: Array, **others: Array) -> Array:
        """One observation's expected information on eta."""

    def terms(self, data: Data, params: Params) -> Array:
        params = self.for_each_row(params)
        return self.logpdf(data.y, predictor(data, params.pop("coef")), **params)

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        others = {name: value for name, value in params.items() if name != "coef"}
        y = self.sample(rng, design.x.shape[:-1], predictor(design, params["coef"]), **others)
        return replace(design, y=np.asarray(y, dtype=float))

    def units(self, data: Data, params: Params) -> Params:
        """Steps on which each observation has an expected information of 1, and none between them."""
        others = {name: value for name, value in params.items() if name != "coef"}
        # The floor keeps the steps finite at an answer so wild that every probability is 0 or 1.
        weights = np.clip(self.precision(data.x @ params["coef"], **others), 1e-250, 1e250) / data.count
        unit = whiten(data.x, weights if data.weights is None else weights * data.weights)[1]
        return {"coef": unit if np.isfinite(unit).all() else np.diag(1 / (np.abs(data.x).max(axis=0) + 1e-100))}

    def information(self, data: Data, **params: Array) -> Array:
        return data.count * np.eye(data.dim)
