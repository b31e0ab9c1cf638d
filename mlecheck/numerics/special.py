"""Pieces of log-densities that keep their digits at any size of argument. All run in high precision too."""

from typing import Any

import numpy as np
from scipy import special

from mlecheck.numerics.branch import choose, every, some
from mlecheck.numerics.precise import primitive
from mlecheck.numerics.types import Array

# Stands in for an infinite size or df, where a family has a limit that float64 cannot tell from it.
VAST = 1e300
# From here Stirling's series is exact in float64.
_STIRLING = 40.0


def _exact_gamma_remainder(mp: Any, a: Any) -> Any:
    if not 0 < a < mp.inf:
        return mp.inf if a == 0 else mp.nan
    with mp.extraprec(max(mp.mag(a), 0) + 20):
        return mp.loggamma(a) - a * mp.ln(a) + a


@primitive(_exact_gamma_remainder)
def gamma_remainder(a: Array) -> Array:
    """log Γ(a) - a log a + a: what is left of log Γ without the terms that cancel in a density."""
    large, log = a > _STIRLING, np.log(a)
    direct = special.gammaln(a) - a * log + a
    if not some(large):
        return direct
    r = 1 / (a * a)
    series = 0.9189385332046728 - log / 2 + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / a
    return choose(large, series, direct)


def _trigamma(a: Array) -> Array:
    """ψ′(a) for a ≥ 1. On a long array, the recurrence and the asymptotic series are far quicker than scipy."""
    if type(a) is not np.ndarray or a.size < 150:
        return special.zeta(2.0, a)
    total = sum(1 / np.square(a + step) for step in range(9))
    inverse = 1 / (a + 9)
    r = inverse * inverse
    series = 1 / 6 - r * (1 / 30 - r * (1 / 42 - r * (1 / 30 - r * (5 / 66 - r * (691 / 2730 - r * 7 / 6)))))
    return total + inverse + r * (0.5 + inverse * series)


def remainder_derivatives(a: Array) -> tuple[Array, Array]:
    """a R′(a) and a² R″(a), for R = `gamma_remainder`. They run from -1 and 1 at a = 0 to -½ and ½."""
    large = a > _STIRLING
    first, second = a * (special.psi(a) - np.log(a)), 1 + a * (a * _trigamma(a + 1) - 1)
    if not some(large):
        return first, second
    r = 1 / (a * a)
    return (
        choose(large, -0.5 - (1 / 12 - r * (1 / 120 - r * (1 / 252 - r / 240))) / a, first),
        choose(large, 0.5 + (1 / 6 - r * (1 / 30 - r / 42)) / a, second),
    )


def deviance(count: Array, excess: Array, log_ratio: Array) -> Array:
    """m - count - count · log(m / count), given `excess` = m - count and `log_ratio` = log(m / count).

    The excess decides it near m = count, where the terms cancel; the ratio need only be good far from there.
    """
    share = excess / count
    direct = excess - count * log_ratio
    far = np.where(count > 0, direct, excess)
    return np.where(abs(share) < 0.5, count * (share - np.log1p(share)), far)


def log_gamma_kernel(a: Array, z: Array, log_z: Array) -> Array:
    """log(zᵃ exp(-z) / Γ(a))."""
    return -deviance(a, z - a, log_z - np.log(a)) - gamma_remainder(a)


def log_beta_kernel(a: Array, b: Array, excess: Array, log_p: Array, log_q: Array) -> Array:
    """log(pᵃ qᵇ / B(a, b)) for p + q = 1, given `excess` = b p - a q."""
    log_n = np.log(a + b)
    deviances = deviance(a, excess, log_n - np.log(a) + log_p) + deviance(b, -excess, log_n - np.log(b) + log_q)
    return gamma_remainder(a + b) - gamma_remainder(a) - gamma_remainder(b) - deviances


def log_poisson(x: Array, rate: Array) -> Array:
    """log(rateˣ exp(-rate) / x!)."""
    return np.where(x > 0, log_gamma_kernel(x, rate, np.log(rate)) - np.log(x), -rate)


@primitive(lambda mp, a: mp.ln(-mp.expm1(a)) if a > -1 else mp.log1p(-mp.exp(max(a, -1e18))))
def log_complement(log_p: Array) -> Array:
    """log(1 - p)."""
    return np.where(log_p > -0.7, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def log_logistic_cdf(z: Array) -> Array:
    """log(1 / (1 + exp(-z))). On long arrays these ufuncs are quicker than scipy's `log_expit`."""
    return np.minimum(z, 0.0) - np.log1p(np.exp(-abs(z)))


def log_exponential_cdf(log_z: Array) -> Array:
    """log(1 - exp(-z)), also where z underflows."""
    return np.where(log_z < -200, log_z, log_complement(-np.exp(log_z)))


@primitive(lambda mp, z, scale: mp.log1p(z * z / scale))
def log1p_square(z: Array, scale: Array) -> Array:
    """log(1 + z² / scale), also where z² overflows."""
    value = np.log1p(z * z / scale)
    finite = value < np.inf
    if every(finite):
        return value
    log_ratio = 2 * np.log(abs(z)) - np.log(scale)
    return np.where(finite, value, np.logaddexp(0, log_ratio))


def log1p_over(xi: Array, z: Array) -> Array:
    """log(1 + xi z) / xi, which is z at xi = 0. Past the end point where 1 + xi z = 0, it is infinite."""
    product = xi * z
    log = np.where(product < 1e300, np.log1p(np.maximum(product, -1.0)), np.log(abs(xi)) + np.log(abs(z)))
    return np.where(abs(product) > 1e-100, log / xi, z)


def expm1_over(xi: Array, y: Array) -> Array:
    """The inverse of `log1p_over`."""
    return y * special.exprel(xi * y)
