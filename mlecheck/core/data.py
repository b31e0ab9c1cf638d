"""A data set, or a batch of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from mlecheck.core.keywords import DataKeywords
from mlecheck.numerics.types import Array, Number

# What has one entry for each observation.
COLUMNS = ("x", "y", *(name for name in DataKeywords.__annotations__ if name != "window"))
# Numbers in one pass over large data: temporaries of this size stay in the cache.
BLOCK = 16_000
_ONES = np.ones(BLOCK)

# An array, or None where the data has no such column. A model knows which of its columns are there, so it is not
# made to test each one again for the type checker.
type Column = Array | Any


@dataclass(slots=True)
class Data:
    """Observations in float64, with how they were seen. Never changed once made.

    `x` has shape (..., N), or (..., N, d) if `ndim` is 1; the leading axes are a batch. In a regression `x`
    is the design matrix and `y` the response. The other columns are those of `DataKeywords`.
    """

    x: Array
    ndim: int = 0
    y: Column = None
    weights: Column = None
    censored: Column = None
    upper: Column = None
    window: tuple[float, float] | None = None
    entry: Column = None
    offset: Column = None
    groups: Column = None
    z: Column = None
    # Checking the data and estimating from it both need these, and each costs a pass.
    _least: Column = field(default=None, init=False, repr=False, compare=False)
    _greatest: Column = field(default=None, init=False, repr=False, compare=False)
    _sum: Column = field(default=None, init=False, repr=False, compare=False)
    _parts: list[Data] | None = field(default=None, init=False, repr=False, compare=False)
    _derived: dict[Any, Any] | None = field(default=None, init=False, repr=False, compare=False)

    def derived[T](self, make: Callable[..., T], *options: Any) -> T:
        """`make(self, *options)`, computed once and kept: for what a model sorts or sums before it evaluates ℓ."""
        if self._derived is None:
            self._derived = {}
        if (make, options) not in self._derived:
            self._derived[make, options] = make(self, *options)
        return self._derived[make, options]

    @property
    def n(self) -> int:
        return self.x.shape[-1 - self.ndim]

    @property
    def size(self) -> int:
        """The size that was asked of the simulator. It is N, unless a user's own model says otherwise."""
        return self.n

    @property
    def response(self) -> Array:
        """The values that are modelled, which `censored`, `upper`, `window` and `entry` describe."""
        return self.x if self.y is None else self.y

    @property
    def dim(self) -> int:
        return self.x.shape[-1] if self.ndim else 1

    @property
    def count(self) -> Any:
        """The number of observations that the weights stand for."""
        return self.n if self.weights is None else self.weights.sum(axis=-1)

    @property
    def row_weights(self) -> Array:
        """The weights, which are 1 where none were given."""
        return np.ones(self.n) if self.weights is None else self.weights

    @property
    def shares(self) -> Array:
        """The weights of one data set, scaled to sum to 1."""
        return self.row_weights / self.count

    @property
    def events(self) -> Any:
        """The part of `count` that is not right-censored."""
        return self.count if self.censored is None else self.total(~self.censored)

    @property
    def complete(self) -> bool:
        """Whether every value was seen exactly, with none hidden."""
        return self.censored is None and self.upper is None and self.window is None and self.entry is None

    @property
    def truncated(self) -> bool:
        return self.window is not None or self.entry is not None

    @property
    def two_sided(self) -> bool:
        """Whether there are intervals or truncation, so that a value has an end on each side to allow for."""
        return self.upper is not None or self.truncated

    @property
    def exact(self) -> Array:
        """Whether each scalar value was seen as it is, neither censored nor as an interval."""
        exact = np.ones(self.response.shape, bool) if self.censored is None else ~self.censored
        return exact if self.upper is None else exact & (self.upper == self.response)

    @property
    def parts(self) -> list[Data]:
        """The values seen exactly, then the distinct others: each part needs one formula, and tails are costly."""
        if (self.censored is None and self.upper is None) or self.response.ndim > 1:
            return [self]
        if self._parts is None:
            exact = self.exact
            inexact = self.take(~exact)  # The rows of a design are seldom equal, so they are not merged.
            parts = replace(self, censored=None, upper=None).take(exact), inexact if self.ndim else inexact.distinct()
            self._parts = [part for part in parts if part.n]
        return self._parts

    def distinct(self) -> Data:
        """One data set with equal observations merged into one, which has their weight."""
        keys = [key for name, column in self.columns().items() if name != "weights" for key in np.atleast_2d(column.T)]
        order, first = np.lexsort(keys), np.arange(self.n) == 0
        for key in keys:
            ordered = key[order]
            first[1:] |= ordered[1:] != ordered[:-1]
        weights = np.bincount(first.cumsum() - 1, None if self.weights is None else self.weights[order])
        return replace(self.take(order[first]), weights=weights.astype(float))

    def total(self, values: Array) -> Array:
        """The weighted sum over observations, which lie along the last axis of `values`."""
        if self.weights is not None:
            values = values * self.weights
        if type(values) is np.ndarray and (n := values.shape[-1]) <= BLOCK:
            return values.dot(_ONES[:n]) if values.ndim < 3 else values @ _ONES[:n]
        return values.sum(axis=-1)

    def mean(self, values: Array) -> Array:
        return self.total(values) / self.count

    @property
    def least(self) -> Array:
        if self._least is None:
            self._least = self.x[self.x.argmin()] if self.x.ndim == 1 else self.x.min(axis=-1)
        return self._least

    @property
    def greatest(self) -> Array:
        if self._greatest is None:
            self._greatest = self.x[self.x.argmax()] if self.x.ndim == 1 else self.x.max(axis=-1)
        return self._greatest

    @property
    def sum(self) -> Array:
        """The weighted sum of scalar observations."""
        if self._sum is None:
            self._sum = self.total(self.x)
        return self._sum

    def means(self, function: Callable[..., Sequence[Array]], *arguments: Number) -> list[Array]:
        """The weighted mean of each array that `function(x, *arguments)` gives, in one pass over the data.

        It gets scalar observations along the first axis, so that a batch of arguments broadcasts as it is.
        """
        x, weights, n = self.x.T, self.weights, self.x.shape[-1]
        if weights is None and x.size <= BLOCK:
            total = _ONES[:n].dot
            return [total(values) / n for values in function(x, *arguments)]
        length, totals = max(BLOCK * n // x.size, 1), []
        for start in range(0, n, length):
            block = x[start : start + length]
            shares = _ONES[: len(block)] if weights is None else weights.T[start : start + length]
            add: Callable[[Array], Array] = shares.dot if shares.ndim == 1 else partial(np.vecdot, shares, axis=0)
            totals.append([add(values) for values in function(block, *arguments)])
        return list(np.add.reduce(totals) / self.count)

    def less_offset(self, values: Array) -> Array:
        """Values on the scale of the linear predictor, without the part that the offset accounts for."""
        return values if self.offset is None else values - self.offset

    def with_x(self, x: Array) -> Data:
        """Other scalar values in place of these, with the same weights and flags."""
        return Data(x, weights=self.weights, censored=self.censored)

    def as_exact(self) -> Data:
        """The data with each interval replaced by its middle or its one finite end. It serves for starting values."""
        values = self.response
        if self.upper is not None:
            middle = values / 2 + self.upper / 2
            values = np.where(np.isfinite(middle), middle, np.where(np.isfinite(values), values, self.upper))
            values = np.nan_to_num(values, posinf=0.0, neginf=0.0)
        if self.y is None:
            return Data(values, self.ndim, weights=self.weights)
        return Data(self.x, self.ndim, values, self.weights, offset=self.offset)

    def among(self, mask: Array) -> Data:
        """The same values, with no weight on those outside the mask."""
        return Data(self.x, weights=mask * (1.0 if self.weights is None else self.weights))

    def rows(self, index: Array | int) -> Data:
        """The data sets that an index array picks from a batch, or the one that an integer picks."""
        return replace(self, **{name: column.T.take(index, -1).T for name, column in self.columns().items()})

    def columns(self) -> dict[str, Any]:
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}

    def take(self, rows: Array | slice) -> Data:
        """The observations that an index array, a mask or a slice picks."""
        matrices = ("x", "z") if self.ndim else ("z",)
        picked = {
            name: column[..., rows, :] if name in matrices else column[..., rows]
            for name, column in self.columns().items()
        }
        return replace(self, **picked)

    def effective(self) -> Data:
        """One data set less what has no bearing on ℓ: rows of zero weight, keywords that say nothing."""
        if self.weights is None and self.complete:
            return self
        data = self if self.weights is None or self.weights.all() else self.take(self.weights > 0)
        return replace(
            data,
            censored=data.censored if np.any(data.censored) else None,
            upper=None if data.upper is None or (data.upper == data.response).all() else data.upper,
            window=None if data.window == (-np.inf, np.inf) else data.window,
            entry=None if data.entry is None or (not data.entry.any() and (data.response > 0).all()) else data.entry,
        )
