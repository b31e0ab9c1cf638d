"""The standard errors that right code might report."""

from collections.abc import Iterable, Iterator

import numpy as np

from mlecheck.checks.trial import Trial
from mlecheck.core.coordinates import Coordinates
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.uncertainty import covariance_roots, observed_information, pinned_end_points
from mlecheck.subjects.answer import Answer

MARGIN = 0.05
_FLATTEST = 0.1  # Information below this, in local coordinates, leaves a parameter with no usable error.
_DRAWS = 10_000


def _named(errors: Array, given: Params, names: list[str]) -> dict[str, Array]:
    """A bare array has every parameter's errors, or only those of the one vector, as a regression's often has."""
    ends = np.cumsum([np.size(given[name]) for name in names])
    if np.size(errors) == ends[-1]:
        return dict(zip(names, np.split(np.ravel(errors), ends[:-1]), strict=True))
    vectors = [name for name in names if np.ndim(given[name])]
    return {vectors[0]: errors} if len(vectors) == 1 else {}


def reported_errors(answer: Answer, order: Iterable[str] | None = None) -> dict[str, Array]:
    """The subject's standard errors by its own names. A bare array follows `order`, by default its answer's."""
    errors = answer.stderr
    if isinstance(errors, str | None):
        return {}
    if not isinstance(errors, dict):
        errors = _named(errors, answer.given, list(order or answer.given))
    numeric = {name: value for name, value in errors.items() if not isinstance(value, str | dict | None)}
    return {name: value for name, value in numeric.items() if name in answer.given}


def simulated_information(coordinates: Coordinates, rng: np.random.Generator) -> Array:
    """One estimate of the expected information, from a large sample drawn at the chart's centre."""
    held = coordinates.model.parameters.keys() - coordinates.places.keys()
    sample = coordinates.model.simulate(rng, _DRAWS, coordinates.centre)
    return -Coordinates(coordinates.model, sample, coordinates.centre, held).expand().hessian * (
        coordinates.data.count / _DRAWS
    )


def _informations(trial: Trial) -> Iterator[tuple[Coordinates, Array, float]]:
    model, coordinates = trial.model, trial.coordinates
    yield coordinates, observed_information(coordinates), MARGIN
    if (expected := coordinates.expected_information()) is not None:
        yield coordinates, expected, MARGIN
    # Short of the maximum, the observed information depends on the parametrisation.
    top = Coordinates(model, trial.data, trial.best.params, model.parameters.keys() - coordinates.places.keys())
    if top.size == coordinates.size:
        yield top, observed_information(top), MARGIN
    if expected is None and trial.data.complete and len(model.variables) < 2:  # Fresh regressors would not be these.
        estimates = [simulated_information(coordinates, trial.rng) for _ in range(4)]
        errors = np.sqrt([np.diag(np.linalg.pinv(np.nan_to_num(estimate))) for estimate in estimates])
        noise = np.nan_to_num((np.ptp(errors, axis=0) / errors.mean(axis=0)).max(), nan=1.0)
        yield coordinates, np.mean(estimates, axis=0), MARGIN + 0.02 + 2 * noise


def plausible_roots(trial: Trial) -> Iterator[tuple[Params, float]]:
    """`covariance_roots` by each information that a subject may use, with the relative margin for each.

    There are none where the answer is on an edge, or the maximum is too flat or too sharp to have errors.
    """
    model, coordinates, answer = trial.model, trial.coordinates, trial.answer
    free = model.parameters.keys() - trial.case.fixed.keys()
    if answer is None or not coordinates.size:
        return
    # Holding a kink still would understate the errors of the parameters that are correlated with it.
    if free - pinned_end_points(model, trial.data, trial.best.params) != coordinates.places.keys():
        return
    if not _regular(trial):
        return
    for at, information, margin in _informations(trial):
        roots = covariance_roots(at, information, answer.as_returned)
        if all(np.isfinite(root).all() for root in roots.values()):
            yield roots, margin


def _regular(trial: Trial) -> bool:
    local = trial.expansion
    return local.finite and local.smooth and local.newton()[1][0] > _FLATTEST
