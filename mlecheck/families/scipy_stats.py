"""`scipy.stats.NAME`: any of scipy's univariate distributions as a family, under scipy's own names."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from mlecheck.errors import unknown
from mlecheck.families.kinds import Interval, Location, Scale
from mlecheck.families.probed import ProbedFamily, between
from mlecheck.families.spelling import Counterpart
from mlecheck.numerics.types import Array, Params, Size

_UNJUDGED: dict[str, str] = {}


def scipy_names() -> list[str]:
    kinds = stats.rv_continuous | stats.rv_discrete
    return [name for name in stats.__all__ if isinstance(getattr(stats, name), kinds)]


def _kind(shape: Any) -> Interval:
    """The kind for one of scipy's records of a shape's domain."""
    low, high = map(float, shape.endpoints)
    ends = tuple(
        end for end, closed in zip((low, high), shape.inclusive, strict=True) if closed and math.isfinite(end)
    )
    if low == -math.inf:
        return Interval(ordinary=(-1.5, 1.5))
    if high == math.inf:
        return Interval(low, ordinary=(low + 0.5, low + 10), ends=ends)
    return Interval(low, high, ends=ends)


class ScipyFamily(ProbedFamily):
    """A discrete distribution keeps loc = 0, since its loc is a whole number."""

    def __init__(self, name: str) -> None:
        if name not in scipy_names():
            raise unknown("scipy.stats distribution", name, scipy_names(), "It must be univariate")
        self.name, self._key = f"scipy.stats.{name}", name
        distribution = self._distribution
        # Private, but the only record of the domains: scipy.stats.fit and make_distribution read it too.
        shapes = distribution._shape_info()
        self._shapes = [shape.name for shape in shapes]
        self.parameters = {shape.name: _kind(shape) for shape in shapes}
        if isinstance(distribution, stats.rv_discrete):
            self.support = between(distribution.a, distribution.b, discrete=True)
            self.logcdf = None
        else:
            self.parameters |= {"loc": Location(), "scale": Scale()}
            self.scipy = Counterpart(name, dict, dict)
        whole = [shape.name for shape in shapes if shape.integrality]
        self.unjudged = _UNJUDGED.get(name)
        if whole:
            self.unjudged = f"{' and '.join(whole)} can only be whole, and ℓ is maximised over real numbers"

    @property
    def _distribution(self) -> Any:
        return getattr(stats, self._key)

    def _call(self, method: str, *x: Array, **keywords: Any) -> Array:
        # A maximiser tries parameters at which scipy warns or gives up.
        with warnings.catch_warnings(action="ignore"):
            return getattr(self._distribution, method)(*x, **keywords)

    def logpdf(self, x: Array, **params: Array) -> Array:
        return self._call("logpmf" if self.support.discrete else "logpdf", x, **params)

    def logsf(self, x: Array, **params: Array) -> Array:
        return self._call("logsf", x, **params)

    def logcdf(self, x: Array, **params: Array) -> Array:
        return self._call("logcdf", x, **params)

    def sample(self, rng: Generator, size: Size, **params: Array) -> Array:
        return np.asarray(self._call("rvs", size=size, random_state=rng, **params), dtype=float)

    def contains(self, params: Params) -> Array:
        # Shapes can constrain each other, as truncnorm's a < b. The support is NaN where they clash.
        shapes = {name: params[name] for name in self._shapes}
        return super().contains(params) & (len(shapes) < 2 or ~np.isnan(self._call("support", **shapes)[0]))

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        params = super().draw(levels, rng, dim, extreme)
        while not self.contains(params):
            params = super().draw({**levels} | {name: rng.random() for name in self._shapes}, rng, dim)
        return params
