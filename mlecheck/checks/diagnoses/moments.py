"""The method of moments, in place of maximum likelihood."""

import warnings
from collections.abc import Sequence

import numpy as np

from mlecheck.checks.diagnosis import Diagnosis, Rerun, free
from mlecheck.checks.trial import Trial
from mlecheck.numerics.types import Params

_NEAR = 1e-3  # In standard deviations: room for a solver's tolerance, and for typed digits.
_EXACT = 1e-7


def _matches_moments(trial: Trial, params: Params, within: float = _NEAR) -> bool:
    """Whether the distribution has the sample's mean, and with two free parameters or more its variance too."""
    peer, data = trial.model.scipy, trial.data
    assert peer
    with warnings.catch_warnings(action="ignore"):
        mean, variance = peer.distribution.stats(moments="mv", **peer.keywords(params))
    own = data.mean((data.x - data.mean(data.x)) ** 2)
    if not abs(mean - data.mean(data.x)) < within * np.sqrt(own):
        return False
    either = own * np.array([1, data.count / (data.count - 1)])
    return len(free(trial)) < 2 or bool(np.isclose(variance, either, rtol=2 * within, atol=0).any())


def _has_moments(trial: Trial) -> bool:
    data = trial.data
    return trial.model.scipy is not None and data.complete and not data.ndim and data.n > 1


def moments(trial: Trial) -> bool:
    """The answer matches the sample's moments, which the maximum does not."""
    if not _has_moments(trial) or not trial.gap > trial.notable:
        return False
    return _matches_moments(trial, trial.point) and not _matches_moments(trial, trial.best.params)


class _Moments(Diagnosis):
    def explain(self, wrong: Sequence[Trial], right: Sequence[Trial], rerun: Rerun) -> str | None:
        """The method of moments matches them on all data, so also where its answer happens to be right."""
        if not all(_has_moments(trial) and trial.gap > trial.notable for trial in wrong):
            return None
        # On one data set the maximum may match them too by chance. That one then says nothing either way.
        if not all(_matches_moments(trial, trial.point) for trial in wrong) or not any(map(self.test, wrong)):
            return None
        if not all(_matches_moments(trial, trial.point) for trial in right if _has_moments(trial) and free(trial)):
            return None
        # One equation on one data set can hold roughly by chance, and two values are fitted alike by many methods.
        telling = [trial for trial in filter(self.test, wrong) if len(np.unique(trial.data.x)) > 2]
        equations = sum(min(len(free(trial)), 2) for trial in telling)
        if equations < 2 and not any(_matches_moments(trial, trial.point, _EXACT) for trial in telling):
            return None
        return "this is the method of moments, not maximum likelihood."


MOMENTS = _Moments("moments", 60, moments, reruns=False, predicts=True)
