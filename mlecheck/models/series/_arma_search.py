"""The search for the highest peak of an ARMA likelihood, with mean and sd profiled out.

For a given ma, the best ar is nearly a least-squares fit, so the peaks show in a scan over ma alone. Newton's method
then starts from each. Both polynomials are written by their partial autocorrelations, which lie between -1 and 1.
"""

import math
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from mlecheck.models.series._base import blocks
from mlecheck.models.series._innovations import conditional_innovations, exact_innovations
from mlecheck.models.series._polynomials import ON_THE_CIRCLE, from_partial, is_stable, to_partial
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import Optimum
from mlecheck.optimise.scan import grid_peaks
from mlecheck.optimise.vector import from_values, maximise

_AR_REACH = 9.0  # The inverse tanh of the largest partial autocorrelation. ℓ can rise all the way to a unit root.
_WORTH_A_START = 2.0  # Nats below the best point of the scan, for each order of ma.
_SCAN_POINTS = 600  # About the most in a scan.
_BEGINNING = 1000  # Values of a long series that are scanned first.
_DOUBTFUL = 8.0  # Nats that chance can explain in that many values.
_ROUNDING = 1e-15  # In the errors' variance, which is a difference of sums of squares of values up to 1.
_SHARP = 100.0  # A curvature of ℓ in the coordinates. It is about twice the gain over a model of lower order.


def _folded(coordinate: Array, reach: float) -> Array:
    """A map of the line onto ± reach. A maximum at either end becomes an ordinary peak."""
    return reach * np.sin(coordinate / reach)


@cache
def _ma_grid(q: int, steps: int) -> Array:
    """Points from -1 to 1 in each of q coordinates: a full grid while that is small, and otherwise a random choice."""
    if q > 3:
        return np.random.default_rng(0).uniform(-1, 1, (_SCAN_POINTS, q)) * 0.99
    if not q:
        return np.zeros((1, 0))
    side = np.linspace(-0.99, 0.99, min(2 * steps + 1, round(_SCAN_POINTS ** (1 / q)) | 1))
    return np.stack(np.meshgrid(*[side] * q, indexing="ij"), axis=-1)


class Search:
    """A point holds coordinates for ar and then for ma, leaving out either if it is fixed."""

    def __init__(self, x: Array, p: int, q: int, conditional: bool, fixed: Params) -> None:
        self.p, self.q, self.conditional, self.fixed, self.n = p, q, conditional, fixed, len(x)
        self.x = x
        self.innovations = conditional_innovations if conditional else exact_innovations
        self.count = self.n - p if conditional else self.n
        self.centre = fixed["mean"] if "mean" in fixed else x.mean()
        self.scale = np.abs(x - self.centre).max() or 1.0
        # The errors are linear in the mean, so a column of ones is filtered beside the series.
        series = (x - self.centre) / self.scale
        self.columns = series[None] if "mean" in fixed else np.stack([series, np.ones(self.n)])
        self.split = 0 if "ar" in fixed else p
        self.size = self.split + (0 if "ma" in fixed else q)
        # Near the unit circle, ℓ changes over a distance of 1/N in a root of ma.
        self.ma_reach = 0.5 * np.log(self.n)
        # Where a root and its inverse have one likelihood, a peak on the circle is an ordinary one and needs no fold.
        self.symmetric = not conditional and "sd" not in fixed
        self.invertible = True

    def _ar(self, coordinates: Array) -> Array:
        if "ar" in self.fixed:
            return np.tile(self.fixed["ar"], (len(coordinates), 1))
        return coordinates if self.conditional else from_partial(np.tanh(_folded(coordinates, _AR_REACH)))

    def _ar_coordinates(self, ar: Array, largest: float) -> Array:
        if self.conditional or "ar" in self.fixed:
            return ar[:, : self.split]
        return _AR_REACH * np.arcsin(np.arctanh(to_partial(ar, largest)) / _AR_REACH)

    def _ma(self, coordinates: Array) -> Array:
        if "ma" in self.fixed:
            return np.tile(self.fixed["ma"], (len(coordinates), 1))
        if not self.invertible:
            return coordinates
        stretched = coordinates if self.symmetric else _folded(coordinates, self.ma_reach - 1e-9)
        return -from_partial(np.tanh(stretched) / np.tanh(self.ma_reach))

    def _ma_coordinates(self, shares: Array) -> Array:
        """The coordinates that lie these shares of the way from 0 to the unit circle."""
        return self.ma_reach * (shares if self.symmetric else np.arcsin(shares))

    def _gram(self, columns: Array, ar: Array, ma: Array) -> tuple[Array, Array]:
        """The products of the columns' standardised errors, and the log-determinant, at each point."""
        errors, variances = self.innovations(np.repeat(columns[:, None], len(ar), axis=1), ar, ma)
        return np.vecdot((errors / variances)[:, None], errors).T, np.log(variances).sum(axis=-1)

    def _profile(self, points: Array) -> tuple[Array, Any, Any]:
        """ℓ less a constant, and the best mean and variance, in the units of `columns`."""
        gram, log_determinant = self._gram(
            self.columns, self._ar(points[:, : self.split]), self._ma(points[:, self.split :])
        )
        mean = np.zeros(len(points))
        if "mean" not in self.fixed:
            cross, square = gram[:, 0, 1], gram[:, 1, 1]
            mean = cross / (square + 1e-300)
        squares = gram[:, 0, 0] - mean * gram[:, 0, -1]
        variance = (self.fixed["sd"] / self.scale) ** 2 if "sd" in self.fixed else squares / self.count
        return (log_determinant + self.count * np.log(variance) + squares / variance) / -2, mean, variance

    def values(self, points: Array) -> Array:
        return np.concatenate([self._profile(points[block])[0] for block in blocks(len(points), self.n)])

    def _least_squares(self, ma: Array) -> Array:
        """For each ma, the generalised least-squares fit of each value on the p before it."""
        p, n = self.p, self.n
        lags = [self.columns[0, p - lag : n - lag] for lag in range(p + 1)]
        columns = np.array([*lags, *self.columns[1:, p:]])
        gram = np.concatenate([self._gram(columns, ma[block, :0], ma[block])[0] for block in blocks(len(ma), n)])
        ridge = (1e-13 * gram[:, 1:2, 1:2] + 1e-300) * np.eye(len(columns) - 1)
        return np.linalg.solve(gram[:, 1:, 1:] + ridge, gram[:, 1:, :1])[:, :p, 0]

    def _scan(self, grid: Array) -> tuple[Array, Array]:
        """The points for a grid of ma, given as shares of the way to the unit circle, and ℓ at each."""
        points = self._ma_coordinates(grid.reshape(math.prod(grid.shape[:-1]), -1))
        if self.split:
            ar = self._least_squares(self._ma(points))
            points = np.hstack([self._ar_coordinates(ar, 1 - 0.3 / self.n), points])
        return points, self.values(points).reshape(grid.shape[:-1]) if len(points) > 1 else np.zeros(1)

    def _cancel_at_ends(self, points: Array, values: Array) -> None:
        """At each end of a scan over one ma, try an ar that nearly cancels it, and keep that if it is better.

        Least squares leaves out the first values, and beside the unit circle they matter.
        """
        roots = 1 - np.array([1.5, 5.0, 15.0]) / max(self.n, 20)
        tried = np.repeat(points[[0, -1], None], len(roots), axis=1)
        tried[..., 0] = _AR_REACH * np.arcsin(np.arctanh([-roots, roots]).clip(-_AR_REACH, _AR_REACH) / _AR_REACH)
        reached = self.values(tried.reshape(-1, self.size)).reshape(2, -1)
        for end in (0, -1):
            if reached[end].max() > values[end]:
                points[end], values[end] = tried[end, reached[end].argmax()], reached[end].max()

    def _starts(self, margin: float) -> Array:
        """The peaks of the scan that are within `margin` nats of its highest."""
        q = self.size - self.split
        points, values = self._scan(_ma_grid(q, round(self.ma_reach / 0.25)))
        if q == 1 and self.split and not self.conditional:
            self._cancel_at_ends(points, values)
        starts, floor = [points[grid_peaks(values, max(4 * q, 1), margin)]], np.fmax(values, -np.inf).max() - margin
        if q < 2:
            return starts[0]
        # A peak with a real root on the circle lies on a face of the grid, and is too narrow to stand out.
        places = np.arange(values.size).reshape(values.shape)
        for axis, end in product(range(values.ndim if values.ndim > 1 else 0), (0, -1)):
            face = places.take(end, axis)
            best = face.flat[grid_peaks(values.flat[face], 1, np.inf)]
            high_enough = values.flat[best] > floor
            starts.append(points[best][high_enough])
        # A pair of complex roots on the circle can make a peak at any of about N frequencies.
        circle = np.zeros((min(2 * self.n, _SCAN_POINTS), q))
        cosines = np.cos(np.linspace(0, np.pi, len(circle) + 2)[1:-1])
        circle[:, 0], circle[:, 1] = np.arctanh(cosines * np.tanh(self.ma_reach)) / self.ma_reach, -0.99
        points, values = self._scan(circle)
        best = grid_peaks(values, 3 * q, margin)
        high_enough = values[best] > floor
        return np.vstack([*starts, points[best][high_enough]])

    def _point(self, params: Params) -> Array:
        """The point for these parameters. From an ma that is not invertible, the search is not kept invertible."""
        ar, ma = (params.get(name, np.zeros(0))[None] for name in ("ar", "ma"))
        self.invertible = bool(is_stable(-ma, 1 + ON_THE_CIRCLE)[0])
        if self.invertible:
            # On the circle the gradient always vanishes, so start just inside.
            stretched = np.arctanh(to_partial(-ma, 1 - 1e-3 / self.n) * np.tanh(self.ma_reach))
            ma = self._ma_coordinates(stretched / self.ma_reach)
        ar = self._ar_coordinates(ar, np.tanh(_AR_REACH - 0.01))
        return np.hstack([ar, ma])[0, : self.size]

    def _climb(self, start: Array, radius: float = 0.5, tolerance: float = 1e-6) -> tuple[Optimum, Array]:
        """The peak uphill from a point, and the Hessian there."""
        expand, hessians = from_values(self.values), []

        def recorded(point: Array) -> tuple[Any, Array, Array]:
            value, gradient, hessian = expand(point)
            hessians.append(hessian)
            return value, gradient, hessian

        peak = maximise(recorded, start, tolerance=tolerance, radius=radius, most_steps=60)
        return peak._replace(value=np.fmax(peak.value, -np.inf)), hessians[-1]

    def nearest(self, params: Params) -> Params | None:
        """The peak uphill from these parameters."""
        point = self._point(params)
        return self._params(self._climb(point, 0.05)[0].point if self.size else point)

    def _clear_peak(self) -> Array | None:
        """For a long series, the peak that a scan of its beginning leads to, unless there is a sign of others.

        They come from roots that nearly cancel, which leave ℓ flat in some direction, or from a series that changes.
        """
        beginning = Search(self.x[:_BEGINNING], self.p, self.q, self.conditional, self.fixed)
        starts = beginning._starts(_DOUBTFUL)
        if len(starts) != 1 or not (rough := beginning._params(beginning._climb(starts[0], tolerance=1e-3)[0].point)):
            return None
        if not is_stable(-rough["ma"]):
            return None
        start = self._point(rough)
        # At a sharp peak, the last step of Newton's method leaves far less than this tolerance.
        peak, hessian = self._climb(start, tolerance=1e-6 * self.n)
        sharp = peak.converged and np.linalg.eigvalsh(-hessian)[0] > _SHARP
        alike = peak.value - self.values(start[None])[0] < _DOUBTFUL * self.n / _BEGINNING
        return peak.point if sharp and alike else None

    def highest(self) -> Params | None:
        if not self.size:
            return self._params(np.zeros(0))
        if self.size > self.split and self.n > 2 * _BEGINNING and (point := self._clear_peak()) is not None:
            return self._params(point)
        peaks = [self._climb(start)[0] for start in self._starts(_WORTH_A_START * max(self.q, 1))]
        return self._params(max(peaks, key=lambda peak: peak.value).point) if peaks else None

    def _params(self, point: Array) -> Params | None:
        """None if the model fits the series exactly."""
        point = point[None]
        value, mean, variance = (np.ravel(part)[0] for part in self._profile(point))
        ar, ma = self._ar(point[:, : self.split])[0], self._ma(point[:, self.split :])[0]
        unit_root = self.split and not self.conditional and np.abs(to_partial(ar)).max() > 1 - 1e-7
        if not np.isfinite(value) or ("sd" not in self.fixed and variance < (1e-6 if unit_root else _ROUNDING)):
            return None
        return {"mean": self.centre + self.scale * mean, "ar": ar, "ma": ma, "sd": self.scale * np.sqrt(variance)}
