"""What a statistical check is, and the one test that they all use. docs/method.md has the derivation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlecheck.checks.trial import Trial
from mlecheck.core.batches import same_shapes
from mlecheck.core.coordinates import Coordinates
from mlecheck.numerics.types import Array, Params

BUDGET = 1e-6  # The chance, at most, that the statistical checks of one run raise a false alarm.
_BETS = np.array([0.1, 0.25, 0.5, 0.75, 0.95])

# The trials of one true point, one for each N of the study.
Replicate = Sequence[Trial]


class Evidence(NamedTuple):
    """A row of scores for each replicate, and what to plot at each N.

    Scores lie in [-1, 1], and count against the subject when positive.
    """

    scores: Array
    subject: list[float]
    reference: list[float]
    expected: list[float]
    message: str  # For a failure.


@dataclass(frozen=True)
class Study:
    """A function of many replicates, whose docstring is the sentence that the report and the docs show."""

    name: str
    rank: int
    judge: Callable[[list[Replicate]], Evidence]
    sizes: tuple[int, ...]
    replicates: int
    applies: Callable[[Trial], bool] = lambda trial: trial.judged
    skipped: str = "too few answers could be judged"


def p_value(scores: Array) -> float:
    """Evidence that some column of scores has a positive mean.

    This is a test by betting. Staking a share of one's wealth on each score cannot gain on average if no mean is
    positive, so the final wealth, averaged over shares and columns, is an e-value. Its reciprocal is a p-value.
    """
    log_wealth = np.log1p(_BETS[:, None, None] * scores).sum(axis=1)
    wealth = np.exp(log_wealth).mean()
    return float(min(1.0, 1 / wealth))


def errors(trial: Trial, held: Sequence[str] = ()) -> tuple[float, float]:
    """How far the subject's answer and the reference's lie from the truth, in its local coordinates."""
    assert trial.case.truth
    model = trial.model
    coordinates = Coordinates(model, trial.data, model.ordered(trial.case.truth), [*held, *model.always_on_edge])

    def distance(params: Params) -> float:
        if not same_shapes(coordinates.centre, params):
            return np.nan
        return float(np.linalg.norm(coordinates.step_to(model.ordered(params))))

    return distance(trial.point), distance(trial.best.params)


def typical(values: Array) -> Array:
    """The root mean square down the first axis, leaving out estimates on an edge, whose error is infinite."""
    finite = np.isfinite(values)
    squares = np.where(finite, np.square(values), 0)
    return np.sqrt(squares.sum(axis=0) / finite.sum(axis=0))
