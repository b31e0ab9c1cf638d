"""The curves that a report draws, worked out while the family is at hand."""

from collections.abc import Iterable

import numpy as np

from mlecheck.checks.trial import Trial
from mlecheck.core.batches import same_shapes
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.numerics.types import Params
from mlecheck.record.types import Densities, Slice

_POINTS = 41


def brief(values: Iterable[float], digits: int = 6) -> list[float]:
    """The values, rounded to no more digits than a plot can show."""
    return [float(f"{value:.{digits}g}") for value in values]


def slice_through(trial: Trial, better: Params | None) -> Slice | None:
    coordinates = Coordinates(trial.model, trial.data, trial.point, trial.case.fixed)
    if not coordinates.size or (better and not same_shapes(better, trial.point)):
        return None
    if better:
        at, direction = np.linspace(-0.5, 2.0, _POINTS), coordinates.step_to(better)
        label = "from the answer (0) to the better point (1)"
        values = coordinates.loglik(at[:, None] * direction)
    else:
        name = next(reversed(coordinates.places))
        steps = np.linspace(-2, 2, _POINTS)[:, None] / np.sqrt(trial.data.count) * np.eye(coordinates.size)[-1]
        entries = trial.model.parameters[name].entries
        at, values = entries(coordinates.at(steps)[name])[:, -1], coordinates.loglik(steps)
        label = name if np.size(trial.point[name]) == 1 else f"the last entry of {name}"
    if np.isfinite(values).sum() < 2:
        return None
    returned = 0.0 if better else float(at[_POINTS // 2])
    return Slice(label=label, at=brief(at), loglik=brief(values, 10), returned=returned, better=1.0 if better else None)


def densities(trial: Trial, better: Params) -> Densities | None:
    if trial.data.ndim or not (trial.model.structure.independent and trial.model.variables):
        return None
    support, seen = trial.model.support, trial.data.x[np.isfinite(trial.data.x)]
    margin = 0.5 * (np.ptp(seen) or trial.model.spread(trial.data))
    at = np.unique(support.tidy(np.linspace(max(seen.min() - margin, support.low), seen.max() + margin, 2 * _POINTS)))
    at = at[support.contains(at)] + 0.0
    first, second = (brief(np.exp(trial.model.terms(Data(at), params)), 4) for params in (trial.point, better))
    return Densities(at=at.tolist(), returned=first, better=second, discrete=support.discrete)
