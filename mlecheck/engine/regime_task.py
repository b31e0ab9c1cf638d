"""The task of one subject in one regime."""

from collections.abc import Callable

from mlecheck.cases.generation import draw_cases
from mlecheck.cases.regime import Regime
from mlecheck.cases.scope import Scope
from mlecheck.checks import curves
from mlecheck.checks.exact.answers import answers
from mlecheck.checks.recovery import recovery
from mlecheck.checks.registry import CHECKS
from mlecheck.checks.trial import Trial
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.limits import too_large
from mlecheck.engine.options import EFFORTS
from mlecheck.engine.tally import MakeResult, Tally
from mlecheck.record.types import Result, Sweep

_FOLLOW_EVERY = 8
# Counted in cases, not in seconds, so that one seed gives one result on any machine.
_ENOUGH_FAILURES = 20


def _follow_up(examiner: Examiner, tally: Tally, trial: Trial, scope: Scope) -> Trial:
    """Make the further calls that checks ask for. Returns the last trial."""
    last = trial
    for check in tally.checks:
        case = check.follow_up(trial) if check.follow_up and not last.reply.lost else None
        if case and scope.allows_size(case.sample.size) and (scope.holds(case.best) or case is trial.case):
            last = examiner.attempt(case, trial.standard, trial.index, first=trial)
            tally.judge(last, (answers, check))
    return last


def run_regime(
    examiner: Examiner, regime: Regime, scope: Scope, seed: int, make: MakeResult, advance: Callable[[float], None]
) -> tuple[list[Result], bool]:
    """The results, and whether the task ended in a hang or a crash."""
    options = examiner.options
    count = max(4, EFFORTS[options.effort].cases // 10) if regime.costly else EFFORTS[options.effort].cases
    tally = Tally(check for check in CHECKS.values() if options.wants(check.name))
    standard = examiner.standard(regime.may_refuse)
    sweep = Sweep(label=regime.magnitude, magnitudes=[], gaps=[], failed=[])
    # A failure that is known must not end the task: a worse one, or one of another check, may come later.
    known = options.known or ()
    may_be_excused = any(entry.covers(make(check.name, "fail", 0)) for entry in known for check in tally.checks)
    lost, too_slow, trials = False, None, []
    for index, case in enumerate(draw_cases(examiner.model, regime, scope, count, seed)):
        trial = examiner.attempt(case, standard, index)
        if regime.costly and (too_slow := too_large(examiner, trial)):
            break
        sweep.failed.append(tally.judge(trial))
        sweep.magnitudes.append(case.magnitude)
        sweep.gaps.append(trial.gap)
        if regime.name == "ordinary":
            trials.append(trial)
        followed = trial.right and index % _FOLLOW_EVERY == 1
        lost = (_follow_up(examiner, tally, trial, scope) if followed else trial).reply.lost
        advance(1 / count)
        if lost or (sum(sweep.failed) >= _ENOUGH_FAILURES and not may_be_excused):
            break
    results = tally.results(examiner, make)
    sweep.magnitudes, sweep.gaps = curves.brief(sweep.magnitudes, 3), curves.brief(sweep.gaps, 2)
    for result in results:
        if result.status in ("pass", "skip") and (too_slow or not sweep.failed):
            result.status = "skip"
            result.reason = too_slow or "no data could be drawn that has a maximum and is in range"
        if result.check == "maximum" and sweep.failed:
            result.sweep, result.recovery = sweep, recovery(trials) or None
            if result.status == "pass" and regime.name == "ordinary" and tally.right:
                result.slice = curves.slice_through(tally.right[0], None)
    return results, lost
