import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.reference.chart import Chart

# In rough standard errors. A gap at the tolerance is 0.14 of one; the shortest step is for sharp peaks.
_LENGTHS = np.array([0.005, 0.15, 2.0, -0.005, -0.15, -2.0])
_RANDOM_DIRECTIONS = 2
_MOST_COORDINATES = 8  # Of a larger model, each case steps along a fresh choice.


def _applies(trial: Trial) -> bool:
    return trial.judged and len(trial.case.fixed) < len(trial.family.parameters)


@check("perturbation", 30, applies=_applies, skipped="no answer had a free parameter", proposes=True)
def perturbation(trial: Trial) -> Fault | None:
    """No step from the answer, along a coordinate or at random, raises the log-likelihood past the tolerance."""
    chart = Chart(trial.family, trial.data, trial.point, trial.case.fixed) if trial.family.kinks else trial.chart
    if not chart.size:
        return None
    directions = np.eye(chart.size)
    if chart.size > _MOST_COORDINATES:
        directions = directions[trial.rng.permutation(chart.size)[:_MOST_COORDINATES]]
    if chart.size > 1:
        random = trial.rng.standard_normal((_RANDOM_DIRECTIONS, chart.size)) / np.sqrt(chart.size)
        directions = np.concatenate([directions, random])
    steps = (_LENGTHS[:, None, None] / np.sqrt(trial.data.count) * directions).reshape(-1, chart.size)
    return trial.challenge_steps(chart, steps, "a small step from the answer raises the likelihood")
