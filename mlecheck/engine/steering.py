"""Spending further cases where the subject came closest to failing, or where its code took a rare path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.cases.plan import Plan
from mlecheck.cases.variation import enlarged, longest, varied
from mlecheck.checks.trial import Trial

_PROMISING = 0.01  # A gap below this share of the tolerance cannot be made to fail by more data alone.
_MOST_STARTS = 2  # The largest gaps that are followed.
_PATIENCE = 4  # Variations in a row that may fail to raise the gap.
_GROWTH = 1.2  # A gap that grows by a smaller factor has not grown.
_COMMON = 3  # Branches that so many first cases reach are the usual path.
_ROWS_PER_CASE = 2000  # Longer data is charged to the budget as several cases.


def closeness(trial: Trial | None) -> float:
    """The gap of a right answer, as a share of the gap that fails."""
    return trial.gap / trial.limit if trial and trial.right else 0.0


def can_be_steered(trial: Trial) -> bool:
    # In a narrow type the gap of right code is rounding error, and a search would only find its worst luck.
    return trial.case.plan is not None and trial.right and trial.case.dtype not in ("float32", "uint8")


def closest_to_failing(trials: Sequence[Trial], above: float) -> list[Trial]:
    """The trials that can be steered and whose closeness is above a floor, the closest first."""
    kept = [trial for trial in trials if can_be_steered(trial) and closeness(trial) > above]
    return sorted(kept, key=closeness, reverse=True)


def _first_to_reach(trials: Sequence[Trial]) -> list[Trial]:
    """The trials that took a branch which the usual path does not, and which none before them took."""
    reached, found = set[int](), []
    for trial in trials:
        if trial.index >= _COMMON and can_be_steered(trial) and not reached.issuperset(trial.reply.reached):
            found.append(trial)
        reached.update(trial.reply.reached)
    return found


@dataclass
class Steering:
    """A hill climb on the gap. `put` has a case judged, and gives None for one that the task no longer takes."""

    put: Callable[[Case], Trial | None]
    rng: Generator
    budget: float  # In cases.

    def attempt(self, plan: Plan | None, on_target: bool = False) -> Trial | None:
        """The trial of a plan's case, if it has one and the budget allows.

        A new sample moves the estimate, which loses a fault in a narrow band of it. `on_target` holds it in place.
        """
        if plan is None or self.budget <= 0:
            return None
        case = plan.case_on_target() if on_target else plan.case()
        self.budget -= max(1, case.sample.size / _ROWS_PER_CASE) if case else 1
        trial = self.put(case) if case else None
        if case and trial is None:
            self.budget = 0
        return trial

    def _climb(self, start: Trial) -> None:
        """Lengthen a trial's data, vary it while the gap grows, and then enlarge it."""
        stalled, plan, lengthening = 0, longest(start.case), closeness(start) > _PROMISING
        while stalled < _PATIENCE and self.budget > 0:
            trial, lengthening = self.attempt(plan, on_target=lengthening), False
            stalled = 0 if closeness(trial) > max(_GROWTH * closeness(start), _PROMISING) else stalled + 1
            if trial and can_be_steered(trial) and closeness(trial) > max(closeness(start), _PROMISING):
                start = trial
            assert start.case.plan
            plan = varied(start.case.plan, self.rng)
        if closeness(start) > _PROMISING:
            self._enlarge(start)

    def _enlarge(self, start: Trial) -> None:
        """Try an N at which the gap would fail if it grew in proportion, as that of a bias does."""
        assert start.case.plan
        size, scope = start.case.sample.size, start.case.plan.scope
        most = min(scope.largest, scope.sizes[1]) if scope.sizes else scope.largest
        n = min(round(10 * size / closeness(start)), most)
        if n > max(2 * size, start.model.sizes[1]):
            self.budget = max(self.budget, 1)
            self.attempt(enlarged(start.case, n), on_target=True)

    def follow(self, trials: Sequence[Trial]) -> None:
        """Steer from the most promising of a task's trials. For an exact fitter with one path, there are none."""
        closest = closest_to_failing(trials, _PROMISING)
        rare = _first_to_reach(trials)[::-1]  # The later a branch was first reached, the rarer it is.
        for start in [*closest[:1], *rare, *closest[1:_MOST_STARTS]]:
            if self.budget > 0:
                self._climb(start)
