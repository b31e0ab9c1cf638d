"""Vectors of shares that sum to 1, as a parameter and as data."""

from dataclasses import InitVar, dataclass, field

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Kind, Range, log_uniform
from mlecheck.core.support import Support
from mlecheck.numerics.types import Array, Number, Size

# How far from 1 a sum may be: shares kept in float32 miss by this much.
SLACK = 1e-6


def normalised(shares: Array) -> Array:
    return shares / shares.sum(axis=-1, keepdims=True)


def _sums_to_one(shares: Array) -> Array:
    return abs(shares.sum(axis=-1) - 1) <= SLACK


@dataclass(frozen=True)
class Simplex(Kind):
    """Probabilities that sum to 1. The ranges are of the ratio of the largest to the smallest.

    A coordinate is the log of one share against the largest. Shares of 0 have none, and stay 0.
    """

    size: InitVar[int | None] = None
    ordinary: Range = (1.0, 10.0)
    extreme: Range | None = (10.0, 1000.0)
    shape: tuple[int, ...] | None = field(default=None, kw_only=True)
    ndim = 1

    def __post_init__(self, size: int | None) -> None:
        self._set_size(size, least=2)

    @property
    def words(self) -> str:
        return "probabilities that sum to 1"

    def contains(self, value: Array) -> Array:
        return (value >= 0).all(axis=-1) & _sums_to_one(value)

    def interior(self, value: Array) -> Array:
        return self.contains(value) & ((value > 0).sum(axis=-1) > 1)

    def tidy(self, value: Array) -> Array:
        value = np.atleast_1d(np.squeeze(value))
        # A sum a little above 1 would otherwise earn N times that much likelihood.
        return normalised(value) if value.ndim == 1 and self.contains(value) else value

    def moving(self, value: Array) -> Array:
        """The places of the shares that have a coordinate."""
        return np.flatnonzero((value > 0) & (np.arange(len(value)) != value.argmax()))

    def n_coordinates(self, value: Array) -> int:
        return len(self.moving(value))

    def dimension(self, value: Array) -> int:
        return len(value) - 1

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        change = np.ones(step.shape[:-1] + value.shape)
        change[..., self.moving(value)] = np.exp(step)
        return normalised(value * change)

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        moving, largest = self.moving(value), [value.argmax()]
        new, old = other[..., moving], value[moving]
        new_largest, old_largest = other[..., largest], value[largest]
        return np.log(new / old * old_largest / new_largest)

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        parts = np.where(value > 0, value * gradient, 0.0)
        return (parts - value * parts.sum(axis=-1, keepdims=True))[..., self.moving(value)]

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        (length,) = self.shape_for(dim)
        ratio = log_uniform(level, *((extreme and self.extreme) or self.ordinary))
        return normalised(ratio ** rng.permutation(np.append([0.0, 1.0], rng.random(length))[:length]))


class _Compositions(Support):
    def contains(self, x: Array) -> Array:
        return super().contains(x) & _sums_to_one(x) & (x.shape[-1] > 1)

    def tidy(self, x: Array) -> Array:
        return normalised(x)


# A share can round to 1 while the others are still above 0.
COMPOSITIONS = _Compositions("rows of two or more numbers above 0 that sum to 1", low=0, high=1 + SLACK, ndim=1)
