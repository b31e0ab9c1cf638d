"""Parameter recovery: the subject's and the reference's estimates, against the true values that made the data."""

from collections.abc import Sequence

import numpy as np

from mlecheck.checks.curves import brief
from mlecheck.checks.trial import Trial
from mlecheck.core.coordinates import Coordinates
from mlecheck.record.types import Recovery
from mlecheck.reference.uncertainty import observed_information

_MOST_ENTRIES = 3  # Of a vector or a matrix, from each case.
_EXAMINED = 3  # Cases in which a direction must be flat before its parameters are called unidentified.
_FLAT = 1e-6  # Information, for each observation, on a step of 1 in local coordinates.
_INVOLVED = 0.01  # The share of a flat direction that lies along a parameter which it moves.


def _on_flat_ridge(trial: Trial) -> set[str]:
    """The parameters that can move away from the maximum without lowering ℓ."""
    coordinates = Coordinates(trial.model, trial.data, trial.case.best, trial.model.kinks)
    if not coordinates.size:
        return set()
    information = observed_information(coordinates)
    if not np.isfinite(information).all():
        return set()
    eigenvalues, axes = np.linalg.eigh(information)
    flat_axes = axes[:, np.abs(eigenvalues) < _FLAT * trial.data.count]
    shares = np.square(flat_axes).sum(axis=1)
    return {name for name, place in coordinates.places.items() if shares[place].sum() > _INVOLVED}


def unidentified(trials: Sequence[Trial]) -> set[str]:
    """The parameters of a user's own model along which ℓ is flat on each of the largest data sets."""
    if not trials or trials[0].model.trusted:
        return set()
    largest = sorted(trials, key=lambda trial: trial.data.size)[-_EXAMINED:]
    return set.intersection(*map(_on_flat_ridge, largest))


def recovery(trials: Sequence[Trial]) -> list[Recovery]:
    """For each parameter, its values in the trials that have a valid answer and known true parameters."""
    trials = [trial for trial in trials if trial.valid and trial.case.truth and not trial.case.altered]
    if not trials:
        return []
    model = trials[0].model
    unknowable = {*unidentified(trials), *model.always_on_edge}
    points = [[model.ordered(params or {}) for params in (t.case.truth, t.point, t.case.best)] for t in trials]
    found = []
    for name, kind in model.parameters.items():
        comparable = [triple for triple in points if len({np.shape(params[name]) for params in triple}) == 1]
        entries = [[kind.entries(params[name])[:_MOST_ENTRIES] for params in triple] for triple in comparable]
        if entries:
            truth, subject, reference = (brief(values, 4) for values in np.concatenate(entries, axis=1))
            found.append(
                Recovery(
                    name=name, truth=truth, subject=subject, reference=reference, identified=name not in unknowable
                )
            )
    return found
