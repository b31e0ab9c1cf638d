"""statsmodels' models whose rows are not independent terms: Cox's, the linear mixed model and time series."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import Reading, refuse, require_options
from ._params import packed

ARIMA_OPTIONS = (
    "order", "seasonal_order", "trend", "trend_offset", "enforce_stationarity", "enforce_invertibility",
    "concentrate_scale",
)  # fmt: skip
SARIMAX_OPTIONS = (
    *ARIMA_OPTIONS, "hamilton_representation", "measurement_error", "mle_regression", "simple_differencing",
    "time_varying_regression",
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


def _has_intercept(model: Any) -> bool:
    """SARIMAX's constant is the intercept of the recursion, and ARIMA's is the mean."""
    return type(model).__name__ == "SARIMAX" and bool(model.k_trend)


def arma_estimate(result: Any) -> dict:
    """For a model with at most one trend term, and no other regressor."""
    model, values = result.model, np.asarray(result.params)
    _, ar, ma, _ = np.split(values, np.cumsum([model.k_trend, model.k_ar, model.k_ma]))
    variance = result.scale if model.concentrate_scale else values[-1]
    lags = {name: part for name, part in (("ar", ar), ("ma", ma)) if len(part)}
    constant = values[0] if model.k_trend else 0.0
    return {"mean": constant / (1 - ar.sum()) if _has_intercept(model) else constant, **lags, "sd": np.sqrt(variance)}


def _require_plain_arima(result: Any) -> None:
    model = result.model
    p, differences, q = model.order
    if type(model).__name__ == "ARIMA":  # Its trend is that of the series, and SARIMAX's that of the differences.
        exog, powers, constant_power = model._input_exog_names, model._spec_arima.trend_terms, differences
    else:
        exog, powers, constant_power = model.k_exog, model._spec.trend_terms, 0
    options = {
        "exog": exog or None,
        "measurement_error": model.measurement_error or None,
        "loglikelihood_burn": model._loglikelihood_burn,
        "seasonal_order": model.seasonal_order if any(model.seasonal_order[:3]) else None,
        "enforce_stationarity": model.enforce_stationarity,  # Without it, the first values are left out of ℓ.
        "fix_params or fit_constrained": result.fixed_params or None,
        "an order that lists its lags": None if np.isscalar(p) and np.isscalar(q) else model.order,
        "missing values": model.endog if np.isnan(model.endog).any() else None,
    }
    require_options(model, options, (), {"enforce_stationarity": True})
    if model.k_trend and (constant_power > 1 or list(powers) != [constant_power]):
        refuse(model, f"trend={model.trend!r}")


def arima(result: Any) -> Reading:
    """An ARIMA, or a SARIMAX with no seasons."""
    _require_plain_arima(result)
    model = result.model
    p, differences, q = model.order
    if model.simple_differencing:  # It keeps only the differences.
        differences = 0

    def vector(point: dict) -> Any:
        ar = point.get("ar", [])
        constant = point["mean"] * (1 - np.sum(ar)) if _has_intercept(model) else point["mean"]
        variance = [] if model.concentrate_scale else [point["sd"] ** 2]
        return np.hstack([[constant] if model.k_trend else [], ar, point.get("ma", []), variance])

    def start(point: dict) -> dict:
        """It refuses a start with a root on the unit circle, so the roots of ma are moved just outside."""
        return {"start_params": vector({**point, "ma": point.get("ma", []) * (1 - 1e-7) ** np.arange(1, q + 1)})}

    series = np.diff(model.endog[:, 0], differences)
    reading = packed(result, f"arma({p},{q})", arma_estimate(result), vector, x=series, y=None)
    reading.start, reading.fixed = start, {} if model.k_trend else {"mean": 0.0}
    if differences:
        reading.notes.append(f"It was judged by the exact likelihood of the differences of order {differences}.")
    if differences and model.use_exact_diffuse:
        reading.constant = -differences * np.log(2 * np.pi) / 2  # It counts this much for each unknown first level.
    elif differences:
        reading.approximation = (
            "its likelihood is not the exact one: it gives the first level a variance of 10⁶, which is too small for "
            "this series. Fit the differences, or rescale.",
            lambda point: model.clone(model.endog).loglike(vector(point)),  # On a copy, since it changes the model.
        )
    if not hasattr(result, "mle_retvals"):
        reading.stopped = (
            "these parameters were not fitted by maximising ℓ on this series. They come from another `method` than "
            "'statespace', or were carried over by `append`, `apply`, `filter` or `smooth`."
        )
    return reading


def autoregression(result: Any) -> Reading:
    """AutoReg is a linear regression on the lags and any other terms, conditional on the first values."""
    model = result.model
    if not len(result.params):
        refuse(model, "no terms at all", "Nothing was estimated")
    params = {"coef": np.asarray(result.params), "sd": np.sqrt(result.sigma2)}
    reading = packed(result, "linear", params, lambda point: point["coef"], x=model._x, y=model._y.ravel())
    reading.start = None
    reading.notes.append(f"Its likelihood is conditional on the first {model.hold_back} values, as its docs say.")
    return reading
