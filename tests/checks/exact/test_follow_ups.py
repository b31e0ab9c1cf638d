"""`equivariance` and `purity`, which call the subject again, and `fixed`."""

import numpy as np
import pytest
from trials import BEST, X, case_of, short_by, trial_of, verdict

from mlecheck.checks.registry import CHECKS
from mlecheck.subjects.subject import Reply


@pytest.mark.parametrize(
    ("answer", "equivariance", "purity"),
    [
        (BEST, "pass", "pass"),
        (short_by(0.005), "warn", "pass"),
        (short_by(0.02), "fail", "fail"),
        (BEST | {"sd": np.nan}, "fail", "fail"),
        (Reply("raised", message="raised"), "fail", "fail"),
        (Reply("refused", message="raised"), None, None),
        (Reply("hung", message="hung"), None, None),
    ],
)
def test_a_second_call_is_held_to_the_maximum(answer, equivariance, purity):
    trial = trial_of(answer, first=trial_of(BEST))
    assert (verdict("equivariance", trial), verdict("purity", trial)) == (equivariance, purity)


def test_a_wrong_first_answer_is_no_fault_of_either():
    assert (verdict("equivariance", trial_of(short_by(1))), verdict("purity", trial_of(short_by(1)))) == (None, "pass")


@pytest.mark.parametrize("reply", [Reply("answered", BEST, changed=["x"]), Reply("refused", changed=["x"])])
def test_a_changed_input_fails_whatever_the_answer(reply):
    assert verdict("purity", trial_of(reply)) == "fail"


def test_purity_asks_the_same_question_again():
    trial = trial_of(BEST)
    assert CHECKS["purity"].follow_up(trial) is trial.case


def changes(x, family, **options):
    case = case_of(x, family, **options)
    trial, found = trial_of(case.best, case), set()
    for index in range(1, 1600, 8):  # The places of the cases that are followed up.
        trial.index = index
        new = CHECKS["equivariance"].follow_up(trial).sample.x
        if len(new) != len(x):
            found.add("repeat" if np.array_equal(new, np.concatenate([x, x])) else "other")
        elif np.array_equal(np.sort(new, axis=0), np.sort(x, axis=0)):
            found.add("reverse" if np.array_equal(new, x[::-1]) else "same" if (new == x).all() else "reorder")
        elif np.allclose(new - x, (new - x)[0]):
            shift = (new - x).flat[0] / case.model.response.spread(case.data)
            found.update(
                name for name, holds in (("far", abs(shift) > 5), ("up", shift > 2), ("down", shift < -2)) if holds
            )
        elif np.allclose(new / x, ratio := (new / x).flat[0]):
            found.add("far" if not 0.5 <= ratio <= 2 else "grow" if ratio > 1 else "shrink")
        else:
            found.add("rotate" if np.allclose(new @ new.T, x @ x.T) else "other")
    return found


@pytest.mark.parametrize(
    ("shape", "family", "options", "expected"),
    [
        (500, "normal", {}, {"repeat", "up", "down", "grow", "shrink"}),
        (501, "exponential", {}, {"grow", "shrink"}),
        (20, "normal", {"dtype": "int32"}, {"repeat"}),
        (20, "poisson", {}, {"repeat"}),
        ((20, 2), "mvnormal", {}, {"repeat", "up", "down", "grow", "shrink", "rotate"}),
    ],
)
def test_equivariance_makes_each_small_change_that_the_family_is_closed_under(shape, family, options, expected):
    x = np.random.default_rng(0).integers(1, 100, shape).astype(float)
    assert changes(x, family, **options) == {"reorder", "reverse"} | expected


@pytest.mark.parametrize(
    ("fixed", "returned", "status"),
    [
        ({"mean": 0.1}, {"mean": 0.1}, "pass"),
        ({"mean": 1e6 + 0.1}, {"mean": float(np.float32(1e6 + 0.1))}, "pass"),
        ({"mean": 0.0}, {"mean": 1e-9}, "pass"),
        ({"mean": 0.0}, {"mean": 1e-4}, "fail"),
        ({"mean": 0.0}, {"mean": -1e-4}, "fail"),
        ({"sd": 3.0}, {"sd": 3.00001}, "fail"),
        ({"mean": 1.0, "sd": 3.0}, {"mean": 1.0}, "fail"),
        ({"sd": 3.0}, {"sd": np.nan}, None),
        ({}, {}, None),
    ],
)
def test_a_fixed_parameter_may_come_back_only_rounded(fixed, returned, status):
    trial = trial_of(BEST | returned, case_of(X, fixed=fixed))
    assert verdict("fixed", trial) == status
    assert status != "fail" or verdict("maximum", trial) is None
