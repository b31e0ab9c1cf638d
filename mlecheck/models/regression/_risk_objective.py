"""The derivatives of Cox's partial likelihood."""

from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.regression._risk_sets import RiskSets, log_sums, log_sums_and_means
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import orthonormal_unit


class PartialLikelihood:
    """ℓ for each unit of the events' weight, in a basis where the rows at risk have orthonormal, centred columns."""

    def __init__(self, data: Data, efron: bool) -> None:
        self.sets = sets = data.derived(RiskSets, efron)
        self.count = float(sets.event_weights.sum())
        x = data.x.take(sets.rows, axis=0).T
        x = x - x[:, :1]
        x -= (x.mean(axis=1) if sets.weights is None else x @ sets.weights / sets.weights.sum())[:, None]
        self.unit = orthonormal_unit(x.T, sets.weights)
        self.columns = self.unit.T @ x
        offset = np.zeros(len(sets.rows)) if data.offset is None else data.offset[sets.rows]
        self.log_base = offset if sets.weights is None else offset + np.log(sets.weights)
        self.shares = sets.mean_weights / self.count
        self.log_shares = np.log(self.shares)
        # The events' own predictors are linear in the point.
        self.event_mean = self.columns[:, sets.events] @ sets.event_weights / self.count
        self.event_offset = offset[sets.events] @ sets.event_weights / self.count

    def point(self, params: Params) -> Array:
        return np.linalg.solve(self.unit, params["coef"])

    def params(self, point: Array) -> Params:
        return {"coef": self.unit @ point}

    def expand(self, point: Array) -> tuple[Any, Array, Array]:
        log_risk = point @ self.columns + self.log_base
        log_totals, means = log_sums_and_means(self.sets.over_rows, log_risk, self.columns)
        # Each row's expected share of the events is its risk times its cumulative hazard.
        expected = np.exp(log_risk + log_sums(self.sets.over_events, self.log_shares - log_totals))
        value = point @ self.event_mean + self.event_offset - self.shares @ log_totals
        hessian = (means * self.shares) @ means.T - (self.columns * expected) @ self.columns.T
        return value, self.event_mean - means @ self.shares, hessian

    def score_residuals(self, point: Array) -> Array:
        """Each row's part in the gradient of ℓ, weight included (Lin and Wei, 1989). Rows lie along the last axis."""
        sets, log_risk = self.sets, point @ self.columns + self.log_base
        log_totals, means = log_sums_and_means(sets.over_rows, log_risk, self.columns)
        log_hazard, met = log_sums_and_means(sets.over_events, np.log(sets.mean_weights) - log_totals, means)
        residuals = np.exp(log_risk + log_hazard) * (met - self.columns)
        residuals[:, sets.events] += sets.event_weights * (self.columns[:, sets.events] - sets.mean_over_ties(means))
        return residuals
