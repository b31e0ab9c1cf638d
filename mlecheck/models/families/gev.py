from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.core.summaries import mean_and_sd, order_statistics, subsample
from mlecheck.models.families._ascent import converged_if, maximise_from, search_further
from mlecheck.models.families._generalised import (
    REGION,
    XI,
    far_outside_region,
    in_region,
    regular,
    theta_at,
    transformed,
)
from mlecheck.models.families._location_scale import take_step
from mlecheck.numerics.branch import choose, clip
from mlecheck.numerics.special import VAST, expm1_over, log1p_over, log_exponential_cdf
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Optimum, Point, Quadratic, Surface


def _terms(u: Array, theta: Array, loc: Array, scale: Array) -> Point:
    """What `_expand` averages. `dy` is dy/dθ, and `dz` is the derivative of the Gumbel's log-density."""
    y, r, rr, dy = transformed(u, theta)
    z = (y - loc) / scale
    tail = np.exp(-z)
    dz, tail_z, tail_dy = tail - 1, tail * z, tail * dy
    return z, tail, tail_z, tail_z * z, r, rr, dy, tail_dy, tail_dy * z, tail_dy * dy, dz * rr


def _expand(data: Data, loc: Array, scale: Array, phi: Array, low: Array, high: Array) -> Quadratic:
    """ℓ of a Gumbel on y, in the coordinates of `take_step` and then φ."""
    theta, theta_rate, theta_curvature = theta_at(phi, low, high)
    z, tail, tail_z, tail_zz, r, rr, dy, tail_dy, tail_dy_z, tail_dy_dy, dz_rr = data.means(_terms, theta, loc, scale)
    through_y = (tail_dy - dy) / scale
    curvature = tail_dy_dy / scale**2 + (dz_rr / scale + 2 * through_y) / theta - rr
    y, by_theta = loc + scale * z, through_y - r
    value = -z - tail - np.log(scale) - theta * y
    gradient = 1 - tail, 1 + tail_z - z, theta_rate * by_theta
    phi_loc = -theta_rate * tail_dy / scale
    phi_scale = theta_rate * (tail_dy_z / scale - through_y)
    phi_phi = theta_rate * (theta_rate * curvature - theta_curvature * by_theta)
    return value, gradient, ((tail,), (-tail_z, 1 + tail_zz), (phi_loc, phi_scale, phi_phi))


def _move(loc: Array, scale: Array, phi: Array, low: Array, high: Array, *step: Array) -> Point:
    return *take_step(loc, scale, step[0], step[1]), phi + step[2], low, high


def _diverged(loc: Array, scale: Array, phi: Array, low: Array, high: Array) -> Array:
    return far_outside_region(theta_at(phi, low, high)[0] * scale)


_SURFACE = Surface(_expand, _move, _diverged)


def _maximise(data: Data, phi: Array) -> Optimum:
    """The maximum from this φ and the Gumbel that matches the moments of y. The data has 0 at its 37% quantile."""
    low, high = data.least, data.greatest
    theta = theta_at(phi, low, high)[0]
    small = subsample(data)
    mean, sd = mean_and_sd(small.with_x((np.log1p(theta * small.x.T) / theta).T))
    loc, scale = mean - 0.45 * sd, 0.78 * sd
    # One value far below the rest would otherwise start deep in the Gumbel's steep side.
    least_scale = (loc - np.log1p(theta * low) / theta) / (1 + np.log(data.n))
    start = (loc, choose(scale > least_scale, scale, least_scale), phi, low, high)
    (loc, scale, phi, *_), value, status = maximise_from(_SURFACE, start, data)
    theta = theta_at(phi, low, high)[0]
    point = np.expm1(theta * loc) / theta, scale * np.exp(theta * loc), theta * scale
    return Optimum(point, value, converged_if(in_region(point[2]), status))


def _starting_phi(data: Data) -> Array:
    """A rough φ, from the least and the greatest value. It is 0 when they lie where a Gumbel's would."""
    low, high = data.least, data.greatest
    extreme = np.log(data.n + 1) + 0.5
    return clip(1.8 * np.log(-high / low * np.log(extreme) / extreme), -12.0, 60.0)


def _other_maxima(data: Data) -> Iterator[Optimum]:
    zero = np.zeros(data.x.shape[:-1])[()]
    return (_maximise(data, zero + phi) for phi in (-2.0, 0.5, 4.0))


class GeneralisedExtremeValue(Family):
    """P(X ≤ x) = exp(-(1 + xi z)^(-1 / xi)), with z = (x - loc) / scale. xi > 0 is the heavy tail."""

    name = "gev"
    parameters = {"loc": Location(), "scale": Scale(), "xi": XI}
    scipy = Counterpart(
        "genextreme",
        lambda loc, scale, xi: {"c": -xi, "loc": loc, "scale": scale},
        lambda c, loc, scale: {"loc": loc, "scale": scale, "xi": -c},
    )
    needs = f"ℓ must peak with {REGION}, which in small samples it often does not"
    region = REGION
    multimodal = True

    def logpdf(self, x: Array, loc: Array, scale: Array, xi: Array) -> Array:
        z = (x - loc) / scale
        y = log1p_over(xi, z)
        value = np.where(xi == -1, 0.0, -(1 + xi) * y) - np.exp(-y) - np.log(scale)
        return np.where((xi * z >= -1) & (y > -VAST), value, -np.inf)

    def logsf(self, x: Array, loc: Array, scale: Array, xi: Array) -> Array:
        return log_exponential_cdf(-log1p_over(xi, (x - loc) / scale))

    def logcdf(self, x: Array, loc: Array, scale: Array, xi: Array) -> Array:
        return -np.exp(-log1p_over(xi, (x - loc) / scale))

    def sample(self, rng: Generator, size: Size, loc: Array, scale: Array, xi: Array) -> Array:
        z = expm1_over(xi, rng.gumbel(size=size))
        return loc + scale * z

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if fixed or not data.complete:
            return None
        (centre,), low, high = order_statistics(data, 0.37), data.least, data.greatest
        standard = data.with_x(((data.x.T - centre) / (high - low)).T)
        first = _maximise(standard, _starting_phi(standard))
        doubtful = ~first.converged | (first.point[2] > 1) | (data.n < 50)
        loc, scale, xi = search_further(first, doubtful, standard, _other_maxima).point
        return {"loc": centre + (high - low) * loc, "scale": (high - low) * scale, "xi": xi}

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        plain = data.as_exact()
        low, high, (centre,), starts = plain.least, plain.greatest, order_statistics(plain, 0.37), []
        for xi in [fixed["xi"]] if "xi" in fixed else np.array([-0.5, 0.01, 1.0]):
            loc, scale, _ = ({"loc": centre, "scale": 1.5 * self.spread(plain), "xi": xi} | fixed).values()
            # How far out the lowest and the highest value may be, in scales.
            bottom, top = expm1_over(xi, -np.log(np.log(data.n + 2) + 1)), 0.9 / -xi if xi < 0 else np.inf
            if "scale" not in fixed:
                scale = max(scale, (low - loc) / bottom, (high - loc) / top)
            elif "loc" not in fixed:
                loc = max(min(loc, low - scale * bottom), high - scale * top)
            excess = max(xi * (loc - low), xi * (loc - high)) / scale
            starts.append({"loc": loc, "scale": scale, "xi": xi * min(1, 0.95 / excess) if excess > 0 else xi})
        return starts

    def regular(self, data: Data, params: Params) -> Array:
        return regular(data, **params)


MODEL = GeneralisedExtremeValue()
