import numpy as np
from numpy.random import Generator

from mlecheck.families.counterpart import Counterpart
from mlecheck.families.family import Family
from mlecheck.families.kinds import Probability
from mlecheck.families.sample import Sample
from mlecheck.families.support import Support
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

    def estimate(self, data: Sample, fixed: Params) -> Params:
        return {"p": 1 / (1 + data.mean(data.x - 1))}

    def score(self, data: Sample, p: Array) -> Params:
        return {"p": data.count / p - data.total(data.x - 1) / (1 - p)}

    def information(self, data: Sample, p: Array) -> Array:
        return data.count * (1 - p) * np.eye(1)


FAMILY = Geometric()
