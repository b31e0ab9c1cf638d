import numpy as np
import pytest
from scipy import stats
from trials import BEST, X, case_of, trial_of, verdict

from mlecheck.checks.registry import CHECKS

DEVIANCE = -2 * stats.norm.logpdf(X, 3, 2).sum()


@pytest.mark.parametrize(("k", "status"), [(2, "pass"), (1, "pass"), (0, "fail"), (3, "fail"), (np.nan, "fail")])
def test_a_criterion_counts_the_parameters_with_the_scale_or_without(k, status):
    trial = trial_of(BEST | {"aic": DEVIANCE + 2 * k, "bic": DEVIANCE + k * np.log(50)})
    assert [verdict(name, trial) for name in ("aic", "bic")] == [status, status]


@pytest.mark.parametrize(("n", "status"), [(50, "pass"), (40, "pass"), (10, "fail")])
def test_the_n_of_a_bic_is_the_rows_or_the_events(n, status):
    scale = X.sum() / 40
    answer = {"scale": scale, "bic": 2 * (40 * np.log(scale) + 40) + np.log(n)}
    assert verdict("bic", trial_of(answer, case_of(X, "exponential", censored=np.arange(50) < 10))) == status


def test_a_wrong_loglik_is_one_fault_and_not_three():
    trial = trial_of(BEST | {"loglik": 7.0, "aic": 4 - 14.0})
    assert [verdict(name, trial) for name in ("loglik", "aic", "bic")] == ["fail", "pass", None]


@pytest.mark.parametrize(
    ("attribute", "value", "name"),
    [("no_criteria", "REML", "aic"), ("pseudo", "partial", "stderr"), ("exact_constant", False, "loglik")],
)
def test_what_a_model_cannot_check_is_skipped_with_a_reason(attribute, value, name, monkeypatch):
    trial = trial_of(
        BEST | {"aic": 1.0, "loglik": 1.0, "stderr": {"mean": 9.0}} if name != "aic" else BEST | {"aic": 1.0}
    )
    assert verdict(name, trial) == "fail"
    monkeypatch.setattr(trial.model, attribute, value)
    assert verdict(name, trial) is None
    assert (value or "constant") in CHECKS[name].why_not(trial)
