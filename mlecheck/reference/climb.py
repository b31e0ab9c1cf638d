"""The general maximiser, which needs only the density.

Newton's method moves the smooth parameters. Between its runs, a parameter with a kink tries the data's own
values, and one with a closed domain tries its ends. A kink that lies anywhere else is left to evolution.
"""

from collections.abc import Collection

import numpy as np
from scipy import special

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval
from mlecheck.core.model import Model
from mlecheck.models.user.probed import ProbedFamily
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.evolution import evolve
from mlecheck.reference.corners import jump
from mlecheck.reference.optimum import Optimum, heights
from mlecheck.reference.smooth import Visited, newton_climb
from mlecheck.reference.spikes import is_needle, on_spike

_MOST_ROUNDS = 12
_MANY = 1000
_UNDERFLOW = -700.0  # The log of about the smallest float.


def _foothold(model: Model, data: Data, top: Optimum, held: Collection[str]) -> Optimum:
    """For a start that makes the data impossible, a point near it that does not, if one can be found."""
    coordinates, rng = Coordinates(model, data, top.params, held), np.random.default_rng(0)
    for reach in (1e-6, 0.1, 1.0, 4.0) if coordinates.size else ():
        steps = reach * rng.standard_normal((64, coordinates.size))
        if (values := heights(model, data, coordinates.at(steps))).max() > -np.inf:
            return Optimum(coordinates.at(steps[values.argmax()]), float(values.max()))
    return top


def binned(data: Data) -> Data:
    """A few hundred means of neighbouring values, with their weights. The outermost values stay as they are."""
    data = data.take(np.argsort(data.x))
    weights = np.ones(data.n) if data.weights is None else data.weights
    firsts = np.unique(np.r_[0, 1, data.n - 1, data.n * special.expit(np.arange(-9, 9, 0.05))].astype(int))
    mass, bases = np.add.reduceat(weights, firsts), np.repeat(data.x[firsts], np.diff(firsts, append=data.n))
    return Data(data.x[firsts] + np.add.reduceat(weights * (data.x - bases), firsts) / mass, weights=mass)


def evolved(model: Model, data: Data, top: Optimum, held: Collection[str]) -> Optimum:
    coordinates = Coordinates(model, data, top.params, held)
    if top.loglik == -np.inf or on_spike(coordinates):
        return top
    # Evolution asks for ℓ thousands of times. Between the ends of a support, bins move its maximum very little.
    only_ends = isinstance(model, ProbedFamily) and model.kinks == model.end_points
    few = binned(data) if only_ends and data.complete and data.n > _MANY else data
    step, closed = evolve(lambda steps: heights(model, few, coordinates.at(steps)), coordinates.size, 1e-8 * data.count)
    params = coordinates.at(step)
    # Where a density written as log(pdf) underflows there is a cliff that the true ℓ does not have.
    real = model.terms(data, params).min() > _UNDERFLOW
    return Optimum(params, float(model.loglik(data, params)), bool(closed and real))


def _ascend(
    model: Model, data: Data, start: Params, held: Collection[str], suspects: list[str], visited: Visited
) -> Optimum:
    """`suspects` are tried as kinks too, but only if the climb fails without that."""
    free = {name: kind for name, kind in model.parameters.items() if name not in held and not kind.ndim}
    kinks = {name for name in model.kinks if name in free}
    seen: Array = np.unique(data.x if data.upper is None else [data.x, data.upper]) if kinks or suspects else []
    sharp = {name: seen for name in free if name in kinks}
    ends = {name: np.sort(kind.ends) for name, kind in free.items() if isinstance(kind, Interval) and kind.ends}
    top = jump(model, data, Optimum(start, float(model.loglik(data, start))), sharp)
    if top.loglik == -np.inf:
        top = jump(model, data, _foothold(model, data, top, held), sharp)
    path: list[Optimum] = []
    for _ in range(_MOST_ROUNDS):
        path.append(top)
        stuck = {name for name in sharp if top.params[name] in seen}
        reached = newton_climb(model, data, path, {*held, *stuck}, visited)
        if not (reached.strict or reached.level or reached.adrift or kinks <= stuck):
            reached = evolved(model, data, reached, held)
        if not reached.strict:
            sharp |= dict.fromkeys(suspects, seen)
        top = jump(model, data, reached, ends | sharp)
        if top is reached or (reached.strict and top.loglik < reached.loglik + 1e-9 * data.count):
            top = top._replace(strict=reached.strict)
            break
    visited.points += [] if top.strict else path
    return top


def climb(
    model: Model, data: Data, start: Params, held: Collection[str] = (), visited: Visited | None = None
) -> Optimum:
    """Go uphill from `start` in every parameter that is not held, within the regular region.

    Climbs that share their `trails` do not go the same way twice.
    """
    if not isinstance(model, ProbedFamily):
        return _ascend(model, data, start, held, [], Visited())
    if model.support.discrete and data.complete:
        values, places = np.unique(data.x, return_inverse=True)
        data = Data(values, weights=np.bincount(places, data.weights).astype(float))
    visited = visited or Visited()
    if peak := visited.peak_above(model, data, start, held):
        return peak
    held = {*held, *model.redundant(held)}
    # Probing misses an end point that matters only at some shapes, such as a gamma's at shape 1.
    movers = [name for name, kind in model.parameters.items() if kind.shifts and name not in held]
    if twin := model.by_ends(held):
        top = _ascend(twin, data, twin.from_original(start), held, [], visited)
        top = top._replace(params=twin.to_original(top.params))
    else:
        top = _ascend(model, data, start, held, movers, visited)
    if top.strict and (
        (model.shifts and movers and is_needle(model, data, top.params))
        or (model.kinks and on_spike(Coordinates(model, data, top.params, held)))
    ):
        return top._replace(strict=False)
    visited.peaks += [top] if top.strict else []
    return top
