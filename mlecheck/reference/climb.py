"""The general maximiser, which needs only the density.

Newton's method moves the smooth parameters. Between its runs, a parameter with a kink tries the data's own
values, and one with a closed domain tries its ends. A kink that lies anywhere else is left to evolution.
"""

from collections.abc import Collection

import numpy as np
from scipy import special

from mlecheck.families.family import Family
from mlecheck.families.kinds import Interval
from mlecheck.families.likelihood import loglik, terms
from mlecheck.families.probed import ProbedFamily
from mlecheck.families.sample import Sample
from mlecheck.numerics.evolution import evolve
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.chart import Chart
from mlecheck.reference.corners import jump
from mlecheck.reference.smooth import Trails, newton_climb
from mlecheck.reference.spikes import is_needle, on_spike
from mlecheck.reference.summit import Summit, heights

_MOST_ROUNDS = 12
_MANY = 1000
_UNDERFLOW = -700.0  # The log of about the smallest float.


def _foothold(family: Family, data: Sample, top: Summit, held: Collection[str]) -> Summit:
    """For a start that makes the data impossible, a point near it that does not, if one can be found."""
    chart, rng = Chart(family, data, top.params, held), np.random.default_rng(0)
    for reach in (1e-6, 0.1, 1.0, 4.0) if chart.size else ():
        steps = reach * rng.standard_normal((64, chart.size))
        if (values := heights(family, data, chart.at(steps))).max() > -np.inf:
            return Summit(chart.at(steps[values.argmax()]), float(values.max()))
    return top


def binned(data: Sample) -> Sample:
    """A few hundred means of neighbouring values, with their weights. The outermost values stay as they are."""
    data = data.take(np.argsort(data.x))
    weights = np.ones(data.n) if data.weights is None else data.weights
    firsts = np.unique(np.r_[0, 1, data.n - 1, data.n * special.expit(np.arange(-9, 9, 0.05))].astype(int))
    mass, bases = np.add.reduceat(weights, firsts), np.repeat(data.x[firsts], np.diff(firsts, append=data.n))
    return Sample(data.x[firsts] + np.add.reduceat(weights * (data.x - bases), firsts) / mass, weights=mass)


def evolved(family: Family, data: Sample, top: Summit, held: Collection[str]) -> Summit:
    chart = Chart(family, data, top.params, held)
    if top.loglik == -np.inf or on_spike(chart):
        return top
    # Evolution asks for ℓ thousands of times. Between the ends of a support, bins move its maximum very little.
    only_ends = isinstance(family, ProbedFamily) and family.kinks == family.end_points
    few = binned(data) if only_ends and data.complete and data.n > _MANY else data
    step, closed = evolve(lambda steps: heights(family, few, chart.at(steps)), chart.size, 1e-8 * data.count)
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
    top = jump(family, data, Summit(start, float(loglik(family, data, start))), sharp)
    if top.loglik == -np.inf:
        top = jump(family, data, _foothold(family, data, top, held), sharp)
    path: list[Summit] = []
    for _ in range(_MOST_ROUNDS):
        path.append(top)
        stuck = {name for name in sharp if top.params[name] in seen}
        reached = newton_climb(family, data, path, {*held, *stuck}, trails)
        if not (reached.strict or reached.level or reached.adrift or kinks <= stuck):
            reached = evolved(family, data, reached, held)
        if not reached.strict:
            sharp |= dict.fromkeys(suspects, seen)
        top = jump(family, data, reached, ends | sharp)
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
        (family.shifts and movers and is_needle(family, data, top.params))
        or (family.kinks and on_spike(Chart(family, data, top.params, held)))
    ):
        return top._replace(strict=False)
    trails.peaks += [top] if top.strict else []
    return top
