from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial


@check("answers", 10, applies=lambda trial: trial.first is None or trial.reply.lost, skipped="no case was run")
def answers(trial: Trial) -> Fault | None:
    """The subject returns finite parameters inside the domain, in time."""
    if trial.refused and trial.answer is None and len(trial.case.fixed) == len(trial.model.parameters):
        return Fault("with every parameter fixed there was nothing to fit, and the subject said so", "pass")
    if trial.excused:
        how = trial.flaw or "returned a wrong answer"
        flag = ", with `converged` false" if trial.answer else ""
        return Fault(f"the subject refused: it {how}{flag}", "warn")
    if trial.flaw:
        return Fault(f"the subject {trial.flaw}")
    if trial.answer and not trial.answer.converged and trial.right:
        return Fault("the answer is right, but came with `converged` false", "warn")
    return None
