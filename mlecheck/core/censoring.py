"""The likelihood of censored, interval and truncated values, from a family's density and tails."""

from typing import TYPE_CHECKING

import numpy as np

from mlecheck.core.data import Data
from mlecheck.numerics.types import Array, Params

if TYPE_CHECKING:
    from mlecheck.core.family import Family


def _log_mass(family: Family, low: Array, high: Array, params: Params) -> Array:
    """log P(low < X ≤ high), from whichever tail keeps its digits."""
    ends, n = np.concatenate([low, high], axis=-1), low.shape[-1]
    below, above = ends <= family.support.low, ends >= family.support.high
    cdf = np.where(below, -np.inf, np.where(above, 0.0, family.logcdf(ends, **params)))
    sf = np.where(below, 0.0, np.where(above, -np.inf, family.logsf(ends, **params)))
    cdf_low, cdf_high, sf_low, sf_high = cdf[..., :n], cdf[..., n:], sf[..., :n], sf[..., n:]
    left = cdf_high < sf_low
    larger: Array = np.where(left, cdf_high, sf_low)
    smaller = np.where(left, cdf_low, sf_high)
    return larger + np.log(-np.expm1(smaller - larger))


def _inexact(family: Family, data: Data, params: Params) -> Array:
    """The log of the chance of each censored value or interval."""
    if not data.two_sided:
        return family.logsf(data.response, **params)
    low, high = data.window or (-np.inf, np.inf)
    upper = data.response if data.upper is None else data.upper
    if data.censored is not None:
        upper = np.where(data.censored, np.inf, upper)
    return _log_mass(family, np.maximum(data.response, low), np.minimum(upper, high), params)


def observed_terms(family: Family, data: Data, params: Params) -> Array:
    """The log-likelihood of each response, however it was seen. `params` broadcast against the rows."""
    if data.complete or (exact := data.exact).all():
        values = family.logpdf(data.response, **params)
    elif exact.any():
        values = np.where(exact, family.logpdf(data.response, **params), _inexact(family, data, params))
    else:
        values = _inexact(family, data, params)
    if data.window is None:
        return values
    # The ends take the type of the data, which may be high precision.
    zero = np.zeros_like(data.response[..., :1])
    return values - _log_mass(family, zero + data.window[0], zero + data.window[1], params)
