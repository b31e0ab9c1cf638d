"""scikit-learn, with its penalties switched off as its docs say, and all else at the defaults."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import FactorAnalysis
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.mixture import GaussianMixture

from .readers.sklearn import estimate

KNOWN = [
    {"subject": "* defaults", "family": family, "check": "maximum", "reason": reason}
    for family, reason in {
        "logit": "LogisticRegression adds a penalty by default, as its docs say",
        "normal": "GaussianMixture adds reg_covar to each variance by default, as its docs say",
    }.items()
]
CALLS = {
    "*logit*": "sklearn.linear_model.LogisticRegression",
    "poisson_regression": "sklearn.linear_model.PoissonRegressor",
    "factor_analysis": "sklearn.decomposition.FactorAnalysis",
    "mvnormal_mixture": "sklearn.mixture.GaussianMixture",
    "mvnormal*": "sklearn.covariance.EmpiricalCovariance",
    "normal*": "sklearn.mixture.GaussianMixture",
}


def _mixture(components: int, options: dict, x: Any) -> dict:
    x = x.reshape(len(x), -1)
    model = GaussianMixture(components, random_state=0, **options).fit(x)
    return estimate(model) | {"loglik": model.score(x) * len(x), "converged": model.converged_}


def _gaussian(options: dict, x: Any) -> dict:
    found = _mixture(1, options, x)
    del found["proportions"]
    return {"mean": found.pop("means").item(), "sd": found.pop("sds").item(), **found}


def mvnormal(x: Any) -> dict:
    model = EmpiricalCovariance().fit(x)
    return estimate(model) | {"loglik": model.score(x) * len(x)}


def mvnormal_zero_mean(x: Any) -> dict:
    model = EmpiricalCovariance(assume_centered=True).fit(x)
    return {"precision": model.precision_, "loglik": model.score(x) * len(x)}


def factor_analysis(x: Any) -> dict:
    model = FactorAnalysis(1).fit(x)
    return estimate(model) | {"loglik": model.score(x) * len(x), "converged": model.n_iter_ < model.max_iter}


def _regression(estimator: Any, options: dict, x: Any, y: Any, weights: Any = None) -> dict:
    model = estimator(fit_intercept=False, **options).fit(x, y, sample_weight=weights)
    return estimate(model) | {"converged": np.max(model.n_iter_) < model.max_iter}


normal = partial(_gaussian, {"covariance_type": "diag", "reg_covar": 0})
normal__defaults = partial(_gaussian, {})
normal_mixture = partial(_mixture, 2, {"reg_covar": 0})
mvnormal_mixture = partial(_mixture, 2, {"reg_covar": 0})
logit = partial(_regression, LogisticRegression, {"alpha": 0})
logit__defaults = partial(_regression, LogisticRegression, {})
multinomial_logit = partial(_regression, LogisticRegression, {"alpha": 0})
poisson_regression = partial(_regression, PoissonRegressor, {"alpha": 0})
