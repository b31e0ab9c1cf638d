"""`verify(result)` on scipy's frozen distributions and on arch's results."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from arch import arch_model
from scipy import stats
from scipy.optimize import differential_evolution

from mlecheck import UsageError, verify

pytestmark = pytest.mark.filterwarnings("ignore")

rng = np.random.default_rng(0)
POSITIVE, SHARES, COUNTS = rng.gamma(3, 2, 80), rng.beta(2, 3, 80), rng.poisson(4, 80)


@pytest.mark.parametrize(
    ("name", "x", "held"),
    [
        ("gumbel_r", POSITIVE, {}),
        ("genextreme", POSITIVE, {}),
        ("lognorm", POSITIVE, {"floc": 0}),
        ("chi", POSITIVE, {"floc": 0}),
        ("gamma", POSITIVE, {}),
        ("beta", SHARES, {"floc": 0, "fscale": 1}),
    ],
)
def test_frozen_distribution_passes_at_scipys_fit_and_fails_beside_it(name, x, held):
    distribution = getattr(stats, name)
    values = distribution.fit(x, **held)
    good, bad = verify(distribution(*values), x), verify(distribution(values[0] + 0.2, *values[1:]), x)
    assert (good.ok, bad.ok) == (True, False)
    assert good.loglik == pytest.approx(distribution.logpdf(x, *values).sum())
    assert list(bad.better.values()) == pytest.approx(values, rel=1e-2)
    assert verify(distribution(**bad.better), x).ok
    assert ("held" in str(good)) == bool(held)


def test_fixed_says_which_parameters_were_held():
    gamma = stats.gamma(*stats.gamma.fit(POSITIVE, floc=0))
    assert verify(gamma, POSITIVE, fixed={}).better["loc"] != 0
    normal = stats.norm(*stats.norm.fit(POSITIVE, floc=0))
    assert "If one was held" in str(verify(normal, POSITIVE))
    assert [verify(normal, POSITIVE, fixed=fixed).ok for fixed in (None, {"loc": 0})] == [False, True]
    with pytest.raises(UsageError, match="every parameter is fixed"):
        verify(stats.norm(0, 1), POSITIVE, fixed={"loc": 0, "scale": 1})


def test_failure_names_every_parameter_that_was_taken_as_estimated():
    shifted = stats.gamma(*stats.gamma.fit(POSITIVE, fa=6, floc=-3))
    assert "a, loc and scale were taken as estimated" in verify(shifted, POSITIVE).caveat
    assert 'fixed={"loc": -3}' in verify(shifted, POSITIVE, fixed={"a": 6}).caveat
    assert verify(shifted, POSITIVE, fixed={"a": 6, "loc": -3}).ok


def test_result_of_stats_fit_is_judged_on_its_own_data():
    def fit(distribution, x, bounds, **options):
        return stats.fit(distribution, x, bounds, optimizer=partial(differential_evolution, rng=0), **options)

    verdict = verify(result := fit(stats.gamma, POSITIVE, {"a": (0.1, 20)}))
    assert verdict.ok
    assert verdict.loglik == pytest.approx(-result.nllf())
    assert "scale = 1 held" in str(verdict)
    bounded = verify(fit(stats.poisson, COUNTS, {"mu": (0, 3)}))
    assert "`bounds`" in bounded.caveat
    assert bounded.better["mu"] == pytest.approx(COUNTS.mean())
    assert verify(fit(stats.poisson, COUNTS, {"mu": (0, 9)}, **bounded.start)).ok
    with pytest.raises(UsageError, match="n is a whole number"):
        verify(fit(stats.nbinom, COUNTS, {"n": (1, 3)}))
    with pytest.raises(UsageError, match="keeps its own data"):
        verify(result, POSITIVE)


def test_discrete_multivariate_and_censored_fits_are_judged():
    assert verify(stats.poisson(COUNTS.mean(), loc=2), COUNTS + 2).ok
    assert verify(stats.poisson(mu=3), COUNTS).better == pytest.approx({"mu": COUNTS.mean(), "loc": 0})
    x = np.c_[POSITIVE, SHARES]
    assert verify(stats.multivariate_normal(*stats.multivariate_normal.fit(x)), x).ok
    assert verify(stats.expon(scale=POSITIVE.sum() / (COUNTS <= 4).sum()), POSITIVE, censored=COUNTS > 4).ok


@pytest.mark.parametrize(
    ("frozen", "x"), [(stats.poisson(3), COUNTS), (stats.multivariate_normal([6, 0], [9, 1]), np.c_[POSITIVE, SHARES])]
)
def test_discrete_or_multivariate_distribution_fails_away_from_the_fit_with_scipys_own_loglik(frozen, x):
    verdict = verify(frozen, x)
    assert not verdict.ok
    assert verdict.loglik == pytest.approx((frozen.logpmf if x.ndim == 1 else frozen.logpdf)(x).sum())


def test_unfrozen_distribution_is_still_a_family():
    assert verify(stats.norm, POSITIVE, {"loc": POSITIVE.mean(), "scale": POSITIVE.std()}).ok


def test_object_of_no_known_library_gets_both_ways_to_call():
    with pytest.raises(UsageError, match=r"or verify\(result\)"):
        verify(object())


def test_no_library_is_imported_before_it_is_met():
    code = """import sys, mlecheck
mlecheck.verify("normal", [0, 1], {"mean": 0.5, "sd": 0.5})
print({"statsmodels", "sklearn", "arch", "pandas"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture(scope="module")
def returns():
    variance, values = 1.0, []
    for shock in np.random.default_rng(0).normal(size=600):
        values.append(shock * variance**0.5)
        variance = 0.1 + 0.2 * values[-1] ** 2 + 0.7 * variance
    return np.array(values) + 0.1


@pytest.mark.parametrize(
    ("factor", "options", "span"),
    [(1, {}, {}), (0.01, {"rescale": True, "hold_back": 5}, {"last_obs": 500}), (1, {"vol": "ARCH", "p": 2}, {})],
)
def test_garch_stopped_early_fails_until_it_starts_from_the_better_point(returns, factor, options, span):
    def fit(**more):
        return arch_model(returns * factor, **options).fit(disp="off", show_warning=False, **span, **more)

    finished, stopped = fit(), fit(options={"maxiter": 1})
    good, bad = verify(finished), verify(stopped)
    assert (good.ok, bad.ok) == (True, False)
    assert (good.loglik, bad.loglik) == pytest.approx((finished.loglikelihood, stopped.loglikelihood))
    assert "Iteration limit" in bad.diagnosis
    assert bad.better.to_dict() == pytest.approx(finished.params.to_dict(), abs=2e-3)
    assert verify(fit(options={"maxiter": 1}, **bad.start)).ok


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"o": 1}, "o=1"),
        ({"power": 1.0}, "power=1"),
        ({"dist": "t"}, "StudentsT"),
        ({"vol": "EGARCH"}, "EGARCH"),
        ({"mean": "AR", "lags": 1}, "lags"),
        ({"mean": "Zero"}, "ZeroMean"),
        ({}, "backcast"),
    ],
)
def test_garch_of_another_kind_is_refused_by_name(returns, options, words):
    model = arch_model(returns, **options)
    result = model.fit(disp="off", show_warning=False, options={"maxiter": 1}, backcast=None if options else 3.0)
    with pytest.raises(UsageError, match=words):
        verify(result)
