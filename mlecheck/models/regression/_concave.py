"""Regressions whose ℓ is concave, so that it has one maximum unless it is monotone or flat in some direction."""

from abc import abstractmethod
from collections.abc import Collection
from functools import partial
from typing import Any, Protocol

import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.regression._design import DesignModel
from mlecheck.models.regression._monotone import is_monotone
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten
from mlecheck.optimise.vector import maximise

# A mean ℓ that curves this much where its gradient vanishes has a maximum. Rounding can mimic less.
_CLEARLY_CURVED = 1e-7
_FAR = 20.0  # The change in the predictor for one sd of a column.


class Objective(Protocol):
    """The mean ℓ of one data set, in the kinds' local coordinates about some origin."""

    count: float  # What ℓ was divided by.

    def expand(self, point: Array) -> tuple[Any, Array, Array]:
        """The value, the gradient and the Hessian."""

    def point(self, params: Params) -> Array: ...

    def params(self, point: Array) -> Params: ...


class ConcaveRegression(DesignModel):
    """A subclass gives an `objective` with exact derivatives, a `start`, and its `separation`."""

    @abstractmethod
    def objective(self, data: Data, fixed: Params) -> Objective:
        """ℓ as a function of the parameters that are not fixed."""

    @abstractmethod
    def start(self, data: Data, fixed: Params) -> Params:
        """A point to start from. It is NaN if the data plainly has no maximum."""

    def estimate(self, data: Data, fixed: Params) -> Params:
        start = self.start(data, fixed) | fixed
        no_maximum = {name: value * np.nan for name, value in start.items()}
        if not self.contains(start):
            return no_maximum
        objective = self.objective(data, fixed)
        hessians: list[Array] = []  # It holds only the latest.

        def expand(point: Array) -> tuple[Any, Array, Array]:
            value, gradient, hessian = objective.expand(point)
            hessians[:] = [hessian]
            return value, gradient, hessian

        first = objective.point(start)
        if not np.isfinite(first).all():
            return no_maximum
        # A monotone ℓ could be followed for a long time, so a search that is slow or goes far pauses for the test.
        climb = partial(maximise, expand, tolerance=1e-14, radius=4.0)
        found = climb(first, most_steps=15, lost=lambda point: abs(point - first).max() > _FAR)
        if not (found.converged and np.linalg.eigvalsh(-hessians[0])[0] > _CLEARLY_CURVED):
            separation = self.separation(data, fixed)
            assert separation is not None
            rows, sides, _ = separation
            flat = len(rows) < rows.shape[1] or np.isnan(whiten(rows)[1]).any()
            if flat or not np.isfinite(found.value) or is_monotone(rows, sides):
                return no_maximum
            found = climb(found.point, most_steps=300)
        return objective.params(found.point) | fixed

    def gradient_and_hessian(self, data: Data, params: Params, units: Params) -> tuple[Array, Array]:
        return self.derivatives(data, params, self.parameters)

    def derivatives(self, data: Data, params: Params, free: Collection[str]) -> tuple[Array, Array]:
        """The gradient and the Hessian of ℓ in the local coordinates of the free parameters."""
        objective = self.objective(data, {name: value for name, value in params.items() if name not in free})
        _, gradient, hessian = objective.expand(objective.point(params))
        return objective.count * gradient, objective.count * hessian
