"""The task of one subject in one regime."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mlecheck.cases.aims import AIMING, big_table, draw_aimed
from mlecheck.cases.case import Case
from mlecheck.cases.crossing import draw_crossed
from mlecheck.cases.generation import derive, draw_cases
from mlecheck.cases.regime import Regime
from mlecheck.cases.regimes import CROSSED, LIKE, regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.cases.twins import near_twin
from mlecheck.checks import curves
from mlecheck.checks.check import FOLLOW_EVERY
from mlecheck.checks.exact.answers import answers
from mlecheck.checks.recovery import recovery
from mlecheck.checks.registry import CHECKS
from mlecheck.checks.trial import Trial
from mlecheck.engine.budget import OUT_OF_TIME
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.leads import follow_leads
from mlecheck.engine.limits import too_large
from mlecheck.engine.options import EFFORTS
from mlecheck.engine.steering import Steering
from mlecheck.engine.tally import MakeResult, Tally
from mlecheck.record.types import Result, Sweep

# Counted in cases, not in seconds, so that one seed gives one result on any machine.
_ENOUGH_FAILURES = 20
_ENOUGH_CROSSED = 5  # Its cases are of many kinds, so the share of them that fails says little.


class FirstCase(NamedTuple):
    """A case that is put before any is drawn: a failure of an earlier run, or the user's own data."""

    case: Case
    earlier: tuple[Case, ...] = ()  # Calls that must come before it.
    must_answer: bool = True  # If not, a refusal is passed over.


class _Search:
    """The cases of one task: those that were planned, and then, if none failed, some aimed at likely faults."""

    def __init__(self, examiner: Examiner, regime: Regime, scope: Scope, make: MakeResult) -> None:
        self.examiner, self.regime, self.scope, self.make = examiner, regime, scope, make
        self.effort = EFFORTS[examiner.options.effort]
        self.tally = Tally(check for check in CHECKS.values() if examiner.options.wants(check.name))
        self.trials: list[Trial] = []
        self.failed: list[bool] = []  # For each of the trials.
        self._twins: Counter[int] = Counter()
        self.hung_or_died = False
        self.too_slow: str | None = None  # Why the subject is given no more costly cases.
        self.cut_short = False  # The time budget ran out before the planned cases did.

    def _follow_up(self, trial: Trial) -> None:
        """Make the further calls that checks ask for."""
        for check in self.tally.checks:
            case = check.follow_up(trial) if check.follow_up and not self.hung_or_died else None
            if case and (case is trial.case or self.scope.allows(case)):
                again = self.examiner.attempt(case, trial.standard, trial.index, first=trial)
                self.tally.judge(again, (answers, check))
                self.hung_or_died = again.reply.lost

    def _gets_twin(self, trial: Trial) -> bool:
        if self.regime.costly:  # It has few cases, and a cache may take a short key only of long data.
            return not trial.model.multimodal and trial.index % 2 == 0
        return trial.index % FOLLOW_EVERY == 5

    def _call_twin(self, trial: Trial) -> None:
        twin = near_twin(trial.case, trial.rng, self._twins)
        if twin and self.scope.allows(twin):
            again = self.examiner.attempt(twin, trial.standard, trial.index)
            if twin.costly and too_large(self.examiner, again):
                return
            if not again.refused:  # The model did not make its data.
                self.tally.judge(again)
            self.hung_or_died = again.reply.lost

    def put(self, case: Case) -> Trial | None:
        """Call the subject and judge its answer, unless it cannot be expected to cope."""
        if self.hung_or_died or (case.costly and self.too_slow):
            return None
        trial = self.examiner.attempt(case, self.examiner.standard(case.hard), len(self.trials))
        if case.costly and (reason := too_large(self.examiner, trial)):
            self.too_slow = reason
            return None
        self.trials.append(trial)
        self.failed.append(self.tally.judge(trial))
        self.hung_or_died = trial.reply.lost
        return trial

    def _put_first(self, first: FirstCase) -> bool:
        """Whether it fails. It is not among the `trials`, since it says nothing of how often the subject does."""
        standard = self.examiner.standard(first.case.hard)
        for case in (*first.earlier, first.case):
            trial = self.examiner.attempt(case, standard)
        self.hung_or_died = trial.reply.lost
        return (first.must_answer or not trial.refused) and self.tally.judge(trial)

    def _put_until_failure(self, case: Case) -> Trial | None:
        return None if any(self.failed) or self.examiner.out_of_time else self.put(case)

    def _in_play(self) -> list[Regime]:
        return [regime for name, regime in regimes_of(self.examiner.model).items() if name in self.scope.regimes]

    def _planned(self, seed: int) -> tuple[Iterator[Case], int]:
        """The cases, and about how many they are."""
        model, count = self.examiner.model, self.effort.cases
        if self.regime is CROSSED:
            return draw_crossed(model, self._in_play(), self.scope, self.effort.crossed, seed), self.effort.crossed
        if self.regime.name == LIKE.name:  # It is often the only regime of its run.
            count *= 2
        count = max(4, count // 10) if self.regime.costly else count
        return draw_cases(model, self.regime, self.scope, count, seed, not self.regime.costly), count

    def run(self, seed: int, first_cases: Sequence[FirstCase], enough: int, advance: Callable[[float], None]) -> None:
        """Put cases until they run out, or `enough` of them have failed."""
        # A failure that is known must not end the task: a worse one, or one of another check, may come later.
        failures = [self.make(check.name, "fail", 0) for check in self.tally.checks]
        may_be_excused = any(entry.covers(one) for entry in self.examiner.options.known or () for one in failures)
        failed_first = 0
        for first in first_cases:
            failed_first += self._put_first(first)
            if self.hung_or_died or (failed_first >= enough and not may_be_excused):
                return
        (cases, count), without_maximum = self._planned(seed), []
        for case in cases:
            if self.trials and self.examiner.out_of_time:
                self.cut_short = True
                return
            if not case.has_maximum:
                without_maximum.append(case)
            elif trial := self.put(case):
                if trial.right and trial.index % FOLLOW_EVERY == 1:
                    self._follow_up(trial)
                elif trial.right and self._gets_twin(trial):
                    self._call_twin(trial)
                advance(1 / count if trial.index < count else 0.0)
            if self.hung_or_died or (self.too_slow and self.regime.costly):
                return
            if sum(self.failed) >= enough and not may_be_excused:
                return
        if self.trials and not any(self.failed) and not failed_first:
            self._search_further(derive(seed, "aims"), without_maximum)

    def _aim(self, regime: Regime, most: int, seed: int) -> None:
        examiner = self.examiner
        for case in draw_aimed(examiner.model, regime, self.scope, examiner.subject.numbers(), most, seed):
            if not self._put_until_failure(case):
                break

    def _follow_leads(self, seed: int) -> None:
        """Only `crossed` does this, so that one regime's fault does not spread to the results of the others."""
        regimes = self._in_play()
        if any(self.examiner.unreached.values()):  # A size or an estimate may open the way to those lines.
            for regime in regimes:
                if regime.name in AIMING:
                    self._aim(regime, self.effort.further // 2, derive(seed, regime.name))
            if big := big_table(self.examiner.model, self.scope, self.examiner.subject.numbers(), seed):
                self._put_until_failure(big)
        follow_leads(self.trials, regimes, Steering(self._put_until_failure, self.examiner.rng, self.effort.crossed))

    def _search_further(self, seed: int, without_maximum: list[Case]) -> None:
        examiner, further = self.examiner, self.effort.further
        most = further // 2 if self.regime.costly else further
        if self.regime.name == "ordinary":
            most = 2 * further
        if self.regime is CROSSED:
            self._follow_leads(seed)
        else:
            self._aim(self.regime, most, seed)
        Steering(self._put_until_failure, examiner.rng, further).follow(self.trials[:])
        for case in without_maximum[: further if self.regime.name == "ordinary" else further // 4]:
            # Right code may search such data for ever.
            if self.hung_or_died or any(self.failed) or examiner.out_of_time or not examiner.subject.can_time_out:
                break
            trial = examiner.attempt(case, examiner.standard(case.hard))
            self.tally.judge(trial)
            if trial.reply.lost:  # That only warns here, but one is enough.
                break

    def _magnitude(self, case: Case) -> float:
        return case.sample.size if self.regime.magnitude == "N" else case.magnitude

    def results(self) -> list[Result]:
        tally, ordinary = self.tally, self.regime.name == "ordinary"
        results = tally.results(self.examiner, self.make)
        sweep = Sweep(
            label=self.regime.magnitude,
            magnitudes=curves.brief([self._magnitude(trial.case) for trial in self.trials], 3),
            gaps=curves.brief([trial.gap for trial in self.trials], 2),
            failed=self.failed,
        )
        unfinished = self.too_slow if self.regime.costly else None
        for result in results:
            if result.status == "pass" and self.cut_short:
                result.status, result.reason = "skip", OUT_OF_TIME
            elif result.status in ("pass", "skip") and (unfinished or not tally.cases["answers"]):
                result.status = "skip"
                result.reason = self.too_slow or "no data could be drawn that has a maximum and is in range"
            elif result.status == "pass" and result.check == "answers" and self.too_slow:
                result.reason = f"{self.too_slow}, so it was given no more large or widened data"
            if result.check == "maximum" and self.trials:
                result.sweep = sweep
                if ordinary:
                    result.recovery = recovery([trial for trial in self.trials if trial.case.typical]) or None
                if result.status == "pass" and ordinary and tally.right:
                    result.slice = curves.slice_through(tally.right[0], None)
        return results


def run_regime(
    examiner: Examiner,
    regime: Regime,
    scope: Scope,
    seed: int,
    make: MakeResult,
    advance: Callable[[float], None],
    first_cases: Sequence[FirstCase] = (),
) -> tuple[list[Result], bool]:
    """The results, and whether the task ended in a hang or a crash."""
    most = _ENOUGH_CROSSED if regime is CROSSED else _ENOUGH_FAILURES
    for enough in (1, most) if examiner.options.exitfirst else (most,):
        search = _Search(examiner, regime, scope, make)
        search.run(seed, first_cases, enough, advance)
        results = search.results()
        # One failure that does not stand up to proof must not leave a pass that rests on a few cases.
        if not search.tally.has_failures or any(result.status == "fail" for result in results):
            break
    return results, search.hung_or_died
