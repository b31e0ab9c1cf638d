"""The part of a climb in which ℓ is smooth: Newton's method, and what it finds at the end."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.sample import Sample
from mlecheck.numerics.derivatives import Expansion
from mlecheck.numerics.types import Params
from mlecheck.reference.chart import Chart
from mlecheck.reference.summit import Summit, heights

_LENGTHS = 2.0 ** np.array([0, 1, 2, -1, -2, -4, -7, -11, -16])
_LONGEST_STEP = 2.0
_MOST_STEPS = 100
_STEPS_AMONG_KINKS = 14  # After these, a step shorter than a stride shows that a kink is in the way.
_STRIDE = 0.005
_SHARPEST = 1e14  # A curvature for each observation that only a climb up a spike meets.
_FEW = 50
_PATH = np.linspace(1, 0, 7)[:, None]


@dataclass
class Trails:
    """What earlier climbs on one data set found. A probed family's starts are guesses, and most share a hill."""

    peaks: list[Summit] = field(default_factory=list)
    points: list[Summit] = field(default_factory=list)  # On the ways that led to no peak.
    wide: bool = True  # Whether to climb from every start on few values.

    def peak_above(self, family: Family, data: Sample, start: Params, held: Collection[str]) -> Summit | None:
        """A known peak to which ℓ rises all along the straight path from `start`."""
        # On few values, or where kinks cross, peaks stand too close together for a path to tell them apart.
        if (self.wide and data.count <= _FEW) or len({*family.kinks} - {*family.end_points, *held}) > 1:
            return None
        for peak in self.peaks:
            chart = Chart(family, data, peak.params, held)
            # No path in the chart leaves an edge that the peak is on.
            whole = chart.size and {*chart.places, *held} == family.parameters.keys()
            if whole and (np.diff(chart.loglik(_PATH * chart.step_to(start))) > 0).all():
                return peak
        return None

    def joined(self, chart: Chart, local: Expansion) -> bool:
        """Whether a way to no peak passes within a tenth of a standard error, higher up."""
        ahead = [point.params for point in self.points if point.loglik > local.value]
        if not ahead:
            return False
        steps = chart.step_to({name: np.array([params[name] for params in ahead]) for name in chart.places})
        curvatures, axes = np.linalg.eigh(local.hessian)
        return bool((np.square(steps @ axes) @ np.abs(curvatures) < 0.01).any())


def _curved(chart: Chart, local: Expansion) -> bool:
    """Whether the curvature is real. Shorter steps smooth a bent ridge, but only roughen rounding noise."""
    curvatures, axes = np.linalg.eigh(-local.hessian)
    reach = min(1.0, abs(curvatures[0]) ** -0.5)
    # Noise can look smooth at any one step, but then a long step changes ℓ far less than it promises.
    changes = chart.loglik(np.outer([-reach, reach], axes[:, 0])) - local.value
    if np.abs(changes).max() < 0.02 * curvatures[0] * reach**2:
        return False
    basis = local.basis(chart.data.count)
    expansions = (chart.expand(basis / shorter) if shorter > 1 else local for shorter in (1, 8, 64))
    return any(near.smooth and near.newton()[1][0] > 0 for near in expansions)


def newton_climb(family: Family, data: Sample, path: list[Summit], held: Collection[str], old: Trails) -> Summit:
    """Newton's method from the last point of `path`, which it extends."""
    kinked = not set(family.kinks) <= set(held)
    params, value, basis = path[-1].params, path[-1].loglik, None
    for count in range(_MOST_STEPS if np.isfinite(value) else 0):
        chart = Chart(family, data, params, held)
        if not chart.size:
            return Summit(params, value, strict=True)
        basis = basis if basis is not None and len(basis) == chart.size else None
        local = chart.expand(basis)
        if not local.finite:
            break
        # A flat direction shows only in differences taken along it, so the first expansion decides nothing.
        aligned, basis = basis is not None, local.basis(data.count)
        step, curvatures = local.newton(_LONGEST_STEP)
        length, gain = np.linalg.norm(step), local.gradient @ step / 2
        settled = aligned and curvatures[0] > 0 and length < 1e-3
        if settled and gain < 1e-12 * data.count:
            # ℓ can no longer see the gain, but the parameters still win digits.
            last = chart.at(step)
            if (last_value := float(heights(family, data, last))) > value - 1e-7:
                params, value = last, last_value
            return Summit(params, value, _curved(chart, local))
        if aligned and length > 0.3 and gain < 1e-9 * data.count:
            return Summit(params, value, level=True)
        # A climb to a peak is mostly over by now.
        if count > 6 and old.joined(chart, local):
            return Summit(params, value, adrift=True)
        if count > 6 and curvatures[0] < 0 and curvatures[-1] > _SHARPEST * data.count:
            break
        steps = _LENGTHS[:, None] * step
        values = heights(family, data, chart.at(steps))
        if values.max() > value + 1e-14 * data.count:
            params, value = chart.at(steps[values.argmax()]), float(values.max())
            path.append(Summit(params, value))
            if kinked and count >= _STEPS_AMONG_KINKS and np.abs(steps[values.argmax()]).max() < _STRIDE:
                break
        elif aligned:
            return Summit(params, value, bool(settled) and _curved(chart, local))
    else:
        return Summit(params, value, adrift=value > -np.inf)
    return Summit(params, value)
