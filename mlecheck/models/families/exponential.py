import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale
from mlecheck.core.parametrisation import RATE
from mlecheck.core.support import NON_NEGATIVE
from mlecheck.numerics.special import log_exponential_cdf
from mlecheck.numerics.types import Array, Params, Size


class Exponential(Family):
    """f(x) = exp(-x / scale) / scale for x ≥ 0."""

    name = "exponential"
    parameters = {"scale": Scale()}
    support = NON_NEGATIVE
    parametrisations = (RATE,)
    scipy = Counterpart.renaming("expon", {"scale": "scale"}, held={"loc": 0}, slow=False)
    needs = "a value must be above 0"
    canonical = True

    def logpdf(self, x: Array, scale: Array) -> Array:
        return -x / scale - np.log(scale)

    def logsf(self, x: Array, scale: Array) -> Array:
        return -x / scale

    def logcdf(self, x: Array, scale: Array) -> Array:
        return log_exponential_cdf(np.log(x) - np.log(scale))

    def sample(self, rng: Generator, size: Size, scale: Array) -> Array:
        return rng.exponential(scale, size)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if data.two_sided:
            return None
        return {"scale": data.sum / data.events}

    def score(self, data: Data, scale: Array) -> Params:
        return {"scale": data.total(data.x / scale - 1) / scale}

    def information(self, data: Data, scale: Array) -> Array:
        return data.count * np.eye(1)


MODEL = Exponential()
