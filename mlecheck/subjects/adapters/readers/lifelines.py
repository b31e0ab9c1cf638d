"""lifelines: its parametric fitters of one variable, its accelerated failure time models, and Cox's model."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...reply import Unusable
from . import Reading, class_name, refuse, require_fitted, require_options

# Our family, and lifelines's name for each of its parameters, in its order.
UNIVARIATE = {
    "ExponentialFitter": ("exponential", {"scale": "lambda_"}),
    "LogLogisticFitter": ("log_logistic", {"scale": "alpha_", "shape": "beta_"}),
    "LogNormalFitter": ("lognormal", {"meanlog": "mu_", "sdlog": "sigma_"}),
    "WeibullFitter": ("weibull", {"scale": "lambda_", "shape": "rho_"}),
}
# Our model, lifelines's name for the coefficients, and our name and its own for the parameter whose log it fits.
ACCELERATED = {
    "LogLogisticAFTFitter": ("log_logistic_regression", "alpha_", "shape", "beta_"),
    "LogNormalAFTFitter": ("lognormal_regression", "mu_", "sdlog", "sigma_"),
    "WeibullAFTFitter": ("weibull_regression", "lambda_", "shape", "rho_"),
}
_RULE = "the tolerances in fit_options"


def estimate(result: Any) -> dict:
    """Coefficients are in the order of `params_`."""
    name = type(result).__name__
    if name in UNIVARIATE:
        return {ours: getattr(result, theirs) for ours, theirs in UNIVARIATE[name][1].items()}
    if name in ACCELERATED:
        _, primary, ours, ancillary = ACCELERATED[name]
        return {"coef": result.params_[primary].to_numpy(), ours: np.exp(result.params_[ancillary].iloc[0])}
    return {"coef": result._model.params_.to_numpy()}


def _lifetimes(result: Any, column: str) -> dict:
    """The response that a parametric fitter has kept, with its keywords."""
    censoring, seen = result._censoring_type.value, np.asarray(result.event_observed, dtype=bool)
    if censoring == "interval":
        columns = {column: np.asarray(result.lower_bound), "upper": np.asarray(result.upper_bound)}
    elif censoring == "left":
        columns = {column: np.where(seen, result.durations, 0.0), "upper": np.asarray(result.durations)}
    else:
        columns = {column: np.asarray(result.durations), "censored": None if seen.all() else ~seen}
    entry, weights = np.asarray(result.entry), np.asarray(result.weights)
    if censoring == "left" and entry.any():
        refuse(result, "entry together with left censoring")
    return {**columns, "entry": entry if entry.any() else None, "weights": weights if (weights != 1).any() else None}


def _design(result: Any, table: Any, parameter: str, names: Any) -> Any:
    """The design matrix, which a fitter does not keep, from the data frame that it was fitted to."""
    if not hasattr(table, "assign") or len(table) != len(result.weights):
        raise Unusable(f"pass the data frame that was fitted, with its {len(result.weights):,} rows")
    if not len(names):
        refuse(result, "a fit with no covariates", "Nothing was estimated")
    recipe = result.regressors.mappings[parameter]
    if isinstance(recipe, list):
        if missing := [name for name in recipe if name not in table and name != "Intercept"]:
            raise Unusable(f"the data frame lacks the column {missing[0]!r}, which was fitted")
        matrix = table.assign(Intercept=1.0) if result.regressors.force_intercept else table
    else:
        from formulaic.errors import FormulaicError

        try:
            matrix = recipe.get_model_matrix(table)
        except FormulaicError as error:
            raise Unusable(f"the data frame does not suit the formula that was fitted: {error}") from None
    return np.column_stack([np.asarray(matrix[name], dtype=float) for name in names])


def _univariate(result: Any, family: str, names: dict) -> Reading:
    def write(point: dict) -> dict:
        return {theirs: point[ours] for ours, theirs in names.items()}

    def start(point: dict) -> dict:
        return {"initial_point": np.array([point[ours] for ours in names])}

    columns = _lifetimes(result, "x")
    return Reading(family, columns, estimate(result), write, start, loglik=result.log_likelihood_, rule=_RULE)


def _accelerated(result: Any, table: Any, model: str, primary: str, ours: str, ancillary: str) -> Reading:
    require_options(result, {"penalizer": result.penalizer}, (), {"penalizer": 0})
    if list(result.params_[ancillary].index) != ["Intercept"]:
        refuse(result, f"covariates on {ancillary}, as `ancillary` or `model_ancillary` gives")

    def write(point: dict) -> Any:
        values = result.params_.copy()
        values.loc[primary], values.loc[ancillary] = point["coef"], np.log(point[ours])
        return values

    def start(point: dict) -> dict:
        """lifelines searches on columns divided by their sds, and takes its parameters by name."""
        scaled = write(point) * result._norm_std
        return {"initial_point": {name: scaled[name].to_numpy() for name in (primary, ancillary)}}

    columns = {"x": _design(result, table, primary, result.params_[primary].index), **_lifetimes(result, "y")}
    return Reading(model, columns, estimate(result), write, start, loglik=result.log_likelihood_, rule=_RULE)


def _cox(result: Any, table: Any) -> Reading:
    fitted, penalised = result._model, bool(np.any(result.penalizer))
    options = {name: getattr(result, name) for name in ("baseline_estimation_method", "strata")}
    options["l1_ratio"] = result.l1_ratio if penalised else 0
    require_options(result, options, (), {"baseline_estimation_method": "breslow", "l1_ratio": 0})
    x, sds = _design(fitted, table, "beta_", fitted.params_.index), fitted._norm_std.to_numpy()

    def column(name: str | None) -> Any:
        if name is not None and name not in table:
            raise Unusable(f"the data frame lacks the column {name!r}, which was fitted")
        return None if name is None else table[name].to_numpy(dtype=float)

    def ridge(coef: Any) -> Any:
        return len(x) / 2 * np.sum(result.penalizer * (coef * sds) ** 2)

    seen, params = column(fitted.event_col), estimate(result)
    columns = {"x": x, "y": column(fitted.duration_col), "censored": None if seen is None else seen == 0}
    return Reading(
        "cox",
        {**columns, "weights": column(fitted.weights_col), "entry": column(fitted.entry_col)},
        params,
        lambda point: type(fitted.params_)(point["coef"], index=fitted.params_.index),
        lambda point: {"initial_point": point["coef"] * sds},
        penalty=ridge if penalised else None,
        notes=[f"It was judged with its own penalty: penalizer={result.penalizer}."] if penalised else [],
        loglik=fitted.log_likelihood_ + ridge(params["coef"]),
        rule="precision, r_precision and max_steps in fit_options",
    )


def read(result: Any, x: Any = None) -> Reading:
    name = class_name(result, "lifelines", [*UNIVARIATE, *ACCELERATED, "CoxPHFitter"])
    if name in UNIVARIATE:
        require_fitted(result, "log_likelihood_")
        if x is not None:
            raise Unusable(f"a {name} keeps its own data, so pass nothing else")
        return _univariate(result, *UNIVARIATE[name])
    require_fitted(result, "params_" if name in ACCELERATED else "_model", df=x)
    return _accelerated(result, x, *ACCELERATED[name]) if name in ACCELERATED else _cox(result, x)
