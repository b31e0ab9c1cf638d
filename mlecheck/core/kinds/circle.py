"""Angles in radians, as a parameter and as data."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Interval, Location
from mlecheck.core.support import Support
from mlecheck.numerics.types import Array, Number, Size


def wrapped(angle: Array) -> Array:
    """The same direction in (-π, π]."""
    return angle - 2 * np.pi * np.ceil((angle - np.pi) / (2 * np.pi))


@dataclass(frozen=True)
class Angle(Location):
    """A direction. Any number is one, and numbers 2π apart are the same."""

    shifts = False
    rescales = False

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        return self.entries(wrapped(other - value) / unit)

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        if self.ordinary:
            return super().draw(level, rng, dim)
        return np.pi / 2 * Interval.draw(self, level, rng, dim)

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        return value


class _Circle(Support):
    def tidy(self, x: Array) -> Array:
        return wrapped(x)


CIRCLE = _Circle("finite angles in radians")
