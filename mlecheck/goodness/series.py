"""A time series against its fit."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from mlecheck.goodness import empirical
from mlecheck.goodness.picture import Estimate, Picture, Points, points
from mlecheck.numerics.types import Array

_MOST_POINTS = 600
_SIMULATED = 50_000


def trace(x: Array) -> Points:
    """The least and the greatest value of each short run, which is all that a line would show."""
    runs = np.array_split(np.arange(len(x)), min(len(x), _MOST_POINTS // 2))
    kept = np.unique([[run[x[run].argmin()], run[x[run].argmax()]] for run in runs])
    return points(kept + 1, x[kept])


def _autocorrelation(x: Array, lags: Array) -> Array:
    x = x - x.mean()
    return np.array([x[lag:] @ x[:-lag] for lag in lags]) / (x @ x)


def series_pictures(fit: Estimate, name: str) -> Iterator[Picture]:
    x = fit.data.response
    yield Picture("series", name, [trace(x)], [])
    residuals = fit.model.residuals(fit.data, fit.params)
    lags = np.arange(1, min(int(10 * np.log10(len(x))), len(x) // 2) + 1)
    if residuals is None:  # The series is then set against a long one from the fit.
        draws = fit.model.simulate(np.random.default_rng(0), (_SIMULATED,), fit.params).response
        expected = [points(lags, _autocorrelation(draws, lags))]
        yield Picture("autocorrelation", name, [points(lags, _autocorrelation(x, lags))], expected)
        yield empirical.quantile_plot("quantiles", name, *empirical.masses(x), empirical.quantiles_of(draws))
        return
    # Bartlett's 95% limits for independent values.
    limits = [points(lags, np.full(len(lags), side * 1.96 / np.sqrt(len(residuals)))) for side in (-1, 1)]
    for what, values in (("residuals", residuals), ("squared residuals", residuals**2)):
        yield Picture("residual_autocorrelation", what, [points(lags, _autocorrelation(values, lags))], limits)
    yield empirical.quantile_plot("residuals", name, *empirical.masses(residuals), special.ndtri)
