import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.models.regression._glm import Binary
from mlecheck.numerics.types import Array, Size


class Logit(Binary):
    """P(y = 1) = 1 / (1 + exp(-x · coef))."""

    name = "logit"

    def logpdf(self, y: Array, eta: Array) -> Array:
        margin = self.sides(y) * eta
        return np.minimum(margin, 0) - np.log1p(np.exp(-abs(margin)))

    def sample(self, rng: Generator, size: Size, eta: Array) -> Array:
        return rng.random(size) < special.expit(eta)

    def derivatives(self, y: Array, eta: Array) -> tuple[Array, Array]:
        p = 1.0 / (1.0 + np.exp(-eta))
        return y - p, p - p * p

    def precision(self, eta: Array, **others: Array) -> Array:
        return special.expit(eta) * special.expit(-eta)


MODEL = Logit()
