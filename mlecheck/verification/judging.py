"""The verdict on one point, taken as exact."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.exact.maximum import maximum
from mlecheck.checks.proof import disagreement
from mlecheck.checks.trial import Standard, Trial
from mlecheck.core.data import Data
from mlecheck.core.inputs import shape_fault
from mlecheck.core.model import Model
from mlecheck.engine.diagnose import predicted
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.fitting import plain
from mlecheck.reference.gap import MOST_PRECISE, prove
from mlecheck.reference.maximum import maximise
from mlecheck.subjects.answer import REPORTED, Answer, Reader, Unreadable
from mlecheck.subjects.subject import Reply
from mlecheck.verification import rounding
from mlecheck.verification.reported import read_reported
from mlecheck.verification.verdict import Verdict


def read_answer(model: Model, sample: Data, params: Mapping[str, Any], fixed: Params) -> tuple[Answer, Params]:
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


def trial_of(model: Model, sample: Data, fixed: Params, answer: Answer, tolerance: float) -> Trial:
    """The answer beside the maximum. Raises `NoMaximum` where there is none."""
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
    case = Case(model, sample, data, fixed, "float64", best, float(model.loglik(data, best)))
    return Trial(case, Reply("answered"), answer, Standard(tolerance, highest_peak=True), np.random.default_rng(0))


def judge_point(trial: Trial, most_precise: int = MOST_PRECISE, diagnose: bool = True) -> Verdict:
    """With `diagnose`, a failure is compared with the mistakes that fitters are known to make."""
    assert trial.answer
    returned = plain(trial.answer.params)
    if not trial.valid:
        why = f"{trial.moved[0]} is not at its fixed value" if trial.flaw is None else f"the fit {trial.flaw}"
        return Verdict(False, np.inf, plain(trial.case.best), returned, why)
    better, fault = plain(trial.best.params), maximum.judge(trial)
    if fault is None or fault.severity != "fail":
        message = fault.message if fault and not fault.better else "this is the maximum, within the tolerance"
        return Verdict(True, max(trial.gap, 0.0), better, returned, message)
    proof = prove(trial.model, trial.data, trial.point, trial.best.params, most_precise)
    if proof.gap > trial.limit:
        cause = predicted([trial]) if diagnose and not fault.cause else None
        return Verdict(False, proof.gap, better, returned, fault.message, cause and cause[1], confirmed=proof.method)
    if reason := disagreement(trial, fault.gap, proof):
        raise UsageError(reason)
    return Verdict(True, max(proof.gap, 0.0), better, returned, "this is the maximum, within rounding error")
