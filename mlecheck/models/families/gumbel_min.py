import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.summaries import mean_and_sd
from mlecheck.models.families._ascent import maximise_from
from mlecheck.models.families._location_scale import LocationScale
from mlecheck.numerics.branch import only
from mlecheck.numerics.special import VAST, log_exponential_cdf
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Point, Quadratic, Surface, stretch


def _weighted_powers(u: Array, rate: Array) -> Point:
    weight = np.exp(u * rate)
    weighted = weight * u
    return weight, weighted, weighted * u


def _profile(data: Data, rate: Array, mean: Array) -> Quadratic:
    """The profile likelihood of rate = 1 / scale, which is concave. `mean` is that of the uncensored values."""
    total, first, second = data.means(_weighted_powers, rate)
    first = first / total
    squared_mean = first * first
    variance = second / total - squared_mean
    gradient, curvature = 1 + rate * (mean - first), 1 + rate * rate * variance
    return np.log(rate / total) + rate * mean, (gradient,), ((curvature,),)


_PROFILE = Surface(_profile, lambda rate, mean, step: (rate * stretch(step), mean))


class GumbelOfMinima(LocationScale):
    """f(x) = exp(z - exp(z)) / scale, with z = (x - loc) / scale."""

    name = "gumbel_min"
    scipy = Counterpart.renaming("gumbel_l", {"loc": "loc", "scale": "scale"}, slow=False)
    standard_information = (
        (1, 1 - np.euler_gamma),
        (1 - np.euler_gamma, (1 - np.euler_gamma) ** 2 + np.pi**2 / 6),
    )

    def log_density(self, z: Array) -> Array:
        return np.minimum(z, VAST) - np.exp(z)

    def log_survival(self, z: Array) -> Array:
        return -np.exp(z)

    def log_distribution(self, z: Array) -> Array:
        return log_exponential_cdf(z)

    def draw_standard(self, rng: Generator, size: Size) -> Array:
        return -rng.gumbel(size=size)

    def standard_derivatives(self, z: Array) -> tuple[Array, Array, Array]:
        hazard = np.exp(z)
        return z - hazard, 1 - hazard, hazard

    def hazard(self, z: Array, log_ratio: Array) -> Array:
        return np.exp(z)

    def guess(self, data: Data) -> tuple[Array, Array]:
        return data.greatest, data.greatest - data.least

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if "loc" in fixed or data.two_sided:
            return super().estimate(data, fixed)
        # Measured down from the greatest value in units of the range, nothing can overflow.
        high, unit = self.guess(data)
        unit = fixed["scale"] if fixed else unit
        standard, rate = data.with_x(((data.x.T - high) / unit).T), 1.0
        if not fixed:
            mean, sd = mean_and_sd(standard)
            if data.censored is not None:
                (mean,) = standard.among(~data.censored).means(lambda u: (u,))
            rate = maximise_from(_PROFILE, (only(mean < 0, 1.28 / sd), mean), standard).point[0]
        (total,) = standard.means(lambda u: (np.exp(u * rate),))
        return {"loc": high + unit / rate * np.log(total * data.count / data.events), "scale": unit / rate}


MODEL = GumbelOfMinima()
