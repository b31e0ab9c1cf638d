"""The local maximum of any model, which needs only ℓ.

Newton's method moves the smooth parameters. Between its runs, a parameter with a kink tries the data's own
values, and one with a closed domain tries its ends. A kink that lies anywhere else needs a search without derivatives.
"""

from collections.abc import Collection

import numpy as np
from scipy import special

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.entries import closed_ends
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.evolution import evolve
from mlecheck.optimise.newton import CONVERGED, DIVERGING, Optimum
from mlecheck.reference.allowed import regular_loglik
from mlecheck.reference.bfgs import bfgs_search, hessian_is_costly
from mlecheck.reference.corners import try_corners
from mlecheck.reference.smooth import NewtonSearch

_MOST_ROUNDS = 12
_MOST_UNBINNED = 1000
_UNDERFLOW = -700.0  # The log of about the smallest float.


def _possible_start(model: Model, data: Data, start: Optimum, held: Collection[str]) -> Optimum:
    """For a start that makes the data impossible, a point near it that does not, if one can be found."""
    coordinates, rng = Coordinates(model, data, start.point, held), np.random.default_rng(0)
    for radius in (1e-6, 0.1, 1.0, 4.0) if coordinates.size else ():
        steps = radius * rng.standard_normal((64, coordinates.size))
        if (values := regular_loglik(model, data, coordinates.at(steps))).max() > -np.inf:
            return Optimum(coordinates.at(steps[values.argmax()]), float(values.max()), DIVERGING)
    return start


def _binned(data: Data) -> Data:
    """A few hundred means of neighbouring values, with their weights. The outermost values stay as they are."""
    data = data.take(np.argsort(data.x))
    weights = data.row_weights
    ranks = data.n * special.expit(np.arange(-9, 9, 0.05))  # The bins are narrowest in the tails.
    firsts = np.unique(np.r_[0, 1, data.n - 1, ranks].astype(int))
    mass, bases = np.add.reduceat(weights, firsts), np.repeat(data.x[firsts], np.diff(firsts, append=data.n))
    return Data(data.x[firsts] + np.add.reduceat(weights * (data.x - bases), firsts) / mass, weights=mass)


def _without_derivatives(model: Model, data: Data, start: Optimum, held: Collection[str]) -> Optimum:
    if start.value == -np.inf or model.on_spike(data, start.point, held):
        return start
    coordinates = Coordinates(model, data, start.point, held)
    # This asks for ℓ thousands of times. Between the ends of a support, bins move its maximum very little.
    only_ends = model.kinks_known and not model.stable and model.kinks == model.end_points and not data.ndim
    reduced = _binned(data) if only_ends and data.complete and data.n > _MOST_UNBINNED else data
    step, converged = evolve(
        lambda at: regular_loglik(model, reduced, coordinates.at(at)), coordinates.size, 1e-8 * data.count
    )
    params = coordinates.at(step)
    # Where a density written as log(pdf) underflows there is a jump to -∞ that the true ℓ does not have.
    terms = model.terms(data, params)
    underflows = (np.abs(terms - _UNDERFLOW + 25) < 25).any() and terms.size == data.n
    return Optimum(params, float(model.loglik(data, params)), CONVERGED if converged and not underflows else DIVERGING)


def _with_derivatives(model: Model, data: Data, start: Optimum, held: Collection[str]) -> tuple[Optimum, bool]:
    """The end of a search in the smooth parameters, and whether it stalled."""
    coordinates = Coordinates(model, data, start.point, held)
    if start.value == -np.inf or not coordinates.size:
        return start._replace(status=CONVERGED if np.isfinite(start.value) else DIVERGING), False
    if easier := model.by_gaps(data, start.point, held):
        search = NewtonSearch(easier, easier.data, held)
        found = search.run(easier.start)
        point = easier.to_original(found.point)
        return Optimum(point, float(model.loglik(data, point)), found.status), search.stalled
    smooth = set(model.unpenalised.kinks) <= set(held)
    if smooth and hessian_is_costly(coordinates) and not model.lasso_weights(data, start.point):
        start, stalled = bfgs_search(model, data, start.point, held)
        if not stalled:
            return start, False
    search = NewtonSearch(model, data, held)
    return search.run(start.point), search.stalled


def _ascend(model: Model, data: Data, start: Params, held: Collection[str]) -> Optimum:
    free = {name: kind for name, kind in model.parameters.items() if name not in held}
    kinks, possible_kinks = {name for name in model.kinks if name in free}, model.possible_kinks(held)
    at_data = [
        name for name in free if name in model.unpenalised.kinks and not free[name].ndim and model.structure.independent
    ]
    observed: Array = np.empty(0)
    if at_data or possible_kinks:
        observed = np.unique(data.response if data.upper is None else [data.response, data.upper])
    kink_values = dict.fromkeys(at_data, observed)
    ends = {name: np.array(closed_ends(kind)) for name, kind in free.items() if closed_ends(kind)}
    best = try_corners(model, data, Optimum(start, float(model.loglik(data, start)), DIVERGING), kink_values)
    if best.value == -np.inf:
        best = try_corners(model, data, _possible_start(model, data, best, held), kink_values)
    for _ in range(_MOST_ROUNDS):
        stuck = {name for name in kink_values if best.point[name] in observed}
        reached, stalled = _with_derivatives(model, data, best, {*held, *stuck})
        if stalled and (kinks - stuck or not model.kinks_known):
            reached = _without_derivatives(model, data, reached, held)
        if not reached.converged:
            kink_values |= dict.fromkeys(possible_kinks, observed)
        best = try_corners(model, data, reached, ends | kink_values)
        if best is reached or (reached.converged and best.value < reached.value + 1e-9 * data.count):
            return best._replace(status=reached.status)
    return best


def local_maximum(model: Model, data: Data, start: Params, held: Collection[str] = ()) -> Optimum:
    """Go uphill from `start` in every parameter that is not held, within the regular region."""
    if (peak := model.nearest_peak(data, start, held)) is not None:
        return Optimum(peak, float(model.loglik(data, peak)), CONVERGED)
    if model.support.discrete and not data.ndim and data.complete:
        data = model.structure.merged(data)
    held = {*held, *model.redundant(held)}
    if easier := model.by_ends(held):
        found = _ascend(easier, data, easier.from_original(start), held)
        found = found._replace(point=easier.to_original(found.point))
    else:
        found = _ascend(model, data, start, held)
    if found.converged and (model.on_spike(data, found.point, held) or not model.regular(data, found.point)):
        return found._replace(status=DIVERGING)
    return found
