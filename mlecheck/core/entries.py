"""Single entries of a vector or a matrix: setting some of them, and moving or counting the rest."""

from collections.abc import Collection

import numpy as np

from mlecheck.core.kinds.interval import Interval, Kind
from mlecheck.core.kinds.simplex import Simplex
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Number, Params


def with_entries(kind: Kind, value: Array, chosen: Array, numbers: Array) -> Array:
    """The value with `numbers` where `chosen` is true. Other shares of a simplex are rescaled to keep its sum."""
    if isinstance(kind, Simplex):
        left = 1 - np.where(chosen, numbers, 0.0).sum(axis=-1, keepdims=True)
        value = value * left / np.where(chosen, 0.0, value).sum(axis=-1, keepdims=True)
    return np.where(chosen, numbers, value)[()]


def closed_ends(kind: Kind) -> tuple[float, ...]:
    """The ends of an entry's range that belong to the domain."""
    if isinstance(kind, Simplex):
        return (0.0,)
    return tuple(sorted(kind.ends)) if isinstance(kind, Interval) else ()


def on_ends(kind: Kind, value: Array) -> Array:
    """Which entries have a coordinate but cannot move along it. A share of 0 has no coordinate."""
    if isinstance(kind, Interval) and kind.ends:
        return np.isin(value, kind.ends)
    return np.zeros(np.shape(value), bool)


def free_directions(kind: Kind, value: Array, unit: Number, pinned: Array) -> Array:
    """Orthonormal rows that span the steps which leave the pinned entries alone, to first order."""
    if isinstance(kind, Interval) and not (kind.ndim == 1 and np.ndim(unit) == 2):
        return np.eye(value.size)[~pinned.ravel()]
    indicators = np.eye(value.size)[pinned.ravel()].reshape(-1, *value.shape)
    gradients = np.array([kind.chain_rule(value, indicator, unit) for indicator in indicators])
    gradients /= np.maximum(np.linalg.norm(gradients, axis=1, keepdims=True), 1e-300)
    _, singular_values, axes = np.linalg.svd(gradients)
    return axes[np.count_nonzero(singular_values > 1e-10) :]


def count_fixed_entries(model: Model) -> int:
    """How many numbers are fixed in the arrays that are fixed only in part."""
    return sum(int(np.count_nonzero(~np.isnan(entries))) for entries in model.fixed_entries.values())


def count_free_numbers(model: Model, params: Params, held: Collection[str]) -> int:
    """How many numbers a fit was free to choose, including those along which ℓ is flat."""
    whole = sum(kind.dimension(params[name]) for name, kind in model.parameters.items() if name not in held)
    return whole - count_fixed_entries(model)
