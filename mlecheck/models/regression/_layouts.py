"""Regressors as studies really have them: coded, balanced, sorted, rare, or made from one another."""

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.interval import log_uniform
from mlecheck.numerics.types import Array

_CODINGS = ((0, 1), (0, 1), (-1, 1), (-1, 0, 1), (1, 2, 3), (1, 2, 3, 4))
_FEWEST_ONES = 4  # In a rare indicator.


def _derived(rng: Generator, columns: list[Array]) -> Array:
    """The product of two earlier columns, or the square of one that has more than two values."""
    one, other = (columns[i] for i in rng.integers(len(columns), size=2))
    if one is other and len(np.unique(one)) <= 2:
        return rng.standard_normal(len(one))
    return one * other


def experiment(rng: Generator, n: int, count: int) -> Array:
    """A full factorial design in standard order, repeated until there are n rows. The last column may be derived."""
    usual, columns, run = _CODINGS[rng.integers(len(_CODINGS))], list[Array](), 1
    mixed = rng.random() < 0.5
    for place in range(count):
        levels = np.array(_CODINGS[rng.integers(len(_CODINGS))] if mixed else usual, float)
        if 1 < place == count - 1 and rng.random() < 0.5:
            columns.append(_derived(rng, columns))
        elif run * len(levels) > n:  # There is no room for another factor in full.
            columns.append(rng.choice(levels, n))
        else:
            columns.append(levels[np.arange(n) // run % len(levels)])
            run *= len(levels)
    return np.column_stack(columns)[: n - n % run if 2 * run <= n else n]


def survey(rng: Generator, n: int, count: int) -> Array:
    """Columns of mixed kinds, at times with the rows sorted by one of them."""

    def indicator(share: float) -> Array:
        return (rng.permutation(n) < max(share * n, 1)).astype(float)

    columns: list[Array] = []
    kinds = [
        lambda: indicator(rng.uniform(0.3, 0.7)),
        lambda: indicator(log_uniform(rng.random() ** 0.5, 0.2, min(_FEWEST_ONES / n, 0.2))),
        lambda: rng.integers(18, 80, n).astype(float),
        lambda: rng.poisson(1.5, n).astype(float),
        lambda: rng.lognormal(0, 0.7, n) * indicator(0.3),
        lambda: np.arange(1.0, n + 1) if all(np.ptp(np.diff(one)) for one in columns) else rng.random(n),
        lambda: _derived(rng, columns) if columns else rng.random(n),
    ]
    for _ in range(count):
        columns.append(kinds[rng.integers(len(kinds))]())
    values = np.column_stack(columns)
    return values[np.argsort(values[:, rng.integers(count)], kind="stable")] if rng.random() < 0.5 else values
