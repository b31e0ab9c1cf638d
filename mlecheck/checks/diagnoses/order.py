"""A cause that lies in the order of the rows."""

from mlecheck.cases.order import can_be_sorted
from mlecheck.checks.diagnosis import Rerun, experiment, is_right
from mlecheck.checks.trial import Trial

_SHUFFLES = 4
_FEWEST = 8  # Rows. Fewer are often left in the same order by a shuffle.


@experiment("order", 60)
def other_order(trial: Trial, rerun: Rerun) -> str | None:
    """Each of several shuffles of the rows gets a right answer, and this order again does not."""
    case = trial.case
    if not can_be_sorted(trial.model) or trial.model.multimodal or case.sample.n < _FEWEST:
        return None
    shuffles = (case.vary(case.sample.take(trial.rng.permutation(case.sample.n))) for _ in range(_SHUFFLES))
    if all(is_right(rerun(shuffled)) for shuffled in shuffles) and (again := rerun(case)) and not again.right:
        return "it depends on the order of the rows: the same rows, shuffled, get a right answer."
    return None
