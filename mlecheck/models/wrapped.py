"""The base of models that change another model's objective or its parameter space."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Kind
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params, Size

# What rests on where the maximum lies, or on how it moves with the data. These keep the defaults of `Model`.
_ABOUT_THE_MAXIMUM = frozenset({
    "estimate", "estimate_many", "nearest_peak", "by_ends", "redundant", "ordered", "why_no_maximum", "canonical",
    "information", "other_informations", "gradient_and_hessian", "standard_errors", "scipy", "scipy_fit", "siblings",
    "remedies", "unidentified", "aligned", "by_gaps", "escapes", "overshoots", "estimate_near",
})  # fmt: skip


def typical_value(kind: Kind, shape: tuple[int, ...]) -> Array:
    """Some value of this shape that is inside the domain."""
    if isinstance(kind, Interval) and kind.low < 0 < kind.high:
        return np.zeros(shape)
    return kind.draw(0.5, np.random.default_rng(0), shape if len(shape) > 1 else shape[0])


class Wrapped(Model):
    """A subclass states what differs. All else is the inner model's, except its ways of finding the maximum."""

    shifts = False
    rescales = False
    variables = ()

    def __init__(self, inner: Model) -> None:
        self.inner = inner

    def __getattr__(self, name: str) -> Any:
        """What `Model` does not define, such as the name and the parameters."""
        if name == "inner" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.inner, name)

    @property
    def unpenalised(self) -> Model:
        return self if self.inner.unpenalised is self.inner else self.inner.unpenalised

    def terms(self, data: Data, params: Params) -> Array:
        return self.inner.terms(data, params)

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        return self.inner.simulate(rng, size, params)

    def units(self, data: Data, params: Params) -> Params:
        """The inner model's, but no longer than at coefficients of 0. They grow without bound as data separates."""
        units = self.inner.units(data, params)
        if matrices := [name for name, unit in units.items() if np.ndim(unit) == 2]:
            at_zero = self.inner.units(data, params | {name: np.zeros_like(params[name]) for name in matrices})
            units |= {name: at_zero[name] for name in matrices if abs(at_zero[name]).max() < abs(units[name]).max()}
        return units

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        """The inner model's maximum, where it has a fast way to it, and then its own starts."""
        found = self.inner.estimate(data, fixed)
        # A drawn start may be for other data, such as a response with more classes.
        shapes = {name: shape for name, shape in self.shapes(data).items() if shape}
        starts = [
            start | {n: typical_value(self.parameters[n], s) for n, s in shapes.items() if np.shape(start[n]) != s}
            for start in self.inner.starts(data, fixed)
        ]
        return [found, *starts] if found is not None and self.inner.contains(found) else starts

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        return iter(())


def _passed_through(name: str) -> property:
    return property(lambda wrapper: getattr(wrapper.inner, name))


for _name in vars(Model).keys() - vars(Wrapped).keys() - _ABOUT_THE_MAXIMUM:
    if not _name.startswith("_"):
        setattr(Wrapped, _name, _passed_through(_name))
