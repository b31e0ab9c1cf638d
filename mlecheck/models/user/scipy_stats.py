"""`scipy.stats.NAME`: any of scipy's univariate distributions as a family, under scipy's own names."""

import math
import warnings
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from mlecheck.core.counterpart import Counterpart, shape_names
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Location, Range, Scale
from mlecheck.core.support import between
from mlecheck.errors import unknown
from mlecheck.models.user.by_ends import ByEnds
from mlecheck.models.user.by_gaps import ByGaps, ByOneGap, ByTwoGaps
from mlecheck.models.user.probed import ProbedFamily
from mlecheck.numerics.types import Array, Flags, Number, Params, Size

OLDER_CLASSES = stats.rv_continuous | stats.rv_discrete
_SLOW = "scipy computes its {} by numerical integration for each value, which is too slow to search"
_UNJUDGED = {
    "arcsine": "its density is infinite at both ends, so with loc and scale free ℓ has no maximum",
    "gausshyper": _SLOW.format("draws"),
    "levy_stable": _SLOW.format("density"),
    "poisson_binom": "it has a parameter for each trial, and the number of trials is not known",
    "studentized_range": _SLOW.format("density"),
    "vonmises": "its density repeats along the line, so ℓ grows without bound as scale falls. Use von_mises",
}

# A shape that says nothing that scale and the other shapes cannot.
_REDUNDANT = {"dpareto_lognorm": "u", "genexpon": "a", "loguniform": "a", "reciprocal": "a"}

# Where the range that the domain suggests would seldom give data with a maximum.
_RANGES: dict[str, dict[str, Range]] = {
    "genextreme": {"c": (-0.5, 0.4)},
    "gengamma": {"a": (1.0, 3.0), "c": (1.5, 3.0)},
    "genhalflogistic": {"c": (0.1, 0.45)},
    "genpareto": {"c": (-0.4, 1.0)},
    "kappa4": {"h": (-1.0, 0.3), "k": (-0.5, 0.3)},
    "truncnorm": {"a": (-2.5, -0.5), "b": (0.5, 2.5)},
    "truncweibull_min": {"c": (1.5, 4.0), "a": (0.1, 0.5), "b": (1.2, 2.0)},
    "tukeylambda": {"lam": (-0.5, 0.3)},
    "vonmises_line": {"kappa": (0.3, 1.2)},
}


@cache
def scipy_names() -> tuple[str, ...]:
    return tuple(name for name in stats.__all__ if isinstance(getattr(stats, name), OLDER_CLASSES))


def included_ends(low: float, high: float, inclusive: tuple[bool, bool]) -> tuple[float, ...]:
    """The finite ends that scipy's record counts as part of a domain."""
    return tuple(end for end, included in zip((low, high), inclusive, strict=True) if included and math.isfinite(end))


def _kind(shape: Any, ordinary: Range | None, above: Range) -> Interval:
    """The kind for scipy's record of a shape. One with only a lower bound is drawn `above` that."""
    low, high = map(float, shape.endpoints)
    ends = included_ends(low, high, shape.inclusive)
    if math.isfinite(low) and high == math.inf:
        ordinary = ordinary or (low + above[0], low + above[1])
        return Interval(low, high, ordinary, (low + 0.1, low + 100), ends)
    return Interval(low, high, ordinary, ends=ends)


class ScipyFamily(ProbedFamily):
    """A discrete distribution keeps loc = 0, since its loc can only be whole."""

    def __init__(self, key: str) -> None:
        if key not in scipy_names():
            raise unknown("scipy.stats distribution", key, scipy_names(), "It must be univariate")
        self.name, self._key = f"scipy.stats.{key}", key
        distribution = getattr(stats, key)
        # Private, but the only record of the domains: scipy.stats.fit and make_distribution read it too.
        shapes = distribution._shape_info()
        self._shapes = shape_names(distribution)
        self.unjudged = _UNJUDGED.get(key)
        # nbinom's n is recorded as whole, though its documented mass function takes any.
        if (whole := [shape.name for shape in shapes if shape.integrality]) and key != "nbinom":
            self.unjudged = f"{' and '.join(whole)} can only be whole, and the search is over real numbers"
        if self.unjudged:
            self.kinks = self.end_points = ()  # Probing for them would need draws, which it cannot give.
        placing: dict[str, Interval] = {}
        if isinstance(distribution, stats.rv_discrete):
            self.support = between(float(distribution.a), float(distribution.b), discrete=True)
        else:
            self.scipy, placing = Counterpart(key, dict, dict), {"loc": Location(), "scale": Scale()}
        above = (3.0, 10.0) if placing and not self.unjudged and self._has_poles() else (0.5, 4.0)
        ranges, named = _RANGES.get(key, {}), zip(self._shapes, shapes, strict=False)
        self.parameters = {name: _kind(shape, ranges.get(name), above) for name, shape in named} | placing

    def _has_poles(self) -> bool:
        """Whether small shapes make the density infinite at 0 or an end. A free loc then has no maximum."""
        small = dict.fromkeys(self._shapes, 0.5)
        places = np.array([0.0, *self._ends(small)])[:, None, None]
        near, nearer = self._call("logpdf", places + np.outer([1e-6, 1e-12], [-1, 1]), **small).swapaxes(0, 1)
        return bool((nearer > near + 1).any())

    def _call(self, method: str, *x: Array, **keywords: Any) -> Array:
        if x:
            # scipy takes the result's shape from the arguments that it validates, which are not always all.
            x = (x[0] + np.zeros(np.broadcast(*keywords.values()).shape),)
        # A maximiser tries parameters at which scipy warns.
        with warnings.catch_warnings(action="ignore"):
            return getattr(getattr(stats, self._key), method)(*x, **keywords)

    @property
    def keywords(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("weights", "censored", "fixed") if self.support.discrete else super().keywords

    def _bare_logpdf(self, x: Array, loc: Number = 0.0, scale: Number = 1.0, **params: Number) -> Array | None:
        """The formula behind scipy's `logpdf`, or None unless all values and parameters are such as it is meant for.

        scipy's own handling of the arguments takes several times as long as most formulas do.
        """
        distribution, z = getattr(stats, self._key), (x - loc) / scale
        shapes = [np.atleast_1d(params[name]) for name in self._shapes]
        valid = distribution._argcheck(*shapes) & np.greater(scale, 0)
        if not (valid.all() and distribution._support_mask(z, *shapes).all()):
            return None
        with warnings.catch_warnings(action="ignore"):
            return distribution._logpdf(z, *shapes) - np.log(scale)

    @cached_property
    @np.errstate(all="ignore")
    def _has_bare_logpdf(self) -> bool:
        """Whether the formula, which is private, agrees with `logpdf` on each way of batching that a search uses."""
        if self.unjudged or self.support.discrete:
            return False
        for params, draws in self.probes:
            for batched in ((), *([name] for name in params), params):
                points = params | {name: np.full((2, 1), params[name]) for name in batched}
                expected = self._call("logpdf", x := draws[500::1500], **points)
                try:
                    found = self._bare_logpdf(x, **points)
                except Exception:
                    return False
                if found is not None and not (found.shape == expected.shape and np.allclose(found, expected, 1e-13, 0)):
                    return False
        return True

    def logpdf(self, x: Array, **params: Number) -> Array:
        plain = type(x) is np.ndarray and x.ndim > 0
        if plain and self._has_bare_logpdf and (values := self._bare_logpdf(x, **params)) is not None:
            return values
        return self._call("logpmf" if self.support.discrete else "logpdf", x, **params)

    def logsf(self, x: Array, **params: Array) -> Array:
        return self._call("logsf", x, **params)

    def logcdf(self, x: Array, **params: Array) -> Array:
        return self._call("logcdf", x, **params)

    def sample(self, rng: Generator, size: Size, **params: Array) -> Array:
        if self.support.discrete:
            return self._call("rvs", size=size, random_state=rng, **params).astype(float)
        shapes = {name: params[name] for name in self._shapes}
        if self._key == "rel_breitwigner":  # Its rvs finds a root for each draw in turn.
            standard = stats.make_distribution(stats.rel_breitwigner)(**shapes).sample(size, rng=rng)
        else:
            standard = self._call("rvs", size=size, random_state=rng, **shapes)
        # Placed here, since scipy wraps the draws of circular distributions after placing them.
        return params["loc"] + params["scale"] * standard

    def _ends(self, params: Params) -> tuple[Array, Array]:
        low, high = self._call("support", **{name: params[name] for name in self._shapes})
        return low, high

    def by_ends(self, held: Collection[str]) -> ByEnds | None:
        if "scale" not in self.end_points or "loc" in held:
            return None
        bounded = np.isfinite(self._ends(self.probes[0][0])[1])
        return None if bounded and "scale" in held else ByEnds(self, self._ends, bounded)

    @cached_property
    def _steady_ends(self) -> tuple[float, float] | None:
        """The support where loc is 0 and scale is 1, if it has a finite end and the shapes do not move it."""
        supports = {tuple(map(float, self._ends(params))) for params, _ in self.probes}
        low, high = supports.pop()
        return None if supports or (low, high) == (-np.inf, np.inf) else (low, high)

    def _quantiles(self, levels: Array, params: Params) -> Array:
        """The quantiles where loc is 0 and scale is 1, along the last axis, by the formula behind scipy's `ppf`."""
        given = [levels, *(np.asarray(params[name])[..., None] for name in self._shapes)]
        zeros = np.zeros(np.broadcast(*given).shape)
        with warnings.catch_warnings(action="ignore"):
            found = getattr(stats, self._key)._ppf(*((zeros + value).ravel() for value in given))
        return found.reshape(zeros.shape)

    def by_gaps(self, data: Data, start: Params, held: Collection[str]) -> ByGaps | None:
        if held or self.support.discrete or self.kinks or not data.complete or not (ends := self._steady_ends):
            return None
        easier: ByGaps
        if np.isfinite(ends).all():
            easier = ByTwoGaps(self, data, start, ends)
        elif type(getattr(stats, self._key))._ppf is stats.rv_continuous._ppf:
            return None  # Each quantile would need a search for a root.
        else:
            easier = ByOneGap(self, data, start, ends, self._quantiles)
        return easier if easier.contains(easier.start) else None

    def escapes(self, params: Params) -> bool:
        """Whether the scale has shrunk below the space between two floats at loc."""
        return not self.support.discrete and bool(params["scale"] < np.spacing(abs(params["loc"])))

    def redundant(self, held: Collection[str]) -> tuple[str, ...]:
        return (_REDUNDANT[self._key],) if self._key in _REDUNDANT and {*held} <= {"loc"} else ()

    def contains(self, params: Params) -> Flags:
        # Shapes can constrain each other, as truncnorm's a < b. The support is NaN where they clash.
        return super().contains(params) & (len(self._shapes) < 2 or ~np.isnan(self._ends(params)[0]))

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        params = super().draw(levels, rng, dim, extreme)
        while not self.unjudged and not self.contains(params):
            params = super().draw({**levels} | {name: rng.random() for name in self._shapes}, rng, dim, extreme)
        return params
