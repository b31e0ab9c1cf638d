import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.circle import CIRCLE, Angle, wrapped
from mlecheck.core.kinds.interval import Shape
from mlecheck.numerics.branch import choose, only
from mlecheck.numerics.types import Array, Number, Params, Size
from mlecheck.optimise.newton import Point, Quadratic, Surface, stretch


def _expand(_: None, kappa: Array, variance: Number) -> Quadratic:
    """ℓ as a function of kappa. `variance` is the circular variance, the mean of 1 - cos(x - loc)."""
    scaled = special.i0e(kappa)
    resultant = special.i1e(kappa) / scaled
    curvature = kappa * (kappa * (1 - resultant * resultant) - resultant)
    return -kappa * variance - np.log(scaled), (kappa * (1 - resultant - variance),), ((curvature,),)


_SURFACE = Surface(_expand, lambda kappa, variance, step: (kappa * stretch(step), variance))


def _concentration(variance: Array) -> Array:
    # At either end the Bessel ratio cancels, and its series is exact.
    resultant = 1 - variance
    start = only((variance > 1e-4) & (resultant > 1e-4), resultant * (2 - resultant**2) / (1 - resultant**2))
    middle = _SURFACE.climb((start, variance)).point[0]
    near_uniform = choose(resultant < 0, np.float64(0), 2 * resultant + resultant**3)
    concentrated = 0.5 / variance + 0.25 + 0.375 * variance
    return choose(start > 0, middle, choose(resultant > 0.5, concentrated, near_uniform))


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
        sine, variance = data.means(_half_angles, loc)
        if "loc" not in fixed:
            loc = wrapped(loc + np.arctan2(sine, 1 - variance))
            variance = (variance * (2 - variance) - sine * sine) / (1 + np.hypot(sine, 1 - variance))
        # Angles a whole turn apart differ by rounding, which is no spread.
        return {"loc": loc, "kappa": _concentration(only(variance > 1e-29, variance))} | fixed

    def units(self, data: Data, params: Params) -> Params:
        return {"loc": 1 / np.sqrt(1 + params["kappa"])}

    def score(self, data: Data, loc: Array, kappa: Array) -> Params:
        sine, variance = data.means(_half_angles, loc)
        expected = 1 - special.i1e(kappa) / special.i0e(kappa) if kappa < 1e5 else (0.5 + 0.125 / kappa) / kappa
        return {"loc": data.count * kappa * sine, "kappa": data.count * (expected - variance)}

    def information(self, data: Data, loc: Array, kappa: Array) -> Array:
        curvature = _expand(None, kappa, 0.0)[2][0][0] if kappa < 1e5 else 0.5 + 0.25 / kappa
        return data.count * np.diag([kappa / (1 + kappa) * special.i1e(kappa) / special.i0e(kappa), curvature])


MODEL = VonMises()
