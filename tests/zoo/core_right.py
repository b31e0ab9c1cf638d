"""Right fitters for the four core families, each by another route."""

import math
import statistics
from collections import namedtuple
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
from scipy import optimize, special, stats

from zoo import right


def floats(x):
    return np.asarray(x, dtype=float)


@right("normal")
def two_pass(x):
    return {"mean": x.mean(), "sd": x.std()}


@right("normal")
def fsum(x):
    values = floats(x).tolist()
    mean = math.fsum(values) / len(values)
    return {"mean": mean, "var": math.fsum([(value - mean) ** 2 for value in values]) / len(values)}


@right("normal")
def welford(x):
    mean = squares = 0.0
    for count, value in enumerate(floats(x).tolist(), 1):
        change = value - mean
        mean += change / count
        squares += change * (value - mean)
    return SimpleNamespace(mean=mean, sd=math.sqrt(squares / len(x)))


@right("normal", returns="mean,sd")
def qr(x):
    x = floats(x)
    triangle = np.linalg.qr(np.column_stack([np.ones(len(x)), x - x[0]]), mode="r")
    return x[0] + triangle[0, 1] / triangle[0, 0], abs(triangle[1, 1]) / math.sqrt(len(x))


@right("normal", returns=("mean", "sd"))
def scipy_norm(x):
    return stats.norm.fit(floats(x))


@right("normal", returns="mu=mean,sigma2=var")
def shifted_sums(x):
    d = floats(x) - np.median(floats(x))
    return {"mu": np.median(floats(x)) + d.mean(), "sigma2": (d @ d - d.sum() ** 2 / len(d)) / len(d), "n": len(d)}


@right("normal", returns="_,mean,var")
def long_double(x):
    x = np.asarray(x, dtype=np.longdouble)
    return len(x), x.mean(), x.var()


@right("normal")
def unbiased_then_corrected(x):
    x = floats(x)
    Estimate = namedtuple("Estimate", "sd mean")
    return Estimate(x.std(ddof=1) * math.sqrt(1 - 1 / len(x)), statistics.fmean(x.tolist()))


@right("normal")
def root_of_the_score(x):
    x = floats(x)
    z = (x - x[0]) / np.ptp(x)
    centre = z.sum() / len(z)
    squares = (z - centre) @ (z - centre)
    log_sd = optimize.brentq(lambda t: squares * math.exp(-2 * t) - len(z), -20, 2)
    return {"mean": x[0] + np.ptp(x) * centre, "sd": np.ptp(x) * math.exp(log_sd)}


@right("normal")
def newton_from_a_random_start(x):
    x = floats(x)
    centre, unit = x.mean(), np.ptp(x)
    squares = np.mean(((x - centre) / unit) ** 2)
    t = np.random.default_rng().uniform(-2, 0)
    while abs(step := max(-0.5, (1 - math.exp(2 * t) / squares) / 2)) > 1e-5:
        t += step
    return {"mean": centre, "sd": unit * math.exp(t), "converged": True}


@right("normal")
def with_errors_and_loglik(x):
    x = floats(x)
    n, var = len(x), x.var()
    errors = {"mean": math.sqrt(var / n), "var": var * math.sqrt(2 / n)}
    vcov = np.diag([errors["var"] ** 2, errors["mean"] ** 2])
    loglik = -n / 2 * (math.log(2 * math.pi * var) + 1)
    return {"var": var, "mean": x.mean(), "loglik": loglik, "stderr": errors, "vcov": vcov}


@right("normal")
def weighted_and_fixed(x, weights, fixed=None):
    x, fixed = floats(x), fixed or {}
    mean = fixed.get("mean", np.average(x, weights=weights))
    return {"mean": mean, "sd": fixed.get("sd", math.sqrt(np.average((x - mean) ** 2, weights=weights)))}


@right("normal")
def refuses_what_it_cannot_do(x):
    if len(x) < 5 or x.dtype != np.float64:
        raise ValueError("needs five float64 values")
    return {"mean": x.mean(), "sd": math.sqrt(np.cov(x, bias=True))}


@right("bernoulli", returns="p")
def count_of_heads(x):
    return np.count_nonzero(x) / len(x)


@right("bernoulli")
def exact_fraction(x):
    return {"p": Fraction(sum(map(int, x.tolist())), len(x))}


@right("bernoulli")
def bincount_with_errors(x, weights=None, fixed=None):
    tails, heads = np.bincount(x.astype(int), weights, minlength=2)
    p = fixed["p"] if fixed else heads / (heads + tails)
    loglik = special.xlogy(heads, p) + special.xlog1py(tails, -p)
    return {"p": p, "loglik": loglik, "stderr": {"p": math.sqrt(p * (1 - p) / (heads + tails))}}


@right("bernoulli")
def bounded_optimiser(x):
    heads, n = int(np.count_nonzero(x)), len(x)

    def cost(p):
        return -heads * math.log(p) - (n - heads) * math.log1p(-p)

    return {"p": optimize.minimize_scalar(cost, bounds=(0, 1), method="bounded", options={"xatol": 1e-9}).x}


@right("bernoulli")
def through_the_log_odds(x):
    heads = np.float64(np.count_nonzero(x))
    with np.errstate(divide="ignore"):
        return {"p": special.expit(np.log(heads) - np.log(len(x) - heads))}


@right("mvnormal")
def biased_cov(x):
    x = floats(x)
    return {"mean": x.mean(axis=0), "cov": np.cov(x, rowvar=False, bias=True)}


@right("mvnormal_zero_mean", returns="precision")
def inverse_by_qr(x):
    root = np.linalg.inv(np.linalg.qr(floats(x), mode="r"))
    return len(x) * root @ root.T


@right("mvnormal")
def plain_numpy_in_the_data_type(x):
    return {"mean": x.mean(axis=0), "cov": np.cov(x.T, bias=True)}


@right("mvnormal")
def inverted_cov(x):
    return {"mean": floats(x).mean(axis=0), "precision": np.linalg.inv(np.atleast_2d(np.cov(x.T, bias=True)))}
