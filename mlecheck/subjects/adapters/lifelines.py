"""lifelines: its parametric fitters of one variable, its accelerated failure time models, and Cox's model."""

from functools import partial
from typing import Any

import lifelines
import numpy as np
import pandas as pd

from .readers.lifelines import ACCELERATED, UNIVARIATE, estimate

KNOWN = [{"check": "answers", "regime": "window", "reason": "lifelines has late entry, but no truncation from above"}]
CALLS = {family: f"lifelines.{name}" for name, (family, *_) in (UNIVARIATE | ACCELERATED).items()}
CALLS["cox"] = "lifelines.CoxPHFitter"


def _fit(
    fitter: Any,
    x: Any,
    weights: Any = None,
    censored: Any = None,
    upper: Any = None,
    window: Any = None,
    entry: Any = None,
) -> dict:
    low, high = window or (0, np.inf)
    if high < np.inf:
        raise ValueError("lifelines takes no upper end of a window")
    if low > 0:
        entry = np.maximum(low, np.zeros(len(x)) if entry is None else entry)
    if upper is None:
        model = fitter().fit(x, None if censored is None else ~censored, entry=entry, weights=weights)
    else:
        model = fitter().fit_interval_censoring(x, upper, entry=entry, weights=weights)
    _, names = UNIVARIATE[fitter.__name__]
    stderr = {ours: np.sqrt(model.variance_matrix_.loc[theirs, theirs]) for ours, theirs in names.items()}
    return estimate(model) | {"stderr": stderr, "loglik": model.log_likelihood_}


def _regression(fitter: Any, x: Any, y: Any, weights: Any, censored: Any, entry: Any) -> dict:
    table = pd.DataFrame({f"x{index:03}": column for index, column in enumerate(x.T)}).assign(time=y)
    given = {"event_col": None if censored is None else ~censored, "weights_col": weights, "entry_col": entry}
    given = {name: column for name, column in given.items() if column is not None}
    table = table.assign(**given)
    if weights is not None:  # They must be positive.
        table = table[weights > 0]
    model = fitter().fit(table, "time", **{name: name for name in given})
    return estimate(model) | {"loglik": model.log_likelihood_}


def _accelerated(fitter: Any, x: Any, y: Any, weights: Any = None, censored: Any = None, entry: Any = None) -> dict:
    """lifelines adds the intercept itself, and puts it last."""
    found = _regression(fitter, x[:, 1:], y, weights, censored, entry)
    return found | {"coef": np.roll(found["coef"], 1)}


def cox(x: Any, y: Any, weights: Any = None, censored: Any = None, entry: Any = None) -> dict:
    return _regression(lifelines.CoxPHFitter, x, y, weights, censored, entry)


exponential = partial(_fit, lifelines.ExponentialFitter)
log_logistic = partial(_fit, lifelines.LogLogisticFitter)
lognormal = partial(_fit, lifelines.LogNormalFitter)
weibull = partial(_fit, lifelines.WeibullFitter)
log_logistic_regression = partial(_accelerated, lifelines.LogLogisticAFTFitter)
lognormal_regression = partial(_accelerated, lifelines.LogNormalAFTFitter)
weibull_regression = partial(_accelerated, lifelines.WeibullAFTFitter)
