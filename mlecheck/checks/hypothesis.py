"""What a diagnosis is: a hypothesis that is tested on a failing trial."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.trial import Trial
from mlecheck.families.likelihood import loglik
from mlecheck.numerics.types import Params

# Calls the subject on another case. It gives None for None, and where the call was lost.
Rerun = Callable[[Case | None], Trial | None]
Formula = Callable[[Trial], Iterator[tuple[str, Params | None]]]


@dataclass(frozen=True)
class Hypothesis:
    """`test` gives the likely cause in a sentence or two, or None. The first by `rank` that fits is shown."""

    name: str
    rank: int
    test: Callable[[Trial, Rerun], str | None]
    reruns: bool = True  # It calls the subject again, so `verify` cannot use it.
    predicts: bool = False  # It gives the answer as a function of the data, which rules out state and chance.


def experiment(name: str, rank: int) -> Callable[[Callable[[Trial, Rerun], str | None]], Hypothesis]:
    """A hypothesis that is tested by calling the subject on other data."""
    return lambda test: Hypothesis(name, rank, test)


def formula(name: str, rank: int, predicts: bool = True) -> Callable[[Formula], Hypothesis]:
    """A hypothesis that yields each cause that it knows, with the answer that this cause would give."""

    def decorate(predict: Formula) -> Hypothesis:
        def test(trial: Trial, rerun: Rerun) -> str | None:
            if not trial.gap > trial.notable:
                return None
            return next((text for text, params in predict(trial) if params and resembles(trial, params)), None)

        return Hypothesis(name, rank, test, reruns=False, predicts=predicts)

    return decorate


def resembles(trial: Trial, params: Params) -> bool:
    """Whether the answer is this point, but for a difference that is small beside its gap."""
    point = trial.point
    if any(np.shape(params[name]) != np.shape(value) for name, value in point.items()):
        return False
    if all(np.allclose(params[name], value, rtol=1e-12, atol=0) for name, value in point.items()):
        return True
    if not trial.family.contains(params) or trial.loglik == -np.inf:
        return False
    near = min(0.02 * trial.gap, 0.002 * trial.data.count + 1e-4 * trial.gap)
    # Two points on opposite sides of the maximum can share a height, but not with the points between them.
    between = {name: (params[name] + value) / 2 for name, value in point.items()}
    mixed = [point | {name: params[name]} for name in point]
    return all(abs(loglik(trial.family, trial.data, at) - trial.loglik) < near for at in (params, between, *mixed))


def free(trial: Trial) -> list[str]:
    return [name for name in trial.family.parameters if name not in trial.case.fixed]
