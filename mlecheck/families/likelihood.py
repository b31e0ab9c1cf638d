"""The log-likelihood of weighted, censored and truncated data, from a family's density and tails."""

import math
from collections.abc import Iterable

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Array, Params

# Numbers in one pass: temporaries of this size stay in the cache.
_BLOCK = 1 << 15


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


def _inexact(family: Family, data: Sample, params: Params) -> Array:
    """The log of the chance of each censored value or interval."""
    if not data.two_sided:
        return family.logsf(data.x, **params)
    low, high = data.window or (-np.inf, np.inf)
    upper = data.x if data.upper is None else data.upper
    if data.censored is not None:
        upper = np.where(data.censored, np.inf, upper)
    return _log_mass(family, np.maximum(data.x, low), np.minimum(upper, high), params)


def _spread(value: Array, ndim: int) -> Array:
    """A batch of values with a unit axis for the observations. A single value broadcasts as it is."""
    return value[(..., None) + (slice(None),) * ndim] if getattr(value, "ndim", 0) > ndim else value


def _batch_size(value: Array, ndim: int) -> int:
    shape = getattr(value, "shape", ())
    return math.prod(shape[: len(shape) - ndim])


def terms(family: Family, data: Sample, params: Params) -> Array:
    """Each observation's unweighted share of ℓ, along the last axis. Also runs in high precision."""
    params = {name: _spread(params[name], kind.ndim) for name, kind in family.parameters.items()}
    if data.complete or (exact := data.exact).all():
        values = family.log_densities(data, **params)
    elif exact.any():
        values = np.where(exact, family.log_densities(data, **params), _inexact(family, data, params))
    else:
        values = _inexact(family, data, params)
    if data.window is None:
        return values
    # The ends take the type of the data, which may be high precision.
    zero = np.zeros_like(data.x[..., :1])
    return values - _log_mass(family, zero + data.window[0], zero + data.window[1], params)


def _blocks(data: Sample, rows: int) -> Iterable[Sample]:
    return [data] if data.n <= 2 * rows else (data.take(slice(i, i + rows)) for i in range(0, data.n, rows))


def loglik(family: Family, data: Sample, params: Params) -> Array:
    """ℓ, broadcast over the batch axes of data and parameters; -∞ where it is undefined."""
    points = max(_batch_size(params[name], kind.ndim) for name, kind in family.parameters.items())
    rows = max(_BLOCK // (points * data.dim), 64)
    total = sum(block.total(terms(family, block, params)) for part in data.parts for block in _blocks(part, rows))
    return np.fmax(total, -np.inf)
