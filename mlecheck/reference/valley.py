"""Telling a limit of ℓ that is a local supremum from one that rises to the peak."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import local_maximum

_PROFILE = np.arange(1, 12) / 12


def beyond_valley(model: Model, data: Data, point: Params, peak: Params, held: Collection[str]) -> bool:
    """Whether every way from `point` to a higher `peak` first leads down.

    That is so at a limit of ℓ that is a local supremum, where a local search sees only a plateau.
    """
    coordinates, loglik = Coordinates(model, data, peak, held), model.loglik(data, point)
    direction = coordinates.step_to(point)
    if not coordinates.size or not np.isfinite(direction).all():
        return False
    # Steps in a location are in units of the peak's scale, which a limit can leave far behind.
    reach = {name: np.abs(direction[place]).max() for name, place in coordinates.places.items()}
    name = max(reach, key=lambda name: (not model.parameters[name].rescales and reach[name] > 1, reach[name]))
    params = peak
    for share in _PROFILE * min(1.0, 8 / reach[name]):
        profile = local_maximum(model, data, params | {name: coordinates.at(share * direction)[name]}, {*held, name})
        if profile.converged and profile.value < loglik - 1e-4:
            return True
        params = profile.point if profile.converged else params
    return False
