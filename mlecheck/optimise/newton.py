"""The local maximiser: Newton's method in a trust region, on one problem or on a batch of them at once.

A point is a sequence of numbers, or of arrays whose last axis runs over the problems, so the same lines run at
the speed of scalars on one problem and of vectors on a thousand. `vector.maximise` is the simpler way in.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from mlecheck.numerics.branch import choose, every, some
from mlecheck.numerics.types import Array

type Point = Sequence[Any]
# A value, its gradient, and the rows of the lower triangle of minus its Hessian.
type Quadratic = tuple[Any, Point, Sequence[Point]]
# A step, its length, the gain that it predicts, and whether the function is concave where it starts.
# Only a `Surface` with a tolerance reads the rise, so other solvers save the work and give infinity.
type Step = tuple[Point, Any, Any, Any]

FLAT = 1e-13  # A curvature below this cannot be told from rounding.
_LAST = 1e-5  # A step this short leaves an error of its square.
_SURE = 1e-3  # A Newton step this short goes uphill, even where rounding in the value hides that.
_LONG = 0.3


class Status(IntEnum):
    """How a search ended."""

    CONVERGED = 0  # At a strict local maximum.
    PLATEAU = 1  # The function has stopped rising but does not curve down: it tends to a limit, or has a flat ridge.
    DIVERGING = 2  # It was still rising when the search had to stop, or it is undefined there.
    ESCAPED = 3  # It was stopped on a way that is known to lead to a pole or a limit, with no maximum before that.


CONVERGED, PLATEAU, DIVERGING, ESCAPED = Status


class Optimum(NamedTuple):
    """Where a search ended. For a batch, each field has an entry for each problem."""

    point: Any
    value: Any
    status: Any

    @property
    def converged(self) -> Any:
        return choose(self.status == CONVERGED, np.True_, np.False_)


def step_by_elimination(gradient: Point, curvature: Sequence[Point]) -> Step:
    """The Newton step in a few coordinates, by an LDL' factorisation whose pivots are made positive."""
    step, rows, concave = list(gradient), [list(row) for row in curvature], np.True_
    for j, row in enumerate(rows):
        concave = concave & (row[j] > FLAT)
        row[j] = pivot = abs(row[j]) + FLAT
        for i in range(len(rows) - 1, j, -1):
            below = rows[i]
            factor = below[j] / pivot
            step[i] = step[i] - factor * step[j]
            for k in range(j + 1, i + 1):
                below[k] = below[k] - factor * rows[k][j]
    square = 0.0
    for j in range(len(rows) - 1, -1, -1):
        step[j] = part = step[j] / rows[j][j]
        square = square + part * part
        for k in range(j):
            step[k] = step[k] - rows[j][k] * part
    return step, square**0.5, np.inf, concave


def _either(condition: Array, new: Point, old: Point) -> list[Any]:
    return [choose(condition, a, b) for a, b in zip(new, old, strict=True)]


@dataclass(frozen=True)
class Surface:
    """A function to maximise, in local coordinates where a step of 1 is a large change.

    `expand(data, *point)` gives its value, gradient and curvature, `solve(gradient, curvature)` the Newton step,
    and `move(*point, *step)` the point that a step leads to. Entries of a point that never move carry each
    problem's constants. `data` is None, or has a method `rows` that picks problems from a batch. The search is
    given up at a point that is `lost`. A gain below `tolerance` counts as none.
    """

    expand: Callable[..., Any]
    move: Callable[..., Point]
    lost: Callable[..., Any] | None = None
    solve: Callable[[Any, Any], Step] = step_by_elimination
    tolerance: float = 0.0
    most_steps: int = 120
    radius: float = 1.0  # Of the first trust region.

    def climb(self, point: Point, data: Any = None) -> Optimum:
        value, gradient, curvature = self.expand(data, *point)
        step, length, gain, concave = self.solve(gradient, curvature)
        radius: Any = self.radius
        batch = _Batch(len(value)) if value.ndim else None
        for remaining in range(self.most_steps, -1, -1):
            continues = (length > _LAST) & (radius > _LAST) & (value > -np.inf)
            if self.tolerance:
                continues = continues & ((gain >= self.tolerance) | ((length >= _SURE) & (length <= _LONG)))
            if self.lost is not None:
                continues = choose(self.lost(*point), np.False_, continues)
            if not (remaining and every(continues)):
                close = flat = length <= _LAST
                if self.tolerance:
                    flat = close | (gain < self.tolerance)
                    close = flat & (length < _SURE)
                status = choose(flat & (value > -np.inf), choose(close & concave, CONVERGED, PLATEAU), DIVERGING)
                last = _either(close, self.move(*point, *step), point) if some(close) else point
                optimum = Optimum(last, value, status)
                if batch is None:
                    return optimum
                if not batch.retire(optimum, continues & bool(remaining)):
                    break
                point, step = batch.keep(point), batch.keep(step)
                value, length, gain, concave, radius = batch.keep([value, length, gain, concave, radius])
                data = data and data.rows(batch.kept)
            share = choose(length > radius, radius / length, 1.0)
            trial = self.move(*point, *[share * part for part in step])
            reached, gradient, curvature = self.expand(data, *trial)
            better = (reached >= value) | (concave & (length < _SURE) & (reached > -np.inf))
            radius = choose(better, choose(length > radius, 2 * radius, radius), share * length / 4)
            if every(better):
                point, value = trial, reached
                step, length, gain, concave = self.solve(gradient, curvature)
            elif some(better):
                next_step, *properties = self.solve(gradient, curvature)
                point, step = _either(better, trial, point), _either(better, next_step, step)
                value, length, gain, concave = _either(better, (reached, *properties), (value, length, gain, concave))
        assert batch is not None
        return Optimum(batch.results[2:], *batch.results[:2])


class _Batch:
    """The results so far. Problems leave as they finish, so that a slow one does not hold up the rest."""

    def __init__(self, problems: int) -> None:
        self.active = self.kept = np.arange(problems)
        self.results: list[Array] = []

    def retire(self, optimum: Optimum, continues: Array) -> int:
        """Record where every active problem stands, and count those that go on."""
        parts = [optimum.value, optimum.status, *optimum.point]
        if not self.results:  # An entry that every problem starts from may still be one number.
            self.results = [np.array(np.broadcast_to(part, (*np.shape(part)[:-1], len(continues)))) for part in parts]
        for whole, part in zip(self.results, parts, strict=True):
            whole[..., self.active] = part
        self.kept = np.flatnonzero(continues)
        self.active = self.active[self.kept]
        return len(self.active)

    def keep(self, values: Point) -> list[Any]:
        return [value[..., self.kept] if np.ndim(value) else value for value in values]


def stretch(step: Array) -> Array:
    """A positive factor that is 1 + step unless the step would take it near 0."""
    return choose(step > -0.75, 1 + step, 0.25 * np.exp(4 * step + 3))
