"""Finding where the ℓ of a user's model is flat or not smooth, by probing simulated data."""

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.numerics.types import Array

_GRID = np.linspace(-1, 1, 41)
_FLAT = 1e-6  # A curvature for each observation.
_REACH = 0.25  # In local coordinates.


def _direction(coordinates: Coordinates, name: str) -> Array:
    """A step in every coordinate of one parameter."""
    step = np.zeros(coordinates.size)
    place = coordinates.places[name]
    step[place] = np.cos(np.arange(place.stop - place.start))
    return step


def flat_directions(coordinates: Coordinates) -> int:
    """The number of directions in which ℓ does not curve, so that the data cannot tell values apart."""
    if not coordinates.size or not (local := coordinates.expand()).finite:
        return 0
    return int((np.abs(np.linalg.eigvalsh(local.hessian)) < _FLAT * coordinates.data.count).sum())


def moves_support(coordinates: Coordinates, name: str) -> bool:
    """Whether a short step from the truth makes the data impossible, from a likelihood that is not small before it."""
    direction, top = _direction(coordinates, name), coordinates.loglik(np.zeros(coordinates.size))
    for far in (-_REACH, _REACH):
        steps = np.array([0.0, far])
        values = coordinates.loglik(steps[:, None] * direction)
        if not np.isfinite(top) or np.isfinite(values[-1]):
            continue
        for _ in range(6):
            first_outside = np.isfinite(values).argmin()
            steps = np.linspace(steps[first_outside - 1], steps[first_outside], 12)
            values = coordinates.loglik(steps[:, None] * direction)
        # Where the density falls to 0 at the end, ℓ falls steadily on the way there, and its maximum is smooth.
        near, nearer = coordinates.loglik((steps[0] - far * np.array([1e-3, 1e-6]))[:, None] * direction)
        if nearer > max(near - 0.5, top - 20):
            return True
    return False


def has_kinks(coordinates: Coordinates, name: str) -> bool:
    """Whether fourth differences shrink with the step as slowly as they do across a kink.

    Each round looks eight times closer at the roughest place. That divides the fourth difference by about 8 at
    a kink, by 4,096 where ℓ is smooth, and by 1 where it is only rounding error.
    """
    direction, centre, reach, sizes = _direction(coordinates, name), 0.0, _REACH, []
    for _ in range(3):
        steps = centre + reach * _GRID
        values = coordinates.loglik(steps[:, None] * direction)
        differences = np.nan_to_num(np.abs(np.diff(values, 4)), nan=0.0, posinf=0.0)
        centre, reach = steps[differences.argmax() + 2], reach / 8
        sizes.append(differences.max())
    # Rounding error is everywhere, while a kink is in one place.
    return bool(sizes[1] < 100 * sizes[2] and sizes[2] > max(100 * np.median(differences), 1e-7))
