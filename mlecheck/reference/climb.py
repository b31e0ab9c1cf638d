"""The general maximiser, which needs only the density.

Newton's method moves the smooth parameters. Between its runs, a parameter with a kink tries the data's own
values, and one with a closed domain tries its ends. A kink that lies anywhere else is left to evolution.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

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
_MOST_STEPS_AMONG_KINKS = 15
_MOST_ROUNDS = 12
_GRID = 12
_UNDERFLOW = -700.0  # The log of about the smallest float.


class Summit(NamedTuple):
    """Where a climb ended.

    It is `strict` at a proper local maximum: not a slope, a plateau or a spike. It is `level` on a plateau,
    where ℓ tends to a limit that no parameters reach.
    """

    params: Params
    loglik: float
    strict: bool = False
    level: bool = False


def _heights(family: Family, data: Sample, points: Params) -> Array:
    """ℓ at each point, and -∞ at those where a climb may not stand."""
    values = loglik(family, data, points)
    allowed = family.contains(points) & family.regular(data, points)
    return np.where(allowed & (values < np.inf), values, -np.inf)


def _curved(chart: Chart, local: Expansion) -> bool:
    """Whether the curvature is real. Shorter steps smooth a bent ridge, but only roughen rounding noise."""
    basis = local.basis(chart.data.count)
    expansions = (chart.expand(basis / shorter) if shorter > 1 else local for shorter in (1, 8, 64))
    return any(near.roughness < 0.02 and near.newton()[1][0] > 0 for near in expansions)


def _newton(family: Family, data: Sample, top: Summit, held: Collection[str], most: int) -> Summit:
    params, value, basis = top.params, top.loglik, None
    for _ in range(most if np.isfinite(value) else 0):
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
        steps = _LENGTHS[:, None] * step
        values = _heights(family, data, chart.at(steps))
        if values.max() > value + 1e-14 * data.count:
            params, value = chart.at(steps[values.argmax()]), float(values.max())
        elif aligned:
            return Summit(params, value, bool(settled) and _curved(chart, local))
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


def _evolved(family: Family, data: Sample, top: Summit, held: Collection[str]) -> Summit:
    chart = Chart(family, data, top.params, held)
    if not chart.size or top.loglik == -np.inf or _on_spike(chart):
        return top
    step, closed = evolve(lambda steps: _heights(family, data, chart.at(steps)), chart.size, 1e-8 * data.count)
    params = chart.at(step)
    # Where a density written as log(pdf) underflows there is a cliff that the true ℓ does not have.
    real = terms(family, data, params).min() > _UNDERFLOW
    return Summit(params, float(loglik(family, data, params)), bool(closed and real))


def _ascend(family: Family, data: Sample, start: Params, held: Collection[str], suspects: list[str]) -> Summit:
    """`suspects` are tried as kinks too, but only if the climb fails without that."""
    free = {name: kind for name, kind in family.parameters.items() if name not in held and not kind.ndim}
    kinks = {name for name in family.kinks if name in free}
    seen: Array = np.unique(data.x if data.upper is None else [data.x, data.upper]) if kinks or suspects else []
    sharp = {name: seen for name in free if name in kinks}
    ends = {name: np.sort(kind.ends) for name, kind in free.items() if isinstance(kind, Interval) and kind.ends}
    top = _jump(family, data, Summit(start, float(loglik(family, data, start))), sharp)
    if top.loglik == -np.inf:
        top = _jump(family, data, _foothold(family, data, top, held), sharp)
    for _ in range(_MOST_ROUNDS):
        stuck = {name for name in sharp if top.params[name] in seen}
        most = _MOST_STEPS if kinks <= stuck else _MOST_STEPS_AMONG_KINKS
        reached = _newton(family, data, top, {*held, *stuck}, most)
        if not reached.strict and not reached.level and not kinks <= stuck:
            reached = _evolved(family, data, reached, held)
        if not reached.strict:
            sharp |= dict.fromkeys(suspects, seen)
        top = _jump(family, data, reached, ends | sharp)
        if top is reached or (reached.strict and top.loglik < reached.loglik + 1e-9 * data.count):
            return top._replace(strict=reached.strict)
    return top


def climb(family: Family, data: Sample, start: Params, held: Collection[str] = ()) -> Summit:
    """Go uphill from `start` in every parameter that is not held, within the regular region."""
    if not isinstance(family, ProbedFamily):
        return _ascend(family, data, start, held, [])
    held = {*held, *family.redundant(held)}
    if twin := family.by_ends(held):
        top = _ascend(twin, data, twin.read(start), held, [])
        top = top._replace(params=twin.write(top.params))
    else:
        # Probing misses an end point that matters only at some shapes, such as a gamma's at shape 1.
        suspects = [name for name, kind in family.parameters.items() if kind.shifts and name not in held]
        top = _ascend(family, data, start, held, suspects)
    if top.strict and family.kinks and _on_spike(Chart(family, data, top.params, held)):
        return top._replace(strict=False)
    return top
