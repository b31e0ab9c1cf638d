"""Points at which to test a derivative, and the directions in which each can move."""

import itertools
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlecheck.cases.draft import TOP
from mlecheck.core.kinds.correlation import Correlation
from mlecheck.core.kinds.interval import Kind
from mlecheck.core.kinds.positive_definite import PositiveDefinite
from mlecheck.core.kinds.simplex import Simplex
from mlecheck.numerics.types import Array, Number, Params

type Shapes = Mapping[str, tuple[int, ...]]


def point_at(places: Mapping[str, int], kinds: Mapping[str, Kind], shapes: Shapes, rng: Generator) -> Params:
    """Values from each kind's ordinary range. None is round, since that is where kinks and poles lie."""
    return {
        name: kind.draw((places[name] + rng.random()) / (TOP + 1), rng, shapes[name]) for name, kind in kinds.items()
    }


class Component(NamedTuple):
    """A direction in one parameter that keeps it in its domain."""

    label: str
    name: str
    direction: Number
    mirrored: bool = False  # It moves an entry of a symmetric matrix together with its mirror image.

    def size(self, point: Params) -> float:
        return float(np.abs(point[self.name] * self.direction).max())

    def moved(self, point: Params, step: float) -> Params:
        return point | {self.name: point[self.name] + step * self.direction}

    def longest_step(self, kind: Kind, point: Params) -> float:
        """A long step that stays well inside the domain both ways."""
        step = 0.437 * max(self.size(point), 1.0)
        while step and not all(kind.interior(self.moved(point, s * step)[self.name]) for s in (2, -2)):
            step /= 2
        return step


def components(name: str, kind: Kind, shape: tuple[int, ...]) -> Iterator[Component]:
    def unit(*index: int) -> Array:
        direction = np.zeros(shape)
        direction[index] = 1
        return direction

    if isinstance(kind, PositiveDefinite | Correlation):
        # The diagonal of a correlation matrix cannot move.
        pairs = itertools.combinations if isinstance(kind, Correlation) else itertools.combinations_with_replacement
        for i, j in pairs(range(shape[0]), 2):
            label = f"{name}[{i},{j}]" + (f" + {name}[{j},{i}]" if i != j else "")
            yield Component(label, name, np.maximum(unit(i, j), unit(j, i)), i != j)
    elif isinstance(kind, Simplex):
        yield from (Component(f"{name}[{i}] - {name}[0]", name, unit(i) - unit(0)) for i in range(1, shape[0]))
    elif shape:
        for index in np.ndindex(shape):
            yield Component(f"{name}[{','.join(map(str, index))}]", name, unit(*index))
    else:
        yield Component(name, name, np.float64(1))
