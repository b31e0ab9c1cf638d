"""The local maximiser where a Hessian is dear: it gets the BFGS approximation in its place."""

from collections.abc import Callable

import numpy as np

from mlecheck.numerics.types import Array
from mlecheck.optimise.newton import CONVERGED, DIVERGING, PLATEAU, Optimum
from mlecheck.optimise.vector import maximise


def _updated(curvature: Array, step: Array, change: Array) -> Array:
    """The BFGS update for a step that lowered the gradient by `change`. Powell's damping keeps it definite."""
    predicted = curvature @ step
    expected, seen = step @ predicted, step @ change
    if seen < 0.1 * expected:
        share = 0.9 * expected / (expected - seen)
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
    highest = function(best)
    slope = gradient(best, highest)

    def expand(point: Array) -> tuple[Array, Array, Array]:
        nonlocal best, highest, slope, curvature
        if (point == best).all():
            return highest, slope, -curvature
        if not (value := function(point)) >= highest or not np.isfinite(onward := gradient(point, value)).all():
            return np.float64(-np.inf), slope, -curvature
        curvature = _updated(curvature, point - best, slope - onward)
        best, highest, slope = point, value, onward
        return highest, slope, -curvature

    def promised() -> Array:
        return slope @ np.linalg.lstsq(curvature, slope)[0] / 2

    def over(point: Array) -> bool:
        return bool(promised() < tolerance or np.abs(point).max() > farthest)

    if np.isfinite(slope).all():
        maximise(expand, best, lost=over, tolerance=0.0, radius=2.0, most_steps=100 + 5 * len(best))
    # The search also ends on a step too short to matter, which may promise a little more than the tolerance.
    if not (np.isfinite(slope).all() and promised() < 100 * tolerance):
        return Optimum(best, highest, DIVERGING)
    # The approximation is always concave, so only a long step along its flattest axis can show a plateau.
    flattest = np.linalg.eigh(curvature)[1][:, 0]
    falls = max(function(best + flattest), function(best - flattest)) < highest - 10 * tolerance
    return Optimum(best, highest, CONVERGED if falls else PLATEAU)
