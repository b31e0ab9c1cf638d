"""The log-likelihood of weighted, censored and truncated data, from a family's density and tails."""

import math

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Array, Params

# Numbers in one pass: temporaries of this size stay in the cache.
_BLOCK = 1 << 15


def _log_mass(family: Family, low: Array, high: Array, params: Params) -> Array:
    """log P(low < X ≤ high), from whichever tail keeps its digits."""

    def tails(x: Array) -> tuple[Array, Array]:
        below, above = x <= family.support.low, x >= family.support.high
        cdf = np.where(below, -np.inf, np.where(above, 0.0, family.logcdf(x, **params)))
        return cdf, np.where(below, 0.0, np.where(above, -np.inf, family.logsf(x, **params)))

    (cdf_low, sf_low), (cdf_high, sf_high) = tails(low), tails(high)
    left = cdf_high < sf_low
    larger: Array = np.where(left, cdf_high, sf_low)
    smaller = np.where(left, cdf_low, sf_high)
    return larger + np.log(-np.expm1(smaller - larger))


def _spread(value: Array, ndim: int) -> Array:
    """A batch of values with a unit axis for the observations. A single value broadcasts as it is."""
    return value[(..., None) + (slice(None),) * ndim] if getattr(value, "ndim", 0) > ndim else value


def _batch_size(value: Array, ndim: int) -> int:
    shape = getattr(value, "shape", ())
    return math.prod(shape[: len(shape) - ndim])


def terms(family: Family, data: Sample, params: Params) -> Array:
    """Each observation's unweighted share of ℓ, along the last axis. Also runs in high precision."""
    params = {name: _spread(params[name], kind.ndim) for name, kind in family.parameters.items()}
    values = family.log_densities(data, **params)
    if data.complete:
        return values
    if data.upper is None and data.window is None:
        return np.where(data.censored, family.logsf(data.x, **params), values)
    low, high = data.window or (-np.inf, np.inf)
    upper = data.x if data.upper is None else data.upper
    if data.censored is not None:
        upper = np.where(data.censored, np.inf, upper)
    exact = upper == data.x
    if not exact.all():
        inside = _log_mass(family, np.maximum(data.x, low), np.minimum(upper, high), params)
        values = np.where(exact, values, inside)
    if data.window is None:
        return values
    # The ends take the type of the data, which may be high precision.
    zero = np.zeros_like(data.x[..., :1])
    return values - _log_mass(family, zero + low, zero + high, params)


def loglik(family: Family, data: Sample, params: Params) -> Array:
    """ℓ, broadcast over the batch axes of data and parameters; -∞ where it is undefined."""
    points = max(_batch_size(params[name], kind.ndim) for name, kind in family.parameters.items())
    rows = max(_BLOCK // (points * data.dim), 64)
    blocks = [data] if data.n <= 2 * rows else (data.take(slice(i, i + rows)) for i in range(0, data.n, rows))
    total = sum(block.total(terms(family, block, params)) for block in blocks)
    return np.fmax(total, -np.inf)
