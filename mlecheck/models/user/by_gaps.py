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
from mlecheck.numerics.types import Array, Flags, Params

type Quantiles = Callable[[Array, Params], Array]

_WIDEST = 100  # A gap of this many times the data's range is on the way to the limit.
_BESIDE = 1e-3  # A gap of this share of the distance between the two outermost values is beside the end.


class ByGaps(Family):
    """The parameters describe `self.data`, which is measured from a value next to a gap so that the gap keeps digits.

    `self.start` is the point to search from, in these parameters.
    """

    stable = False
    # For each gap, the space between two floats there. The original can state no narrower one.
    _narrowest: dict[str, float]

    def __init__(self, original: Family, data: Data, start: Params, origin: Array) -> None:
        self.original, self._origin, self._range = original, origin, data.greatest - data.least
        self.parameters = {**original.parameters, "loc": Scale()}
        self.data = data.with_x(data.x - origin)
        self.start = self._from_original(start | {"loc": start["loc"] - origin})
        self._widest = {name: max(_WIDEST * self._range, 3 * gap) for name, gap in self._gaps(self.start).items()}

    @abstractmethod
    def _gaps(self, params: Params) -> Params:
        """Each gap, under the name of the parameter that is in proportion to it."""

    @abstractmethod
    def _from_original(self, params: Params) -> Params:
        """The inverse of `_to_original`."""

    @abstractmethod
    def _to_original(self, params: Params) -> Params:
        """The original's parameters for `self.data`."""

    def to_original(self, params: Params) -> Params:
        """The original's parameters for the data as it was given."""
        factors = {name: max(1.0, 2 * self._narrowest[name] / gap) for name, gap in self._gaps(params).items()}
        point = self._to_original(params | {name: params[name] * factor for name, factor in factors.items()})
        return point | {"loc": point["loc"] + self._origin}

    def escapes(self, params: Params) -> bool:
        """Whether an end has met an observation, or has gone so far from the data that ℓ is nearly at its limit."""
        return self._out_of_range(self._gaps(params))

    def _out_of_range(self, gaps: Params) -> bool:
        return not all(self._narrowest[name] < gap < self._widest[name] for name, gap in gaps.items())

    def overshoots(self, start: Params, points: Params) -> Flags:
        """Whether a step narrows a gap so much that it might pass the peak and the valley, and land by the pole."""
        too_far: Flags = np.False_
        reached = self._gaps(points)
        for name, gap in self._gaps(start).items():
            # A gap that is narrow already may close faster.
            too_far = too_far | (reached[name] < gap / 4 * min(1.0, 10 * gap / self._range))
        return too_far

    def logpdf(self, x: Array, **params: Array) -> Array:
        return self.original.logpdf(x, **self._to_original(params))


class ByOneGap(ByGaps):
    """For a support with one finite end. `loc` stands for the gap, and `scale` for the place of the median.

    Both are measured against the gap that is usual for the shapes, so that on the way to the limit only the shapes
    move. `ends` and `quantiles(levels, params)` are those of the original family where loc is 0 and scale is 1.
    """

    def __init__(
        self, original: Family, data: Data, start: Params, ends: tuple[float, float], quantiles: Quantiles
    ) -> None:
        low, high = ends
        self._end, self._inwards, nearest = (low, 1, data.least) if high == np.inf else (high, -1, data.greatest)
        self._narrowest = {"loc": np.spacing(abs(nearest))}
        distances = abs(data.x - nearest)
        self._beside = _BESIDE * distances.min(where=distances > 0, initial=np.inf)
        outermost = 1 / (data.n + 2)
        self._quantiles, self._levels = quantiles, np.array([0.5, outermost if high == np.inf else 1 - outermost])
        super().__init__(original, data, start, nearest)

    def _usual(self, params: Params) -> tuple[Array, Array]:
        """The distance from the end to the median at a scale of 1, and the share of it that the gap usually takes."""
        distances = abs(self._quantiles(self._levels, params) - self._end)
        return distances[..., 0], distances[..., 1] / distances[..., 0]

    def _from_original(self, params: Params) -> Params:
        to_median, share = self._usual(params)
        gap = -self._inwards * (params["loc"] + params["scale"] * self._end)
        place = params["scale"] * to_median - gap * share
        # The place must be positive, even for a start whose median lies well outside the data.
        self._margin = max(-2 * place, 0.0)
        return params | {"loc": gap * (1 - share) / share, "scale": place + self._margin}

    def _gaps(self, params: Params) -> Params:
        share = self._usual(params)[1]
        return {"loc": params["loc"] * share / (1 - share)}

    def _to_original(self, params: Params) -> Params:
        to_median, share = self._usual(params)
        gap = params["loc"] * share / (1 - share)
        scale = (params["scale"] - self._margin + gap * share) / to_median
        return params | {"loc": -self._inwards * gap - scale * self._end, "scale": scale}

    def escapes(self, params: Params) -> bool:
        """A search that is beside a pole need not go all the way into it."""
        gap = self._gaps(params)["loc"]
        return self._out_of_range({"loc": gap}) or bool(gap < self._beside and self._has_pole(params))

    def _has_pole(self, params: Params) -> bool:
        """Whether the density still rises towards the end at the narrowest gap."""
        scale = self._to_original(params)["scale"]
        places = self._end + self._inwards * self._narrowest["loc"] / scale * np.array([1.0, 2.0])
        nearer, near = self.original.logpdf(places, **params | {"loc": 0.0, "scale": 1.0})
        return bool(nearer > near)


class ByTwoGaps(ByGaps):
    """For a bounded support. `loc` stands for the gap below the data, and `scale` for the gap above it."""

    def __init__(self, original: Family, data: Data, start: Params, ends: tuple[float, float]) -> None:
        self._low, self._high = ends
        above = max(abs(data.greatest), data.greatest - data.least)
        self._narrowest = {"loc": np.spacing(abs(data.least)), "scale": np.spacing(above)}
        super().__init__(original, data, start, data.least)

    def _gaps(self, params: Params) -> Params:
        return {"loc": params["loc"], "scale": params["scale"]}

    def _from_original(self, params: Params) -> Params:
        low, high = (params["loc"] + params["scale"] * end for end in (self._low, self._high))
        return params | {"loc": -low, "scale": high - self._range}

    def _to_original(self, params: Params) -> Params:
        scale = (params["loc"] + self._range + params["scale"]) / (self._high - self._low)
        return params | {"loc": -params["loc"] - scale * self._low, "scale": scale}
