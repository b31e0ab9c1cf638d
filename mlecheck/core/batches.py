"""The shapes of parameters, whose leading axes may make a batch of points."""

from collections.abc import Mapping

import numpy as np

from mlecheck.core.kinds.interval import Kind
from mlecheck.numerics.types import Params


def broadcast_batch(params: Params, kinds: Mapping[str, Kind]) -> tuple[tuple[int, ...], Params]:
    """The shape of the batch, and read-only views in which every parameter has all of its axes.

    A value with no kind is taken as one number for each point.
    """
    leading, own = {}, {}
    for name, value in params.items():
        shape = np.shape(value)
        split = len(shape) - (kinds[name].ndim if name in kinds else 0)
        leading[name], own[name] = shape[:split], shape[split:]
    batch = np.broadcast_shapes(*leading.values())
    return batch, {name: np.broadcast_to(value, batch + own[name]) for name, value in params.items()}


def same_shapes(params: Params, like: Params) -> bool:
    """Whether two points can be compared entry by entry. An answer may have another number of categories."""
    return all(np.shape(params[name]) == np.shape(value) for name, value in like.items())
