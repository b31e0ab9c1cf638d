"""The part of a climb in which ℓ is smooth: Newton's method, and what it finds at the end."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.derivatives import Expansion
from mlecheck.numerics.types import Params
from mlecheck.reference.optimum import Optimum, heights

_LENGTHS = 2.0 ** np.array([0, 1, 2, -1, -2, -4, -7, -11, -16])
_LONGEST_STEP = 2.0
_MOST_STEPS = 100
_STEPS_AMONG_KINKS = 14  # After these, a step shorter than a stride shows that a kink is in the way.
_STRIDE = 0.005
_SHARPEST = 1e14  # A curvature for each observation that only a climb up a spike meets.
_FEW = 50
_PATH = np.linspace(1, 0, 7)[:, None]


@dataclass
class Visited:
    """What earlier climbs on one data set found. A probed family's starts are guesses, and most share a hill."""

    peaks: list[Optimum] = field(default_factory=list)
    points: list[Optimum] = field(default_factory=list)  # On the ways that led to no peak.
    wide: bool = True  # Whether to climb from every start on few values.

    def peak_above(self, model: Model, data: Data, start: Params, held: Collection[str]) -> Optimum | None:
        """A known peak to which ℓ rises all along the straight path from `start`."""
        # On few values, or where kinks cross, peaks stand too close together for a path to tell them apart.
        if (self.wide and data.count <= _FEW) or len({*model.kinks} - {*model.end_points, *held}) > 1:
            return None
        for peak in self.peaks:
            coordinates = Coordinates(model, data, peak.params, held)
            # No path in the chart leaves an edge that the peak is on.
            whole = coordinates.size and {*coordinates.places, *held} == model.parameters.keys()
            if whole and (np.diff(coordinates.loglik(_PATH * coordinates.step_to(start))) > 0).all():
                return peak
        return None

    def joined(self, coordinates: Coordinates, local: Expansion) -> bool:
        """Whether a way to no peak passes within a tenth of a standard error, higher up."""
        ahead = [point.params for point in self.points if point.loglik > local.value]
        if not ahead:
            return False
        steps = coordinates.step_to({name: np.array([params[name] for params in ahead]) for name in coordinates.places})
        curvatures, axes = np.linalg.eigh(local.hessian)
        return bool((np.square(steps @ axes) @ np.abs(curvatures) < 0.01).any())


def _curved(coordinates: Coordinates, local: Expansion) -> bool:
    """Whether the curvature is real. Shorter steps smooth a bent ridge, but only roughen rounding noise."""
    curvatures, axes = np.linalg.eigh(-local.hessian)
    reach = min(1.0, abs(curvatures[0]) ** -0.5)
    # Noise can look smooth at any one step, but then a long step changes ℓ far less than it promises.
    changes = coordinates.loglik(np.outer([-reach, reach], axes[:, 0])) - local.value
    if np.abs(changes).max() < 0.02 * curvatures[0] * reach**2:
        return False
    basis = local.basis(coordinates.data.count)
    expansions = (coordinates.expand(basis / shorter) if shorter > 1 else local for shorter in (1, 8, 64))
    return any(near.smooth and near.newton()[1][0] > 0 for near in expansions)


def newton_climb(model: Model, data: Data, path: list[Optimum], held: Collection[str], old: Visited) -> Optimum:
    """Newton's method from the last point of `path`, which it extends."""
    kinked = not set(model.kinks) <= set(held)
    params, value, basis = path[-1].params, path[-1].loglik, None
    for count in range(_MOST_STEPS if np.isfinite(value) else 0):
        coordinates = Coordinates(model, data, params, held)
        if not coordinates.size:
            return Optimum(params, value, strict=True)
        basis = basis if basis is not None and len(basis) == coordinates.size else None
        local = coordinates.expand(basis)
        if not local.finite:
            break
        # A flat direction shows only in differences taken along it, so the first expansion decides nothing.
        aligned, basis = basis is not None, local.basis(data.count)
        step, curvatures = local.newton(_LONGEST_STEP)
        length, gain = np.linalg.norm(step), local.gradient @ step / 2
        settled = aligned and curvatures[0] > 0 and length < 1e-3
        if settled and gain < 1e-12 * data.count:
            # ℓ can no longer see the gain, but the parameters still win digits.
            last = coordinates.at(step)
            if (last_value := float(heights(model, data, last))) > value - 1e-7:
                params, value = last, last_value
            return Optimum(params, value, _curved(coordinates, local))
        if aligned and length > 0.3 and gain < 1e-9 * data.count:
            return Optimum(params, value, level=True)
        # A climb to a peak is mostly over by now.
        if count > 6 and old.joined(coordinates, local):
            return Optimum(params, value, adrift=True)
        if count > 6 and curvatures[0] < 0 and curvatures[-1] > _SHARPEST * data.count:
            break
        steps = _LENGTHS[:, None] * step
        values = heights(model, data, coordinates.at(steps))
        if values.max() > value + 1e-14 * data.count:
            params, value = coordinates.at(steps[values.argmax()]), float(values.max())
            path.append(Optimum(params, value))
            if kinked and count >= _STEPS_AMONG_KINKS and np.abs(steps[values.argmax()]).max() < _STRIDE:
                break
        elif aligned:
            return Optimum(params, value, bool(settled) and _curved(coordinates, local))
    else:
        return Optimum(params, value, adrift=value > -np.inf)
    return Optimum(params, value)
