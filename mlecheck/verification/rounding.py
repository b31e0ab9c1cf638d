"""Values that were typed as text, and how much of a gap their rounding excuses."""

from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
lazy from scipy import optimize

from mlecheck.checks.trial import Trial
from mlecheck.core.coordinates import Coordinates
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.gap import ONE_STANDARD_ERROR
from mlecheck.subjects.answer import Reader

_FEWEST_DIGITS, _MOST_DIGITS = 3, 17


def _read_number(item: Any) -> tuple[float, float]:
    if not isinstance(item, str):
        return float(item), 0.0
    number = Decimal(item.strip().replace("−", "-"))
    if not number.is_finite():
        return float(number), 0.0
    leading_place = number.adjusted() if number else 0
    last_place = min(int(number.as_tuple().exponent), leading_place + 1 - _FEWEST_DIGITS)
    return float(number), 10.0**last_place / 2


def read_typed(name: str, value: Any) -> tuple[Array, Array]:
    """A value as floats, and how far rounding may have moved each: nothing, unless it is text."""
    try:
        floats, slack = np.vectorize(_read_number, otypes=[float, float])(np.asarray(value, dtype=object))
    except InvalidOperation, TypeError, ValueError, OverflowError:
        raise UsageError(f"{name} must be a number or an array of numbers, not {value!r}") from None
    return floats, slack


def _loglik(trial: Trial, given: Params) -> float:
    """ℓ at values that have the answer's own names, and -∞ outside the parameter space."""
    params = Reader(trial.model).read(given).params | trial.case.fixed
    return float(trial.model.loglik(trial.data, params)) if trial.model.contains(params) else -np.inf


def _maximum_as_given(trial: Trial) -> Params:
    """The maximum under the answer's own names."""
    assert trial.answer
    best = trial.answer.as_returned(trial.model.ordered(trial.best.params if trial.valid else trial.case.best))
    return {name: np.asarray(best[name]) for name in trial.answer.given}


def unrounded(trial: Trial, slack: Params) -> Trial | None:
    """The trial at a point that rounds to the values typed and is the maximum, if there is such a point."""
    assert trial.answer
    given, best = trial.answer.given, _maximum_as_given(trial)
    top = trial.best.loglik if trial.valid else trial.case.loglik
    cuts = np.cumsum([value.size for value in given.values()])[:-1]

    def moved(shares: Array) -> Params:
        """Each value moved by a share, from -1 to 1, of its slack. A symmetric matrix stays symmetric."""
        point = {}
        for (name, value), part in zip(given.items(), np.split(shares, cuts), strict=True):
            change = slack[name] * part.reshape(value.shape)
            symmetric = value.ndim > 1 and np.array_equal(value, value.mT)
            point[name] = value + ((change + change.mT) / 2 if symmetric else change)
        return point

    def gap(shares: Array) -> float:
        return min(top - _loglik(trial, moved(shares)), 1e300)

    target = best if all(best[name].size == value.size for name, value in given.items()) else given
    towards = np.concatenate([(target[name].ravel() - given[name].ravel()) / slack[name].ravel() for name in given])
    shares = np.clip(np.nan_to_num(towards), -1, 1)
    if gap(shares) > trial.notable:
        shares = min(shares, optimize.minimize(gap, shares, method="Powell", bounds=[(-1, 1)] * len(shares)).x, key=gap)
    if gap(shares) > trial.tolerance:
        return None
    point = Reader(trial.model).read(moved(shares))
    return replace(trial, answer=replace(trial.answer, params=point.params, given=point.given))


def _cost(trial: Trial, peak: Params, point: Params) -> float:
    """How far a rounded point is below the peak.

    Rounding can leave shares that do not sum to 1, or an end point just inside the data. Neither has a likelihood,
    so the shares are rescaled, and the end point is put as far from the peak on its other side.
    """
    model, data = trial.model, trial.data
    if not model.contains(point):
        coordinates = Coordinates(model, data, peak, trial.case.fixed)
        point = coordinates.at(coordinates.step_to(point))
    for name in model.end_points:
        if model.loglik(data, peak | {name: point[name]}) == -np.inf:
            point = point | {name: 2 * peak[name] - point[name]}
    return float(model.loglik(data, peak) - model.loglik(data, point)) if model.contains(point) else np.inf


def is_excused(trial: Trial, exact: Trial) -> bool:
    """Whether the values as typed are within one standard error of the maximum that they were rounded from."""
    gap = trial.gap if np.isfinite(trial.gap) else _cost(trial, exact.point, trial.point)
    return gap <= ONE_STANDARD_ERROR


def digits_needed(trial: Trial, exact: Trial) -> int:
    """The fewest significant digits from which on the rounded maximum is excused."""
    best = _maximum_as_given(exact)
    for digits in range(_MOST_DIGITS - 1, _FEWEST_DIGITS - 1, -1):
        shorten = np.vectorize(lambda value, digits=digits: float(f"{value:.{digits}g}"))
        typed = Reader(trial.model).read({name: shorten(value) for name, value in best.items()})
        if not _cost(trial, exact.best.params, typed.params | trial.case.fixed) <= ONE_STANDARD_ERROR:
            return digits + 1
    return _FEWEST_DIGITS
