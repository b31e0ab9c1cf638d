"""The fitted distribution of a response, read off the likelihood of a model that takes censored values."""

from dataclasses import replace

import numpy as np

from mlecheck.core.data import Data
from mlecheck.goodness.picture import Estimate
from mlecheck.numerics.types import Array


def has_tails(fit: Estimate) -> bool:
    return "censored" in fit.model.keywords and fit.model.structure.independent and not fit.model.support.discrete


def limits(fit: Estimate) -> tuple[float, float]:
    """The ends of what could have been seen."""
    low, high = fit.data.window or (-np.inf, np.inf)
    return max(low, fit.model.support.low), min(high, fit.model.support.high)


def log_survival(fit: Estimate, times: Array, rows: Data | None = None) -> Array:
    """log P(response > time), inside any window. In a regression, each time goes with one of `rows`."""
    model, (low, high) = fit.model, limits(fit)
    data = Data(times, window=fit.data.window) if rows is None else replace(rows, y=times)
    data = replace(data, censored=np.ones(len(times), bool), upper=None, entry=None, weights=None)
    return np.where(times <= low, 0.0, np.where(times >= high, -np.inf, model.terms(data, fit.params).clip(max=0)))


def quantile(fit: Estimate, levels: Array) -> Array:
    """A family's quantiles, by bisection in asinh(x), which reaches any magnitude."""
    low, high = (np.full(len(levels), np.arcsinh(np.clip(end, -1e150, 1e150))) for end in limits(fit))
    for _ in range(90):
        middle = (low + high) / 2
        beyond = log_survival(fit, np.sinh(middle)) < np.log1p(-levels)
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return np.sinh(high)


def interval_ends(data: Data) -> Array:
    """The upper end of each response, which is infinite if it is censored."""
    upper = data.response if data.upper is None else data.upper
    return upper if data.censored is None else np.where(data.censored, np.inf, upper)


def only_right_censored(data: Data) -> bool:
    upper = interval_ends(data)
    return bool(((upper == data.response) | (upper == np.inf)).all())
