"""hmmlearn: `GaussianHMM`, with its prior on the variances switched off."""

from typing import Any

from hmmlearn.hmm import GaussianHMM

from .readers.hmmlearn import estimate

KNOWN = [
    {"check": "answers", "regime": "outliers", "reason": "with the prior off, a state can collapse onto one far value"}
]
CALLS = {"normal_hmm": "hmmlearn.hmm.GaussianHMM"}


def normal_hmm(x: Any) -> dict:
    model = GaussianHMM(2, covars_prior=0, random_state=0).fit(x[:, None])
    return estimate(model) | {"loglik": model.score(x[:, None]), "converged": model.monitor_.converged}
