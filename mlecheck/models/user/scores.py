"""Deciding whether a library's own gradient of a user's likelihood can be believed."""

from collections.abc import Callable

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params

_STEP = 1e-3

type Score = Callable[..., Params]  # Called as score(data, **params).


@np.errstate(all="ignore")
def checked_score(model: Model, score: Score, params: Params, data: Data) -> Score | None:
    """The score, if it matches differences on an example. A detached tensor or a NaN under `where` spoils one."""
    coordinates = Coordinates(model, data, params)
    try:
        found = score(data, **params)
    except Exception:  # Code that cannot be differentiated says so with any error.
        return None
    exact = coordinates.chain_rule(found)
    up, down = (coordinates.loglik(sign * _STEP * np.eye(coordinates.size)) for sign in (1, -1))
    return score if np.allclose(exact, (up - down) / (2 * _STEP), rtol=0.01, atol=1e-3 * data.n) else None
