"""`mlecheck.verify`: is this point the maximum for this data?"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Unpack
from weakref import WeakKeyDictionary

import numpy as np

from mlecheck.checks.definition import examine
from mlecheck.checks.trial import Trial
from mlecheck.core.keywords import DataKeywords
from mlecheck.core.model import Model
from mlecheck.engine.resolve import resolve_model
from mlecheck.errors import UsageError
from mlecheck.reference.gap import DEFAULT_TOLERANCE
from mlecheck.reference.problem import pose
from mlecheck.subjects.answer import REPORTED
from mlecheck.verification import rounding
from mlecheck.verification.judging import judge_point, read_answer, trial_of
from mlecheck.verification.reported import judge_reported
from mlecheck.verification.result import library_of, verify_result
from mlecheck.verification.verdict import Verdict

_HOW_TO_CALL = (
    "call verify(family, x, params), where params must map parameter names to values; or verify(result), with a "
    "fitted model of statsmodels, scikit-learn, arch, lifelines or hmmlearn, or a frozen distribution of scipy"
)
_FLAWS: WeakKeyDictionary[Model, str | None] = WeakKeyDictionary()  # Of each user's model that has been examined.


def _require_sound(model: Model) -> None:
    """A verdict by a faulty definition could be wrong either way. Examining one takes a while, so it is done once."""
    if model.trusted or model.unjudged:
        return
    if model not in _FLAWS:
        _FLAWS[model] = examine(model, 0)[1]
    if flaw := _FLAWS[model]:
        raise UsageError(f"the definition of {model.name} is at fault, so the fit was not judged. {flaw}")


@np.errstate(all="ignore")
def verify(
    family: Any,
    x: Any = None,
    params: Any = None,
    y: Any = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    penalty: Callable[..., Any] | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    **keywords: Unpack[DataKeywords],
) -> Verdict:
    """Whether `params` is the maximum-likelihood estimate, and if not, a better point and the likely cause.

    Floats are taken as exact. Strings are taken as rounded to the digits given, but to no fewer than three.
    With a `penalty`, the maximum is that of ℓ - penalty.
    A `loglik`, `aic`, `bic`, `stderr` or `vcov` among `params` is checked too.
    Raises `NoMaximum` where the data has none.

    A library's fitted object can stand in place of the family and the parameters, as in `verify(result)`. Where it
    keeps no data, that follows it: `verify(estimator, x, y)`. The points in the verdict are then the library's own.
    """
    if not 0 < tolerance < np.inf:
        raise UsageError("the tolerance must be above 0")
    if library := library_of(family):
        if params is not None and (y is not None or isinstance(params, Mapping)):
            raise UsageError("this is a fitted or frozen model, which holds its parameters. Give only its data")
        given = {"x": x, "y": params if y is None else y, "fixed": fixed, "penalty": penalty, **keywords}
        return verify_result(library, family, given, tolerance)
    if x is None or not hasattr(params, "keys"):
        raise UsageError(_HOW_TO_CALL)
    model = resolve_model(family)
    sample = model.read({"x": x, "y": y, **keywords})
    posed, held = pose(model, model.effective(sample), fixed, penalty)
    answer, slack = read_answer(posed, sample, params, held)
    _require_sound(model.unpenalised)
    trial = trial_of(posed, sample, held, answer, tolerance)
    verdict = judge_point(trial)
    # What else is reported was probably worked out before the parameters were rounded.
    is_typed = not trial.moved and any(half.any() for half in slack.values())
    exact = rounding.unrounded(trial, slack) if is_typed and (not verdict.ok or params.keys() & REPORTED) else None
    if exact and not verdict.ok:
        verdict = _allow_for_rounding(verdict, trial, exact)
    if verdict.ok:
        ok, remarks = judge_reported([exact, trial] if exact else [trial])
        joint = "; " if ok else ", but "
        verdict = replace(verdict, ok=ok, message=joint.join([verdict.message, *remarks]))
    if answer.ignored:
        verdict = replace(verdict, message=f"{verdict.message} (ignoring {', '.join(answer.ignored)})")
    return verdict


def _allow_for_rounding(verdict: Verdict, trial: Trial, exact: Trial) -> Verdict:
    """For typed values that fail, although a maximum rounds to them."""
    if rounding.is_excused(trial, exact):
        message = "this is the maximum, rounded to the digits given"
        return replace(verdict, ok=True, rounded=True, message=message, diagnosis=None, confirmed=None)
    cause = (
        "the values have too few digits. The maximum rounds to them, but rounding excuses half a nat at most: "
        f"give {rounding.digits_needed(trial, exact)} significant digits or more."
    )
    return replace(verdict, diagnosis=cause)
