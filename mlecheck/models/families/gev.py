from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.core.summaries import mean_and_sd, order_statistics, sketch
from mlecheck.models.families._ascent import ascend, converged_if, search_on
from mlecheck.models.families._generalised import REGION, XI, far_out, in_region, regular, straightened, theta_at
from mlecheck.models.families._location_scale import moved
from mlecheck.numerics.branch import choose, clip
from mlecheck.numerics.special import VAST, expm1_over, log1p_over, log_exponential_cdf
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Optimum, Point, Quadratic, Surface


def _terms(u: Array, theta: Array, loc: Array, scale: Array) -> Point:
    y, r, rr, rise = straightened(u, theta)
    z = (y - loc) / scale
    tail = np.exp(-z)
    slope, tail_z, tail_rise = tail - 1, tail * z, tail * rise
    return z, tail, tail_z, tail_z * z, r, rr, rise, tail_rise, tail_rise * z, tail_rise * rise, slope * rr


def _expand(data: Data, loc: Array, scale: Array, phi: Array, low: Array, high: Array) -> Quadratic:
    """ℓ of a Gumbel on y, in the coordinates of `moved` and then φ."""
    theta, speed, turn = theta_at(phi, low, high)
    z, tail, tail_z, tail_zz, r, rr, rise, tail_rise, tail_rise_z, tail_rise_rise, slope_rr = data.means(
        _terms, theta, loc, scale
    )
    pull = (tail_rise - rise) / scale
    bend = tail_rise_rise / scale**2 + (slope_rr / scale + 2 * pull) / theta - rr
    return (
        -z - tail - np.log(scale) - theta * (loc + scale * z),
        (1 - tail, 1 + tail_z - z, speed * (pull - r)),
        (
            (tail,),
            (-tail_z, 1 + tail_zz),
            (
                -speed * tail_rise / scale,
                speed * (tail_rise_z / scale - pull),
                speed * (speed * bend - turn * (pull - r)),
            ),
        ),
    )


def _move(loc: Array, scale: Array, phi: Array, low: Array, high: Array, *step: Array) -> Point:
    return *moved(loc, scale, step[0], step[1]), phi + step[2], low, high


def _lost(loc: Array, scale: Array, phi: Array, low: Array, high: Array) -> Array:
    return far_out(theta_at(phi, low, high)[0] * scale)


_SURFACE = Surface(_expand, _move, _lost)


def _climb(data: Data, phi: Array) -> Optimum:
    """From this φ, with the Gumbel that matches the moments of y. The data has 0 at its 37% point."""
    low, high = data.least, data.greatest
    theta = theta_at(phi, low, high)[0]
    small = sketch(data)
    mean, sd = mean_and_sd(small.with_x((np.log1p(theta * small.x.T) / theta).T))
    loc, scale = mean - 0.45 * sd, 0.78 * sd
    # One value far below the rest would otherwise start deep in the Gumbel's steep side.
    least_scale = (loc - np.log1p(theta * low) / theta) / (1 + np.log(data.n))
    start = (loc, choose(scale > least_scale, scale, least_scale), phi, low, high)
    (loc, scale, phi, *_), value, status = ascend(_SURFACE, start, data)
    theta = theta_at(phi, low, high)[0]
    point = np.expm1(theta * loc) / theta, scale * np.exp(theta * loc), theta * scale
    return Optimum(point, value, converged_if(in_region(point[2]), status))


def _skew(data: Data) -> Array:
    """φ, if the extremes lie where they are expected to. It is 0 when they lie as a Gumbel's do."""
    low, high = data.least, data.greatest
    depth = np.log(data.n + 1) + 0.5
    return clip(1.8 * np.log(-high / low * np.log(depth) / depth), -12.0, 60.0)


def _other_peaks(data: Data) -> Iterator[Optimum]:
    zero = np.zeros(data.x.shape[:-1])[()]
    return (_climb(data, zero + phi) for phi in (-2.0, 0.5, 4.0))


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
        return loc + scale * expm1_over(xi, rng.gumbel(size=size))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if fixed or not data.complete:
            return None
        (centre,), low, high = order_statistics(data, 0.37), data.least, data.greatest
        standard = data.with_x(((data.x.T - centre) / (high - low)).T)
        first = _climb(standard, _skew(standard))
        doubtful = ~first.converged | (first.point[2] > 1) | (data.n < 50)
        loc, scale, xi = search_on(first, doubtful, standard, _other_peaks).point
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
            reach = max(xi * (loc - low), xi * (loc - high)) / scale
            starts.append({"loc": loc, "scale": scale, "xi": xi * min(1, 0.95 / reach) if reach > 0 else xi})
        return starts

    def regular(self, data: Data, params: Params) -> Array:
        return regular(data, **params)


MODEL = GeneralisedExtremeValue()
