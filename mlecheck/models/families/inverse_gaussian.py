import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Scale
from mlecheck.core.support import POSITIVE
from mlecheck.numerics.branch import clip, every
from mlecheck.numerics.special import log_complement
from mlecheck.numerics.tails import log_erfcx_difference
from mlecheck.numerics.types import Array, Params, Size


def _arguments(x: Array, mean: Array, shape: Array) -> tuple[Array, Array]:
    """The distance from the mean that the normal tail is taken at, and √(shape / x)."""
    root = np.sqrt(shape) / np.sqrt(x)
    return (x - mean) / mean * root, root


def _deviance(x: Array, mean: Array) -> tuple[Array]:
    deviations = x - mean
    return (deviations / mean * (deviations / x),)


class InverseGaussian(Family):
    """f(x) = √(shape / (2π x³)) · exp(-shape (x - mean)² / (2 mean² x)) for x > 0."""

    name = "inverse_gaussian"
    parameters = {"mean": Scale(), "shape": Scale(extreme=(0.1, 1000.0))}
    support = POSITIVE
    scipy = Counterpart(
        "invgauss",
        lambda mean, shape: {"mu": mean / shape, "scale": shape},
        lambda mu, scale: {"mean": mu * scale, "shape": scale},
        held={"loc": 0},
        slow=False,
    )
    needs = "the data must hold two different values"
    canonical = True

    def logpdf(self, x: Array, mean: Array, shape: Array) -> Array:
        z, _ = _arguments(x, mean, shape)
        return -0.5 * z * z + (np.log(shape) - 3 * np.log(x) - np.log(2 * np.pi)) / 2

    def logsf(self, x: Array, mean: Array, shape: Array) -> Array:
        z, root = _arguments(x, mean, shape)
        above = log_erfcx_difference(x / mean * root / 2**0.5, root / 2**0.5) - 0.5 * z * z - np.log(2)
        return np.where(z > -1, above, log_complement(self._log_below(z, root)))

    def logcdf(self, x: Array, mean: Array, shape: Array) -> Array:
        z, root = _arguments(x, mean, shape)
        return np.where(z > -1, log_complement(self.logsf(x, mean, shape)), self._log_below(z, root))

    def _log_below(self, z: Array, root: Array) -> Array:
        mirrored = z + 2 * root
        scaled_tails = special.erfcx(abs(z) / 2**0.5) + special.erfcx(mirrored / 2**0.5)
        return np.log(scaled_tails / 2) - 0.5 * z * z

    def sample(self, rng: Generator, size: Size, mean: Array, shape: Array) -> Array:
        return mean * rng.wald(1.0, shape / mean, size)

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        if not data.complete:
            return None
        if not fixed:
            mean = data.sum / data.count
            deviance = mean * data.means(lambda x: (1 / x,))[0] - 1
            if every(deviance > 1e-3):
                return {"mean": mean, "shape": mean / deviance}
        # Kept among the values, the mean of constant data leaves a deviance of exactly 0.
        mean = fixed["mean"] if "mean" in fixed else clip(data.sum / data.count, data.least, data.greatest)
        return {"mean": mean, "shape": mean / data.means(_deviance, mean)[0]} | fixed

    def score(self, data: Data, mean: Array, shape: Array) -> Params:
        z, _ = _arguments(data.x, mean, shape)
        return {
            "mean": shape / mean * data.total(data.x / mean - 1) / mean,
            "shape": data.total(1 - z * z) / (2 * shape),
        }

    def information(self, data: Data, mean: Array, shape: Array) -> Array:
        return data.count * np.diag([shape / mean, 0.5])


MODEL = InverseGaussian()
