"""Profile-likelihood intervals: how far each parameter can go before ℓ has dropped by a given amount."""

from collections.abc import Callable
from typing import cast

import numpy as np
lazy from scipy.optimize import brentq, minimize

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval
from mlecheck.core.model import Model
from mlecheck.errors import NoMaximum
from mlecheck.numerics.triangular import cholesky, invert_lower
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.maximum import maximise
from mlecheck.reference.uncertainty import observed_information

_EDGE = 30.0  # This many unit steps from a typical value, a parameter is as good as on its edge.


class _Profile:
    """ℓ with one scalar parameter held a distance from its estimate, and the others at their best."""

    def __init__(self, model: Model, data: Data, fixed: Params, best: Params, name: str, side: int) -> None:
        self.model, self.data, self.fixed, self.name, self.side = model, data, fixed, name, side
        self.kind = cast(Interval, model.parameters[name])
        self.last, self.origin, self.unit = best, best[name], model.units(data, best).get(name, 1.0)
        self.edge = self.kind.high if side > 0 else self.kind.low
        if not self.kind.interior(self.origin) and self.origin != self.edge:
            typical = self.kind.draw(0.5, np.random.default_rng(0), 1)
            self.origin = self.kind.move(typical, np.array([-side * _EDGE]), self.unit)

    def value_at(self, distance: float) -> Array:
        return self.kind.move(self.origin, np.array([self.side * distance]), self.unit)

    def loglik(self, distance: float) -> float:
        held = self.fixed | {self.name: self.value_at(distance)}
        try:
            self.last = maximise(self.model, self.data, held, [self.last], wide=False)
        except NoMaximum:
            # The data is impossible here, or the others run off to a limit, which a local search gets near.
            start = self.last | held
            return local_maximum(self.model, self.data, start, held).value if self.model.contains(start) else -np.inf
        return float(self.model.loglik(self.data, self.last))

    def end(self, floor: float) -> float:
        """Where the profile falls to `floor`, or the edge of the domain if it never does."""
        near, far = 0.0, 0.5 / np.sqrt(self.data.count)
        while far < 1e15 and self.kind.interior(value := self.value_at(far)):
            if not self.model.regular(self.data, self.last | {self.name: value}):
                if far - near < 1e-3:
                    break
                far = (near + far) / 2
            elif self.loglik(far) < floor:
                distance = brentq(lambda at: max(self.loglik(at) - floor, -1e3), near, far, xtol=1e-12)
                return float(self.value_at(distance))
            else:
                near, far = far, far + 2 * (far - near)
        return float(self.edge)


def _entry_ends(coordinates: Coordinates, name: str, drop: float) -> tuple[Array, Array]:
    """The extremes of each entry of a vector or a matrix, over the points within `drop` of the maximum."""
    centre = coordinates.centre[name]
    ends = np.full((2, *centre.shape), np.nan)
    if name not in coordinates.places:
        return ends[0], ends[1]
    information = observed_information(coordinates)
    axes = invert_lower(cholesky(information))
    flat = coordinates.model.unidentified(coordinates.held)
    if flat and np.isfinite(information).all():  # No step goes along a direction in which ℓ is flat.
        curvatures, directions = np.linalg.eigh(information)
        axes = (directions[:, flat:] / np.sqrt(curvatures[flat:])).T
    if not np.isfinite(axes).all():
        return ends[0], ends[1]
    floor, steps = coordinates.loglik(np.zeros(coordinates.size)) - drop, 1e-4 * np.eye(len(axes))

    def gradient(function: Callable[[Array], Array], errors: Array) -> Array:
        return (function(errors + steps) - function(errors - steps)) / 2e-4

    def slack(errors: Array) -> Array:
        return coordinates.loglik(errors @ axes) - floor

    for side, *at in np.ndindex(ends.shape):

        def entry(errors: Array, at: list[int] = at) -> Array:
            return coordinates.at(errors @ axes)[name][..., *at] - centre[*at]

        direction = gradient(entry, np.zeros(len(axes)))
        if error := np.linalg.norm(direction) * (1 if side else -1):
            found = minimize(
                lambda errors, error=error: -entry(errors) / error,
                direction / error * np.sqrt(2 * drop),
                jac=lambda errors, error=error: -gradient(entry, errors) / error,
                constraints={"type": "ineq", "fun": slack, "jac": lambda errors: gradient(slack, errors)},
                method="SLSQP",
                options={"ftol": 1e-9},
            )
            ends[side, *at] = centre[*at] + entry(found.x) if found.success else np.nan
    if (fixed := coordinates.model.fixed_entries.get(name)) is not None:
        ends = np.where(np.isnan(fixed), ends, fixed)
    return ends[0], ends[1]


def profile_intervals(
    model: Model, data: Data, fixed: Params, best: Params, drop: float
) -> dict[str, tuple[Number, Number]]:
    floor = float(model.loglik(data, best)) - drop
    intervals: dict[str, tuple[Number, Number]] = {}
    for name, kind in model.parameters.items():
        if name in fixed:
            intervals[name] = (fixed[name], fixed[name]) if kind.ndim else (float(fixed[name]),) * 2
        elif kind.ndim:
            intervals[name] = _entry_ends(Coordinates(model, data, best, fixed), name, drop)
        else:
            low, high = (_Profile(model, data, fixed, best, name, side).end(floor) for side in (-1, 1))
            intervals[name] = low, high
    return intervals
