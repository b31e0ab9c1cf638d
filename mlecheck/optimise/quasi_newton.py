"""The local maximiser for when a Hessian is costly: it uses the BFGS approximation instead."""

from collections.abc import Callable

import numpy as np

from mlecheck.numerics.types import Array, Number
from mlecheck.optimise.newton import CONVERGED, DIVERGING, PLATEAU, Optimum
from mlecheck.optimise.vector import maximise


def _updated(curvature: Array, step: Array, change: Array) -> Array:
    """The BFGS update for a step that lowered the gradient by `change`. Powell's damping keeps it definite."""
    predicted = curvature @ step
    expected, observed = step @ predicted, step @ change
    if observed < 0.1 * expected:
        share = 0.9 * expected / (expected - observed)
        change = share * change + (1 - share) * predicted
    return curvature + np.outer(change, change) / (step @ change) - np.outer(predicted, predicted) / expected


def quasi_newton(
    function: Callable[[Array], Array],
    gradient: Callable[[Array, Array], Array],
    curvature: Array,
    tolerance: float,
    farthest: float,
) -> Optimum:
    """Go uphill from the origin, until a step promises less than `tolerance` or a coordinate passes `farthest`.

    `gradient(point, value)` is asked for only at points that are no lower than those before. `curvature` is a
    positive-definite guess at minus the Hessian.
    """
    best = np.zeros(len(curvature))
    best_value = function(best)
    best_gradient = gradient(best, best_value)

    def expand(point: Array) -> tuple[Number, Array, Array]:
        nonlocal best, best_value, best_gradient, curvature
        if (point == best).all():
            return best_value, best_gradient, -curvature
        value = function(point)
        if not value >= best_value or not np.isfinite(new_gradient := gradient(point, value)).all():
            return np.float64(-np.inf), best_gradient, -curvature
        curvature = _updated(curvature, point - best, best_gradient - new_gradient)
        best, best_value, best_gradient = point, value, new_gradient
        return best_value, best_gradient, -curvature

    def predicted_gain() -> Array:
        return best_gradient @ np.linalg.lstsq(curvature, best_gradient)[0] / 2

    def finished(point: Array) -> bool:
        return bool(predicted_gain() < tolerance or np.abs(point).max() > farthest)

    if np.isfinite(best_gradient).all():
        maximise(expand, best, lost=finished, tolerance=0.0, radius=2.0, most_steps=100 + 5 * len(best))
    # The search also ends on a step too short to matter, which may promise a little more than the tolerance.
    if not (np.isfinite(best_gradient).all() and predicted_gain() < 100 * tolerance):
        return Optimum(best, best_value, DIVERGING)
    # The approximation is always concave, so only a long step along its flattest axis can show a plateau.
    flattest = np.linalg.eigh(curvature)[1][:, 0]
    falls = max(function(best + flattest), function(best - flattest)) < best_value - 10 * tolerance
    return Optimum(best, best_value, CONVERGED if falls else PLATEAU)
