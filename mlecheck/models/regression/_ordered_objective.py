"""The derivatives of a cumulative link model's log-likelihood."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlecheck.core.data import Data
from mlecheck.models.regression._classes import labels
from mlecheck.numerics.special import log_complement
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import orthonormal_unit

_FAR = 1e150  # Stands for the infinite outer ends of the classes. Its square is finite, so no 0 · ∞ arises.


class ErrorLaw(NamedTuple):
    """A distribution that is symmetric about 0 and has a log-concave density."""

    log_cdf: Callable[[Array], Array]
    log_pdf: Callable[[Array], Array]
    log_pdf_slope: Callable[[Array], Array]
    quantile: Callable[[Array], Array]

    def log_between(self, lower: Array, upper: Array) -> Array:
        """log(F(upper) - F(lower)). An interval in the right tail is mirrored, since there F rounds to 1."""
        high, low = self.log_cdf(np.minimum(upper, -lower)), self.log_cdf(np.minimum(lower, -upper))
        return high + log_complement(low - high)


def class_ends(cuts: Array) -> Array:
    """Class k lies between entries k and k + 1."""
    far = np.full_like(cuts[..., :1], _FAR)
    return np.concatenate([-far, cuts, far], axis=-1)


class Centred:
    """The `mean` of x, `x` less that mean, and its `orthonormal_unit`. A constant column becomes exactly 0."""

    def __init__(self, data: Data) -> None:
        moved = data.x - data.x[0]
        mean = data.mean(moved.T)
        self.mean, self.x = data.x[0] + mean, moved - mean
        self.unit = orthonormal_unit(self.x, data.weights)


class CumulativeLink:
    """The mean ℓ. A point holds the slopes of orthonormal columns, then the first cut and the logs of the gaps.

    What is fixed is left out of the point. If the cuts are free, the columns are centred and the cuts allow for that.
    """

    def __init__(self, law: ErrorLaw, data: Data, fixed: Params) -> None:
        self.law, self.fixed, self.count = law, fixed, float(data.count)
        # In order of class, so that sums by class are sums of runs.
        order = np.argsort(labels(data).astype(np.int16), kind="stable")
        self.sizes = np.bincount(labels(data))
        self.firsts = self.sizes.cumsum() - self.sizes
        self.shares = data.shares[order]
        self.offset = np.zeros(data.n) if data.offset is None else data.offset[order]
        centred = data.derived(Centred)
        self.mean, x, self.unit = centred.mean, centred.x, centred.unit
        if "cuts" in fixed:
            self.mean, x = np.zeros(data.dim), data.x
        if "coef" in fixed:
            self.offset, self.unit = self.offset + (x @ fixed["coef"])[order], np.empty((data.dim, 0))
        self.columns = (self.unit.T @ x.T).take(order, axis=1)

    def point(self, params: Params) -> Array:
        coef, cuts = params["coef"], params["cuts"]
        slopes = [] if "coef" in self.fixed else np.linalg.solve(self.unit, coef)
        if "cuts" in self.fixed:
            return np.asarray(slopes)
        return np.concatenate([slopes, cuts[:1] - self.mean @ coef, np.log(np.diff(cuts))])

    def _split(self, point: Array) -> tuple[Array, Array, Array]:
        """The slopes, the centred cuts, and the derivative of each cut by its own coordinate."""
        slopes, cut_coordinates = point[: len(self.columns)], point[len(self.columns) :]
        if "cuts" in self.fixed:
            return slopes, self.fixed["cuts"], cut_coordinates
        steps = np.exp(cut_coordinates)
        steps[0] = cut_coordinates[0]
        cuts = steps.cumsum()
        steps[0] = 1.0
        return slopes, cuts, steps

    def params(self, point: Array) -> Params:
        slopes, cuts, _ = self._split(point)
        coef = self.fixed.get("coef", self.unit @ slopes)
        return {"coef": coef, "cuts": cuts + self.mean @ coef}

    def expand(self, point: Array) -> tuple[Any, Array, Array]:
        law, columns, shares = self.law, self.columns, self.shares
        slopes, cuts, steps = self._split(point)
        ends, eta = class_ends(cuts), slopes @ columns + self.offset
        lower, upper = ends[:-1].repeat(self.sizes) - eta, ends[1:].repeat(self.sizes) - eta
        logs = law.log_between(lower, upper)
        # A row's term rises by `up` with its upper end, and falls by `down` with its lower end.
        up, down = np.exp(law.log_pdf(upper) - logs), np.exp(law.log_pdf(lower) - logs)
        net, weighted_up, weighted_down = up - down, shares * up, shares * down
        # The second derivatives by one end, and by a move of both ends together.
        upper_both = weighted_up * (law.log_pdf_slope(upper) - net)
        lower_both = weighted_down * (net - law.log_pdf_slope(lower))
        dim, size = len(slopes), len(point)
        gradient, hessian = np.empty(size), np.empty((size, size))
        gradient[:dim] = columns @ (weighted_down - weighted_up)
        hessian[:dim, :dim] = (columns * (upper_both + lower_both)) @ columns.T
        if size > dim:
            # Cut k is the upper end of class k and the lower end of class k + 1.
            def by_cut(as_upper: Array, as_lower: Array) -> Array:
                return self._by_class(as_upper)[..., :-1] + self._by_class(as_lower)[..., 1:]

            jacobian = np.tri(len(cuts)) * steps  # Of the cuts, by their coordinates.
            gaps = self._by_class(weighted_up * down)[1:-1]  # A class also curves in the gap between its ends.
            gradient[dim:] = by_cut(weighted_up, -weighted_down) @ jacobian
            hessian[:dim, dim:] = -by_cut(columns * upper_both, columns * lower_both) @ jacobian
            hessian[dim:, :dim] = hessian[:dim, dim:].T
            hessian[dim:, dim:] = (jacobian.T * by_cut(upper_both, lower_both)) @ jacobian
            hessian[dim + 1 :, dim + 1 :] += np.diag(gradient[dim + 1 :] - gaps * steps[1:] ** 2)
        return logs @ shares, gradient, hessian

    def _by_class(self, values: Array) -> Array:
        return np.add.reduceat(values, self.firsts, axis=-1) * (self.sizes > 0)
