import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial
from mlecheck.core.coordinates import Coordinates


def _why_impossible(trial: Trial) -> str:
    coordinates = Coordinates(trial.model, trial.data, trial.point, trial.case.fixed)
    length = 1e-14  # Of a few rounding steps, in local coordinates.
    if trial.model.variables:
        values = np.abs(trial.data.response)
        largest = values[np.isfinite(values)].max(initial=0.0)
        length = max(length, 8 * np.finfo(float).eps * largest / trial.model.spread(trial.data))
    axes = np.eye(coordinates.size)
    steps = length * np.vstack([axes, -axes, 1 - 2 * axes])
    if coordinates.size and np.isfinite(coordinates.loglik(steps)).any():
        return "an end point misses a data value by a rounding step or less, which makes that value impossible"
    return "the answer makes some of the data impossible"


@check("maximum", 20)
def maximum(trial: Trial) -> Fault | None:
    """The answer's log-likelihood is within the tolerance of the best point known."""
    if trial.gap < -trial.notable and trial.model.region:
        where = f"the regular region is {trial.model.region}"
        return Fault(f"the answer beats every regular maximum by climbing a spike or nearing a limit; {where}", "warn")
    if trial.refused:
        message = "the fit did not converge: it came with `converged` false, short of the maximum"
    elif trial.loglik == -np.inf:
        message = _why_impossible(trial)
    else:
        message = "the answer is not the maximum"
    return trial.challenge(trial.best.params, message, trial.best.loglik)
