"""Any model with some entries of a vector held at given values."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.entries import with_entries
from mlecheck.core.inputs import numbers
from mlecheck.core.kinds.interval import Interval
from mlecheck.core.kinds.ordered import Ordered
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.wrapped import Wrapped, typical_value
from mlecheck.numerics.types import Array, Flags, Params


def read_entries(model: Model, data: Data, name: str, given: Mapping[Any, Any]) -> Array:
    """A user's `{index: value}` as an array of the parameter's shape, with NaN for each free entry."""
    kind, shape = model.parameters[name], model.shapes(data)[name]
    if shape is None:
        shape = np.shape(model.starts(data.rows(0) if data.x.ndim > 1 + data.ndim else data, {})[0][name])
    if not shape or (len(shape) > 1 and not isinstance(kind, Interval)):
        raise UsageError(f"{name} can be fixed only as a whole, and not entry by entry")
    entries = np.full(shape, np.nan)
    for key, value in given.items():
        index = key if isinstance(key, tuple) else (key,)
        whole = len(index) == len(shape) and all(isinstance(i, Integral) and not isinstance(i, bool) for i in index)
        if not (whole and all(-length <= i < length for i, length in zip(index, shape, strict=True))):
            raise UsageError(f"{name} has shape {shape}, so it has no entry {key!r}. Entries count from 0")
        number = numbers(f"{name}[{key}]", value)
        if number.ndim or np.isnan(number) or not np.isnan(entries[index]):
            raise UsageError(f"{name}[{key}] must be fixed once, at one number, not at {value!r}")
        entries[index] = number
    if not kind.contains(_placed(model, name, typical_value(kind, shape), entries)):
        raise UsageError(f"the entries of {name} cannot be fixed at {dict(given)}: it must be {kind.words}")
    return entries


def _placed(model: Model, name: str, value: Array, entries: Array) -> Array:
    """A value near this one that has the fixed entries."""
    kind, chosen = model.parameters[name], ~np.isnan(entries)
    if isinstance(kind, Ordered) and chosen.any():
        # The others are carried along by an increasing map, so that they keep their order.
        old, new = value[chosen], entries[chosen]
        value = np.interp(value, old, new) + value - np.clip(value, old[0], old[-1])
    return with_entries(kind, value, chosen, entries)


class PartlyFixed(Wrapped):
    """The inner model on the part of its parameter space that has the `fixed_entries`."""

    def __init__(self, inner: Model, entries: Mapping[str, Array]) -> None:
        super().__init__(inner)
        self._entries = entries

    @property
    def fixed_entries(self) -> Mapping[str, Array]:  # type: ignore[override]
        return self._entries

    def contains(self, params: Params) -> Flags:
        inside = self.inner.contains(params)
        for name, entries in self._entries.items():
            kept = np.isnan(entries) | (params[name] == entries)
            inside = inside & kept.all(axis=tuple(range(-entries.ndim, 0)))
        return inside

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        return [
            start | {name: _placed(self, name, start[name], entries) for name, entries in self._entries.items()}
            for start in super().starts(data, fixed)
        ]
