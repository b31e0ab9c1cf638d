"""Regressions with a mean and a precision whose tails are costly: the gamma and the beta."""

from abc import abstractmethod
from itertools import chain

import numpy as np

from mlecheck.core.censoring import intervals, watched
from mlecheck.core.data import Data
from mlecheck.models.regression._monotone import is_monotone
from mlecheck.models.regression._regression import Regression
from mlecheck.models.regression._rowwise import Derivatives
from mlecheck.numerics.types import Array, Params


class MeanAndPrecision(Regression):
    """The link is that of the mean. As the second parameter grows, y closes in on its mean."""

    @abstractmethod
    def density_derivatives(self, y: Array, eta: Array, precision: Array, /) -> Derivatives:
        """Those of values that were seen exactly."""

    def derivatives(self, data: Data, eta: Array, precision: Array) -> Derivatives:
        """The incomplete gamma and beta functions have no closed derivatives, so their rows take differences."""
        if data.complete:
            return self.density_derivatives(data.y, eta, precision)
        if data.y.ndim > 1 or watched(data) is not None or (exact := data.exact).all():
            return super().derivatives(data, eta, precision)
        value, gradients, curvature = self.density_derivatives(data.y, eta, precision)
        tails = super().derivatives(data.take(~exact), eta[~exact], precision)
        for whole, part in zip(
            chain([value], gradients, *curvature), chain([tails[0]], tails[1], *tails[2]), strict=True
        ):
            whole[~exact] = part
        return value, gradients, curvature

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        # Following ℓ up to a huge precision would take seconds, so such data is turned away first.
        if not (data.complete or fixed or data.y.ndim > 1) and self._fits_exactly(data):
            return self.no_estimate(data)
        return super().estimate(data, fixed)

    def _fits_exactly(self, data: Data) -> bool:
        """Whether some eta passes through every value seen exactly, and lies inside every interval."""
        (open_below, open_above), exact = self.sides(data), data.exact
        offset = 0.0 if data.offset is None else data.offset
        low, high = (np.c_[data.x, offset - self.link.function(end)] for end in intervals(data))
        # A direction is (coef, 1) times a factor, which the last row keeps from being negative.
        parts = [low[exact], low[~exact & ~open_below], high[~exact & ~open_above], np.eye(1, data.dim + 1, data.dim)]
        sides = np.repeat([0.0, 1.0, -1.0, 1.0], [len(part) for part in parts])
        return is_monotone(np.vstack(parts), sides)
