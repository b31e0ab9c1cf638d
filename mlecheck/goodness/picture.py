"""What a view is given to draw."""

from typing import Literal, NamedTuple

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.types import Array, Params

type Kind = Literal[
    "density", "quantiles", "rootogram", "survival", "intervals",
    "means", "residuals", "calibration", "cox_snell", "probabilities", "risk_groups",
    "series", "autocorrelation", "residual_autocorrelation", "groups", "group_quantiles", "simulated",
]  # fmt: skip

_PIXELS = 120


class Estimate(NamedTuple):
    """Parameters to set against data. They need not be the maximum."""

    model: Model
    data: Data
    params: Params


class Points(NamedTuple):
    x: list[float]
    y: list[float]


class Picture(NamedTuple):
    """What was `seen`, and what the fit leads one to expect. Each is one or more sets of points."""

    kind: Kind
    name: str  # What is drawn, such as a column.
    seen: list[Points]
    fitted: list[Points]
    hidden: int = 0  # The number of rows that lie outside the picture.


def points(x: Array, y: Array) -> Points:
    return Points(np.asarray(x, float).tolist(), np.asarray(y, float).tolist())


def thinned(x: Array, y: Array) -> Points:
    """One point from each occupied cell of a fine grid, in their order. So a point that stands apart is never lost."""
    finite = np.isfinite(x) & np.isfinite(y)
    x, y = x[finite], y[finite]
    if len(x) <= _PIXELS:
        return points(x, y)
    column, row = (np.rint(_PIXELS * (values - values.min()) / (np.ptp(values) or 1)) for values in (x, y))
    firsts = np.unique(column * (_PIXELS + 1) + row, return_index=True)[1]
    kept = np.unique([*firsts, x.argmin(), x.argmax(), y.argmin(), y.argmax()])
    return points(x[kept], y[kept])


def against_diagonal(kind: Kind, name: str, fitted: Array, seen: Array) -> Picture:
    """Points that lie along y = x if the fit is good."""
    dots = thinned(fitted, seen)
    ends = [min(dots.x, default=0.0), max(dots.x, default=0.0)]
    return Picture(kind, name, [dots], [Points(ends, ends)])
