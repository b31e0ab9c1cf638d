import numpy as np
import pytest
from scipy import stats

import mlecheck

X = np.array([0.0, 1.0, 2.0])


def test_the_maximum_passes_and_the_unbiased_variance_does_not():
    assert mlecheck.verify("normal", X, {"mean": 1, "var": 2 / 3}).ok
    verdict = mlecheck.verify("normal", X, {"mean": 1, "sd": 1.0})
    assert (verdict.ok, bool(verdict), verdict.confirmed) == (False, False, "at 50 digits")
    assert verdict.gap == pytest.approx(1.5 * np.log(1.5) - 0.5)
    assert verdict.better == pytest.approx({"mean": 1, "sd": (2 / 3) ** 0.5})
    assert "N-1" in verdict.diagnosis


def test_a_typed_rate_is_recognised_and_a_name_that_means_nothing_is_listed():
    verdict = mlecheck.verify("exponential", np.tile([1.0, 13.0], 50), {"scale": "0.143", "loc": 1})
    assert ("scale holds the rate" in verdict.diagnosis, "ignoring loc" in verdict.message) == (True, True)


def test_one_round_value_is_not_diagnosed_as_a_floor():
    assert mlecheck.verify("normal", X, {"mean": 1, "sd": 3}).diagnosis is None


@pytest.mark.parametrize(
    ("mean", "ok"), [("101", True), (101.0, False), ("101.0", False), ("102", False), ("1e2", False)]
)
def test_only_text_is_taken_as_rounded_and_to_no_fewer_than_three_digits(mean, ok):
    verdict = mlecheck.verify("normal", X + 100.4, {"mean": mean, "sd": "0.816"})
    assert (verdict.ok, verdict.rounded) == (ok, ok)


def test_keywords_change_the_maximum():
    censored = np.array([False, False, True])
    assert mlecheck.verify("exponential", X + 1, {"scale": 3}, censored=censored).ok
    assert not mlecheck.verify("exponential", X + 1, {"scale": 2}, censored=censored).ok
    assert mlecheck.verify("normal", X, {"sd": (5 / 3) ** 0.5}, fixed={"mean": 0}).ok
    assert not mlecheck.verify("normal", X, {"mean": 1, "sd": stats.tstd(X, ddof=0)}, fixed={"mean": 0}).ok


def test_a_point_outside_the_domain_fails_with_the_reason():
    verdict = mlecheck.verify("normal", X, {"mean": 1, "sd": -1})
    assert (verdict.ok, "sd = -1" in verdict.message) == (False, True)


@pytest.mark.parametrize(
    ("params", "words"),
    [({"mean": 1}, "needs values for mean, sd"), ({"mean": "one", "sd": 1}, "must be a number"), ((1, 1), "must map")],
)
def test_bad_parameters_are_refused(params, words):
    with pytest.raises(mlecheck.UsageError, match=words):
        mlecheck.verify("normal", X, params)


def test_constant_data_has_no_maximum_to_verify():
    with pytest.raises(mlecheck.NoMaximum):
        mlecheck.verify("normal", [0.1] * 3, {"mean": 0.1, "sd": 1e-17})


@pytest.mark.parametrize(("gap", "ok"), [(0.009, True), (0.011, False)])
def test_the_default_tolerance_is_a_hundredth_of_a_nat(gap, ok):
    assert mlecheck.verify("normal", [-1, 1], {"mean": gap**0.5, "sd": 1.0}).ok == ok


@pytest.mark.parametrize(
    ("family", "x", "guess"),
    [
        ("poisson", [3] * 9 + [4], {"rate": 4}),
        ("poisson", [3] * 9 + [4], {"rate": np.hypot(3.1, 2)}),
        ("bernoulli", [0] * 6 + [1] * 4, {"p": 0.5}),
    ],
)
def test_no_cause_is_made_up_for_a_guess(family, x, guess):
    verdict = mlecheck.verify(family, x, guess)
    assert (verdict.ok, verdict.diagnosis) == (False, None)
