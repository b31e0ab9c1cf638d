from typing import Any

import numpy as np

from mlecheck.checks.check import UNREPORTED, check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.reference.gap import prove

_MOST_PRECISE = 2000  # Numbers in a data set that are worth 50 digits, for the first case of a task.
_NO_CONSTANT = "this model's ℓ is defined only up to a constant, and the reported loglik differs from it"


def one_number(value: Any) -> float | None:
    """A reported value as a float, or None if it is not one number."""
    return None if isinstance(value, str | dict | None) or np.size(value) != 1 else float(np.ravel(value)[0])


def loglik_slack(trial: Trial) -> float:
    """How far a reported ℓ may be out: the tolerance, and the spacing of floats of the data's own type."""
    assert trial.answer
    spacing = abs(trial.loglik) * (2.0**-23 if trial.case.dtype == "float32" else 1e-13)
    return trial.tolerance + spacing + trial.answer.rounding.get("loglik", 0.0)


def _reported(trial: Trial) -> bool:
    return trial.judged and trial.answer is not None and trial.answer.loglik is not None


def _usual_mistake(trial: Trial, reported: float) -> str | None:
    true, count = trial.loglik, trial.data.count
    mistakes = {
        "its sign is reversed": -true,
        "it is the mean, not the sum": true / count,
        "it is the negated mean": -true / count,
        "it is the deviance, -2ℓ": -2 * true,
        "it is in base 10": true / np.log(10),
        "it is in base 2": true / np.log(2),
    }
    if trial.model.exact_constant:
        values = np.size(trial.data.response) / trial.data.n  # In each observation.
        mistakes["it leaves out the constant log(2π)/2"] = true + count * values * np.log(2 * np.pi) / 2
    return next((mistake for mistake, value in mistakes.items() if np.isclose(reported, value, rtol=1e-6)), None)


def _matches(trial: Trial, reported: float) -> bool:
    """A penalised fit may report ℓ with its penalty or without."""
    slack = loglik_slack(trial)
    if abs(reported - trial.loglik) <= slack:
        return True
    return bool(abs(reported - trial.model.unpenalised.loglik(trial.data, trial.point)) <= slack)


def _why_not(trial: Trial) -> str | None:
    if trial.model.exact_constant or not _reported(trial):
        return None
    assert trial.answer
    if (reported := one_number(trial.answer.loglik)) is None:
        return None
    decided = not np.isfinite(reported) or _matches(trial, reported) or _usual_mistake(trial, reported)
    return None if decided else _NO_CONSTANT


def _applies(trial: Trial) -> bool:
    return _reported(trial) and bool(np.isfinite(trial.loglik)) and not _why_not(trial)


@check("loglik", 90, applies=_applies, skipped=UNREPORTED, why_not=_why_not)
def loglik(trial: Trial) -> Fault | None:
    """The log-likelihood that the subject reports is that of its own answer."""
    assert trial.answer
    if (reported := one_number(trial.answer.loglik)) is None:
        return Fault(f"the reported loglik is not one number: {trial.answer.loglik}")
    if _matches(trial, reported):
        return None
    proof = prove(trial.model, trial.data, trial.point, trial.point, _MOST_PRECISE if trial.index == 0 else 0)
    our_rounding = -proof.gap  # The proven gap from a point to itself is minus the bound on rounding error.
    if abs(reported - proof.returned) <= loglik_slack(trial) + our_rounding:
        return None
    message = f"the reported loglik is {reported:.8g}, but at the answer it is {proof.returned:.8g}"
    mistake = _usual_mistake(trial, reported)
    return Fault(f"{message}: {mistake}" if mistake else message)
