from collections.abc import Mapping

import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.core.summaries import least_exact
from mlecheck.numerics.branch import only
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Point, Quadratic, Surface, stretch


def _odds(u: Array, rate: Array) -> Point:
    below = rate * u
    odds = below / (1 - below)
    return np.log1p(-below), odds, odds * odds


def _censored(data: Data, rate: Array, events: Array) -> Quadratic:
    """ℓ in rate = 1 / (high - low), when each exact value has been set to 0. It is concave."""
    log, odds, square = data.means(_odds, rate)
    return events * np.log(rate) + log, (events - odds,), ((events + square,),)


_CENSORED = Surface(_censored, lambda rate, events, step: (rate * stretch(step), events))


class Uniform(Family):
    """f(x) = 1 / (high - low) for low ≤ x ≤ high."""

    name = "uniform"
    parameters = {"low": Location(), "high": Location()}
    scipy = Counterpart(
        "uniform",
        lambda low, high: {"loc": low, "scale": high - low},
        lambda loc, scale: {"low": loc, "high": loc + scale},
        slow=False,
    )
    needs = "the data must hold two different values, and none outside a fixed end"
    kinks = end_points = ("low", "high")

    def logpdf(self, x: Array, low: Array, high: Array) -> Array:
        return np.where((x >= low) & (x <= high), -np.log(high - low), -np.inf)

    def logsf(self, x: Array, low: Array, high: Array) -> Array:
        share_above = np.maximum((high - x) / (high - low), 0.0)
        return np.log(np.minimum(share_above, 1.0))

    def sample(self, rng: Generator, size: Size, low: Array, high: Array) -> Array:
        return rng.uniform(low, high, size)

    def estimate(self, data: Data, fixed: Params) -> Params:
        least, greatest = least_exact(data), data.greatest
        low, high = ({"low": least, "high": greatest} | fixed).values()
        possible = (low <= least) & (high >= greatest)
        if data.censored is not None and "high" in fixed:
            possible = possible & ~(data.censored & (data.x == high)).any(axis=-1)
        elif data.censored is not None:
            beyond = np.where(data.censored, np.maximum(data.x.T - low, 0).T, 0.0)
            unit = beyond.max(axis=-1)
            events = data.events / data.count
            rate = _CENSORED.climb((events / 2, events), data.with_x((beyond.T / unit).T)).point[0]
            high = np.fmax(high, low + unit / only(unit > 0, rate))
        return {"low": only(possible, low), "high": high}

    def contains(self, params: Params) -> Array:
        return (params["low"] < params["high"]) & (params["high"] - params["low"] < np.inf)

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        low = self.parameters["low"].draw(levels["low"], rng, dim)
        return {"low": low, "high": low + Scale().draw(levels["high"], rng, dim)}

    def units(self, data: Data, params: Params) -> Params:
        return dict.fromkeys(self.parameters, params["high"] - params["low"])


MODEL = Uniform()
