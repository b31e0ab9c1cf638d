"""Regressions with a mean and a precision whose tails are costly: the gamma and the beta."""

from abc import abstractmethod
from functools import partial

import numpy as np

from mlecheck.core.censoring import intervals, log_mass, watched
from mlecheck.core.data import Data
from mlecheck.models.regression._monotone import is_monotone
from mlecheck.models.regression._regression import Regression
from mlecheck.models.regression._rowwise import Derivatives
from mlecheck.numerics.types import Array, Params


def _flat(derivatives: Derivatives) -> list[Array]:
    value, gradients, curvature = derivatives
    return [value, *gradients, *curvature[0], *curvature[1]]


def _nested(parts: list[Array]) -> Derivatives:
    """The inverse of `_flat`."""
    return parts[0], parts[1:3], [parts[3:4], parts[4:]]


def _by_exactness(data: Data) -> tuple[Data, Data]:
    """The rows that were seen exactly, and the others."""
    return data.take(data.exact), data.take(~data.exact)


class MeanAndPrecision(Regression):
    """The link is that of the mean. As the second parameter grows, y closes in on its mean."""

    @abstractmethod
    def density_derivatives(self, y: Array, eta: Array, precision: Array, /) -> Derivatives:
        """Those of values that were seen exactly."""

    def _exact_derivatives(self, data: Data, eta: Array, precision: Array) -> Derivatives:
        """Those that each row would have if it were seen exactly, within any window."""
        density = self.density_derivatives(data.y, eta, precision)
        if (ends := watched(data)) is None:
            return density
        visible = self.differenced(partial(log_mass, self, *ends), data, (eta, precision))
        return _nested([whole - part for whole, part in zip(_flat(density), _flat(visible), strict=True)])

    def derivatives(self, data: Data, eta: Array, precision: Array) -> Derivatives:
        """The incomplete gamma and beta functions have no closed derivatives, so they alone take differences."""
        if data.complete or (exact := data.exact).all():
            return self._exact_derivatives(data, eta, precision)
        if data.y.ndim > 1 or not exact.any():
            return super().derivatives(data, eta, precision)
        seen, unseen = data.derived(_by_exactness)
        parts = np.empty((6, data.n))
        parts[:, exact] = _flat(self._exact_derivatives(seen, eta[exact], precision))
        parts[:, ~exact] = _flat(super().derivatives(unseen, eta[~exact], precision))
        return _nested(list(parts))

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
