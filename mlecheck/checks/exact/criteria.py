"""AIC and BIC, under each of the usual ways to count parameters and observations."""

from collections.abc import Iterable

import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.exact.loglik import loglik_slack, one_number
from mlecheck.checks.trial import Fault, Trial
from mlecheck.core.entries import count_fixed_entries, count_free_numbers
from mlecheck.core.kinds.interval import Scale


def _parameter_counts(trial: Trial) -> list[int]:
    """The number of free parameters, and then the other counts that libraries use."""
    model, point, fixed = trial.model, trial.point, trial.case.fixed
    free = {name: kind for name, kind in model.parameters.items() if name not in fixed}
    count = count_free_numbers(model, point, fixed)
    with_fixed = sum(kind.dimension(point[name]) for name, kind in model.parameters.items())
    counts = [count - model.unidentified(fixed), count, with_fixed]
    # Shares that were estimated as 0 may go uncounted.
    counts.append(sum(kind.n_coordinates(point[name]) for name, kind in free.items()) - count_fixed_entries(model))
    # Least squares leaves the scale uncounted, and a generalised linear model its dispersion.
    is_regression = "y" in model.arguments
    if count > 1 and any(isinstance(kind, Scale) or (is_regression and not kind.ndim) for kind in free.values()):
        counts.append(count - 1)
    return counts


def _observation_counts(trial: Trial) -> list[float]:
    """The total weight, the rows, the events, the terms of ℓ and the groups."""
    data = trial.data
    counts = [data.count, data.n, trial.case.sample.n, data.events, np.size(trial.model.terms(data, trial.point))]
    if data.censored is not None:
        counts.append(np.count_nonzero(~data.censored))
    if data.groups is not None:
        counts.append(len(np.unique(data.groups)))
    return [float(count) for count in counts if count > 0]


def _logliks(trial: Trial) -> list[float]:
    """A criterion may build on the subject's own `loglik`, which has a check of its own."""
    assert trial.answer
    own = one_number(trial.answer.loglik)
    return [trial.loglik] if own is None else [trial.loglik, own]


def _why_not(trial: Trial, name: str) -> str | None:
    if trial.answer is None or getattr(trial.answer, name) is None:
        return None
    if trial.model.no_criteria:
        return trial.model.no_criteria
    if trial.model.unpenalised is not trial.model:
        return "a penalised fit has no agreed number of parameters"
    if not trial.model.exact_constant and one_number(trial.answer.loglik) is None:
        return "this model's ℓ may lack a constant, so it can be checked only against a reported loglik"
    return None


def _applies(trial: Trial, name: str) -> bool:
    reported = trial.answer is not None and getattr(trial.answer, name) is not None
    return reported and trial.judged and bool(np.isfinite(trial.loglik)) and not _why_not(trial, name)


def _judge(trial: Trial, name: str, penalties: Iterable[float], formula: str) -> Fault | None:
    """`penalties` are what the criterion may add for each parameter. The first is the textbook's."""
    assert trial.answer
    given = getattr(trial.answer, name)
    if (reported := one_number(given)) is None:
        return Fault(f"the reported {name} is not one number: {given}")
    counts = _parameter_counts(trial)
    usual = [penalty * count - 2 * loglik for penalty in penalties for count in counts for loglik in _logliks(trial)]
    slack = 2 * loglik_slack(trial) + trial.answer.rounding.get(name, 0.0)
    if any(abs(reported - value) <= slack for value in usual):
        return None
    return Fault(
        f"the reported {name} is {reported:.8g}, but {formula} with k = {counts[0]} is {usual[0]:.8g}, "
        "and no other usual convention gives it"
    )


@check("aic", 92, applies=lambda trial: _applies(trial, "aic"), skipped="", why_not=lambda t: _why_not(t, "aic"))
def aic(trial: Trial) -> Fault | None:
    """A reported `aic` is 2k - 2ℓ at the answer. The scale may be left out of k."""
    return _judge(trial, "aic", [2.0], "2k - 2ℓ")


@check("bic", 94, applies=lambda trial: _applies(trial, "bic"), skipped="", why_not=lambda t: _why_not(t, "bic"))
def bic(trial: Trial) -> Fault | None:
    """A reported `bic` is k log N - 2ℓ at the answer. N may count rows, weights, events or groups."""
    return _judge(trial, "bic", np.log(_observation_counts(trial)), "k log N - 2ℓ")
