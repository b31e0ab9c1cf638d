"""Testing a claimed derivative against differences over a ladder of steps, each with an error estimate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlecheck.numerics.types import Array

# Not a whole number, or the steps of a rounded function would look like convergence.
_RATIO = 3.7
_SAFETY = 10
LEEWAY = 1e-4  # A claim this close, relatively, is right.


class Slope(NamedTuple):
    """For each output: the derivative, and how far from it a right claim may be."""

    value: Array
    margin: Array


def _steps(longest: float, size: float) -> Array:
    """Steps down to the rounding of a number of this size, each of which can be added to it exactly."""
    steps = (size + longest / _RATIO ** np.arange(28)) - size
    return steps[steps >= 8 * np.spacing(size)]


def _extrapolated(values: Array, steps: Array, order: int) -> Array:
    """Each neighbouring pair of values, with the term in step ** order taken out."""
    return values[1:] + (values[1:] - values[:-1]) / ((steps[:-1] / steps[1:]) ** order - 1)


def measure_slope(
    function: Callable[[float], Array], centre: Array, claim: Array, longest: float, size: float, slack: Array
) -> Slope:
    """The derivative at 0 of a function whose value there is `centre`, and that moves a number of `size`.

    The function gives NaN where it is undefined. `slack` is the rounding that the claim itself may carry.
    """
    steps, rises, falls = _steps(longest, size)[:, None], [], []
    for count, step in enumerate(steps[:, 0].tolist(), 1):
        rises.append(function(step) - centre)
        falls.append(function(-step) - centre)
        if count > 1:
            pair = steps[count - 2 : count]
            slope = _extrapolated(np.subtract(rises[-2:], falls[-2:]) / (2 * pair), pair, 2)[0]
            if (np.abs(slope - claim) <= LEEWAY / 10 * np.abs(claim)).all():
                return Slope(slope, LEEWAY * np.abs(slope) + slack)
    if len(steps) < 6:
        return Slope(claim * np.nan, claim * np.nan)
    slopes, errors = _estimates(np.array(rises), np.array(falls), steps, centre)
    best = errors.argmin(axis=0), np.arange(len(claim))
    value, margin = slopes[best], _SAFETY * errors[best] + LEEWAY * np.abs(slopes[best]) + slack
    # A term that rounding has frozen leaves a smooth function with the wrong slope at the shortest steps.
    # So the best step refutes a claim only if no other step sides with the claim against it.
    distances = np.abs(slopes - value)
    rival = (distances > errors) & (np.abs(slopes - claim) < distances / 2)
    margin = np.where(rival.any(axis=0), np.maximum(margin, np.abs(claim - value)), margin)
    return Slope(value, margin)


def _estimates(rises: Array, falls: Array, steps: Array, centre: Array) -> tuple[Array, Array]:
    """The derivative and its error at each step but the shortest few, which only measure the noise."""
    slopes = _extrapolated((rises - falls) / (2 * steps), steps, 2)
    # The two one-sided slopes meet as the step shrinks, except at a kink.
    kinks = _extrapolated((rises + falls) / steps, steps, 1)
    roughness = (np.abs(slopes[:-1] - slopes[1:]) + np.abs(kinks[:-1])) * steps[1:-1]
    # What is rough at one step is at least as rough at every longer one.
    noise = np.fmax.accumulate(roughness[::-1])[::-1] + np.spacing(np.abs(centre))
    flat = ((rises == 0) & (falls == 0))[:-2]
    # A function that never moves may still have a term too small for its own arithmetic, such as float32.
    noise = np.where(flat, 1e-7 * np.maximum(np.abs(centre), 1), noise)
    usable = np.isfinite(roughness) & ~(flat & (~flat & np.isfinite(roughness)).any(axis=0))
    return slopes[:-4], np.where(usable, noise / steps[1:-1], np.inf)[:-3]
