"""Axes and marks, worked out as SVG coordinates. The page's style sheet gives them their colours."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from mlecheck.views.words import rough

# The frame, inside a picture of 360 by 200. The axes' titles stand outside it, where long ones can wrap.
LEFT, RIGHT, TOP, BOTTOM = 62, 348, 10, 180
_MOST_TICKS = 6
_FAR = 1e300  # Differences of numbers beyond it can overflow.

Shape = Literal["line", "dots", "rings", "crosses", "area"]
_MARKERS = {"dots": "h0", "rings": "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "crosses": "m-3-3l6 6m0-6l-6 6"}
_SWATCHES = {"line": "M1 6h20", "area": "M4 1h14v10h-14z"} | {k: f"M11 6{v}" for k, v in _MARKERS.items()}


class Series(NamedTuple):
    """Points drawn one way. `role` is a class in the style sheet, and a `label` goes in the legend."""

    shape: Shape
    role: str
    x: Sequence[float]
    y: Sequence[float]
    label: str = ""

    @property
    def swatch(self) -> str:
        return _SWATCHES[self.shape]


def _round_step(span: float) -> float:
    """The least of 1, 2 or 5 times a power of ten that leaves few enough ticks."""
    power = 10.0 ** math.floor(math.log10(span / _MOST_TICKS))
    return next(power * times for times in (1, 2, 5, 10, 20) if span / (power * times) <= _MOST_TICKS)


class Axis:
    """A scale that holds some values, and runs between two places in the picture."""

    def __init__(self, title: str, values: Iterable[float], log: bool, start: int, end: int) -> None:
        self.title, self.log, self.start, self.end = title, log, start, end
        places = [self._scaled(value) for value in values if self.holds(value)] or [0.0]
        low, high = min(places), max(places)
        margin = (high - low) / 25
        if high - low <= 1 / _FAR:  # The values are all equal.
            margin = 1 if log else abs(low) / 10 + 1 / _FAR
        self.low, self.high = low - margin, high + margin
        # Far from zero the labels would all read alike, so they count from a round number nearby.
        self.origin = 0.0
        if not log and abs(low) > 1e3 * (self.high - self.low):
            self.origin = round(low, -math.ceil(math.log10(self.high - self.low)))
            self.title += f" {'−' if self.origin > 0 else '+'} {abs(self.origin):,.15g}"
        # Long labels would run into the title, so a power of ten goes there instead.
        reach = max(abs(self.low - self.origin), abs(self.high - self.origin))
        self.unit = 1.0 if log or 0.01 < reach < 1e4 else 10.0 ** math.floor(math.log10(reach))
        if self.unit != 1:
            self.title += f" (× {rough(self.unit)})"

    def holds(self, value: float) -> bool:
        return abs(value) < _FAR and (value > 0 or not self.log)

    def _scaled(self, value: float) -> float:
        return math.log10(value) if self.log else value

    def place(self, value: float) -> float:
        share = (self._scaled(value) - self.low) / (self.high - self.low)
        return round(self.start + share * (self.end - self.start), 1)

    def _values(self) -> list[float]:
        low, high = self.low - self.origin, self.high - self.origin
        if self.log and high - low < 2:
            near = (t * 10.0**e for e in range(math.floor(low), math.ceil(high)) for t in (1, 2, 5))
            return [value for value in near if low <= math.log10(value) <= high] or [10 ** (low / 2 + high / 2)]
        step = max(_round_step(high - low), 1) if self.log else _round_step(high - low)
        places = [step * i for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
        return [10.0**place for place in places if abs(place) < 300] if self.log else places

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(self.origin + v), rough(v / self.unit, 5).replace("-", "−")) for v in self._values()]


@dataclass
class Plot:
    """`caption` says what the picture shows, also to those who cannot see it."""

    caption: str
    x_title: str
    y_title: str
    series: list[Series]
    log: str = ""  # The axes that are logarithmic: "x", "y" or "xy".
    from_zero: bool = False

    def __post_init__(self) -> None:
        self.series = [series for series in self.series if len(series.x)]
        x_values, y_values = ([value for series in self.series for value in getattr(series, axis)] for axis in "xy")
        self.x = Axis(self.x_title, x_values, "x" in self.log, LEFT, RIGHT)
        if self.from_zero:
            y_values.append(0.0)
        self.y = Axis(self.y_title, y_values, "y" in self.log, BOTTOM, TOP)

    def path(self, series: Series) -> str:
        points = [
            (self.x.place(x), self.y.place(y))
            for x, y in zip(series.x, series.y, strict=True)
            if self.x.holds(x) and self.y.holds(y)
        ]
        if series.shape in _MARKERS:
            pixels = dict.fromkeys((round(x), round(y)) for x, y in points)
            return "".join(f"M{x} {y}{_MARKERS[series.shape]}" for x, y in pixels)
        return "M" + " ".join(f"{x:g} {y:g}" for x, y in points) if points else ""
