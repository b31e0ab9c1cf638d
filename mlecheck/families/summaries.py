"""Sufficient statistics of scalar data, in few passes and exact at any units or offset."""

from math import inf

import numpy as np

from mlecheck.families.sample import Sample
from mlecheck.numerics.branch import choose, every
from mlecheck.numerics.types import Array

_SKETCH = 4096


def _powers(x: Array, origin: Array) -> tuple[Array, Array]:
    deviations = x - origin
    return deviations, deviations * deviations


def _scaled_square(x: Array, origin: Array, unit: Array) -> tuple[Array]:
    return (np.square((x - origin) / unit),)


def root_mean_square(data: Sample, origin: Array = 0.0) -> Array:
    """About `origin`, also where the squares overflow or underflow."""
    low, high = data.extremes
    unit = np.maximum(abs(high - origin), abs(low - origin)) + 5e-324
    return unit * np.sqrt(data.means(_scaled_square, origin, unit)[0])


def mean_and_sd(data: Sample) -> tuple[Array, Array]:
    # Measured from a data point, constant data has a spread of exactly 0 and an offset costs no digits.
    origin = data.x.T[0]
    shift, square = data.means(_powers, origin)
    mean, variance = origin + shift, square - shift * shift
    if every((variance > square / 64 + 1e-290) & (square < inf)):
        return mean, variance**0.5
    return mean, root_mean_square(data, mean)


def mean_log(data: Sample) -> Array:
    """Of positive values. On large data it takes logs of products, which saves nearly all of them."""
    if data.x.size > 2000 and data.weights is None:
        low, high = data.extremes
        factors = int(690 / max(np.max(abs(np.log([low, high]))), 690 / 32))
        if 1 < factors <= data.n:
            whole = data.n - data.n % factors
            values = data.x.T
            products = np.multiply.reduce(values[:whole].reshape(factors, -1, *values.shape[1:]))
            return (np.log(products).sum(axis=0) + np.log(values[whole:]).sum(axis=0)) / data.n
    return data.means(lambda x: (np.log(x),))[0]


def _log_gaps(x: Array, mean: Array) -> tuple[Array]:
    ratio = x / mean
    return (ratio - 1 - np.log(ratio),)


def log_gap(data: Sample, mean: Array) -> Array:
    """log(mean) less the mean of log x. It is 0 only for constant data."""
    gap = np.log(mean) - mean_log(data)
    clear = gap > 1e-4
    if every(clear):
        return gap
    low, high = data.extremes
    return choose(clear, gap, data.means(_log_gaps, mean)[0] * (low < high))


def sketch(data: Sample) -> Sample:
    """Evenly spaced observations, few enough for a start to cost little."""
    if data.n < 4 * _SKETCH:
        return data
    return data.take(np.arange(0, data.n, data.n // _SKETCH | 1))


def order_statistics(data: Sample, *levels: float) -> list[Array]:
    """Rough quantiles for a start. They ignore weights and censoring."""
    ordered = np.sort(sketch(data).x).T
    return [ordered[int(level * len(ordered))] for level in levels]


def middle_and_spread(data: Sample) -> tuple[Array, Array]:
    """A rough median and half the interquartile range, or where ties make that 0, a share of the range."""
    first, middle, third = order_statistics(data, 0.25, 0.5, 0.75)
    if every(third > first):
        return middle, (third - first) / 2
    low, high = data.extremes
    return middle, choose(third > first, (third - first) / 2, (high - low) / 4)


def densest(data: Sample, share: float) -> tuple[Array, Array]:
    """The middle and the width of the shortest stretch that holds this share of the values, ties apart."""
    ordered = np.sort(sketch(data).x)
    reach = min(int(share * ordered.shape[-1]) or 1, ordered.shape[-1] - 1)
    widths = ordered[..., reach:] - ordered[..., : ordered.shape[-1] - reach]
    first = np.where(widths > 0, widths, inf).argmin(axis=-1)[..., None]
    low, width = (np.take_along_axis(values, first, -1).T[0] for values in (ordered, widths))
    return low + width / 2, width


def median(data: Sample) -> Array:
    """The weighted median: the middle of the interval, where there is one."""
    if data.weights is None:
        half, odd = divmod(data.n, 2)
        parted = np.partition(data.x, half).T
        return parted[half] if odd else parted[half] / 2 + np.maximum.reduce(parted[:half]) / 2
    order = data.x.argsort()
    values, weights = (np.take_along_axis(column, order, -1) for column in (data.x, data.weights))
    below = weights.cumsum(axis=-1)
    middle = below[..., -1:] / 2
    places = np.stack([(below < middle).sum(axis=-1), (below <= middle).sum(axis=-1)], axis=-1)
    return np.take_along_axis(values, places, -1).mean(axis=-1)


def least_exact(data: Sample) -> Array:
    """The least value that is not censored, or NaN."""
    if data.censored is None:
        return data.extremes[0]
    return np.fmin.reduce(np.where(data.censored, np.nan, data.x), axis=-1)


def tallied(data: Sample) -> Sample:
    """One set of counts as its distinct values with weights, where that shortens it."""
    if data.x.ndim > 1 or data.extremes[1] > data.n:
        return data
    tallies = np.bincount(data.x.astype(np.intp), data.weights)
    seen = np.flatnonzero(tallies)
    return Sample(seen.astype(float), weights=tallies[seen].astype(float))
