"""What the GEV and the generalised Pareto share: each is a simple family on y = log(1 + θu) / θ.

θ is xi / scale, and u the data measured from a point among it. Only θ decides whether the support holds the
data, so its coordinate is φ = log((1 + θ high) / (1 + θ low)), which has the whole line to move on.
"""

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval
from mlecheck.core.summaries import not_degenerate
from mlecheck.numerics.branch import choose
from mlecheck.numerics.types import Array, Number

XI = Interval(ordinary=(-0.4, 0.6), extreme=(-0.9, 3.0))
REGION = "-1 < xi < 4"


def in_region(xi: Array) -> Array:
    return (xi > -1) & (xi < 4)


def regular(data: Data, loc: Number, scale: Array, xi: Array) -> Array:
    return in_region(xi) & ((xi <= 0) | not_degenerate(data, loc, scale, np.divide(1.0, xi)))


def far_outside_region(xi: Array) -> Array:
    """Whether a search has left the region by more than one overshooting step explains."""
    return (xi < -1.2) | (xi > 6)


def theta_at(phi: Array, low: Number, high: Number) -> tuple[Array, Array, Array]:
    """θ, dθ/dφ, and the second derivative over the first."""
    # The derivatives of y are divided by θ², so φ is kept a little away from 0, where they still have enough digits.
    growth = np.expm1(choose(abs(phi) < 1e-6, 1e-6, phi))
    theta = growth / (high - low - growth * low)
    top, bottom = 1 + theta * high, 1 + theta * low
    return theta, top * bottom / (high - low), (high * bottom + low * top) / (high - low)


def transformed(u: Array, theta: Array) -> tuple[Array, Array, Array, Array]:
    """y, the derivative r of log(1 + θu) in θ, r², and dy/dθ. Then d²y/dθ² is -(r² + 2 dy/dθ) / θ."""
    product = theta * u
    y, r = np.log1p(product) / theta, u / (1 + product)
    return y, r, r * r, (r - y) / theta
