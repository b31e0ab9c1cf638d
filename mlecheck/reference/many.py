"""`mlecheck.fit_many`."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mlecheck.errors import NoMaximum
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.registry import get_family
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.fitting import Fit
from mlecheck.reference.inputs import read_fixed, read_sample
from mlecheck.reference.kept import Kept
from mlecheck.reference.maximum import maximise, no_maximum


def _stacked(family: Family, data: Sample, fixed: Params, rows: list[Params | None]) -> Params:
    """Each parameter with a first axis for the data sets, and NaN for those that have none."""
    stacked = {}
    for name, shape in family.shapes(data).items():
        values = [row[name] for row in rows if row is not None]
        like = values[0] if values else fixed.get(name)
        blank = np.full(np.shape(like) if like is not None else (1,) if shape is None else shape, np.nan)
        stacked[name] = np.array([blank if row is None else row[name] for row in rows])
    return stacked


class Fits(Kept):
    """Estimates for a batch. `found` is false for a data set with no maximum, and its numbers are NaN.

    `fits[i]` is one data set's `Fit`.
    """

    def __init__(self, family: Family, data: Sample, fixed: Params, params: Params, found: Array) -> None:
        super().__init__(data)
        self.family, self.fixed, self.params, self.found = family, fixed, params, found

    def __len__(self) -> int:
        return len(self.found)

    def __getitem__(self, row: int) -> Fit:
        if not self.found[operator.index(row)]:
            raise no_maximum(self.family, self.data.rows(row), self.fixed, f"row {row}")
        point = {name: values[row] for name, values in self.params.items()}
        return Fit(self.family, self.data.rows(row).effective(), self.fixed, point)

    @cached_property
    @np.errstate(all="ignore")
    def loglik(self) -> Array:
        values, rows = np.full(len(self), np.nan), np.flatnonzero(self.found)
        if rows.size:
            params = {name: column[rows] for name, column in self.params.items()}
            values[rows] = loglik(self.family, self.data.rows(rows), params)
        return values

    @cached_property
    def stderr(self) -> Params:
        """As `Fit.stderr`, one data set at a time."""
        rows = [self[row].stderr if found else None for row, found in enumerate(self.found)]
        return _stacked(self.family, self.data, self.fixed, rows)

    def __repr__(self) -> str:
        return f"Fits({self.family.name!r}, {self.found.sum()} of {len(self)} found)"


def _without_weightless(data: Sample) -> Sample:
    """Rows must keep their length, so an observation of weight 0 becomes a copy of one that counts."""
    if data.weights is None or data.weights.all():
        return data
    places = np.where(data.weights > 0, np.arange(data.n), data.weights.argmax(axis=-1)[:, None])
    rows = np.arange(len(places))[:, None]
    columns = {name: column[rows, places] for name, column in data.columns().items() if name != "weights"}
    return replace(data, **columns)


def _one_by_one(family: Family, data: Sample, fixed: Params) -> Params:
    rows: list[Params | None] = [None] * len(data.x)
    for row in range(len(rows)):
        with suppress(NoMaximum):
            rows[row] = maximise(family, data.rows(row).effective(), fixed)
    return _stacked(family, data, fixed, rows)


@np.errstate(all="ignore")
def fit_many(
    family: str | Family,
    xs: Any,
    y: Any = None,
    *,
    weights: Any = None,
    censored: Any = None,
    fixed: Mapping[str, Any] | None = None,
    upper: Any = None,
    window: tuple[float | None, float | None] | None = None,
) -> Fits:
    """`fit` on each of B data sets of N observations, all at once. `xs` has shape (B, N) or (B, N, d).

    `y`, `weights`, `censored` and `upper` have shape (B, N), or (N,) if every data set shares them. Data
    sets of different lengths can be padded with any valid value at weight 0.
    """
    family = get_family(family)
    data = _without_weightless(read_sample(family, xs, y, weights, censored, upper, window, batch=True))
    held = read_fixed(family, data, fixed)
    vectorised = len(held) < len(family.parameters) and not data.two_sided
    params = family.estimate(data, held) if vectorised else None
    if params is None:
        params = _one_by_one(family, data, held)
    elif not held:
        params = family.ordered(params)
    for name, value in held.items():
        # An estimator marks data that a fixed value makes impossible by a NaN in its place.
        params[name] = np.broadcast_to(params[name], (len(data.x), *value.shape)).copy()
    found = family.contains(params)
    if not found.all():
        params = {name: np.where(found, values.T, np.nan).T for name, values in params.items()}
    return Fits(family, data, held, params, found)
