"""Where a search may stand."""

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params


def regular_loglik(model: Model, data: Data, points: Params) -> Array:
    """ℓ at each point, and -∞ at those outside the domain or the regular region."""
    values = model.loglik(data, points)
    allowed = model.contains(points) & model.regular(data, points)
    return np.where(allowed & (values < np.inf), values, -np.inf)[()]
