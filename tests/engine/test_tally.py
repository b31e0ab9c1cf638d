"""What a task's result says, beyond the faults of single cases."""

import weakref

import numpy as np
from running import result
from trials import BEST, trial_of

import mlecheck
from mlecheck.checks.registry import CHECKS
from mlecheck.checks.trial import Trial
from mlecheck.engine.tally import Tally

OPTIONS = {"seed": 1, "regimes": "ordinary", "effort": "quick", "in_process": True}


def normal(x):
    return {"mean": x.mean(), "sd": x.std()}


def test_a_gap_that_its_proof_contradicts_is_an_error(monkeypatch):
    """The float64 ℓ of each answer is made one nat too low."""
    monkeypatch.setattr(Trial, "loglik", property(lambda trial: trial.model.loglik(trial.data, trial.point) - 1))
    report = mlecheck.check(normal, "normal", checks="maximum", **OPTIONS)
    assert (result(report, "maximum").status, report.record.exit_code) == ("error", 2)
    assert "cannot be judged" in result(report, "maximum").reason


def test_a_crossed_case_that_float64_cannot_judge_is_passed_over_with_a_remark(monkeypatch):
    def loglik(trial):
        return trial.model.loglik(trial.data, trial.point) - (trial.index == 3)

    monkeypatch.setattr(Trial, "loglik", property(loglik))
    report = mlecheck.check(normal, "normal", checks="maximum", **OPTIONS | {"regimes": "units,offset,ties"})
    assert result(report, "maximum", "units").status == "error"
    assert result(report, "maximum", "crossed").status == "pass"
    assert "rounding error in 1 of" in result(report, "maximum", "crossed").reason


def test_the_report_names_the_estimator_and_says_where_errors_were_not_tested():
    def fit(x):
        return {"p": x.mean(), "stderr": np.sqrt(x.var() / len(x))}

    report = mlecheck.check(fit, "bernoulli", checks="stderr", **OPTIONS | {"regimes": "boundary"})
    reason = result(report, "stderr", "boundary").reason
    assert "match the observed information" in reason
    assert "not tested: the maximum is on a boundary" in reason


def test_none_among_the_errors_is_not_taken_for_nan():
    report = mlecheck.check(
        lambda x: normal(x) | {"stderr": [x.std() / len(x) ** 0.5, None]}, "normal", checks="stderr", **OPTIONS
    )
    assert result(report, "stderr").status == "pass"


def test_a_fit_that_says_it_did_not_converge_is_titled_so():
    def fit(x):
        return normal(x) | {"mean": x.mean() + x.std() / np.pi, "converged": False}

    assert (
        "did not converge"
        in result(mlecheck.check(fit, "normal", checks="maximum", **OPTIONS), "maximum").failure.message
    )


def test_a_judged_trial_does_not_keep_its_hessian():
    trial = trial_of(BEST)
    hessian = weakref.ref(trial.expansion.hessian)
    Tally(CHECKS.values()).judge(trial)
    assert hessian() is None
