"""scikit-learn: its linear models with their own penalties, Gaussian mixtures, factor analysis and covariances."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...reply import Unusable
from . import (
    Reading,
    class_name,
    matching_order,
    poisson_log_factor,
    refuse,
    require_fitted,
    require_options,
    with_whole_responses,
)

_REGRESSIONS = {
    **dict.fromkeys(["LinearRegression", "Ridge", "Lasso", "ElasticNet"], "linear"),
    "LogisticRegression": "logit",
    "PoissonRegressor": "poisson_regression",
    "GammaRegressor": "gamma_regression",
}
_OTHERS = ("GaussianMixture", "FactorAnalysis", "EmpiricalCovariance")
# Options that only steer the search or the storage, and those that are read below. Any other is refused.
_SEARCH = (
    "copy", "copy_X", "dual", "init_params", "iterated_power", "max_iter", "means_init", "n_init", "n_jobs",
    "noise_variance_init", "precisions_init", "precompute", "random_state", "rotation", "selection", "solver",
    "store_precision", "svd_method", "tol", "verbose", "verbose_interval", "warm_start", "weights_init",
)  # fmt: skip
_READ = (
    "alpha", "assume_centered", "C", "class_weight", "covariance_type", "fit_intercept", "intercept_scaling",
    "l1_ratio", "n_components", "reg_covar",
)  # fmt: skip


def _coefficients(result: Any) -> Any:
    """A row for each column of the design, the intercept's first. Classes are compared with the first."""
    slopes = np.atleast_2d(result.coef_.toarray() if hasattr(result.coef_, "toarray") else result.coef_).T
    coef = np.vstack([np.reshape(result.intercept_, (1, -1)), slopes]) if result.fit_intercept else slopes
    return coef[:, 0].astype(float) if coef.shape[1] == 1 else coef[:, 1:].astype(float) - coef[:, :1]


def estimate(result: Any) -> dict:
    if hasattr(result, "coef_"):
        return {"coef": _coefficients(result)}
    if hasattr(result, "location_"):
        return {"mean": result.location_, "cov": result.covariance_}
    if hasattr(result, "noise_variance_"):
        return {"mean": result.mean_, "loadings": result.components_.T, "uniquenesses": result.noise_variance_}
    proportions = result.weights_ / result.weights_.sum(dtype=float)  # In float32 they do not quite sum to 1.
    if result.means_.shape[1] == 1:
        return {"proportions": proportions, "means": result.means_[:, 0], "sds": result.covariances_.ravel() ** 0.5}
    return {"proportions": proportions, "means": result.means_, "covs": result.covariances_}


def _centred(coef: Any) -> Any:
    """A column for every class. Of all those with the same odds, the ones that sum to 0 have the least penalty."""
    if np.ndim(coef) == 1:
        return coef
    whole = np.concatenate([0 * coef[:, :1], coef], axis=1)
    return whole - whole.mean(axis=1, keepdims=True)


def _classes(result: Any, y: Any, weights: Any) -> tuple[Any, Any]:
    """The classes as numbers from 0, and the weights with `class_weight` in them."""
    matches = y[:, None] == result.classes_
    if not matches.any(axis=1).all():
        raise Unusable(f"y holds a class that was not fitted. The classes are {result.classes_.tolist()}")
    codes = matches.argmax(axis=1)
    if result.class_weight is None:
        return codes, weights
    weights = np.ones(len(y)) if weights is None else weights
    if result.class_weight == "balanced":
        by_class = weights.sum() / (len(result.classes_) * (weights @ matches))
    else:
        by_class = np.array([result.class_weight.get(label, 1.0) for label in result.classes_])
    return codes, weights * by_class[codes]


def _strength(result: Any, total_weight: float) -> float:
    """What multiplies the penalty, when the loss is half the deviance of all the rows."""
    if not isinstance(getattr(result, "C", ""), str):
        return 1 / result.C
    if np.size(alpha := getattr(result, "alpha", 0.0)) > 1:
        refuse(result, "an alpha for each of several targets")
    by_row = type(result).__name__ not in ("Ridge", "LogisticRegression")
    return float(np.squeeze(alpha)) * (total_weight if by_row else 1.0)


def _regression(result: Any, model: str, x: Any, y: Any, weights: Any) -> Reading:
    y, params = np.asarray(y), estimate(result)
    unweighted = weights is None
    if not unweighted:
        weights = np.full(len(x), float(weights)) if np.ndim(weights) == 0 else np.asarray(weights, dtype=float)
    if model != "logit" and params["coef"].ndim > 1:
        refuse(result, "several targets", "Fit and verify one at a time")
    if y.size != len(x) or (weights is not None and weights.shape != (len(x),)):
        raise Unusable(f"y and any weights need one value for each of the {len(x):,} rows of x")
    y = y.ravel()
    if model == "logit":
        y, weights = _classes(result, y, weights)
        model = "logit" if len(result.classes_) == 2 else "multinomial_logit"
    first = int(result.fit_intercept)  # The place of the first slope.
    design = np.column_stack([np.ones(len(x)), x]) if first else x

    def write(point: dict) -> dict:
        coef = _centred(point["coef"])
        intercept = np.reshape(coef[0], np.shape(result.intercept_)) if first else result.intercept_
        return {"coef_": np.reshape(coef[first:].T, result.coef_.shape), "intercept_": intercept}

    reading = Reading(model, {"x": design, "y": y, "weights": weights}, params, write)
    strength, dispersion = _strength(result, len(x) if weights is None else weights.sum()), 1.0
    if model in ("linear", "gamma_regression"):
        eta, y = design @ params["coef"], y.astype(float)
        dispersion = np.average((y - eta if model == "linear" else y / np.exp(eta) - 1) ** 2, weights=weights)
        name, value = ("sd", dispersion**0.5) if model == "linear" else ("shape", 1 / dispersion)
        params[name] = value
        if strength:
            reading.fixed = {name: value}
            reading.notes.append(f"It estimates no {name}, so the gap is at the one its residuals give, {value:.4g}.")
        else:
            reading.profiled = (name,)
            reading.notes.append(f"It estimates no {name}, so that was profiled out.")
    if strength:
        reading.penalty = _penalty(result, strength / dispersion, len(params["coef"]))
        reading.notes.append("It was judged with its own penalty, so the gap is in the penalised log-likelihood.")
    if unweighted:
        reading.unrecorded = "scikit-learn does not record `sample_weight`. If the fit had one, pass it as `weights=`."
    return with_whole_responses(reading, poisson_log_factor) if model == "poisson_regression" else reading


def _penalty(result: Any, strength: float, size: int) -> Any:
    """The elastic net. Only liblinear penalises the intercept, as the slope of a column of `intercept_scaling`."""
    lasso_share, factors = getattr(result, "l1_ratio", 0.0) or 0.0, np.ones(size)
    if lasso_share and len(getattr(result, "classes_", ())) > 2:
        refuse(result, f"l1_ratio={lasso_share} with more than two classes")
    if result.fit_intercept:
        scaling = getattr(result, "intercept_scaling", 1.0)
        liblinear = getattr(result, "solver_", getattr(result, "solver", None)) == "liblinear"
        factors[0] = 1 / (1.0 if isinstance(scaling, str) else scaling) if liblinear else 0.0

    def penalty(coef: Any) -> Any:
        slopes = _centred(coef).T * factors
        ridge = (1 - lasso_share) / 2 * np.sum(slopes * slopes)
        return strength * (ridge + lasso_share * np.sum(abs(slopes)) if lasso_share else ridge)

    return penalty


def _mixture(result: Any, x: Any) -> Reading:
    (components, dim), params = result.means_.shape, estimate(result)
    if result.covariance_type != "full" and (dim > 1 or result.covariance_type == "tied"):
        refuse(result, f"covariance_type={result.covariance_type!r}")

    def write(point: dict) -> dict:
        if "cov" in point:
            point = {"proportions": np.ones(1), "means": point["mean"][None], "covs": point["cov"][None]}
        order = matching_order(params["means"], point["means"])
        covariances = point["covs"] if dim > 1 else point["sds"] ** 2
        return {
            "weights_": point["proportions"][order],
            "means_": np.reshape(point["means"][order], result.means_.shape),
            "covariances_": np.reshape(covariances[order], result.covariances_.shape),
        }

    def start(point: dict) -> dict:
        weights, means, covariances = write(point).values()
        precisions = np.linalg.inv(covariances) if covariances.ndim == 3 else 1 / covariances
        return {"weights_init": weights, "means_init": means, "precisions_init": precisions}

    def with_floor(point: dict) -> dict:
        if dim > 1:
            name = "covs" if components > 1 else "cov"
            return {**point, name: point[name] + result.reg_covar * np.eye(dim)}
        return {**point, "sds": np.sqrt(point["sds"] ** 2 + result.reg_covar)}

    floor = f"reg_covar={result.reg_covar:g} is added to each variance. Lower it, or rescale the data.", with_floor
    if components == 1 and dim > 1:
        normal = {"mean": params["means"][0], "cov": params["covs"][0]}
        return Reading("mvnormal", {"x": x}, normal, write, start, floor=floor)
    model = f"{'mvnormal' if dim > 1 else 'normal'}_mixture({components})"
    return Reading(model, {"x": x}, params, write, start, floor=floor)


def _covariance(result: Any, x: Any) -> Reading:
    params = estimate(result)
    if "cov" in params:
        reading = Reading("mvnormal", {"x": x}, params, lambda at: {"location_": at["mean"], "covariance_": at["cov"]})
        reading.fixed = {"mean": params["mean"]} if result.assume_centered else {}
        return reading

    def write(point: dict) -> dict:
        """Of the rotations of the loadings, the nearest to those returned."""
        left, _, right = np.linalg.svd(np.nan_to_num(result.components_ @ point["loadings"]))
        components = left @ right @ point["loadings"].T
        return {"components_": components, "noise_variance_": point["uniquenesses"], "mean_": point["mean"]}

    def start(point: dict) -> dict:
        return {"noise_variance_init": np.maximum(point["uniquenesses"], 1e-8 * x.var(axis=0))}

    return Reading(f"factor_analysis({len(result.components_)})", {"x": x}, params, write, start)


def _require_no_wrapper(result: Any) -> None:
    """These keep neither the rows nor the columns that their estimator was given, so the user has to say."""
    name = type(result).__name__
    if name == "Pipeline":
        call = "verify(pipeline[-1], pipeline[:-1].transform(x), y)"
        raise Unusable(f"cannot judge a whole Pipeline. Pass its last step, with the data that reached it: {call}")
    if hasattr(result, "best_estimator_"):
        raise Unusable(f"cannot judge a whole {name}. Pass the fit that it chose: verify(search.best_estimator_, x, y)")


def read(result: Any, x: Any = None, y: Any = None, weights: Any = None) -> Reading:
    _require_no_wrapper(result)
    name = class_name(result, "sklearn", [*_REGRESSIONS, *_OTHERS])
    require_fitted(result, "n_features_in_", **({"x": x, "y": y} if name in _REGRESSIONS else {"x": x}))
    require_options(result, result.get_params(), _SEARCH + _READ, {"positive": False})
    names = list(getattr(result, "feature_names_in_", ()))
    if names and hasattr(x, "columns") and list(x.columns) != names:
        raise Unusable(f"x must have the columns that were fitted, in their order: {names}")
    given, x = x, np.asarray(x.toarray() if hasattr(x, "toarray") else x)
    if x.ndim != 2 or x.shape[1] != result.n_features_in_ or x.dtype.kind not in "biufO":
        raise Unusable(f"x must be the numbers that were fitted, of shape (N, {result.n_features_in_}), not {x.shape}")
    if name in _REGRESSIONS:
        reading = _regression(result, _REGRESSIONS[name], x.astype(float), y, weights)
    elif y is not None or weights is not None:
        raise Unusable(f"a {name} is fitted to x alone, with no y or weights")
    else:
        reading = _mixture(result, x) if name == "GaussianMixture" else _covariance(result, x)
        if x.dtype == np.float64 and name != "EmpiricalCovariance":  # It scores other types in their own arithmetic.
            reading.loglik = result.score(given) * len(x)
    if getattr(result, "n_iter_", None) is not None:
        reading.rule = f"tol={result.tol:g}"
        if not getattr(result, "converged_", np.max(result.n_iter_) < (result.max_iter or np.inf)):
            reading.stopped = f"it stopped at its limit of max_iter={result.max_iter} iterations."
    return reading
