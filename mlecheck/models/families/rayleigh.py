import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale
from mlecheck.core.summaries import root_mean_square
from mlecheck.core.support import POSITIVE
from mlecheck.numerics.special import log_exponential_cdf
from mlecheck.numerics.types import Array, Params, Size


class Rayleigh(Family):
    """f(x) = x / scale² · exp(-x² / (2 scale²)) for x > 0: a Weibull of shape 2."""

    name = "rayleigh"
    parameters = {"scale": Scale()}
    support = POSITIVE
    scipy = Counterpart.renaming("rayleigh", {"scale": "scale"}, held={"loc": 0}, slow=False)
    needs = "there must be a value"
    canonical = True

    def logpdf(self, x: Array, scale: Array) -> Array:
        return np.log(x) - 2 * np.log(scale) + self.logsf(x, scale)

    def logsf(self, x: Array, scale: Array) -> Array:
        return -0.5 * np.square(x / scale)

    def logcdf(self, x: Array, scale: Array) -> Array:
        return log_exponential_cdf(2 * (np.log(x) - np.log(scale)) - np.log(2))

    def sample(self, rng: Generator, size: Size, scale: Array) -> Array:
        return rng.rayleigh(scale, size)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if data.two_sided:
            return None
        return {"scale": root_mean_square(data) * (0.5 * np.float64(data.count) / data.events) ** 0.5}

    def score(self, data: Data, scale: Array) -> Params:
        return {"scale": data.total((data.x / scale) ** 2 - 2) / scale}

    def information(self, data: Data, scale: Array) -> Array:
        return data.count * np.array([[4.0]])


MODEL = Rayleigh()
