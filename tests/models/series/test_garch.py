import json

import numpy as np
import pytest
from arch import arch_model
from zoo.series import garch

import mlecheck
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.models.series._variances import backcast, derivatives
from mlecheck.numerics.derivatives import expand

TRUTH = {"mean": np.float64(0.1), "omega": np.float64(0.1), "alpha": np.array([0.15]), "beta": np.array([0.75])}
X = get_model("garch").simulate(np.random.default_rng(0), 600, TRUTH).x
GROWING = X * np.exp(np.arange(600) / 100)  # Its likelihood peaks past a persistence of 1.


def named(vector, p):
    return {
        "mean": vector[..., 0],
        "omega": vector[..., 1],
        "alpha": vector[..., 2 : 2 + p],
        "beta": vector[..., 2 + p :],
    }


@pytest.mark.parametrize(("p", "weights"), [(1, [0.1, 0.8]), (2, [0.1, 0.05, 0.5, 0.2]), (2, [0.3, 0.2])])
def test_the_backcast_likelihood_equals_that_of_arch(p, weights):
    vector, q = np.array([0.3, 0.2, *weights]), len(weights) - p
    ours = get_model(f"garch({p},{q},backcast)").loglik(Data(X), named(vector, p))
    assert ours == pytest.approx(arch_model(X, p=p, q=q).fix(vector).loglikelihood, rel=1e-12)


@pytest.mark.parametrize("start", ["mean", "backcast"])
def test_the_derivatives_are_those_of_the_likelihood(start):
    model, x, vector = get_model(f"garch(2,2,{start})"), X[:40], np.array([0.4, 0.2, 0.1, 0.15, 0.3, 0.2])
    _, gradient, hessian = derivatives(x, backcast(x) if start == "backcast" else None, vector, 2)
    local = expand(lambda steps: model.loglik(Data(x), named(vector + steps, 2)), 6, 40, 1e-4 * np.eye(6))
    np.testing.assert_allclose(gradient, local.gradient, rtol=1e-6)
    np.testing.assert_allclose(hessian, local.hessian, rtol=1e-4, atol=1e-4)


def test_the_reported_fit_of_arch_is_convicted(shared):
    entries = json.loads((shared / "reported-fits.json").read_text())
    (entry,) = [entry for entry in entries if entry["model"] == "garch(1,1)"]
    verdict = mlecheck.verify(entry["model"], entry["data"]["x"], entry["returned"])
    assert not verdict.ok
    assert verdict.gap >= entry["gap"] - 1e-6


def test_fits_with_and_without_stationarity_both_pass_and_a_witness_is_stationary():
    inside, outside = (garch(GROWING, stationary=flag) for flag in (True, False))
    assert outside["alpha"] + outside["beta"] > 1.01
    assert outside["loglik"] > inside["loglik"] + 1
    assert mlecheck.verify("garch", GROWING, inside).ok
    assert mlecheck.verify("garch", GROWING, outside).ok
    better = mlecheck.verify("garch", GROWING, TRUTH).better
    assert 0.9999 < better["alpha"] + better["beta"] < 1


def test_an_answer_past_stationarity_must_be_a_local_maximum():
    outside = garch(GROWING, stationary=False)
    short = {name: outside[name] for name in TRUTH} | {"alpha": 0.97 * outside["alpha"]}
    assert get_model("garch").loglik(Data(GROWING), short) > mlecheck.fit("garch", GROWING).loglik
    assert not mlecheck.verify("garch", GROWING, short).ok


@pytest.mark.parametrize("estimator", ["robust", "classic"])
def test_the_errors_of_arch_pass_and_larger_ones_fail(estimator):
    found = arch_model(X).fit(disp="off", cov_type=estimator)
    answer, errors = named(found.params.to_numpy(), 1), named(found.std_err.to_numpy(), 1)
    name = "garch(1,1,backcast)"
    assert mlecheck.verify(name, X, answer | {"stderr": errors, "loglik": found.loglikelihood, "bic": found.bic}).ok
    assert not mlecheck.verify(name, X, answer | {"stderr": errors | {"beta": 2 * errors["beta"]}}).ok


def test_errors_are_not_tested_at_a_persistence_of_1():
    best = mlecheck.fit("garch", GROWING).params
    verdict = mlecheck.verify("garch", GROWING, best | {"stderr": {"beta": [100.0]}})
    assert verdict.ok
    assert "boundary" in str(verdict)


def test_alpha_comes_back_as_exactly_0_where_large_values_follow_small_ones():
    x = np.random.default_rng(0).normal(size=300) * np.tile([1.0, 3.0], 150)
    fit = mlecheck.fit("garch(1,0)", x)
    assert (fit.params["alpha"][0], fit.params["omega"]) == (0, pytest.approx(x.var()))
