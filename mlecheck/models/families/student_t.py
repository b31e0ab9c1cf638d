from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale, Shape
from mlecheck.core.summaries import mean_and_sd, not_degenerate, rough_median_and_spread, shortest_interval
from mlecheck.models.families._ascent import converged_if, maximise_from, search_further
from mlecheck.models.families._location_scale import location_starts, take_step
from mlecheck.numerics.special import VAST, gamma_remainder, log1p_square, log_complement, remainder_derivatives
from mlecheck.numerics.tails import log_beta_tail
from mlecheck.numerics.types import Array, Number, Params, Size
from mlecheck.optimise.newton import Optimum, Point, Quadratic, Surface, stretch

# A search stops above this df. The limit at df = ∞ is tried on its own.
_NEARLY_NORMAL = 1e6


def _log_constant(df: Array) -> Array:
    """log(Γ((df + 1) / 2) / (Γ(df / 2) √(df π)))."""
    return (
        gamma_remainder((df + 1) / 2)
        - gamma_remainder(df / 2)
        + ((df + 1) * np.log1p(1 / df) - 1 - np.log(2 * np.pi)) / 2
    )


def _terms(x: Array, df: Array, loc: Array, scale: Array) -> Point:
    z = (x - loc) / scale
    odds = z * z / df
    q = 1 / (1 + odds)
    p, zq = odds * q, z * q
    return np.log1p(odds), p, p * p, zq, zq * p


def _expand(data: Data, df: Array, loc: Array, scale: Array) -> Quadratic:
    """ℓ in the coordinates of `take_step`, then a relative change of 1 / df, in which ℓ is smooth at the normal."""
    log, p, pp, zq, zqp = data.means(_terms, df, loc, scale)
    n, ratio, pq, step = df + 1, 1 + 1 / df, p - pp, np.log1p(1 / df)
    (first_up, second_up), (first, second) = remainder_derivatives(n / 2), remainder_derivatives(df / 2)
    by_df = first_up / ratio - first + (df * (step - log) + n * p - 1) / 2
    by_df_twice = second_up / ratio**2 - second + (1 / n + n * pp - 2 * p) / 2
    value = _log_constant(df) - n / 2 * log - np.log(scale)
    gradient = ratio * zq, 1 - n * p, -by_df
    loc_row = (ratio * (1 - 3 * p + 2 * pp),)
    scale_row = -ratio * (zq - 2 * zqp), 1 + n * (pq - pp)
    df_row = ratio * zqp - zq / df, n * pq - df * p, -by_df_twice - 2 * by_df
    return value, gradient, (loc_row, scale_row, df_row)


def _move(df: Array, loc: Array, scale: Array, shift: Array, growth: Array, change: Array) -> Point:
    return df / stretch(change), *take_step(loc, scale, shift, growth)


_SURFACE = Surface(_expand, _move, lambda df, loc, scale: (df < 0.2) | (df > _NEARLY_NORMAL) | (scale < 1e-14))


def _maximise(data: Data, df: Number, loc: Array, scale: Number) -> Optimum:
    point, value, status = maximise_from(_SURFACE, (df, loc, scale), data)
    return Optimum(point, value, converged_if((point[0] > 0.3), status))


def _normal_limit(data: Data) -> Optimum:
    """The fit at df = ∞. It is a maximum if the kurtosis is no more than a normal's."""
    mean, sd = mean_and_sd(data)
    (kurtosis,) = data.means(lambda x: (np.square(np.square((x - mean) / sd)),))
    value = -np.log(sd) - np.log(2 * np.pi * np.e) / 2
    return Optimum((np.float64(np.inf), mean, sd), value, converged_if(kurtosis < 3 + 1e-3))


def _other_maxima(data: Data) -> Iterator[Optimum]:
    """The normal limit, and searches that start with heavy tails where the data is densest."""
    yield _normal_limit(data)
    for share in (0.5, 0.3):
        loc, width = shortest_interval(data, share)
        yield _maximise(data, np.float64(2 * share), loc, width / 2)


class StudentT(Family):
    """f(x) ∝ (1 + z² / df)^(-(df + 1) / 2) / scale, with z = (x - loc) / scale. It is normal at df = ∞."""

    name = "student_t"
    parameters = {
        "df": Shape(ordinary=(1.0, 20.0), extreme=(0.4, 1000.0), ends=(np.inf,)),
        "loc": Location(),
        "scale": Scale(),
    }
    scipy = Counterpart.renaming("t", {"df": "df", "loc": "loc", "scale": "scale"})
    needs = "the data must vary, and ℓ must peak at a df above 0.3"
    region = "df > 0.3"
    multimodal = True

    def logpdf(self, x: Array, df: Array, loc: Array, scale: Array) -> Array:
        df = np.minimum(df, VAST)
        return _log_constant(df) - np.log(scale) - (df + 1) / 2 * log1p_square((x - loc) / scale, df)

    def logsf(self, x: Array, df: Array, loc: Array, scale: Array) -> Array:
        z, finite = (x - loc) / scale, np.minimum(df, VAST)
        tail = log_beta_tail(finite / 2, 0.5, np.log(finite) - 2 * np.log(abs(z))) - np.log(2)
        return np.where(z > 0, tail, log_complement(tail))

    def logcdf(self, x: Array, df: Array, loc: Array, scale: Array) -> Array:
        return self.logsf(-x, df, -loc, scale)

    def sample(self, rng: Generator, size: Size, df: Array, loc: Array, scale: Array) -> Array:
        z = rng.standard_t(np.minimum(df, VAST), size)
        return loc + scale * z

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if fixed or not data.complete:
            return None
        middle, spread = rough_median_and_spread(data)
        standard = data.with_x(((data.x.T - middle) / spread).T)
        first = _maximise(standard, np.float64(4), middle - middle, np.float64(1.35))
        doubtful = ~first.converged | (first.point[0] < 1.5) | (data.n < 50)
        df, loc, scale = search_further(first, doubtful, standard, _other_maxima).point
        return {"df": df, "loc": middle + spread * loc, "scale": spread * scale}

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        plain = data.as_exact()
        (mean, sd), (middle, spread) = mean_and_sd(plain), rough_median_and_spread(plain)
        dense, width = shortest_interval(plain, 0.4)
        points = [(np.inf, mean, sd), (4.0, middle, 1.35 * spread), (0.8, dense, width / 2)]
        starts = [dict(zip(self.parameters, np.array(point), strict=True)) for point in points]
        if "scale" in fixed and "loc" not in fixed:
            starts += location_starts(self, data, {"df": np.float64(1)} | fixed)
        return starts

    def regular(self, data: Data, params: Params) -> Array:
        return (params["df"] > 0.3) & not_degenerate(data, params["loc"], params["scale"], params["df"])

    def information(self, data: Data, df: Array, loc: Array, scale: Array) -> Array:
        df = np.minimum(df, VAST)
        one, three = df / (df + 1), df / (df + 3)
        by_df = remainder_derivatives(df / 2)[1] - one**2 * remainder_derivatives((df + 1) / 2)[1] - one * three / df
        cross = -2 * one * three / df
        return data.count * np.array([[by_df, 0, cross], [0, three / one, 0], [cross, 0, 2 * three]])


MODEL = StudentT()
