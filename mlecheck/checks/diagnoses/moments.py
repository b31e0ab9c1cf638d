import warnings

import numpy as np

from mlecheck.checks.diagnosis import Diagnosis, Rerun
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Params


def _matches_moments(trial: Trial, params: Params) -> bool:
    """Whether the distribution has the sample's mean, and with two parameters or more its variance too."""
    peer, data = trial.model.scipy, trial.data
    assert peer
    with warnings.catch_warnings(action="ignore"):
        mean, variance = peer.distribution.stats(moments="mv", **peer.keywords(params))
    own = data.mean((data.x - data.mean(data.x)) ** 2)
    if not abs(mean - data.mean(data.x)) < 1e-3 * np.sqrt(own):
        return False
    either = own * np.array([1, data.count / (data.count - 1)])
    return len(params) - len(trial.case.fixed) < 2 or bool(np.isclose(variance, either, rtol=2e-3, atol=0).any())


def moments(trial: Trial, rerun: Rerun) -> str | None:
    """The answer matches the sample's moments, which the maximum does not."""
    if trial.model.scipy is None or trial.data.ndim or trial.data.n < 2 or not trial.gap > trial.notable:
        return None
    fits = _matches_moments(trial, trial.point) and not _matches_moments(trial, trial.best.params)
    return "this is the method of moments, not maximum likelihood." if fits else None


MOMENTS = Diagnosis("moments", 60, moments, reruns=False, predicts=True)
