from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlecheck.cases.case import admit
from mlecheck.checks.hypothesis import Rerun, experiment, formula, free
from mlecheck.checks.trial import Trial
from mlecheck.families.likelihood import loglik
from mlecheck.families.registry import get_family
from mlecheck.numerics.types import Params
from mlecheck.numerics.whitening import whiten

_ILL = 1e3  # Below this condition number, a design that a rerun gets right proves only luck.
_CURES = (
    "it depends on the columns' units: the answer is right after rescaling them.",
    "a column is far from zero, and the answer is right after standardising. Subtract its mean first.",
    "the columns are nearly collinear, and the answer is right for orthogonal ones. Solve by QR.",
)


@formula("N-p", 9)
def residual_divisor(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is the maximum, with the unbiased estimate of the residual variance."""
    best, data = trial.best.params, trial.data
    if trial.family.regression and "sd" in free(trial):
        text = "the residual variance is divided by N-p, as for an unbiased estimate. The MLE divides by N."
        for count in (data.count, data.n, trial.case.sample.n):
            if count > data.dim:
                yield text, best | {"sd": best["sd"] * np.sqrt(data.count / (count - data.dim))}


@formula("other model", 25)
def other_model(trial: Trial) -> Iterator[tuple[str, Params]]:
    """The answer is the maximum of a neighbouring model, or has its coefficients out of place."""
    if not trial.family.regression or "coef" not in free(trial):
        return
    best, data = trial.best.params, trial.data
    # Out of place, a solver's last digits can move ℓ a long way. So the answer is also judged put back in order.
    ordered = trial.point | {"coef": np.roll(trial.point["coef"], 1)}
    cured = trial.best.loglik - loglik(trial.family, data, ordered) < trial.notable
    rolled = trial.point if cured else best | {"coef": np.roll(best["coef"], -1)}
    yield "the intercept comes last. It belongs first.", rolled
    dropped = data.dim > 1 and trial.point["coef"][0] == 0
    if dropped and (case := trial.case.vary(replace(data, x=data.x[:, 1:]), dtype="float64", hint=None)):
        yield "the intercept is dropped.", case.best | {"coef": np.append(0.0, case.best["coef"])}
    for name in ("logit", "probit", "poisson_regression", "linear"):
        if name != trial.family.name and (case := admit(get_family(name), data, {}, "float64")):
            yield f"these are the coefficients of the {name} family.", best | {"coef": case.best["coef"]}


@experiment("design", 85)
def design(trial: Trial, rerun: Rerun) -> str | None:
    """The answer is right once the columns of the design are rescaled, centred or made orthogonal."""
    data = trial.data
    if not trial.family.regression or "coef" not in free(trial) or trial.family.condition(data, trial.case.best) < _ILL:
        return None
    x, (intercept, regressors) = data.x, np.hsplit(data.x, [1])
    centred = regressors - regressors.mean(axis=0)
    designs = x / np.abs(x).max(axis=0), np.c_[intercept, centred / centred.std(axis=0)], x @ whiten(x)[1] * data.n**0.5
    for text, cured in zip(_CURES, designs, strict=True):
        cured[:, :1] = intercept
        if np.linalg.cond(cured) < _ILL:
            again = rerun(trial.case.vary(replace(data, x=cured), dtype="float64", hint=None))
            if again and again.right:
                return text
    return None
