"""The local maximiser for a function of one vector, with as many of its derivatives as are at hand."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from scipy.linalg import lapack

from mlecheck.numerics.derivatives import stencil
from mlecheck.numerics.types import Array
from mlecheck.optimise.newton import FLAT, Optimum, Step, Surface

# Maps a point (..., size), and any further arrays, to its value (...), gradient (..., size) and Hessian.
type Expand = Callable[..., tuple[Any, Array, Array]]


def step_by_matrix(gradient: Array, hessian: Array) -> Step:
    """The Newton step. Where the function is not concave, each eigenvalue of -H is replaced by its size."""
    curvature = -hessian
    if gradient.ndim == 1:  # On one small problem, NumPy's own checks would cost ten times as much as this.
        factor, step, failed = lapack.dposv(curvature, gradient)
        diagonal = factor.diagonal().tolist()
        if not failed and min(diagonal) > FLAT**0.5 * max(diagonal):
            return [step], step.dot(step) ** 0.5, step.dot(gradient) / 2, np.True_
    try:
        pivots = np.linalg.cholesky(curvature).diagonal(axis1=-2, axis2=-1)
        concave = pivots.min(axis=-1) > FLAT**0.5 * pivots.max(axis=-1)
    except np.linalg.LinAlgError:
        concave = np.False_
    if concave.all():
        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
    else:
        eigenvalues, axes = np.linalg.eigh(np.where(np.isfinite(curvature), curvature, 0.0))
        floor = FLAT * np.abs(eigenvalues).max(axis=-1, keepdims=True) + 1e-150
        concave = (eigenvalues > floor).all(axis=-1)
        step = np.matvec(axes, np.vecmat(gradient, axes) / np.maximum(np.abs(eigenvalues), floor))
    return [step.T], np.vecdot(step, step) ** 0.5, np.vecdot(step, gradient) / 2, concave


class _Arrays(tuple[Any, ...]):
    def rows(self, kept: Array) -> _Arrays:
        return _Arrays(None if array is None else array[kept] for array in self)


def maximise(
    expand: Expand,
    start: Array,
    *arrays: Array | None,
    lost: Callable[[Array], Any] | None = None,
    tolerance: float = 1e-12,
    radius: float = 1.0,
    most_steps: int = 120,
) -> Optimum:
    """Go uphill from `start`, of shape (..., size). Leading axes make a batch of separate problems.

    `expand(point, *arrays)` gives the value, gradient and Hessian, and a value of -∞ or NaN off the domain.
    `arrays` share the leading axes of `start`. Those reach `expand` flattened to one, without the problems that
    have finished. Scale the coordinates so that 1 is a large change: a step of 1e-5 is the last, and the first is
    at most `radius`. The value returned is from before that last step. See `Surface` for the other keywords.
    """
    leading = start.shape[:-1]
    if len(leading) > 1:
        start = start.reshape(-1, start.shape[-1])
        arrays = tuple(None if array is None else array.reshape(-1, *array.shape[len(leading) :]) for array in arrays)
    surface = Surface(
        lambda data, point: expand(point.T, *data),
        lambda point, step: (point + step,),
        None if lost is None else lambda point: lost(point.T),
        step_by_matrix,
        tolerance,
        most_steps,
        radius,
    )
    (point,), value, status = surface.climb((start.T,), _Arrays(arrays))
    if len(leading) > 1:
        return Optimum(point.T.reshape(*leading, -1), value.reshape(leading), status.reshape(leading))
    return Optimum(point.T, value, status)


def _around(point: Array, steps: Array) -> Array:
    """The point after each of the steps, along a new first axis."""
    return point + np.expand_dims(steps, tuple(range(1, point.ndim)))


def from_gradient(function: Callable[..., tuple[Array, Array]], step: float = 1e-6) -> Expand:
    """For a function that gives a value and a gradient. It gets size + 1 points at once, along a new first axis."""

    def expand(point: Array, *arrays: Array) -> tuple[Any, Array, Array]:
        size = point.shape[-1]
        values, gradients = function(_around(point, step * np.eye(size + 1, size, -1)), *arrays)
        hessian = np.moveaxis(gradients[1:] - gradients[0], 0, -1) / step
        return values[0], gradients[0], (hessian + hessian.mT) / 2

    return expand


def from_values(function: Callable[..., Array], step: float = 1e-3) -> Expand:
    """For a function that gives values alone. It gets about size² points at once, along a new first axis."""

    def expand(point: Array, *arrays: Array) -> tuple[Any, Array, Array]:
        differences = stencil(point.shape[-1])
        values = np.moveaxis(function(_around(point, step * differences.points), *arrays), 0, -1)
        gradient, hessian = differences.derivatives(values)
        return values[..., 0][()], gradient / step, hessian / step**2

    return expand
