import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.summaries import rough_median_and_spread
from mlecheck.models.families._location_scale import LocationScale, location_starts
from mlecheck.numerics.special import log1p_square
from mlecheck.numerics.types import Array, Params, Size


class Cauchy(LocationScale):
    """f(x) = 1 / (π scale (1 + z²)), with z = (x - loc) / scale."""

    name = "cauchy"
    scipy = Counterpart.renaming("cauchy", {"loc": "loc", "scale": "scale"})
    needs = "no one value may make up half of the data or more"
    multimodal = True  # In loc, when the scale is fixed.
    standard_information = ((0.5, 0), (0, 0.5))

    def log_density(self, z: Array) -> Array:
        return -log1p_square(z, 1.0) - np.log(np.pi)

    def log_survival(self, z: Array) -> Array:
        tail = np.arctan2(1.0, abs(z)) / np.pi
        return np.where(z > 0, np.log(tail), np.log1p(-tail))

    def draw_standard(self, rng: Generator, size: Size) -> Array:
        return rng.standard_cauchy(size)

    def standard_derivatives(self, z: Array) -> tuple[Array, Array, Array]:
        weight = 2 / (1 + z * z)
        return np.log(weight / (2 * np.pi)), -z * weight, weight * (weight - 1)

    def guess(self, data: Data) -> tuple[Array, Array]:
        return rough_median_and_spread(data)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        return None if "scale" in fixed else super().estimate(data, fixed)

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        plain = super().starts(data, fixed)
        return plain + location_starts(self, data, fixed) if "scale" in fixed else plain


MODEL = Cauchy()
