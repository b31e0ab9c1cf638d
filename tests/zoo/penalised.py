"""Fitters of penalised likelihoods."""

import numpy as np
from sklearn.linear_model import Lasso, LogisticRegression

from zoo import right, wrong


def ridge(coef):
    return 0.5 * np.sum(coef[1:] ** 2)


def lasso(coef, sd, n):
    """Over sd², this leaves `coef` the minimum of scikit-learn's objective with alpha = 0.1."""
    return 0.1 * n * np.sum(np.abs(coef[1:])) / sd**2


# scikit-learn's intercept is not a column, and it needs one more.
RIDGE = {"penalty": ridge, "dims": (2, 4), "sizes": (5, 100)}
LASSO = RIDGE | {"penalty": lasso}


def _logistic(x, y, strength=1.0, free_intercept=True):
    model = LogisticRegression(C=1 / strength, solver="newton-cholesky", tol=1e-10, fit_intercept=free_intercept)
    model.fit(x[:, 1:] if free_intercept else x, y)
    return {"coef": np.append(model.intercept_, model.coef_) if free_intercept else model.coef_[0]}


def _lasso(x, y, alpha=0.1):
    model = Lasso(alpha, tol=1e-12, max_iter=10**5).fit(x[:, 1:], y)
    coef = np.append(model.intercept_, model.coef_)
    return {"coef": coef, "sd": np.sqrt(np.mean((y - x @ coef) ** 2) + 0.2 * np.abs(model.coef_).sum())}


@right("logit", **RIDGE)
def scikit_learns_ridge(x, y):
    return _logistic(x, y)


@wrong("logit", options=RIDGE)
def intercept_penalised(x, y):
    return _logistic(x, y, free_intercept=False)


@wrong("logit", options=RIDGE)
def ridge_on_the_mean_loglik(x, y):
    return _logistic(x, y, strength=len(y))


@right("linear", **LASSO)
def scikit_learns_lasso(x, y):
    return _lasso(x, y)


@wrong("linear", options=LASSO)
def lasso_too_weak_by_n(x, y):
    return _lasso(x, y, 0.1 / len(y))
