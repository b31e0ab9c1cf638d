"""Wrong fits from public bug reports, each of a model that only `define_model` can state."""

import json

import numpy as np
import pytest
from scipy import stats

import mlecheck
from mlecheck import Interval, Location, Scale, define_model


@pytest.fixture(scope="module")
def reports(shared):
    listed = json.loads((shared / "reported-fits.json").read_text())
    return {entry["library"].split()[0]: entry for entry in listed if entry["model"] == "own"}


def test_every_report_of_an_own_model_has_a_test_here(reports):
    assert reports.keys() == {"statsmodels", "pyglmnet", "statsforecast", "iminuit"}


def test_exposure_logged_twice_is_not_the_maximum(reports):
    def loglik(data, coef):
        rate = data["exposure"] * np.exp(data["x"] @ coef)
        return data["y"] * np.log(rate) - rate - np.log(-np.expm1(-rate))

    def simulate(rng, n, coef):
        x, exposure = np.c_[np.ones(n), rng.normal(size=n)], rng.uniform(2, 20, n)
        rate = exposure * np.exp(x @ coef)
        first = stats.truncexpon.ppf(rng.random(n), rate)  # The time of the first event, given that there is one.
        return {"x": x, "exposure": exposure, "y": 1 + rng.poisson(rate - first)}

    model = define_model("truncated_poisson", {"coef": Location(size=2, ordinary=(-1, 1))}, loglik, simulate)
    entry = reports["statsmodels"]
    verdict = mlecheck.verify(model, entry["data"], entry["returned"])
    assert not verdict.ok
    assert verdict.gap == pytest.approx(entry["gap"], rel=1e-6)
    assert mlecheck.verify(model, entry["data"], entry["better"]).ok


@pytest.mark.parametrize("in_loglik", [False, True])
def test_an_elastic_net_that_stops_short_is_not_the_maximum(reports, in_loglik):
    def penalty(coef, n):
        return n * 0.9 * (0.5 * np.sum(np.abs(coef[1:])) + 0.25 * np.sum(coef[1:] ** 2))

    def loglik(data, coef):
        squares = np.sum((data["y"] - coef[0] - data["x"] @ coef[1:]) ** 2)
        return -squares / 2 - (penalty(coef, len(data["y"])) if in_loglik else 0)

    def simulate(rng, n, coef):
        x = rng.normal(size=(n, 5))
        return {"x": x, "y": rng.normal(coef[0] + x @ coef[1:])}

    model = define_model("squares", {"coef": Location(size=6)}, loglik, simulate, pseudo=in_loglik)
    entry, options = reports["pyglmnet"], {} if in_loglik else {"penalty": penalty}
    verdict = mlecheck.verify(model, entry["data"], entry["returned"], **options)
    assert not verdict.ok
    assert verdict.gap == pytest.approx(entry["gap"], rel=1e-4)
    assert mlecheck.verify(model, entry["data"], entry["better"], **options).ok


def test_a_wrong_covariance_of_a_regression_with_ar_errors_fails(reports):
    def loglik(data, ar, coef, sd):
        errors = data["y"] - data["x"] @ coef
        squares = (1 - ar[0] ** 2) * errors[0] ** 2 + np.sum((errors[1:] - ar[0] * errors[:-1]) ** 2)
        return np.log(1 - ar[0] ** 2) / 2 - len(errors) * np.log(sd) - squares / (2 * sd**2)

    def simulate(rng, n, ar, coef, sd):
        x, errors = rng.normal(size=(n, 2)), rng.normal(0, sd, n)
        errors[0] /= np.sqrt(1 - ar[0] ** 2)
        for t in range(1, n):
            errors[t] += ar[0] * errors[t - 1]
        return {"x": x, "y": x @ coef + errors}

    parameters = {"ar": Interval(-1, 1, size=1), "coef": Location(size=2), "sd": Scale()}
    model, entry = define_model("ar_errors", parameters, loglik, simulate), reports["statsforecast"]
    verdict = mlecheck.verify(model, entry["data"], entry["returned"] | {"vcov": entry["returned_cov"]})
    assert not verdict.ok
    assert "vcov" in verdict.message or "covariance" in verdict.message
    assert mlecheck.verify(model, entry["data"], entry["better"] | {"vcov": entry["better_cov"]}).ok


def test_errors_at_a_limit_are_named_as_not_tested(reports):
    def loglik(data, a, b):
        return -(((data["y"] - a * data["x"] * np.exp(b * data["x"])) / 0.05) ** 2) / 2

    def simulate(rng, n, a, b):
        x = rng.uniform(0.01, 1, n)
        return {"x": x, "y": rng.normal(a * x * np.exp(b * x), 0.05)}

    parameters = {"a": Location(ordinary=(5, 15)), "b": Interval(-1.5, 0.5, ends=(-1.5, 0.5))}
    model, entry = define_model("growth", parameters, loglik, simulate), reports["iminuit"]
    verdict = mlecheck.verify(model, entry["data"], entry["returned"] | {"stderr": entry["returned_se"]})
    assert verdict.gap == pytest.approx(entry["gap"], rel=1e-3)
    assert "stderr was not tested" in verdict.message
