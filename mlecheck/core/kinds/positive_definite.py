"""The kind of a covariance or precision matrix."""

from dataclasses import InitVar, dataclass, field
from functools import cache

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Kind, Range, log_uniform
from mlecheck.numerics.triangular import cholesky, invert_lower
from mlecheck.numerics.types import Array, Number, Size

ASYMMETRY = 1e-6


@cache
def _lower(dim: int) -> tuple[Array, Array]:
    rows, columns = np.tril_indices(dim)
    return rows, columns


def random_rotation(rng: Generator, dim: int) -> Array:
    return np.linalg.qr(rng.standard_normal((dim, dim)))[0]


@dataclass(frozen=True)
class PositiveDefinite(Kind):
    """A covariance matrix, or a precision matrix if `inverse`. The ranges are of its condition number.

    From A = L Lᵀ a step leads to (L M)(L M)ᵀ, where M is lower-triangular with the step's entries, those on
    the diagonal exponentiated. So the coordinates are well scaled however ill-conditioned A is.
    """

    size: InitVar[int | None] = None
    inverse: bool = False
    ordinary: Range = (1.0, 100.0)
    extreme: Range | None = (100.0, 1e8)
    shape: tuple[int, ...] | None = field(default=None, kw_only=True)
    ndim = 2
    rescales = True

    def __post_init__(self, size: int | None) -> None:
        self._set_size(size)

    @property
    def words(self) -> str:
        return "symmetric and positive definite"

    def contains(self, value: Array) -> Array:
        return (np.isfinite(cholesky(value)) & (value == value.mT)).all(axis=(-2, -1))

    def tidy(self, value: Array) -> Array:
        value = value.reshape(1, 1) if value.size == 1 else np.squeeze(value)
        if value.ndim != 2 or value.shape[0] != value.shape[1]:
            return value
        roots = np.sqrt(np.abs(np.diag(value)))
        symmetric = (np.abs(value - value.T) <= ASYMMETRY * np.outer(roots, roots)).all()
        return (value + value.T) / 2 if symmetric else value

    def n_coordinates(self, value: Array) -> int:
        return len(_lower(len(value))[0])

    def entries(self, value: Array) -> Array:
        return value[..., *_lower(value.shape[-1])]

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        rows, columns = _lower(len(value))
        change = np.zeros(step.shape[:-1] + value.shape)
        change[..., rows, columns] = np.where(rows == columns, np.exp(step), step)
        factor = cholesky(value) @ change
        return symmetrised(factor @ factor.mT)

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        rows, columns = _lower(len(value))
        change = self.entries(invert_lower(cholesky(value)) @ cholesky(other))
        return np.where(rows == columns, np.log(np.abs(change)), change)

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        factor = cholesky(value)
        return self.entries(factor.T @ (gradient + gradient.mT) @ factor)

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        dim = self.shape_for(dim)[0]
        condition = log_uniform(level, *((extreme and self.extreme) or self.ordinary))
        exponents = np.append([0.5, -0.5], rng.uniform(-0.5, 0.5, dim))[:dim]
        axes = random_rotation(rng, dim)
        return symmetrised(axes * (condition**exponents * log_uniform(rng.random(), 0.1, 10)) @ axes.T)

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        if np.ndim(factor) < 2:
            return value * np.power(factor, -2.0 if self.inverse else 2.0)
        matrix = np.linalg.inv(factor).T if self.inverse else np.asarray(factor)
        return symmetrised(matrix @ value @ matrix.T)


def symmetrised(matrix: Array) -> Array:
    return (matrix + matrix.mT) / 2


def inverted(matrix: Array) -> Array:
    """A precision from a covariance or the reverse. NaN if it is not positive definite."""
    root = invert_lower(cholesky(matrix))
    return symmetrised(root.mT @ root)
