"""reliability: its fitters of one and two parameters, with their plots and tables switched off."""

import contextlib
import io
import re
import warnings
from functools import partial
from typing import Any

from reliability import Fitters

KNOWN = [
    {"family": "exponential", "regime": regime, "reason": "reliability drops zeros, and warns that it has"}
    for regime in ("boundary", "ties", "dtypes")
]


def _fit(fitter: Any, names: dict, x: Any, censored: Any = None) -> dict:
    data = {"failures": x} if censored is None else {"failures": x[~censored], "right_censored": x[censored]}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        model = fitter(**data, show_probability_plot=False, print_results=False)
    if said := re.sub(r"\x1b\[[\d;]*m", "", printed.getvalue()).strip():  # It prints its warnings, in colour.
        warnings.warn(said, stacklevel=1)
    stderr = {ours: getattr(model, f"{theirs}_SE") for ours, theirs in names.items()}
    found = {ours: getattr(model, theirs) for ours, theirs in names.items()}
    # With no optimiser named, it has fallen back to least squares.
    return found | {"stderr": stderr, "loglik": model.loglik, "converged": model.optimizer is not None}


beta = partial(_fit, Fitters.Fit_Beta_2P, {"a": "alpha", "b": "beta"})
exponential = partial(_fit, Fitters.Fit_Exponential_1P, {"rate": "Lambda"})
gamma = partial(_fit, Fitters.Fit_Gamma_2P, {"shape": "beta", "scale": "alpha"})
gumbel_min = partial(_fit, Fitters.Fit_Gumbel_2P, {"loc": "mu", "scale": "sigma"})
log_logistic = partial(_fit, Fitters.Fit_Loglogistic_2P, {"shape": "beta", "scale": "alpha"})
lognormal = partial(_fit, Fitters.Fit_Lognormal_2P, {"meanlog": "mu", "sdlog": "sigma"})
normal = partial(_fit, Fitters.Fit_Normal_2P, {"mean": "mu", "sd": "sigma"})
weibull = partial(_fit, Fitters.Fit_Weibull_2P, {"shape": "beta", "scale": "alpha"})

CALLS = {
    "beta": "reliability.Fitters.Fit_Beta_2P",
    "exponential": "reliability.Fitters.Fit_Exponential_1P",
    "gamma": "reliability.Fitters.Fit_Gamma_2P",
    "gumbel_min": "reliability.Fitters.Fit_Gumbel_2P",
    "log_logistic": "reliability.Fitters.Fit_Loglogistic_2P",
    "lognormal": "reliability.Fitters.Fit_Lognormal_2P",
    "normal": "reliability.Fitters.Fit_Normal_2P",
    "weibull": "reliability.Fitters.Fit_Weibull_2P",
}
