import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale
from mlecheck.core.summaries import root_mean_square
from mlecheck.core.support import NON_NEGATIVE
from mlecheck.models.families import normal
from mlecheck.numerics.special import log_complement
from mlecheck.numerics.types import Array, Params, Size


class HalfNormal(Family):
    """f(x) = √(2 / π) · exp(-x² / (2 scale²)) / scale for x ≥ 0: the size of a normal with mean 0."""

    name = "half_normal"
    parameters = {"scale": Scale()}
    support = NON_NEGATIVE
    scipy = Counterpart.renaming("halfnorm", {"scale": "scale"}, held={"loc": 0}, slow=False)
    needs = "a value must be above 0"
    canonical = True

    def logpdf(self, x: Array, scale: Array) -> Array:
        return normal.MODEL.logpdf(x, mean=0.0, sd=scale) + np.log(2)

    def logsf(self, x: Array, scale: Array) -> Array:
        z = x / scale
        below = special.erf(np.minimum(z, 1.0) / 2**0.5)
        return np.where(z < 1, np.log1p(-below), special.log_ndtr(-z) + np.log(2))

    def logcdf(self, x: Array, scale: Array) -> Array:
        z = x / scale
        tiny = np.log(x) - np.log(scale) + np.log(2 / np.pi) / 2
        return np.where(z < 1e-100, tiny, log_complement(self.logsf(x, scale)))

    def sample(self, rng: Generator, size: Size, scale: Array) -> Array:
        return abs(rng.normal(0, scale, size))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        return {"scale": root_mean_square(data)} if data.complete else None

    def score(self, data: Data, scale: Array) -> Params:
        return {"scale": data.total((data.x / scale) ** 2 - 1) / scale}

    def information(self, data: Data, scale: Array) -> Array:
        return data.count * np.array([[2.0]])


MODEL = HalfNormal()
