"""Unconstrained coordinates around one point of the parameter space."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.entries import free_directions, on_ends, with_entries
from mlecheck.core.model import Model
from mlecheck.numerics.derivatives import Expansion, expand
from mlecheck.numerics.types import Array, Params


class Coordinates:
    """ℓ of one data set as a function of a step from `centre`.

    Parameters named in `held`, the model's `fixed_entries`, and entries on an edge of their domain do not move.
    """

    def __init__(self, model: Model, data: Data, centre: Params, held: Collection[str] = ()) -> None:
        self.model, self.data, self.centre = model, data, centre
        self.units = model.units(data, centre)
        self.places: dict[str, slice] = {}
        # For an array that moves only in part: its pinned entries, and the directions that are left.
        self.pinned: dict[str, Array] = {}
        self._directions: dict[str, Array] = {}
        self.size = 0
        for name in model.parameters:
            if name not in held and (size := self._count_free(name)):
                self.places[name] = slice(self.size, self.size + size)
                self.size += size
        self._all_move = len(self.places) == len(model.parameters) and not self.pinned

    @property
    def held(self) -> set[str]:
        """The parameters that do not move at all, whether they were named or lie on an edge."""
        return self.model.parameters.keys() - self.places.keys()

    def _count_free(self, name: str) -> int:
        kind, value = self.model.parameters[name], self.centre[name]
        fixed = self.model.fixed_entries.get(name)
        if fixed is None and kind.interior(value):
            return kind.n_coordinates(value)
        if not (kind.ndim and kind.contains(value) and kind.n_coordinates(value)):
            return 0
        pinned = on_ends(kind, value) | (fixed is not None and ~np.isnan(fixed))
        if not pinned.any() and not kind.interior(value):  # An edge that is no one entry's, as a singular matrix is.
            return 0
        self.pinned[name] = pinned
        self._directions[name] = free_directions(kind, value, self.units.get(name, 1.0), self.pinned[name])
        return len(self._directions[name])

    def _moved(self, name: str, steps: Array) -> Array:
        kind, value, unit = self.model.parameters[name], self.centre[name], self.units.get(name, 1.0)
        if name not in self.pinned:
            return kind.move(value, steps, unit)
        return with_entries(kind, kind.move(value, steps @ self._directions[name], unit), self.pinned[name], value)

    def at(self, steps: Array) -> Params:
        """The points that steps of shape (..., size) lead to."""
        moved = {name: self._moved(name, steps[..., place]) for name, place in self.places.items()}
        return self._carry(self.centre | moved, 1)

    def _carry(self, point: Params, sign: int) -> Params:
        """The point with what the model carries along added to it, or taken from it."""
        if not (self.model.carried_along and self._all_move):
            return point
        changes = self.model.carried_along(self.data, self.centre, point)
        return point | {name: point[name] + sign * change for name, change in changes.items()}

    def step_to(self, params: Params) -> Array:
        return self._joined("step_to", self._carry(params, -1))

    def chain_rule(self, gradient: Params) -> Array:
        """Turn a gradient by the parameters' entries at the centre into one by the coordinates."""
        return self._joined("chain_rule", gradient)

    def score(self) -> Array:
        """The gradient of ℓ at the centre, for a model that has a `score`."""
        return self.chain_rule(self.model.score(self.data, **self.centre))

    def _joined(self, method: str, values: Params) -> Array:
        parts = []
        for name in self.places:
            part = getattr(self.model.parameters[name], method)(
                self.centre[name], values[name], self.units.get(name, 1.0)
            )
            if (directions := self._directions.get(name)) is not None:
                part = np.where(directions.any(axis=0), part, 0.0) @ directions.T
            parts.append(part)
        return np.concatenate(parts, axis=-1) if parts else np.empty(0)

    def loglik(self, steps: Array) -> Array:
        return self.model.loglik(self.data, self.at(steps))

    def expected_information(self) -> Array | None:
        """Fisher's information, if the model knows it in closed form for this data, and otherwise None."""
        if self.model.information is None or not self.data.complete or self.pinned:
            return None
        return self._free_part(self.model.information(self.data, **self.centre))

    def _free_part(self, whole: Array) -> Array:
        """A vector or a matrix over the coordinates of all the parameters, less those that do not move."""
        if len(whole) == self.size:
            return whole
        kinds = self.model.parameters
        sizes = [kind.n_coordinates(self.centre[name]) for name, kind in kinds.items()]
        free = np.repeat([name in self.places for name in kinds], sizes)
        return whole[free] if whole.ndim == 1 else whole[np.ix_(free, free)]

    @property
    def _has_formulas(self) -> bool:
        model = self.model
        return bool(model.gradient_and_hessian) and not self.pinned and (self._all_move or not model.carried_along)

    @property
    def exact(self) -> bool:
        """Whether `expand` needs no differences."""
        model = self.model
        informed = model.canonical and model.score and model.information and self.data.complete and not self.pinned
        return self._has_formulas or bool(informed)

    def expand(self, basis: Array | None = None, noise: float = 0.0) -> Expansion:
        """ℓ to second order: by the model's formulas where they apply, and otherwise by differences."""
        model = self.model
        if self._has_formulas:
            gradient, hessian = map(self._free_part, model.gradient_and_hessian(self.data, self.centre, self.units))
            return Expansion(float(model.loglik(self.data, self.centre)), gradient, hessian)
        if self.exact and (information := self.expected_information()) is not None:
            return Expansion(float(model.loglik(self.data, self.centre)), self.score(), -information)
        return expand(self.loglik, self.size, self.data.count, basis, noise)
