"""A regression's maximum by Newton's method, in an orthonormal basis of the design, and the proof that it is one."""

from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.regression._monotone import is_monotone
from mlecheck.models.regression._rowwise import sum_curvature, sum_gradient
from mlecheck.numerics.branch import every
from mlecheck.numerics.triangular import cholesky
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten
from mlecheck.optimise.newton import CONVERGED
from mlecheck.optimise.vector import maximise
lazy from mlecheck.models.regression._regression import Regression

_PILOT = 2000  # Rows whose fit starts that of a much larger sample.
_TOLERANCE = 1e-10  # A rise in ℓ that counts as none, where the mean weight is 1.
# Each row's mean curvature in the flattest direction. On the way to infinity it is far below this.
_CURVED = 1e-5
_RESTARTS = 3
_BLOCK = 6000  # Rows in one pass: their temporaries stay in the cache.
_identity = lru_cache(maxsize=8)(np.eye)


class Basis:
    """Directions for the coefficients in which the columns are orthogonal, with a mean square of 1.

    In these the Hessian is as well conditioned as the rows' curvatures, whatever the design.
    """

    def __init__(self, data: Data) -> None:
        self.x, self.weights = data.x, None
        if data.weights is not None:
            # The floor keeps a row of very little weight from making a short step look like the last.
            shares = data.weights / data.weights.mean(axis=-1, keepdims=True)
            self.weights = np.where(shares > 0, np.maximum(shares, 0.01), 0.0)
        self.directions = whiten(self.x, self.weights)[1] * data.n**0.5

    def least_squares(self, values: Array) -> Array:
        """The coefficients that fit the values, well enough for a start."""
        sums = np.vecmat(values if self.weights is None else values * self.weights, self.x)
        return np.matvec(self.directions, np.vecmat(sums, self.directions)) / values.shape[-1]


class SearchResult(NamedTuple):
    """Where a search ended. It is `certain` if ℓ curves down so clearly that nothing more need be tested."""

    params: Params
    converged: Any
    certain: Any
    curvature: Array  # Minus the Hessian, in the coordinates that `units` give.
    units: Params


def _moved(model: Regression, params: Params, units: Params, step: Array) -> Params:
    """The parameters after a step in the coordinates of those that have units."""
    moved, first = dict(params), 0
    for name, unit in units.items():
        if name in model.coefficients:
            last = first + unit.shape[-1]
            moved[name] = params[name] + np.matvec(unit, step[..., first:last])
        else:
            last = first + 1
            moved[name] = model.parameters[name].move(params[name], (step[..., first] * unit)[..., None], 1.0)
        first = last
    return moved


class _Rows(NamedTuple):
    """Some rows of one data set, or all those of a batch, with what every evaluation needs of them."""

    data: Data
    centre: list[Any]  # The values of `by_row` at the start.
    columns: dict[int, Array]
    weighted: dict[int, Array]  # The columns times the weights.

    @classmethod
    def of(cls, model: Regression, data: Data, start: Params, units: Params) -> _Rows:
        return cls.with_weights(data, model.by_row(data, start), model.columns(data, units))

    @classmethod
    def with_weights(cls, data: Data, centre: list[Any], columns: dict[int, Array]) -> _Rows:
        if data.weights is None:
            return cls(data, centre, columns, columns)
        weights = data.weights[..., None, :]
        return cls(data, centre, columns, {i: each * weights for i, each in columns.items()})

    def among(self, kept: Array) -> _Rows:
        """Some of the data sets of a batch."""
        data = replace(self.data, x=self.data.x[..., :0]).rows(kept)
        columns = {i: each[kept] for i, each in self.columns.items()}
        return self.with_weights(data, [value[kept] for value in self.centre], columns)

    def expand(self, model: Regression, step: Array) -> tuple[Array, Array, Array]:
        """ℓ, its gradient and minus its Hessian, after a step from the start."""
        values, first = list(self.centre), 0
        for i, columns in self.columns.items():
            part, first = step[..., first : first + columns.shape[-2]], first + columns.shape[-2]
            if kind := model.scalar_kinds[i]:
                move = part * columns[..., 0]
                values[i] = kind.move(values[i], move[..., None] if step.ndim > 1 else move, 1.0)
            else:
                values[i] = values[i] + (np.vecmat(part, columns) if step.ndim > 1 else part.dot(columns))
        terms, gradients, curvature = model.derivatives(self.data, *values)
        gradient = sum_gradient(self.weighted, gradients)
        return self.data.total(terms), gradient, sum_curvature(self.weighted, self.columns, curvature)


def _climb(model: Regression, data: Data, start: Params, units: Params) -> SearchResult:
    if data.weights is not None:
        data = replace(data, weights=data.weights / data.weights.mean(axis=-1, keepdims=True))
    batch, n = data.y.shape[:-1], data.n
    pieces = [data] if batch or n <= _BLOCK else [data.take(slice(row, row + _BLOCK)) for row in range(0, n, _BLOCK)]
    blocks = [_Rows.of(model, piece, start, units) for piece in pieces]
    whole, size = blocks[0], sum(columns.shape[-2] for columns in blocks[0].columns.values())
    curvatures = np.empty((*batch, size, size))

    def expand(step: Array, active: Array | None) -> tuple[Array, Array, Array]:
        if active is not None and len(active) < len(blocks[0].data.y):
            blocks[0] = whole.among(active)
        value, gradient, curvature = blocks[0].expand(model, step)
        for block in blocks[1:]:
            more = block.expand(model, step)
            value, gradient, curvature = value + more[0], gradient + more[1], curvature + more[2]
        curvatures[... if active is None else active] = curvature
        return value, gradient, -curvature

    active = np.arange(batch[0]) if batch else None
    found = maximise(expand, np.zeros((*batch, size)), active, tolerance=_TOLERANCE, radius=3.0)
    converged = found.status == CONVERGED
    certain = converged & (cholesky(curvatures - _CURVED * n * _identity(size))[..., -1, -1] > 0)
    return SearchResult(_moved(model, start, units, found.point), converged, certain, curvatures, units)


def climb(model: Regression, data: Data, fixed: Params, start: Params, basis: Basis) -> SearchResult:
    """Go uphill from `start` in every parameter that is not fixed."""
    start = {name: fixed[name] if name in fixed else start[name] for name in model.parameters}
    batch = data.y.shape[:-1]
    if batch:
        kinds = model.parameters.items()
        start = {name: np.broadcast_to(start[name], batch + (data.dim,) * kind.ndim) for name, kind in kinds}
    units = {}
    for name, unit in model.large_steps(data, start).items():
        if name not in fixed:
            unit = np.broadcast_to(unit, batch) if batch else unit
            units[name] = (basis.directions.T * unit).T if name in model.coefficients else unit
    if not batch and data.n >= 4 * _PILOT:
        pilot = _climb(model, data.take(np.arange(0, data.n, data.n // _PILOT)), start, units)
        # Rows that the pilot has not seen may lie so far out that its fit is absurd there.
        moves = data.x @ (pilot.params["coef"] - start["coef"])
        if pilot.certain and np.abs(moves).max() < 10 * model.large_steps(data, start)["coef"]:
            start = pilot.params
    return _climb(model, data, start, units)


def _curvature_units(model: Regression, data: Data, end: SearchResult) -> Params:
    """Units in which ℓ curves alike in every direction of the coefficients, at the point reached."""
    curvature = model.derivatives(data, *model.by_row(data, end.params))[2]
    units = {name: unit for name, unit in model.large_steps(data, end.params).items() if name in end.units}
    for i, name in enumerate(model.parameters):
        if name in units and name in model.coefficients:
            weights = np.abs(curvature[i][i]) * data.row_weights
            units[name] = whiten(data.x, np.nan_to_num(weights / data.count, posinf=0.0))[1]
    return units


def _is_lower_all_round(model: Regression, data: Data, end: SearchResult) -> bool:
    """Whether ℓ is lower one standard error away along each principal axis. On the way to a limit it is not."""
    eigenvalues, axes = np.linalg.eigh(end.curvature)
    steps = (axes / np.sqrt(eigenvalues)).T
    around = model.loglik(data, _moved(model, end.params, end.units, np.vstack([steps, -steps])))
    return bool(around.max() < model.loglik(data, end.params) - 10 * _TOLERANCE * data.count / data.n)


def _is_monotone(model: Regression, data: Data, fixed: Params, params: Params) -> bool:
    if (separation := model.separation(data, fixed)) is None:
        return False
    rows, sides, _ = separation
    # Under complete separation the coefficients reached are themselves such a direction.
    return bool((sides * (rows @ params["coef"]) > 0).all()) or is_monotone(rows, sides)


def confirm(model: Regression, data: Data, fixed: Params, end: SearchResult) -> Params | None:
    """The maximum that one search ended at or near, or None if it was on its way to infinity."""
    if end.certain:
        return end.params
    if not model.contains(end.params) or _is_monotone(model, data, fixed, end.params):
        return None
    for _ in range(_RESTARTS):
        if not (model.contains(end.params) and model.leaves_residuals(data, end.params, fixed)):
            break
        # A far regressor, or a spread far below that of the start, leaves the first basis badly scaled.
        end = _climb(model, data, end.params, _curvature_units(model, data, end))
        if end.converged:
            return end.params if _is_lower_all_round(model, data, end) else None
    return None


def best_of(model: Regression, data: Data, ends: list[SearchResult]) -> SearchResult:
    """The search that reached the highest ℓ. A tie goes to one that is certain."""
    if len(ends) == 1:
        return ends[0]
    return max(ends, key=lambda end: model.loglik(data, end.params) + (1e-7 if end.certain else 0.0))


def maximum(model: Regression, data: Data, fixed: Params) -> Params:
    """The maximum from the model's own start, for one data set or a batch. It is NaN where there is none."""
    basis = Basis(data)
    end = climb(model, data, fixed, model.start(data, fixed, basis), basis)
    if data.y.ndim == 1:
        return checked(model, data, fixed, confirm(model, data, fixed, end))
    params = {name: np.array(value) for name, value in end.params.items()}
    if not every(certain := end.certain & model.leaves_residuals(data, params, fixed)):
        for row in np.flatnonzero(~certain):
            for name, value in maximum(model, data.rows(row).effective(), fixed).items():
                params[name][row] = value
    return params


def checked(model: Regression, data: Data, fixed: Params, params: Params | None) -> Params:
    """The parameters, or NaN if there are none or only rounding keeps them finite."""
    if params is not None and model.leaves_residuals(data, params, fixed):
        return params
    return model.no_estimate(data)
