"""statsmodels' models whose rows are not independent terms: Cox's, the linear mixed model and ARIMA."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import Reading, refuse, require_options
from ._params import packed

ARIMA_OPTIONS = (
    "order", "seasonal_order", "trend", "trend_offset", "enforce_stationarity", "enforce_invertibility",
    "concentrate_scale",
)  # fmt: skip


def cox(result: Any) -> Reading:
    model = result.model
    if model.strata is not None and len(set(model.strata.tolist())) > 1:
        refuse(model, "strata")
    # Here a row is at risk at the very time that it enters, and in our model only after it.
    entry = None if model.entry is None else np.nextafter(model.entry.astype(float), 0)
    name, params = "cox" if model.ties == "efron" else "cox(breslow)", {"coef": np.asarray(result.params)}
    reading = packed(result, name, params, lambda point: point["coef"], censored=model.status == 0, entry=entry)
    reading.rule = "maxiter or the optimiser's tolerance: a PHReg result does not record which"
    return reading


def mixed_estimate(result: Any) -> dict:
    return {"coef": np.asarray(result.fe_params), "group_cov": np.asarray(result.cov_re), "sd": result.scale**0.5}


def mixed(result: Any) -> Reading:
    model = result.model
    if not hasattr(result, "freepat"):
        refuse(model, "fit_regularized")
    options = {"free": result.freepat, "fe_pen": model.fe_pen, "cov_pen": result.cov_pen}
    require_options(model, options, (), {})
    if model.k_vc:
        refuse(model, "variance components, as exog_vc or vc_formula gives")

    def vector(point: dict) -> Any:
        return np.append(point["coef"], point["group_cov"][np.tril_indices(model.k_re)] / point["sd"] ** 2)

    def start(point: dict) -> dict:
        """A vector would be read as a Cholesky factor, which `params` is not."""
        relative = point["group_cov"] / point["sd"] ** 2
        return {"start_params": type(result.params_object).from_components(point["coef"], relative)}

    groups = np.empty(len(model.endog))
    for number, rows in enumerate(model.row_indices.values()):
        groups[rows] = number
    name = "linear_mixed(reml)" if result.reml else "linear_mixed"
    reading = packed(result, name, mixed_estimate(result), vector, groups=groups, z=model.exog_re)
    reading.start, reading.rule = start, "the gtol of its optimiser"
    if model.reml != result.reml:  # The model was fitted again, and `llf` may follow its latest criterion.
        reading.loglik = None
    return reading


def arma_estimate(result: Any) -> dict:
    """For a model with at most one trend term, and no other regressor."""
    model, values = result.model, np.asarray(result.params)
    _, ar, ma, _ = np.split(values, np.cumsum([model.k_trend, model.k_ar, model.k_ma]))
    variance = result.scale if model.concentrate_scale else values[-1]
    lags = {name: part for name, part in (("ar", ar), ("ma", ma)) if len(part)}
    return {"mean": values[0] if model.k_trend else 0.0, **lags, "sd": np.sqrt(variance)}


def arima(result: Any) -> Reading:
    model = result.model
    p, differences, q = model.order
    options = {
        "exog": model._input_exog_names or None,
        "seasonal_order": model.seasonal_order if any(model.seasonal_order[:3]) else None,
        "enforce_stationarity": model.enforce_stationarity,  # Without it, the first values are left out of ℓ.
        "fix_params or fit_constrained": result.fixed_params or None,
        "an order that lists its lags": None if np.isscalar(p) and np.isscalar(q) else model.order,
        "missing values": model.endog if np.isnan(model.endog).any() else None,
    }
    require_options(model, options, (), {"enforce_stationarity": True})
    if (differences > 1 and model.k_trend) or list(model._spec_arima.trend_terms) not in ([], [differences]):
        refuse(model, f"trend={model.trend!r}")

    def vector(point: dict) -> Any:
        mean, variance = [point["mean"]] if model.k_trend else [], [] if model.concentrate_scale else [point["sd"] ** 2]
        return np.hstack([mean, point.get("ar", []), point.get("ma", []), variance])

    def start(point: dict) -> dict:
        """It refuses a start with a root on the unit circle, so the roots of ma are moved just outside."""
        return {"start_params": vector({**point, "ma": point.get("ma", []) * (1 - 1e-7) ** np.arange(1, q + 1)})}

    series = np.diff(model.endog[:, 0], differences)
    reading = packed(result, f"arma({p},{q})", arma_estimate(result), vector, x=series, y=None)
    reading.start, reading.fixed = start, {} if model.k_trend else {"mean": 0.0}
    if differences:
        reading.notes.append(f"It was judged by the exact likelihood of the differences of order {differences}.")
        reading.approximation = (
            "its likelihood is not the exact one: it gives the first level a variance of 10⁶, which is too small for "
            "this series. Fit the differences, or rescale.",
            lambda point: model.clone(model.endog).loglike(vector(point)),  # On a copy, since it changes the model.
        )
    if not hasattr(result, "mle_retvals"):
        reading.stopped = "these parameters come from another `method` than 'statespace', which maximises ℓ."
    return reading
