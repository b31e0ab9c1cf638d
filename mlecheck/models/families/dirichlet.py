import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Shape
from mlecheck.core.kinds.simplex import COMPOSITIONS, normalised
from mlecheck.models.families._proportions import match_mean_logs
from mlecheck.numerics.special import gamma_remainder, log_gamma_kernel, remainder_derivatives
from mlecheck.numerics.types import Array, Params, Size


class Dirichlet(Family):
    """f(x) = Γ(Σ alpha) Π xᵢ^(alphaᵢ - 1) / Γ(alphaᵢ), for shares x above 0 that sum to 1."""

    name = "dirichlet"
    parameters = {"alpha": Shape(ndim=1)}
    support = COMPOSITIONS
    needs = "the data must hold two different rows"
    canonical = True
    dims = (2, 8)
    max_dim = 30

    def logpdf(self, x: Array, alpha: Array) -> Array:
        total, log = alpha.sum(axis=-1, keepdims=True), np.log(x)
        kernels = log_gamma_kernel(alpha, total * x, np.log(total) + log)
        return (kernels - log).sum(axis=-1) + gamma_remainder(total[..., 0])

    def sample(self, rng: Generator, size: Size, alpha: Array) -> Array:
        return normalised(np.maximum(rng.gamma(alpha, size=np.append(size, len(alpha))), 1e-300))

    def estimate(self, data: Data, fixed: Params) -> Params:
        logs = data.mean(np.moveaxis(np.log(normalised(data.x)), -1, 0))
        varied = (data.x != data.x[..., :1, :]).any(axis=(-2, -1))
        return {"alpha": np.stack(match_mean_logs(list(logs), varied), axis=-1)}

    def score(self, data: Data, alpha: Array) -> Params:
        expected = special.psi(alpha) - special.psi(alpha.sum())
        return {"alpha": data.total(np.log(data.x).T) - data.count * expected}

    def information(self, data: Data, alpha: Array) -> Array:
        total = alpha.sum()
        own, shared = alpha + remainder_derivatives(alpha)[1], total + remainder_derivatives(total)[1]
        return data.count * (np.diag(own) - shared * np.outer(alpha / total, alpha / total))


MODEL = Dirichlet()
