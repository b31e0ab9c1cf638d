import numpy as np
from numpy.random import Generator

from mlecheck.families.glm import GeneralisedLinear
from mlecheck.families.support import COUNTS
from mlecheck.numerics.special import log_gamma_kernel
from mlecheck.numerics.types import Array, Size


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

    def derivatives(self, y: Array, eta: Array) -> tuple[Array, Array]:
        mean = np.exp(eta)
        return y - mean, mean

    def precision(self, eta: Array, **others: Array) -> Array:
        return np.exp(eta)

    def sides(self, y: Array) -> Array:
        return np.sign(y) - 1

    def first_guess(self, y: Array) -> Array:
        return np.log(y + 0.5)


FAMILY = PoissonRegression()
