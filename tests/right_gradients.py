"""Right gradients that fixed steps would accuse. Each is (f, grad, parameters)."""

import math

import numpy as np
from scipy import special

from mlecheck import Interval, Location, PositiveDefinite, Probability, Scale, Shape

X = np.random.default_rng(0).gamma(3.0, size=200)
ROWS = np.random.default_rng(1).normal(size=(20, 3))
PLAIN = {"mean": Location(), "sd": Scale()}


def normal(mean, sd, x=X):
    return -len(x) * np.log(sd) - np.sum((x - mean) ** 2) / (2 * sd**2)


def normal_gradient(mean, sd, x=X):
    return {"mean": np.sum(x - mean) / sd**2, "sd": np.sum((x - mean) ** 2) / sd**3 - len(x) / sd}


def normal_hessian(mean, sd):
    cross = -2 * np.sum(X - mean) / sd**3
    return np.array([[-len(X) / sd**2, cross], [cross, len(X) / sd**2 - 3 * np.sum((X - mean) ** 2) / sd**4]])


def gaussian(a):
    return len(ROWS) / 2 * np.linalg.slogdet(a)[1] - np.sum(ROWS @ a * ROWS) / 2


def gaussian_gradient(a):
    return {"a": (len(ROWS) * np.linalg.inv(a).T - ROWS.T @ ROWS) / 2}


RIGHT = {
    "normal": (normal, normal_gradient, PLAIN),
    "gamma": (
        lambda k, s: np.sum((k - 1) * np.log(X) - X / s - k * math.log(s) - math.lgamma(k)),
        lambda k, s: {"k": np.sum(np.log(X / s) - special.psi(k)), "s": np.sum(X / s - k) / s},
        {"k": Shape(), "s": Scale()},
    ),
    "near an edge": (
        lambda p: 3 * math.log(p) + 7 * math.log1p(-p),
        lambda p: {"p": 3 / p - 7 / (1 - p)},
        {"p": Probability(ordinary=(1e-9, 1 - 1e-9))},
    ),
    "kinks": (
        lambda mean, sd: -np.abs(X - mean).sum() / sd,
        lambda mean, sd: {"mean": np.sign(X - mean).sum() / sd, "sd": np.abs(X - mean).sum() / sd**2},
        PLAIN,
    ),
    "jumps": (lambda a: np.floor(7 * a) + a * a, lambda a: {"a": 2 * a}, {"a": Location()}),
    "large constant": (lambda mean, sd: normal(mean, sd) + 1e11, normal_gradient, PLAIN),
    "cancellation": (lambda mean, sd: normal(mean, sd) + 1e11 - 1e11, normal_gradient, PLAIN),
    "one term frozen": (
        lambda a: (np.sin(a) + 1e11 - 1e11) + a * a,
        lambda a: {"a": np.cos(a) + 2 * a},
        {"a": Location()},
    ),
    "float32": (
        lambda mean, sd: normal(np.float32(mean), np.float32(sd), np.float32(X)),
        normal_gradient,
        PLAIN,
    ),
    "far from zero": (
        lambda mean, sd: normal(mean, sd, X + 1e9),
        lambda mean, sd: normal_gradient(mean, sd, X + 1e9),
        {"mean": Location(ordinary=(1e9 - 5, 1e9 + 5)), "sd": Scale()},
    ),
    "small units": (
        lambda mean, sd: normal(mean, sd, X * 1e-9),
        lambda mean, sd: normal_gradient(mean, sd, X * 1e-9),
        {"mean": Location(ordinary=(-1e-8, 1e-8)), "sd": Scale(ordinary=(1e-10, 1e-8))},
    ),
    "tiny component": (
        lambda a, b: 100 + a * a + 1e-7 * np.sin(b),
        lambda a, b: {"a": 2 * a, "b": 1e-7 * np.cos(b)},
        {"a": Location(), "b": Location()},
    ),
    "saturating": (
        lambda a: np.log(1 + np.exp(-a)),
        lambda a: {"a": -special.expit(-a)},
        {"a": Interval(ordinary=(-50, 50))},
    ),
    "fast wave": (
        lambda a: np.sin(1e4 * a) + a,
        lambda a: {"a": 1e4 * np.cos(1e4 * a) + 1},
        {"a": Location()},
    ),
    "moving support": (
        lambda high: -len(X) * np.log(high) if high > 3 else -np.inf,
        lambda high: {"high": -len(X) / high},
        {"high": Scale()},
    ),
    "NaN off the support": (
        lambda xi: np.log1p(xi * X).sum(),
        lambda xi: {"xi": np.sum(X / (1 + xi * X))},
        {"xi": Interval(-0.5, 1)},
    ),
    "raises off the support": (lambda a: math.log(a - 1), lambda a: {"a": 1 / (a - 1)}, {"a": Scale()}),
    "vector": (
        lambda b: -np.logaddexp(0, ROWS @ b).sum(),
        lambda b: {"b": -special.expit(ROWS @ b) @ ROWS},
        {"b": Location(ndim=1)},
    ),
    "matrix": (gaussian, gaussian_gradient, {"a": PositiveDefinite()}),
}


def spoiled(grad, name, factor=1.001):
    return lambda **params: (right := grad(**params)) | {name: right[name] * factor}
