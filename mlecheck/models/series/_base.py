"""What the models of one series share."""

from abc import abstractmethod

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.core.structures import SERIES
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Params

MOST_LAGS = 12
NO_LAGS = np.zeros(0)  # The coefficients of a part of order 0.
_MOST_AT_ONCE = 1 << 15  # Numbers in one pass over a batch of points. Temporaries of this size stay in the cache.


class GaussianSeries(Model):
    """A series in which each value is normal, given those before."""

    structure = SERIES
    multimodal = True

    @abstractmethod
    def innovations(self, data: Data, params: Params) -> tuple[Array, Array]:
        """The errors of one-step prediction, and their variances."""

    def terms(self, data: Data, params: Params) -> Array:
        errors, variances = self.innovations(data, params)
        return (np.log(2 * np.pi * variances) + errors * errors / variances) / -2

    def residuals(self, data: Data, params: Params) -> Array:
        errors, variances = self.innovations(data, params)
        return errors / np.sqrt(variances)

    def units(self, data: Data, params: Params) -> Params:
        return {"mean": self.spread(data)}


def check_orders(name: str, p: object, q: object) -> None:
    if not all(isinstance(order, int) and order <= MOST_LAGS for order in (p, q)):
        raise UsageError(f"the orders of {name}(p,q) must be whole numbers up to {MOST_LAGS}, not {p!r} and {q!r}")


def blocks(points: int, n: int) -> list[slice]:
    """Runs of a batch of points, each short enough to evaluate at once on a series of n values."""
    length = max(_MOST_AT_ONCE // n, 1)
    return [slice(first, first + length) for first in range(0, points, length)]
