import numpy as np

from mlecheck.checks.check import UNREPORTED, check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.reference.gap import prove

_MOST_PRECISE = 2000


def _applies(trial: Trial) -> bool:
    return trial.judged and trial.answer is not None and trial.answer.loglik is not None and np.isfinite(trial.loglik)


def _resemblance(trial: Trial, reported: float) -> str:
    true, count = trial.loglik, trial.data.count
    lookalikes = {
        "its sign is reversed": -true,
        "it is the mean, not the sum": true / count,
        "it is the negated mean": -true / count,
        "it is the deviance, -2ℓ": -2 * true,
        "it is in base 10": true / np.log(10),
        "it is in base 2": true / np.log(2),
        "it leaves out the constant log(2π)/2": true + count * trial.data.dim * np.log(2 * np.pi) / 2,
    }
    return next((f": {why}" for why, value in lookalikes.items() if np.isclose(reported, value, rtol=1e-6)), "")


@check("loglik", 90, applies=_applies, skipped=UNREPORTED)
def loglik(trial: Trial) -> Fault | None:
    """The log-likelihood that the subject reports is that of its own answer."""
    assert trial.answer
    reported = trial.answer.loglik
    if isinstance(reported, str | dict) or np.size(reported) != 1:
        return Fault(f"the reported loglik is not one number: {reported}")
    reported = float(np.ravel(reported)[0])
    # No float of the data's own type need lie nearer than this.
    slack = trial.tolerance + abs(trial.loglik) * (2.0**-23 if trial.case.dtype == "float32" else 1e-13)
    if abs(reported - trial.loglik) <= slack:
        return None
    proof = prove(trial.model, trial.data, trial.point, trial.point, _MOST_PRECISE * (trial.index == 0))
    if abs(reported - proof.returned) <= slack - proof.gap:  # The "gap" of a point to itself is its rounding.
        return None
    return Fault(
        f"the reported loglik is {reported:.8g}, but at the answer it is {proof.returned:.8g}"
        + _resemblance(trial, reported)
    )
