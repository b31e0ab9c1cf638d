"""Models whose rows are independent, so that ℓ is a weighted sum with a term for each."""

import math
from collections.abc import Iterator

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.core.structures import ROWS
from mlecheck.numerics.types import Array, Params

# Numbers in one pass: temporaries of this size stay in the cache.
_BLOCK = 1 << 15


def _blocks(data: Data, rows: int) -> Iterator[Data]:
    for part in data.parts:
        if part.n <= 2 * rows:
            yield part
        else:
            yield from (part.take(slice(start, start + rows)) for start in range(0, part.n, rows))


class Independent(Model):
    """A model with independent rows. Its `estimate` also takes a batch of data sets, along leading axes."""

    structure = ROWS
    keywords: tuple[str, ...] = ("weights", "fixed")

    def for_each_row(self, params: Params) -> Params:
        """A batch of parameters with a unit axis for the rows. A single value broadcasts as it is."""
        expanded = {}
        for name, kind in self.parameters.items():
            value = params[name]
            batched = getattr(value, "ndim", 0) > kind.ndim
            expanded[name] = value[(..., None) + (slice(None),) * kind.ndim] if batched else value
        return expanded

    def loglik(self, data: Data, params: Params) -> Array:
        points = 1
        for name, kind in self.parameters.items():
            shape = getattr(params[name], "shape", ())
            if len(shape) > kind.ndim:
                points = max(points, math.prod(shape[: len(shape) - kind.ndim]))
        rows = max(_BLOCK // (points * data.dim), 64)
        if data.complete and data.n <= 2 * rows:
            return np.fmax(data.total(self.terms(data, params)), -np.inf)
        return np.fmax(sum(block.total(self.terms(block, params)) for block in _blocks(data, rows)), -np.inf)

    def estimate_many(self, data: Data, fixed: Params) -> Params | None:
        return None if data.two_sided else self.estimate(data, fixed)
