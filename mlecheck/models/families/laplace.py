import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.core.summaries import median
from mlecheck.models.families._kinked import distinct, knots, search_knots
from mlecheck.numerics.types import Array, Params, Size


class Laplace(Family):
    """f(x) = exp(-|x - loc| / scale) / (2 scale). Any median is a maximum in loc."""

    name = "laplace"
    parameters = {"loc": Location(), "scale": Scale()}
    scipy = Counterpart.renaming("laplace", {"loc": "loc", "scale": "scale"}, slow=False)
    needs = "the data must hold two different values"
    kinks = ("loc",)

    def logpdf(self, x: Array, loc: Array, scale: Array) -> Array:
        return -abs(x - loc) / scale - (np.log(scale) + np.log(2))

    def logsf(self, x: Array, loc: Array, scale: Array) -> Array:
        tail = -abs(x - loc) / scale - np.log(2)
        return np.where(x > loc, tail, np.log1p(-np.exp(tail)))

    def logcdf(self, x: Array, loc: Array, scale: Array) -> Array:
        return self.logsf(-x, -loc, scale)

    def sample(self, rng: Generator, size: Size, loc: Array, scale: Array) -> Array:
        return rng.laplace(loc, scale, size)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if data.complete:
            loc = fixed["loc"] if "loc" in fixed else median(data)
            return {"loc": loc, "scale": data.means(lambda x: (abs(x - loc),))[0]} | fixed
        if data.x.ndim > 1:
            return None
        plain = data.as_exact()
        # Censoring can put the location beyond every value.
        places, spread = np.union1d(knots(data), plain.least), self.spread(plain)
        beyond = (np.ptp(places) + fixed.get("scale", spread)) * 2.0 ** np.arange(-1, 7)
        places = np.concatenate([places[0] - beyond[::-1], places, places[-1] + beyond])
        if data.window is not None:
            # Outside the window the location no longer changes ℓ.
            places = np.unique(np.clip(places, *data.window))
        return search_knots(self, data, fixed, places[distinct(places, spread)], spread)

    def information(self, data: Data, loc: Array, scale: Array) -> Array:
        return data.count * np.eye(2)


MODEL = Laplace()
