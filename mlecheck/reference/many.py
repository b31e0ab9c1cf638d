"""`mlecheck.fit_many`."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.keywords import DataKeywords
from mlecheck.core.model import Model
from mlecheck.models.registry import get_model
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.fitting import Fit
from mlecheck.reference.kept import Kept
from mlecheck.reference.maximum import find_maximum, no_maximum
from mlecheck.reference.problem import pose


def _stacked(model: Model, data: Data, fixed: Params, rows: list[Params | None]) -> Params:
    """Each parameter with a first axis for the data sets, and NaN for those that have none."""
    stacked = {}
    for name, shape in model.shapes(data).items():
        values = [row[name] for row in rows if row is not None]
        like = values[0] if values else fixed.get(name)
        blank = np.full(np.shape(like) if like is not None else (1,) if shape is None else shape, np.nan)
        stacked[name] = np.array([blank if row is None else row[name] for row in rows])
    return stacked


class Fits(Kept):
    """Estimates for a batch. `found` is false for a data set with no maximum, and its numbers are NaN.

    `fits[i]` is one data set's `Fit`.
    """

    def __init__(self, model: Model, data: Data, fixed: Params, params: Params, found: Array) -> None:
        super().__init__(data)
        self.model, self.fixed, self.params, self.found = model, fixed, params, found

    def __len__(self) -> int:
        return len(self.found)

    def __getitem__(self, row: int) -> Fit:
        if not self.found[operator.index(row)]:
            raise no_maximum(self.model, self.data.rows(row), self.fixed, f"row {row}")
        point = {name: values[row] for name, values in self.params.items()}
        return Fit(self.model, self.model.effective(self.data.rows(row)), self.fixed, point)

    @cached_property
    @np.errstate(all="ignore")
    def loglik(self) -> Array:
        values, rows = np.full(len(self), np.nan), np.flatnonzero(self.found)
        if rows.size:
            params = {name: column[rows] for name, column in self.params.items()}
            values[rows] = self.model.loglik(self.data.rows(rows), params)
        return values

    @cached_property
    def stderr(self) -> Params:
        """As `Fit.stderr`, one data set at a time."""
        rows = [self[row].stderr if found else None for row, found in enumerate(self.found)]
        return _stacked(self.model, self.data, self.fixed, rows)

    def __repr__(self) -> str:
        return f"Fits({self.model.name!r}, {self.found.sum()} of {len(self)} found)"


def _without_weightless(data: Data) -> Data:
    """Rows must keep their length, so an observation of weight 0 becomes a copy of one that counts."""
    if data.weights is None or data.weights.all():
        return data
    places = np.where(data.weights > 0, np.arange(data.n), data.weights.argmax(axis=-1)[:, None])
    rows = np.arange(len(places))[:, None]
    columns = {name: column[rows, places] for name, column in data.columns().items() if name != "weights"}
    return replace(data, **columns)


def _one_by_one(model: Model, data: Data, fixed: Params) -> Params:
    rows = [find_maximum(model, model.effective(data.rows(row)), fixed) for row in range(len(data.x))]
    return _stacked(model, data, fixed, rows)


@np.errstate(all="ignore")
def fit_many(
    family: str | Model,
    xs: Any,
    y: Any = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    penalty: Callable[..., Any] | None = None,
    **keywords: Unpack[DataKeywords],
) -> Fits:
    """`fit` on each of B data sets of N observations, all at once. `xs` has shape (B, N) or (B, N, d).

    `y`, `weights`, `censored` and `upper` have shape (B, N), or (N,) if every data set shares them. Data
    sets of different lengths can be padded with any valid value at weight 0.
    """
    model = get_model(family)
    data = _without_weightless(model.read({"x": xs, "y": y, **keywords}, batch=True))
    model, held = pose(model, data, fixed, penalty)
    params = model.estimate_many(data, held) if len(held) < len(model.parameters) else None
    if params is None:
        params = _one_by_one(model, data, held)
    elif not held:
        params = model.ordered(params)
    for name, value in held.items():
        # An estimator marks data that a fixed value makes impossible by a NaN in its place.
        params[name] = np.broadcast_to(params[name], (len(data.x), *value.shape)).copy()
    found = np.asarray(model.contains(params))
    if not found.all():
        params = {name: np.where(found, values.T, np.nan).T for name, values in params.items()}
    return Fits(model, data, held, params, found)
