"""Points that look like a peak only because floats are finite."""

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params


def on_spike(coordinates: Coordinates) -> bool:
    """Whether ℓ owes its height to a pole of the density that sits on an observation."""
    nearby = coordinates.loglik(1e-6 * np.random.default_rng(0).standard_normal((32, coordinates.size))).max()
    drop = coordinates.model.loglik(coordinates.data, coordinates.centre) - nearby
    return bool(0.2 + 1e-4 * coordinates.data.count < drop < np.inf)


def is_needle(model: Model, data: Data, params: Params) -> bool:
    """Whether the density piles up on a few floats. Such a spike stops rising only because they run out."""
    return bool((model.terms(Data(data.x), params) + np.log(np.spacing(np.abs(data.x))) > np.log(1e-4)).any())
