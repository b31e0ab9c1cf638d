"""Telling a limit of ℓ that is a local supremum from one that rises to the peak."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.climb import local_maximum

_PROFILE = np.arange(1, 12) / 12


class _Way(NamedTuple):
    """The straight way from a peak to another point, and the parameter that moves most along it."""

    coordinates: Coordinates
    direction: Array
    name: str
    reach: float  # How far that parameter moves.

    def at(self, share: float) -> Params:
        """That parameter alone, a share of the way along."""
        return {self.name: self.coordinates.at(share * self.direction)[self.name]}


def _way(model: Model, data: Data, point: Params, peak: Params, held: Collection[str]) -> _Way | None:
    """None if no step in the peak's coordinates leads to the point."""
    coordinates = Coordinates(model, data, peak, held)
    direction = coordinates.step_to(point)
    if not coordinates.size or not np.isfinite(direction).all():
        return None
    # Steps in a location are in units of the peak's scale, which a limit can leave far behind.
    reach = {name: np.abs(direction[place]).max() for name, place in coordinates.places.items()}
    name = max(reach, key=lambda name: (not model.parameters[name].rescales and reach[name] > 1, reach[name]))
    return _Way(coordinates, direction, name, reach[name])


def beyond_valley(model: Model, data: Data, point: Params, peak: Params, held: Collection[str]) -> bool:
    """Whether every way from `point` to a higher `peak` first leads down.

    That is so at a limit of ℓ that is a local supremum, where a local search sees only a plateau.
    """
    if (way := _way(model, data, point, peak, held)) is None:
        return False
    params, loglik = peak, model.loglik(data, point)
    for share in _PROFILE * min(1.0, 8 / way.reach):
        profile = local_maximum(model, data, params | way.at(share), {*held, way.name})
        if profile.converged and profile.value < loglik - 1e-4:
            return True
        params = profile.point if profile.converged else params
    return False


def on_plateau(model: Model, data: Data, point: Params, peak: Params, held: Collection[str], rise: float) -> bool:
    """Whether the profile of ℓ, in the parameter that differs most from `peak`, gains at most `rise` near `point`."""
    if (way := _way(model, data, point, peak, held)) is None or way.reach <= 1:
        return False
    highest = model.loglik(data, point) + rise
    starts = (point | way.at(1 + step / way.reach) for step in (0, 1, -1))
    return all(local_maximum(model, data, start, {*held, way.name}).value <= highest for start in starts)
