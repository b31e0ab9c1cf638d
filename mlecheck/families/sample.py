"""A data set, or a batch of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlecheck.numerics.types import Array

# What has one entry for each observation.
COLUMNS = ("x", "y", "weights", "censored", "upper")


@dataclass(slots=True)
class Sample:
    """Observations in float64, with how they were seen. Never changed once made.

    `x` has shape (..., N), or (..., N, d) if `ndim` is 1; the leading axes are a batch. In a regression `x`
    is the design matrix and `y` the response.
    """

    x: Array
    ndim: int = 0
    y: Array = None
    weights: Array = None
    censored: Array = None
    upper: Array = None
    window: tuple[float, float] | None = None

    @property
    def n(self) -> int:
        return self.x.shape[-1 - self.ndim]

    @property
    def dim(self) -> int:
        return self.x.shape[-1] if self.ndim else 1

    @property
    def count(self) -> Array:
        """The number of observations that the weights stand for."""
        return self.n if self.weights is None else self.weights.sum(axis=-1)

    @property
    def events(self) -> Array:
        """The part of `count` that is not right-censored."""
        return self.count if self.censored is None else self.total(~self.censored)

    @property
    def complete(self) -> bool:
        """Whether every value was seen exactly, with none hidden."""
        return self.censored is None and self.upper is None and self.window is None

    def total(self, values: Array) -> Array:
        """The weighted sum over observations, which lie along the last axis of `values`."""
        return (values if self.weights is None else values * self.weights).sum(axis=-1)

    def mean(self, values: Array) -> Array:
        return self.total(values) / self.count

    def columns(self) -> dict[str, Any]:
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}

    def take(self, rows: Array) -> "Sample":
        """The observations that an index array, a mask or a slice picks."""
        index = (..., rows, slice(None)) if self.ndim else (..., rows)
        picked = {
            name: column[index if name == "x" else (..., rows)] for name, column in self.columns().items()
        }
        return replace(self, **picked)

    def effective(self) -> "Sample":
        """One data set less what has no bearing on ℓ: rows of zero weight, keywords that say nothing."""
        if self.weights is None and self.complete:
            return self
        data = self if self.weights is None or self.weights.all() else self.take(self.weights > 0)
        return replace(
            data,
            censored=data.censored if np.any(data.censored) else None,
            upper=None if data.upper is None or (data.upper == data.x).all() else data.upper,
            window=None if data.window == (-np.inf, np.inf) else data.window,
        )
