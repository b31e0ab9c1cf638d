"""`mlecheck.verify`: is this point the maximum for this data?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from typing import Any, Unpack

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.exact.maximum import maximum
from mlecheck.checks.trial import Standard, Trial
from mlecheck.core.data import Data
from mlecheck.core.inputs import read_fixed, shape_fault
from mlecheck.core.keywords import DataKeywords
from mlecheck.core.model import Model
from mlecheck.engine.diagnose import predicted
from mlecheck.engine.resolve import resolve_model
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.climb import climb
from mlecheck.reference.fitting import plain
from mlecheck.reference.gap import DEFAULT_TOLERANCE, prove
from mlecheck.reference.maximum import maximise
from mlecheck.reference.optimum import Optimum
from mlecheck.subjects.answer import Answer, Reader, Unreadable
from mlecheck.subjects.subject import Reply

_FEWEST_DIGITS = 3
_MOST_PRECISE = 30_000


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


def _typed(name: str, value: Any) -> tuple[Array, Array]:
    """A value as floats, and how far rounding may have moved each: nothing, unless it is text."""

    def one(item: Any) -> tuple[float, float]:
        if not isinstance(item, str):
            return float(item), 0.0
        number = Decimal(item.strip().replace("−", "-"))
        if not number.is_finite():
            return float(number), 0.0
        last = min(int(number.as_tuple().exponent), (number.adjusted() if number else 0) + 1 - _FEWEST_DIGITS)
        return float(number), 10.0**last / 2

    try:
        centre, slack = np.vectorize(one, otypes=[float, float])(np.asarray(value, dtype=object))
    except InvalidOperation, TypeError, ValueError, OverflowError:
        raise UsageError(f"{name} must be a number or an array of numbers, not {value!r}") from None
    return centre, slack


def _peaks(trial: Trial) -> Iterator[tuple[Optimum, str]]:
    """What typed values may have been rounded from."""
    yield Optimum(trial.case.best, trial.case.loglik), "this is the maximum, rounded to the digits given"
    if trial.valid and trial.model.multimodal and trial.local_optimum.strict:
        yield trial.local_optimum, "this is a local maximum, rounded to the digits given, but there is a higher one"


def _highest_in_box(reader: Reader, trial: Trial, peak: Optimum, slack: Params) -> float:
    """The highest ℓ among the points that round to the values given."""
    from scipy import optimize

    assert trial.answer
    given, best = trial.answer.given, trial.answer.as_returned(trial.model.ordered(peak.params))
    cuts = np.cumsum([value.size for value in given.values()])[:-1]

    def height(shares: Array) -> float:
        parts = dict(zip(given, np.split(shares, cuts), strict=True))
        moved = {name: given[name] + slack[name] * parts[name].reshape(given[name].shape) for name in given}
        moved = {name: (value + value.T) / 2 if value.ndim == 2 else value for name, value in moved.items()}
        params = reader.read(moved).params | trial.case.fixed
        return float(trial.model.loglik(trial.data, params)) if trial.model.contains(params) else -np.inf

    comparable = all(np.size(best[name]) == value.size for name, value in given.items())
    towards = [np.ravel(best[name] if comparable else given[name]) - given[name].ravel() for name in given]
    start = np.clip(np.nan_to_num(np.concatenate(towards) / np.concatenate([slack[n].ravel() for n in given])), -1, 1)
    if peak.loglik - height(start) <= trial.notable:
        return height(start)
    found = optimize.minimize(lambda at: min(-height(at), 1e300), start, method="Powell", bounds=[(-1, 1)] * len(start))
    return max(height(found.x), height(start))


def _case(model: Model, sample: Data, fixed: Params, answer: Answer, tolerance: float) -> Case:
    data = sample.effective()
    given = answer.params | fixed
    try:
        best = maximise(model, data, fixed, [given] * bool(model.contains(given)))
    except NoMaximum:
        # An unbounded likelihood may have no regular maximum, and still a higher regular point than this one.
        top = climb(model, data, given, fixed) if model.region and model.contains(given) else None
        if top is None or not top.loglik > model.loglik(data, given) + tolerance:
            raise
        best = top.params
    return Case(model, sample, data, fixed, "float64", best, float(model.loglik(data, best)))


@np.errstate(all="ignore")
def verify(
    family: str | Model,
    x: Any,
    params: Mapping[str, Any],
    y: Any = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    **keywords: Unpack[DataKeywords],
) -> Verdict:
    """Whether `params` is the maximum-likelihood estimate, and if not, a better point and the likely cause.

    Floats are taken as exact. Strings are taken as rounded to the digits given, but to no fewer than three.
    Raises `NoMaximum` where the data has none.
    """
    model = resolve_model(family)
    sample = model.read({"x": x, "y": y, **keywords})
    held, reader = read_fixed(model, sample, fixed), Reader(model)
    if not hasattr(params, "keys") or not 0 < tolerance < np.inf:
        raise UsageError("params must map parameter names to values, and the tolerance must be above 0")
    typed = {name: _typed(name, value) for name, value in (held | dict(params)).items() if name in reader.names}
    try:
        answer = reader.read({name: centre for name, (centre, _) in typed.items()})
    except Unreadable:
        given, needed = ", ".join(map(str, params.keys())) or "nothing", ", ".join(model.parameters)
        raise UsageError(f"{model.name} needs values for {needed}, but was given {given}") from None
    slack = {name: typed[name][1] for name in answer.given}
    for name, value in answer.params.items():
        if misshapen := shape_fault(model, sample, name, value):
            raise UsageError(misshapen)
        if name in held and name in slack and (np.abs(value - held[name]) <= slack[name]).all():
            answer.params[name] = held[name]
    case = _case(model, sample, held, answer, tolerance)
    trial = Trial(case, Reply("answered"), answer, Standard(tolerance), np.random.default_rng(0))
    verdict, ignored = _verdict(reader, trial, slack), [str(name) for name in dict(params) if name not in reader.names]
    return replace(verdict, message=f"{verdict.message} (ignoring {', '.join(ignored)})") if ignored else verdict


def _verdict(reader: Reader, trial: Trial, slack: Params) -> Verdict:
    assert trial.answer
    returned, gap = plain(trial.answer.params), max(trial.gap, 0.0) if trial.valid else np.inf
    better = plain(trial.best.params if trial.valid else trial.case.best)
    fault = maximum.judge(trial) if trial.valid else None
    if trial.valid and (fault is None or fault.severity != "fail"):
        remark = fault.message if (fault and not gap <= trial.tolerance) or (fault and not fault.better) else None
        return Verdict(True, gap, better, returned, remark or "this is the maximum, within the tolerance")
    rounded = not trial.moved and any(half.any() for half in slack.values())
    for peak, words in _peaks(trial) if rounded else ():
        if peak.loglik - _highest_in_box(reader, trial, peak, slack) <= trial.tolerance:
            return Verdict(True, gap, better, returned, words, rounded=True)
    if fault is None:
        why = f"{trial.moved[0]} is not at its fixed value" if trial.flaw is None else f"the fit {trial.flaw}"
        return Verdict(False, gap, better, returned, why)
    proof = prove(trial.model, trial.data, trial.point, trial.best.params, _MOST_PRECISE)
    if not proof.gap > trial.limit:
        return Verdict(True, max(proof.gap, 0.0), better, returned, "this is the maximum, within rounding error")
    cause = predicted([trial])
    return Verdict(False, proof.gap, better, returned, fault.message, cause and cause[1], confirmed=proof.method)
