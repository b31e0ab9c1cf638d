"""The kind of a correlation matrix."""

from dataclasses import InitVar, dataclass, field

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import Kind, Range
from mlecheck.core.kinds.positive_definite import ASYMMETRY, PositiveDefinite, symmetrised
from mlecheck.numerics.triangular import cholesky
from mlecheck.numerics.types import Array, Number, Size


def _standardised(covariance: Array) -> Array:
    """The correlation matrix of a covariance matrix, with exact ones on its diagonal."""
    sds = np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))
    correlation = symmetrised(covariance / (sds[..., :, None] * sds[..., None, :]))
    return np.where(np.eye(sds.shape[-1], dtype=bool), 1.0, correlation)


@dataclass(frozen=True)
class Correlation(Kind):
    """A positive-definite matrix with ones on its diagonal.

    True values are the correlations of a covariance matrix whose condition number lies in `ordinary`.
    Divide each row of the Cholesky factor by its diagonal entry: the coordinates are the inverse hyperbolic
    sines of the entries below the diagonal. In two dimensions that is Fisher's z.
    """

    size: InitVar[int | None] = None
    ordinary: Range = (1.0, 20.0)
    extreme: Range | None = (20.0, 1e4)
    shape: tuple[int, ...] | None = field(default=None, kw_only=True)
    ndim = 2

    def __post_init__(self, size: int | None) -> None:
        self._set_size(size, least=2)

    @property
    def words(self) -> str:
        return "symmetric and positive definite, with ones on its diagonal"

    def contains(self, value: Array) -> Array:
        return PositiveDefinite().contains(value) & (np.diagonal(value, axis1=-2, axis2=-1) == 1).all(axis=-1)

    def tidy(self, value: Array) -> Array:
        value = PositiveDefinite().tidy(value)
        square = value.ndim == 2 and value.shape[0] == value.shape[1]
        if square and (value == value.T).all() and (np.abs(np.diag(value) - 1) <= ASYMMETRY).all():
            return _standardised(value)
        return value

    def n_coordinates(self, value: Array) -> int:
        return len(value) * (len(value) - 1) // 2

    def entries(self, value: Array) -> Array:
        return value[..., *np.tril_indices(value.shape[-1], -1)]

    def _link(self, value: Array) -> Array:
        factor = cholesky(value)
        return np.arcsinh(self.entries(factor / np.diagonal(factor, axis1=-2, axis2=-1)[..., None]))

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        factor = np.zeros(step.shape[:-1] + value.shape) + np.eye(len(value))
        factor[..., *np.tril_indices(len(value), -1)] = np.sinh(self._link(value) + step)
        return _standardised(factor @ factor.mT)

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        return self._link(other) - self._link(value)

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        factor = cholesky(value)
        by_factor = (gradient + gradient.mT) @ factor
        # Each row of the factor has length 1, so only the part of its gradient across it counts.
        across = by_factor - factor * (by_factor * factor).sum(axis=-1, keepdims=True)
        return self.entries(across * np.diag(factor)[:, None]) * np.cosh(self._link(value))

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        covariances = PositiveDefinite(ordinary=self.ordinary, extreme=self.extreme)
        return _standardised(covariances.draw(level, rng, self.shape_for(dim), extreme))
