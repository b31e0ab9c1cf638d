"""Matrices on which to test code for cofactors and determinant gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlecheck.numerics.types import Array

LARGEST = 12


class Matrix(NamedTuple):
    """A well-scaled `core`, with its rows and columns multiplied by powers of two, which is exact."""

    core: Array
    rows: Array | int = 0
    columns: Array | int = 0

    @property
    def powers(self) -> Array:
        return np.zeros(self.core.shape, dtype=int) + np.reshape(self.rows, (-1, 1)) + self.columns

    @property
    def values(self) -> Array:
        return np.ldexp(self.core, self.powers)


def _invertible(draw: Callable[[], Array]) -> Array:
    while np.linalg.cond(core := draw()) > 1e4:
        pass
    return core


def ordinary(rng: Generator, size: int) -> Matrix:
    """Matrices that are not symmetric, with determinants of either sign, and zeros among their entries."""
    if rng.random() < 0.5 and size > 3:
        return Matrix(_invertible(lambda: rng.standard_normal((size, size))))
    return Matrix(_invertible(lambda: rng.integers(-4, 5, (size, size)).astype(float)))


def singular(rng: Generator, size: int) -> Matrix:
    """Matrices of whole numbers, of size m and rank m - 1 or m - 2."""
    rank = max(size - rng.choice((1, 1, 2)), 0)
    return Matrix((rng.integers(-3, 4, (size, rank)) @ rng.integers(-3, 4, (rank, size))).astype(float))


def units(rng: Generator, size: int) -> Matrix:
    """Matrices whose entries are all of one size, from 10⁻⁹ to 10⁹."""
    return Matrix(ordinary(rng, size).core, int(rng.integers(-30, 31)))


def scaled(rng: Generator, size: int) -> Matrix:
    """Matrices whose rows and columns each have their own scale, from 10⁻⁵ to 10⁵."""
    return Matrix(_invertible(lambda: rng.standard_normal((size, size))), *rng.integers(-17, 18, (2, size)))


REGIMES = {"ordinary": ordinary, "singular": singular, "units": units, "badly-scaled": scaled}
