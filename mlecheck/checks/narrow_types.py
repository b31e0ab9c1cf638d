"""Telling apart the ways in which narrow integers spoil a fit, by giving the subject the same values in wider types."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.trial import Trial

# float16 has 13 fewer bits than float32. The rest is room for one rounding error being smaller than is usual.
_HALF_OVER_SINGLE = 2.0**13 * 100


def _in_type(trial: Trial, dtype: str, rerun: Callable[[Case], Trial | None]) -> Trial | None:
    """The subject's answer on the same values in another type."""
    again = rerun(replace(trial.case, dtype=dtype))
    return None if again is None or again.reply.lost else again


def _distance(one: Trial, other: Trial) -> float:
    """The largest relative difference between two answers."""
    return max(
        float(np.abs(one.point[name] - value).max() / (np.abs(value).max() or 1.0))
        for name, value in other.point.items()
    )


def _is_half_precision(narrow: Trial, wide: Trial, rerun: Callable[[Case], Trial | None]) -> bool:
    """NumPy takes the logarithm or the root of uint8 in float16, of uint16 in float32 and of uint32 in float64.

    So where that is the trouble, uint16 and uint32 give answers that differ in about the eighth digit.
    """
    if not narrow.valid or any("overflow" in warning for warning in narrow.reply.warnings):
        return False
    middle = _in_type(narrow, "uint16", rerun)
    if middle is None or not (middle.right and wide.valid):
        return False
    return 0 < _distance(narrow, wide) < min(_HALF_OVER_SINGLE * _distance(middle, wide), 1.0)


def uint8_trouble(
    trial: Trial, passes: Callable[[Trial], bool], rerun: Callable[[Case], Trial | None]
) -> Literal["overflow", "half precision", "unsigned"] | None:
    """Why the subject fails on uint8, if the type is the reason. `passes` judges its answer in another type."""
    wide = _in_type(trial, "uint32", rerun)
    if wide is None:
        return None
    if passes(wide):
        return "half precision" if _is_half_precision(trial, wide, rerun) else "overflow"
    signed = _in_type(trial, "int32", rerun)
    return "unsigned" if signed and passes(signed) else None


def overflows_as_right_code(
    trial: Trial, passes: Callable[[Trial], bool], rerun: Callable[[Case], Trial | None]
) -> bool:
    """Whether the only trouble is overflow of uint8, or overflow of int32 in Python's own `sum`."""
    if trial.case.dtype == "uint8":
        return uint8_trouble(trial, passes, rerun) == "overflow"
    overflows = [warning for warning in trial.reply.warnings if "overflow" in warning]
    if trial.case.dtype != "int32" or not overflows or not all("scalar add" in warning for warning in overflows):
        return False
    wide = _in_type(trial, "int64", rerun)
    return wide is not None and passes(wide)
