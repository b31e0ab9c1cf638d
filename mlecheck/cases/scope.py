"""The part of the problem that a user's code claims to handle."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.core.kinds.interval import Interval, Range
from mlecheck.core.model import Model
from mlecheck.errors import UsageError, unknown
from mlecheck.numerics.types import Array, Params

Span = tuple[int, int]


@dataclass(frozen=True)
class Scope:
    """Limits on N, on the dimension and on true parameters. Ends are included."""

    sizes: Span | None = None
    dims: Span | None = None
    ranges: Mapping[str, Range] = field(default_factory=dict)
    regimes: tuple[str, ...] = ()  # Those that may be crossed with each other.
    largest: int = 20_000  # The top of `large-n`.

    def validate(self, model: Model) -> None:
        for name, (low, high) in self.ranges.items():
            if name not in model.parameters:
                raise unknown(f"{model.name} parameter", name, model.parameters)
            kind = model.parameters[name]
            if not isinstance(kind, Interval):
                raise UsageError(f"{name} is not a number or a vector of free numbers, so it takes no range")
            if not (low <= high and low < kind.high and high > kind.low):
                raise UsageError(f"the range {low:g} to {high:g} holds no value of {name}, which is {kind.words}")
        if self.dims and model.max_dim == 1:
            raise UsageError(f"{model.name} has no dimensions to narrow")

    def holds(self, params: Params) -> bool:
        return all(np.all((low <= params[name]) & (params[name] <= high)) for name, (low, high) in self.ranges.items())

    def allows_size(self, n: int) -> bool:
        return self.sizes is None or self.sizes[0] <= n <= self.sizes[1]

    def allows(self, case: Case) -> bool:
        """For a case that was not drawn within the scope, but made from another or stored."""
        dims = self.dims or (1, np.inf)
        return self.allows_size(case.sample.size) and dims[0] <= case.sample.dim <= dims[1] and self.holds(case.best)

    def brought_in(self, model: Model, params: Params, rng: Generator) -> Params:
        """True parameters, with each that lies outside its range drawn again inside it."""
        inside = {}
        for name, (low, high) in self.ranges.items():
            value = params[name]
            redrawn: Array = _within(model.parameters[name], low, high).draw(rng.random(), rng, np.shape(value))  # type: ignore[arg-type]
            inside[name] = np.asarray(np.where((low <= value) & (value <= high), value, redrawn))[()]
        return params | inside


def _within(kind: Interval, low: Array, high: Array) -> Interval:
    """The kind drawing from low to high. An end on the edge of the domain becomes one at a fair distance."""
    single = replace(kind, ndim=0, shape=None)
    if low <= kind.low and high >= kind.high:
        return kind
    low = single.move(high, np.array([-5.0]), 1.0) if low <= kind.low else low
    high = single.move(low, np.array([5.0]), 1.0) if high >= kind.high else high
    return replace(kind, ordinary=(float(low), float(high)))


def overlap(span: Span, limit: Span | None) -> Span | None:
    low, high = (max(span[0], limit[0]), min(span[1], limit[1])) if limit else span
    return (low, high) if low <= high else None
