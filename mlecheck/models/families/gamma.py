import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale, Shape
from mlecheck.core.parametrisation import RATE
from mlecheck.core.summaries import log_mean_ratio, mean_log
from mlecheck.core.support import POSITIVE
from mlecheck.numerics.branch import choose, some
from mlecheck.numerics.special import gamma_remainder, log_gamma_kernel, remainder_derivatives
from mlecheck.numerics.tails import log_gamma_tail
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Quadratic, Surface, stretch


def shape_for_log_ratio(log_ratio: Array) -> Array:
    """The a with log a - digamma(a) = log_ratio."""
    # This approximation is within 1.5%, from where Newton's method in 1 / a is exact in three steps.
    shape = (3 - log_ratio + ((log_ratio - 3) ** 2 + 24 * log_ratio) ** 0.5) / (12 * log_ratio)
    for _ in range(6):
        first, second = remainder_derivatives(shape)
        step = (first + shape * log_ratio) / second
        shape = shape / (1 + step)
        if not some(abs(step) > 1e-6):
            break
    return shape


def _given_scale(_: None, shape: Array, mean_log: Array) -> Quadratic:
    (first, second), excess = remainder_derivatives(shape), shape * (mean_log - np.log(shape))
    return excess + shape - gamma_remainder(shape), (excess - first,), ((second + shape,),)


_GIVEN_SCALE = Surface(_given_scale, lambda shape, mean_log, step: (shape * stretch(step), mean_log))


class Gamma(Family):
    """f(x) = x^(shape - 1) exp(-x / scale) / (Γ(shape) scale^shape) for x > 0."""

    name = "gamma"
    parameters = {"shape": Shape(), "scale": Scale()}
    support = POSITIVE
    parametrisations = (RATE,)
    scipy = Counterpart.renaming("gamma", {"shape": "a", "scale": "scale"}, held={"loc": 0}, slow=False)
    needs = "the data must hold two different values"
    canonical = True
    complementary_tails = True

    def logpdf(self, x: Array, shape: Array, scale: Array) -> Array:
        log = np.log(x)
        return log_gamma_kernel(shape, x / scale, log - np.log(scale)) - log

    def logsf(self, x: Array, shape: Array, scale: Array) -> Array:
        return log_gamma_tail(shape, x / scale, np.log(x) - np.log(scale), True)

    def logcdf(self, x: Array, shape: Array, scale: Array) -> Array:
        return log_gamma_tail(shape, x / scale, np.log(x) - np.log(scale), False)

    def sample(self, rng: Generator, size: Size, shape: Array, scale: Array) -> Array:
        return rng.gamma(shape, scale, size)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if not data.complete:
            return None
        if "scale" in fixed:
            log = mean_log(data) - np.log(fixed["scale"])
            start = choose(log > -2, np.exp(log) + 0.5, -1 / log)
            return {"shape": _GIVEN_SCALE.climb((start, log)).point[0]} | fixed
        mean = data.sum / data.count
        shape = fixed["shape"] if fixed else shape_for_log_ratio(log_mean_ratio(data, mean))
        return {"shape": shape, "scale": mean / shape}

    def score(self, data: Data, shape: Array, scale: Array) -> Params:
        z = data.x / scale
        by_shape = data.total(np.log(z / shape)) - data.count * remainder_derivatives(shape)[0] / shape
        return {"shape": by_shape, "scale": data.total(z - shape) / scale}

    def information(self, data: Data, shape: Array, scale: Array) -> Array:
        return data.count * (shape + np.diag([remainder_derivatives(shape)[1], 0.0]))


MODEL = Gamma()
