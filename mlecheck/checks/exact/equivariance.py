"""The answer on the changed data is judged there, against the first answer carried over.

So the witness is a gap like any other, and no slip in carrying parameters over could accuse right code.
"""

from collections.abc import Callable, Iterator

from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.checks.check import FOLLOW_EVERY, check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.kinds.positive_definite import random_rotation
from mlecheck.core.variables import Variable


def _moves(case: Case, variable: Variable, rng: Generator) -> Iterator[Callable[[], Case | None]]:
    if variable.shifts:
        yield lambda: case.transformed(variable, rng.uniform(-5, 5) * variable.spread(case.data), 1.0)
    if variable.rescales:
        yield lambda: case.transformed(variable, 0.0, log_uniform(rng.random(), 0.5, 2.0))
    if variable.rotates:
        yield lambda: case.transformed(variable, 0.0, random_rotation(rng, case.sample.dim))


def _changed(trial: Trial) -> Case | None:
    """Small changes only: data that is hard in another way belongs to another regime."""
    case, rng, model = trial.case, trial.rng, trial.model
    rearrangements = model.structure.rearrangements(case.sample, rng)
    moves = [] if case.retyped else [move for variable in model.variables for move in _moves(case, variable, rng)]
    if not rearrangements and not moves:
        return None
    # The changes take turns, so that none is left out by chance. Costly cases are too few for that.
    count = len(rearrangements) + len(moves)
    choice = rng.integers(count) if case.costly else trial.index // FOLLOW_EVERY % count
    return moves[choice]() if choice < len(moves) else case.vary(rearrangements[choice - len(moves)]())


@check(
    "equivariance",
    60,
    applies=lambda trial: trial.first is not None and not trial.refused and not trial.reply.lost,
    skipped="there was no right answer to follow up",
    follow_up=_changed,
    proposes=True,
)
def equivariance(trial: Trial) -> Fault | None:
    """A right answer stays right when the data is reordered, repeated, shifted, rescaled or rotated."""
    lead = "the answer was right until the data was reordered, repeated or moved"
    if trial.flaw:
        return Fault(f"{lead}: then the subject {trial.flaw}")
    return trial.challenge(trial.best.params, lead, trial.best.loglik) if trial.valid else None
