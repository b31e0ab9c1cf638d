"""Derivatives of each row's log-likelihood, and the chain rule that sums them into a gradient and a Hessian.

A row depends on the coefficients only through its linear predictor. So however many columns the design has, a row
has only a few derivatives: one for each predictor, and one for each other parameter.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from mlecheck.core.data import BLOCK
from mlecheck.numerics.types import Array

# A symmetric matrix as the rows of its lower triangle. Each entry is a number, or has one for each row of the data.
type Triangle = Sequence[Sequence[Any]]
# Each row's log-likelihood up to a constant, its gradient, and minus its Hessian.
type Derivatives = tuple[Array, Sequence[Array], Triangle]

_STEP = 1e-4


def by_differences(terms: Callable[[Sequence[Array]], Array], units: Sequence[Any], ndim: int) -> Derivatives:
    """Central differences of `terms(steps)`, which gets each coordinate's steps along a new first axis.

    `units` are the lengths of a large step in each coordinate, and `ndim` counts the axes of the response.
    """
    size = len(units)
    axes, pairs = np.eye(size), list(combinations(range(size), 2))
    forward = np.vstack([axes, *(axes[i] + axes[j] for i, j in pairs)])
    stencil = np.vstack([np.zeros(size), forward, -forward]).T.reshape(size, -1, *[1] * ndim)
    steps = [_STEP * unit for unit in units]
    for attempt in range(3):
        values = terms([points * step for points, step in zip(stencil, steps, strict=True)])
        up, down = np.split(values[1:] - values[0], 2)
        second_differences = -(up + down)
        # A sharply peaked density needs shorter steps than its units suggest.
        sharpness = np.sqrt(np.abs(second_differences[:size]).mean(axis=-1, keepdims=True)) / _STEP
        if attempt == 2 or not (sharpness > 30).any():
            break
        steps = [step / np.clip(sharp, 1, 1e4) for step, sharp in zip(steps, sharpness, strict=True)]
    curvature = [[second_differences[i] / steps[i] ** 2] * (i + 1) for i in range(size)]
    for place, (j, i) in enumerate(pairs, size):
        mixed = second_differences[place] - second_differences[i] - second_differences[j]
        curvature[i][j] = mixed / (2 * steps[i] * steps[j])
    return values[0], [(up[i] - down[i]) / (2 * steps[i]) for i in range(size)], curvature


def sum_gradient(weighted: dict[int, Array], gradients: Sequence[Array]) -> Array:
    """`weighted[i]` has shape (..., k, N): how row-wise coordinate i moves with k coordinates, times the weights."""
    parts = [
        each.dot(gradients[i]) if each.ndim == 2 else np.matvec(each, gradients[i]) for i, each in weighted.items()
    ]
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def sum_curvature(weighted: dict[int, Array], columns: dict[int, Array], curvature: Triangle) -> Array:
    """The symmetric matrix that the rows' curvatures add up to. `columns` is `weighted` without the weights."""

    def block(i: int, j: int) -> Array:
        if columns[j].ndim == 2:
            return (weighted[i] * curvature[i][j]).dot(columns[j].T)
        left, rows, right = weighted[i], curvature[i][j][..., None, :], columns[j].mT
        if left.size <= BLOCK or not left.shape[:-2] == rows.shape[:-2] == right.shape[:-2]:
            return (left * rows) @ right
        # A few data sets at a time: one temporary for the whole batch costs more to allocate than to fill.
        count = max(1, BLOCK // left[0].size)
        parts = (slice(first, first + count) for first in range(0, len(left), count))
        return np.concatenate([(left[part] * rows[part]) @ right[part] for part in parts])

    if len(columns) == 1:
        return block(*columns, *columns)
    lower = {(i, j): block(i, j) for i in columns for j in columns if j <= i}
    rows = [np.concatenate([lower[i, j] if j <= i else lower[j, i].mT for j in columns], axis=-1) for i in columns]
    return np.concatenate(rows, axis=-2)
