"""The maximum for the beta and the Dirichlet, from the mean log of each share."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from mlecheck.numerics.branch import choose, only
from mlecheck.numerics.special import gamma_remainder, remainder_derivatives
from mlecheck.numerics.types import Array
from mlecheck.optimise.newton import Point, Quadratic, Step, Surface, stretch


def _running_sums(values: Point) -> Point:
    return list(accumulate(values, initial=0.0))


def _expand(_: None, *point: Array) -> Quadratic:
    """A point is the alphas, then the mean logs. A step is a relative change of each alpha.

    The curvature is a diagonal less a matrix of rank one, given as pairs: each alpha, and then their total, with
    the scaled second derivative of `gamma_remainder` there.
    """
    alphas, logs = point[: len(point) // 2], point[len(point) // 2 :]
    # Summed from both ends: subtracting a very large alpha from the total would lose the others.
    *before, total = _running_sums(alphas)
    after = _running_sums(alphas[:0:-1])[::-1]
    value, (total_first, total_second) = gamma_remainder(total), remainder_derivatives(total)
    gradient, diagonal = [], []
    for alpha, log, left, right in zip(alphas, logs, before, after, strict=True):
        fit, (first, second) = alpha * (np.log1p((left + right) / alpha) + log), remainder_derivatives(alpha)
        value = value + fit - gamma_remainder(alpha)
        gradient.append(fit + alpha / total * total_first - first)
        diagonal.append((alpha, second))
    return value, gradient, [*diagonal, (total, total_second)]


def _solve(gradient: Point, curvature: Sequence[Point]) -> Step:
    """The Newton step by Sherman and Morrison's formula, in a form that does not cancel at very large alphas."""
    *diagonal, (total, total_second) = curvature
    numerator, denominator = 0.0, -total * total_second / (total + total_second)
    for first, (alpha, second) in zip(gradient, diagonal, strict=True):
        share = alpha / (alpha + second)
        numerator, denominator = numerator + share * first, denominator + share * second
    common = numerator / denominator
    step = [(first + a * common) / (a + second) for first, (a, second) in zip(gradient, diagonal, strict=True)]
    return step, sum([part * part for part in step]) ** 0.5, np.inf, np.True_


def _move(*entries: Array) -> Point:
    size = len(entries) // 3
    return [entries[i] * stretch(entries[2 * size + i]) for i in range(size)] + list(entries[size : 2 * size])


def _expand_first(data: None, *point: Array) -> Quadratic:
    value, gradient, ((alpha, second), (other, _), (total, total_second)) = _expand(data, *point)
    share = alpha / total
    return value, gradient[:1], ((second + share * (other - share * total_second),),)


_ALL = Surface(_expand, _move, solve=_solve)
_FIRST = Surface(_expand_first, lambda alpha, *others: (alpha * stretch(others[-1]), *others[:-1]))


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
