from collections.abc import Iterator

import numpy as np

from mlecheck.checks.check import UNREPORTED, check
from mlecheck.checks.information import (
    MARGIN,
    Estimator,
    estimators,
    has_singular_scores,
    reported_errors,
    why_no_errors,
)
from mlecheck.checks.trial import Fault, Trial
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.uncertainty import standard_errors


def _close(reported: Array, true: Array, margin: float) -> Array:
    """Whether each error is within the margin of the true one. However wide that is, it never reaches down to 0."""
    lowest = min(1 - MARGIN, np.exp(-margin))
    return (reported >= lowest * true) & (reported <= (1 + margin) * true)


def _covariance(roots: Params, names: list[str]) -> Array:
    rows = np.column_stack([roots[name] for name in names])
    return rows.T @ rows


def _orders(trial: Trial, roots: Params) -> list[list[str]]:
    """What positions may follow: the answer's order, or ours."""
    assert trial.answer
    return [list(trial.answer.given), [name for name in roots if name in trial.answer.given]]


def _layouts(trial: Trial, roots: Params) -> Iterator[Array]:
    """The covariances that a bare `vcov` might mean: of the first so many parameters, or of the free ones."""
    for names in _orders(trial, roots):
        for order in (names, [name for name in names if roots[name].any()]):
            for count in range(1, len(order) + 1):
                if any(roots[name].ndim > 2 for name in order[:count]):  # Matrices have no agreed layout.
                    break
                yield _covariance(roots, order[:count])


def _vcov_misses(trial: Trial, roots: Params, margin: float) -> dict[str, str]:
    assert trial.answer
    vcov, layouts = trial.answer.vcov, _layouts(trial, roots)
    if isinstance(vcov, dict):
        rows = {name: row for name, row in vcov.items() if isinstance(row, dict) and name in row}
        if not (names := [name for name in trial.answer.given if name in rows and roots[name].ndim == 1]):
            return {}
        vcov, layouts = [[rows[one].get(other) for other in names] for one in names], iter([_covariance(roots, names)])
    try:
        vcov = np.array(vcov, dtype=float, ndmin=2)
    except TypeError, ValueError:
        return {}
    fitting = [true for true in layouts if true.shape == vcov.shape and true.any()]
    for true in fitting:
        errors, reported = np.sqrt(np.diag(true)), np.sqrt(np.diag(vcov))
        scale = np.outer(errors, errors)
        entries_close = np.abs(vcov - true) <= margin * (2 + margin) * scale
        if entries_close[scale > 0].all() and _close(reported, errors, margin)[errors > 0].all():
            return {"vcov": ""}
    shown = [np.array2string(matrix, precision=4, separator=", ").replace("\n", "") for matrix in (vcov, *fitting)]
    return {"vcov": f"vcov is {shown[0]}, but the information gives {shown[1]}"} if fitting else {}


def _error_misses(reported: Params, errors: Params, margin: float) -> dict[str, str]:
    misses = {}
    for name, given in reported.items():
        true = errors[name]
        if np.size(given) == np.size(true) and true.any():
            misses[name] = ""
            shaped = np.reshape(given, np.shape(true))
            close = np.ma.filled(_close(shaped, true, margin), True)  # What is masked was not reported.
            if not close[true > 0].all():
                shown = [np.array2string(np.asarray(value), precision=5) for value in (shaped, true)]
                misses[name] = f"the stderr of {name} is {shown[0]}, but the information gives {shown[1]}"
    return misses


def _misses(trial: Trial, estimator: Estimator) -> dict[str, str]:
    """For each reported value that can be compared, how it is wrong: nothing, if it is right."""
    assert trial.answer
    _, roots, margin = estimator
    errors, orders = standard_errors(roots), _orders(trial, roots)
    readings = [_error_misses(reported_errors(trial.answer, order), errors, margin) for order in orders]
    misses = min(readings, key=lambda reading: sum(map(bool, reading.values())))
    return misses if trial.answer.vcov is None else misses | _vcov_misses(trial, roots, margin)


def _reported(trial: Trial) -> bool:
    answer = trial.answer
    return trial.judged and answer is not None and (answer.stderr is not None or answer.vcov is not None)


def _why_not(trial: Trial) -> str | None:
    return why_no_errors(trial) if _reported(trial) else None


def _applies(trial: Trial) -> bool:
    if not _reported(trial) or why_no_errors(trial):
        return False
    first = next(estimators(trial), None)
    return first is not None and bool(_misses(trial, first))


def _remark(trial: Trial, estimator: Estimator, matched: str) -> Fault:
    """What the errors matched, and any of them that could not be compared."""
    assert trial.answer
    compared = _misses(trial, estimator)
    named = [name for name in reported_errors(trial.answer) if estimator.roots[name].any()]
    unread = [f"stderr of {name}" for name in named if name not in compared]
    if trial.answer.vcov is not None and "vcov" not in compared:
        unread.append("vcov")
    if unread:
        return Fault(f"its {unread[0]} did not fit the parameters, and was not checked", "pass")
    return Fault(f"the errors match {matched}", "pass")


@check("stderr", 100, applies=_applies, skipped=UNREPORTED, why_not=_why_not)
def stderr(trial: Trial) -> Fault | None:
    """Reported standard errors and `vcov` lie within 5% of those from the observed or expected information,
    the outer product of scores, or a sandwich.
    """
    tried: list[Estimator] = []
    unmatched: dict[str, str] = {}  # The values that no estimator so far has matched, as the first one missed them.
    for estimator in estimators(trial):
        misses = {name: miss for name, miss in _misses(trial, estimator).items() if miss}
        if not misses:
            return _remark(trial, estimator, estimator.name)
        unmatched = {name: miss for name, miss in unmatched.items() if name in misses} if tried else misses
        tried.append(estimator)
    if not unmatched:
        return _remark(trial, tried[0], "different estimators for different parameters")
    # Code that inverts the outer product is right, and on such data it can return anything.
    if trial.standard.may_refuse and trial.model.structure.independent and has_singular_scores(trial):
        return Fault("the errors were not tested, because the outer product of scores has no inverse", "pass")
    return Fault(next(iter(unmatched.values())))
