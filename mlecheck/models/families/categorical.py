import math

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.simplex import Simplex, normalised
from mlecheck.core.support import Support
from mlecheck.errors import UsageError
from mlecheck.numerics.precise import primitive
from mlecheck.numerics.types import Array, Params, Size

MOST_COUNTS = 10**8


def _lookup(x: Array, p: Array) -> Array:
    """p[x], and 0 past its end."""
    padded = np.concatenate([p, 0 * p[..., :1]], axis=-1)
    places = np.minimum(x.astype(np.intp), p.shape[-1])[..., None]
    axes = max(padded.ndim, places.ndim)
    return np.take_along_axis(np.array(padded, ndmin=axes), np.array(places, ndmin=axes), -1)[..., 0]


_pick = primitive(lambda mp, x, p: _lookup(x, p), elementwise=False)(_lookup)


def _counts(data: Data, fewest: int = 1) -> Array:
    batch, length = data.x.shape[:-1], max(int(data.x.max()) + 1, fewest)
    offsets = length * np.arange(math.prod(batch)).reshape(*batch, 1)
    if offsets.size * length > MOST_COUNTS:
        raise UsageError(
            f"{offsets.size:,} data sets of {length:,} categories have more than {MOST_COUNTS:,} probabilities. "
            "Number the categories from 0 without gaps, or fit fewer data sets at once"
        )
    weights = None if data.weights is None else data.weights.ravel()
    counts = np.bincount((data.x.astype(np.intp) + offsets).ravel(), weights, offsets.size * length)
    return counts.reshape(*batch, length)


class Categorical(Family):
    """P(x) = p[x] for x = 0, 1, …, K - 1. The reference's K is one more than the greatest value."""

    name = "categorical"
    parameters = {"p": Simplex()}
    support = Support("whole numbers from 0 to 9,999", low=0, high=9999, closed=True, discrete=True, capped=True)
    needs = "there must be a value"
    canonical = True
    dims = (2, 8)
    max_dim = 30

    def logpdf(self, x: Array, p: Array) -> Array:
        return np.log(_pick(x, p))

    def sample(self, rng: Generator, size: Size, p: Array) -> Array:
        return rng.choice(len(p), size, p=p)

    def estimate(self, data: Data, fixed: Params) -> Params:
        return {"p": normalised(_counts(data))}

    def score(self, data: Data, p: Array) -> Params:
        return {"p": _counts(data, len(p))[: len(p)] / p}

    def standard_errors(self, data: Data, p: Array) -> Params:
        variance = p * (1 - p)
        return {"p": np.sqrt(variance / data.count)}

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        return {"p": None}

    def information(self, data: Data, p: Array) -> Array:
        shares = p[Simplex().moving(p)]
        return data.count * (np.diag(shares) - np.outer(shares, shares))


MODEL = Categorical()
