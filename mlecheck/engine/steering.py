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


def _closeness(trial: Trial | None) -> float:
    """The gap of a right answer, as a share of the gap that fails."""
    return trial.gap / trial.limit if trial and trial.right else 0.0


def _can_be_steered(trial: Trial) -> bool:
    # In a narrow type the gap of right code is rounding error, and a search would only find its worst luck.
    return trial.case.plan is not None and trial.right and trial.case.dtype not in ("float32", "uint8")


@dataclass
class Steering:
    """A hill climb on the gap. `put` has a case judged, and gives None for one that the task no longer takes."""

    put: Callable[[Case], Trial | None]
    rng: Generator
    budget: float  # In cases.

    def _try(self, plan: Plan | None) -> Trial | None:
        if plan is None or self.budget <= 0:
            return None
        case = plan.case()
        self.budget -= max(1, case.sample.size / _ROWS_PER_CASE) if case else 1
        trial = self.put(case) if case else None
        if case and trial is None:
            self.budget = 0
        return trial

    def _climb(self, start: Trial) -> None:
        """Lengthen a trial's data, vary it while the gap grows, and then enlarge it."""
        stalled, plan = 0, longest(start.case)
        while stalled < _PATIENCE and self.budget > 0:
            trial = self._try(plan)
            stalled = 0 if _closeness(trial) > max(_GROWTH * _closeness(start), _PROMISING) else stalled + 1
            if trial and _can_be_steered(trial) and _closeness(trial) > max(_closeness(start), _PROMISING):
                start = trial
            assert start.case.plan
            plan = varied(start.case.plan, self.rng)
        if _closeness(start) > _PROMISING:
            self.budget = max(self.budget, 1)
            self._try(self._large_enough(start))

    @staticmethod
    def _large_enough(start: Trial) -> Plan | None:
        """A plan on which the gap would fail if it grew in proportion to N, as that of a bias does."""
        assert start.case.plan
        size, scope = start.case.sample.size, start.case.plan.scope
        most = min(scope.largest, scope.sizes[1]) if scope.sizes else scope.largest
        n = min(round(10 * size / _closeness(start)), most)
        return enlarged(start.case, n) if n > max(2 * size, start.model.sizes[1]) else None

    def follow(self, trials: Sequence[Trial]) -> None:
        """Steer from the most promising of a task's trials. For an exact fitter with one path, there are none."""
        usable = list(filter(_can_be_steered, trials))
        closest = sorted((trial for trial in usable if _closeness(trial) > _PROMISING), key=_closeness, reverse=True)
        # The later a branch was first reached, the rarer it is.
        rare = [trial for trial in reversed(usable) if trial.reply.new_branches and trial.index >= _COMMON]
        for start in [*closest[:1], *rare, *closest[1:_MOST_STARTS]]:
            if self.budget > 0:
                self._climb(start)
