import numpy as np
import pytest
from trials import BEST, X, case_of, short_by, trial_of, verdict

from mlecheck.checks.registry import CHECKS
from mlecheck.subjects.subject import Reply

ROWS = np.random.default_rng(0).normal(size=(20, 2))


@pytest.mark.parametrize(
    ("answer", "strictly", "on_hard_data"),
    [
        (BEST, "pass", "pass"),
        (short_by(1), "pass", "pass"),
        (BEST | {"converged": False}, "warn", "warn"),
        (short_by(1) | {"converged": False}, "pass", "warn"),
        (BEST | {"sd": np.nan, "converged": False}, "fail", "warn"),
        (BEST | {"sd": np.nan}, "fail", "fail"),
        (BEST | {"sd": 0.0}, "fail", "fail"),
        (BEST | {"mean": np.inf}, "fail", "fail"),
        (BEST | {"mean": "three"}, "fail", "fail"),
        (BEST | {"mean": np.array([3.0, 3.0])}, "fail", "fail"),
        (Reply("refused", message="raised ValueError"), "fail", "warn"),
        (Reply("mistyped", message="raised TypeError"), "fail", "fail"),
        (Reply("raised", message="raised KeyError"), "fail", "fail"),
        (Reply("hung", message="hung"), "fail", "fail"),
    ],
)
def test_what_counts_as_an_answer_or_a_refusal(answer, strictly, on_hard_data):
    found = [verdict("answers", trial_of(answer, may_refuse=may)) for may in (False, True)]
    assert found == [strictly, on_hard_data]


def test_a_type_error_refuses_another_dtype():
    trial = trial_of(Reply("mistyped", message="raised TypeError"), case_of(X, dtype="uint8"), may_refuse=True)
    assert verdict("answers", trial) == "warn"


@pytest.mark.parametrize(
    ("fixed", "answer", "status"),
    [
        (BEST, Reply("refused", message="raised"), "pass"),
        ({"sd": 2}, Reply("refused", message="raised"), "fail"),
        (BEST, Reply("raised", message="raised"), "fail"),
        (BEST, BEST | {"sd": np.nan, "converged": False}, "fail"),
    ],
)
def test_a_subject_may_refuse_to_fit_nothing(fixed, answer, status):
    assert verdict("answers", trial_of(answer, case_of(fixed=fixed))) == status


@pytest.mark.parametrize(
    ("cov", "status"),
    [([[1, 0], [1e-7, 1]], "pass"), ([[1, 0], [1e-5, 1]], "fail"), ([[1, 2], [2, 1]], "fail"), (np.eye(3), "fail")],
)
def test_a_covariance_is_symmetric_positive_definite_and_of_the_right_size(cov, status):
    assert (
        verdict("answers", trial_of({"mean": np.zeros(2), "cov": np.array(cov)}, case_of(ROWS, "mvnormal"))) == status
    )


def test_a_follow_up_is_left_to_its_own_check_unless_it_was_lost():
    first = trial_of(BEST)
    assert verdict("answers", trial_of(Reply("raised", message="raised"), first=first)) is None
    assert verdict("answers", trial_of(Reply("died", message="died"), first=first)) == "fail"


@pytest.mark.parametrize("answer", [Reply("refused", message="raised"), short_by(1) | {"converged": False}])
def test_no_other_check_counts_an_honest_refusal_as_judged(answer):
    trial = trial_of(answer | {"loglik": 0.0} if isinstance(answer, dict) else answer, may_refuse=True)
    assert [name for name in CHECKS if verdict(name, trial)] == ["answers"]


@pytest.mark.parametrize(("seen", "status"), [([1, 2, 2], "warn"), ([1, 2, 3], "fail")])
def test_a_subject_may_refuse_censored_data_with_under_three_distinct_values_seen(seen, status):
    case = case_of([*seen, *[4] * 7], censored=np.arange(10) > 2)
    assert verdict("answers", trial_of(Reply("refused", message="raised"), case)) == status


@pytest.mark.parametrize(("converged", "may_refuse"), [(True, True), (False, False)])
def test_a_wrong_answer_fails_unless_it_is_an_allowed_refusal(converged, may_refuse):
    assert verdict("maximum", trial_of(short_by(1) | {"converged": converged}, may_refuse=may_refuse)) == "fail"
