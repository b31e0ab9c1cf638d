import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.families import gumbel_min, weibull
from mlecheck.models.regression._location_scale import AcceleratedFailureTime
from mlecheck.numerics.types import Array


class WeibullRegression(AcceleratedFailureTime):
    """P(Y > y) = exp(-(y / scale)^shape), with log scale = x · coef. ℓ is that of y, not of its log."""

    name = "weibull_regression"
    family, errors = weibull.MODEL, gumbel_min.MODEL
    proportional = "hazard"

    def best_shift(self, data: Data, residuals: Array, scale: Array) -> Array:
        """At the best intercept, the cumulative hazards add up to the number of events."""
        largest = residuals.max(axis=-1)
        hazards = np.exp((residuals.T - largest) / scale).T
        return largest + scale * np.log(data.total(hazards) / np.maximum(data.events, 0.01 * data.count))


MODEL = WeibullRegression()
