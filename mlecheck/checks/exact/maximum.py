import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.core.coordinates import Coordinates


def _why_impossible(trial: Trial) -> str:
    coordinates = Coordinates(trial.model, trial.data, trial.point, trial.case.fixed)
    ulps = 8 * np.finfo(float).eps * np.abs(trial.data.x).max() / trial.model.spread(trial.data)
    steps = np.vstack([np.eye(coordinates.size), -np.eye(coordinates.size), 1 - 2 * np.eye(coordinates.size)]) * max(
        ulps, 1e-14
    )
    if coordinates.size and np.isfinite(coordinates.loglik(steps)).any():
        return "an end point misses a data value by a rounding step or less, which makes that value impossible"
    return "the answer makes some of the data impossible"


@check("maximum", 20)
def maximum(trial: Trial) -> Fault | None:
    """The answer's log-likelihood is within the tolerance of the best point known."""
    if trial.gap < -trial.notable and trial.model.region:
        where = f"the regular region is {trial.model.region}"
        return Fault(f"the answer beats every regular maximum by climbing a spike or nearing a limit; {where}", "warn")
    message = _why_impossible(trial) if trial.loglik == -np.inf else "the answer is not the maximum"
    return trial.challenge(trial.best.params, message, trial.best.loglik)
