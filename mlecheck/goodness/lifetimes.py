"""Regressions on lifetimes that may be censored."""

from collections.abc import Callable, Iterator

import numpy as np

from mlecheck.core.data import Data
from mlecheck.goodness import empirical, tails
from mlecheck.goodness.picture import Estimate, Picture, against_diagonal, points
from mlecheck.numerics.types import Array

# The cumulative hazard of some rows, each at a time of its own.
type Hazard = Callable[[Array, Data], Array]

_MOST_AVERAGED = 300


def parametric_hazard(fit: Estimate) -> Hazard:
    return lambda times, rows: -tails.log_survival(fit, times, rows)


def proportional_hazard(fit: Estimate) -> Hazard:
    """Where only the order of the times counts, the baseline hazard is Breslow's estimate."""
    data = fit.data

    def predictor(rows: Data) -> Array:
        return rows.x @ fit.params["coef"] + (0.0 if rows.offset is None else rows.offset)

    centre, died = np.median(predictor(data)), tails.interval_ends(data) < np.inf
    times, places = np.unique(data.y[died], return_inverse=True)
    risks = empirical.at_risk(times, data.y, data.row_weights * np.exp(predictor(data) - centre), data.entry)
    baseline = np.append(0, (np.bincount(places, data.row_weights[died]) / risks).cumsum())
    return lambda at, rows: baseline[np.searchsorted(times, at, side="right")] * np.exp(predictor(rows) - centre)


def _risk_groups(fit: Estimate, hazard: Hazard, name: str) -> Picture:
    """The rows in thirds by their fitted risk: each third's Kaplan–Meier curve, and its mean fitted curve."""
    data, seen, fitted = fit.data, [], []
    risk = hazard(np.full(data.n, np.median(data.y[tails.interval_ends(data) < np.inf])), data)
    distinct, thirds = np.unique(risk, return_inverse=True)
    if len(distinct) > 3:
        thirds = np.searchsorted(np.quantile(risk, [1 / 3, 2 / 3]), risk)
    for third in np.unique(thirds):
        rows, weights = data.take(thirds == third), data.row_weights[thirds == third]
        start = min(rows.y.min(), 0.0) if rows.entry is None else rows.entry.min()
        values, mass = empirical.masses(rows.y, weights, tails.interval_ends(rows) == np.inf, rows.entry)
        seen.append(empirical.survival_steps(values, mass, start, rows.y.max()))
        some = slice(None, None, 1 + rows.n // _MOST_AVERAGED)
        grid, sample = np.linspace(start, rows.y.max(), 60), rows.take(some)
        hazards = np.array([hazard(np.full(sample.n, time), sample) for time in grid])
        fitted.append(points(grid, np.average(np.exp(hazards[0] - hazards), axis=1, weights=weights[some])))
    return Picture("risk_groups", name, seen, fitted)


def _since_entry(hazard: Hazard, times: Array, data: Data) -> Array:
    """The hazard that each row met while it was watched. At the time of its event this is a unit exponential."""
    return hazard(times, data) - (0.0 if data.entry is None else hazard(data.entry, data))


def probability_plot(fit: Estimate, hazard: Hazard, name: str) -> Picture:
    """Each interval as one of fitted probabilities. If the fit is good, these hold uniform values."""
    data = fit.data
    low, high = (-np.expm1(-_since_entry(hazard, end, data)) for end in (data.response, tails.interval_ends(data)))
    return against_diagonal("probabilities", name, *empirical.turnbull(low, np.maximum(low, high), data.row_weights))


def lifetime_pictures(fit: Estimate, hazard: Hazard, name: str) -> Iterator[Picture]:
    data, censored = fit.data, tails.interval_ends(fit.data) == np.inf
    if not tails.only_right_censored(data):
        yield probability_plot(fit, hazard, name)
    elif not censored.all():
        yield _risk_groups(fit, hazard, name)
        values, mass = empirical.masses(_since_entry(hazard, data.y, data), data.weights, censored)
        yield empirical.quantile_plot("cox_snell", name, values, mass, lambda levels: -np.log1p(-levels))
