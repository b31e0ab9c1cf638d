from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlecheck.checks.diagnosis import Diagnosis, Rerun, formula
from mlecheck.checks.trial import Trial
from mlecheck.core.data import Data
from mlecheck.numerics.types import Params


def _fitted(trial: Trial, sample: Data) -> Params | None:
    case = trial.case.vary(sample, dtype="float64")
    return case.best if case else None


@formula("ignored keyword", 30)
def ignored_keyword(trial: Trial) -> Iterator[tuple[str, Params | None]]:
    """The answer is the maximum for the same data without one keyword."""
    case, sample = trial.case, trial.case.sample
    for name in case.keywords.keys() - {"fixed"}:
        yield f"`{name}` is ignored.", _fitted(trial, replace(sample, **{name: None}))  # type: ignore[arg-type]
    if sample.censored is not None:
        yield "the censored values are dropped.", _fitted(trial, sample.take(~sample.censored))
        yield "`censored` is read the wrong way round.", _fitted(trial, replace(sample, censored=~sample.censored))
    if sample.weights is not None:
        for words, weights in (("rounded down", np.floor(sample.weights)), ("squared", sample.weights**2)):
            yield f"the weights are {words}.", _fitted(trial, replace(sample, weights=weights))
    if sample.upper is not None:
        ends = np.ma.masked_invalid([sample.x, sample.upper])
        middle = replace(sample, x=ends.mean(axis=0).filled(np.nan), upper=None)
        yield "each interval is replaced by its midpoint.", _fitted(trial, middle)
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


@formula("dropped data", 40, loose=True)
def dropped_data(trial: Trial) -> Iterator[tuple[str, Params | None]]:
    """The answer is the maximum for a part of the data."""
    sample = trial.case.sample
    rows, values = np.arange(sample.n), sample.x.reshape(sample.n, -1)
    kept = {
        "the last value is left out.": rows[:-1],
        "the first value is left out.": rows[1:],
        "repeated values are counted once.": np.sort(np.unique(values, axis=0, return_index=True)[1]),
        "zeros are dropped.": rows[values.any(axis=1)],
        "values that are not positive are dropped.": rows[(values > 0).all(axis=1)],
    }
    caps = [cap for base in (2.0 ** np.arange(6, 20), np.outer([1, 2, 5], 10 ** np.arange(2, 6))) for cap in base.flat]
    for cap in sorted(int(cap) for cap in caps if cap < sample.n):
        kept[f"only the first {cap} values are used."] = rows[:cap]
    for text, part in kept.items():
        if len(part) < sample.n:
            yield text, _fitted(trial, sample.take(part))
