import numpy as np
import pytest
from scipy import stats

import mlecheck

QUICK = {"regimes": "ordinary", "effort": "quick", "checks": "maximum", "in_process": True}
X = np.array([0.5, 1.1, 1.9, 2.4, 4.0, 0.8])


def test_an_older_distribution_goes_where_its_name_does():
    assert mlecheck.fit(stats.norm, X).params == pytest.approx({"loc": X.mean(), "scale": X.std()}, rel=1e-5)
    assert not mlecheck.verify(stats.norm, X, {"loc": X.mean(), "scale": X.std(ddof=1)}).ok


@pytest.mark.parametrize("family", [stats.Normal, "scipy.stats.Normal"])
def test_a_newer_class_has_its_own_parameters(family):
    far = 1000 + 50 * X
    assert mlecheck.fit(family, far).params == pytest.approx({"mu": far.mean(), "sigma": far.std()}, rel=1e-5)


def test_a_newer_class_judges_fitters(seed):
    assert mlecheck.check(lambda x: {"mu": x.mean(), "sigma": x.std()}, stats.Normal, seed=seed, **QUICK).ok
    assert not mlecheck.check(lambda x: {"mu": np.median(x), "sigma": x.std()}, stats.Normal, seed=seed, **QUICK).ok


def test_ends_that_depend_on_each_other_are_found():
    assert mlecheck.fit(stats.Uniform, X).params == pytest.approx({"a": 0.5, "b": 4.0}, rel=1e-5)


def test_what_make_distribution_returns_is_a_family():
    shape = stats.gamma.fit(X, floc=0, fscale=1)[0]
    assert mlecheck.fit(stats.make_distribution(stats.gamma), X).params == pytest.approx({"a": shape}, rel=1e-3)
    assert mlecheck.fit(stats.make_distribution(stats.poisson), [1, 4, 4]).params == pytest.approx({"mu": 3}, rel=1e-5)


def test_a_users_own_class_is_a_family():
    class Exponential:
        __make_distribution_version__ = "1.16.0"
        parameters = {"rate": (0, np.inf)}
        support = (0, np.inf)

        def pdf(self, x, rate):
            return rate * np.exp(-rate * x)

        def ccdf(self, x, rate):
            return np.exp(-rate * x)

        def icdf(self, p, rate):
            return -np.log1p(-p) / rate

    family = stats.make_distribution(Exponential())
    assert mlecheck.fit(family, X).params == pytest.approx({"rate": 1 / X.mean()}, rel=1e-5)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (stats.gamma(2), "frozen"),
        (stats.Normal(mu=0, sigma=2), "frozen"),
        (stats.multivariate_normal, "not a univariate"),
        (stats.Binomial, "whole"),
        (stats.Logistic, "no parameter"),
    ],
)
def test_what_cannot_be_fitted_is_named(given, cause):
    with pytest.raises(mlecheck.UsageError, match=cause):
        mlecheck.fit(given, X)
