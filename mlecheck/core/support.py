"""Where a family's data can lie."""

import math
from dataclasses import dataclass

import numpy as np

from mlecheck.core.data import Data
from mlecheck.numerics.branch import every
from mlecheck.numerics.types import Array


@dataclass(frozen=True)
class Support:
    """An interval for each value. Its finite ends belong to it only if it is `closed`."""

    words: str
    low: float = -math.inf
    high: float = math.inf
    closed: bool = False
    discrete: bool = False
    ndim: int = 0  # Axes of one observation: 1 for a vector.
    capped: bool = False  # `high` is only a limit of ours, so it is no edge.

    @property
    def edges(self) -> list[float]:
        """The ends at which values can pile up."""
        ends = (self.low,) if self.capped else (self.low, self.high)
        return [end for end in ends if self.closed and math.isfinite(end)]

    def within(self, x: Array) -> Array:
        """Whether each number lies between the ends."""
        if self.closed:
            return (x >= self.low) & (x <= self.high) & (abs(x) < math.inf)
        return (x > self.low) & (x < self.high)

    def contains(self, x: Array) -> Array:
        """Whether each observation could have been seen."""
        inside = self.within(x) & (x == np.floor(x)) if self.discrete else self.within(x)
        return inside.all(axis=-1) if self.ndim else inside

    def surely_holds(self, data: Data, by_extremes: bool) -> bool:
        """A quick test of all the data, by summaries that estimators need anyway. False only means unsure."""
        if data.ndim:
            return self is VECTORS and math.isfinite(data.x.sum())
        if self.discrete and not np.array_equal(data.x, np.floor(data.x)):
            return False
        if by_extremes or self.low > -math.inf:
            above_low = data.least >= self.low if self.closed else data.least > self.low
            if not every(above_low):
                return False
        if by_extremes or self.high < math.inf:
            return every(self.within(data.greatest))
        return every(abs(data.sum) < math.inf)

    def tidy(self, x: Array) -> Array:
        """Altered values made into observations again, as far as rounding or renormalising can do that."""
        return np.rint(x) if self.discrete else x


REAL = Support("finite numbers")
POSITIVE = Support("numbers above 0", low=0)
NON_NEGATIVE = Support("numbers from 0 up", low=0, closed=True)
UNIT = Support("numbers strictly between 0 and 1", low=0, high=1)
COUNTS = Support("whole numbers from 0 up", low=0, closed=True, discrete=True)
BINARY = Support("0 or 1", low=0, high=1, closed=True, discrete=True)
VECTORS = Support("rows of finite numbers", ndim=1)


def between(low: float, high: float, discrete: bool) -> Support:
    if discrete:
        start = f" from {low:g}" if low > -math.inf else ""
        end = f" up to {high:g}" if high < math.inf else " up" if start else ""
        return Support(f"whole numbers{start}{end}", low, high, closed=True, discrete=True)
    known = {(support.low, support.high): support for support in (UNIT, POSITIVE, REAL)}
    return known.get((low, high)) or Support(f"numbers strictly between {low:g} and {high:g}", low, high)
