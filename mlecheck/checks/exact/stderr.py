from collections.abc import Iterator
from typing import Any

import numpy as np

from mlecheck.checks.check import UNREPORTED, check
from mlecheck.checks.information import plausible_roots, reported_errors
from mlecheck.checks.trial import Fault, Trial
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.uncertainty import standard_errors


def _layouts(trial: Trial, names: list[str], roots: Params) -> Iterator[Array]:
    """The covariances that a `vcov` might mean: the first so many parameters, in the answer's order or ours."""
    assert trial.answer
    free = [name for name in names if roots[name].any()]
    for order in (names, free, [name for name in roots if name in names], [name for name in roots if name in free]):
        for count in range(1, len(order) + 1):
            if any(roots[name].ndim > 2 for name in order[:count]):  # Matrices have no agreed layout.
                break
            rows = np.column_stack([roots[name] for name in order[:count]])
            yield rows.T @ rows


def _vcov_miss(trial: Trial, vcov: Any, roots: Params, margin: float) -> str | None:
    assert trial.answer
    if isinstance(vcov, str | dict):
        return None
    vcov = np.atleast_2d(vcov)
    fitting = [true for true in _layouts(trial, list(trial.answer.given), roots) if true.shape == vcov.shape]
    for true in fitting:
        errors = np.sqrt(np.diag(true))
        free = np.outer(errors, errors) > 0
        if (np.abs(vcov - true) <= margin * (2 + margin) * np.outer(errors, errors))[free].all():
            return None
    shown = [np.array2string(matrix, precision=4, separator=", ").replace("\n", "") for matrix in (vcov, *fitting)]
    return f"vcov is {shown[0]}, but the information gives {shown[1]}" if fitting else None


def _misses(trial: Trial, roots: Params, margin: float) -> dict[str, str]:
    assert trial.answer
    misses, errors = {}, standard_errors(roots)
    for name, reported in reported_errors(trial.answer).items():
        true = errors[name]
        if np.size(reported) != np.size(true):
            continue
        if not (np.abs(np.reshape(reported, np.shape(true)) - true) <= margin * true)[true > 0].all():
            shown = [np.array2string(np.asarray(value), precision=5) for value in (reported, true)]
            misses[name] = f"the stderr of {name} is {shown[0]}, but the information gives {shown[1]}"
    if trial.answer.vcov is not None and (miss := _vcov_miss(trial, trial.answer.vcov, roots, margin)):
        misses["vcov"] = miss
    return misses


def _applies(trial: Trial) -> bool:
    answer = trial.answer
    if not trial.judged or answer is None or (not reported_errors(answer) and answer.vcov is None):
        return False
    return abs(trial.gap) <= trial.tolerance and next(plausible_roots(trial), None) is not None


@check("stderr", 100, applies=_applies, skipped=UNREPORTED)
def stderr(trial: Trial) -> Fault | None:
    """Reported standard errors and `vcov` lie within 5% of those from the observed or expected information."""
    misses = None
    for roots, margin in plausible_roots(trial):
        again = _misses(trial, roots, margin)
        misses = again if misses is None else {name: miss for name, miss in misses.items() if name in again}
        if not misses:
            return None
    return Fault(next(iter(misses.values()))) if misses else None
