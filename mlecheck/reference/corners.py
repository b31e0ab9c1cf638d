"""Putting an entry of a parameter on a kink or on an end of its domain, and taking it off again."""

from collections.abc import Mapping

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.entries import with_entries
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import DIVERGING, Optimum
from mlecheck.reference.allowed import regular_loglik

_SMALL_STEPS = np.outer([1, -1], 10.0 ** -np.arange(1, 7)).ravel()
_GRID = 12


def _best_of(model: Model, data: Data, params: Params, name: str, entry: Array, ordered: Array) -> Optimum:
    """The best of the `ordered` values for one entry, by ever finer grids."""
    while True:
        picks = np.linspace(0, len(ordered) - 1, min(len(ordered), _GRID)).astype(int)
        tried = with_entries(model.parameters[name], params[name], entry, ordered[picks].reshape(-1, *[1] * entry.ndim))
        values = regular_loglik(model, data, params | {name: tried})
        best = values.argmax()
        if len(ordered) <= _GRID or values[best] == -np.inf:
            return Optimum(params | {name: tried[best]}, float(values[best]), DIVERGING)
        ordered = ordered[picks[max(best - 1, 0)] : picks[min(best + 1, _GRID - 1)] + 1]


def _beside(model: Model, data: Data, params: Params, name: str, value: Array) -> Array:
    """Values of one entry just off the kink or the end where it sits."""
    kind = model.parameters[name]
    if not kind.ndim and kind.interior(value):
        return np.sort(kind.move(value, _SMALL_STEPS[:, None], model.units(data, params).get(name, 1.0)))
    return np.sort(value + _SMALL_STEPS if np.isfinite(value) else 1 / _SMALL_STEPS)


def try_corners(model: Model, data: Data, best: Optimum, corners: Mapping[str, Array]) -> Optimum:
    """Put each entry on the best of its parameter's `corners`, or take it off them, wherever that is no loss."""
    rounding = 1e-12 * data.count
    for name, places in corners.items():
        shape = np.shape(best.point[name])
        free = np.isnan(model.fixed_entries.get(name, np.full(shape, np.nan)))
        for entry in np.eye(free.size, dtype=bool)[free.ravel()].reshape(-1, *shape):
            corner = _best_of(model, data, best.point, name, entry, places)
            # A tie goes to the corner, unless the entry is already on one.
            on_corner = np.extract(entry, best.point[name])[0] in places
            if corner.value > best.value + (rounding if on_corner else -rounding):
                best = corner
            if (value := np.extract(entry, best.point[name])[0]) in places:
                beside = _best_of(model, data, best.point, name, entry, _beside(model, data, best.point, name, value))
                best = beside if beside.value > best.value + rounding else best
    return best
