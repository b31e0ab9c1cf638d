import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Probability
from mlecheck.core.support import Support
from mlecheck.numerics.types import Array, Params, Size


class Geometric(Family):
    """Trials up to and including the first success: P(x) = p (1 - p)^(x - 1) for x = 1, 2, 3, …"""

    name = "geometric"
    parameters = {"p": Probability(ends=(1.0,))}
    support = Support("whole numbers from 1 up", low=1, closed=True, discrete=True)
    scipy = Counterpart.renaming("geom", {"p": "p"}, bounds=lambda x: {"p": (0.5 / x.max(), 1)})
    needs = "there must be a value"
    canonical = True

    def logpdf(self, x: Array, p: Array) -> Array:
        return np.log(p) + np.where(x > 1, (x - 1) * np.log1p(-p), 0.0)

    def sample(self, rng: Generator, size: Size, p: Array) -> Array:
        return rng.geometric(p, size)

    def estimate(self, data: Data, fixed: Params) -> Params:
        return {"p": 1 / (1 + data.mean(data.x - 1))}

    def score(self, data: Data, p: Array) -> Params:
        return {"p": data.count / p - data.total(data.x - 1) / (1 - p)}

    def information(self, data: Data, p: Array) -> Array:
        return data.count * (1 - p) * np.eye(1)


MODEL = Geometric()
