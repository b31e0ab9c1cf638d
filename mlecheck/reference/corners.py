"""The part of a climb that puts a parameter on a kink or on an end of its domain."""

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.optimum import Optimum, heights

_NUDGES = np.outer([1, -1], 10.0 ** -np.arange(1, 7)).ravel()
_GRID = 12


def _best_of(model: Model, data: Data, params: Params, name: str, ordered: Array) -> Optimum:
    """The best of one parameter's `ordered` values, by ever finer grids."""
    while True:
        picks = np.linspace(0, len(ordered) - 1, min(len(ordered), _GRID)).astype(int)
        values = heights(model, data, params | {name: ordered[picks]})
        best = values.argmax()
        if len(ordered) <= _GRID or values[best] == -np.inf:
            return Optimum(params | {name: ordered[picks[best]]}, float(values[best]))
        ordered = ordered[picks[max(best - 1, 0)] : picks[min(best + 1, _GRID - 1)] + 1]


def _beside(model: Model, data: Data, params: Params, name: str) -> Array:
    """Values of one parameter just off the kink or the end where it sits."""
    kind, value = model.parameters[name], params[name]
    if kind.interior(value):
        return np.sort(kind.move(value, _NUDGES[:, None], model.units(data, params).get(name)))
    return np.sort(value + _NUDGES if np.isfinite(value) else 1 / _NUDGES)


def jump(model: Model, data: Data, top: Optimum, corners: dict[str, Array]) -> Optimum:
    """Put each parameter on the best of its `corners`, or take it off them, wherever that is no loss."""
    noise = 1e-12 * data.count
    for name, places in corners.items():
        corner = _best_of(model, data, top.params, name, places)
        if corner.loglik > top.loglik + (noise if top.params[name] in places else -noise):
            top = corner
        if top.params[name] in places:
            beside = _best_of(model, data, top.params, name, _beside(model, data, top.params, name))
            top = beside if beside.loglik > top.loglik + noise else top
    return top
