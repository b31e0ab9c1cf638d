"""Telling a subject that hangs on large data from one that is only slow, or short of memory."""

import time

from mlecheck.cases.case import Case
from mlecheck.checks.trial import Trial
from mlecheck.engine.examiner import Examiner

_QUICK = 0.01  # As a share of the timeout.
_TRIES = 4  # The first call includes the start of the process, and any call can meet a busy machine.


def _smaller(trial: Trial, size: int) -> Case | None:
    drawn = (trial.case.resimulated(trial.rng, size) for _ in range(_TRIES))
    return next(filter(None, drawn), None)


def _speed(examiner: Examiner, trial: Trial, case: Case) -> str:
    """Whether the subject is "quick" on a case, "slow", or "hung"."""
    for _ in range(_TRIES):
        began = time.perf_counter()
        if examiner.attempt(case, trial.standard).reply.outcome == "hung":
            return "hung"
        if time.perf_counter() - began < _QUICK * examiner.options.timeout:
            return "quick"
    return "slow"


def _hangs(examiner: Examiner, trial: Trial) -> bool:
    """Whether a fresh process times out too, on data of which half takes it no time.

    The sizes double up to the trial's own, which costs one more timeout at most.
    """
    examiner.subject.close()
    examiner.reseed()
    sizes = [trial.case.sample.size]
    while sizes[0] // 2 >= trial.model.sizes[0]:
        sizes.insert(0, sizes[0] // 2)
    half_was_quick = False
    for size in sizes:
        case = trial.case if size == sizes[-1] else _smaller(trial, size)
        speed = _speed(examiner, trial, case) if case else "untried"
        if speed in ("hung", "slow"):
            return speed == "hung" and half_was_quick
        half_was_quick = speed == "quick"
    return False


def too_large(examiner: Examiner, trial: Trial) -> str | None:
    """The reason to stop a run of growing sizes without blame, if this data was more than the subject can handle."""
    reply, n = trial.reply, trial.case.sample.n
    if reply.out_of_memory:
        return f"the subject ran out of memory at N = {n:,}"
    if reply.outcome == "hung" and not _hangs(examiner, trial):
        return f"the subject {reply.message} at N = {n:,}"
    return None
