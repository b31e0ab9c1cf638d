import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.circle import CIRCLE, Angle, wrapped
from mlecheck.core.kinds.interval import Shape
from mlecheck.numerics.branch import choose, only
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.optimise.newton import Point, Quadratic, Surface, stretch


def _expand(_: None, kappa: Array, shortfall: Array) -> Quadratic:
    """`shortfall` is the mean of 1 - cos(x - loc)."""
    scaled = special.i0e(kappa)
    length = special.i1e(kappa) / scaled
    bend = kappa * (kappa * (1 - length * length) - length)
    return -kappa * shortfall - np.log(scaled), (kappa * (1 - length - shortfall),), ((bend,),)


_SURFACE = Surface(_expand, lambda kappa, shortfall, step: (kappa * stretch(step), shortfall))


def _concentration(shortfall: Array) -> Array:
    # At either end the Bessel ratio cancels, and its series is exact.
    length = 1 - shortfall
    start = only((shortfall > 1e-4) & (length > 1e-4), length * (2 - length**2) / (1 - length**2))
    middle = _SURFACE.climb((start, shortfall)).point[0]
    loose = choose(length < 0, np.float64(0), 2 * length + length**3)
    return choose(start > 0, middle, choose(length > 0.5, 0.5 / shortfall + 0.25 + 0.375 * shortfall, loose))


def _half_angles(x: Array, origin: Array) -> Point:
    """sin(x - origin) and 1 - cos(x - origin), from one tangent. The second keeps its digits near 0."""
    tangent = np.tan(0.5 * (x - origin))
    sine = tangent / (0.5 + 0.5 * tangent * tangent)
    return sine, sine * tangent


class VonMises(Family):
    """f(x) = exp(kappa cos(x - loc)) / (2π I₀(kappa)), for angles in radians."""

    name = "von_mises"
    parameters = {"loc": Angle(), "kappa": Shape(ends=(0.0,))}
    support = CIRCLE
    scipy = Counterpart.renaming("vonmises", {"loc": "loc", "kappa": "kappa"}, held={"scale": 1}, slow=False)
    needs = "the data must hold two different directions"
    canonical = True

    def logpdf(self, x: Array, loc: Array, kappa: Array) -> Array:
        # A far loc is first brought near by its own sine and cosine: x - loc would round x away.
        near = np.where(abs(loc) < 10, loc, np.arctan2(np.sin(loc), np.cos(loc)))
        return -kappa * (2 * np.square(np.sin((x - near) / 2))) - np.log(2 * np.pi * special.i0e(kappa))

    def sample(self, rng: Generator, size: Size, loc: Array, kappa: Array) -> Array:
        return rng.vonmises(loc, kappa, size)

    def estimate(self, data: Data, fixed: Params) -> Params:
        loc = fixed.get("loc", data.x.T[0])
        sine, shortfall = data.means(_half_angles, loc)
        if "loc" not in fixed:
            loc = wrapped(loc + np.arctan2(sine, 1 - shortfall))
            shortfall = (shortfall * (2 - shortfall) - sine * sine) / (1 + np.hypot(sine, 1 - shortfall))
        # Angles a whole turn apart differ by rounding, which is no spread.
        return {"loc": loc, "kappa": _concentration(only(shortfall > 1e-29, shortfall))} | fixed

    def units(self, data: Data, params: Params) -> Params:
        return {"loc": 1 / np.sqrt(1 + params["kappa"])}

    def score(self, data: Data, loc: Array, kappa: Array) -> Params:
        sine, shortfall = data.means(_half_angles, loc)
        expected = 1 - special.i1e(kappa) / special.i0e(kappa) if kappa < 1e5 else (0.5 + 0.125 / kappa) / kappa
        return {"loc": data.count * kappa * sine, "kappa": data.count * (expected - shortfall)}

    def information(self, data: Data, loc: Array, kappa: Array) -> Array:
        bend = _expand(None, kappa, 0.0)[2][0][0] if kappa < 1e5 else 0.5 + 0.25 / kappa
        return data.count * np.diag([kappa / (1 + kappa) * special.i1e(kappa) / special.i0e(kappa), bend])


MODEL = VonMises()
