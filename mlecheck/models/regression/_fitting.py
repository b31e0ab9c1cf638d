"""A regression's maximum by Newton's method, in an orthonormal basis of the design, and the proof that it is one."""

from typing import Any, NamedTuple

import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.regression._monotone import is_monotone
from mlecheck.models.regression._rowwise import sum_curvature, sum_gradient
from mlecheck.numerics.branch import every
from mlecheck.numerics.triangular import cholesky
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten
from mlecheck.optimise.vector import maximise
lazy from mlecheck.models.regression._regression import Regression

_PILOT = 2000  # Rows whose fit starts that of a much larger sample.
_TOLERANCE = 1e-10  # A rise in ℓ that counts as none, where the mean weight is 1.
# Each row's mean curvature in the flattest direction. On the way to infinity it is far below this.
_CURVED = 1e-5
_RESTARTS = 3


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


class End(NamedTuple):
    """Where a climb ended. It is `certain` if ℓ curves down so clearly that nothing more need be tested."""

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


class _Problem:
    """ℓ as a function of a step from `start`, for one data set or a batch."""

    def __init__(self, model: Regression, data: Data, start: Params, units: Params) -> None:
        self.model, self.data, self.start, self.units = model, data, start, units
        self.centre = model.by_row(data, start)
        self.columns = self.weighted = model.columns(data, units)
        self.weights = None
        if data.weights is not None:
            self.weights = data.weights / data.weights.mean(axis=-1, keepdims=True)
            self.weighted = {i: columns * self.weights[..., None, :] for i, columns in self.columns.items()}

    def among(self, kept: Array) -> _Problem:
        """Some of the data sets of a batch."""
        start, units = ({name: value[kept] for name, value in each.items()} for each in (self.start, self.units))
        return _Problem(self.model, self.data.rows(kept), start, units)

    def expand(self, step: Array) -> tuple[Array, Array, Array]:
        """ℓ, its gradient and minus its Hessian."""
        model, values, first = self.model, list(self.centre), 0
        for name, (i, columns) in zip(self.units, self.columns.items(), strict=True):
            last = first + columns.shape[-2]
            if name in model.coefficients:
                values[i] = values[i] + np.vecmat(step[..., first:last], columns)
            else:
                value = _moved(model, self.start, {name: self.units[name]}, step[..., first:])[name]
                values[i] = value[..., None] if step.ndim > 1 else value
            first = last
        terms, slopes, curvature = model.derivatives(self.data, *values)
        total = terms.sum(axis=-1) if self.weights is None else np.vecdot(terms, self.weights)
        return total, sum_gradient(self.weighted, slopes), sum_curvature(self.weighted, self.columns, curvature)


def _climb(model: Regression, data: Data, start: Params, units: Params) -> End:
    problem = whole = _Problem(model, data, start, units)
    batch, size = data.y.shape[:-1], sum(columns.shape[-2] for columns in whole.columns.values())
    curvatures = np.empty((*batch, size, size))

    def expand(step: Array, active: Array | None) -> tuple[Array, Array, Array]:
        nonlocal problem
        if active is not None and len(active) < len(problem.data.y):
            problem = whole.among(active)
        value, gradient, curvature = problem.expand(step)
        curvatures[... if active is None else active] = curvature
        return value, gradient, -curvature

    active = np.arange(batch[0]) if batch else None
    found = maximise(expand, np.zeros((*batch, size)), active, tolerance=_TOLERANCE, radius=3.0)
    converged = found.converged
    certain = converged & (cholesky(curvatures - _CURVED * data.n * np.eye(size))[..., -1, -1] > 0)
    return End(_moved(model, start, units, found.point), converged, certain, curvatures, units)


def climb(model: Regression, data: Data, fixed: Params, start: Params, basis: Basis) -> End:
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
        # Rows that the pilot has not seen may lie so far out that it is wild there.
        moves = data.x @ (pilot.params["coef"] - start["coef"])
        if pilot.certain and np.abs(moves).max() < 10 * model.large_steps(data, start)["coef"]:
            start = pilot.params
    return _climb(model, data, start, units)


def _curvature_units(model: Regression, data: Data, end: End) -> Params:
    """Units in which ℓ curves alike in every direction of the coefficients, at the point reached."""
    curvature = model.derivatives(data, *model.by_row(data, end.params))[2]
    units = {name: unit for name, unit in model.large_steps(data, end.params).items() if name in end.units}
    for i, name in enumerate(model.parameters):
        if name in units and name in model.coefficients:
            weights = np.abs(curvature[i][i]) * (np.ones(data.n) if data.weights is None else data.weights)
            units[name] = whiten(data.x, np.nan_to_num(weights / data.count, posinf=0.0))[1]
    return units


def _falls_all_round(model: Regression, data: Data, end: End) -> bool:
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


def confirm(model: Regression, data: Data, fixed: Params, end: End) -> Params | None:
    """The maximum that one climb ended at or near, or None if it was on its way to infinity."""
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
            return end.params if _falls_all_round(model, data, end) else None
    return None


def highest(model: Regression, data: Data, ends: list[End]) -> End:
    return ends[0] if len(ends) == 1 else max(ends, key=lambda end: model.loglik(data, end.params) + 1e-7 * end.certain)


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
    return {name: np.full((data.dim,) * kind.ndim, np.nan)[()] for name, kind in model.parameters.items()}
