"""Where a climb may stand, and where it ended."""

from typing import NamedTuple

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params


class Optimum(NamedTuple):
    """Where a climb ended.

    It is `strict` at a proper local maximum: not a slope, a plateau or a spike. It is `level` on a plateau,
    where ℓ tends to a limit that no parameters reach, and `adrift` if it was still striding uphill.
    """

    params: Params
    loglik: float
    strict: bool = False
    level: bool = False
    adrift: bool = False


def heights(model: Model, data: Data, points: Params) -> Array:
    """ℓ at each point, and -∞ at those where a climb may not stand."""
    values = model.loglik(data, points)
    allowed = model.contains(points) & model.regular(data, points)
    return np.where(allowed & (values < np.inf), values, -np.inf)
