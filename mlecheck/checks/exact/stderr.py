from collections.abc import Iterator

import numpy as np

from mlecheck.checks.check import UNREPORTED, check
from mlecheck.checks.information import plausible_roots, reported_errors
from mlecheck.checks.trial import Fault, Trial
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.uncertainty import standard_errors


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
        scale = np.sqrt(np.outer(np.diag(true), np.diag(true)))
        if (np.abs(vcov - true) <= margin * (2 + margin) * scale)[scale > 0].all():
            return {"vcov": ""}
    shown = [np.array2string(matrix, precision=4, separator=", ").replace("\n", "") for matrix in (vcov, *fitting)]
    return {"vcov": f"vcov is {shown[0]}, but the information gives {shown[1]}"} if fitting else {}


def _error_misses(reported: Params, errors: Params, margin: float) -> dict[str, str]:
    misses = {}
    for name, given in reported.items():
        true = errors[name]
        if np.size(given) == np.size(true) and true.any():
            misses[name] = ""
            if not (np.abs((given := np.reshape(given, np.shape(true))) - true) <= margin * true)[true > 0].all():
                shown = [np.array2string(np.asarray(value), precision=5) for value in (given, true)]
                misses[name] = f"the stderr of {name} is {shown[0]}, but the information gives {shown[1]}"
    return misses


def _misses(trial: Trial, roots: Params, margin: float) -> dict[str, str]:
    """For each reported value that can be compared, how it is wrong: nothing, if it is right."""
    assert trial.answer
    errors, orders = standard_errors(roots), _orders(trial, roots)
    readings = [_error_misses(reported_errors(trial.answer, order), errors, margin) for order in orders]
    misses = min(readings, key=lambda reading: sum(map(bool, reading.values())))
    return misses if trial.answer.vcov is None else misses | _vcov_misses(trial, roots, margin)


def _applies(trial: Trial) -> bool:
    answer = trial.answer
    if not trial.judged or answer is None or (answer.stderr is None and answer.vcov is None):
        return False
    first = next(plausible_roots(trial), None) if abs(trial.gap) <= trial.tolerance else None
    return bool(first and _misses(trial, *first))


@check("stderr", 100, applies=_applies, skipped=UNREPORTED)
def stderr(trial: Trial) -> Fault | None:
    """Reported standard errors and `vcov` lie within 5% of those from the observed or expected information."""
    assert trial.answer
    misses: dict[str, str] = {}
    for roots, margin in plausible_roots(trial):
        again = _misses(trial, roots, margin)
        if not (misses := {name: miss for name, miss in (misses or again).items() if again.get(name)}):
            unread = [
                f"stderr of {name}" for name in reported_errors(trial.answer) if name not in again and roots[name].any()
            ]
            unread += ["vcov"] * (trial.answer.vcov is not None and "vcov" not in again)
            return Fault(f"its {unread[0]} did not fit the parameters, and was not checked", "pass") if unread else None
    return Fault(next(iter(misses.values())))
