import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.families.family import Family
from mlecheck.families.kinds import Location, Scale
from mlecheck.families.sample import Sample
from mlecheck.families.spelling import Counterpart, Spelling
from mlecheck.numerics.types import Array, Params, Size


class Normal(Family):
    """f(x) = exp(-(x - mean)² / (2 sd²)) / (sd √(2π))."""

    name = "normal"
    parameters = {"mean": Location(), "sd": Scale()}
    spellings = (Spelling(("sd",), ("var",), np.square, np.sqrt),)
    scipy = Counterpart.renaming("norm", {"mean": "loc", "sd": "scale"}, slow=False)
    needs = "the data must hold two different values"
    canonical = True

    def logpdf(self, x: Array, mean: Array, sd: Array) -> Array:
        z = (x - mean) / sd
        return -0.5 * z * z - (np.log(sd) + np.log(2 * np.pi) / 2)

    def logsf(self, x: Array, mean: Array, sd: Array) -> Array:
        return special.log_ndtr((mean - x) / sd)

    def logcdf(self, x: Array, mean: Array, sd: Array) -> Array:
        return special.log_ndtr((x - mean) / sd)

    def sample(self, rng: Generator, size: Size, mean: Array, sd: Array) -> Array:
        return rng.normal(mean, sd, size)

    def estimate(self, data: Sample, fixed: Params) -> Params | None:
        if not data.complete:
            return None
        # Measured from a data point, constant data has a spread of exactly 0 and an offset costs no digits.
        origin = fixed["mean"] if "mean" in fixed else data.x[..., 0]
        deviations = data.x - origin[..., None]
        shift: Array = np.float64(0) if "mean" in fixed else data.mean(deviations)
        deviations -= shift[..., None]
        return {"mean": origin + shift, "sd": np.sqrt(data.mean(deviations * deviations))} | fixed

    def score(self, data: Sample, mean: Array, sd: Array) -> Params:
        z = (data.x - mean) / sd
        return {"mean": data.total(z) / sd, "sd": data.total(z * z - 1) / sd}

    def information(self, data: Sample, mean: Array, sd: Array) -> Array:
        return data.count * np.diag([1.0, 2.0])


FAMILY = Normal()
