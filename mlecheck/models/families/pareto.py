import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale, Shape
from mlecheck.core.summaries import least_exact, mean_log
from mlecheck.core.support import POSITIVE
from mlecheck.models.families._kinked import distinct, knots, search_knots
from mlecheck.numerics.branch import every, only
from mlecheck.numerics.special import VAST, log_complement
from mlecheck.numerics.types import Array, Number, Params, Size


def _candidates(data: Data) -> Array:
    candidates = knots(data)
    if data.least <= 0:  # An interval that starts at 0 lets the scale lie below every knot.
        candidates = np.append(candidates[candidates > 0].min(initial=1.0) * 2.0 ** np.arange(-500, 0), candidates)
    candidates = candidates[candidates > 0]
    return candidates[distinct(np.log(candidates), 1.0)]


class Pareto(Family):
    """f(x) = shape · scale^shape / x^(shape + 1) for x ≥ scale."""

    name = "pareto"
    parameters = {"shape": Shape(), "scale": Scale()}
    support = POSITIVE
    scipy = Counterpart.renaming("pareto", {"shape": "b", "scale": "scale"}, held={"loc": 0}, slow=False)
    needs = "a value must be above the scale, and none below it"
    kinks = end_points = ("scale",)

    def logpdf(self, x: Array, shape: Array, scale: Array) -> Array:
        return np.where(x >= scale, np.log(shape) - np.log(x) + self.logsf(x, shape, scale), -np.inf)

    def logsf(self, x: Array, shape: Number, scale: Array) -> Array:
        excess = np.maximum(x - scale, 0.0) / scale
        return -shape * np.where(excess < VAST, np.log1p(excess), np.log(x) - np.log(scale))

    def logcdf(self, x: Array, shape: Array, scale: Array) -> Array:
        return log_complement(self.logsf(x, shape, scale))

    def sample(self, rng: Generator, size: Size, shape: Array, scale: Array) -> Array:
        return scale * np.exp(rng.exponential(1 / shape, size))

    def estimate(self, data: Data, fixed: Params) -> Params:
        if data.two_sided:
            return search_knots(self, data, fixed, _candidates(data), 1.0)
        least = least_exact(data)
        scale: Array = fixed.get("scale", least)
        log_excess = mean_log(data) - np.log(scale)
        if data.censored is not None or not every(log_excess > 1e-4):
            (log_excess,) = data.means(lambda x: (-self.logsf(x, 1.0, scale),))
        shape = fixed.get("shape", data.events / data.count / abs(log_excess))
        return {"shape": shape, "scale": only(scale <= least, scale)}


MODEL = Pareto()
