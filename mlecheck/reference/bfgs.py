"""The quasi-Newton search, for an ℓ with many coordinates or one that is costly to evaluate."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.derivatives import rounding_noise, step_for
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import DIVERGING, Optimum
from mlecheck.optimise.quasi_newton import quasi_newton
from mlecheck.reference.allowed import regular_loglik

_FARTHEST = 4.0  # Past this, the coordinates are centred again.
_MOST_CENTRES = 12


def hessian_is_costly(coordinates: Coordinates) -> bool:
    """Whether a few Hessians by differences cost more than the many gradients that the BFGS method needs."""
    model = coordinates.model
    if coordinates.exact:
        return False
    if model.vectorised:
        return coordinates.size > 8
    return coordinates.size > (1 if model.score else 3)


def _first_curvature(coordinates: Coordinates, step: float) -> Array:
    """Second differences along each axis, with the correlations of the terms' scores as in the BHHH method."""
    model, data, size = coordinates.model, coordinates.data, coordinates.size
    terms = model.terms(data, coordinates.at(step * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])))
    centre, up, down = terms[0], terms[1 : size + 1], terms[size + 1 :]
    diagonal = np.abs(model.total(data, up + down - 2 * centre)) / step**2
    diagonal = np.where(np.isfinite(diagonal), diagonal, data.count)
    roots = np.sqrt(np.maximum(diagonal, 1e-8 * data.count))
    scores = np.nan_to_num(up - down, posinf=0.0, neginf=0.0)
    scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-300)
    # With few terms their scores say little.
    share = 0.98 * max(1 - size / scores.shape[1], 0.0)
    return (share * scores @ scores.T + (1 - share) * np.eye(size)) * np.outer(roots, roots)


def _search_from(coordinates: Coordinates) -> Optimum:
    model, data, size = coordinates.model, coordinates.data, coordinates.size
    noise = 0.0 if model.stable else rounding_noise(coordinates.loglik, size)
    curvature = _first_curvature(coordinates, step_for(noise, data.count))
    spreads = np.minimum(np.sqrt(data.count / np.diag(curvature)), 10.0)

    def by_score(point: Array, _: Array) -> Array:
        # The score is in the coordinates centred at the point. Differences of the two systems convert it.
        there = Coordinates(model, data, coordinates.at(point), coordinates.held)
        if there.size != size:
            return np.full(size, np.nan)
        up, down = (there.step_to(coordinates.at(point + side * np.eye(size))) for side in (1e-4, -1e-4))
        return (up - down) @ there.score() / 2e-4

    def by_differences(point: Array, value: Array) -> Array:
        if noise < 1e-13 * data.count:
            steps = 1e-7 * spreads
            return (coordinates.loglik(point + np.diag(steps)) - value) / steps
        steps = spreads * (noise / data.count) ** (1 / 3)
        return (coordinates.loglik(point + np.diag(steps)) - coordinates.loglik(point - np.diag(steps))) / (2 * steps)

    return quasi_newton(
        lambda point: regular_loglik(model, data, coordinates.at(point)),
        by_score if model.score and data.complete and not model.carried_along else by_differences,
        curvature,
        max(1e-11 * data.count, noise),
        _FARTHEST,
    )


def bfgs_search(model: Model, data: Data, start: Params, held: Collection[str]) -> tuple[Optimum, bool]:
    """Where the search ended, and whether it stalled there, as it does at a kink or among badly scaled steps."""
    for _ in range(_MOST_CENTRES):
        coordinates = Coordinates(model, data, start, held)
        step, value, status = _search_from(coordinates)
        start, went_far = coordinates.at(step), np.abs(step).max() > _FARTHEST
        if status != DIVERGING or not went_far:
            break
    return Optimum(start, float(value), status), status == DIVERGING and not went_far
