"""A safeguarded Newton method for a few parameters, on one problem or on a batch of them at once.

A point is a sequence of numbers, or of arrays with an entry for each problem, so the same lines run at
the speed of scalars on one problem and of vectors on a thousand.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlecheck.numerics.branch import choose, every, some
from mlecheck.numerics.types import Array

Point = Sequence[Array]
# A value, its gradient, and the rows of the lower triangle of minus its Hessian.
Quadratic = tuple[Array, Point, Sequence[Point]]

_MOST_STEPS = 120
_FLAT = 1e-13  # Curvature below this cannot be told from rounding.
_LAST = 1e-5  # A step this short leaves an error of its square.
_SURE = 1e-3  # A Newton step this short goes uphill, even where rounding in the value hides that.


class Peak(NamedTuple):
    """Where a climb ended. It is `strict` at a proper local maximum."""

    point: Point
    value: Array
    strict: Array


def _direction(gradient: Point, curvature: Sequence[Point]) -> tuple[list[Array], Array]:
    """The Newton step by elimination, turned uphill if need be, and whether the function is concave."""
    step, rows, concave = list(gradient), [list(row) for row in curvature], np.True_
    for j, row in enumerate(rows):
        concave = concave & (row[j] > _FLAT)
        row[j] = pivot = abs(row[j]) + _FLAT
        for i in range(len(rows) - 1, j, -1):
            below = rows[i]
            factor = below[j] / pivot
            step[i] = step[i] - factor * step[j]
            for k in range(j + 1, i + 1):
                below[k] = below[k] - factor * rows[k][j]
    for j in range(len(rows) - 1, -1, -1):
        step[j] = step[j] / rows[j][j]
        for k in range(j):
            step[k] = step[k] - rows[j][k] * step[j]
    return step, concave


def _either(condition: Array, new: Point, old: Point) -> list[Array]:
    return [choose(condition, a, b) for a, b in zip(new, old, strict=True)]


@dataclass(frozen=True)
class Surface:
    """A mean log-likelihood, in local coordinates where a step of 1 is a large change.

    `expand(data, *point)` gives its `Quadratic`, and `move(*point, *step)` the point that a step leads to.
    Entries of a point that never move carry each problem's constants. `data` is None, or has a method
    `rows` that picks problems from a batch. A climb is given up at a point that is `lost`. A curvature with
    a structure of its own comes with its own `direction`.
    """

    expand: Callable[..., Quadratic]
    move: Callable[..., Point]
    lost: Callable[..., Array] | None = None
    direction: Callable[[Point, Any], tuple[list[Array], Array]] = _direction

    def climb(self, point: Point, data: Any = None) -> Peak:
        value, gradient, curvature = self.expand(data, *point)
        step, concave = self.direction(gradient, curvature)
        reach: Array = 1.0
        batch = _Batch(len(value), len(point)) if value.ndim else None
        for remaining in range(_MOST_STEPS, -1, -1):
            length = sum([part * part for part in step]) ** 0.5
            going = (length > _LAST) & (reach > _LAST) & (value > -np.inf)
            if self.lost is not None:
                going = choose(self.lost(*point), np.False_, going)
            if not (remaining and every(going)):
                close = length <= _LAST
                peak = Peak(_either(close, self.move(*point, *step), point), value, close & concave)
                if batch is None:
                    return peak
                if not batch.retire(peak, going & bool(remaining)):
                    break
                point, step = batch.keep(point), batch.keep(step)
                value, concave, length, reach = batch.keep([value, concave, length, reach])
                data = data and data.rows(batch.kept)
            share = choose(length > reach, reach / length, 1.0)
            trial = self.move(*point, *[share * part for part in step])
            reached, gradient, curvature = self.expand(data, *trial)
            onward, still_concave = self.direction(gradient, curvature)
            better = (reached >= value) | (concave & (length < _SURE) & (reached > -np.inf))
            reach = choose(better, choose(length > reach, 2 * reach, reach), share * length / 4)
            if every(better):
                point, step, value, concave = trial, onward, reached, still_concave
            elif some(better):
                point, step = _either(better, trial, point), _either(better, onward, step)
                value, concave = _either(better, (reached, still_concave), (value, concave))
        assert batch is not None
        return batch.peak


class _Batch:
    """The results so far. Problems leave as they finish, so that a slow one does not hold up the rest."""

    def __init__(self, problems: int, entries: int) -> None:
        self.active = self.kept = np.arange(problems)
        self.peak = Peak(list(np.empty((entries, problems))), np.empty(problems), np.empty(problems, bool))

    def retire(self, peak: Peak, going: Array) -> int:
        """Record where every active problem stands, and count those that go on."""
        for whole, part in zip([*self.peak.point, *self.peak[1:]], [*peak.point, *peak[1:]], strict=True):
            whole[self.active] = part
        self.kept = np.flatnonzero(going)
        self.active = self.active[self.kept]
        return len(self.active)

    def keep(self, values: Point) -> list[Array]:
        return [value[self.kept] if np.ndim(value) else value for value in values]


def stretch(step: Array) -> Array:
    """A positive factor that is 1 + step unless the step would take it near 0."""
    return choose(step > -0.75, 1 + step, 0.25 * np.exp(4 * step + 3))
