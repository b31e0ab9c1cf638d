import numpy as np
import pytest
from scipy import stats

import mlecheck
from mlecheck.models.registry import get_model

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


@pytest.mark.parametrize("loc", [150.35, "150.35", "150."])
def test_a_lower_peak_fails_and_the_higher_one_is_shown(loc):
    verdict = mlecheck.verify("cauchy", [100, 100.1, 100.2, 150.3, 150.4], {"loc": loc}, fixed={"scale": 0.2})
    assert (verdict.ok, verdict.better["loc"]) == (False, pytest.approx(100.1, abs=0.01))
    assert loc == "150." or "there is a higher one" in verdict.message


def test_a_mixture_at_a_lower_peak_fails():
    spread = stats.norm.ppf((np.arange(20) + 0.5) / 20)
    left, middle, right = spread - 100, spread, spread + 300
    groups = [left, np.r_[middle, right]]
    lower = {"proportions": [1 / 3, 2 / 3], "means": [g.mean() for g in groups], "sds": [g.std() for g in groups]}
    verdict = mlecheck.verify("normal_mixture", np.r_[left, middle, right], lower)
    assert (verdict.ok, verdict.better["means"]) == (False, pytest.approx([-50, 300], abs=0.01))


SCORES = stats.norm.ppf((np.arange(100) + 0.5) / 100) / stats.norm.ppf((np.arange(100) + 0.5) / 100).std()


@pytest.mark.parametrize(
    ("mean", "sd", "typed", "digits"),
    [(1000.41, 0.02, {"mean": "1000", "sd": "0.02"}, 6), (0.0041, 1e-4, {"mean": "0", "sd": "0.0001"}, 3)],
)
def test_rounding_excuses_half_a_nat_at_most(mean, sd, typed, digits):
    verdict = mlecheck.verify("normal", mean + sd * SCORES, typed)
    assert (verdict.ok, f"give {digits} significant digits" in verdict.diagnosis) == (False, True)


@pytest.mark.parametrize(("gap", "ok"), [(0.49, True), (0.51, False)])
def test_the_limit_on_rounding_is_one_standard_error(gap, ok):
    assert mlecheck.verify("normal", 100 + (gap / 50) ** 0.5 + SCORES, {"mean": "100", "sd": "1.00"}).ok == ok


@pytest.mark.parametrize(
    ("family", "x", "typed"),
    [
        ("uniform", [1.2296, 2, 3, 4.5604], {"low": "1.23", "high": "4.56"}),
        ("categorical", [0, 1, 2], {"p": ["0.333", "0.333", "0.333"]}),
    ],
)
def test_rounding_may_cross_an_end_point_or_spoil_a_sum_of_shares(family, x, typed):
    assert mlecheck.verify(family, x, typed).ok


@pytest.mark.parametrize(
    ("gap", "tolerance", "ok"), [(0.49, 0.01, True), (0.51, 0.01, False), (1.9, 2, True), (2.1, 2, False)]
)
def test_large_weights_raise_the_tolerance_to_half_a_nat_and_leave_a_larger_one_alone(gap, tolerance, ok):
    params = {"mean": (2 * gap / 3e6) ** 0.5, "sd": 1.0}
    assert mlecheck.verify("normal", SCORES, params, weights=np.full(100, 3e4), tolerance=tolerance).ok == ok


def own_exponential(logpdf, draws):
    def sample(rng, size, scale):
        draws.append(size)
        return rng.exponential(scale, size)

    return mlecheck.define_family("own", parameters={"scale": mlecheck.Scale()}, logpdf=logpdf, sample=sample)


def test_a_density_that_is_not_normalised_is_refused():
    family = own_exponential(lambda x, scale: -x / scale - 2 * np.log(scale), [])
    with pytest.raises(mlecheck.UsageError, match="integrates to"):
        mlecheck.verify(family, X + 1, {"scale": 2.0})


def test_a_definition_is_examined_once():
    draws = []
    family = own_exponential(lambda x, scale: -x / scale - np.log(scale), draws)
    assert mlecheck.verify(family, X + 1, {"scale": 2.0}).ok
    draws.clear()
    assert (mlecheck.verify(family, X + 1, {"scale": 2.0}).ok, draws) == (True, [])


SKEWED = np.random.default_rng(0).gamma(1.0, size=200)
FIT = {"mean": SKEWED.mean(), "sd": SKEWED.std()}
LOGLIK = stats.norm.logpdf(SKEWED, *FIT.values()).sum()
Z = stats.zscore(SKEWED)
PRODUCTS = np.cov([Z, Z * Z - 1], ddof=0) * 200 / SKEWED.var()
INVERSE = np.diag([1, 0.5]) * SKEWED.var() / 200


@pytest.mark.parametrize(
    ("reported", "ok", "words"),
    [
        ({"loglik": LOGLIK, "aic": 4 - 2 * LOGLIK}, True, "loglik is right; aic is right"),
        ({"loglik": f"{LOGLIK:.0f}"}, True, "loglik is right"),
        ({"loglik": round(LOGLIK)}, False, "the reported loglik"),
        ({"loglik": -LOGLIK}, False, "sign is reversed"),
        ({"bic": 4 - 2 * LOGLIK}, False, "the reported bic"),
        ({"vcov": INVERSE}, True, "the observed information"),
        ({"vcov": np.linalg.inv(PRODUCTS)}, True, "the outer product"),
        ({"stderr": np.sqrt(np.diag(INVERSE @ PRODUCTS @ INVERSE))}, True, "a sandwich"),
        ({"stderr": [INVERSE[0, 0] ** 0.5, None]}, True, "the observed information"),
        ({"stderr": [INVERSE[0, 0] ** 0.5, np.nan]}, False, "the stderr of sd"),
        ({"stderr": [9.0, None]}, False, "the stderr of mean"),
        ({"stderr": {"mean": "9.00"}}, False, "the stderr of mean"),
    ],
)
def test_what_else_a_fit_reports_is_checked(reported, ok, words):
    verdict = mlecheck.verify("normal", SKEWED, FIT | reported)
    assert (verdict.ok, words in verdict.message) == (ok, True), verdict.message


def test_a_loglik_may_have_been_worked_out_before_the_parameters_were_rounded():
    typed = {"mean": "100", "sd": "1.00", "loglik": stats.norm.logpdf(SCORES).sum(), "stderr": {"mean": 0.1}}
    assert mlecheck.verify("normal", 100.08 + SCORES, typed).ok
    assert not mlecheck.verify("normal", 100.08 + SCORES, typed | {"stderr": {"mean": 0.2}}).ok


def test_errors_on_a_boundary_are_said_to_be_untested():
    verdict = mlecheck.verify("bernoulli", [1, 1, 1], {"p": 1.0, "stderr": 9.0})
    assert (verdict.ok, "not tested: the maximum is on a boundary" in verdict.message) == (True, True)


def test_a_gap_that_high_precision_contradicts_is_an_error_and_no_verdict(monkeypatch):
    """The normal density, with a fault that only float64 suffers: it favours a mean of 0 or more."""

    def logpdf(_, x, mean, sd):
        error = (np.asarray(mean) < 0) if isinstance(x, np.ndarray) else 0
        return -((x - mean) ** 2) / (2 * sd * sd) - np.log(sd) - error

    monkeypatch.setattr(type(get_model("normal")), "logpdf", logpdf)
    with pytest.raises(mlecheck.UsageError, match="cannot be judged"):
        mlecheck.verify("normal", X - 1, {"mean": -1e-9, "sd": (2 / 3) ** 0.5})


def test_a_penalised_fit_may_report_its_loglik_with_the_penalty_or_without():
    """With sd fixed at 1, the penalty 100·mean² on 200 values halves their mean."""
    options, mean = {"fixed": {"sd": 1}, "penalty": lambda mean, sd: 100 * mean**2}, SKEWED.mean() / 2
    plain = stats.norm.logpdf(SKEWED, mean).sum()
    for loglik, ok in ((plain, True), (plain - 100 * mean**2, True), (plain + 1, False)):
        verdict = mlecheck.verify("normal", SKEWED, {"mean": mean, "loglik": loglik, "aic": 0.0}, **options)
        assert verdict.ok == ok
    assert not mlecheck.verify("normal", SKEWED, {"mean": 2 * mean}, **options).ok


@pytest.mark.parametrize(("slope", "ok"), [(0.0, True), ("0.00", True), (0.1, False)])
def test_a_fixed_entry_must_be_at_its_value(slope, ok):
    params = {"coef": [SKEWED.mean(), slope], "sd": SKEWED.std(), "aic": 4 - 2 * LOGLIK}
    assert mlecheck.verify("linear", np.c_[np.ones(200), Z**3], params, y=SKEWED, fixed={"coef": {1: 0}}).ok == ok
