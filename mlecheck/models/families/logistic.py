import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.summaries import mean_and_sd
from mlecheck.models.families._location_scale import LocationScale
from mlecheck.numerics.types import Array, Size


class Logistic(LocationScale):
    """f(x) = exp(-z) / (scale (1 + exp(-z))²), with z = (x - loc) / scale."""

    name = "logistic"
    scipy = Counterpart.renaming("logistic", {"loc": "loc", "scale": "scale"}, slow=False)
    standard_information = ((1 / 3, 0), (0, (3 + np.pi**2) / 9))

    def log_density(self, z: Array) -> Array:
        return -abs(z) - 2 * np.log1p(np.exp(-abs(z)))

    def log_survival(self, z: Array) -> Array:
        return special.log_expit(-z)

    def draw_standard(self, rng: Generator, size: Size) -> Array:
        return rng.logistic(size=size)

    def standard_derivatives(self, z: Array) -> tuple[Array, Array, Array]:
        left = -abs(z)
        larger_tail = 1 / (1 + np.exp(left))
        tanh = 2 * larger_tail - 1  # Of |z| / 2.
        return left + 2 * np.log(larger_tail), np.copysign(tanh, -z), 0.5 - 0.5 * tanh * tanh

    def guess(self, data: Data) -> tuple[Array, Array]:
        mean, sd = mean_and_sd(data)
        return mean, sd * (3**0.5 / np.pi)


MODEL = Logistic()
