"""statsmodels: the result of a model's `fit`, which holds its data."""

from __future__ import annotations

from typing import Any

from ....reply import Unusable
from .. import Reading, class_name, refuse, require_options
from . import dependent, regressions

# For each class: how it is read, and the arguments of its constructor that this accounts for.
_CLASSES = {
    "OLS": (regressions.least_squares, ()),
    "WLS": (regressions.least_squares, ("weights",)),
    "GLM": (regressions.glm, ("offset", "exposure", "freq_weights", "var_weights", "family", "n_trials")),
    "Logit": (regressions.one_predictor, ("offset",)),
    "Probit": (regressions.one_predictor, ("offset",)),
    "Poisson": (regressions.one_predictor, ("offset", "exposure")),
    "NegativeBinomial": (regressions.negative_binomial, ("offset", "exposure", "loglike_method")),
    "NegativeBinomialP": (regressions.negative_binomial, ("offset", "exposure", "p")),
    "ZeroInflatedPoisson": (regressions.zero_inflated, ("offset", "exposure", "exog_infl", "inflation")),
    "BetaModel": (regressions.beta, ("exog_precision", "link", "link_precision")),
    "MNLogit": (regressions.multinomial, ()),
    "OrderedModel": (regressions.ordered, ("offset", "distr")),
    "PHReg": (dependent.cox, ("status", "entry", "strata", "offset", "ties")),
    "MixedLM": (dependent.mixed, ("groups", "exog_re", "exog_vc", "use_sqrt")),
    "ARIMA": (dependent.arima, dependent.ARIMA_OPTIONS),
    "SARIMAX": (dependent.arima, dependent.SARIMAX_OPTIONS),
    "AutoReg": (dependent.autoregression, ()),
}
_ABOUT_THE_INPUT = ("missing", "missing_idx", "hasconst", "formula", "design_info", "model_spec")
_TOLERANCES = ("tol", "gtol", "pgtol", "xtol", "ftol", "factr")


def _search(result: Any, reading: Reading) -> None:
    """Add what the result says of its optimiser."""
    settings, outcome = getattr(result, "mle_settings", None) or {}, getattr(result, "mle_retvals", None) or {}
    if settings:
        tolerances = [f"{name}={settings[name]:g}" for name in _TOLERANCES if settings.get(name)]
        reading.rule = ", ".join([f"that of method={settings['optimizer']!r}", *tolerances])
    if not outcome.get("converged", getattr(result, "converged", True)):
        limit = f", with maxiter={settings['maxiter']}" if "maxiter" in settings else ""
        reading.stopped = f"its optimiser stopped without converging{limit}."


def read(result: Any) -> Reading:
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise Unusable(f"this {type(result).__name__} is not the result of a fit. Pass what its fit() returns")
    model, kind = result.model, type(getattr(result, "_results", result)).__name__
    reader, understood = _CLASSES[class_name(model, "statsmodels", _CLASSES)]
    if kind.startswith(("L1", "Regularized")) or hasattr(result, "regularized"):
        refuse(result, "fit_regularized", "Give its penalty yourself: verify(family, x, params, y, penalty=...)")
    if hasattr(result, "results_constrained"):
        refuse(result, "fit_constrained", "To hold parameters, use verify(family, x, params, y, fixed=...)")
    if model.endog is None:
        raise Unusable("this result has no data, since remove_data was called. Verify it before that")
    options = {name: getattr(model, name, None) for name in model._init_keys}
    require_options(model, options, (*understood, *_ABOUT_THE_INPUT), {"weights": 1})
    reading = reader(result)
    _search(result, reading)
    return reading
