import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.data import Data
from mlecheck.models.regression._glm import Binary
from mlecheck.models.regression._links import PROBIT
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.types import Array, Params, Size


def _mills(z: Array) -> Array:
    """φ(z) / Φ(z), exact in both tails."""
    return (2 / np.pi) ** 0.5 / special.erfcx(z * -(0.5**0.5))


class Probit(Binary):
    """P(y = 1) = Φ(x · coef), where Φ is the standard normal distribution function."""

    name = "probit"
    link = PROBIT

    def logpdf(self, y: Array, eta: Array) -> Array:
        return special.log_ndtr((2 * y - 1) * eta)

    def sample(self, rng: Generator, shape: Size, params: Params) -> Array:
        return rng.standard_normal(shape) < params["eta"]

    def derivatives(self, data: Data, eta: Array) -> Derivatives:
        sides = 2.0 * data.y - 1.0
        margin = np.minimum(sides * eta, 37.0)  # Further out, φ underflows.
        ratio = _mills(margin)
        return -0.5 * margin * margin - np.log(ratio), [sides * ratio], [[ratio * (ratio + margin)]]

    def expected(self, data: Data, eta: Array) -> Triangle:
        return [[_mills(eta) * _mills(-eta)]]

    def first_guess(self, y: Array) -> Array:
        return 2.5 * y - 1.25


MODEL = Probit()
