from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.model import Scenario
from mlecheck.models.families import poisson
from mlecheck.models.regression._glm import GeneralisedLinear
from mlecheck.models.regression._links import LOG
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.special import log_gamma_kernel
from mlecheck.numerics.types import Array, Params


class PoissonRegression(GeneralisedLinear):
    """y is a Poisson count with mean exp(x · coef)."""

    name = "poisson_regression"
    family, on, link = poisson.MODEL, "rate", LOG
    needs = "the columns of x must be independent, and no plane may separate 0s from the other counts"

    def logpdf(self, y: Array, eta: Array) -> Array:
        mean = np.exp(eta)
        return np.where(y > 0, log_gamma_kernel(y, mean, eta) - np.log(y), -mean)

    def derivatives(self, data: Data, eta: Array) -> Derivatives:
        mean = np.exp(eta)
        return data.y * eta - mean, [data.y - mean], [[mean]]

    def expected(self, data: Data, eta: Array) -> Triangle:
        return [[np.exp(eta)]]

    def first_guess(self, y: Array) -> Array:
        return np.log(y + 0.5)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("shape", self._large_counts, long=True))

    def _large_counts(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Counts in the tens up to the hundreds of thousands."""
        truth = self.add_to_predictor(truth, "coef", 2 + 10 * hardness)
        return self.respond(rng, data, truth), truth


MODEL = PoissonRegression()
