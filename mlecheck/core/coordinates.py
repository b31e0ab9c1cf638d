"""Unconstrained coordinates around one point of the parameter space."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.derivatives import Expansion, expand
from mlecheck.numerics.types import Array, Params


class Coordinates:
    """ℓ of one data set as a function of a step from `centre`.

    Parameters named in `held`, and those on an edge of their domain, do not move.
    """

    def __init__(self, model: Model, data: Data, centre: Params, held: Collection[str] = ()) -> None:
        self.model, self.data, self.centre = model, data, centre
        self.units = model.units(data, centre)
        self.places: dict[str, slice] = {}
        self._among_all: list[int] = []
        offset = 0
        for name, kind in model.parameters.items():
            size = kind.size(centre[name])
            if name not in held and kind.interior(centre[name]):
                self.places[name] = slice(len(self._among_all), len(self._among_all) + size)
                self._among_all += range(offset, offset + size)
            offset += size
        self.size = len(self._among_all)

    def at(self, steps: Array) -> Params:
        """The points that steps of shape (..., size) lead to."""
        kinds = self.model.parameters
        return self.centre | {
            name: kinds[name].move(self.centre[name], steps[..., place], self.units.get(name))
            for name, place in self.places.items()
        }

    def step_to(self, params: Params) -> Array:
        return self._joined("step_to", params)

    def _joined(self, method: str, values: Params) -> Array:
        parts = [
            getattr(self.model.parameters[name], method)(self.centre[name], values[name], self.units.get(name))
            for name in self.places
        ]
        return np.concatenate(parts, axis=-1) if parts else np.empty(0)

    def loglik(self, steps: Array) -> Array:
        return self.model.loglik(self.data, self.at(steps))

    def expected_information(self) -> Array:
        """Fisher's information, if the family knows it in closed form for this data, and otherwise None."""
        if self.model.information is None or not self.data.complete:
            return None
        whole = self.model.information(self.data, **self.centre)
        return whole if len(whole) == self.size else whole[np.ix_(self._among_all, self._among_all)]

    def expand(self, basis: Array = None) -> Expansion:
        """ℓ to second order: by the family's formulas where they apply, and otherwise by differences."""
        model = self.model
        if model.gradient_and_hessian:
            gradient, hessian = model.gradient_and_hessian(self.data, self.centre, self.units)
            free = self._among_all
            return Expansion(float(model.loglik(self.data, self.centre)), gradient[free], hessian[np.ix_(free, free)])
        if model.canonical and model.score and (information := self.expected_information()) is not None:
            gradient = self._joined("chain_rule", model.score(self.data, **self.centre))
            return Expansion(float(model.loglik(self.data, self.centre)), gradient, -information)
        return expand(self.loglik, self.size, self.data.count, basis)
