"""scipy.stats: each distribution's `fit`, with `loc` held where the family has none."""

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import optimize, stats

from .readers.scipy import parameter_names

KNOWN = [
    {"family": family, "check": "maximum", "reason": "scipy.stats.fit keeps nbinom's n whole, as its docs say"}
    for family in ("negative_binomial", "scipy.stats.nbinom")
]

# Parameters that are a function of scipy's: ours from theirs, and theirs from ours.
_LOG = {"meanlog": (np.log, np.exp)}
_NEGATED = {"xi": (np.negative, np.negative)}


def _fit(name: str, x: Any, censored: Any = None, upper: Any = None, fixed: Any = None) -> dict:
    distribution = getattr(stats, name)
    if censored is not None:
        x = stats.CensoredData.right_censored(x, censored)
    if upper is not None:
        x = stats.CensoredData.interval_censored(x, upper)
    values = distribution.fit(x, **{f"f{key}": value for key, value in (fixed or {}).items()})
    return dict(zip(parameter_names(distribution), values))


def _family(name: str, held: dict, convert: Any = None, **names: str) -> Any:
    """`names` gives scipy's name for each of the family's parameters."""
    maps = dict.fromkeys(names, (float, float)) | (convert or {})

    def fit(x: Any, censored: Any = None, upper: Any = None, fixed: Any = None) -> dict:
        given = {names[ours]: maps[ours][1](value) for ours, value in (fixed or {}).items()}
        found = _fit(name, x, censored, upper, held | given)
        return {ours: maps[ours][0](found[theirs]) for ours, theirs in names.items()}

    return fit


def _counts(name: str, x: Any) -> dict:
    """A discrete fit needs bounds. These hold the maximum with room to spare, and scipy cuts them to the domain."""
    distribution = getattr(stats, name)
    shapes = parameter_names(distribution)[:-1]
    top = 20.0 + len(x) + 2.0 * np.abs(x).max() + x.var()
    search = partial(optimize.differential_evolution, seed=0)  # Its default search, but repeatable.
    result = stats.fit(distribution, x, dict.fromkeys(shapes, (0, top)), optimizer=search)
    return dict(zip(shapes, result.params), loglik=-result.nllf(), converged=result.success)


def poisson(x: Any) -> dict:
    found = _counts("poisson", x)
    return {"rate": found.pop("mu"), **found}


def inverse_gaussian(x: Any, censored: Any = None, upper: Any = None) -> dict:
    found = _fit("invgauss", x, censored, upper, {"loc": 0})
    return {"mean": float(found["mu"]) * float(found["scale"]), "shape": found["scale"]}


def uniform(x: Any) -> dict:
    loc, scale = stats.uniform.fit(x)
    # The sum can round to just below a value that scipy's own density includes.
    return {"low": loc, "high": x[stats.uniform.pdf(x, loc, scale) > 0].astype(float).max(initial=loc + scale)}


def mvnormal(x: Any, fixed: Any = None) -> dict:
    mean, cov = stats.multivariate_normal.fit(x, **{f"fix_{key}": value for key, value in (fixed or {}).items()})
    return {"mean": mean, "cov": cov}


def mvnormal_zero_mean(x: Any) -> dict:
    return {"cov": stats.multivariate_normal.fit(x, fix_mean=np.zeros(x.shape[1]))[1]}


bernoulli = partial(_counts, "bernoulli")
beta = _family("beta", {"loc": 0, "scale": 1}, a="a", b="b")
cauchy = _family("cauchy", {}, loc="loc", scale="scale")
exponential = _family("expon", {"loc": 0}, scale="scale")
frechet = _family("invweibull", {"loc": 0}, shape="c", scale="scale")
gamma = _family("gamma", {"loc": 0}, shape="a", scale="scale")
geometric = partial(_counts, "geom")
gev = _family("genextreme", {}, _NEGATED, loc="loc", scale="scale", xi="c")
gpd = _family("genpareto", {"loc": 0}, scale="scale", xi="c")
gumbel = _family("gumbel_r", {}, loc="loc", scale="scale")
gumbel_min = _family("gumbel_l", {}, loc="loc", scale="scale")
half_normal = _family("halfnorm", {"loc": 0}, scale="scale")
inverse_gamma = _family("invgamma", {"loc": 0}, shape="a", scale="scale")
laplace = _family("laplace", {}, loc="loc", scale="scale")
log_logistic = _family("fisk", {"loc": 0}, shape="c", scale="scale")
logistic = _family("logistic", {}, loc="loc", scale="scale")
lognormal = _family("lognorm", {"loc": 0}, _LOG, meanlog="scale", sdlog="s")
nakagami = _family("nakagami", {"loc": 0}, shape="nu", scale="scale")
negative_binomial = partial(_counts, "nbinom")
normal = _family("norm", {}, mean="loc", sd="scale")
pareto = _family("pareto", {"loc": 0}, shape="b", scale="scale")
rayleigh = _family("rayleigh", {"loc": 0}, scale="scale")
student_t = _family("t", {}, df="df", loc="loc", scale="scale")
von_mises = _family("vonmises", {"scale": 1}, loc="loc", kappa="kappa")
weibull = _family("weibull_min", {"loc": 0}, shape="c", scale="scale")

# For the families scipy.stats.NAME, in which `loc` and `scale` are free.
STATS = SimpleNamespace(
    **{name: partial(_fit, name) for name, one in vars(stats).items() if isinstance(one, stats.rv_continuous)},
    **{name: partial(_counts, name) for name, one in vars(stats).items() if isinstance(one, stats.rv_discrete)},
)

_NAMES = {
    "beta": "beta", "cauchy": "cauchy", "exponential": "expon", "frechet": "invweibull", "gamma": "gamma",
    "gev": "genextreme", "gpd": "genpareto", "gumbel": "gumbel_r", "gumbel_min": "gumbel_l", "half_normal": "halfnorm",
    "inverse_gamma": "invgamma", "inverse_gaussian": "invgauss", "laplace": "laplace", "log_logistic": "fisk",
    "logistic": "logistic", "lognormal": "lognorm", "mvnormal*": "multivariate_normal", "nakagami": "nakagami",
    "normal": "norm", "pareto": "pareto", "rayleigh": "rayleigh", "student_t": "t", "uniform": "uniform",
    "von_mises": "vonmises", "weibull": "weibull_min",
}  # fmt: skip
_NAMES |= {f"STATS.{name}": name for name, one in vars(STATS).items() if one.func is _fit}
CALLS = {ours: f"scipy.stats.{theirs}.fit" for ours, theirs in _NAMES.items()} | {"*": "scipy.stats.fit"}
