import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import COUNT_MEAN, Shape
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.core.summaries import frequencies
from mlecheck.core.support import COUNTS
from mlecheck.numerics.branch import choose, only
from mlecheck.numerics.special import VAST, gamma_remainder, log_beta_kernel, remainder_derivatives
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Point, Quadratic, Surface


def _log_mass(x: Array, mean: Array, size: Array) -> Array:
    log_total = np.log(mean + size)
    excess = (mean - x) / (1 + mean / size)
    kernel = log_beta_kernel(x, size, excess, np.log(mean) - log_total, np.log(size) - log_total)
    odds = mean / size
    zero = -size * np.where(odds < VAST, np.log1p(odds), log_total - np.log(size))
    return np.where(x > 0, kernel - np.log(x), zero)


def _terms(x: Array, mean: Array, size: Array) -> Point:
    """The terms of ℓ that depend on the size, with two derivatives. No large parts cancel when the size is large."""
    share, u = size / (x + size), (x - mean) / (mean + size)
    log, (first, second) = np.log1p(u), remainder_derivatives(x + size)
    value = gamma_remainder(x + size) + (x + size) * log - (x - mean)
    return value, size * (log - u) + share * first, share * (share * second + size * u * u)


def _expand(data: Data, mean: Array, size: Array) -> Quadratic:
    value, first, second = data.means(_terms, mean, size)
    size_first, size_second = remainder_derivatives(size)
    first = first - size_first
    return value - gamma_remainder(size), (first,), ((size_second - second - first,),)


_SURFACE = Surface(_expand, lambda mean, size, step: (mean, size * np.exp(step)))


def _from_scipy(n: Array, p: Array) -> tuple[Array, Array]:
    return n * (1 - p) / p, n


class NegativeBinomial(Family):
    """Counts with variance mean + mean² / size: a gamma mixture of Poissons, and a Poisson at size = ∞."""

    name = "negative_binomial"
    parameters = {"mean": COUNT_MEAN, "size": Shape(extreme=(0.01, 1000.0), ends=(np.inf,))}
    support = COUNTS
    parametrisations = (
        Parametrisation(("mean", "size"), ("n", "p"), lambda mean, size: (size, 1 / (1 + mean / size)), _from_scipy),
    )
    scipy = Counterpart(
        "nbinom",
        lambda mean, size: {"n": size, "p": 1 / (1 + mean / size)},
        lambda n, p: dict(zip(("mean", "size"), _from_scipy(n, p), strict=True)),
        bounds=lambda x: {"n": (0, 1000), "p": (0, 1)},
    )
    needs = "with a fixed mean, a value must be above 0"

    def logpdf(self, x: Array, mean: Array, size: Array) -> Array:
        return _log_mass(x, mean, np.minimum(size, VAST))

    def sample(self, rng: Generator, size_: Size, /, mean: Array, size: Array) -> Array:
        return rng.poisson(rng.gamma(size, mean / size, size_) if size < np.inf else mean, size_)

    def estimate(self, data: Data, fixed: Params) -> Params:
        data = frequencies(data)
        average = data.sum / data.count
        mean = fixed.get("mean", average)
        if "size" in fixed:
            return {"mean": mean, "size": fixed["size"]}
        # ℓ rises from the Poisson limit only if the data is more spread than a Poisson's.
        excess = data.means(lambda x: (np.square(x - mean),))[0] - average
        overdispersed = excess > 1e-12 * average
        size = _SURFACE.climb((mean, only(overdispersed & (average > 0), mean * mean / excess)), data).point[1]
        return {"mean": mean, "size": choose(overdispersed, size, np.float64(np.inf))}


MODEL = NegativeBinomial()
