"""Logs of the incomplete gamma and beta functions, finite however far out the tail is.

scipy's and mpmath's functions are used near the centre. Far out they underflow or stall, so a continued fraction
is used there, where it converges in few terms.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from mlecheck.numerics.precise import erfcx, primitive
from mlecheck.numerics.special import log_beta_kernel, log_complement, log_gamma_kernel
from mlecheck.numerics.types import Array

_FAR = -230.0  # The log of a tail that counts as far out.
_DEPTH, _EXACT_DEPTH = 12, 60  # Pairs of terms.


def _fraction(pair: Callable[[int], tuple[Array, Array]], depth: int) -> Array:
    """The continued fraction 1 + t₁ / (1 + t₂ / (1 + …)), where `pair(n)` gives t₂ₙ₊₁ and t₂ₙ₊₂."""
    odd, even = pair(depth - 1)
    value = 1 + odd / (1 + even)
    for n in reversed(range(depth - 1)):
        odd, even = pair(n)
        value = 1 + odd / (1 + even / value)
    return value


def _gamma_lower_ratio(a: Array, z: Array, depth: int) -> Array:
    """The ratio of zᵃ exp(-z) / Γ(a) to the lower tail."""

    def pair(n: int) -> tuple[Array, Array]:
        share = z / (a + 2 * n + 1)
        return -share * ((a + n) / (a + 2 * n)), share * ((n + 1) / (a + 2 * n + 2))

    return a * _fraction(pair, depth)


def _gamma_upper_ratio(a: Array, z: Array, depth: int) -> Array:
    return z * _fraction(lambda n: ((n + 1 - a) / z, (n + 1) / z), depth)


def _beta_ratio(a: Array, b: Array, odds: Array, depth: int) -> Array:
    """The ratio of pᵃ qᵇ / B(a, b) to the lower tail. Written in the odds, it keeps its digits when p is near 1."""

    def pair(n: int) -> tuple[Array, Array]:
        share = odds / (a + 2 * n + 1)
        odd_ratio, even_ratio = (a + n) / (a + 2 * n), (a + b + n) / (a + 2 * n + 2)
        return share * (n + 1 - b) * odd_ratio, share * (n + 1) * even_ratio

    return a / (1 + odds) * _fraction(pair, depth)


def _exact_side(mp: Any, log_tail: Any, wanted: bool) -> Any:
    """The log of this tail if it is the one that is wanted, and otherwise the log of the other."""
    return log_tail if wanted else mp.log1p(-mp.exp(max(log_tail, -1e18)))


def _exact_gamma_tail(mp: Any, a: Any, z: Any, log_z: Any, upper: Any) -> Any:
    if not 0 < z < mp.inf:
        return _exact_side(mp, mp.ninf, (z > 0) == bool(upper))
    with mp.extraprec(max(mp.mag(a), 0) + 20):
        kernel = a * mp.ln(z) - z - mp.loggamma(a)
        if kernel < _FAR:
            ratio = _gamma_upper_ratio if z > a else _gamma_lower_ratio
            return _exact_side(mp, kernel - mp.ln(ratio(a, z, _EXACT_DEPTH)), (z > a) == bool(upper))
        with mp.extraprec(400 if z > a else 0):
            return _exact_side(mp, kernel + mp.ln(mp.hyp1f1(1, a + 1, z, maxterms=10**5) / a), not upper)


@primitive(_exact_gamma_tail)
def log_gamma_tail(a: Array, z: Array, log_z: Array, upper: bool) -> Array:
    """log P(G > z) if `upper`, and otherwise log P(G ≤ z), for a gamma variable of shape a."""
    a, z, log_z = np.broadcast_arrays(a, z, log_z)
    # Below z = 1 scipy's upper tail takes fifty times as long as its lower, and only a tiny shape needs it there.
    above = (z > a) & ((z > 1) | (a < 0.01))
    tail = np.empty(z.shape)
    for side, function in ((above, special.gammaincc), (~above, special.gammainc)):
        tail[side] = np.log(function(a[side], z[side]))
    far = ((tail < _FAR) | (z < 1e-300)) & (abs(log_z) < np.inf) & (z < np.inf)
    for side, ratio in ((far & above, _gamma_upper_ratio), (far & ~above, _gamma_lower_ratio)):
        if side.any():
            kernel = log_gamma_kernel(a[side], z[side], log_z[side])
            tail[side] = kernel - np.log(ratio(a[side], z[side], _DEPTH))
    return np.where(above == upper, tail, log_complement(tail))


def _exact_beta_tail(mp: Any, a: Any, b: Any, logit: Any) -> Any:
    if not mp.isfinite(logit):
        return _exact_side(mp, mp.ninf, logit < 0)
    with mp.extraprec(max(mp.mag(a + b), 0) + 20):
        odds = mp.exp(logit)
        below = odds < a / b
        kernel = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
        kernel -= a * mp.log1p(1 / odds) + b * mp.log1p(odds)
        lower = below if kernel < _FAR else odds < 1
        a, b, odds = (a, b, odds) if lower else (b, a, 1 / odds)
        if kernel < _FAR:
            return _exact_side(mp, kernel - mp.ln(_beta_ratio(a, b, odds, _EXACT_DEPTH)), lower)
    with mp.extraprec(max(mp.mag(a + b), 0) + 420):
        kernel = a * mp.ln(odds) - (a + b) * mp.log1p(odds) - mp.ln(a)
        kernel += mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
        series = mp.hyp2f1(a + b, 1, a + 1, odds / (1 + odds), maxterms=10**5)
        return _exact_side(mp, kernel + mp.ln(series), lower)


@primitive(_exact_beta_tail)
def log_beta_tail(a: Array, b: Array, logit: Array) -> Array:
    """log P(B ≤ p) for a beta variable, where `logit` is log(p / (1 - p))."""
    below = logit < np.log(a) - np.log(b)
    a, b, logit = np.where(below, a, b), np.where(below, b, a), np.where(below, logit, -logit)
    p, q = special.expit(logit), special.expit(-logit)
    # Near 1, p has lost the digits that q keeps. scipy's complement is far slower, so it is kept for there.
    near_one = q < 1e-3
    tail = np.empty(p.shape)
    tail[~near_one] = np.log(special.betainc(a[~near_one], b[~near_one], p[~near_one]))
    tail[near_one] = np.log(special.betaincc(b[near_one], a[near_one], q[near_one]))
    far = ((tail < _FAR) | (p < 1e-300)) & (logit > -np.inf)
    if far.any():
        a, b, logit, excess = a[far], b[far], logit[far], (b * p - a * q)[far]
        kernel = log_beta_kernel(a, b, excess, special.log_expit(logit), special.log_expit(-logit))
        tail[far] = kernel - np.log(_beta_ratio(a, b, np.exp(logit), _DEPTH))
    return np.where(below, tail, log_complement(tail))


def _exact_erfcx_difference(mp: Any, middle: Any, half: Any) -> Any:
    with mp.extraprec(max(mp.mag(middle) - mp.mag(half), 0) + 20 if mp.isnormal(middle * half) else 0):
        return mp.ln(erfcx(mp, middle - half) - erfcx(mp, middle + half))


@primitive(_exact_erfcx_difference)
def log_erfcx_difference(middle: Array, half: Array) -> Array:
    """log(erfcx(middle - half) - erfcx(middle + half)), also where the two agree to every digit."""
    r = 0.5 / (middle * middle)
    # Over a short range the difference is the width times -erfcx′, which far out needs its asymptotic series.
    derivative = 2 / np.sqrt(np.pi) - 2 * middle * special.erfcx(middle)
    series = -3 * r * (1 - 5 * r * (1 - 7 * r))
    asymptotic = np.log1p(series) - 2 * np.log(middle) - np.log(np.pi) / 2
    log_derivative = np.where(middle < 100, np.log(derivative), asymptotic)
    direct = np.log(special.erfcx(middle - half) - special.erfcx(middle + half))
    return np.where(half < 5e-6 * (1 + middle), np.log(2 * half) + log_derivative, direct)
