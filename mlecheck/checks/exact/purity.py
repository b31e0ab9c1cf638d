from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial

UNSTEADY = "the subject gave two different answers on the same data"


@check(
    "purity",
    70,
    applies=lambda trial: bool(trial.reply.changed) or not (trial.reply.lost or trial.refused),
    skipped="no call was answered",
    follow_up=lambda trial: trial.case,
)
def purity(trial: Trial) -> Fault | None:
    """The input is unchanged, and an earlier call does not change the answer."""
    if trial.reply.changed:
        return Fault(f"the subject changed its input {' and '.join(trial.reply.changed)} in place")
    if trial.first is None:
        return None
    if trial.flaw:
        return Fault(f"the subject answered this data once, and the next time {trial.flaw}")
    # A fitter with random starts may wander within the tolerance.
    fault = trial.challenge(trial.first.point, UNSTEADY, trial.first.loglik) if trial.valid else None
    return fault if fault and fault.severity == "fail" else None
