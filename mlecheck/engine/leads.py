"""Crossing a case that stands out with every other regime, to find faults that need three hard things at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import Regime
from mlecheck.cases.variation import crossings
from mlecheck.checks.trial import Trial
from mlecheck.engine.steering import Steering, can_be_steered, closeness, closest_to_failing

_RARE = 0.15  # The greatest share of the first cases that a rare path has.
_INEXACT = 1e-4  # As a share of the tolerance, a gap that is more than rounding error.
_MOST_GAPS = 2  # The largest gaps that are followed.
_PATIENCE = 6  # A lead that so many crossings in a row do not keep is put down to chance.


class Lead(NamedTuple):
    """A trial that stands out, and a test of whether another does so in the same way."""

    trial: Trial
    kept_by: Callable[[Trial], bool]


def _by_gap(trial: Trial) -> Lead:
    return Lead(trial, lambda other: closeness(other) > closeness(trial) / 10)


def _worth(trial: Trial) -> tuple[bool, float, int]:
    """Widened data can seldom be crossed. Then a larger gap comes first, and then a simpler case."""
    assert trial.case.plan
    return not trial.case.plan.widened, max(closeness(trial), _INEXACT), -len(trial.case.ingredients)


def _rare_path(trials: Sequence[Trial], most: float, followed: set[int]) -> Lead | None:
    """Of the places in the subject's code that at `most` so many trials reach, the one with the largest gap.

    Among those whose gaps are rounding error, it is the rarest. It is added to `followed`.
    """
    reached_by: dict[int, list[Trial]] = defaultdict(list)
    for trial in filter(can_be_steered, trials):
        for place in set(trial.reply.reached) - followed:
            reached_by[place].append(trial)
    paths: dict[tuple[int, ...], set[int]] = defaultdict(set)  # Places that the same trials reach are one path.
    for place, visitors in reached_by.items():
        if len(visitors) <= most:
            paths[tuple(trial.index for trial in visitors)].add(place)
    if not paths:
        return None

    def promise(path: tuple[int, ...]) -> tuple[float, int, tuple[int, ...]]:
        return max(_INEXACT, *(closeness(trials[index]) for index in path)), -len(path), path

    path = max(paths, key=promise)
    followed |= paths[path]
    best = max((trials[index] for index in path), key=_worth)
    return Lead(best, lambda other: paths[path] <= set(other.reply.reached))


def _leads(trials: Sequence[Trial]) -> Iterator[Lead]:
    """`trials` grows as each lead is followed, so a branch that lies inside a rare one gets its turn."""
    most, followed = _RARE * len(trials), set[int]()
    yield from map(_by_gap, closest_to_failing(trials, _INEXACT)[:_MOST_GAPS])
    while lead := _rare_path(trials, most, followed):
        yield lead


def _simplest(lead: Lead, steering: Steering) -> Plan:
    """The lead's plan, less each ingredient that it stands out without."""
    plan = lead.trial.case.plan
    assert plan
    for ingredient in plan.ingredients:
        trial = steering.attempt(plan.without(ingredient))
        if trial and trial.right and lead.kept_by(trial):
            plan = plan.without(ingredient)
    return plan


def follow_leads(trials: Sequence[Trial], regimes: Sequence[Regime], steering: Steering) -> None:
    """Cross each lead with the `regimes`, until the budget is spent. `trials` are the task's own, by their index."""
    for lead in _leads(trials):
        lost = 0
        for plan in crossings(_simplest(lead, steering), regimes, steering.rng):
            if trial := steering.attempt(plan):
                lost = 0 if lead.kept_by(trial) else lost + 1
            if lost == _PATIENCE:
                break
        if steering.budget <= 0:
            return
