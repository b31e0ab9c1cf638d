"""`verify(result)` on lifelines and hmmlearn, whose real fitted state is brought over from the Python that has them."""

import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

from mlecheck import UsageError, verify


def rebuilt(state):
    if not (isinstance(state, dict) and "attributes" in state):
        return state
    instance = type(state["class"], (), {"__module__": state["module"]})()
    vars(instance).update({name: rebuilt(one) for name, one in state["attributes"].items()})
    return instance


@pytest.fixture(scope="module")
def fitted(other_python):
    """`fitted(name, **keywords)` gives the arguments for `verify`, and the library's own ℓ."""
    command = [other_python, "-I", Path(__file__).with_name("fits_elsewhere.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def fitted(name, **keywords):
            process.stdin.write(pickle.dumps((name, keywords), protocol=4))
            process.stdin.flush()
            state, data, loglik = pickle.load(process.stdout)
            return (rebuilt(state), *data), loglik

        yield fitted


UNIVARIATE = ["weibull", "lognormal", "log-logistic", "exponential"]


@pytest.mark.parametrize("name", [*UNIVARIATE, "weibull aft", "lognormal aft", "log-logistic aft", "cox", "ridge cox"])
def test_lifelines_fit_stopped_early_fails_until_it_starts_from_the_better_point(fitted, name):
    finished, loglik = fitted(name)
    good, bad = verify(*finished), verify(*fitted(name, early=True)[0])
    assert (good.ok, bad.ok) == (True, False)
    if name != "ridge cox":  # Its own figure has the penalty in it.
        assert good.loglik == pytest.approx(loglik)
    assert "fit_options" in bad.diagnosis
    assert verify(*fitted(name, early=True, **bad.start)[0]).ok
    if name not in UNIVARIATE:
        params = getattr(finished[0], "_model", finished[0]).params_
        assert bad.better.to_dict() == pytest.approx(params.to_dict(), abs=2e-3)


@pytest.mark.parametrize("covariance_type", ["diag", "full", "spherical"])
def test_hmm_stopped_early_fails_and_the_better_point_has_its_order_of_states(fitted, covariance_type):
    finished, loglik = fitted("hmm", covariance_type=covariance_type)
    good, bad = verify(*finished), verify(*fitted("hmm", covariance_type=covariance_type, early=True)[0])
    assert (good.ok, bad.ok) == (True, False)
    assert good.loglik == pytest.approx(loglik)
    assert "n_iter=2" in bad.diagnosis
    assert "`lengths`" in bad.caveat
    for name in ("means_", "transmat_"):
        np.testing.assert_allclose(good.better[name], getattr(finished[0], name), atol=1e-3)


def test_hmms_prior_on_the_variances_is_named_as_the_cause(fitted):
    assert "covars_prior=0.01" in verify(*fitted("small hmm")[0]).diagnosis


@pytest.mark.parametrize(
    ("name", "keywords", "words"),
    [
        ("weibull aft", {"ancillary": True}, "ancillary"),
        ("weibull aft", {"penalizer": 0.1}, "penalizer=0.1"),
        ("ridge cox", {"strata": "site"}, "strata"),
        ("ridge cox", {"l1_ratio": 0.5}, "l1_ratio=0.5"),
        ("hmm", {"covariance_type": "tied", "early": True}, "tied"),
        ("hmm", {"transmat_prior": 3.0, "early": True}, "transmat_prior=3"),
        ("hmm of pieces", {}, "fitted to other data, or with an option"),
    ],
)
def test_option_that_changes_the_model_is_refused(fitted, name, keywords, words):
    with pytest.raises(UsageError, match=words):
        verify(*fitted(name, **keywords)[0])


def test_regression_needs_the_very_data_frame_that_was_fitted(fitted):
    (result, table), _ = fitted("weibull aft")
    with pytest.raises(UsageError, match=r"verify\(result, df\)"):
        verify(result)
    with pytest.raises(UsageError, match="fitted to other data"):
        verify(result, table.assign(dose=table.dose.to_numpy()[::-1]))
    assert verify(result, df=table).ok
    with pytest.raises(UsageError, match="does not suit the formula"):
        verify(fitted("cox")[0][0], table.drop(columns="site"))
