from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial


def _applies(trial: Trial) -> bool:
    return bool(trial.case.fixed) and trial.flaw is None


@check("fixed", 80, applies=_applies, skipped="")
def keeps_fixed(trial: Trial) -> Fault | None:
    """A fixed parameter comes back as it was given."""
    if not trial.moved or trial.answer is None:
        return None
    name = trial.moved[0]
    return Fault(f"{name} was fixed at {trial.case.fixed[name]} but came back as {trial.answer.params[name]}")
