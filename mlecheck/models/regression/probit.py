import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.models.regression._glm import Binary
from mlecheck.numerics.types import Array, Size


def _mills(z: Array) -> Array:
    """φ(z) / Φ(z), exact in both tails."""
    return np.sqrt(2 / np.pi) / special.erfcx(z * -np.sqrt(0.5))


class Probit(Binary):
    """P(y = 1) = Φ(x · coef), where Φ is the standard normal distribution function."""

    name = "probit"
    canonical = False

    def logpdf(self, y: Array, eta: Array) -> Array:
        return special.log_ndtr(self.sides(y) * eta)

    def sample(self, rng: Generator, size: Size, eta: Array) -> Array:
        return rng.standard_normal(size) < eta

    def derivatives(self, y: Array, eta: Array) -> tuple[Array, Array]:
        sides = self.sides(y)
        slopes = sides * _mills(sides * eta)
        return slopes, slopes * (slopes + eta)

    def precision(self, eta: Array, **others: Array) -> Array:
        return _mills(eta) * _mills(-eta)


MODEL = Probit()
