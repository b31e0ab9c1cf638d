"""Points at which a search that is run to convergence can end, although they are not peaks."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params

_NO_SCORE = 0.005  # In rough standard errors. A step of EM then gains about 1e-5 nats.


def is_stationary(model: Model, data: Data, point: Params, held: Collection[str]) -> bool:
    """Whether the score vanishes, so that the point is judged as a lower peak is.

    That happens on the flat ridge where components nearly coincide, and on an edge that EM cannot leave.
    """
    gradient = Coordinates(model, data, point, held).expand().gradient
    return bool((np.abs(gradient) < _NO_SCORE * np.sqrt(data.count)).all())
