"""Telling a limit of ℓ that is a local supremum from one that rises to the peak."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.climb import local_maximum

_PROFILE = np.arange(1, 12) / 12


def _farthest(model: Model, coordinates: Coordinates, direction: Array) -> tuple[str, float]:
    """The parameter that moves most along a direction, and how far it moves."""
    # Steps in a location are in units of the peak's scale, which a limit can leave far behind.
    reach = {name: np.abs(direction[place]).max() for name, place in coordinates.places.items()}
    name = max(reach, key=lambda name: (not model.parameters[name].rescales and reach[name] > 1, reach[name]))
    return name, reach[name]


def beyond_valley(model: Model, data: Data, point: Params, peak: Params, held: Collection[str]) -> bool:
    """Whether every way from `point` to a higher `peak` first leads down.

    That is so at a limit of ℓ that is a local supremum, where a local search sees only a plateau.
    """
    coordinates, loglik = Coordinates(model, data, peak, held), model.loglik(data, point)
    direction = coordinates.step_to(point)
    if not coordinates.size or not np.isfinite(direction).all():
        return False
    name, reach = _farthest(model, coordinates, direction)
    params = peak
    for share in _PROFILE * min(1.0, 8 / reach):
        profile = local_maximum(model, data, params | {name: coordinates.at(share * direction)[name]}, {*held, name})
        if profile.converged and profile.value < loglik - 1e-4:
            return True
        params = profile.point if profile.converged else params
    return False


def on_plateau(model: Model, data: Data, point: Params, peak: Params, held: Collection[str], rise: float) -> bool:
    """Whether the profile of ℓ, in the parameter that differs most from `peak`, gains at most `rise` near `point`."""
    coordinates, highest = Coordinates(model, data, peak, held), model.loglik(data, point) + rise
    direction = coordinates.step_to(point)
    if not coordinates.size or not np.isfinite(direction).all():
        return False
    name, reach = _farthest(model, coordinates, direction)
    if reach <= 1:
        return False
    starts = (point | {name: coordinates.at((1 + step / reach) * direction)[name]} for step in (0, 1, -1))
    return all(local_maximum(model, data, start, {*held, name}).value <= highest for start in starts)
