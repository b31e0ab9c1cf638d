"""What ARMA and GARCH models share: public fits, proofs, units, and each way in."""

import json

import numpy as np
import pytest
from running import QUICK_FLAGS, cli, write

import mlecheck
from mlecheck.cases.case import admit
from mlecheck.core.data import Data
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import prove

NAMES = ["arma(0,0)", "arma(1,1)", "arma(3,0)", "arma(0,2)", "arma(3,1)", "arma(2,1,conditional)"]
NAMES += ["garch(1,1)", "garch(2,0)", "garch(2,2)", "garch(1,2,backcast)"]


def drawn(name, size, seed=0):
    model, rng = get_model(name), np.random.default_rng(seed)
    truth = model.draw({key: rng.random() for key in model.parameters}, rng, 1)
    return model, truth, model.simulate(rng, size, truth)


def test_public_data_is_fitted_as_in_r(shared):
    entries = json.loads((shared / "data" / "models.json").read_text())
    entries = [entry for entry in entries if entry["model"].startswith(("arma", "garch"))]
    assert len(entries) == 4
    for entry in entries:
        fit = mlecheck.fit(entry["model"], entry["data"]["x"])
        assert -1e-6 < fit.loglik - entry["loglik"] < 1e-3
        for name, value in entry["params"].items():
            np.testing.assert_allclose(fit.params[name], value, rtol=1e-4)
    # Fiorentini, Calzolari and Panattoni (1996) give these errors, from the Hessian.
    errors = np.hstack(list(fit.stderr.values()))
    np.testing.assert_allclose(errors, [0.00846212, 0.00285271, 0.0265228, 0.0335527], rtol=1e-3)


@pytest.mark.parametrize("name", NAMES)
def test_a_batch_and_fifty_digits_give_the_same_likelihood(name):
    model, truth, data = drawn(name, 30)
    other = drawn(name, 30, seed=1)[1]
    proof = prove(model, data, truth, other)
    assert proof.method == "at 50 digits"
    batch = {key: np.array([truth[key], other[key]]) for key in truth}
    np.testing.assert_allclose(model.loglik(data, batch), [proof.returned, proof.better], rtol=1e-12)
    for key in truth:
        each = [model.loglik(data, truth | {key: point[key]}) for point in (truth, other)]
        np.testing.assert_allclose(model.loglik(data, truth | {key: batch[key]}), each, rtol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_residuals_of_simulated_series_are_independent_standard_normals(name):
    model, truth, data = drawn(name, 20_000)
    residuals = model.residuals(data, truth)
    moments = [residuals.mean(), residuals.var() - 1]
    moments += [np.corrcoef(values[1:], values[:-1])[0, 1] for values in (residuals, residuals**2)]
    assert np.abs(moments).max() < 0.04


@pytest.mark.parametrize("name", NAMES)
def test_the_maximum_beats_the_truth_at_any_units_and_offset(name):
    model, truth, data = drawn(name, 300)
    top = mlecheck.fit(name, data.x).loglik
    assert top > model.loglik(data, truth)
    for shift, factor in ((0.0, 1e-9), (1e17, 1e9)):
        moved = mlecheck.fit(name, shift + factor * data.x)
        assert moved.loglik + len(model.residuals(data, truth)) * np.log(factor) == pytest.approx(top, abs=1e-4)


@pytest.mark.parametrize("name", ["arma(2,1)", "arma(1,1,conditional)", "garch(2,1)"])
def test_holding_a_parameter_at_its_estimate_changes_nothing(name):
    x = drawn(name, 400)[2].x
    free = mlecheck.fit(name, x)
    for key, value in free.params.items():
        assert mlecheck.fit(name, x, fixed={key: value}).loglik == pytest.approx(free.loglik, abs=1e-6)
    key = "ar" if "ar" in free.params else "alpha"
    partly = mlecheck.fit(name, x, fixed={key: {0: free.params[key][0]}})
    assert partly.loglik == pytest.approx(free.loglik, abs=1e-6)


@pytest.mark.parametrize("name", ["arma(1,1)", "garch(1,1)"])
def test_many_series_are_fitted_as_each_alone(name):
    xs = drawn(name, (3, 200))[2].x
    np.testing.assert_allclose(mlecheck.fit_many(name, xs).loglik, [mlecheck.fit(name, x).loglik for x in xs])


@pytest.mark.parametrize(
    ("name", "x"),
    [
        *((name, x) for name in ("arma", "arma(1,1,conditional)", "garch") for x in ([1.0], [1.0, 2.0], [0.1] * 30)),
        ("arma(1,0)", [1.0, -1.0] * 20),
        ("arma(1,0,conditional)", 0.5 ** np.arange(20)),
        ("garch", [1.0, -2.0, 4.0, 0.5, -1.0, 3.0, 0.0, 0.0, 0.0]),
    ],
)
def test_a_series_that_is_too_short_or_fitted_exactly_has_no_maximum(name, x):
    with pytest.raises(NoMaximum):
        mlecheck.fit(name, x)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("arima", "'arma'"),
        ("ar(1)", "'arma'"),
        ("arma(1)", "arma\\(p,q"),
        ("arma(1,0,1)", "no differencing"),
        ("arma(1,1,css)", "conditional"),
        ("arma(1000,1)", "up to 12"),
        ("garch(0,1)", "at least one alpha"),
    ],
)
def test_a_wrong_name_says_what_to_write(name, words):
    with pytest.raises(UsageError, match=words):
        get_model(name)


def test_the_command_line_fits_and_verifies_a_column(tmp_path):
    x = drawn("arma(1,1)", 200)[2].x
    path = write(tmp_path / "series.csv", "level\n" + "\n".join(map(str, x)))
    fit = mlecheck.fit("arma", x)
    assert f"{fit.loglik:.4f}" in cli("fit", path, "--family=arma(1,1)").stdout
    mean, (ar,), (ma,), sd = fit.params.values()
    right, flipped = (
        cli("verify", path, "--family=arma", f"--params=mean={mean},ar={ar},ma={value},sd={sd}") for value in (ma, -ma)
    )
    assert right.exit_code == 0
    assert (flipped.exit_code, "opposite sign" in flipped.stdout) == (1, True)


def test_arima_in_r_passes_with_its_errors_and_its_conditional_fit_is_named(r_packages, root):
    command = f"{r_packages()} {root}/examples/arma.R"
    flags = [*QUICK_FLAGS[:-1], "--checks=maximum,loglik,stderr", "--family=arma(1,0)"]
    assert cli("check", "--command", f"{command} 1 0 ML", *flags).exit_code == 0
    assert "arma(1,0,conditional)" in cli("check", "--command", f"{command} 1 0 CSS", *flags).stdout


def test_a_series_whose_past_never_varies_says_nothing_of_ar_and_makes_no_case(quiet):
    assert admit(get_model("arma(1,1,conditional)"), Data(np.append(np.ones(46), 0.0)), {}) is None
