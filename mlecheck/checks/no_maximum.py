"""Data that has no maximum. No answer is right, but one can still be plainly wrong."""

from dataclasses import replace

import numpy as np

from mlecheck.cases.case import NO_MAXIMUM
from mlecheck.checks.trial import Fault, Trial

_OPENING = "on data that has no maximum,"


def unanswered(trial: Trial) -> Fault | None:
    """A warning for NaN, a crash or a timeout. A refusal is right, and so is a value at a limit, such as an sd of 0."""
    if trial.answer is None:
        troubled = not trial.refused
    else:
        troubled = trial.answer.converged and any(np.isnan(value).any() for value in trial.answer.params.values())
    if not troubled or not trial.flaw:
        return None
    return Fault(f"{_OPENING} where it could raise a ValueError, the subject {trial.flaw}", "warn", cause=NO_MAXIMUM)


def below_truth(trial: Trial) -> Fault | None:
    """A finite answer, not flagged as unconverged, that is less likely than the parameters that made the data."""
    case = trial.case
    if case.altered or case.fixed or not (trial.valid and trial.answer and trial.answer.converged):
        return None
    fault = trial.challenge(case.best, "", case.loglik) if case.loglik - trial.loglik > trial.limit else None
    if fault is None:
        return None
    # A run to an end point can stop on a data value, where ℓ is not finite.
    plainly = fault.severity == "fail" and not case.ingredients and np.isfinite(trial.loglik)
    message = f"{_OPENING} the answer is less likely than the true parameters, and is not flagged"
    return replace(fault, message=message, severity="fail" if plainly else "warn", cause=NO_MAXIMUM)
