"""Causes that lie in the type of the data, or in the precision of the arithmetic."""

from dataclasses import replace

import numpy as np

from mlecheck.checks.diagnosis import Rerun, experiment, free, is_right
from mlecheck.checks.narrow_types import uint8_trouble
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Array

_OVERFLOW, _UNCONVERTED = "integer overflow", "the data is used in its own type, unconverted"
_UINT8_TROUBLES = {
    "overflow": _OVERFLOW,
    "half precision": "NumPy computes functions of uint8, such as np.log, in half precision",
    "unsigned": "negating or subtracting unsigned integers wraps round",
    None: _UNCONVERTED,
}
_SMALL = 1e6  # Squares of values up to this, and their sums, fit an int64.
_ROUNDING_STEPS = 8  # How many float32 steps a sum in single precision is taken to lose.


def _overflows(trial: Trial, rerun: Rerun) -> bool:
    """Whether the answer is right once the integers have room: in a wider type, or else at smaller values."""
    case = trial.case
    if np.sum(case.sample.x**2) <= np.iinfo("int64").max:
        return case.dtype != "int64" and is_right(rerun(replace(case, dtype="int64")))
    smaller = np.ceil(case.sample.x * (_SMALL / np.abs(case.sample.x).max()))
    return is_right(rerun(case.vary(replace(case.sample, x=smaller), dtype="int64", hint=None)))


@experiment("type", 35)
def narrow_type(trial: Trial, rerun: Rerun) -> str | None:
    """The same values as float64 get a right answer."""
    case = trial.case
    if not case.retyped or not is_right(rerun(case.vary(case.sample, dtype="float64"))):
        return None
    if is_right(rerun(case)):  # Then it was chance, and not the type.
        return None
    if case.dtype == "float32":
        what = "the arithmetic stays in single precision"
    elif case.dtype == "uint8":
        what = _UINT8_TROUBLES[uint8_trouble(trial, is_right, rerun)]
    else:
        what = _OVERFLOW if case.dtype != "bool" and _overflows(trial, rerun) else _UNCONVERTED
    return f"{what}. The same values as float64 get a right answer."


def _numbers(trial: Trial) -> Array:
    assert trial.answer
    return np.concatenate([np.ravel(value) for value in trial.answer.given.values()])


def _all_fit(numbers: Array, dtype: str) -> bool:
    return bool((numbers.astype(dtype) == numbers).all())


def _cost_of_single_precision(trial: Trial) -> float:
    """The gap that a few float32 rounding steps in each parameter of the maximum would leave."""
    best, change = trial.best.params, _ROUNDING_STEPS * 2.0**-23
    lowest = [
        min(trial.model.loglik(trial.data, best | {name: best[name] * factor}) for factor in (1 - change, 1 + change))
        for name in free(trial)
    ]
    return float(sum(trial.best.loglik - loglik for loglik in lowest))


@experiment("single precision", 75)
def single_precision(trial: Trial, rerun: Rerun) -> str | None:
    """Every number in the answer is a float32, and the gap is no more than so few digits would leave."""
    if not trial.valid or trial.case.retyped or not trial.model.variables:
        return None
    if not _all_fit(_numbers(trial), "float32") or not trial.gap <= _cost_of_single_precision(trial):
        return None
    # A short number is a float32 by chance, so look again on data whose maximum has many digits.
    variable = trial.model.variables[0]
    shift = -np.mean(variable.values(trial.data)) / np.pi if variable.shifts else 0.0
    typical = rerun(trial.case.transformed(variable, shift, 1 / np.pi))
    if typical is None or not typical.right:
        return None
    single = _all_fit(_numbers(typical), "float32") and not _all_fit(_numbers(typical), "float16")
    return "it computes in single precision." if single else None
