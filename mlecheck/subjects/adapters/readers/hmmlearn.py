"""hmmlearn: a `GaussianHMM` of one series of single numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import Reading, class_name, matching_order, refuse, require_fitted, require_options

_UNDERSTOOD = (
    "n_components", "covariance_type", "covars_prior", "means_prior", "min_covar", "algorithm", "random_state",
    "n_iter", "tol", "verbose", "params", "init_params", "implementation", "n_features",
)  # fmt: skip
_NO_PRIOR = {"startprob_prior": 1, "transmat_prior": 1, "means_weight": 0, "covars_weight": 1}
_LETTERS = {"s": "initial", "t": "transitions", "m": "means", "c": "sds"}  # Those in `params` are estimated.


def estimate(result: Any) -> dict:
    variances = np.reshape(result._covars_, (result.n_components, -1))[:, 0]
    chain = {"initial": result.startprob_, "transitions": result.transmat_}
    return {**chain, "means": result.means_[:, 0], "sds": np.sqrt(variances)}


def read(result: Any, x: Any = None) -> Reading:
    class_name(result, "hmmlearn", ["GaussianHMM"])
    require_fitted(result, "means_", x=x)
    options = {name: value for name, value in vars(result).items() if not name.endswith("_")}
    require_options(result, options, _UNDERSTOOD, _NO_PRIOR)
    if result.covariance_type == "tied":
        refuse(result, "covariance_type='tied'")
    if result.means_.shape[1] > 1:
        refuse(result, f"n_features={result.means_.shape[1]}")
    params, states = estimate(result), result.n_components
    fixed = {name: params[name] for letter, name in _LETTERS.items() if letter not in result.params}
    if len(fixed) == len(params):
        refuse(result, f"params={result.params!r}", "Nothing was estimated")
    shape = {"spherical": (states,), "diag": (states, 1), "full": (states, 1, 1)}[result.covariance_type]

    def write(point: dict) -> dict:
        order = matching_order(params["means"], point["means"])
        return {
            "startprob_": point["initial"][order],
            "transmat_": point["transitions"][np.ix_(order, order)],
            "means_": point["means"][order, None],
            "covars_": np.reshape(point["sds"][order] ** 2, shape),
        }

    def with_prior(point: dict) -> dict:
        """The prior is added to each state's sum of squares."""
        visits = len(x) * point["initial"] @ np.linalg.matrix_power((point["transitions"] + np.eye(states)) / 2, len(x))
        return {**point, "sds": np.sqrt(point["sds"] ** 2 + np.mean(result.covars_prior) / np.maximum(visits, 1))}

    history = list(result.monitor_.history)
    last_gain = history[-1] - history[-2] if len(history) > 1 else np.inf
    unfinished = result.monitor_.iter >= result.n_iter and last_gain >= result.tol
    return Reading(
        f"normal_hmm({states})",
        {"x": x},
        params,
        write,
        fixed=fixed,
        unrecorded="hmmlearn does not record `lengths`, so the data was taken as one sequence.",
        loglik=history[-1] - last_gain if history and last_gain >= 0 else None,
        loglik_is_earlier=True,
        rule=f"tol={result.tol:g}",
        stopped=f"it stopped at its limit of n_iter={result.n_iter} iterations." if unfinished else None,
        floor=(f"covars_prior={result.covars_prior} inflates the variances. Set it to 0.", with_prior),
    )
