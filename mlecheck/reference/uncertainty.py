"""The covariance of an estimate, from the observed or the expected information."""

from collections.abc import Callable

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.triangular import cholesky, invert_lower
from mlecheck.numerics.types import Array, Params

_STEP = 1e-3


def pinned_end_points(model: Model, data: Data, best: Params) -> set[str]:
    """The end points that an observation pins. Intervals or censoring can leave one free, and then it has an error."""
    if not model.end_points:
        return set()
    coordinates = Coordinates(model, data, best, model.parameters.keys() - model.end_points)
    steps = 1e-4 * np.eye(coordinates.size)
    pinned = (coordinates.loglik(steps) == -np.inf) | (coordinates.loglik(-steps) == -np.inf)
    return {
        name for name in model.end_points if name not in coordinates.places or pinned[coordinates.places[name]].any()
    }


def observed_information(coordinates: Coordinates) -> Array:
    """Minus the Hessian of ℓ, in local coordinates."""
    local = coordinates.expand()
    if local.finite and not coordinates.exact:
        local = coordinates.expand(local.basis(coordinates.data.count))
    return -local.hessian


def term_scores(coordinates: Coordinates) -> Array:
    """The score of each term of ℓ, by central differences, with a row for each coordinate."""
    steps = _STEP * np.eye(coordinates.size)
    up, down = (coordinates.model.terms(coordinates.data, coordinates.at(side * steps)) for side in (1, -1))
    return np.reshape(up - down, (coordinates.size, -1)) / (2 * _STEP)


def score_information(coordinates: Coordinates) -> Array:
    """The summed outer products of each observation's score, for where a kink leaves ℓ with no Hessian."""
    scores = term_scores(coordinates)
    return coordinates.data.total(scores[:, None] * scores)


def covariance_roots(
    coordinates: Coordinates, information: Array, as_returned: Callable[[Params], Params] = dict
) -> Params:
    """For each parameter as `as_returned` writes it, its change along each of `size` independent unit errors.

    The errors lie along the first axis: summing squares over it gives variances, and products covariances.
    """
    axes = invert_lower(cholesky(information))
    # Short enough to be linear, long enough to show beside a location of 10⁹ scales.
    lengths = _STEP / np.linalg.norm(axes, axis=1)
    steps = axes * lengths[:, None]
    up, down, far_up, far_down = (as_returned(coordinates.at(times * steps)) for times in (1, -1, 2, -2))
    roots = {}
    for name, centre in as_returned(coordinates.centre).items():
        change = (8 * (up[name] - down[name]) - (far_up[name] - far_down[name])) / 12
        moved = np.ndim(change) > np.ndim(centre)
        roots[name] = (change.T / lengths).T if moved else np.zeros((coordinates.size, *np.shape(centre)))
    return roots


def standard_errors(roots: Params) -> Params:
    return {name: np.sqrt((root * root).sum(axis=0)) for name, root in roots.items()}


def _without_flat_directions(coordinates: Coordinates, information: Array) -> Array:
    """Where many points name one distribution, an error is measured to the nearest of them."""
    count = coordinates.model.unidentified(coordinates.held)
    if not count or not np.isfinite(information).all():
        return information
    curvatures, axes = np.linalg.eigh(information)
    return information + 1e4 * curvatures[-1] * axes[:, :count] @ axes[:, :count].T


def _information(coordinates: Coordinates) -> Array:
    kinks = coordinates.places.keys() & coordinates.model.kinks
    if not kinks or (kinks <= {*coordinates.model.end_points} and coordinates.expand().smooth):
        return _without_flat_directions(coordinates, observed_information(coordinates))
    expected = coordinates.expected_information()
    return score_information(coordinates) if expected is None else expected


def fixed_places(model: Model, fixed: Params) -> Params:
    """For each parameter, whether it is fixed, or which of its entries are."""
    entries = {name: ~np.isnan(values) for name, values in model.fixed_entries.items()}
    return {name: entries.get(name, name in fixed) for name in model.parameters}


def estimate_roots(model: Model, data: Data, fixed: Params, best: Params) -> Params:
    """`covariance_roots` of a maximum. They are 0 for what is fixed, and NaN on an edge or under a penalty."""
    held = [*fixed, *pinned_end_points(model, data, best)] if model.unpenalised is model else model.parameters
    coordinates, places = Coordinates(model, data, best, held), fixed_places(model, fixed)
    moving = covariance_roots(coordinates, _information(coordinates)) if coordinates.size else {}
    roots = {}
    for name, value in best.items():
        root = moving.get(name, np.zeros((max(coordinates.size, 1), *np.shape(value))))
        still = coordinates.pinned.get(name, False) if name in coordinates.places else True
        roots[name] = np.where(places[name], 0.0, np.where(still, np.nan, root))
    return roots
