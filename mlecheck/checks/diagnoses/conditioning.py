"""Data that is far from zero, or in awkward units."""

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.diagnosis import Rerun, experiment, is_right
from mlecheck.checks.trial import Trial

_FAR = 30  # Nearer to standard than this, data that a rerun gets right proves only luck.


def _all_right(rerun: Rerun, *cases: Case | None) -> bool:
    return all(is_right(rerun(case)) for case in cases)


def _centre_and_spread(trial: Trial) -> tuple[float, float]:
    values = trial.data.response
    values = values[np.isfinite(values).reshape(trial.data.n, -1).all(axis=1)]
    return float(np.median(values)), float(np.std(values - values[0], axis=0).mean()) or trial.model.spread(trial.data)


@experiment("offset", 80)
def offset(trial: Trial, rerun: Rerun) -> str | None:
    """The answer is right once the data is centred."""
    response = trial.model.response
    if response not in trial.model.variables or not response.shifts:
        return None
    centre, spread = _centre_and_spread(trial)
    centred = (trial.case.transformed(response, shift - centre, 1.0) for shift in (0.0, spread))
    if abs(centre) > _FAR * spread and _all_right(rerun, *centred):
        return f"{response.words} is far from zero, and the answer is right after centring. Subtract the mean first."
    return None


@experiment("units", 90)
def units(trial: Trial, rerun: Rerun) -> str | None:
    """The answer is right once the data is rescaled."""
    response = trial.model.response
    if response not in trial.model.variables or not response.rescales:
        return None
    spread = _centre_and_spread(trial)[1]
    rescaled = (trial.case.transformed(response, 0.0, size / spread) for size in (1.0, 1.5))
    if not 1 / _FAR < spread < _FAR and _all_right(rerun, *rescaled):
        return (
            f"it depends on {response.words}'s units: the answer is right after rescaling. Divide by the spread first."
        )
    return None
