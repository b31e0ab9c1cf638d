import numpy as np
import pytest
from scipy import linalg, optimize, stats
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

import mlecheck
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model

NOISE = np.random.default_rng(0).normal(size=200)
X = 3 + lfilter([1, 0.4], [1, -0.6], NOISE)


@pytest.mark.parametrize(
    ("ar", "ma"), [([0.6], [0.4]), ([0.5, -0.3, 0.2], [0.4]), ([0.999], [-1.0, 0.3]), ([], [2.0]), ([1.2, -0.5], [])]
)
def test_each_term_equals_that_of_statsmodels(ar, ma):
    theirs = ARIMA(X, order=(len(ar), 0, len(ma)), enforce_invertibility=False)
    theirs.ssm.tolerance = 0
    params = {"mean": np.float64(2.5), "ar": np.array(ar), "ma": np.array(ma), "sd": np.float64(1.5)}
    ours = get_model(f"arma({len(ar)},{len(ma)})").terms(Data(X), params)
    np.testing.assert_allclose(ours, theirs.loglikeobs([2.5, *ar, *ma, 1.5**2]), rtol=1e-9)


def test_the_conditional_likelihood_is_that_of_a_plain_loop():
    errors = [0.0, 0.0]
    for t in range(2, len(X)):
        errors.append(X[t] - 3 - 1.1 * (X[t - 1] - 3) + 0.05 * (X[t - 2] - 3) - 0.4 * errors[-1])
    params = {"mean": 3.0, "ar": np.array([1.1, -0.05]), "ma": np.array([0.4]), "sd": 2.0}
    found = get_model("arma(2,1,conditional)").loglik(Data(X), params)
    assert found == pytest.approx(stats.norm.logpdf(errors[2:], scale=2).sum())


def test_a_simulated_series_is_stationary_from_its_first_value():
    params = {"mean": 0.0, "ar": np.array([1.2, -0.5]), "ma": np.array([0.4]), "sd": 1.0}
    xs = get_model("arma(2,1)").simulate(np.random.default_rng(0), (40_000, 4), params).x
    weights = lfilter([1, 0.4], [1, -1.2, 0.5], np.eye(1, 200)[0])
    covariances = [weights[lag:] @ weights[: 200 - lag] for lag in range(4)]
    np.testing.assert_allclose(np.cov(xs.T), linalg.toeplitz(covariances), atol=0.2)


def test_a_root_of_ma_and_its_inverse_both_pass_and_the_fit_is_invertible():
    best = mlecheck.fit("arma(1,1)", X).params
    (ma,) = best["ma"]
    assert abs(ma) < 1
    assert mlecheck.verify("arma(1,1)", X, best | {"ma": [1 / ma], "sd": best["sd"] * abs(ma)}).ok
    assert not mlecheck.verify("arma(1,1)", X, best | {"ma": [1 / ma]}).ok


def test_a_peak_on_the_unit_circle_is_found():
    fit = mlecheck.fit("arma(0,1)", np.diff(NOISE[:41]))
    dense = optimize.minimize(
        lambda v: (
            -stats.multivariate_normal.logpdf(
                np.diff(NOISE[:41]) - v[0], cov=v[1] ** 2 * linalg.toeplitz(np.r_[2, -1, [0] * 38])
            )
        ),
        [0, 1],
    )
    assert fit.params["ma"] == pytest.approx([-1], abs=1e-4)
    assert fit.loglik == pytest.approx(-dense.fun, abs=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_on_white_noise_no_point_of_a_grid_beats_the_fit(seed, quiet):
    x = np.random.default_rng(seed).normal(size=60)
    fit, side = mlecheck.fit("arma(1,1)", x), np.sin(np.linspace(-1.55, 1.55, 60))
    ar, ma = (values.reshape(-1, 1) for values in np.meshgrid(side, side))
    assert fit.loglik >= fit.model.loglik(Data(x), fit.params | {"ar": ar, "ma": ma}).max()


def test_a_conditional_witness_is_invertible_though_the_likelihood_rises_further():
    x = next(
        x
        for x in np.random.default_rng(0).normal(size=(50, 30))
        if mlecheck.fit("arma(1,1,conditional)", x).params["ma"] < -0.9999
    )
    fit = mlecheck.fit("arma(1,1,conditional)", x)
    assert fit.params["ma"] >= -1
    assert fit.model.loglik(Data(x), fit.params | {"ma": np.array([-1.005])}) > fit.loglik + 0.01
    assert mlecheck.verify("arma(1,1,conditional)", x, fit.params).ok
    wrong = mlecheck.verify("arma(1,1,conditional)", x, fit.params | {"ma": [-1.3]})
    assert not wrong.ok
    assert wrong.better["ma"] >= -1


def test_an_ar_that_is_not_stationary_is_outside_the_exact_model():
    verdict = mlecheck.verify("arma(1,0)", X, {"mean": 3.0, "ar": [1.0], "sd": 1.0})
    assert not verdict.ok
    assert "stationary" in str(verdict)


@pytest.mark.parametrize("estimator", ["opg", "approx"])
def test_the_errors_of_statsmodels_pass_and_larger_ones_fail(estimator):
    found = ARIMA(X, order=(1, 0, 1)).fit(cov_type=estimator)
    answer, errors = (
        dict(zip(("mean", "ar", "ma", "var"), values, strict=True)) for values in (found.params, found.bse)
    )
    assert mlecheck.verify(
        "arma", X, answer | {"stderr": errors, "loglik": found.llf, "aic": found.aic, "bic": found.bic}
    ).ok
    assert not mlecheck.verify("arma", X, answer | {"stderr": errors | {"ar": 2 * errors["ar"]}}).ok
