"""Making a failing data set small and its numbers short."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.core.data import Data
from mlecheck.numerics.types import Array, Params

_DIGITS = (1, 2, 3, 4, 6)


def _without_keywords(case: Case) -> Iterator[Case | None]:
    for name in case.keywords:
        if name not in ("upper", "fixed"):
            without: dict[str, Any] = {name: None}
            yield case.vary(replace(case.sample, **without), hint=None if name == "z" else case.best)
    for name in case.fixed:
        yield case.vary(case.sample, fixed={key: value for key, value in case.fixed.items() if key != name})


def _fewer_columns(case: Case) -> Iterator[Case | None]:
    if case.fixed:
        return
    for variable in case.model.variables:
        for narrower in variable.fewer_columns(case.sample):
            yield case.vary(narrower, hint=None)


def _fewer_rows(case: Case, truth: Params) -> Iterator[Case | None]:
    rng = np.random.default_rng(case.sample.size)

    def simulate(size: int) -> Data:
        return case.model.simulate(rng, size, truth)

    return map(case.vary, case.model.structure.smaller(case.sample, simulate))


def _rounded(values: Array, scale: float, digits: int) -> Array:
    """Values rounded to so many digits of `scale`, as the floats nearest to those decimals."""
    if not 0 < scale < np.inf:
        return values
    places = digits - 1 - int(np.floor(np.log10(scale)))
    return np.vectorize(lambda value: round(float(value), places) + 0.0)(values)


def _significant(values: Array, digits: int) -> Array:
    return np.vectorize(lambda value: float(f"{value:.{digits}g}"))(values)[()]


def _shorter_numbers(case: Case) -> Iterator[Case | None]:
    sample, model = case.sample, case.model
    if not model.variables:
        return
    if not sample.ndim and not sample.two_sided:
        ranks = np.unique(sample.x, return_inverse=True)[1].astype(float)
        if not np.isin(sample.x, np.arange(sample.n + 1)).all():
            yield from (case.vary(replace(sample, x=ranks + start)) for start in (0, 1))
    plain = model.structure.independent and not sample.ndim and sample.complete and sample.weights is None
    if plain and (np.diff(sample.x) < 0).any():
        yield case.vary(sample.take(np.argsort(sample.x)))
    spread = float(np.std(sample.x[np.isfinite(sample.x)]))
    for name, column in sample.columns().items():
        for digits in _DIGITS if name not in ("censored", "groups") else ():
            candidates = [_significant(column, digits)]
            if name == "x":
                candidates.insert(0, _rounded(column, spread, digits))
            for short in candidates:
                if name == "x" and case.dtype == "float32":
                    short = short.astype("float32").astype(float)
                if name == model.response.column:
                    short = model.support.tidy(short)
                if len(repr(short.tolist())) < len(repr(column.tolist())):
                    changed: dict[str, Any] = {name: short}
                    yield case.vary(replace(sample, **changed))
    for name, value in case.fixed.items():
        short = _significant(value, 2)
        if not np.array_equal(short, value) and case.model.parameters[name].contains(short):
            yield case.vary(sample, fixed=case.fixed | {name: short})


def shrink(case: Case, fails: Callable[[Case], bool], calls: int, rows_only: bool = False) -> None:
    """Offer `fails` ever simpler cases, at most `calls` of them. If `rows_only`, only rows are dropped."""
    # An estimate can lie where a simulator was never meant to go, so fresh data comes from the truth if it is known.
    fewer_rows = partial(_fewer_rows, truth=case.truth or case.best)
    moves: list[Callable[[Case], Iterator[Case | None]]] = (
        [fewer_rows] if rows_only else [_without_keywords, _fewer_columns, fewer_rows, _shorter_numbers]
    )
    for _ in range(2):  # Shorter numbers can let more rows go.
        before = case
        for move in moves:
            # A share is kept back, so that long data still gets its numbers shortened.
            spare = 12 if move is fewer_rows and not rows_only else 0
            candidates = move(case)
            while calls > spare and (candidate := next(candidates, False)) is not False:
                calls -= 1
                if isinstance(candidate, Case) and fails(candidate):
                    case, candidates = candidate, move(candidate)
        if case is before:
            return
