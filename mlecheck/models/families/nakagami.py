import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale, Shape
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.core.summaries import log_mean_ratio, root_mean_square
from mlecheck.core.support import POSITIVE
from mlecheck.models.families import gamma
from mlecheck.numerics.special import log_gamma_kernel, remainder_derivatives
from mlecheck.numerics.tails import log_gamma_tail
from mlecheck.numerics.types import Array, Params, Size


def _as_gamma(x: Array, shape: Array, scale: Array) -> tuple[Array, Array, Array]:
    """The shape, shape · (x / scale)², which is a gamma of scale 1, and its log."""
    return shape, shape * np.square(x / scale), np.log(shape) + 2 * (np.log(x) - np.log(scale))


class Nakagami(Family):
    """X² is a gamma with this shape and mean scale², for x > 0. scale² is the spread, often called Ω."""

    name = "nakagami"
    parameters = {"shape": Shape(), "scale": Scale()}
    support = POSITIVE
    parametrisations = (Parametrisation(("scale",), ("spread",), np.square, np.sqrt),)
    scipy = Counterpart.renaming("nakagami", {"shape": "nu", "scale": "scale"}, held={"loc": 0})
    needs = "the data must hold two different values"
    canonical = True

    def logpdf(self, x: Array, shape: Array, scale: Array) -> Array:
        return log_gamma_kernel(*_as_gamma(x, shape, scale)) - np.log(x) + np.log(2)

    def logsf(self, x: Array, shape: Array, scale: Array) -> Array:
        return log_gamma_tail(*_as_gamma(x, shape, scale), True)

    def logcdf(self, x: Array, shape: Array, scale: Array) -> Array:
        return log_gamma_tail(*_as_gamma(x, shape, scale), False)

    def sample(self, rng: Generator, size: Size, shape: Array, scale: Array) -> Array:
        return scale * np.sqrt(rng.gamma(shape, 1 / shape, size))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if not data.complete:
            return None
        root = root_mean_square(data)
        scale = fixed.get("scale", root)
        if "shape" in fixed:
            return {"shape": fixed["shape"], "scale": scale}
        squares, ratio = data.with_x(np.square(data.x.T / root).T), np.square(root / scale)
        log_ratio = log_mean_ratio(squares, squares.mean(squares.x)) + (ratio - 1 - np.log(ratio))
        return {"shape": gamma.shape_for_log_ratio(log_ratio), "scale": scale}

    def information(self, data: Data, shape: Array, scale: Array) -> Array:
        return data.count * np.diag([remainder_derivatives(shape)[1], 4 * shape])


MODEL = Nakagami()
