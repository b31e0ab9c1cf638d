import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.core.coordinates import Coordinates

# In rough standard errors. A gap at the tolerance is 0.14 of one; the shortest step is for sharp peaks.
_LENGTHS = np.array([0.005, 0.15, 2.0, -0.005, -0.15, -2.0])
_RANDOM_DIRECTIONS = 2
_MOST_COORDINATES = 8  # Of a larger model, each case steps along a fresh choice.


def _applies(trial: Trial) -> bool:
    return trial.judged and len(trial.case.fixed) < len(trial.model.parameters)


@check("perturbation", 30, applies=_applies, skipped="no answer had a free parameter", proposes=True)
def perturbation(trial: Trial) -> Fault | None:
    """No step from the answer, along a coordinate or at random, raises the log-likelihood past the tolerance."""
    if trial.unbeatable:
        return None
    coordinates = (
        Coordinates(trial.model, trial.data, trial.point, trial.case.fixed) if trial.model.kinks else trial.coordinates
    )
    if not coordinates.size:
        return None
    directions = np.eye(coordinates.size)
    if coordinates.size > _MOST_COORDINATES:
        directions = directions[trial.rng.permutation(coordinates.size)[:_MOST_COORDINATES]]
    if coordinates.size > 1:
        random = trial.rng.standard_normal((_RANDOM_DIRECTIONS, coordinates.size)) / np.sqrt(coordinates.size)
        directions = np.concatenate([directions, random])
    steps = (_LENGTHS[:, None, None] / np.sqrt(trial.data.count) * directions).reshape(-1, coordinates.size)
    return trial.challenge_steps(coordinates, steps, "a small step from the answer raises the likelihood")
