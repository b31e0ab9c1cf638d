"""A location-scale family with the gaps between its support and the data as parameters.

Where the density vanishes at a free end, ℓ has a narrow, curved ridge in loc, scale and the shapes. It runs from a
pole, where the end meets an observation, to a limit, where the end is infinitely far. In the log of the gap the ridge
is nearly straight, so Newton's method follows it in a few steps and not in a hundred.
"""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale
from mlecheck.numerics.types import Array, Number, Params

_WIDEST = 100  # A gap of this many times the data's range is on the way to the limit.


class ByGaps(Family):
    """The parameters describe `self.data`, which is measured from a value next to a gap so that the gap keeps digits.

    `self.start` is the point to search from, in these parameters.
    """

    stable = False
    # For each parameter that is a gap, the space between two floats there. The original can state no narrower one.
    _narrowest: dict[str, float]

    def __init__(self, original: Family, data: Data, start: Params, origin: Array) -> None:
        self.original, self._origin, self._range = original, origin, data.greatest - data.least
        self.parameters = {**original.parameters, "loc": Scale()}
        self.data = data.with_x(data.x - origin)
        self.start = self._from_original(start | {"loc": start["loc"] - origin})

    @abstractmethod
    def _from_original(self, params: Params) -> Params:
        """The inverse of `_to_original`."""

    @abstractmethod
    def _to_original(self, params: Params) -> Params:
        """The original's parameters for `self.data`."""

    def to_original(self, params: Params) -> Params:
        """The original's parameters for the data as it was given."""
        gaps = {name: max(params[name], 2 * narrowest) for name, narrowest in self._narrowest.items()}
        point = self._to_original(params | gaps)
        return point | {"loc": point["loc"] + self._origin}

    def escapes(self, params: Params) -> bool:
        """Whether an end has met an observation, or has gone so far from the data that ℓ is nearly at its limit."""
        return any(
            not narrowest < params[name] < max(_WIDEST * self._range, 3 * self.start[name])
            for name, narrowest in self._narrowest.items()
        )

    def logpdf(self, x: Array, **params: Array) -> Array:
        return self.original.logpdf(x, **self._to_original(params))


class ByOneGap(ByGaps):
    """For a support with one finite end. `loc` stands for the gap, and `scale` for the place of the median.

    `ends` and `median(params)` are those of the original family where loc is 0 and scale is 1.
    """

    def __init__(
        self, original: Family, data: Data, start: Params, ends: tuple[float, float], median: Callable[[Params], Array]
    ) -> None:
        low, high = ends
        self._end, self._inwards, nearest = (low, 1, data.least) if high == np.inf else (high, -1, data.greatest)
        self._median, self._narrowest = median, {"loc": np.spacing(abs(nearest))}
        gap, to_median = self._gap_and_median(start | {"loc": start["loc"] - nearest})
        # The second length keeps the landmark short of the start's median, where that lies outside the data.
        self._reach = max(data.greatest - data.least, 2 * gap * (gap / to_median - 1))
        super().__init__(original, data, start, nearest)

    def _gap_and_median(self, params: Params) -> tuple[Array, Array]:
        """The distances from the end to the data and to the median, from the original's parameters."""
        gap = -self._inwards * (params["loc"] + params["scale"] * self._end)
        return gap, params["scale"] * abs(self._median(params) - self._end)

    def _landmark(self, gap: Number) -> Number:
        """How far from the end lies the point that the median is measured from.

        For a narrow gap it is the end itself. For a wide one it stays near the data, so that the distribution
        keeps its place as the end moves away.
        """
        return gap * (gap / (gap + self._reach))

    def _from_original(self, params: Params) -> Params:
        gap, to_median = self._gap_and_median(params)
        return params | {"loc": gap, "scale": to_median - self._landmark(gap)}

    def _to_original(self, params: Params) -> Params:
        gap = params["loc"]
        scale = (params["scale"] + self._landmark(gap)) / abs(self._median(params) - self._end)
        return params | {"loc": -self._inwards * gap - scale * self._end, "scale": scale}


class ByTwoGaps(ByGaps):
    """For a bounded support. `loc` stands for the gap below the data, and `scale` for the gap above it."""

    def __init__(self, original: Family, data: Data, start: Params, ends: tuple[float, float]) -> None:
        self._low, self._high = ends
        above = max(abs(data.greatest), data.greatest - data.least)
        self._narrowest = {"loc": np.spacing(abs(data.least)), "scale": np.spacing(above)}
        super().__init__(original, data, start, data.least)

    def _from_original(self, params: Params) -> Params:
        low, high = (params["loc"] + params["scale"] * end for end in (self._low, self._high))
        return params | {"loc": -low, "scale": high - self._range}

    def _to_original(self, params: Params) -> Params:
        scale = (params["loc"] + self._range + params["scale"]) / (self._high - self._low)
        return params | {"loc": -params["loc"] - scale * self._low, "scale": scale}
