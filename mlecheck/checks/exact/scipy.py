import warnings

import numpy as np

from mlecheck.checks.check import check
from mlecheck.checks.trial import Fault, Trial

_SLOW_CASES = 10
_SLOW_SIZE = 2000


def _applies(trial: Trial) -> bool:
    peer, case = trial.model.scipy, trial.case
    if peer is None or not trial.judged or case.fixed or not case.data.complete or case.data.weights is not None:
        return False
    return not peer.slow or (trial.index < _SLOW_CASES and trial.data.n <= _SLOW_SIZE)


@check("scipy", 50, applies=_applies, skipped="scipy.stats has no fit to compare with here", proposes=True)
def scipy(trial: Trial) -> Fault | None:
    """The fit of scipy.stats is no better."""
    model = trial.model
    with warnings.catch_warnings(action="ignore"):
        try:
            found = model.scipy_fit(trial.data)
        except Exception:  # scipy is a peer under test like any other, and can raise anything.
            found = None
    peer = found and {name: np.asarray(value, dtype=float)[()] for name, value in found.items()}
    value = float(model.loglik(trial.data, peer)) if peer and model.contains(peer) else -np.inf
    if not peer or value < trial.loglik - trial.tolerance:
        return Fault("scipy's own fit was the lower", "pass")
    return trial.challenge(peer, "scipy.stats finds a higher likelihood", value)
