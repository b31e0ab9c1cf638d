"""statsmodels' regressions of independent rows."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import gammaln, xlogy

from .. import Reading, poisson_log_factor, refuse, require_options, with_whole_responses
from ._params import offset_of, packed

_ONE_PREDICTOR = {"Logit": "logit", "Probit": "probit", "Poisson": "poisson_regression"}
# By the names of the family's class and the link's.
_GLMS = {
    ("Gaussian", "identity"): "linear",
    ("Binomial", "logit"): "logit",
    ("Binomial", "probit"): "probit",
    ("Binomial", "cloglog"): "regression(bernoulli,p,cloglog)",
    ("Poisson", "log"): "poisson_regression",
    ("NegativeBinomial", "log"): "negative_binomial_regression",
    ("Gamma", "log"): "gamma_regression",
    ("InverseGaussian", "log"): "regression(inverse_gaussian,mean,log)",
}


def estimate(result: Any) -> dict:
    """A GLM's scale is left out."""
    name, values = type(result.model).__name__, np.asarray(result.params)
    if name in ("NegativeBinomial", "NegativeBinomialP"):
        return {"coef": values[:-1], "size": 1 / values[-1]}
    if name == "BetaModel":
        return {"coef": values[:-1], "precision": result.model.link_precision.inverse(values[-1])}
    if name == "ZeroInflatedPoisson":
        return {"coef": values[result.model.k_inflate :], "zero_coef": values[: result.model.k_inflate]}
    if name == "OrderedModel":
        return {"coef": values[: result.model.k_vars], "cuts": result.model.transform_threshold_params(values)[1:-1]}
    return {"coef": values}


def _coef(point: dict) -> Any:
    return point["coef"]


def _link(link: Any) -> str:
    """The name of one of statsmodels' own links."""
    return type(link).__name__.lower() if type(link).__module__.startswith("statsmodels.") else repr(link)


def _normal_errors(result: Any, precisions: Any, repeats: Any = None) -> Reading:
    """Rows of unequal variance become rows of equal variance, when each is multiplied by the root of its precision."""
    model, coef = result.model, np.asarray(result.params)
    kept = precisions > 0
    roots, offset = np.sqrt(precisions[kept]), offset_of(model)
    x, y = model.exog[kept] * roots[:, None], (model.endog - (0 if offset is None else offset))[kept] * roots
    repeats = None if repeats is None else repeats[kept]
    params = {"coef": coef, "sd": np.average((y - x @ coef) ** 2, weights=repeats) ** 0.5}
    reading = packed(result, "linear", params, _coef, x=x, y=y, offset=None, weights=repeats)
    reading.constant = np.sum(np.log(roots) * (1 if repeats is None else repeats))
    reading.notes.append("Its `scale` divides by N − p, as its docs say, so the variance was profiled out.")
    return reading


def least_squares(result: Any) -> Reading:
    if result.model.endog.ndim > 1:
        refuse(result.model, "several responses", "Fit and verify one at a time")
    reading = _normal_errors(result, np.broadcast_to(result.model.weights, len(result.model.endog)))
    reading.start = None
    if result.cov_type == "fixed scale":  # Its llf is then taken at that scale.
        reading.loglik = None
    return reading


def _binomial(result: Any, name: str) -> Reading:
    """A share of successes is a row of successes and a row of failures, each with its weight."""
    model = result.model
    shares, trials = model.endog, model.iweights * model.n_trials
    weights = trials if (trials != 1).any() else None
    reading = with_whole_responses(packed(result, name, {"coef": np.asarray(result.params)}, _coef, weights=weights))
    # The binomial coefficients, as the difference between the two likelihoods of a perfect fit.
    perfect = model.family.loglike(shares, shares, model.var_weights, model.freq_weights)
    reading.constant = perfect - trials @ (xlogy(shares, shares) + xlogy(1 - shares, 1 - shares))
    return reading


def glm(result: Any) -> Reading:
    model, params = result.model, {"coef": np.asarray(result.params)}
    family, link = type(model.family).__name__, _link(model.family.link)
    if (family, link) not in _GLMS or not type(model.family).__module__.startswith("statsmodels."):
        refuse(model, f"family={family} with link={type(model.family.link).__name__}")
    name, weights = _GLMS[family, link], model.iweights if (model.iweights != 1).any() else None
    if family == "Gaussian":
        return _normal_errors(result, model.var_weights, model.freq_weights)
    reading = _binomial(result, name) if family == "Binomial" else packed(result, name, params, _coef, weights=weights)
    if family in ("Gamma", "InverseGaussian"):
        require_options(model, {"var_weights": model.var_weights}, (), {"var_weights": 1})
        params["shape"], reading.profiled = 1 / result.scale, ("shape",)
        reading.notes.append("Its `scale` is not a maximum-likelihood estimate, as its docs say: it was profiled out.")
    elif result.scale != 1:
        reading.loglik = result.llf_scaled(1.0)
        reading.notes.append("Its `scale` changes only the standard errors, so it was judged at a scale of 1.")
    if family == "NegativeBinomial":
        size = 1 / model.family.alpha
        reading.fixed = {"size": size}
        reading.notes.append(f"alpha was held at {model.family.alpha:g}, since a GLM does not estimate it.")
        return with_whole_responses(reading, lambda y: gammaln(y + size) + poisson_log_factor(y))
    return with_whole_responses(reading, poisson_log_factor) if family == "Poisson" else reading


def one_predictor(result: Any) -> Reading:
    name = type(result.model).__name__
    reading = packed(result, _ONE_PREDICTOR[name], estimate(result), _coef)
    if name == "Poisson":
        return with_whole_responses(reading, poisson_log_factor)
    if not np.isin(result.model.endog, [0, 1]).all():
        reading.loglik = None  # Its formula for ℓ holds only for 0 and 1, although its score is right for shares.
    return with_whole_responses(reading)


def multinomial(result: Any) -> Reading:
    return packed(result, "multinomial_logit", estimate(result), _coef)


def negative_binomial(result: Any) -> Reading:
    model, params = result.model, estimate(result)
    options = {"loglike_method": getattr(model, "loglike_method", None), "p": getattr(model, "parameterization", None)}
    require_options(model, options, (), {"loglike_method": "nb2", "p": 2})
    reading = packed(result, "negative_binomial_regression", params, lambda at: np.append(at["coef"], 1 / at["size"]))
    reading.start = lambda at: {"start_params": np.append(at["coef"], max(1 / at["size"], 1e-8))}  # It takes the log.
    if params["size"] * len(model.endog) > 1e11:  # Its own sum of log-gammas has then lost the digits that matter.
        reading.loglik = None
    return reading


def beta(result: Any) -> Reading:
    model = result.model
    options = {"link": _link(model.link), "exog_precision": model.exog_precision}
    require_options(model, options, (), {"link": "logit", "exog_precision": 1})

    def vector(point: dict) -> Any:
        return np.append(point["coef"], model.link_precision(point["precision"]))

    return packed(result, "beta_regression", estimate(result), vector)


def ordered(result: Any) -> Reading:
    model = result.model
    if not model.k_vars:
        refuse(model, "exog=None", 'With no covariates, use verify("categorical", x, params)')
    law = getattr(model.distr, "name", "a distribution of your own")
    if law not in ("norm", "logistic") or not type(model.distr).__module__.startswith("scipy."):
        refuse(model, f"distr={law}")

    def vector(point: dict) -> Any:
        return np.hstack([point["coef"], point["cuts"][0], np.log(np.diff(point["cuts"]))])

    return packed(result, "ordered_probit" if law == "norm" else "ordered_logit", estimate(result), vector)


def zero_inflated(result: Any) -> Reading:
    """Our model has one design for both parts. It gets the columns of both, and each part holds the other's at 0."""
    model = result.model
    require_options(model, {"inflation": model.inflation}, (), {"inflation": "logit"})
    columns: list[Any] = []

    def place(column: Any) -> int:
        if not any(np.array_equal(column, other) for other in columns):
            columns.append(column)
        return next(index for index, other in enumerate(columns) if np.array_equal(column, other))

    zero_design = np.reshape(model.exog_infl, (len(model.endog), -1))
    places = {"zero_coef": list(map(place, zero_design.T)), "coef": list(map(place, model.exog.T))}
    params = {name: np.bincount(places[name], values, len(columns)) for name, values in estimate(result).items()}

    def vector(point: dict) -> Any:
        return np.concatenate([point[name][used] for name, used in places.items()])

    reading = packed(result, "zero_inflated_poisson_regression", params, vector, x=np.column_stack(columns))
    for name, used in places.items():
        if unused := [index for index in range(len(columns)) if index not in used]:
            reading.fixed[name] = dict.fromkeys(unused, 0.0)
    return reading
