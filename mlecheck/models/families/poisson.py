import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import COUNT_MEAN
from mlecheck.core.support import COUNTS
from mlecheck.numerics.special import log_poisson
from mlecheck.numerics.types import Array, Params, Size


class Poisson(Family):
    """P(x) = rateˣ exp(-rate) / x! for x = 0, 1, 2, …"""

    name = "poisson"
    parameters = {"rate": COUNT_MEAN}
    support = COUNTS
    scipy = Counterpart.renaming("poisson", {"rate": "mu"}, bounds=lambda x: {"mu": (0, x.max() + 1)})
    needs = "there must be a value"
    canonical = True

    def logpdf(self, x: Array, rate: Array) -> Array:
        return log_poisson(x, rate)

    def sample(self, rng: Generator, size: Size, rate: Array) -> Array:
        return rng.poisson(rate, size)

    def estimate(self, data: Data, fixed: Params) -> Params:
        return {"rate": data.sum / data.count}

    def score(self, data: Data, rate: Array) -> Params:
        return {"rate": data.total(data.x - rate) / rate}

    def information(self, data: Data, rate: Array) -> Array:
        return data.count * rate * np.eye(1)


MODEL = Poisson()
