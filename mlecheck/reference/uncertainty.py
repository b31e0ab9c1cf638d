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
    """Minus the Hessian of ℓ, in the chart's coordinates."""
    local = coordinates.expand()
    if local.finite and not (coordinates.model.canonical and coordinates.model.score and coordinates.data.complete):
        local = coordinates.expand(local.basis(coordinates.data.count))
    return -local.hessian


def score_information(coordinates: Coordinates) -> Array:
    """The summed outer products of each observation's score, for where a kink leaves ℓ with no Hessian."""
    steps = _STEP * np.eye(coordinates.size)
    up, down = (coordinates.model.terms(coordinates.data, coordinates.at(side * steps)) for side in (1, -1))
    scores = (up - down) / (2 * _STEP)
    return coordinates.data.total(scores[:, None] * scores)


def covariance_roots(
    coordinates: Coordinates, information: Array, as_returned: Callable[[Params], Params] = dict
) -> Params:
    """For each parameter as `spell` writes it, its change along each of `size` independent unit errors.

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
