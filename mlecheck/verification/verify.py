"""`mlecheck.verify`: is this point the maximum for this data?"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack
from weakref import WeakKeyDictionary

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.definition import examine
from mlecheck.checks.exact.maximum import maximum
from mlecheck.checks.proof import disagreement
from mlecheck.checks.trial import Standard, Trial
from mlecheck.core.data import Data
from mlecheck.core.inputs import shape_fault
from mlecheck.core.keywords import DataKeywords
from mlecheck.core.model import Model
from mlecheck.engine.diagnose import predicted
from mlecheck.engine.resolve import resolve_model
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.fitting import plain
from mlecheck.reference.gap import DEFAULT_TOLERANCE, prove
from mlecheck.reference.maximum import maximise
from mlecheck.reference.problem import pose
from mlecheck.subjects.answer import REPORTED, Answer, Reader, Unreadable
from mlecheck.subjects.subject import Reply
from mlecheck.verification import rounding
from mlecheck.verification.reported import judge_reported, read_reported

_MOST_PRECISE = 30_000  # Numbers in a data set that are worth 50 digits.
_FLAWS: WeakKeyDictionary[Model, str | None] = WeakKeyDictionary()  # Of each user's model that has been examined.


@dataclass(frozen=True)
class Verdict:
    ok: bool
    gap: float  # In nats, from the values as given up to `better`.
    better: Params  # The best point known.
    returned: Params
    message: str
    diagnosis: str | None = None
    rounded: bool = False  # It passes only because typed values are taken as rounded.
    confirmed: str | None = None  # How a failing gap was shown.

    def __bool__(self) -> bool:
        return self.ok


def _require_sound(model: Model) -> None:
    """A verdict by a faulty definition could be wrong either way. Examining one takes a while, so it is done once."""
    if model.trusted or model.unjudged:
        return
    if model not in _FLAWS:
        _FLAWS[model] = examine(model, 0)[1]
    if flaw := _FLAWS[model]:
        raise UsageError(f"the definition of {model.name} is at fault, so the fit was not judged. {flaw}")


def _read_answer(model: Model, sample: Data, params: Mapping[str, Any], fixed: Params) -> tuple[Answer, Params]:
    """The answer, and how far rounding may have moved each of its parameters."""
    reader = Reader(model)
    values = {name: value for name, value in (fixed | dict(params)).items() if name in reader.names}
    typed = {name: rounding.read_typed(name, value) for name, value in values.items() if name not in REPORTED}
    reported, reported_slack = read_reported(values)
    try:
        answer = reader.read({name: floats for name, (floats, _) in typed.items()} | reported)
    except Unreadable:
        given, needed = ", ".join(map(str, params.keys())) or "nothing", ", ".join(model.parameters)
        raise UsageError(f"{model.name} needs values for {needed}, but was given {given}") from None
    answer.rounding = reported_slack
    answer.ignored += [str(name) for name in params.keys() if name not in reader.names]  # noqa: SIM118
    slack = {name: typed[name][1] for name in answer.given}
    for name, value in answer.params.items():
        if misshapen := shape_fault(model, sample, name, value):
            raise UsageError(misshapen)
        if name in fixed and name in slack and (np.abs(value - fixed[name]) <= slack[name]).all():
            answer.params[name] = fixed[name]
        if name in model.fixed_entries and name in slack:
            entries = model.fixed_entries[name]
            kept = np.abs(value - entries) <= slack[name] + 1e-7 * np.abs(entries)
            answer.params[name] = answer.given[name] = np.where(kept, entries, value)
            slack[name] = np.where(kept, 0.0, slack[name])
    return answer, slack


def _case(model: Model, sample: Data, fixed: Params, answer: Answer, tolerance: float) -> Case:
    data = model.effective(sample)
    given = answer.params | fixed
    try:
        best = maximise(model, data, fixed, [given] if model.contains(given) else [])
    except NoMaximum:
        # An unbounded likelihood may have no regular maximum, and still a higher regular point than this one.
        nearest = local_maximum(model, data, given, fixed) if model.region and model.contains(given) else None
        if nearest is None or not nearest.value > model.loglik(data, given) + tolerance:
            raise
        best = nearest.point
    return Case(model, sample, data, fixed, "float64", best, float(model.loglik(data, best)))


@np.errstate(all="ignore")
def verify(
    family: str | Model,
    x: Any,
    params: Mapping[str, Any],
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
    """
    model = resolve_model(family)
    sample = model.read({"x": x, "y": y, **keywords})
    posed, held = pose(model, model.effective(sample), fixed, penalty)
    if not hasattr(params, "keys") or not 0 < tolerance < np.inf:
        raise UsageError("params must map parameter names to values, and the tolerance must be above 0")
    answer, slack = _read_answer(posed, sample, params, held)
    _require_sound(model.unpenalised)
    case, standard = _case(posed, sample, held, answer, tolerance), Standard(tolerance, highest_peak=True)
    trial = Trial(case, Reply("answered"), answer, standard, np.random.default_rng(0))
    verdict = _judge_point(trial)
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


def _judge_point(trial: Trial) -> Verdict:
    """The verdict on the parameters, taken as exact."""
    assert trial.answer
    returned = plain(trial.answer.params)
    if not trial.valid:
        why = f"{trial.moved[0]} is not at its fixed value" if trial.flaw is None else f"the fit {trial.flaw}"
        return Verdict(False, np.inf, plain(trial.case.best), returned, why)
    better, fault = plain(trial.best.params), maximum.judge(trial)
    if fault is None or fault.severity != "fail":
        message = fault.message if fault and not fault.better else "this is the maximum, within the tolerance"
        return Verdict(True, max(trial.gap, 0.0), better, returned, message)
    proof = prove(trial.model, trial.data, trial.point, trial.best.params, _MOST_PRECISE)
    if proof.gap > trial.limit:
        cause = None if fault.cause else predicted([trial])
        return Verdict(False, proof.gap, better, returned, fault.message, cause and cause[1], confirmed=proof.method)
    if reason := disagreement(trial, fault.gap, proof):
        raise UsageError(reason)
    return Verdict(True, max(proof.gap, 0.0), better, returned, "this is the maximum, within rounding error")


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
