"""What a fit reports beside its parameters. `verify` holds it to the same checks as `check` does."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mlecheck.checks.exact.criteria import aic, bic
from mlecheck.checks.exact.loglik import loglik
from mlecheck.checks.exact.stderr import stderr
from mlecheck.checks.trial import Trial
from mlecheck.verification.rounding import read_typed

_CHECKS = {"loglik": loglik, "aic": aic, "bic": bic, "stderr": stderr, "vcov": stderr}


def _errors(name: str, value: Any) -> Any:
    """Standard errors or a covariance as numbers, with their labels and any None kept."""
    if value is None:
        return None
    if hasattr(value, "keys") and all(isinstance(key, str) for key in value.keys()):  # noqa: SIM118
        return {key: _errors(name, value[key]) for key in value.keys()}  # noqa: SIM118
    if isinstance(value, list | tuple):
        return [_errors(name, item) for item in value]
    return read_typed(name, value)[0]


def read_reported(values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, float]]:
    """The reported values, and how far rounding may have moved those that are one number."""
    reported = {name: _errors(name, values.get(name)) for name in ("stderr", "vcov")}
    slack = {}
    for name in ("loglik", "aic", "bic"):
        if values.get(name) is not None:
            reported[name], half = read_typed(name, values[name])
            slack[name] = float(np.max(half, initial=0.0))
    return reported, slack


def judge_reported(readings: Sequence[Trial]) -> tuple[bool, list[str]]:
    """Whether the reported values are right at any of these readings of one answer.

    If so, the words say what became of each value. If not, they give the first fault.
    """
    answer, remarks = readings[0].answer, []
    given = {check.name: check for name, check in _CHECKS.items() if getattr(answer, name) is not None}
    for name, check in given.items():
        faults = [check.judge(trial) for trial in readings if check.applies(trial)]
        passes = [fault for fault in faults if fault is None or fault.severity != "fail"]
        if passes:
            remarks.append(passes[0].message if passes[0] else f"{name} is right")
        elif faults and faults[0]:
            return False, [faults[0].message]
        else:
            remarks.append(f"{name} was not tested: {check.why_not(readings[0]) or 'it does not fit the parameters'}")
    return True, remarks
