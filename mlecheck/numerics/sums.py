"""Sums along the last axis, in float64 and in high precision."""

import math
from typing import Any

import numpy as np

from mlecheck.numerics.precise import primitive
from mlecheck.numerics.types import Array


def logsumexp(values: Array, axis: int = -1) -> Array:
    """log Σ exp(values), with no overflow. It is -∞ where every value is."""
    top = values.max(axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0.0)
    return np.log(np.exp(values - top).sum(axis=axis)) + np.squeeze(top, axis)


def _exact_sum_by_group(mp: Any, values: Array, members: Array, count: Array) -> Array:
    totals = np.full((*values.shape[:-1], int(count.item())), mp.zero, dtype=object)
    np.add.at(totals.T, members.astype(np.intp), values.T)
    return totals


@primitive(_exact_sum_by_group, elementwise=False)
def sum_by_group(values: Array, members: Array, count: int) -> Array:
    """The sum of the values in each of `count` groups. Value i belongs to group `members[i]`, counted from 0."""
    batch = values.shape[:-1]
    rows = values.reshape(math.prod(batch), len(members))
    return np.array([np.bincount(members, row, count) for row in rows], dtype=float).reshape(*batch, count)
