"""The likelihood of censored, interval and truncated values, from a family's density and tails."""

from typing import Any, Protocol

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.support import Support
from mlecheck.numerics.precise import Precise
from mlecheck.numerics.special import log_complement
from mlecheck.numerics.types import Array, Params

_NARROW = 1e-5  # An interval's share of the tail that it lies in.


class Distribution(Protocol):
    """A family, or a regression's response. Each function takes values, and then the parameters by name."""

    @property
    def support(self) -> Support: ...
    @property
    def logpdf(self) -> Any: ...
    @property
    def logsf(self) -> Any: ...
    @property
    def logcdf(self) -> Any: ...
    @property
    def complementary_tails(self) -> bool: ...


def _log_tail(family: Distribution, ends: Array, params: Params, upper: bool) -> Array:
    """log P(X > end) if `upper`, and otherwise log P(X ≤ end). The ends may lie outside the support."""
    below, above = ends <= family.support.low, ends >= family.support.high
    whole, empty = (below, above) if upper else (above, below)
    tail = family.logsf if upper else family.logcdf
    return np.where(whole, 0.0, np.where(empty, -np.inf, tail(ends, **params)))


def _both_log_tails(family: Distribution, ends: Array, params: Params) -> tuple[Array, Array]:
    """log P(X ≤ end) and log P(X > end). The first gives the second, unless that is so small that it underflows."""
    lower = _log_tail(family, ends, params, upper=False)
    if family.complementary_tails and not ((lower > -1e-280) & (ends < family.support.high)).any():
        return lower, log_complement(lower)
    return lower, _log_tail(family, ends, params, upper=True)


def log_mass(family: Distribution, low: Array, high: Array, params: Params) -> Array:
    """log P(low < X ≤ high), from whichever tail keeps its digits."""
    if (high >= family.support.high).all():
        return _log_tail(family, low, params, upper=True)
    if (low <= family.support.low).all():
        return _log_tail(family, high, params, upper=False)
    (cdf_low, sf_low), (cdf_high, sf_high) = (_both_log_tails(family, ends, params) for ends in (low, high))
    left = cdf_high < sf_low
    larger = np.where(left, cdf_high, sf_low)
    smaller = np.where(left, cdf_low, sf_high)
    difference = smaller - larger
    mass = larger + np.log(-np.expm1(difference))
    narrow = (difference > -_NARROW) & (low < high)
    if isinstance(mass, Precise) or not narrow.any():
        return mass
    # The two tails agree in most of their digits. Where the density hardly varies, the midpoint rule keeps them all.
    at_low, at_middle, at_high = (family.logpdf(x, **params) for x in (low, low / 2 + high / 2, high))
    level = abs(at_low - at_middle) + abs(at_high - at_middle) < 10 * _NARROW
    return np.where(narrow & level, at_middle + np.log(high - low), mass)


def watched(data: Data) -> tuple[Array, Array] | None:
    """The range outside which each row could not have been seen, or None if nothing was hidden."""
    if data.window is None and data.entry is None:
        return None
    # The ends take the type of the data, which may be high precision.
    zero = np.zeros_like(data.response[..., :1])
    low, high = (zero + end for end in data.window or (-np.inf, np.inf))
    return low if data.entry is None else np.maximum(low, data.entry), high


def intervals(data: Data) -> tuple[Array, Array]:
    """The range in which each value is known to lie. Its ends are equal for a value that was seen exactly."""
    low = data.response
    high = low if data.upper is None else data.upper
    if data.censored is not None:
        high = np.where(data.censored, np.inf, high)
    ends = watched(data)
    return (low, high) if ends is None else (np.maximum(low, ends[0]), np.minimum(high, ends[1]))


def _inexact(family: Distribution, data: Data, params: Params) -> Array:
    """The log of the chance of each censored value or interval."""
    if not data.two_sided:
        return family.logsf(data.response, **params)
    return log_mass(family, *intervals(data), params)


def observed_terms(family: Distribution, data: Data, params: Params) -> Array:
    """The log-likelihood of each response, however it was seen. Any parameter may vary by row."""
    if data.complete or (exact := data.exact).all():
        values = family.logpdf(data.response, **params)
    elif exact.any():
        values = np.where(exact, family.logpdf(data.response, **params), _inexact(family, data, params))
    else:
        values = _inexact(family, data, params)
    ends = watched(data)
    return values if ends is None else values - log_mass(family, *ends, params)
