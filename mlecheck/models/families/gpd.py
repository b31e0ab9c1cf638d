from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale
from mlecheck.core.summaries import order_statistics
from mlecheck.core.support import NON_NEGATIVE
from mlecheck.models.families._ascent import converged_if, maximise_from, search_further
from mlecheck.models.families._generalised import REGION, XI, in_region, regular, theta_at, transformed
from mlecheck.numerics.branch import only
from mlecheck.numerics.special import expm1_over, log1p_over, log_complement
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Optimum, Point, Quadratic, Surface


def _terms(u: Array, theta: Array) -> Point:
    return transformed(u, theta)[:3]


def _profile(data: Data, phi: Array) -> Quadratic:
    """The profile likelihood of θ, for data whose greatest value is 1. The best scale is the mean of y."""
    theta, theta_rate, theta_curvature = theta_at(phi, 0.0, 1.0)
    y, r, rr = data.means(_terms, theta)
    dy = (r - y) / theta
    gradient = -dy / y - r
    curvature = -(rr + 2 * dy) / (theta * y) - (dy / y) ** 2 - rr
    return (
        -np.log(y) - theta * y,
        (theta_rate * gradient,),
        ((theta_rate * (theta_rate * curvature - theta_curvature * gradient),),),
    )


# The search gives up below φ = -30, where 1 + θu has no digits left, and above 300, where xi is far beyond 4.
_PROFILE = Surface(_profile, lambda phi, step: (phi + step,), lambda phi: (phi < -30) | (phi > 300))


def _maximise(data: Data, phi: Array) -> Optimum:
    (phi,), value, status = maximise_from(_PROFILE, (phi,), data)
    theta = theta_at(phi, 0.0, 1.0)[0]
    xi = data.means(lambda u: (np.log1p(theta * u),))[0]
    return Optimum((xi / theta, xi), value, converged_if(in_region(xi), status))


def _other_maxima(data: Data) -> Iterator[Optimum]:
    zero = np.zeros(data.x.shape[:-1])[()]
    return (_maximise(data, zero + phi) for phi in (-2.0, 0.5, 4.0, 9.0))


class GeneralisedPareto(Family):
    """P(X > x) = (1 + xi x / scale)^(-1 / xi) for x ≥ 0, which is the exponential at xi = 0."""

    name = "gpd"
    parameters = {"scale": Scale(), "xi": XI}
    support = NON_NEGATIVE
    scipy = Counterpart.renaming("genpareto", {"scale": "scale", "xi": "c"}, held={"loc": 0})
    needs = f"ℓ must peak with {REGION}, which in small samples it often does not"
    region = REGION
    multimodal = True

    def logpdf(self, x: Array, scale: Array, xi: Array) -> Array:
        z = x / scale
        return np.where(xi * z >= -1, np.where(xi == -1, 0.0, -(1 + xi) * log1p_over(xi, z)) - np.log(scale), -np.inf)

    def logsf(self, x: Array, scale: Array, xi: Array) -> Array:
        return -log1p_over(xi, x / scale)

    def logcdf(self, x: Array, scale: Array, xi: Array) -> Array:
        return log_complement(self.logsf(x, scale, xi))

    def sample(self, rng: Generator, size: Size, scale: Array, xi: Array) -> Array:
        return scale * expm1_over(xi, rng.standard_exponential(size))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if fixed or not data.complete:
            return None
        unit = data.greatest
        standard = data.with_x((data.x.T / unit).T)
        # The greatest value is about as far out as the quantile at 1 - 1 / N.
        (middle,) = order_statistics(standard, 0.5)
        extreme = np.log(data.n + 1) + 0.5
        first = _maximise(standard, 1.8 * np.log(0.693 / (extreme * (middle + 1e-30))))
        doubtful = ~first.converged | (first.point[1] > 1) | (data.n < 50)
        scale, xi = search_further(first, doubtful, standard, _other_maxima).point
        return {"scale": unit * scale, "xi": xi}

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        plain = data.as_exact()
        (middle,), high, starts = order_statistics(plain, 0.5), plain.greatest, []
        for xi in [fixed["xi"]] if "xi" in fixed else np.array([-0.5, 0.1, 2.0]):
            scale = fixed.get("scale", max((middle or high) / expm1_over(xi, np.log(2)), -1.1 * xi * high))
            starts.append({"scale": scale, "xi": np.maximum(xi, -0.95 * scale / high)})
        return starts

    def regular(self, data: Data, params: Params) -> Array:
        return regular(data, 0.0, **params)

    def information(self, data: Data, scale: Array, xi: Array) -> Array:
        # From xi = -½ down it is infinite, and standard errors can only come from the observed information.
        return data.count * np.array([[1 + xi, 1], [1, 2]]) / ((1 + xi) * only(xi > -0.5, 1 + 2 * xi))


MODEL = GeneralisedPareto()
