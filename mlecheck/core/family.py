"""A family is the distribution of one observation. It is also the model of independent draws from it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.censoring import observed_terms
from mlecheck.core.data import Data
from mlecheck.core.independent import Independent
from mlecheck.core.summaries import median, subsample
from mlecheck.numerics.types import Array, Params, Size


class Family(Independent):
    """A subclass gives `logpdf` and `sample`, and with its tails it gains censoring, intervals and truncation.

    These functions take each parameter by name, and broadcast. All but `sample` use only operators, ufuncs and
    the primitives of `numerics`, so that they also run in high precision.
    """

    logpdf: Callable[..., Array]  # (x, **params)
    sample: Callable[..., Array]  # (rng, size, **params)
    logsf: Any = None  # (x, **params). With it the family takes `censored`.
    logcdf: Any = None  # (x, **params). With both tails it takes `upper`, `window` and, for lifetimes, `entry`.
    # Whether `logcdf` keeps its digits next to 0, so that one costly tail gives the other.
    complementary_tails = False

    @property
    def keywords(self) -> tuple[str, ...]:  # type: ignore[override]
        if self.logsf is None:
            return ("weights", "fixed")
        if self.logcdf is None:
            return ("weights", "censored", "fixed")
        keywords = ("weights", "censored", "fixed", "upper", "window")
        lifetime = self.support.low == 0 and self.support.high == np.inf and not self.support.discrete
        return (*keywords, "entry") if lifetime else keywords

    def terms(self, data: Data, params: Params) -> Array:
        return observed_terms(self, data, self.for_each_row(params))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        return Data(np.asarray(self.sample(rng, size, **params), dtype=float), self.support.ndim)

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        """The estimate that takes every value as seen exactly, and typical parameters moved to the data's place."""
        exact = data.as_exact()
        rng = np.random.default_rng(0)
        typical = {name: kind.draw(0.5, rng, data.dim) for name, kind in self.parameters.items()}
        if not data.ndim:
            small = Data(subsample(exact).x)
            typical = self.transform_params(typical, median(small), self.spread(small))
        return [start for start in (self.estimate(exact, {}), typical) if start is not None]
