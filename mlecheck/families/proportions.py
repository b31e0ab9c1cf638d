"""The maximum for the beta and the Dirichlet, from the mean log of each share."""

import numpy as np

from mlecheck.numerics.branch import choose, only
from mlecheck.numerics.newton import Point, Quadratic, Surface, stretch
from mlecheck.numerics.special import gamma_rest, gamma_rest_slopes
from mlecheck.numerics.types import Array


def _expand(_: None, *point: Array) -> Quadratic:
    """A point is the alphas, then the mean logs. A step is a relative change of each alpha."""
    alphas, logs = point[: len(point) // 2], point[len(point) // 2 :]
    total = sum(alphas)
    value, (total_slope, total_bend) = gamma_rest(total), gamma_rest_slopes(total)
    gradient, curvature = [], []
    for i, alpha in enumerate(alphas):
        # Summed afresh: taken from the total, a small rest would be lost beside a vast alpha.
        others, share = sum(alphas[:i]) + sum(alphas[i + 1 :]), alpha / total
        fit, (slope, bend) = alpha * (np.log1p(others / alpha) + logs[i]), gamma_rest_slopes(alpha)
        value = value + fit - gamma_rest(alpha)
        gradient.append(fit + share * total_slope - slope)
        row = [-share * other * (1 + total_bend / total) for other in alphas[:i]]
        curvature.append([*row, bend + share * (others - share * total_bend)])
    return value, gradient, curvature


def _move(*entries: Array) -> Point:
    size = len(entries) // 3
    return [entries[i] * stretch(entries[2 * size + i]) for i in range(size)] + list(entries[size : 2 * size])


def _expand_first(_: None, *point: Array) -> Quadratic:
    value, gradient, curvature = _expand(None, *point)
    return value, gradient[:1], curvature[:1]


_ALL = Surface(_expand, _move)
_FIRST = Surface(_expand_first, lambda first, *rest: (first * stretch(rest[-1]), *rest[:-1]))


def match_mean_logs(logs: Point, varied: Array) -> Point:
    """The alphas, or NaN where the data is not `varied`."""
    means = [np.exp(log) for log in logs]
    # With digamma(a) as log(a - ½) the equations solve in closed form.
    total = only(varied, (len(logs) - 1) / (2 * abs(1 - sum(means)) + 1e-15))
    start = [total * mean + choose(log < -4, -2 / log, 0.5) for mean, log in zip(means, logs, strict=True)]
    return _ALL.climb([*start, *logs]).point[: len(logs)]


def match_first(log: Array, other_log: Array, other: Array) -> Array:
    """The first of two alphas, when the other is fixed."""
    return _FIRST.climb(((0.5 + other * np.exp(log)) / -np.expm1(log), other, log, other_log)).point[0]
