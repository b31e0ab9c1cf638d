import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial

_SHARES = np.array([[1.0], [0.5], [0.1]])


def _applies(trial: Trial) -> bool:
    return trial.judged and trial.coordinates.size > 0 and trial.loglik > -np.inf


@check("score", 40, applies=_applies, skipped="no answer had a parameter in which ℓ is smooth", proposes=True)
def score(trial: Trial) -> Fault | None:
    """The score vanishes: a Newton step from the answer gains nothing."""
    if trial.unbeatable or not (local := trial.expansion).finite:
        return None
    step = local.newton(2.0)[0]
    if local.gradient @ step < trial.notable:  # Twice the gain that the step promises.
        return None
    return trial.challenge_steps(trial.coordinates, _SHARES * step, "the score is not zero: a Newton step gains")
