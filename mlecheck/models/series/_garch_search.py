"""The search for the highest peak of a GARCH likelihood: a scan over alpha and beta, then Newton's method.

For a given beta the variances are linear in omega and alpha, so one recursion serves a whole row of the scan.
"""

from itertools import product
from typing import Any

import numpy as np

from mlecheck.models.series._base import blocks
from mlecheck.models.series._variances import backcast, derivatives, lags, variances, with_start
from mlecheck.numerics.banded import recursion
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import Optimum
from mlecheck.optimise.scan import grid_peaks
from mlecheck.optimise.vector import maximise

MOST_PERSISTENCE = 1 - 1e-10
_SHARES = np.array([0.0, 0.012, 0.05, 0.15, 0.35, 0.6, 0.85, 1.0])  # Of the room that beta leaves, for alpha.
_WORTH_A_START = 2.0  # Nats below the best point of the scan.
_SHALLOW = 0.4  # Nats.
_LONG = 2000  # On a longer series, a clear peak is taken without a scan.
_CLEAR = 30.0  # Nats above a constant variance.
_OUTLIER = 40.0  # A squared residual, in variances. One value so far out can make peaks of its own.


def _spreads(order: int) -> Array:
    """Ways to share a total among the lags: all on one, or evenly."""
    if order < 2:
        return np.ones((1, order))
    return np.vstack([np.eye(order)[:4], np.full(order, 1 / order)])


def _with_crests(values: Array) -> Array:
    """Each peak along a row raised to the top of the parabola through its neighbours, so that rows can be compared."""
    left, middle, right = values[:, :-2], values[:, 1:-1], values[:, 2:]
    rise = (left - right) ** 2 / (8 * (2 * middle - left - right))
    middle += np.where((middle > left) & (middle > right) & np.isfinite(rise), rise, 0.0)
    return values


class Search:
    """A vector holds mean, omega, alpha and beta, for the series in standard units.

    The coordinates make each edge an ordinary point. omega is the square of its coordinate. The free ones among alpha
    and beta are the squares of v · sin|v| / |v|, times the room that the fixed ones leave below a persistence of 1.
    """

    def __init__(self, x: Array, p: int, q: int, backcasts: bool, fixed: Params) -> None:
        self.p, self.q, self.n = p, q, len(x)
        self.centre = fixed["mean"] if "mean" in fixed else x.mean()
        self.scale = np.sqrt(np.mean((x - self.centre) ** 2))
        self.x = (x - self.centre) / self.scale
        self.before = backcast(self.x) if backcasts else None
        self.given = self.vector(fixed)
        self.free = np.flatnonzero(np.isnan(self.given))
        self.weights = self.free[self.free >= 2]  # The places of the free ones among alpha and beta.
        self.room = max(MOST_PERSISTENCE - np.nansum(self.given[2:]), 0.0)
        self.stationary = True

    def vector(self, params: Params) -> Array:
        """NaN stands for a parameter that is left out."""
        mean, omega = (
            (params.get("mean", np.nan) - self.centre) / self.scale,
            params.get("omega", np.nan) / self.scale**2,
        )
        alpha, beta = params.get("alpha", np.full(self.p, np.nan)), params.get("beta", np.full(self.q, np.nan))
        return np.concatenate([[mean, omega], alpha, beta])

    def _at(self, point: Array) -> tuple[Array, Array, Array]:
        """The vector at these coordinates, and the first and second derivatives of its free entries."""
        size, first = len(point), len(point) - len(self.weights)
        values, slopes, curvatures = point**2, np.diag(2 * point), np.zeros((size, size, size))
        curvatures.flat[:: size * size + size + 1] = 2
        if self.free[0] == 0:
            values[0], slopes[0, 0], curvatures[0, 0, 0] = point[0], 1, 0
        if self.stationary and first < size:
            # The squares are multiplied by f(s) = room · sin²(√s) / s, where s is their sum.
            s = max(values[first:].sum(), 1e-6)
            root, s_slopes = np.sqrt(s), slopes[first:].sum(axis=0)
            f = self.room * np.sin(root) ** 2 / s
            f1 = (self.room * np.sin(2 * root) / (2 * root) - f) / s
            f2 = (self.room * (np.cos(2 * root) - np.sin(2 * root) / (2 * root)) / (2 * s) - 2 * f1) / s
            f_slopes = f1 * s_slopes
            f_curvatures = f2 * s_slopes[:, None] * s_slopes + f1 * curvatures[first:].sum(axis=0)
            crossed = slopes[first:, :, None] * f_slopes
            curvatures[first:] = (
                f * curvatures[first:] + crossed + crossed.mT + values[first:, None, None] * f_curvatures
            )
            slopes[first:] = f * slopes[first:] + values[first:, None] * f_slopes
            values[first:] *= f
        vector = self.given.copy()
        vector[self.free] = values
        return vector, slopes, curvatures

    def _coordinates(self, vector: Array, inset: float) -> Array:
        """On an edge the gradient by the coordinates always vanishes, so these lie at least `inset` inside."""
        point, weights = vector.copy(), vector[self.weights]
        point[1] = max(np.sqrt(vector[1]), inset / np.sqrt(self.n))
        if self.stationary and (total := weights.sum()) > 0 and self.room:
            angle = min(np.arcsin(np.sqrt(min(total / self.room, 1.0))), np.pi / 2 - inset / np.sqrt(self.n))
            weights = weights / total * angle**2
        point[self.weights] = np.maximum(np.sqrt(weights), inset / np.sqrt(self.n))
        return point[self.free]

    def _expand(self, point: Array) -> tuple[Any, Array, Array]:
        vector, slopes, curvatures = self._at(point)
        value, gradient, hessian = derivatives(self.x, self.before, vector, self.p)
        gradient, hessian = gradient[self.free], hessian[self.free][:, self.free]
        return value, gradient @ slopes, slopes.T @ hessian @ slopes + curvatures.T @ gradient

    def climb(self, vector: Array, inset: float = 0.3, radius: float = 0.2) -> Optimum:
        """The peak uphill from a vector, as a vector."""
        found = maximise(self._expand, self._coordinates(vector, inset), tolerance=1e-7, radius=radius)
        return found._replace(point=self._at(found.point)[0], value=np.fmax(found.value, -np.inf))

    def _squares(self, mean: float) -> tuple[Array, Array]:
        """The squared residuals, and the value before the first."""
        squares = (self.x - mean) ** 2
        return squares, squares.mean(keepdims=True) if self.before is None else self.before

    def _scan(self, mean: float, alpha: Array, beta: Array, totals: Array) -> tuple[Array, Array]:
        """Vectors on a grid of beta by alpha, with the lags in these proportions, and ℓ at each."""
        (squares, before), given, p = self._squares(mean), self.given, self.p
        betas = given[None, 2 + p :] if np.isfinite(given[2 + p :]).all() else totals[:, None] * beta * self.room
        if np.isnan(given[2]):
            sizes = (1 - betas.sum(axis=1, keepdims=True)).clip(0) * _SHARES
        else:
            alpha, sizes = given[2 : 2 + p], np.ones((len(betas), 1))
        inputs = np.zeros((3, len(betas), self.n))
        inputs[0], inputs[1] = 1, alpha @ np.array(lags(squares, before, p))
        with_start(inputs[2], betas, before)
        by_omega, by_alpha, rest = recursion(betas, inputs)[:, :, None]
        omegas = (1 - betas.sum(axis=1, keepdims=True) - sizes * alpha.sum()).clip(0) + 0.03 / by_omega[..., -1]
        omegas, values = np.where(np.isnan(given[1]), omegas, given[1]), np.empty(sizes.shape)
        for rows in blocks(len(betas), self.n * sizes.shape[1]):
            others = sizes[rows, :, None] * by_alpha[rows] + rest[rows]
            variance = others + omegas[rows, :, None] * by_omega[rows]
            for _ in range(2 if np.isnan(given[1]) else 0):  # Steps of Fisher's scoring bring omega near its best.
                slopes = by_omega[rows] / variance
                step = np.vecdot(slopes, squares / variance - 1) / np.vecdot(slopes, slopes)
                omegas[rows] = np.maximum(omegas[rows] + step, omegas[rows] / 50)
                variance = others + omegas[rows, :, None] * by_omega[rows]
            values[rows] = (np.log(variance) + squares / variance).sum(axis=-1) / -2
        vectors = np.empty((*sizes.shape, len(given)))
        vectors[..., 0], vectors[..., 1] = mean, omegas
        vectors[..., 2 : 2 + p], vectors[..., 2 + p :] = sizes[..., None] * alpha, betas[:, None]
        return vectors.reshape(-1, len(given)), values

    def _has_outlier(self, vector: Array) -> bool:
        squares, before = self._squares(vector[0])
        variance = variances(squares, before, vector[1:2], vector[2 : 2 + self.p], vector[2 + self.p :])
        return not (squares / variance).max() < _OUTLIER

    def _peaks(self, mean: float, totals: Array, most: int, margin: float) -> list[Optimum]:
        """Where Newton's method ends from the promising points of a scan."""
        starts = []
        for alpha, beta in product(_spreads(self.p), _spreads(self.q)):
            vectors, values = self._scan(mean, alpha, beta, totals)
            values = _with_crests(np.fmax(values, -np.inf))
            places = set(grid_peaks(values, most, margin))
            # A peak at a beta of 0 may be parted by only a shallow valley from one near 1/2, in the third row.
            if values[0].max() > values.max() - _SHALLOW:
                places |= {row * values.shape[1] + values[row].argmax() for row in (0, min(2, len(values) - 1))}
            starts += [(values.flat[place], vectors[place]) for place in sorted(places)]
        starts.sort(key=lambda start: -start[0])
        found: list[Optimum] = []
        for value, vector in starts[: most * max(self.p, self.q)]:
            # With alpha at 0, the scan has already found nearly all that Newton's method can.
            reach = margin if vector[2 : 2 + self.p].any() or margin == np.inf else _SHALLOW
            if all(value + reach > peak.value for peak in found):
                found.append(self.climb(vector))
        return found

    def highest(self) -> Array | None:
        found: list[Optimum] = []
        if self.n > _LONG and len(self.free) == len(self.given) and max(self.p, self.q) == 1:
            found = [self.climb(np.array([0.0, 0.1, 0.1, 0.8] if self.q else [0.0, 0.7, 0.3]))]
            if found[0].converged and found[0].value > _CLEAR - self.n / 2 and not self._has_outlier(found[0].point):
                return found[0].point
        # The memory of the variances, 1 / (1 - beta), runs from one step to several times the series' length.
        totals = np.append([0.0, 0.25], 1 - np.geomspace(0.5, 0.2 / self.n, round(1.4 * np.log(self.n))))
        found += self._peaks(0.0, totals, 4, _WORTH_A_START)
        if not found:
            return None
        best = max(found, key=lambda peak: peak.value)
        if self._has_outlier(best.point):
            for mean in (np.median(self.x), -0.5, 0.5) if self.free[0] == 0 else (0.0,):
                found += self._peaks(mean, totals, 3, np.inf)
        return max(found, key=lambda peak: peak.value).point

    def params(self, vector: Array) -> Params:
        """In the data's units. What is left of a value that tends to 0 is dropped."""
        omega, weights = vector[1] * (vector[1] > 1e-14), vector[2:] * (vector[2:] > 1e-9)
        scaled = {"mean": self.centre + self.scale * vector[0], "omega": omega * self.scale**2}
        return scaled | {"alpha": weights[: self.p], "beta": weights[self.p :]}
