import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.core.summaries import mean_and_sd, root_mean_square
from mlecheck.models.families._location_scale import LocationScale
from mlecheck.numerics.types import Array, Params, Size


class Normal(LocationScale):
    """f(x) = exp(-(x - mean)² / (2 sd²)) / (sd √(2π))."""

    name = "normal"
    parameters = {"mean": Location(), "sd": Scale()}
    parametrisations = (Parametrisation(("sd",), ("var",), np.square, np.sqrt),)
    scipy = Counterpart.renaming("norm", {"mean": "loc", "sd": "scale"}, slow=False)
    canonical = True
    standard_information = ((1, 0), (0, 2))

    def log_density(self, z: Array) -> Array:
        return -0.5 * z * z - np.log(2 * np.pi) / 2

    def log_survival(self, z: Array) -> Array:
        return special.log_ndtr(-z)

    def draw_standard(self, rng: Generator, size: Size) -> Array:
        return rng.standard_normal(size)

    def standard_derivatives(self, z: Array) -> tuple[Array, Array, Array]:
        return self.log_density(z), -z, np.ones_like(z)

    def hazard(self, z: Array, log_ratio: Array) -> Array:
        return np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if not data.complete:
            return super().estimate(data, fixed)
        if "mean" in fixed:
            return {"mean": fixed["mean"], "sd": root_mean_square(data, fixed["mean"])} | fixed
        mean, sd = mean_and_sd(data)
        return {"mean": mean, "sd": sd} | fixed


MODEL = Normal()
