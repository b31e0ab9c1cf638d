"""`loglik` and `stderr`, against scipy's density and textbook errors."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats
from surfaces import case_on, surface
from trials import BEST, X, case_of, short_by, trial_of, verdict

from mlecheck.checks import information
from mlecheck.checks.registry import CHECKS
from mlecheck.models.registry import get_model

ERRORS = {"mean": 2 / 50**0.5, "sd": 2 / 100**0.5}
VCOV = np.diag([4 / 50, 4 / 100])


def height(at):
    return stats.norm.logpdf(X, at["mean"], at["sd"]).sum()


@pytest.mark.parametrize("at", [BEST, short_by(5)])
@pytest.mark.parametrize(("off", "status"), [(0.01, "pass"), (-0.01, "pass"), (0.0102, "fail"), (-0.0102, "fail")])
def test_loglik_is_held_to_the_subjects_own_answer(at, off, status):
    for index in (0, 1):
        assert verdict("loglik", trial_of(at | {"loglik": height(at) + off}, index=index)) == status


@pytest.mark.parametrize(
    ("value", "status"),
    [(None, None), (np.nan, "fail"), ("high", "fail"), (np.zeros(50), "fail"), (np.array([height(BEST)]), "pass")],
)
def test_loglik_is_one_number(value, status):
    assert verdict("loglik", trial_of(BEST | {"loglik": value})) == status


@pytest.mark.parametrize(
    ("dtype", "ulps", "status"), [("float32", 0.9, "pass"), ("float32", 1.1, "fail"), ("float64", 0.9, "fail")]
)
def test_loglik_on_float32_data_may_be_a_float32(dtype, ulps, status):
    at = BEST | {"sd": 1e-4}
    assert verdict("loglik", trial_of(at | {"loglik": height(at) * (1 + ulps / 2**23)}, case_of(dtype=dtype))) == status


@pytest.mark.parametrize(
    ("reported", "words"),
    [
        (-height(BEST), "sign"),
        (height(BEST) / 50, "the mean"),
        (-height(BEST) / 50, "negated mean"),
        (-2 * height(BEST), "deviance"),
        (np.log10(stats.norm.pdf(X, 3, 2)).sum(), "base 10"),
        (np.log2(stats.norm.pdf(X, 3, 2)).sum(), "base 2"),
        (-50 * np.log(2) - 25, "leaves out the constant"),
    ],
)
def test_a_usual_slip_in_loglik_is_named(reported, words):
    assert words in CHECKS["loglik"].judge(trial_of(BEST | {"loglik": reported})).message


@pytest.mark.parametrize("name", ERRORS)
@pytest.mark.parametrize(
    ("factor", "status"), [(1.049, "pass"), (0.951, "pass"), (1.072, "fail"), (0.948, "fail"), (np.nan, "fail")]
)
def test_errors_lie_within_5_percent(name, factor, status):
    """The largest usual error of the mean is the sandwich with N/(N-k), which is 2.1% above the textbook's."""
    errors = ERRORS | {name: factor * ERRORS[name]}
    for stderr in (errors, {name: errors[name]}, np.array(list(errors.values()))):
        assert verdict("stderr", trial_of(BEST | {"stderr": stderr})) == status
    if not factor < 1:
        assert verdict("stderr", trial_of(BEST | {"vcov": np.diag(list(errors.values())) ** 2})) == status


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"mean": 3.0, "var": 4.0, "stderr": {"var": 4 * (2 / 50) ** 0.5}}, "pass"),
        ({"mean": 3.0, "var": 4.0, "stderr": {"var": ERRORS["sd"]}}, "fail"),
        ({"sd": 2.0, "mean": 3.0, "vcov": VCOV}, "pass"),
        ({"sd": 2.0, "mean": 3.0, "vcov": VCOV[::-1, ::-1]}, "pass"),
        (BEST | {"vcov": VCOV[::-1, ::-1]}, "fail"),
        (BEST | {"vcov": VCOV + 0.005 * (1 - np.eye(2))}, "pass"),
        (BEST | {"vcov": VCOV + 0.007 * (1 - np.eye(2))}, "fail"),
        (BEST | {"vcov": 4 / 50}, "pass"),
        (BEST | {"vcov": 8 / 50}, "fail"),
        (BEST | {"vcov": 2 * VCOV, "stderr": ERRORS}, "fail"),
        (BEST | {"stderr": {"mean": None, "other": 1.0}}, None),
        (BEST | {"stderr": "none"}, None),
        (BEST | {"stderr": {"mean": np.ones(2)}}, None),
        (BEST | {"vcov": np.eye(3)}, None),
        (BEST | {"stderr": 1.0}, None),
        (short_by(0.02) | {"stderr": {"mean": 9.0}}, None),
        (BEST, None),
    ],
)
def test_errors_are_read_by_the_answers_own_names_and_order(answer, status):
    assert verdict("stderr", trial_of(answer)) == status


@pytest.mark.parametrize(
    ("reported", "status"),
    [
        ({"stderr": {"mean": np.nan, "sd": 0.2}}, "pass"),
        ({"stderr": {"mean": 0.0, "sd": 0.3}}, "fail"),
        ({"stderr": {"mean": 0.0}}, None),
        ({"vcov": 0.04}, "pass"),
        ({"vcov": 0.08}, "fail"),
        ({"vcov": np.array([[np.nan, 0], [0, 0.04]])}, "pass"),
    ],
)
def test_a_fixed_parameter_needs_no_error(reported, status):
    assert verdict("stderr", trial_of(BEST | reported, case_of(fixed={"mean": 3}))) == status


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (1.3, "fail")])
def test_a_bare_error_is_that_of_the_only_parameter(factor, status):
    answer = {"rate": 3.0, "stderr": factor * (3 / 50) ** 0.5}
    assert verdict("stderr", trial_of(answer, case_of(X, "poisson"))) == status


def test_the_observed_and_the_expected_information_both_pass():
    """On two equal clusters at ±z scales, where z·tanh(z/2) = 1, they are far apart."""
    case = case_of(X, "logistic")
    scale = case.best["scale"]
    observed = scale / np.sqrt(50 * 2 * special.expit(2 / scale) * special.expit(-2 / scale))
    expected = scale * np.sqrt(3 / 50)
    errors = [observed, expected, 0.94 * expected, 1.5 * observed]
    found = [verdict("stderr", trial_of(case.best | {"stderr": {"loc": error}}, case)) for error in errors]
    assert (observed / expected > 1.06, found) == (True, ["pass", "pass", "fail", "fail"])


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (1.06, "pass"), (0.94, "pass"), (0.7, "fail")])
def test_the_expected_information_is_simulated_where_there_is_no_formula(factor, status):
    case = case_of(np.tile([-1.0, -0.8, 0.0, 0.8, 1.0], 10), "scipy.stats.cauchy")
    answer = case.best | {"stderr": {"loc": factor * case.best["scale"] * np.sqrt(2 / 50)}}
    assert verdict("stderr", trial_of(answer, case)) == status


@pytest.mark.parametrize(
    ("x", "family", "name"), [(np.ones(9), "bernoulli", "p"), (X, "uniform", "low"), (np.arange(9), "laplace", "scale")]
)
def test_no_error_is_asked_for_on_an_edge_or_at_a_kink(x, family, name):
    case = case_of(x, family)
    assert verdict("stderr", trial_of(case.best | {"stderr": {name: np.nan}}, case)) is None


def test_an_enormous_loglik_is_allowed_its_rounding():
    at = BEST | {"sd": 1e-9}
    assert verdict("loglik", trial_of(at | {"loglik": height(at) * (1 + 1e-15)})) == "pass"


def test_loglik_is_allowed_our_own_rounding_error():
    """scipy's gamma density at a shape of 10¹³ is out by whole nats, so we cannot tell who is right."""
    x = 1 + 3e-7 * np.linspace(-2, 2, 50)
    at = {"a": 1e13, "loc": 0.0, "scale": 1e-13}
    case = replace(case_of(x), model=get_model("scipy.stats.gamma"), best=at)
    exact = stats.norm.logpdf(x, 1, 1e-13**0.5).sum()
    trial = trial_of(at | {"loglik": exact}, case, index=1)
    assert (abs(trial.loglik - exact) > 0.02, verdict("loglik", trial)) == (True, "pass")


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (2, "fail")])
def test_a_vcov_may_cover_a_vector_and_leave_out_a_matrix(factor, status):
    case = case_of(np.random.default_rng(0).normal(size=(20, 2)), "mvnormal")
    answer = {"cov": case.best["cov"], "mean": case.best["mean"], "vcov": factor * case.best["cov"] / 20}
    assert verdict("stderr", trial_of(answer, case)) == status


def test_a_vcov_of_the_free_parameters_may_be_in_the_familys_order():
    case = case_of(stats.t.ppf((np.arange(200) + 0.5) / 200, 5), "student_t", fixed={"df": 5})
    vcov = np.diag([8 / 6, 8 / 10]) * case.best["scale"] ** 2 / 200
    for order in (["scale", "loc", "df"], ["df", "loc", "scale"]):
        assert verdict("stderr", trial_of({name: case.best[name] for name in order} | {"vcov": vcov}, case)) == "pass"


def test_no_error_is_asked_for_where_the_maximum_is_too_flat_or_of_a_refusal():
    flat = case_of([1, 0], "bernoulli", weights=np.array([0.1, 0.1]))
    assert verdict("stderr", trial_of({"p": 0.5, "stderr": np.nan}, flat)) is None
    assert verdict("stderr", trial_of({"p": 0.5, "stderr": np.nan}, case_of([1, 0], "bernoulli"))) == "fail"


def test_no_error_is_asked_for_at_a_kink_that_nobody_declared():
    case = case_of(np.arange(9) ** 1.5, "scipy.stats.laplace")
    assert verdict("stderr", trial_of(case.best | {"stderr": {"loc": np.nan}}, case)) is None


def test_errors_at_the_maximum_pass_beside_an_answer_that_is_just_short_of_it():
    case = case_of([1, 0], "bernoulli", weights=np.array([0.3, 100]))
    p = 0.3 / 100.3
    assert verdict("stderr", trial_of({"p": 1.2 * p, "stderr": np.sqrt(p * (1 - p) / 100.3)}, case)) == "pass"


@pytest.mark.parametrize(("index", "status"), [(0, "fail"), (1, "pass")])
def test_the_first_case_of_a_task_has_its_loglik_held_to_fifty_digits(index, status, monkeypatch):
    """The normal density, written so that in float64 it cancels. Only high precision can see 0.05 nats."""
    case, at = case_of(X + 1e8), {"mean": 1e8 + 3.1, "sd": 1.0}
    monkeypatch.setattr(type(case.model), "logpdf", lambda _, x, mean, sd: -(x * x - 2 * x * mean + mean * mean) / 2)
    exact = -((case.x - at["mean"]) ** 2).sum() / 2
    assert verdict("loglik", trial_of(at | {"loglik": exact + 0.05}, case, index=index)) == status


def test_a_vcov_in_the_familys_order_may_keep_the_row_of_a_fixed_parameter():
    answer = {"sd": 2.0, "mean": 3.0, "vcov": np.diag([0, 0.04])}
    assert verdict("stderr", trial_of(answer, case_of(fixed={"mean": 3}))) == "pass"
    assert verdict("stderr", trial_of(answer | {"vcov": np.diag([0.04, 0.08])}, case_of())) == "pass"


def test_the_errors_of_an_honest_refusal_are_not_judged():
    answer = short_by(0.005) | {"stderr": {"mean": 9.0}, "converged": False}
    assert verdict("stderr", trial_of(answer, strict=True, may_refuse=True)) is None


@pytest.mark.parametrize(("kink", "status"), [(0, "fail"), (1e-3, None)])
def test_no_error_is_asked_for_where_a_slight_kink_spoils_the_curvature(kink, status):
    case = case_on(surface(lambda t: -t * t - kink * abs(t)), t=0)
    assert verdict("stderr", trial_of({"t": 0.0, "stderr": np.nan}, case)) == status


@pytest.mark.parametrize(
    ("spread", "factor", "status"),
    [(0, 1.069, "pass"), (0, 1.071, "fail"), (0.01, 1.108, "pass"), (0.01, 1.112, "fail"), (np.nan, 3.5, "fail")],
)
def test_a_simulated_information_gets_two_more_points_and_twice_its_noise(spread, factor, status, monkeypatch):
    """The observed information gives an error of 1, and the simulated ones of 10, give or take the spread."""
    errors = itertools.cycle([10 * (1 + spread), 10 * (1 - spread)])
    monkeypatch.setattr(information, "simulated_information", lambda *_: np.array([[next(errors) ** -2]]))
    case = case_on(surface(lambda t: -t * t / 2), t=0)
    assert verdict("stderr", trial_of({"t": 0.0, "stderr": 10 * factor}, case)) == status


def table(matrix, names=("sd", "mean")):
    return {one: dict(zip(names, row, strict=True)) for one, row in zip(names, matrix, strict=True)}


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (BEST | {"vcov": table(VCOV[::-1, ::-1])}, "pass"),
        (BEST | {"vcov": table(VCOV)}, "fail"),
        (BEST | {"vcov": table([[0.04]], ["sd"])}, "pass"),
        (BEST | {"vcov": table([[0.04, 9], [9, 9]], ["sd", "other"])}, "pass"),
        (BEST | {"vcov": {"mean": 0.08}}, None),
        (BEST | {"vcov": {"mean": {"sd": 0.0}}}, None),
        (BEST | {"vcov": "unknown"}, None),
        ({"sd": 2.0, "mean": 3.0, "stderr": np.sqrt([0.04, 0.08])}, "pass"),
        ({"sd": 2.0, "mean": 3.0, "stderr": np.sqrt([0.08, 0.04])}, "pass"),
        (BEST | {"stderr": np.sqrt([0.04, 0.08])}, "fail"),
    ],
)
def test_labels_are_believed_and_positions_may_follow_either_order(answer, status):
    assert verdict("stderr", trial_of(answer)) == status


@pytest.mark.parametrize(("vcov", "remark"), [(np.eye(3), True), (VCOV, False), (None, False)])
def test_a_vcov_that_cannot_be_read_is_said_to_be_unchecked(vcov, remark):
    assert (
        "not checked" in CHECKS["stderr"].judge(trial_of(BEST | {"stderr": ERRORS, "vcov": vcov})).message
    ) == remark


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (1.2, "fail")])
@pytest.mark.parametrize("count", [2, 3])
def test_a_regressions_bare_errors_may_leave_out_the_sd(count, factor, status):
    case = case_of(np.c_[np.ones(52), np.tile([-2, 2], 26)], "linear", y=np.tile([1.0, 1, 5, 5], 13))
    errors = factor * 2 / np.sqrt([52, 208, 104])
    assert verdict("stderr", trial_of(case.best | {"stderr": errors[:count]}, case)) == status


@pytest.mark.parametrize(("upper", "status"), [([1, 2, 4], "fail"), ([2, 4, np.inf], None)])
def test_errors_are_judged_with_an_end_point_held_only_where_an_observation_pins_it(upper, status):
    case = case_of([1, 2, 4], "pareto", upper=np.array(upper, float), weights=np.array([20.0, 30, 10]))
    assert verdict("stderr", trial_of(case.best | {"stderr": {"shape": 99.0}}, case)) == status


@pytest.mark.parametrize(("fixed", "remark"), [(None, True), ({"sd": 2}, False)])
def test_an_error_of_the_wrong_length_is_said_to_be_unchecked(fixed, remark):
    trial = trial_of(BEST | {"stderr": ERRORS | {"sd": np.ones(2)}}, case_of(fixed=fixed))
    assert (verdict("stderr", trial), "not checked" in CHECKS["stderr"].judge(trial).message) == ("pass", remark)


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (1.2, "fail")])
def test_no_error_is_asked_for_a_share_of_0(factor, status):
    case, error = case_of([0, 0, 2, 2, 2], "categorical"), factor * (0.24 / 5) ** 0.5
    assert verdict("stderr", trial_of(case.best | {"stderr": np.array([error, np.nan, error])}, case)) == status
