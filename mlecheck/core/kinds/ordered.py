"""The kind of an increasing vector, such as the cut points of an ordinal model."""

from dataclasses import InitVar, dataclass, field

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Kind, Range
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Number, Size


@dataclass(frozen=True)
class Ordered(Kind):
    """Numbers in strictly increasing order. True values are spread over the range `ordinary`.

    The coordinates are the first number and the logs of the gaps between neighbours.
    """

    size: InitVar[int | None] = None
    ordinary: Range = (-2.0, 2.0)
    shape: tuple[int, ...] | None = field(default=None, kw_only=True)
    ndim = 1

    def __post_init__(self, size: int | None) -> None:
        self._set_size(size)
        if not -np.inf < self.ordinary[0] < self.ordinary[1] < np.inf:
            raise UsageError(f"the range {self.ordinary} must be finite and run upwards")

    @property
    def words(self) -> str:
        return "finite numbers in increasing order"

    def contains(self, value: Array) -> Array:
        return np.isfinite(value).all(axis=-1) & (np.diff(value) > 0).all(axis=-1)

    def tidy(self, value: Array) -> Array:
        return np.atleast_1d(np.squeeze(value))

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        changes = np.concatenate([step[..., :1], np.diff(value) * np.expm1(step[..., 1:])], axis=-1)
        return value + changes.cumsum(axis=-1)

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        gap_ratios = np.diff(other) / np.diff(value)
        return np.concatenate([other[..., :1] - value[:1], np.log(gap_ratios)], axis=-1)

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        # A coordinate moves its own entry and every later one.
        from_here_on = gradient[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return from_here_on * np.append(1.0, np.diff(value))

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        (length,) = self.shape_for(dim)
        low, high = self.ordinary
        # One value in the middle of each equal part of the range, so that no two nearly meet.
        places = np.arange(length) + 0.2 + 0.6 * np.append(level, rng.random(length - 1))
        return low + (high - low) * places / length
