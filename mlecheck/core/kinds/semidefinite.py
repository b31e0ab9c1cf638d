"""The kind of a covariance matrix that may be singular, such as that of random effects."""

from dataclasses import dataclass

import numpy as np

from mlecheck.core.kinds.interval import Range
from mlecheck.core.kinds.positive_definite import PositiveDefinite, symmetrised
from mlecheck.numerics.types import Array

# Bounds on the least eigenvalue of the correlation matrix.
_FORGIVEN = -1e-6  # A singular matrix, written to a few digits fewer than a float has, reaches this.
_ROUNDING = -1e-12
_SINGULAR = 1e-10


def _correlation(value: Array) -> tuple[Array, Array]:
    """The correlation matrix, with 0 for a variance of 0, and what it is multiplied by to give the value."""
    roots = np.sqrt(np.abs(np.diagonal(value, axis1=-2, axis2=-1)))
    scales = roots[..., :, None] * roots[..., None, :]
    with np.errstate(all="ignore"):
        return np.nan_to_num(value / scales, nan=0.0, posinf=2.0, neginf=-2.0), scales


def _least_eigenvalue(value: Array) -> Array:
    well_formed = (np.isfinite(value) & (value == value.mT)).all(axis=(-2, -1))
    return np.where(well_formed, np.linalg.eigvalsh(_correlation(value)[0])[..., 0], -np.inf)


@dataclass(frozen=True)
class PositiveSemidefinite(PositiveDefinite):
    """A covariance matrix. The singular ones form the edge of the domain."""

    extreme: Range | None = None

    @property
    def words(self) -> str:
        return "symmetric, with no negative eigenvalue"

    def contains(self, value: Array) -> Array:
        return _least_eigenvalue(value) >= _ROUNDING

    def interior(self, value: Array) -> Array:
        return _least_eigenvalue(value) > _SINGULAR

    def tidy(self, value: Array) -> Array:
        value = super().tidy(value)
        if value.ndim != 2 or value.shape[0] != value.shape[1] or not _FORGIVEN < _least_eigenvalue(value) < _ROUNDING:
            return value
        correlation, scales = _correlation(value)
        eigenvalues, axes = np.linalg.eigh(correlation)
        return symmetrised(axes * np.maximum(eigenvalues, 0) @ axes.T * scales)
