import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Shape
from mlecheck.core.summaries import mean_log
from mlecheck.core.support import UNIT
from mlecheck.models.families import dirichlet
from mlecheck.models.families._proportions import match_first, match_mean_logs
from mlecheck.numerics.branch import some
from mlecheck.numerics.special import log_beta_kernel
from mlecheck.numerics.tails import log_beta_tail
from mlecheck.numerics.types import Array, Params, Size


def _logit(x: Array) -> Array:
    return np.log(x) - np.log1p(-x)


class Beta(Family):
    """f(x) = x^(a - 1) (1 - x)^(b - 1) / B(a, b) for 0 < x < 1."""

    name = "beta"
    parameters = {"a": Shape(), "b": Shape()}
    support = UNIT
    scipy = Counterpart.renaming("beta", {"a": "a", "b": "b"}, held={"loc": 0, "scale": 1}, slow=False)
    needs = "the data must hold two different values"
    canonical = True
    complementary_tails = True

    def logpdf(self, x: Array, a: Array, b: Array) -> Array:
        log, other_log = np.log(x), np.log1p(-x)
        return log_beta_kernel(a, b, b * x - a * (1 - x), log, other_log) - log - other_log

    def logsf(self, x: Array, a: Array, b: Array) -> Array:
        return log_beta_tail(b, a, -_logit(x))

    def logcdf(self, x: Array, a: Array, b: Array) -> Array:
        return log_beta_tail(a, b, _logit(x))

    def sample(self, rng: Generator, size: Size, a: Array, b: Array) -> Array:
        # With b near 0.1 some draws round to 1, where the density is infinite.
        return np.clip(rng.beta(a, b, size), np.finfo(float).tiny, np.nextafter(1, 0))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if not data.complete:
            return None
        log, other_log = mean_log(data), mean_log(data.with_x(1 - data.x))
        if some(other_log > -1e-3):
            (other_log,) = data.means(lambda x: (np.log1p(-x),))
        if "b" in fixed:
            return {"a": match_first(log, other_log, fixed["b"])} | fixed
        if "a" in fixed:
            return fixed | {"b": match_first(other_log, log, fixed["a"])}
        a, b = match_mean_logs((log, other_log), data.least < data.greatest)
        return {"a": a, "b": b}

    def score(self, data: Data, a: Array, b: Array) -> Params:
        rows = Data(np.stack([data.x, 1 - data.x], axis=-1), 1, weights=data.weights)
        return dict(zip("ab", dirichlet.MODEL.score(rows, np.array([a, b]))["alpha"], strict=True))

    def information(self, data: Data, a: Array, b: Array) -> Array:
        return dirichlet.MODEL.information(data, np.array([a, b]))


MODEL = Beta()
