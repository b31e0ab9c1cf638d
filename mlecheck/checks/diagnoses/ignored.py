"""Keywords that are ignored or misread, and data that is left out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlecheck.checks.diagnosis import Diagnosis, Rerun, known_mistakes
from mlecheck.checks.trial import Trial
from mlecheck.core.data import Data
from mlecheck.core.structures import Exchangeable, Series
from mlecheck.numerics.types import Array, Params

_USUAL_LIMITS = sorted([*(2**k for k in range(6, 20)), *(lead * 10**k for lead in (1, 2, 5) for k in range(2, 6))])


def _fitted(trial: Trial, sample: Data) -> Params | None:
    """The maximum on other data, if it has one."""
    case = trial.case.vary(sample, dtype="float64")
    return case.best if case else None


def _misread(trial: Trial) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each way to misread a keyword, with the columns that the subject would then in effect be fitting."""
    sample, response = trial.case.sample, trial.model.response.column
    for name in sorted(trial.case.keywords.keys() - {"fixed"}):
        yield f"`{name}` is ignored.", {name: None}
    if sample.censored is not None:
        yield "`censored` is read the wrong way round.", {"censored": ~sample.censored}
    if sample.weights is not None:
        yield "the weights are rounded down.", {"weights": np.floor(sample.weights)}
        yield "the weights are squared.", {"weights": sample.weights**2}
    if sample.upper is not None:
        middles = np.ma.masked_invalid([sample.response, sample.upper]).mean(axis=0).filled(np.nan)
        yield "each interval is replaced by its midpoint.", {response: middles, "upper": None}
    if sample.entry is not None:
        durations = sample.response - sample.entry
        yield "time is counted from `entry`, not from 0.", {response: durations, "entry": None}
    if sample.offset is not None:
        yield "the exposure, exp(offset), is added without being logged.", {"offset": np.exp(sample.offset)}
        yield "`offset` is subtracted. It is added to the linear predictor.", {"offset": -sample.offset}
        if (sample.offset > 0).all():
            yield "`offset` is logged, but it is a logarithm already.", {"offset": np.log(sample.offset)}


@known_mistakes("ignored keyword", 30)
def ignored_keyword(trial: Trial) -> Iterator[tuple[str, Params | None]]:
    """The answer is the maximum for the same data with one keyword left out or misread."""
    case, sample = trial.case, trial.case.sample
    for text, columns in _misread(trial):
        yield text, _fitted(trial, replace(sample, **columns))
    if sample.censored is not None:
        yield "the censored values are dropped.", _fitted(trial, sample.take(~sample.censored))
    if case.fixed and (unfixed := case.vary(sample, fixed={})):
        yield "`fixed` is ignored while the other parameters are fitted.", unfixed.best | case.fixed


def _ignores_fixed(trial: Trial, rerun: Rerun) -> str | None:
    if trial.flaw or not trial.moved or not (case := trial.case.vary(trial.case.sample, fixed={})):
        return None
    return "`fixed` is ignored." if replace(trial, case=case).right else None


def _ignores_zero(trial: Trial, rerun: Rerun) -> str | None:
    if trial.flaw or not trial.moved or any(np.any(trial.case.fixed[name]) for name in trial.moved):
        return None
    return "a parameter that is fixed at 0 is taken as not fixed. Test for None, not for truth."


IGNORED_ZERO = Diagnosis("ignored zero", 31, _ignores_zero, reruns=False, predicts=True)
IGNORED_FIXED = Diagnosis("ignored fixed", 32, _ignores_fixed, reruns=False, predicts=True)


def _parts(trial: Trial) -> Iterator[tuple[str, Array]]:
    """The rows that each way to lose data keeps. A series can lose only its ends, and opaque data has no rows."""
    sample, structure = trial.case.sample, trial.model.structure
    if not isinstance(structure, Exchangeable | Series):
        return
    rows = np.arange(sample.n)
    yield "the last value is left out.", rows[:-1]
    yield "the first value is left out.", rows[1:]
    if isinstance(structure, Exchangeable) and trial.model.variables:
        values = sample.response.reshape(sample.n, -1)
        whole_rows = values if sample.y is None else np.c_[sample.x, values]
        yield "repeated values are counted once.", np.sort(np.unique(whole_rows, axis=0, return_index=True)[1])
        yield "zeros are dropped.", rows[values.any(axis=1)]
        yield "values that are not positive are dropped.", rows[(values > 0).all(axis=1)]
    for limit in _USUAL_LIMITS:
        yield f"only the first {limit} values are used.", rows[:limit]


@known_mistakes("dropped data", 40, fits_round_numbers=True)
def dropped_data(trial: Trial) -> Iterator[tuple[str, Params | None]]:
    """The answer is the maximum for a part of the data."""
    sample = trial.case.sample
    for text, rows in _parts(trial):
        if len(rows) < sample.n:
            yield text, _fitted(trial, sample.take(rows))
