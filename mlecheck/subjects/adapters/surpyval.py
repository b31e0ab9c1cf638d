"""surpyval: each distribution's `fit`."""

import contextlib
from typing import Any

import numpy as np
import surpyval


def _family(distribution: Any, *names: str) -> Any:
    """`names` are the family's, in surpyval's order."""
    theirs = dict(zip(names, distribution.parameter_names))

    def fit(
        x: Any, weights: Any = None, censored: Any = None, upper: Any = None, window: Any = None, fixed: Any = None
    ) -> dict:
        rows = {"x": x} if upper is None else {"xl": x, "xr": upper}
        if censored is not None:
            rows["c"] = censored.astype(int)
        if weights is not None:  # They must be positive.
            rows = {key: column[weights > 0] for key, column in (rows | {"w": weights}).items()}
        ends = {key: end for key, end in zip(("tl", "tr"), window or ()) if np.isfinite(end)}
        held = dict(fixed or {})
        if "scale" in held and "rate" in names:
            held["rate"] = 1 / held.pop("scale")
        model = distribution.fit(**rows, **ends, fixed={theirs[name]: held[name] for name in held} or None)
        answer = dict(zip(names, model.params), loglik=-model.neg_ll())
        if weights is None:  # With weights its errors are a sandwich's, as its docs say.
            with contextlib.suppress(ValueError):  # It has none to give.
                answer["stderr"] = dict(zip(names, model.standard_errors()))
        return answer | {"converged": model.maximum == "verified"}

    return fit


def uniform(x: Any, weights: Any = None, fixed: Any = None) -> dict:
    """It takes no censored data."""
    return _family(surpyval.Uniform, "low", "high")(x, weights, fixed=fixed)


beta = _family(surpyval.Beta, "a", "b")
exponential = _family(surpyval.Exponential, "rate")
gamma = _family(surpyval.Gamma, "shape", "rate")
geometric = _family(surpyval.Geometric, "p")
gumbel = _family(surpyval.GumbelLEV, "loc", "scale")
gumbel_min = _family(surpyval.Gumbel, "loc", "scale")
inverse_gaussian = _family(surpyval.InverseGaussian, "mean", "shape")
log_logistic = _family(surpyval.LogLogistic, "scale", "shape")
logistic = _family(surpyval.Logistic, "loc", "scale")
lognormal = _family(surpyval.LogNormal, "meanlog", "sdlog")
normal = _family(surpyval.Normal, "mean", "sd")
poisson = _family(surpyval.Poisson, "rate")
rayleigh = _family(surpyval.Rayleigh, "scale")
weibull = _family(surpyval.Weibull, "scale", "shape")

CALLS = {
    "beta": "surpyval.Beta.fit",
    "exponential": "surpyval.Exponential.fit",
    "gamma": "surpyval.Gamma.fit",
    "geometric": "surpyval.Geometric.fit",
    "gumbel": "surpyval.GumbelLEV.fit",
    "gumbel_min": "surpyval.Gumbel.fit",
    "inverse_gaussian": "surpyval.InverseGaussian.fit",
    "log_logistic": "surpyval.LogLogistic.fit",
    "logistic": "surpyval.Logistic.fit",
    "lognormal": "surpyval.LogNormal.fit",
    "normal": "surpyval.Normal.fit",
    "poisson": "surpyval.Poisson.fit",
    "rayleigh": "surpyval.Rayleigh.fit",
    "weibull": "surpyval.Weibull.fit",
    "uniform": "surpyval.Uniform.fit",
}
