from collections.abc import Iterator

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


def _vcov_misses(trial: Trial, roots: Params, margin: float) -> dict[str, str]:
    assert trial.answer
    if isinstance(trial.answer.vcov, str | dict | None):
        return {}
    vcov = np.atleast_2d(trial.answer.vcov)
    layouts = _layouts(trial, list(trial.answer.given), roots)
    fitting = [true for true in layouts if true.shape == vcov.shape and true.any()]
    for true in fitting:
        scale = np.sqrt(np.outer(np.diag(true), np.diag(true)))
        if (np.abs(vcov - true) <= margin * (2 + margin) * scale)[scale > 0].all():
            return {"vcov": ""}
    shown = [np.array2string(matrix, precision=4, separator=", ").replace("\n", "") for matrix in (vcov, *fitting)]
    return {"vcov": f"vcov is {shown[0]}, but the information gives {shown[1]}"} if fitting else {}


def _misses(trial: Trial, roots: Params, margin: float) -> dict[str, str]:
    """For each reported value that can be compared, how it is wrong: nothing, if it is right."""
    assert trial.answer
    misses, errors = {}, standard_errors(roots)
    for name, reported in reported_errors(trial.answer).items():
        true = errors[name]
        if np.size(reported) == np.size(true) and true.any():
            misses[name] = ""
            if not (np.abs(np.reshape(reported, np.shape(true)) - true) <= margin * true).all():
                shown = [np.array2string(np.asarray(value), precision=5) for value in (reported, true)]
                misses[name] = f"the stderr of {name} is {shown[0]}, but the information gives {shown[1]}"
    return misses | _vcov_misses(trial, roots, margin)


def _applies(trial: Trial) -> bool:
    answer = trial.answer
    if not trial.judged or answer is None or (answer.stderr is None and answer.vcov is None):
        return False
    first = next(plausible_roots(trial), None) if abs(trial.gap) <= trial.tolerance else None
    return bool(first and _misses(trial, *first))


@check("stderr", 100, applies=_applies, skipped=UNREPORTED)
def stderr(trial: Trial) -> Fault | None:
    """Reported standard errors and `vcov` lie within 5% of those from the observed or expected information."""
    misses: dict[str, str] = {}
    for roots, margin in plausible_roots(trial):
        again = _misses(trial, roots, margin)
        if not (misses := {name: miss for name, miss in (misses or again).items() if again.get(name)}):
            return None
    return Fault(next(iter(misses.values())))
