import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Probability
from mlecheck.core.support import BINARY
from mlecheck.numerics.types import Array, Params, Size


class Bernoulli(Family):
    """A coin: P(x) = pˣ (1 - p)¹⁻ˣ for x in {0, 1}."""

    name = "bernoulli"
    parameters = {"p": Probability()}
    support = BINARY
    scipy = Counterpart.renaming("bernoulli", {"p": "p"}, bounds=lambda x: {"p": (0, 1)})
    needs = "there must be a value"
    canonical = True

    def logpdf(self, x: Array, p: Array) -> Array:
        return np.where(x == 1, np.log(p), np.log1p(-p))

    def sample(self, rng: Generator, size: Size, p: Array) -> Array:
        return rng.random(size) < p

    def estimate(self, data: Data, fixed: Params) -> Params:
        heads = data.sum
        return {"p": heads / (heads + data.total(1 - data.x))}

    def score(self, data: Data, p: Array) -> Params:
        return {"p": (data.total(data.x) - data.count * p) / (p * (1 - p))}

    def information(self, data: Data, p: Array) -> Array:
        return np.array([[data.count * p * (1 - p)]])


MODEL = Bernoulli()
