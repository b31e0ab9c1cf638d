from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.model import Scenario
from mlecheck.models.families import negative_binomial
from mlecheck.models.regression._design import Coefficients, predictor
from mlecheck.models.regression._fitting import Basis, best_of, checked, climb, confirm, maximum
from mlecheck.models.regression._glm import Counts
from mlecheck.models.regression._links import LOG
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.models.regression.poisson_regression import MODEL as POISSON
from mlecheck.numerics.special import VAST, gamma_remainder, log_beta_kernel, remainder_derivatives
from mlecheck.numerics.types import Array, Params

_FEW = 100  # Rows on which one large count can make a second peak.


def _gamma_parts(y: Array, size: Array) -> Sequence[Array]:
    """`gamma_remainder` and its derivatives at y + size. Counts repeat, so a table of them is usually far shorter."""
    if np.ndim(size) or y.max() >= y.size:
        return gamma_remainder(y + size), *remainder_derivatives(y + size)
    totals, counts = np.arange(y.max() + 1) + size, y.astype(np.intp)
    return [table[counts] for table in (gamma_remainder(totals), *remainder_derivatives(totals))]


class NegativeBinomialRegression(Counts):
    """Counts with log mean = x · coef and variance mean + mean² / size. At size = ∞ it is a Poisson regression."""

    name = "negative_binomial_regression"
    family, on, link = negative_binomial.MODEL, "mean", LOG
    parameters = {"coef": Coefficients(), "size": negative_binomial.MODEL.parameters["size"]}
    multimodal = True

    def logpdf(self, y: Array, eta: Array, size: Array) -> Array:
        size = np.minimum(size, VAST)
        log_odds = eta - np.log(size)
        log_p, log_q = special.log_expit(log_odds), special.log_expit(-log_odds)
        excess = np.exp(np.minimum(eta + log_q, np.log(size))) - y * np.exp(log_q)
        return np.where(y > 0, log_beta_kernel(y, size, excess, log_p, log_q) - np.log(y), size * log_q)

    def derivatives(self, data: Data, eta: Array, size: Array) -> Derivatives:
        """They are written so that no large parts cancel when the size is large."""
        y, mean, size = data.y, np.exp(eta), np.minimum(size, VAST)
        remainder, first, second = _gamma_parts(y, size)
        size_first, size_second = remainder_derivatives(size)
        excess, share, shrunk = (y - mean) / (mean + size), size / (y + size), mean * (size / (mean + size))
        log = np.where(excess > -0.5, np.log1p(excess), np.log((y + size) / (mean + size)))
        by_size = size * (log - excess) + share * first - size_first
        size_curvature = size_second - share * (share * second + size * excess * excess) - by_size
        value = remainder - gamma_remainder(size) + (y + size) * log + y * eta
        return value, [size * excess, by_size], [[shrunk * (1 + excess)], [-shrunk * excess, size_curvature]]

    def expected(self, data: Data, eta: Array, size: Array) -> Triangle:
        """The size's information has no closed form, so it is the observed one, as in R's glm.nb."""
        return [[1 / (np.exp(-eta) + 1 / size)], [0.0, self.derivatives(data, eta, size)[2][1][1]]]

    def eta_information(self, data: Data, params: Params) -> Array:
        return 1 / (np.exp(-predictor(data, params["coef"])) + 1 / params["size"])

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        return POISSON.start(data, {}, basis) | {"size": np.float64(1)}

    def estimate(self, data: Data, fixed: Params) -> Params:
        """The better of the peak and the Poisson limit."""
        if "size" in fixed:
            return maximum(self, data, fixed)
        limit: Params = (fixed or maximum(POISSON, data, {})) | {"size": np.float64(np.inf)}
        if not self.contains(limit):
            return limit
        basis, mean = Basis(data), np.exp(predictor(data, limit["coef"]))
        # ℓ rises from the Poisson limit only if the counts are more spread than a Poisson's.
        excess = data.total((data.y - mean) ** 2 - data.y)
        starts = [limit | {"size": data.total(mean * mean) / excess}] if excess > 0 else []
        if data.n <= _FEW or not starts:
            starts.append(self.start(data, fixed, basis))
        end = best_of(self, data, [climb(self, data, fixed, start, basis) for start in starts])
        if not (end.certain and excess > 0) and self.loglik(data, end.params) < self.loglik(data, limit) + 1e-8:
            return limit
        return checked(self, data, fixed, confirm(self, data, fixed, end))

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("boundary", self._poisson_counts))

    def _poisson_counts(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Poisson counts, whose maximum is often at size = ∞."""
        truth = truth | {"size": np.float64(np.inf)}
        return self.respond(rng, data, truth), truth

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        mended = self.is_maximum(data, best, answer | {"size": 1 / answer["size"]})
        inverted = answer if mended else best | {"size": 1 / best["size"]}
        yield "size holds alpha, the dispersion. The size is 1 / alpha.", inverted
        text, y = "the size comes from the method of moments, not from maximum likelihood.", data.y
        poisson = maximum(POISSON, data, {})["coef"]
        for coef in (poisson, answer["coef"]):
            mean = np.exp(predictor(data, coef))
            for excess in ((y - mean) ** 2 - y, (y - mean) ** 2 - mean):
                for weights in (1.0, mean**-2):
                    alpha = data.total(weights * excess) / data.total(weights * mean**2)
                    # Any search that runs off to the Poisson limit also gives ∞, so that is no sign of moments.
                    yield text, answer | {"size": 1 / alpha if alpha > 0 else np.float64(np.nan)}
        # MASS::theta.mm solves for the size that makes Pearson's χ² equal to its degrees of freedom.
        pearson = data.total((y - mean) ** 2 / (mean + mean**2 / answer["size"]))
        solved = np.isclose(pearson, [data.count, data.count - data.dim], rtol=1e-3).any()
        yield text, answer if solved else best
        yield from super().mistakes(data, best, answer)


MODEL = NegativeBinomialRegression()
