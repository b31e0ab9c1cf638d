"""Sufficient statistics of scalar data, in few passes and exact at any units or offset."""

from math import inf

import numpy as np

from mlecheck.core.data import Data
from mlecheck.numerics.branch import choose, every
from mlecheck.numerics.types import Array, Number

_SUBSAMPLE = 4096
_TINY = 1e-290  # Squares above this have not lost digits to underflow.


def _mean_square(data: Data) -> Array:
    x = data.x
    if data.weights is not None:
        return data.means(lambda x: (x * x,))[0]
    return (x.dot(x) if x.ndim == 1 else np.vecdot(x, x)) / x.shape[-1]


def _powers(x: Array, origin: Array) -> tuple[Array, Array]:
    deviations = x - origin
    return deviations, deviations * deviations


def root_mean_square(data: Data, origin: Number | None = None) -> Array:
    """The root mean square about `origin` or 0, also where the squares overflow or underflow."""
    square = _mean_square(data) if origin is None else data.means(_powers, origin)[1]
    if every((square > _TINY) & (square < inf)):
        return square**0.5
    origin = 0.0 if origin is None else origin
    unit = np.maximum(abs(data.greatest - origin), abs(data.least - origin)) + 5e-324
    return unit * data.means(lambda x: (np.square((x - origin) / unit),))[0] ** 0.5


def _keeps_digits(variance: Array, square: Array) -> bool:
    """Whether a variance taken as a mean square less a squared mean has lost at most three digits."""
    return every(variance > square / 1000 + _TINY)


def mean_and_sd(data: Data) -> tuple[Array, Array]:
    mean, square = data.sum / data.count, _mean_square(data)
    if _keeps_digits(variance := square - mean * mean, square):
        return mean, variance**0.5
    # Measured from a data point, constant data has a spread of exactly 0 and an offset costs no digits.
    origin = data.x.T[0]
    shift, square = data.means(_powers, origin)
    squared_shift = shift * shift
    mean, variance = origin + shift, square - squared_shift
    return mean, variance**0.5 if _keeps_digits(variance, square) else root_mean_square(data, mean)


def mean_log(data: Data) -> Array:
    """The mean of log x. On large data it takes logs of products, which saves nearly all of the logs."""
    if data.x.size > 2000 and data.weights is None:
        low, high = data.least, data.greatest
        factors = int(690 / max(np.max(abs(np.log([low, high]))), 690 / 32))
        if 1 < factors <= data.n:
            whole = data.n - data.n % factors
            values = data.x.T
            products = np.multiply.reduce(values[:whole].reshape(factors, -1, *values.shape[1:]))
            return (np.log(products).sum(axis=0) + np.log(values[whole:]).sum(axis=0)) / data.n
    return data.mean(np.log(data.x))


def _log_ratio_terms(x: Array, mean: Array) -> tuple[Array]:
    ratio = x / mean
    return (ratio - 1 - np.log(ratio),)


def log_mean_ratio(data: Data, mean: Array) -> Array:
    """log(mean) less the mean of log x. It is 0 only for constant data."""
    gap = np.log(mean) - mean_log(data)
    clear = gap > 1e-4
    if every(clear):
        return gap
    low, high = data.least, data.greatest
    return choose(clear, gap, choose(low < high, data.means(_log_ratio_terms, mean)[0], np.float64(0)))


def subsample(data: Data) -> Data:
    """Evenly spaced observations, few enough that a starting value costs little to compute."""
    if data.n < 4 * _SUBSAMPLE:
        return data
    return data.take(np.arange(0, data.n, data.n // _SUBSAMPLE | 1))


def order_statistics(data: Data, *levels: float) -> list[Array]:
    """Rough quantiles for a starting value. They ignore weights and censoring."""
    ordered = np.sort(subsample(data).x).T
    return [ordered[int(level * len(ordered))] for level in levels]


def rough_median_and_spread(data: Data) -> tuple[Array, Array]:
    """A rough median and half the interquartile range, or where ties make that 0, a share of the range."""
    first, middle, third = order_statistics(data, 0.25, 0.5, 0.75)
    if every(third > first):
        return middle, (third - first) / 2
    low, high = data.least, data.greatest
    return middle, choose(third > first, (third - first) / 2, (high - low) / 4)


def shortest_interval(data: Data, share: float) -> tuple[Array, Array]:
    """The middle and the width of the shortest interval of positive width that holds this share of the values."""
    ordered = np.sort(subsample(data).x)
    reach = min(int(share * ordered.shape[-1]) or 1, ordered.shape[-1] - 1)
    widths = ordered[..., reach:] - ordered[..., : ordered.shape[-1] - reach]
    first = np.where(widths > 0, widths, inf).argmin(axis=-1)[..., None]
    low, width = (np.take_along_axis(values, first, -1).T[0] for values in (ordered, widths))
    return low + width / 2, width


def median(data: Data) -> Array:
    """The weighted median. Where a whole interval of values qualifies, it is the middle of that interval."""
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


def not_degenerate(data: Data, centre: Number, scale: Array, tail_index: Array) -> Array:
    """False where a density with tails like x^-(1 + tail_index) has closed in on a single value.

    If that value holds enough of the data, ℓ grows without bound as the scale shrinks further.
    """
    x = data.x
    near = data.exact & (abs(x - np.asarray(centre)[..., None]) <= np.asarray(scale)[..., None])
    single = np.where(near, x, inf).min(axis=-1) == np.where(near, x, -inf).max(axis=-1)
    share = data.mean(near)
    return ~(single & (tail_index * (1 - share) <= share))


def least_exact(data: Data) -> Array:
    """The least value that is not censored, or NaN."""
    if data.censored is None:
        return data.least
    return np.fmin.reduce(np.where(data.censored, np.nan, data.x), axis=-1)


def frequencies(data: Data) -> Data:
    """One data set of counts as a frequency table, where that shortens it."""
    if data.x.ndim > 1 or data.greatest > data.n:
        return data
    counts = np.bincount(data.x.astype(np.intp), data.weights)
    seen = np.flatnonzero(counts)
    return Data(seen.astype(float), weights=counts[seen].astype(float))


def typical_spread(values: Array) -> float:
    """The median absolute deviation of the finite values, or where that is 0, some other length that is not."""
    x = values[np.isfinite(values)]
    if not x.size:
        return 1.0
    deviations = np.abs(x - median(Data(x)))
    return float(median(Data(deviations)) or deviations.mean() or np.abs(x).max() or 1.0)
