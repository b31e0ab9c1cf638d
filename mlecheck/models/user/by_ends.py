"""A location-scale family with the ends of its support as parameters.

As loc, scale and the shapes all move the ends, its maximum lies on a slanted edge of ℓ. In these coordinates
each end simply sits on an observation, and ℓ is smooth in the rest.
"""

from collections.abc import Callable, Collection

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location
from mlecheck.numerics.types import Array, Params

_ROUNDING = 4 * np.finfo(float).eps


class ByEnds(Family):
    """`loc` stands for the lower end. If `both`, `scale` stands for the upper one.

    `ends(params)` gives the support of the original family where loc is 0 and scale is 1.
    """

    stable = False

    def __init__(self, original: Family, ends: Callable[[Params], tuple[Array, Array]], both: bool) -> None:
        self.original, self._ends, self._both = original, ends, both
        self.parameters = {**original.parameters} | ({"scale": Location()} if both else {})
        self.kinks = ("loc", "scale") if both else ("loc",)

    def from_original(self, params: Params) -> Params:
        low, high = (params["loc"] + params["scale"] * end for end in self._ends(params))
        return params | {"loc": low} | ({"scale": high} if self._both else {})

    def to_original(self, params: Params) -> Params:
        """The original's parameters, with room for rounding so that a value on an end stays inside."""
        (a, b), low, scale = self._ends(params), params["loc"], params["scale"]
        if not self._both:
            return params | {"loc": low - scale * a - _ROUNDING * (abs(low) + abs(scale * a))}
        high = params["scale"]
        room = _ROUNDING * (abs(low) + abs(high) + (high - low) * (abs(a) + abs(b)) / (b - a))
        scale = (high - low + 2 * room) / (b - a)
        return params | {"loc": low - room - scale * a, "scale": scale}

    def units(self, data: Data, params: Params) -> Params:
        if self._both:
            return dict.fromkeys(("loc", "scale"), params["scale"] - params["loc"])
        return super().units(data, params)

    def on_spike(self, data: Data, params: Params, held: Collection[str]) -> bool:
        return self.original.on_spike(data, self.to_original(params), held)

    def logpdf(self, x: Array, **params: Array) -> Array:
        return self.original.logpdf(x, **self.to_original(params))

    def logsf(self, x: Array, **params: Array) -> Array:
        return self.original.logsf(x, **self.to_original(params))

    def logcdf(self, x: Array, **params: Array) -> Array:
        return self.original.logcdf(x, **self.to_original(params))
