"""The standard errors that right code might report."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mlecheck.checks.trial import Trial
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.kinds.positive_definite import symmetrised
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.uncertainty import covariance_roots, observed_information, pinned_end_points, term_scores
from mlecheck.subjects.answer import Answer

MARGIN = 0.05
_FLATTEST = 0.1  # Information below this, in local coordinates, leaves a parameter with no usable error.
_DRAWS = 10_000
_SINGULAR = 1e-4  # The scores' variance in some direction, as a share of the information.


class Estimator(NamedTuple):
    """One way to estimate the covariance of the estimate."""

    name: str
    roots: Params  # As `covariance_roots` gives them.
    margin: float = MARGIN  # How far, as a share, a reported error may lie from this one's.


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
    return {name: value for name, value in numeric.items() if name in answer.given and np.ma.count(value)}


def simulated_information(coordinates: Coordinates, rng: np.random.Generator) -> Array:
    """One estimate of the expected information, from a large sample drawn at the centre of the coordinates."""
    sample = coordinates.model.simulate(rng, _DRAWS, coordinates.centre)
    hessian = Coordinates(coordinates.model, sample, coordinates.centre, coordinates.held).expand().hessian
    return -hessian * (coordinates.data.count / _DRAWS)


def _score_products(coordinates: Coordinates) -> Iterator[Array]:
    """The summed outer products of each term's score: with frequency weights, and then with sampling weights."""
    model, data, scores = coordinates.model, coordinates.data, term_scores(coordinates)
    if data.weights is None or not model.structure.independent:
        yield scores @ scores.T
    else:
        yield scores * data.weights @ scores.T
        yield scores * data.weights**2 @ scores.T


def has_singular_scores(trial: Trial) -> bool:
    """Whether the outer product of scores has no inverse, as on two distinct values."""
    information = observed_information(trial.coordinates)
    shares = np.linalg.eigvals(np.linalg.solve(information, next(_score_products(trial.coordinates))))
    return bool(shares.real.min() < _SINGULAR)


def _informations(trial: Trial) -> Iterator[tuple[str, Coordinates, Array, float]]:
    """Each estimator's name, where it is evaluated, the inverse of its covariance, and its margin."""
    model, data, at_answer = trial.model, trial.data, trial.coordinates
    observed, expected = observed_information(at_answer), at_answer.expected_information()
    yield "the observed information", at_answer, observed, MARGIN
    if expected is not None:
        yield "the expected information", at_answer, expected, MARGIN
    # Short of the maximum, the observed information depends on the parametrisation.
    at_best = Coordinates(model, data, trial.best.params, at_answer.held)
    if at_best.size == at_answer.size:
        yield "the observed information", at_best, observed_information(at_best), MARGIN
    others = list(model.other_informations(data, trial.point, list(at_answer.places)))
    for name, information in others:
        yield name, at_answer, information, MARGIN
    for products in _score_products(at_answer):
        if not np.isfinite(products).all():
            continue
        yield "the outer product of scores", at_answer, products, MARGIN
        for bread in (observed,) if expected is None else (observed, expected):
            # The small ridge stands for a variance of 0 in any direction in which every score vanishes.
            sandwich = symmetrised(bread @ np.linalg.solve(products + 1e-10 * bread, bread))
            yield "a sandwich", at_answer, sandwich, MARGIN
            if data.n > at_answer.size:
                corrected = sandwich * (1 - at_answer.size / data.n)
                yield "a sandwich with the factor N/(N-k)", at_answer, corrected, MARGIN
    if expected is not None or others or not data.complete:
        return
    if model.structure.independent and model.variables and model.arguments == ("x",):
        estimates = [simulated_information(at_answer, trial.rng) for _ in range(4)]
        covariances = np.linalg.pinv(np.nan_to_num(estimates))
        errors = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
        noise = np.nan_to_num((np.ptp(errors, axis=0) / errors.mean(axis=0)).max(), nan=1.0)
        yield "the expected information", at_answer, np.mean(estimates, axis=0), MARGIN + 0.02 + 2 * noise
    else:
        # Simulating would draw other regressors too. The two informations differ by a share of order 1/√N.
        margin = MARGIN + 3 / np.sqrt(data.count)
        yield "the information only within sampling error", at_answer, observed, margin


def estimators(trial: Trial) -> Iterator[Estimator]:
    """The covariances that a subject may report, where `why_no_errors` gives no reason."""
    assert trial.answer
    for name, coordinates, information, margin in _informations(trial):
        roots = covariance_roots(coordinates, information, trial.answer.as_returned)
        if all(np.isfinite(root).all() for root in roots.values()):
            yield Estimator(name, roots, margin)


def why_no_errors(trial: Trial) -> str | None:
    """Why the usual theory gives no standard errors for this answer, if it gives none."""
    model, best = trial.model, trial.best.params
    if model.pseudo:
        return model.pseudo
    if not abs(trial.gap) <= trial.tolerance:
        return "the answer is not the maximum"
    free = model.parameters.keys() - trial.case.fixed.keys() - pinned_end_points(model, trial.data, best)
    free -= set(model.always_on_edge)
    if not free:
        return "no parameter is free to have an error"
    inside = all(model.parameters[name].interior(at[name]) for name in free for at in (trial.point, best))
    if not inside or model.on_boundary(trial.point) or model.on_boundary(best):
        return "the maximum is on a boundary"
    # Holding a kink still would understate the errors of the parameters that are correlated with it.
    if free != trial.coordinates.places.keys() or not (trial.expansion.finite and trial.expansion.smooth):
        return "ℓ is not smooth at the maximum"
    curvatures = trial.expansion.newton()[1]
    return None if curvatures[0] > _FLATTEST else "ℓ is nearly flat at the maximum"
