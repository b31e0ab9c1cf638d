"""Answers at a local maximum below the highest. Any search from a few starts misses now and then."""

from collections.abc import Sequence

import numpy as np

from mlecheck.checks.trial import Trial

_MOST_BEATEN = 0.05  # The share of a regime's cases in which the true parameters may beat the answer.


def beaten_by_truth(trial: Trial) -> bool:
    """Whether the parameters that made the data, and that obey `fixed`, are more likely than the answer."""
    case, truth = trial.case, trial.case.truth
    if not truth or case.altered or not case.typical:
        return False
    if not all(np.array_equal(truth[name], value) for name, value in case.fixed.items()):
        return False
    return bool(trial.model.loglik(trial.data, truth) - trial.loglik > trial.tolerance)


def assess(at_lower_peaks: Sequence[Trial], cases: int, typical: int | None = None) -> tuple[list[Trial], str]:
    """The trials that make lower peaks a failure, if there are enough, and how often and how far the subject missed.

    `typical` is the number of the cases that were neither steered nor widened, if any were.
    """
    worst = max(trial.gap for trial in at_lower_peaks)
    words = f"in {len(at_lower_peaks)} of {cases} cases, by up to {worst:.3g} nats"
    beaten = [trial for trial in at_lower_peaks if beaten_by_truth(trial)]
    # One miss is over 5% of a short run, but it does not show a habit.
    if len(beaten) > max(1, _MOST_BEATEN * (cases if typical is None else typical)):
        return beaten, f"{words}. In {len(beaten)}, even the true parameters are more likely. Search from more starts"
    return [], words
