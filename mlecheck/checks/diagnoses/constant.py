import numpy as np

from mlecheck.cases.case import usual_dtype
from mlecheck.checks.diagnosis import Rerun, experiment
from mlecheck.checks.trial import Trial


@experiment("constant", 65)
def constant(trial: Trial, rerun: Rerun) -> str | None:
    """The same answer comes back for fresh data from other parameters."""
    if not trial.gap > trial.notable or trial.case.fixed:
        return None
    model, seen = trial.model, 0
    for level in (0.2, 0.8, 0.35, 0.65):
        truth = model.draw_at(level, trial.rng, trial.data.dim)
        other = rerun(trial.case.vary(model.simulate(trial.rng, 100, truth), dtype=usual_dtype(model), hint=truth))
        if other is not None:
            if not other.valid or not all(np.array_equal(other.point[name], trial.point[name]) for name in truth):
                return None
            seen += 1
    return "the answer does not depend on the data." if seen > 1 else None
