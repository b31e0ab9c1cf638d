import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.kinds.positive_definite import PositiveDefinite, inverted
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.models.families._gaussian import Gaussian, scatter
from mlecheck.numerics.triangular import cholesky, invert_lower, log_diagonal
from mlecheck.numerics.types import Array, Params, Size


class ZeroMeanNormal(Gaussian):
    """f(x) = √det(precision / 2π) · exp(-xᵀ precision x / 2)."""

    name = "mvnormal_zero_mean"
    parameters = {"precision": PositiveDefinite(inverse=True)}
    parametrisations = (Parametrisation(("precision",), ("cov",), inverted, inverted),)
    scipy = Counterpart(
        "multivariate_normal",
        lambda precision: {"cov": inverted(precision)},
        lambda cov: {"precision": inverted(cov)},
        slow=False,
    )
    needs = "there must be as many points as dimensions, not all in one plane through the origin"

    def logpdf(self, x: Array, precision: Array) -> Array:
        factor = cholesky(precision)
        return self.log_kernel(x, factor) + log_diagonal(factor)

    def sample(self, rng: Generator, size: Size, precision: Array) -> Array:
        return rng.standard_normal(np.append(size, len(precision))) @ invert_lower(cholesky(precision))

    def estimate(self, data: Data, fixed: Params) -> Params:
        return {"precision": inverted(self.full_rank(scatter(data, data.x)))} | fixed

    def score(self, data: Data, precision: Array) -> Params:
        return {"precision": data.count / 2 * (inverted(precision) - scatter(data, data.x))}

    def information(self, data: Data, precision: Array) -> Array:
        return data.count * np.diag(self.matrix_information(data.dim))

    def standard_errors(self, data: Data, precision: Array) -> Params:
        return {"precision": self.matrix_errors(data, precision)}

    def scipy_fit(self, data: Data) -> Params:
        return self.scipy.read(cov=self.scipy.distribution.fit(data.x, fix_mean=np.zeros(data.dim))[1])


MODEL = ZeroMeanNormal()
