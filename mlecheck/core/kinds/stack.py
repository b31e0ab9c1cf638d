"""The kind of several values of another kind, such as one covariance matrix for each component of a mixture."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Kind
from mlecheck.numerics.types import Array, Number, Size


@dataclass(frozen=True)
class Stack(Kind):
    """Values of one kind along a new first axis. A `unit` has that axis too, and the coordinates follow in order."""

    kind: Kind

    def __post_init__(self) -> None:
        object.__setattr__(self, "ndim", self.kind.ndim + 1)
        for name in ("extreme", "shifts", "rescales"):
            object.__setattr__(self, name, getattr(self.kind, name))

    @property
    def words(self) -> str:
        return f"{self.kind.words}, in each {'row' if self.ndim == 2 else 'matrix'}"

    def contains(self, value: Array) -> Array:
        return self.kind.contains(value).all(axis=-1)

    def interior(self, value: Array) -> Array:
        return self.kind.interior(value).all(axis=-1)

    def tidy(self, value: Array) -> Array:
        return np.array([self.kind.tidy(layer) for layer in value]) if value.ndim and value.size else value

    def n_coordinates(self, value: Array) -> int:
        return sum(map(self.kind.n_coordinates, value))

    def dimension(self, value: Array) -> int:
        return sum(map(self.kind.dimension, value))

    def entries(self, value: Array) -> Array:
        each = self.kind.entries(value)
        return each.reshape(*each.shape[:-2], -1)

    def _layers(self, value: Array, others: Any, unit: Number) -> Iterator[tuple[Array, Array, Number]]:
        units = unit if isinstance(unit, np.ndarray) else np.ones(len(value))
        return zip(value, others, units, strict=True)

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        steps = np.split(step, np.cumsum([self.kind.n_coordinates(layer) for layer in value[:-1]], dtype=int), axis=-1)
        return np.stack([self.kind.move(*layer) for layer in self._layers(value, steps, unit)], axis=-self.ndim)

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        layers = self._layers(value, np.moveaxis(other, -self.ndim, 0), unit)
        return np.concatenate([self.kind.step_to(*layer) for layer in layers], axis=-1)

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        layers = self._layers(value, np.moveaxis(gradient, -self.ndim, 0), unit)
        return np.concatenate([self.kind.chain_rule(*layer) for layer in layers], axis=-1)

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        count, *shape = self.shape_for(dim)
        return np.array([self.kind.draw(level, rng, tuple(shape), extreme) for _ in range(count)])

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        return self.kind.transform(value, shift, factor)
