import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.families import poisson
from mlecheck.models.regression._glm import Counts, GeneralisedLinear
from mlecheck.models.regression._links import LOG
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.special import log_gamma_kernel
from mlecheck.numerics.types import Array


class PoissonRegression(Counts, GeneralisedLinear):
    """y is a Poisson count with mean exp(x · coef)."""

    name = "poisson_regression"
    family, on, link = poisson.MODEL, "rate", LOG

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


MODEL = PoissonRegression()
