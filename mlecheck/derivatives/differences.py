"""Testing a claimed derivative against differences at ever shorter steps, each with an error estimate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlecheck.numerics.types import Array, Number

# The ratio between steps. If it were a whole number, the jumps of a rounded function would look like convergence.
_RATIO = 3.7
_SAFETY = 10
RELATIVE_TOLERANCE = 1e-4  # A claim this close, relatively, is right.


class Difference(NamedTuple):
    """For each output: the derivative, and how far from it a right claim may be."""

    value: Array
    margin: Array


def _steps(longest: float, size: float) -> Array:
    """Steps down to the rounding of a number of this size, each of which can be added to it exactly."""
    steps = (size + longest / _RATIO ** np.arange(28)) - size
    return steps[steps >= 8 * np.spacing(size)]


def _extrapolated(values: Array, steps: Array, order: int) -> Array:
    """Richardson extrapolation: each neighbouring pair of values, with the term in step ** order taken out."""
    return values[1:] + (values[1:] - values[:-1]) / ((steps[:-1] / steps[1:]) ** order - 1)


def finite_difference(
    function: Callable[[float], Number], centre: Array, claim: Array, longest: float, size: float, slack: Array
) -> Difference:
    """The derivative at 0 of a function whose value there is `centre`, and that moves a number of `size`.

    The function gives NaN where it is undefined. `slack` is the rounding that the claim itself may carry.
    """
    steps, forward, backward = _steps(longest, size)[:, None], [], []
    for count, step in enumerate(steps[:, 0].tolist(), 1):
        forward.append(function(step) - centre)
        backward.append(function(-step) - centre)
        if count > 1:
            pair = steps[count - 2 : count]
            estimate = _extrapolated(np.subtract(forward[-2:], backward[-2:]) / (2 * pair), pair, 2)[0]
            if (np.abs(estimate - claim) <= RELATIVE_TOLERANCE / 10 * np.abs(claim)).all():
                return Difference(estimate, RELATIVE_TOLERANCE * np.abs(estimate) + slack)
    if len(steps) < 6:
        return Difference(claim * np.nan, claim * np.nan)
    estimates, errors = _estimates_and_errors(np.array(forward), np.array(backward), steps, centre)
    best = errors.argmin(axis=0), np.arange(len(claim))
    value, margin = estimates[best], _SAFETY * errors[best] + RELATIVE_TOLERANCE * np.abs(estimates[best]) + slack
    # At the shortest steps rounding can hide one term, which leaves a smooth function with the wrong derivative.
    # So the best step refutes a claim only if no other step sides with the claim against it.
    distances = np.abs(estimates - value)
    rival = (distances > errors) & (np.abs(estimates - claim) < distances / 2)
    margin = np.where(rival.any(axis=0), np.maximum(margin, np.abs(claim - value)), margin)
    return Difference(value, margin)


def _estimates_and_errors(forward: Array, backward: Array, steps: Array, centre: Array) -> tuple[Array, Array]:
    """The derivative and its error at each step but the shortest few, which only measure the noise."""
    estimates = _extrapolated((forward - backward) / (2 * steps), steps, 2)
    # The two one-sided slopes meet as the step shrinks, except at a kink.
    kinks = _extrapolated((forward + backward) / steps, steps, 1)
    roughness = (np.abs(estimates[:-1] - estimates[1:]) + np.abs(kinks[:-1])) * steps[1:-1]
    # The noise at one step is at least what was seen at any shorter step.
    noise = np.fmax.accumulate(roughness[::-1])[::-1] + np.spacing(np.abs(centre))
    flat = ((forward == 0) & (backward == 0))[:-2]
    # A function that never moves may still have a term too small for its own arithmetic, such as float32.
    noise = np.where(flat, 1e-7 * np.maximum(np.abs(centre), 1), noise)
    usable = np.isfinite(roughness) & ~(flat & (~flat & np.isfinite(roughness)).any(axis=0))
    return estimates[:-4], np.where(usable, noise / steps[1:-1], np.inf)[:-3]
