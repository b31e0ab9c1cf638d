"""The general maximiser, which needs only the density.

Newton's method moves the smooth parameters. Between its runs, a parameter with a kink tries the data's own
values, and one with a closed domain tries its ends. A kink that lies anywhere else is left to evolution.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import special

from mlecheck.families.family import Family
from mlecheck.families.kinds import Interval
from mlecheck.families.likelihood import loglik, terms
from mlecheck.families.probed import ProbedFamily
from mlecheck.families.sample import Sample
from mlecheck.numerics.derivatives import Expansion
from mlecheck.numerics.evolution import evolve
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.chart import Chart

_LENGTHS = 2.0 ** np.array([0, 1, 2, -1, -2, -4, -7, -11, -16])
_NUDGES = np.outer([1, -1], 10.0 ** -np.arange(1, 7)).ravel()
_LONGEST_STEP = 2.0
_MOST_STEPS = 100
_STEPS_AMONG_KINKS = 14  # After these, a step shorter than a stride shows that a kink is in the way.
_STRIDE = 0.005
_MOST_ROUNDS = 12
_GRID = 12
_MANY = 1000
_SHARPEST = 1e14  # A curvature for each observation that only a climb up a spike meets.
_PATH = np.linspace(1, 0, 7)[:, None]
_PROFILE = np.arange(1, 12) / 12
_UNDERFLOW = -700.0  # The log of about the smallest float.


class Summit(NamedTuple):
    """Where a climb ended.

    It is `strict` at a proper local maximum: not a slope, a plateau or a spike. It is `level` on a plateau,
    where ℓ tends to a limit that no parameters reach, and `adrift` if it was still striding uphill.
    """

    params: Params
    loglik: float
    strict: bool = False
    level: bool = False
    adrift: bool = False


@dataclass
class Trails:
    """What earlier climbs on one data set found. A probed family's starts are guesses, and most share a hill."""

    peaks: list[Summit] = field(default_factory=list)
    points: list[Summit] = field(default_factory=list)  # On the ways that led to no peak.

    def peak_above(self, family: Family, data: Sample, start: Params, held: Collection[str]) -> Summit | None:
        """A known peak to which ℓ rises all along the straight path from `start`."""
        if len({*family.kinks} - {*family.end_points, *held}) > 1:
            return None  # Where kinks cross, peaks stand too close together for a path to tell them apart.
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


def _heights(family: Family, data: Sample, points: Params) -> Array:
    """ℓ at each point, and -∞ at those where a climb may not stand."""
    values = loglik(family, data, points)
    allowed = family.contains(points) & family.regular(data, points)
    return np.where(allowed & (values < np.inf), values, -np.inf)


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
    return any(near.roughness < 0.02 and near.newton()[1][0] > 0 for near in expansions)


def _newton(family: Family, data: Sample, path: list[Summit], held: Collection[str], old: Trails) -> Summit:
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
            if (last_value := float(_heights(family, data, last))) > value - 1e-7:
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
        values = _heights(family, data, chart.at(steps))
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


def _best_of(family: Family, data: Sample, params: Params, name: str, ordered: Array) -> Summit:
    """The best of one parameter's `ordered` values, by ever finer grids."""
    while True:
        picks = np.linspace(0, len(ordered) - 1, min(len(ordered), _GRID)).astype(int)
        values = _heights(family, data, params | {name: ordered[picks]})
        best = values.argmax()
        if len(ordered) <= _GRID or values[best] == -np.inf:
            return Summit(params | {name: ordered[picks[best]]}, float(values[best]))
        ordered = ordered[picks[max(best - 1, 0)] : picks[min(best + 1, _GRID - 1)] + 1]


def _beside(family: Family, data: Sample, params: Params, name: str) -> Array:
    """Values of one parameter just off the kink or the end where it sits."""
    kind, value = family.parameters[name], params[name]
    if kind.interior(value):
        return np.sort(kind.move(value, _NUDGES[:, None], family.units(data, params).get(name)))
    return np.sort(value + _NUDGES if np.isfinite(value) else 1 / _NUDGES)


def _jump(family: Family, data: Sample, top: Summit, corners: dict[str, Array]) -> Summit:
    """Put each parameter on the best of its `corners`, or take it off them, wherever that is no loss."""
    noise = 1e-12 * data.count
    for name, places in corners.items():
        corner = _best_of(family, data, top.params, name, places)
        if corner.loglik > top.loglik + (noise if top.params[name] in places else -noise):
            top = corner
        if top.params[name] in places:
            beside = _best_of(family, data, top.params, name, _beside(family, data, top.params, name))
            top = beside if beside.loglik > top.loglik + noise else top
    return top


def _foothold(family: Family, data: Sample, top: Summit, held: Collection[str]) -> Summit:
    """For a start that makes the data impossible, a point near it that does not, if one can be found."""
    chart, rng = Chart(family, data, top.params, held), np.random.default_rng(0)
    for reach in (1e-6, 0.1, 1.0, 4.0) if chart.size else ():
        steps = reach * rng.standard_normal((64, chart.size))
        if (values := _heights(family, data, chart.at(steps))).max() > -np.inf:
            return Summit(chart.at(steps[values.argmax()]), float(values.max()))
    return top


def _on_spike(chart: Chart) -> bool:
    """Whether ℓ owes its height to a pole of the density that sits on an observation."""
    nearby = chart.loglik(1e-6 * np.random.default_rng(0).standard_normal((32, chart.size))).max()
    drop = loglik(chart.family, chart.data, chart.centre) - nearby
    return bool(0.2 + 1e-4 * chart.data.count < drop < np.inf)


def _needle(family: Family, data: Sample, params: Params) -> bool:
    """Whether the density piles up on a few floats. Such a spike stops rising only because they run out."""
    return bool((family.log_densities(data, **params) + np.log(np.spacing(np.abs(data.x))) > np.log(1e-4)).any())


def _binned(data: Sample) -> Sample:
    """A few hundred means of neighbouring values, with their weights. The outermost values stay as they are."""
    data = data.take(np.argsort(data.x))
    weights = np.ones(data.n) if data.weights is None else data.weights
    firsts = np.unique(np.r_[0, 1, data.n - 1, data.n * special.expit(np.arange(-9, 9, 0.05))].astype(int))
    mass, bases = np.add.reduceat(weights, firsts), np.repeat(data.x[firsts], np.diff(firsts, append=data.n))
    return Sample(data.x[firsts] + np.add.reduceat(weights * (data.x - bases), firsts) / mass, weights=mass)


def _evolved(family: Family, data: Sample, top: Summit, held: Collection[str]) -> Summit:
    chart = Chart(family, data, top.params, held)
    if not chart.size or top.loglik == -np.inf or _on_spike(chart):
        return top
    # Evolution asks for ℓ thousands of times. Between the ends of a support, bins move its maximum very little.
    only_ends = isinstance(family, ProbedFamily) and family.kinks == family.end_points
    few = _binned(data) if only_ends and data.complete and data.n > _MANY else data
    step, closed = evolve(lambda steps: _heights(family, few, chart.at(steps)), chart.size, 1e-8 * data.count)
    params = chart.at(step)
    # Where a density written as log(pdf) underflows there is a cliff that the true ℓ does not have.
    real = terms(family, data, params).min() > _UNDERFLOW
    return Summit(params, float(loglik(family, data, params)), bool(closed and real))


def _ascend(
    family: Family, data: Sample, start: Params, held: Collection[str], suspects: list[str], trails: Trails
) -> Summit:
    """`suspects` are tried as kinks too, but only if the climb fails without that."""
    free = {name: kind for name, kind in family.parameters.items() if name not in held and not kind.ndim}
    kinks = {name for name in family.kinks if name in free}
    seen: Array = np.unique(data.x if data.upper is None else [data.x, data.upper]) if kinks or suspects else []
    sharp = {name: seen for name in free if name in kinks}
    ends = {name: np.sort(kind.ends) for name, kind in free.items() if isinstance(kind, Interval) and kind.ends}
    top = _jump(family, data, Summit(start, float(loglik(family, data, start))), sharp)
    if top.loglik == -np.inf:
        top = _jump(family, data, _foothold(family, data, top, held), sharp)
    path: list[Summit] = []
    for _ in range(_MOST_ROUNDS):
        path.append(top)
        stuck = {name for name in sharp if top.params[name] in seen}
        reached = _newton(family, data, path, {*held, *stuck}, trails)
        if not (reached.strict or reached.level or reached.adrift or kinks <= stuck):
            reached = _evolved(family, data, reached, held)
        if not reached.strict:
            sharp |= dict.fromkeys(suspects, seen)
        top = _jump(family, data, reached, ends | sharp)
        if top is reached or (reached.strict and top.loglik < reached.loglik + 1e-9 * data.count):
            top = top._replace(strict=reached.strict)
            break
    trails.points += [] if top.strict else path
    return top


def climb(
    family: Family, data: Sample, start: Params, held: Collection[str] = (), trails: Trails | None = None
) -> Summit:
    """Go uphill from `start` in every parameter that is not held, within the regular region.

    Climbs that share their `trails` do not go the same way twice.
    """
    if not isinstance(family, ProbedFamily):
        return _ascend(family, data, start, held, [], Trails())
    if family.support.discrete and data.complete:
        values, places = np.unique(data.x, return_inverse=True)
        data = Sample(values, weights=np.bincount(places, data.weights).astype(float))
    trails = trails or Trails()
    if peak := trails.peak_above(family, data, start, held):
        return peak
    held = {*held, *family.redundant(held)}
    # Probing misses an end point that matters only at some shapes, such as a gamma's at shape 1.
    movers = [name for name, kind in family.parameters.items() if kind.shifts and name not in held]
    if twin := family.by_ends(held):
        top = _ascend(twin, data, twin.read(start), held, [], trails)
        top = top._replace(params=twin.write(top.params))
    else:
        top = _ascend(family, data, start, held, movers, trails)
    if top.strict and (
        (family.shifts and movers and _needle(family, data, top.params))
        or (family.kinks and _on_spike(Chart(family, data, top.params, held)))
    ):
        return top._replace(strict=False)
    trails.peaks += [top] if top.strict else []
    return top


def beyond_valley(family: Family, data: Sample, point: Params, peak: Params, held: Collection[str]) -> bool:
    """Whether every way from `point` to a higher `peak` first leads down.

    So it does from a limit of ℓ that is a local supremum, where a climb alone sees only a plateau.
    """
    chart, height = Chart(family, data, peak, held), loglik(family, data, point)
    way = chart.step_to(point)
    if not chart.size or not np.isfinite(way).all():
        return False
    # Steps in a location are in units of the peak's scale, which a limit can leave far behind.
    reach = {name: np.abs(way[place]).max() for name, place in chart.places.items()}
    name = max(reach, key=lambda name: (not family.parameters[name].rescales and reach[name] > 1, reach[name]))
    params = peak
    for share in _PROFILE * min(1.0, 8 / reach[name]):
        top = climb(family, data, params | {name: chart.at(share * way)[name]}, {*held, name})
        if top.strict and top.loglik < height - 1e-4:
            return True
        params = top.params if top.strict else params
    return False
