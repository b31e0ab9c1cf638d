"""The answer on the changed data is judged there, against the first answer carried over.

So the witness is a gap like any other, and no slip in carrying parameters over could accuse right code.
"""

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.families.kinds import log_uniform
from mlecheck.families.positive_definite import random_rotation

_MOST_REPEATED = 500


def _changed(trial: Trial) -> Case | None:
    """Small changes only: data that is hard in another way belongs to another regime."""
    case, rng, family = trial.case, trial.rng, trial.family
    n, changes = case.sample.n, ["reorder", "reverse"]
    changes += ["repeat"] * (n <= _MOST_REPEATED)
    if not case.retyped:
        changes += ["shift"] * family.shifts + ["rescale"] * family.rescales
        changes += ["rotate"] * (family.rescales and family.support.ndim)
    match changes[rng.integers(len(changes))]:
        case "reorder":
            return case.vary(case.sample.take(rng.permutation(n)))
        case "reverse":
            return case.vary(case.sample.take(np.arange(n)[::-1]))
        case "repeat":
            return case.vary(case.sample.take(np.arange(2 * n) % n))
        case "shift":
            return case.transformed(rng.uniform(-5, 5) * family.spread(case.data), 1.0)
        case "rescale":
            return case.transformed(0.0, log_uniform(rng.random(), 0.5, 2.0))
    return case.transformed(0.0, random_rotation(rng, case.sample.dim))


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
