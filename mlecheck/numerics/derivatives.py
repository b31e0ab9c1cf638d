"""The gradient and Hessian of a log-likelihood, from one batched call."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mlecheck.numerics.types import Array

STEP = 2e-3
_NOISE_POINTS = np.arange(12.0)[:, None]


def step_for(noise: float, count: float) -> float:
    """The step of a difference: longer where rounding error in the sum of `count` terms would swamp it."""
    return min(max(STEP, 2 * (noise / count) ** 0.25), 0.05)


def rounding_noise(function: Callable[[Array], Array], size: int, spacing: float = 1e-5) -> float:
    """The standard deviation of a function's rounding error near the origin, from its sixth differences.

    The method is Moré and Wild's, in "Estimating computational noise" (2011).
    """
    direction = np.cos(1 + np.arange(size))
    differences = np.diff(function(spacing * _NOISE_POINTS * direction), 6)
    # The squares of the binomial coefficients of order 6 sum to 924.
    noise = float(np.sqrt(np.mean(differences**2) / 924))
    return noise if noise < np.inf else 0.0


def _principal_axes(hessian: Array) -> tuple[Array, Array]:
    """`np.linalg.eigh` of minus a Hessian. On a small matrix NumPy's wrapper costs more than the work."""
    curvatures, axes, failed = lapack.dsyevd(-hessian, lower=True)
    return np.linalg.eigh(-hessian) if failed else (curvatures, axes)


class Expansion(NamedTuple):
    """A function near the origin, to second order.

    `roughness` is the largest ratio of a fourth difference to the second. It is near 0 where the expansion
    can be believed, and of order 1 across a kink or where rounding error swamps the curvature.
    """

    value: float
    gradient: Array
    hessian: Array
    roughness: float = 0.0

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.value + self.gradient.sum() + self.hessian.sum()))

    @property
    def smooth(self) -> bool:
        return self.roughness < 0.02

    def newton(self, longest: float = np.inf) -> tuple[Array, Array]:
        """The Newton step, turned uphill where the function is not concave, and the eigenvalues of -H.

        The step is cut to `longest` along each principal axis, so a flat one does not stall the others.
        """
        curvatures, axes = -self.hessian.diagonal(), None
        # A covariance's thousands of coordinates are orthogonal, and would take seconds to decompose.
        if np.count_nonzero(self.hessian) > np.count_nonzero(curvatures):
            curvatures, axes = _principal_axes(self.hessian)
        sizes = np.abs(curvatures)
        sizes = np.maximum(sizes, 1e-15 * sizes.max() + 1e-200)
        step = ((self.gradient if axes is None else self.gradient @ axes) / sizes).clip(-longest, longest)
        return (step, np.sort(curvatures)) if axes is None else (axes @ step, curvatures)

    def basis(self, count: float, noise: float = 0.0) -> Array:
        """Steps along the principal axes, each as long as its curvature allows. They make `expand` more accurate."""
        curvatures, axes = _principal_axes(self.hessian)
        per_observation = np.maximum(np.abs(curvatures) / count, 0.01)
        lengths = step_for(noise, count) / np.sqrt(per_observation)
        return (axes * lengths).T


class Stencil:
    """Points round the origin for central differences: of fourth order along each axis, and of second across two."""

    def __init__(self, size: int) -> None:
        unit = np.eye(size)
        self._unit = unit
        self.size, (self.rows, self.columns) = size, np.triu_indices(size, 1)
        pairs = unit[self.rows] + unit[self.columns]
        self.points = np.vstack([np.zeros(size), unit, -unit, 2 * unit, -2 * unit, pairs, -pairs])

    def derivatives(self, values: Array) -> tuple[Array, Array]:
        """The gradient and Hessian, from the values at `points` along the last axis."""
        size, rows, columns = self.size, self.rows, self.columns
        increments = values[..., 1:] - values[..., :1]
        up, down, far_up, far_down = (increments[..., k * size : (k + 1) * size] for k in range(4))
        across, along = increments[..., 4 * size :], up + down
        hessian = self._unit * ((16 * along - (far_up + far_down)) / 12)[..., None]
        both_up, both_down = across[..., : len(rows)], across[..., len(rows) :]
        along_first, along_second = along.take(rows, -1), along.take(columns, -1)
        mixed = (both_up + both_down - along_first - along_second) / 2
        hessian[..., rows, columns] = hessian[..., columns, rows] = mixed
        return (8 * (up - down) - (far_up - far_down)) / 12, hessian


stencil = cache(Stencil)


def expand(
    function: Callable[[Array], Array], size: int, count: float, basis: Array | None = None, noise: float = 0.0
) -> Expansion:
    """Expand a sum of `count` log-densities about the origin, by central differences.

    `function` maps points (P, size) to values (P,). The rows of `basis` are the steps; one that leaves the
    support, or spans more than a hundredth of an observation's spread, is shortened.
    """
    points, step = stencil(size).points, step_for(noise, count)
    basis = step * np.eye(size) if basis is None else basis
    for attempt in range(8):
        values = function(points @ basis)
        increments = values[1:] - values[0]
        up, down, far_up, far_down = increments[: 4 * size].reshape(4, size)
        curvature = np.abs(far_up + far_down) / (4 * count)
        too_long = ~(curvature < 25 * step**2)
        if attempt == 7 or not too_long.any() or not np.isfinite(values[0]):
            break
        shorter = np.where(np.isfinite(curvature), np.maximum(step / np.sqrt(curvature), 1e-3), 0.03)
        basis = basis * np.where(too_long, shorter, 1.0)[:, None]
    gradient, hessian = stencil(size).derivatives(values)
    inverse = np.linalg.inv(basis)
    roughness = float(np.abs((far_up + far_down) / (up + down) - 4).max(initial=0))
    return Expansion(float(values[0]), inverse @ gradient, inverse @ hessian @ inverse.T, roughness)
