"""`verify(estimator, x, y)` on scikit-learn's estimators."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import expit
from sklearn import linear_model as linear
from sklearn.base import clone
from sklearn.covariance import EmpiricalCovariance, LedoitWolf
from sklearn.decomposition import FactorAnalysis
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_class_weight

from mlecheck import UsageError, verify

pytestmark = pytest.mark.filterwarnings("ignore")

N = 200
rng = np.random.default_rng(0)
X = rng.normal(size=(N, 3)) + rng.normal(size=(N, 1)) + 0.5
ETA, WEIGHTS = 0.3 + X @ [0.7, -0.5, 0], rng.uniform(0.5, 3, N)
NORMAL, BINARY = ETA + rng.normal(size=N), np.where(rng.random(N) < expit(ETA), "yes", "no")
CLASSES, COUNTS, POSITIVE = np.digitize(NORMAL, [0, 1]) * 2, rng.poisson(np.exp(ETA)), rng.gamma(3, np.exp(ETA))
BLOBS = rng.normal(size=(N, 2)) + 2.5 * (rng.random((N, 1)) < 0.4)
FACTORS = rng.normal(size=(N, 1)) * [1, 2, 1, 0.5, 1] + rng.normal(size=(N, 5)) * [0.5, 1, 1, 0.7, 2]

REGRESSIONS = [
    (linear.LogisticRegression(), BINARY),
    (linear.LogisticRegression(alpha=0, fit_intercept=False), BINARY),
    (linear.LogisticRegression(C=0.05, class_weight="balanced"), BINARY),
    (linear.LogisticRegression(alpha=20, l1_ratio=1, solver="liblinear", class_weight={"no": 2}), BINARY),
    (linear.LogisticRegression(alpha=20), CLASSES),
    (linear.PoissonRegressor(alpha=0.3, l1_ratio=0.5), COUNTS),
    (linear.GammaRegressor(), POSITIVE),
    (linear.GammaRegressor(alpha=0), POSITIVE),
    (linear.Ridge(50, solver="lsqr"), NORMAL),
    (linear.Lasso(0.1), NORMAL),
    (linear.ElasticNet(0.1, fit_intercept=False), NORMAL),
]


def own_loglik(estimator, y, weights):
    """From the estimator's own predictions, at the dispersion that its residuals give."""
    if hasattr(estimator, "classes_"):
        classes, codes = np.unique(y, return_inverse=True)
        by_class = compute_class_weight(estimator.class_weight, classes=classes, y=y, sample_weight=weights)
        return (weights * by_class[codes]) @ estimator.predict_log_proba(X)[np.arange(N), codes]
    mean = estimator.predict(X)
    if isinstance(estimator, linear.PoissonRegressor):
        return weights @ stats.poisson.logpmf(y, mean)
    if isinstance(estimator, linear.GammaRegressor):
        dispersion = np.average((y / mean - 1) ** 2, weights=weights)
        return weights @ stats.gamma.logpdf(y, 1 / dispersion, scale=mean * dispersion)
    return weights @ stats.norm.logpdf(y, mean, np.average((y - mean) ** 2, weights=weights) ** 0.5)


@pytest.mark.parametrize(("estimator", "y"), REGRESSIONS, ids=lambda one: str(one) if hasattr(one, "fit") else "")
def test_regression_is_judged_with_its_own_penalty(estimator, y):
    finished = clone(estimator).set_params(tol=1e-9, max_iter=1000).fit(X, y, sample_weight=WEIGHTS)
    stopped = clone(estimator).set_params(max_iter=1).fit(X, y, sample_weight=WEIGHTS)
    good, bad = verify(finished, X, y, weights=WEIGHTS), verify(stopped, X, y, weights=WEIGHTS)
    assert (good.ok, bad.ok) == (True, False)
    assert good.gap < 1e-6
    assert "max_iter=1" in bad.diagnosis
    assert good.loglik == pytest.approx(own_loglik(finished, y, WEIGHTS))
    for name, value in bad.better.items():
        np.testing.assert_allclose(value, getattr(finished, name), atol=1e-3, strict=False)


@pytest.mark.parametrize("estimator", [linear.LinearRegression(), linear.Ridge(30), linear.Lasso(0.05)])
def test_unweighted_fit_of_a_frame_or_a_sparse_matrix_passes(estimator):
    table = pd.DataFrame(X, columns=list("abc"))
    assert verify(estimator.fit(table, NORMAL), table, y=NORMAL).ok
    with pytest.raises(UsageError, match="the columns that were fitted, in their order"):
        verify(estimator, table[list("cba")], NORMAL)
    assert verify(estimator.fit(X, NORMAL), sparse.csr_array(X), NORMAL).ok
    estimator.coef_ *= 0.9
    assert not verify(estimator, X, NORMAL).ok


@pytest.mark.parametrize(
    ("estimator", "x"),
    [
        (GaussianMixture(2, random_state=0), BLOBS),
        (GaussianMixture(2, covariance_type="spherical", random_state=0), BLOBS[:, :1]),
        (FactorAnalysis(1), FACTORS),
    ],
)
def test_latent_model_stopped_early_fails_until_it_starts_from_the_better_point(estimator, x):
    finished = clone(estimator).set_params(tol=1e-9, max_iter=2000).fit(x)
    stopped = clone(estimator).set_params(max_iter=1).fit(x)
    good, bad = verify(finished, x), verify(stopped, x)
    assert (good.ok, bad.ok) == (True, False)
    assert "max_iter=1" in bad.diagnosis
    assert bad.loglik == pytest.approx(stopped.score(x) * N)
    for name, value in good.better.items():
        np.testing.assert_allclose(value, getattr(finished, name), atol=0.01, strict=True)
    assert verify(stopped.set_params(**bad.start).fit(x), x).ok


@pytest.mark.parametrize("estimator", [linear.LinearRegression(), linear.LogisticRegression(class_weight="balanced")])
def test_failure_without_weights_says_that_they_are_not_recorded(estimator):
    weights, y = WEIGHTS**3, NORMAL > 0
    estimator.fit(X, y, sample_weight=weights)
    assert "does not record `sample_weight`" in str(verify(estimator, X, y))
    assert verify(estimator, X=X, y=y, sample_weight=weights).ok
    assert verify(estimator, X, y, weights=weights[::-1]).caveat is None
    with pytest.raises(UsageError, match="only one of them"):
        verify(estimator, X, y, weights=weights, sample_weight=weights)


def test_one_weight_stands_for_every_row():
    ridge = linear.Ridge(100).fit(X, NORMAL, sample_weight=5.0)
    assert [verify(ridge, X, NORMAL, weights=weight).ok for weight in (5.0, 1.0)] == [True, False]


def test_rates_weighted_by_exposure_are_judged_by_the_poisson_deviance():
    rates, estimator = COUNTS / WEIGHTS, linear.PoissonRegressor(alpha=0, tol=1e-9)
    finished = clone(estimator).fit(X, rates, WEIGHTS)
    stopped = estimator.set_params(max_iter=1).fit(X, rates, WEIGHTS)
    logliks = [stats.poisson.logpmf(COUNTS, WEIGHTS * one.predict(X)).sum() for one in (finished, stopped)]
    assert verify(finished, X, rates, weights=WEIGHTS).ok
    assert verify(stopped, X, rates, weights=WEIGHTS).gap == pytest.approx(logliks[0] - logliks[1])


def test_mixture_of_integers_is_judged():
    assert verify(GaussianMixture().fit(COUNTS[:, None]), COUNTS[:, None]).ok


def test_pipeline_and_search_are_refused_with_a_call_that_works():
    pipeline = make_pipeline(StandardScaler(), linear.Ridge()).fit(X, NORMAL)
    search = GridSearchCV(linear.Ridge(), {"alpha": [1, 10]}, cv=2).fit(X, NORMAL)
    for whole in (pipeline, search):
        with pytest.raises(UsageError) as refusal:
            verify(whole, X, NORMAL)
        names = {"verify": verify, "pipeline": pipeline, "search": search, "x": X, "y": NORMAL}
        assert eval(str(refusal.value).rpartition(": ")[2], names).ok


def test_lower_peak_is_named_as_the_cause():
    x = np.random.default_rng(0).normal(np.repeat([0, 10, 30], [100, 100, 30]))[:, None]
    stuck = GaussianMixture(2, means_init=[[0], [15]], precisions_init=[[[1]], [[0.01]]], weights_init=[0.5, 0.5])
    other = GaussianMixture(2, means_init=[[5], [30]], precisions_init=[[[0.04]], [[1]]], weights_init=[0.9, 0.1])
    lower = min(stuck.fit(x), other.fit(x), key=lambda mixture: mixture.score(x))
    assert "lower peak" in verify(lower, x).diagnosis


def test_stopping_rule_and_floor_are_each_named_as_the_cause():
    assert "tol=0.03" in verify(GaussianMixture(2, tol=0.03, random_state=0).fit(BLOBS), BLOBS).diagnosis
    small = BLOBS / 1000
    assert "reg_covar=1e-06" in verify(GaussianMixture(2, tol=1e-9, random_state=0).fit(small), small).diagnosis


@pytest.mark.parametrize(
    "estimator", [EmpiricalCovariance(), EmpiricalCovariance(assume_centered=True), GaussianMixture()]
)
def test_one_normal_passes(estimator):
    verdict = verify(estimator.fit(X), X)
    assert verdict.ok
    assert verdict.loglik == pytest.approx(estimator.score(X) * N)


def test_closed_form_has_its_own_loglik_and_fails_once_it_is_moved():
    line, normal = linear.LinearRegression().fit(X, NORMAL, WEIGHTS), EmpiricalCovariance().fit(X)
    assert verify(line, X, NORMAL, weights=WEIGHTS).loglik == pytest.approx(own_loglik(line, NORMAL, WEIGHTS))
    normal.location_ += 0.1
    verdict = verify(normal, X)
    assert not verdict.ok
    assert verdict.loglik == pytest.approx(normal.score(X) * N)


@pytest.mark.parametrize(
    ("estimator", "data", "words"),
    [
        (linear.Lasso(positive=True), (X, NORMAL), "positive=True"),
        (linear.Ridge(), (X, X), "several targets"),
        (linear.LogisticRegression(l1_ratio=1, solver="saga", max_iter=1), (X, CLASSES), "l1_ratio=1"),
        (GaussianMixture(2, covariance_type="diag"), (BLOBS,), "covariance_type='diag'"),
        (LedoitWolf(), (X,), "LedoitWolf"),
    ],
)
def test_option_that_changes_the_model_is_refused_by_name(estimator, data, words):
    with pytest.raises(UsageError, match=words):
        verify(estimator.fit(*data), *data)


def test_estimator_needs_a_fit_and_its_data():
    with pytest.raises(UsageError, match="has not been fitted"):
        verify(linear.Ridge(), X, NORMAL)
    with pytest.raises(UsageError, match=r"verify\(result, x, y\)"):
        verify(linear.Ridge().fit(X, NORMAL), X)
