"""Parameter kinds: each carries its domain, its unconstrained coordinates, its generator and its units."""

import math
import numbers
from abc import ABC, abstractmethod
from dataclasses import InitVar, dataclass, field
from typing import TypeGuard

import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Number, Size

Range = tuple[float, float]


def log_uniform[Level: (float, Array)](level: Level, low: float, high: float) -> Level:
    """The value a share `level` of the way from low to high, in decades."""
    return low * (high / low) ** level


class Kind(ABC):
    """What checks, regimes and maximisers need to know of a parameter. Values may have leading batch axes.

    Coordinates are local: a step is taken from a value, and a step of 1 is a large change. `unit` is the
    size of such a step for kinds that have no size of their own; see `Model.units`.
    """

    ndim: int = 0
    shape: tuple[int, ...] | None = None  # Of one value. None leaves the lengths of its axes to the model.
    extreme: Range | None = None  # What the `shape` regime draws from. None if no value is a hard one.
    shifts = False  # Whether it moves when a constant is added to the data.
    rescales = False  # Whether it moves with the data's units.

    @property
    @abstractmethod
    def words(self) -> str:
        """The domain, to follow "must be"."""

    @abstractmethod
    def contains(self, value: Array) -> Array:
        """Whether the value is in the domain."""

    def interior(self, value: Array) -> Array:
        """Whether the value can move both ways."""
        return self.contains(value)

    def tidy(self, value: Array) -> Array:
        """A user's value in the form that the family expects, forgiving what rounding explains."""
        return value

    def n_coordinates(self, value: Array) -> int:
        """The number of coordinates of one value."""
        return np.size(value)

    def dimension(self, value: Array) -> int:
        """The number of free numbers in a value of this shape, even if this one lies on an edge. AIC counts these."""
        return self.n_coordinates(value)

    def shape_for(self, dim: Size) -> tuple[int, ...]:
        """The shape of one value: the kind's own, or else that which the model gives as a length or a shape."""
        return self.shape or (dim if isinstance(dim, tuple) else (dim,) * self.ndim)

    def entries(self, value: Array) -> Array:
        """The numbers that state a value, along the last axis: the rows of a `vcov`."""
        if self.ndim > 1:
            return value.reshape(*value.shape[: -self.ndim], -1)
        return value if self.ndim else np.asarray(value)[..., None]

    def _set_size(self, size: object, least: int = 1) -> None:
        """Record the `size` that the kind was made with, as the shape of one value."""
        if size is None:
            return
        lengths = tuple(size) if isinstance(size, tuple | list) else (size,)
        if not all(isinstance(n, numbers.Integral) and not isinstance(n, bool) and int(n) >= least for n in lengths):
            raise UsageError(f"size must be a whole number from {least} up, or a shape made of them, not {size!r}")
        shape = tuple(map(int, lengths))
        if isinstance(self, Interval):
            object.__setattr__(self, "ndim", len(shape))
        elif len(shape) == 1:
            shape *= self.ndim
        elif shape != shape[:1] * self.ndim:
            raise UsageError(f"the size of {type(self).__name__} is one number, not {size!r}")
        object.__setattr__(self, "shape", shape)

    @abstractmethod
    def move(self, value: Array, step: Array, unit: Number) -> Array:
        """The values that steps of shape (..., n_coordinates) lead to from one value."""

    @abstractmethod
    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        """The inverse of `move`."""

    @abstractmethod
    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        """Turn a gradient with respect to the value's entries into one with respect to the coordinates there."""

    @abstractmethod
    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        """A true value. `level` runs from 0 to 1 across the range, and `rng` decides the rest."""

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        """The value for the data `shift + factor * x`. For vector data `factor` may be a matrix."""
        return value


@dataclass(frozen=True)
class Interval(Kind):
    """A number between `low` and `high` that has no units, or with `size` an array of such numbers.

    True values are drawn from `ordinary`, and in the `shape` regime from `extreme`. The ends in `ends`
    belong to the domain: 0 for a Poisson rate, or infinity where the family has a limit there.
    """

    low: float = -math.inf
    high: float = math.inf
    ordinary: Range | None = None
    extreme: Range | None = None
    ends: tuple[float, ...] = ()
    ndim: int = 0
    size: InitVar[Size | None] = field(default=None, kw_only=True)
    shape: tuple[int, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self, size: Size | None) -> None:
        self._set_size(size)
        if not self.low < self.high:
            raise UsageError(f"an interval needs low < high, not {self.low} and {self.high}")
        for span in filter(None, (self.ordinary, self.extreme)):
            if not self.low < span[0] <= span[1] < self.high:
                raise UsageError(f"the range {span} must run upwards, inside ({self.low:g}, {self.high:g})")

    @property
    def words(self) -> str:
        left, right = "[" if self.low in self.ends else "(", "]" if self.high in self.ends else ")"
        return f"in {left}{self.low:g}, {self.high:g}{right}"

    def _all(self, holds: Array) -> Array:
        return holds.all(axis=tuple(range(-self.ndim, 0))) if self.ndim else holds

    def _for_each_entry(self, step: Array, value: Array) -> Array:
        """Steps with their last axis laid out as the value is."""
        if self.ndim > 1:
            return step.reshape(step.shape[:-1] + value.shape[-self.ndim :])
        return step if self.ndim else step[..., 0]

    def interior(self, value: Array) -> Array:
        return self._all((value > self.low) & (value < self.high))

    def contains(self, value: Array) -> Array:
        inside = (value > self.low) & (value < self.high)
        for end in self.ends:
            inside = inside | (value == end)
        return self._all(inside)

    def tidy(self, value: Array) -> Array:
        if self.shape and np.squeeze(value).shape == tuple(n for n in self.shape if n > 1):
            return value.reshape(self.shape)
        if self.ndim > 1:
            return value
        if self.ndim:
            return np.atleast_1d(np.squeeze(value))
        return value.reshape(())[()] if value.size == 1 else value

    def _link(self, value: Array) -> Array:
        """The coordinate that maps the domain onto the whole line."""
        if math.isfinite(self.low) and math.isfinite(self.high):
            return np.log(value - self.low) - np.log(self.high - value)
        if math.isfinite(self.low):
            return np.log(value - self.low)
        return -np.log(self.high - value) if math.isfinite(self.high) else value

    def _unlink(self, coordinate: Array) -> Array:
        if math.isfinite(self.low) and math.isfinite(self.high):
            return self.low + (self.high - self.low) * special.expit(coordinate)
        if math.isfinite(self.low):
            return self.low + np.exp(coordinate)
        return self.high - np.exp(-coordinate) if math.isfinite(self.high) else coordinate

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        step = self._for_each_entry(step, value)
        if self.low == 0 and self.high == math.inf:
            return value * np.exp(step)
        return self._unlink(self._link(value) + step)

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        return self.entries(self._link(other) - self._link(value))

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        if self.low == -math.inf and self.high == math.inf:
            return self.entries(gradient)
        link_derivative = 1 / (value - self.low) + 1 / (self.high - value)
        return self.entries(gradient / link_derivative)

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        span = (extreme and self.extreme) or self.ordinary
        low, high = self._link(np.array(span)) if span else (-2.0, 2.0)
        shape = self.shape_for(dim)
        share = np.append(level, rng.random(math.prod(shape) - 1)).reshape(shape) if self.ndim else level
        return self._unlink(np.multiply(share, high - low) + low)


@dataclass(frozen=True)
class Shape(Interval):
    """A positive number with no units."""

    low: float = 0.0
    ordinary: Range | None = (0.5, 10.0)
    extreme: Range | None = (0.1, 1000.0)


# The mean of a count. At 0 every count is 0.
COUNT_MEAN = Shape(ordinary=(0.5, 30.0), ends=(0.0,))


@dataclass(frozen=True)
class Probability(Interval):
    """A number from 0 to 1, ends included."""

    low: float = 0.0
    high: float = 1.0
    ordinary: Range | None = (0.05, 0.95)
    extreme: Range | None = (1e-3, 1 - 1e-3)
    ends: tuple[float, ...] = (0.0, 1.0)


@dataclass(frozen=True)
class Scale(Interval):
    """A positive number in the data's units, raised to `power`."""

    low: float = 0.0
    ordinary: Range | None = (0.1, 10.0)
    power: float = 1.0
    rescales = True

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        return value * factor**self.power


@dataclass(frozen=True)
class Location(Interval):
    """A position in the data's units. Its `unit` is a length, or for a vector a triangular matrix."""

    shifts = True
    rescales = True

    def _has_axes(self, unit: Number) -> TypeGuard[Array]:
        """Whether the unit is a matrix whose columns are the steps. Otherwise it scales each entry."""
        return self.ndim == 1 and np.ndim(unit) == 2

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        if self._has_axes(unit):
            return value + step @ unit.T
        change = self._for_each_entry(step, value) * unit
        return value + change

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        if self._has_axes(unit):
            return (other - value) @ np.linalg.inv(unit).T
        return self.entries((other - value) / unit)

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        return gradient @ unit if self._has_axes(unit) else self.entries(gradient * unit)

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        if self.ordinary:
            return super().draw(level, rng, dim)
        # Cubed, so that data often straddles zero.
        return 1.25 * super().draw(level, rng, dim) ** 3

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        scaled = value @ np.transpose(factor) if np.ndim(factor) == 2 else value * factor
        return scaled + shift


@dataclass(frozen=True)
class LogScale(Location):
    """The log of a length in the data's units."""

    ordinary: Range | None = (math.log(0.1), math.log(10.0))
    shifts = False

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        return value + np.log(factor)
