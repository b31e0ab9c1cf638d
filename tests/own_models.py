"""Right definitions of users' models, written as plainly and as loosely as users write them."""

import math
from functools import cache

import numpy as np
from scipy import special, stats

from mlecheck.core.kinds.interval import Interval, Location, Probability, Scale, Shape
from mlecheck.models.user.defined_family import define_family

SHAPE_SCALE = {"shape": Shape(), "scale": Scale()}
LOC_SCALE = {"loc": Location(), "scale": Scale()}


def _branching_logpdf(x, loc, scale):
    if scale <= 0:
        raise ValueError("scale must be positive")
    x = np.asarray(x, dtype=float)
    x -= loc
    return -x / scale - np.exp(-x / scale) - math.log(scale)


def _masked_logpdf(x, loc, scale):
    values = -(x - loc) / scale - np.log(scale)
    values[x < loc] = -np.inf
    return values


DEFINITIONS = {
    "lomax": {
        "parameters": SHAPE_SCALE,
        "logpdf": lambda x, shape, scale: np.log(shape / scale) - (shape + 1) * np.log1p(x / scale),
        "sample": lambda rng, n, shape, scale: scale * rng.pareto(shape, n),
        "logsf": lambda x, shape, scale: -shape * np.log1p(x / scale),
    },
    "cancelling_lomax": {
        "parameters": SHAPE_SCALE,
        "logpdf": lambda x, shape, scale: (
            np.log(shape) + shape * np.log(scale) - (shape + 1) * np.log(np.asarray(x) + scale)
        ),
        "sample": lambda rng, n, shape, scale: scale * rng.pareto(shape, n),
    },
    "kumaraswamy": {
        "parameters": {"a": Shape(), "b": Shape()},
        "logpdf": lambda x, a, b: np.log(a * b) + (a - 1) * np.log(x) + (b - 1) * np.log1p(-(x**a)),
        "sample": lambda rng, n, a, b: (1 - rng.random(n) ** (1 / b)) ** (1 / a),
    },
    "u_shaped_beta": {
        "parameters": {"a": Shape(ordinary=(0.05, 0.5)), "b": Shape(ordinary=(0.05, 0.5))},
        "logpdf": lambda x, a, b: stats.beta.logpdf(x, a, b),
        "sample": lambda rng, n, a, b: rng.beta(a, b, n),
    },
    "heavy_frechet": {
        "parameters": {"shape": Shape(ordinary=(0.1, 0.5)), "scale": Scale()},
        "logpdf": lambda x, shape, scale: stats.invweibull.logpdf(x, shape, scale=scale),
        "sample": lambda rng, n, shape, scale: scale / rng.weibull(shape, n),
    },
    "gamma_by_rate": {
        "parameters": {"shape": Shape(), "rate": Scale()},
        "logpdf": lambda x, shape, rate: np.log(
            rate**shape * x ** (shape - 1) * np.exp(-rate * x) / special.gamma(shape)
        ),
        "sample": lambda rng, n, shape, rate: rng.gamma(shape, 1 / rate, n),
    },
    "scalar_lognormal": {
        "parameters": {"mu": Location(), "sigma": Scale()},
        "logpdf": lambda x, mu, sigma: (
            -math.log(x * sigma * math.sqrt(2 * math.pi)) - ((math.log(x) - mu) / sigma) ** 2 / 2
        ),
        "sample": lambda rng, n, mu, sigma: [rng.lognormal(mu, sigma) for _ in range(n)],
    },
    "branching_gumbel": {
        "parameters": LOC_SCALE,
        "logpdf": _branching_logpdf,
        "sample": lambda rng, n, loc, scale: rng.gumbel(loc, scale, n),
    },
    "pareto": {
        "parameters": SHAPE_SCALE,
        "logpdf": lambda x, shape, scale: np.where(x >= scale, np.log(shape / x) + shape * np.log(scale / x), -np.inf),
        "sample": lambda rng, n, shape, scale: scale * (1 + rng.pareto(shape, n)),
    },
    "shifted_exponential": {
        "parameters": LOC_SCALE,
        "logpdf": _masked_logpdf,
        "sample": lambda rng, n, loc, scale: loc + rng.exponential(scale, n),
    },
    "centred_uniform": {
        "parameters": LOC_SCALE,
        "logpdf": lambda x, loc, scale: np.log((abs(x - loc) <= scale) / (2 * scale)),
        "sample": lambda rng, n, loc, scale: rng.uniform(loc - scale, loc + scale, n),
    },
    "laplace": {
        "parameters": LOC_SCALE,
        "logpdf": lambda x, loc, scale: -abs(x - loc) / scale - np.log(2 * scale),
        "sample": lambda rng, n, loc, scale: rng.laplace(loc, scale, n),
    },
    "weibull_3": {
        "parameters": {"shape": Shape()} | LOC_SCALE,
        "logpdf": lambda x, shape, loc, scale: stats.weibull_min.logpdf(x, shape, loc, scale),
        "sample": lambda rng, n, shape, loc, scale: loc + scale * rng.weibull(shape, n),
    },
    "two_humps": {
        "parameters": {"p": Probability(), "gap": Interval(0, ordinary=(1, 1000))},
        "logpdf": lambda x, p, gap: (
            np.logaddexp(np.log(p) - x**2 / 2, np.log1p(-p) - (x - gap) ** 2 / 2) - np.log(2 * np.pi) / 2
        ),
        "sample": lambda rng, n, p, gap: rng.normal(gap * (rng.random(n) > p)),
    },
    "inflated_poisson": {
        "parameters": {"zeros": Probability(), "rate": Shape()},
        "logpdf": lambda x, zeros, rate: np.log(zeros * (x == 0) + (1 - zeros) * stats.poisson.pmf(x, rate)),
        "sample": lambda rng, n, zeros, rate: rng.poisson(rate, n) * (rng.random(n) > zeros),
    },
    "inflated_exponential": {
        "parameters": {"zeros": Probability(), "scale": Scale()},
        "logpdf": lambda x, zeros, scale: np.where(x == 0, np.log(zeros), np.log((1 - zeros) / scale) - x / scale),
        "sample": lambda rng, n, zeros, scale: rng.exponential(scale, n) * (rng.random(n) > zeros),
    },
    "binomial": {
        "parameters": {"p": Probability()},
        "logpdf": lambda x, p: stats.binom.logpmf(x, 10, p),
        "sample": lambda rng, n, p: rng.binomial(10, p, n),
    },
    "truncated_poisson": {
        "parameters": {"rate": Shape()},
        "logpdf": lambda x, rate: x * np.log(rate) - rate - special.gammaln(x + 1) - np.log1p(-np.exp(-rate)),
        "sample": lambda rng, n, rate: 1 + rng.poisson(rate + np.log1p(rng.random(n) * np.expm1(-rate))),
    },
    "yule_simon": {
        "parameters": {"rho": Shape()},
        "logpdf": lambda x, rho: np.log(rho) + special.betaln(x, rho + 1),
        "sample": lambda rng, n, rho: rng.geometric(np.exp(-rng.exponential(1 / rho, n))),
        "logsf": lambda x, rho: np.log(x) + special.betaln(x, rho + 1),
    },
}


def define(name, **changes):
    return define_family(name, **DEFINITIONS[name] | changes)


own = cache(define)
