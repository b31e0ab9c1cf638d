"""lifelines: its parametric fitters of one variable."""

from functools import partial
from typing import Any

import lifelines
import numpy as np

KNOWN = [{"check": "answers", "regime": "window", "reason": "lifelines has late entry, but no truncation from above"}]


def _fit(
    fitter: Any, names: dict, x: Any, weights: Any = None, censored: Any = None, upper: Any = None, window: Any = None
) -> dict:
    low, high = window or (0, np.inf)
    if high < np.inf:
        raise ValueError("lifelines takes no upper end of a window")
    entry = np.full(len(x), low) if low > 0 else None
    if upper is None:
        model = fitter().fit(x, None if censored is None else ~censored, entry=entry, weights=weights)
    else:
        model = fitter().fit_interval_censoring(x, upper, entry=entry, weights=weights)
    variances = model.variance_matrix_
    stderr = {ours: np.sqrt(variances.loc[theirs, theirs]) for ours, theirs in names.items()}
    found = {ours: getattr(model, theirs) for ours, theirs in names.items()}
    return found | {"stderr": stderr, "loglik": model.log_likelihood_}


exponential = partial(_fit, lifelines.ExponentialFitter, {"scale": "lambda_"})
log_logistic = partial(_fit, lifelines.LogLogisticFitter, {"shape": "beta_", "scale": "alpha_"})
lognormal = partial(_fit, lifelines.LogNormalFitter, {"meanlog": "mu_", "sdlog": "sigma_"})
weibull = partial(_fit, lifelines.WeibullFitter, {"shape": "rho_", "scale": "lambda_"})
