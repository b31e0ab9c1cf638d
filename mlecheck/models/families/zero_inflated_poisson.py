import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import COUNT_MEAN, Probability
from mlecheck.core.support import COUNTS
from mlecheck.numerics.branch import choose, only
from mlecheck.numerics.special import log_poisson
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Quadratic, Surface


def _positive_part(_: None, rate: Array, mean: Array) -> Quadratic:
    """ℓ of the zero-truncated Poisson in log(rate), which is concave. `mean` is that of the counts above 0."""
    expected = rate / -np.expm1(-rate)
    value = (mean - 1) * np.log(rate) - rate + np.log(expected)
    return value / mean, (1 - expected / mean,), ((expected * (1 + rate - expected) / mean,),)


_POSITIVE_PART = Surface(_positive_part, lambda rate, mean, step: (rate * np.exp(step), mean))


class ZeroInflatedPoisson(Family):
    """0 with probability `inflation`, and otherwise a Poisson count with this rate."""

    name = "zero_inflated_poisson"
    parameters = {"rate": COUNT_MEAN, "inflation": Probability(ordinary=(0.05, 0.7))}
    support = COUNTS
    needs = "the fixed parameter must allow a count above 0"
    multimodal = True  # In the rate, when the inflation is fixed.

    def logpdf(self, x: Array, rate: Array, inflation: Array) -> Array:
        counted = np.log1p(-inflation) + log_poisson(x, rate)
        return np.where(x > 0, counted, np.logaddexp(np.log(inflation), counted))

    def sample(self, rng: Generator, size: Size, rate: Array, inflation: Array) -> Array:
        counts = rng.poisson(rate, size)
        return np.where(rng.random(size) < inflation, 0, counts)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if "inflation" in fixed:
            return None
        mean, positive = data.means(lambda x: (x, np.sign(x)))
        rate = fixed.get("rate")
        if rate is None:
            above = only(mean > positive, mean / positive)
            rate = _POSITIVE_PART.climb((above - 1 / above, above)).point[0]
            # With fewer zeros than a Poisson has, the maximum is the Poisson.
            rate = choose(rate > mean, rate, mean)
        inflation = 1 + positive / np.expm1(-rate)
        inflated = (inflation > 0) & ((rate > mean) | bool(fixed))
        return {
            "rate": only((rate > 0) | (mean == 0), rate),
            "inflation": choose(inflated, inflation, np.float64(0)),
        }

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        mean, positive = data.means(lambda x: (x, np.sign(x)))
        return [{"rate": rate, "inflation": 1 - positive} for rate in (mean, mean / (positive or 1))]


MODEL = ZeroInflatedPoisson()
