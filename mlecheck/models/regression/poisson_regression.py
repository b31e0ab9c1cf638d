from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.model import Scenario
from mlecheck.core.support import COUNTS
from mlecheck.models.regression._glm import GeneralisedLinear
from mlecheck.numerics.special import log_gamma_kernel
from mlecheck.numerics.types import Array, Params, Size


class PoissonRegression(GeneralisedLinear):
    """y is a Poisson count with mean exp(x · coef)."""

    name = "poisson_regression"
    support = COUNTS
    needs = "the columns of x must be independent, and no plane may separate 0s from the other counts"

    def logpdf(self, y: Array, eta: Array) -> Array:
        mean = np.exp(eta)
        return np.where(y > 0, log_gamma_kernel(y, mean, eta) - np.log(y), -mean)

    def sample(self, rng: Generator, size: Size, eta: Array) -> Array:
        return rng.poisson(np.exp(eta), size)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("shape", self._large_counts, long=True))

    def _large_counts(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Counts in the tens up to the hundreds of thousands."""
        truth = {"coef": truth["coef"] + np.eye(data.dim)[0] * (2 + 10 * hardness)}
        return self.respond(rng, data, truth), truth

    def derivatives(self, y: Array, eta: Array) -> tuple[Array, Array]:
        mean = np.exp(eta)
        return y - mean, mean

    def precision(self, eta: Array, **others: Array) -> Array:
        return np.exp(eta)

    def sides(self, y: Array) -> Array:
        return np.sign(y) - 1

    def first_guess(self, y: Array) -> Array:
        return np.log(y + 0.5)


MODEL = PoissonRegression()
