"""Judging a library's fitted object. Its reader, in `subjects/adapters/readers`, says what was fitted to what."""

import importlib
import inspect
import pkgutil
from dataclasses import replace
from typing import Any

import numpy as np

from mlecheck.checks.trial import AT_LOWER_PEAK, Trial
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models import families
from mlecheck.models.registry import SCIPY_PREFIX, get_model
from mlecheck.numerics.types import Params
from mlecheck.reference.maximum import find_maximum
from mlecheck.reference.problem import pose
from mlecheck.subjects.adapters import readers
from mlecheck.subjects.adapters.readers import Reading
from mlecheck.subjects.targets import for_users
from mlecheck.verification.judging import judge_point, read_answer, trial_of
from mlecheck.verification.verdict import ResultVerdict, Verdict

_MOST_PRECISE = 1000  # Numbers in a data set that are proven at 50 digits. More would keep a notebook waiting.
_OUR_NAMES = {"X": "x", "df": "x", "sample_weight": "weights"}  # For the arguments of the libraries' own `fit`.


def library_of(result: Any) -> str | None:
    """The package that has a reader for this object. An unfrozen distribution of scipy's is a family, not a fit."""
    classes = type(result).__mro__
    if any(one.__name__ == "rv_generic" for one in classes):
        return None
    packages = (one.__module__.partition(".")[0] for one in classes)
    return next((package for package in packages if package in readers.PACKAGES), None)


def _read(library: str, result: Any, given: dict[str, Any]) -> Reading:
    read = importlib.import_module(f"{readers.__name__}.{library}").read
    given = {name: value for name, value in given.items() if value is not None}
    for theirs, ours in _OUR_NAMES.items():
        if theirs in given:
            if ours in given:
                raise UsageError(f"`{theirs}` is another name for `{ours}`, so give only one of them")
            given[ours] = given.pop(theirs)
    taken = list(inspect.signature(read).parameters)[1:]
    if extra := [name for name in given if name not in taken]:
        rest = f"takes only {', '.join(taken)}" if taken else "holds its own data and options"
        raise UsageError(f"verify cannot use `{extra[0]}` with {library}'s {type(result).__name__}, which {rest}")
    return for_users(lambda: read(result, **given))


def _as_own_family(reading: Reading) -> Reading:
    """One of scipy's distributions as our own family, if that has the same free parameters. Ours fit faster."""
    if not reading.model.startswith(SCIPY_PREFIX):
        return reading
    for module in pkgutil.iter_modules(families.__path__):
        if module.name.startswith("_"):
            continue
        model = get_model(module.name)
        peer = model.scipy
        if peer and SCIPY_PREFIX + peer.name == reading.model and peer.held == reading.fixed:
            params = peer.read(**{name: value for name, value in reading.params.items() if name not in peer.held})
            write, keywords = reading.write, peer.keywords
            return replace(reading, model=model.name, params=params, fixed={}, write=lambda at: write(keywords(at)))  # noqa: B023
    return reading


def _profiled(model: Model, data: Data, point: Params, names: tuple[str, ...]) -> Params:
    """The point with the named parameters at their best values for the rest."""
    rest = {name: value for name, value in point.items() if name not in names}
    if not names or not all(np.isfinite(value).all() for value in rest.values()):
        return point
    return find_maximum(model, data, rest) or point


def _require_same_likelihood(reading: Reading, loglik: float, trial: Trial, name: str) -> None:
    """The last guard against an option that the reader does not know of, or other data than was fitted."""
    if reading.loglik is None or not np.isfinite(reading.loglik) or not trial.valid or reading.approximation:
        return
    difference = reading.loglik - loglik
    if not reading.loglik_is_earlier:
        difference = abs(difference)
    # Far from the maximum, libraries clip their terms. The fit then fails by their own figure too.
    fails_either_way = reading.stopped and reading.loglik < trial.best.loglik + reading.constant - trial.tolerance
    if difference > trial.tolerance + 0.1 * max(trial.gap, 0.0) and not fails_either_way:
        raise UsageError(
            f"this {name} was not judged: it reports a log-likelihood of {reading.loglik:.10g}, but {reading.model} "
            f"has {loglik:.10g} at its answer. It was fitted to other data, or with an option that changes the model"
        )


def _is_under_lower_peak(trial: Trial) -> bool:
    """Whether most of the gap would be left if the search ran on to the nearest peak."""
    if not trial.model.unpenalised.multimodal:
        return False
    return trial.local_optimum.converged and trial.best.loglik - trial.local_optimum.value > trial.gap / 2


def _cause(reading: Reading, trial: Trial, verdict: Verdict) -> str | None:
    if not trial.valid:
        return reading.stopped
    if reading.floor:
        text, apply_floor = reading.floor
        cost = trial.best.loglik - trial.model.loglik(trial.data, apply_floor(trial.best.params))
        if cost > max(trial.tolerance, trial.gap / 10):  # The floor alone would fail the fit, and EM compounds it.
            return text
    if reading.stopped or not reading.rule:
        return reading.stopped or verdict.diagnosis
    if reading.approximation:
        text, own_loglik = reading.approximation
        if own_loglik(trial.best.params) - own_loglik(trial.point) < trial.gap / 2:
            return text
    if verdict.message == AT_LOWER_PEAK or _is_under_lower_peak(trial):
        return "its search went to a lower peak. Start it from the better point, or from several."
    return f"its stopping rule ({reading.rule}) ended the search while the likelihood was still rising."


def verify_result(library: str, result: Any, given: dict[str, Any], tolerance: float) -> ResultVerdict:
    reading = _as_own_family(_read(library, result, given))
    model = get_model(reading.model)
    sample = model.read(reading.columns)
    data = model.effective(sample)
    posed, held = pose(model, data, reading.fixed or None, reading.penalty)
    answer, _ = read_answer(posed, sample, reading.params, held)
    loglik = float(model.loglik(data, answer.params)) + reading.constant
    answer.params = _profiled(model, data, answer.params, reading.profiled)
    trial = trial_of(posed, sample, held, answer, tolerance)
    _require_same_likelihood(reading, loglik, trial, type(result).__name__)
    verdict = judge_point(trial, _MOST_PRECISE, diagnose=not (reading.rule or reading.stopped))
    return ResultVerdict(
        verdict.ok,
        verdict.gap,
        reading.write(verdict.better),
        reading.write(verdict.returned),
        verdict.message,
        None if verdict.ok else _cause(reading, trial, verdict),
        confirmed=verdict.confirmed,
        model=model.name,
        loglik=loglik,
        start=reading.start(verdict.better) if reading.start else {},
        notes=tuple(reading.notes),
        caveat=None if verdict.ok else reading.unrecorded,
    )
