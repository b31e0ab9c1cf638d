"""Near twins of a case. Called just after it, they find a cache whose key leaves something out."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import ROOM, Case
from mlecheck.core.batches import same_shapes
from mlecheck.core.variables import Variable
from mlecheck.numerics.types import Array
from mlecheck.reference.gap import tolerance

_FEWEST = 10  # Rows. With fewer, little lies between the ends.
_TRIES = 2
_FULL_TURN = 5  # A kind that gives no twin is tried again, until so many tries have made up one turn.
_MOST_LOST = 2  # Nats for each row. A fixed value that costs more is one that nobody would choose.

type Maker = Callable[[], Case | None]


def _with(case: Case, **columns: object) -> Case | None:
    return case.vary(replace(case.sample, **columns))  # type: ignore[arg-type]


def _other_fixed(case: Case, rng: Generator) -> Case | None:
    units, fixed = case.model.units(case.data, case.best), {}
    for name, value in case.fixed.items():
        kind = case.model.parameters[name]
        size = kind.n_coordinates(value)
        fixed[name] = kind.move(value, 0.3 * rng.standard_normal(size) / np.sqrt(size), units.get(name, 1.0))
    return case.vary(case.sample, fixed=fixed)


def _same_value_fixed_elsewhere(case: Case, rng: Generator) -> Case | None:
    """Another parameter is fixed at the same value, if the data would hardly object to that."""
    kinds, (value, *_) = case.model.parameters, case.fixed.values()
    free = [name for name in kinds if name not in case.fixed and np.shape(case.best[name]) == np.shape(value)]
    if len(case.fixed) > 1 or not free:
        return None
    name = free[rng.integers(len(free))]
    twin = case.vary(case.sample, fixed={name: value}) if kinds[name].interior(value) else None
    return twin if twin and twin.loglik > case.loglik - _MOST_LOST * case.data.count else None


def _other_keywords(case: Case, rng: Generator) -> Iterator[Maker]:
    """The same values with other flags, weights, limits or fixed values. Some keep their total, and some do not."""
    sample = case.sample
    for name in ("weights", "censored", "offset"):
        if (column := getattr(sample, name)) is not None:
            yield partial(_with, case, **{name: rng.permutation(column)})
            yield partial(_with, case, **{name: column * (rng.random(sample.n) < 0.5)})
    if sample.entry is not None:
        yield partial(_with, case, entry=sample.entry * (rng.random(sample.n) < 0.5))
        yield partial(_with, case, entry=sample.entry / 2)
    if sample.offset is not None:
        yield partial(_with, case, offset=sample.offset + np.log(2))
    if sample.window:
        yield partial(_with, case, window=None)
    if sample.upper is not None:
        wider = np.minimum(2 * sample.upper - sample.response, case.model.support.high)
        yield partial(_with, case, upper=np.where(np.isfinite(sample.response), wider, sample.upper))
    if case.fixed:
        yield partial(_other_fixed, case, rng)
        yield partial(_same_value_fixed_elsewhere, case, rng)
        yield partial(case.vary, sample, fixed={})


def _keep_sum(values: Array, rows: Array, whole: bool, rng: Generator) -> None:
    """Each of a pair of rows gives the other a part of their difference."""
    one, other = rng.permutation(rows)[: len(rows) // 2 * 2].reshape(2, -1)
    part = 0.3 * (values[one] - values[other])
    part = np.rint(part) if whole else part
    values[one] -= part
    values[other] += part


def _keep_two_moments(values: Array, rows: Array, whole: bool, rng: Generator) -> None:
    """Threes of rows are reflected in their own mean, where that leaves them in range, and whole if they must be."""
    threes = rng.permutation(rows)[: len(rows) // 3 * 3].reshape(-1, 3)
    reflected = 2 * values[threes].sum(axis=1, keepdims=True) / 3 - values[threes]
    allowed = (values.min(axis=0) <= reflected) & (reflected <= values.max(axis=0)) & ~(whole & (reflected % 1 != 0))
    kept = allowed.all(axis=tuple(range(1, allowed.ndim)))
    values[threes[kept]] = reflected[kept]


def _keep_median(values: Array, rows: Array, whole: bool, rng: Generator) -> None:
    """The rows on each side of the median are drawn again from among themselves."""
    first = values.reshape(len(values), -1)[:, 0]
    low, high = np.quantile(first, 0.5, method="lower"), np.quantile(first, 0.5, method="higher")
    for half in (rows[first[rows] < low], rows[first[rows] > high]):
        values[half] = values[rng.choice(half, len(half))]


def _other_middle(case: Case, variable: Variable, change: Callable[..., None], rng: Generator) -> Case | None:
    """The same length, first and last rows, least and greatest value, and whatever else `change` keeps."""
    values = variable.values(case.sample).copy()
    margin, first = max(1, len(values) // 4), values.reshape(len(values), -1)[:, 0]
    middle = np.setdiff1d(np.arange(margin, len(values) - margin), [first.argmin(), first.argmax()])
    change(values, middle, variable.support.discrete, rng)
    return case.vary(variable.with_values(case.sample, values))


def _rearranged(case: Case, variable: Variable, rng: Generator) -> Iterator[Maker]:
    """The same numbers in other places: one column shuffled, as in a permutation test, or the columns reversed."""
    values = variable.values(case.sample)
    if values.ndim == 2 and values.shape[1]:
        shuffled = np.c_[values[:, :-1], rng.permutation(values[:, -1])]
        for other in (shuffled, values[:, ::-1]):
            yield partial(case.vary, variable.with_values(case.sample, np.ascontiguousarray(other)))


def _revised(case: Case, rng: Generator) -> Case | None:
    """The same first half, and then more rows than before, of which none is in its old place."""
    n = case.sample.n
    return case.vary(case.sample.take(np.append(np.arange(n // 2), rng.integers(n, size=n // 2 + max(n // 5, 2)))))


def _has_another_maximum(twin: Case, case: Case) -> bool:
    """Whether the case's answer would be wrong for its twin, as it is not where only a sufficient total matters."""
    if not same_shapes(twin.best, case.best):
        return True
    return bool(twin.loglik - twin.model.loglik(twin.data, case.best) > tolerance(twin.data)) or bool(twin.fixed)


def near_twin(case: Case, rng: Generator, turns: Counter[int] | None = None) -> Case | None:
    """A case that shares much with this one, but has another maximum.

    `turns` counts the twins of each kind that a task has had so far. The kind with the fewest comes next.
    """
    turns = Counter() if turns is None else turns
    case = replace(case, room=ROOM)  # The model may fit the twin badly, and large residuals magnify rounding.
    model, sample = case.model, case.sample
    makers = list(_other_keywords(case, rng))
    if not makers and sample.n >= _FEWEST:
        changes = (_keep_sum, _keep_two_moments, _keep_median)
        makers = [partial(_other_middle, case, one, change, rng) for one in model.variables for change in changes]
        makers += [maker for one in model.variables for maker in _rearranged(case, one, rng)]
        if model.variables:
            makers.append(partial(_revised, case, rng))
        if sample.groups is not None:
            makers.append(partial(_with, case, groups=rng.permutation(sample.groups)))
    if not makers and not model.variables and case.truth:
        return case.resimulated(rng, sample.size)
    for index in sorted(rng.permutation(len(makers)).tolist(), key=turns.__getitem__)[:_TRIES]:
        twin = makers[index]()
        if twin and _has_another_maximum(twin, case):
            turns[index] += _FULL_TURN
            return twin
        turns[index] += 1
    return None
