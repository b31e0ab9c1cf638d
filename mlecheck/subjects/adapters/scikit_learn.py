"""scikit-learn, with its penalties switched off as its docs say, and all else at the defaults."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.covariance import EmpiricalCovariance
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.mixture import GaussianMixture

KNOWN = [
    {"subject": "* defaults", "family": family, "check": "maximum", "reason": reason}
    for family, reason in {
        "logit": "LogisticRegression adds a penalty by default, as its docs say",
        "normal": "GaussianMixture adds reg_covar to each variance by default, as its docs say",
    }.items()
]


def _gaussian(options: dict, x: Any) -> dict:
    model = GaussianMixture(1, **options).fit(x[:, None])
    rest = {"loglik": model.score(x[:, None]) * len(x), "converged": model.converged_}
    return {"mean": model.means_.item(), "var": model.covariances_.item(), **rest}


def normal_mixture(x: Any) -> dict:
    model = GaussianMixture(2, reg_covar=0, random_state=0).fit(x[:, None])
    rest = {"loglik": model.score(x[:, None]) * len(x), "converged": model.converged_}
    return {
        "proportions": model.weights_,
        "means": model.means_[:, 0],
        "sds": model.covariances_.ravel() ** 0.5,
        **rest,
    }


def mvnormal(x: Any) -> dict:
    model = EmpiricalCovariance().fit(x)
    return {"mean": model.location_, "cov": model.covariance_, "loglik": model.score(x) * len(x)}


def mvnormal_zero_mean(x: Any) -> dict:
    model = EmpiricalCovariance(assume_centered=True).fit(x)
    return {"precision": model.precision_, "loglik": model.score(x) * len(x)}


def _regression(estimator: Any, options: dict, x: Any, y: Any, weights: Any = None) -> dict:
    model = estimator(fit_intercept=False, **options).fit(x, y, sample_weight=weights)
    return {"coef": model.coef_.ravel(), "converged": np.max(model.n_iter_) < model.max_iter}


normal = partial(_gaussian, {"covariance_type": "diag", "reg_covar": 0})
normal__defaults = partial(_gaussian, {})
logit = partial(_regression, LogisticRegression, {"C": np.inf})
logit__defaults = partial(_regression, LogisticRegression, {})
poisson_regression = partial(_regression, PoissonRegressor, {"alpha": 0})
