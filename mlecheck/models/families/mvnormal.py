import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Location
from mlecheck.core.kinds.positive_definite import PositiveDefinite, inverted
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.core.summaries import subsample
from mlecheck.models.families._gaussian import Gaussian, mean_row, moments, scatter
from mlecheck.numerics.branch import only
from mlecheck.numerics.triangular import cholesky, invert_lower, log_diagonal
from mlecheck.numerics.types import Array, Params, Size


def _sufficient(data: Data) -> tuple[Array, Array]:
    """The mean less the first row, and a root R of the sum of squares about the mean, so that the sum is Rᵀ R."""
    rows = data.x - data.x[0]
    shift = mean_row(data, rows)
    return shift, np.linalg.qr((rows - shift) * np.sqrt(data.row_weights)[:, None], mode="r")


class MultivariateNormal(Gaussian):
    """f(x) = exp(-(x - mean)ᵀ cov⁻¹ (x - mean) / 2) / √det(2π cov)."""

    name = "mvnormal"
    parameters = {"mean": Location(ndim=1), "cov": PositiveDefinite()}
    parametrisations = (Parametrisation(("cov",), ("precision",), inverted, inverted),)
    scipy = Counterpart.renaming("multivariate_normal", {"mean": "mean", "cov": "cov"}, slow=False)
    needs = "there must be more points than dimensions, not all in one plane"

    def logpdf(self, x: Array, mean: Array, cov: Array) -> Array:
        factor = cholesky(cov)
        return self.log_kernel(x - mean, np.swapaxes(invert_lower(factor), -1, -2)) - log_diagonal(factor)

    def loglik(self, data: Data, params: Params) -> Array:
        """At a batch of points, ℓ comes from the sufficient statistics, so that its cost does not grow with N."""
        mean, cov = params["mean"], params["cov"]
        if type(cov) is not np.ndarray or cov.ndim == 2 or data.x.ndim > 2:
            return super().loglik(data, params)
        shift, root = data.derived(_sufficient)
        factor = cholesky(cov)
        whitening = invert_lower(factor).mT
        at_mean = self.log_kernel((data.x[0] - mean + shift)[..., None, :], whitening[..., None, :, :])[..., 0]
        squares = np.square(root @ whitening).sum(axis=(-2, -1))
        return np.fmax(data.count * (at_mean - log_diagonal(factor)) - squares / 2, -np.inf)

    def sample(self, rng: Generator, size: Size, mean: Array, cov: Array) -> Array:
        return mean + rng.standard_normal(np.append(size, len(mean))) @ cholesky(cov).T

    def estimate(self, data: Data, fixed: Params) -> Params:
        if "mean" in fixed:
            return fixed | {"cov": self.full_rank(moments(data, fixed["mean"])[1])}
        small = subsample(data) if data.weights is None else data
        origin = mean_row(small, small.x)
        shift, square = moments(data, origin)
        column, row = shift[..., None], shift[..., None, :]
        outer = column * row
        cov = square - outer
        # A constant column keeps a variance of rounding error, far below its mean square.
        varied = cov.diagonal(0, -2, -1) > 1e-12 * square.diagonal(0, -2, -1)
        if not varied.all():
            cov = only(varied.all(axis=-1)[..., None, None], cov)
        return {"mean": origin + shift, "cov": self.full_rank(cov)} | fixed

    def score(self, data: Data, mean: Array, cov: Array) -> Params:
        root = invert_lower(cholesky(cov))
        z = (data.x - mean) @ root.T
        excess = scatter(data, z) - np.eye(data.dim)
        return {"mean": data.total(z.T) @ root, "cov": data.count / 2 * root.T @ excess @ root}

    def information(self, data: Data, mean: Array, cov: Array) -> Array:
        return data.count * np.diag(np.append(np.ones(data.dim), self.matrix_information(data.dim)))

    def standard_errors(self, data: Data, mean: Array, cov: Array) -> Params:
        return {"mean": np.sqrt(np.diagonal(cov) / data.count), "cov": self.matrix_errors(data, cov)}

    def units(self, data: Data, params: Params) -> Params:
        return {"mean": cholesky(params["cov"])}

    def scipy_fit(self, data: Data) -> Params:
        return dict(zip(self.parameters, self.scipy.distribution.fit(data.x), strict=True))


MODEL = MultivariateNormal()
