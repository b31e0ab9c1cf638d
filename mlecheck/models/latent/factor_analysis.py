from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.independent import Independent
from mlecheck.core.kinds.interval import Location, Scale, log_uniform
from mlecheck.core.kinds.positive_definite import random_rotation
from mlecheck.core.model import Scenario
from mlecheck.core.support import VECTORS
from mlecheck.errors import UsageError
from mlecheck.models.families._gaussian import unit_free_condition
from mlecheck.models.families.mvnormal import MODEL as MVNORMAL
from mlecheck.models.latent._factor_search import FactorSearch
from mlecheck.numerics.triangular import cholesky
from mlecheck.numerics.types import Array, Number, Params, Size
from mlecheck.numerics.whitening import whiten

MOST_FACTORS = 20
MOST_COLUMNS = 300


@dataclass(frozen=True)
class Loadings(Location):
    """Numbers in the data's units, which a shift of the data leaves alone."""

    ndim: int = 2
    shifts = False

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        return value * factor


def implied_covariance(params: Params) -> Array:
    loadings = params["loadings"]
    return loadings @ loadings.mT + params["uniquenesses"][..., None] * np.eye(loadings.shape[-2])


def _moments(data: Data, mean: Array | None = None) -> tuple[Array, Array, Array]:
    """The mean, a triangular factor of the second moments about it, and the inverse of that factor."""
    # With a row for each column, NumPy's loops are long.
    centred = np.subtract(data.x.T, (data.x[0] if mean is None else mean)[:, None], order="C")
    if mean is None:
        shift = data.mean(centred)
        mean = data.x[0] + shift
        centred -= shift[:, None]
    factor, inverse = whiten(centred.T, data.weights)
    return mean, factor.T / np.sqrt(data.count), inverse.T * np.sqrt(data.count)


class FactorAnalysis(Independent):
    """x is multivariate normal, with the covariance loadings · loadingsᵀ + diag(uniquenesses). loadings is d × k,
    in any rotation. The uniquenesses are variances, and may be 0.
    """

    parameters = {
        "mean": Location(ndim=1),
        "loadings": Loadings(),
        "uniquenesses": Scale(ndim=1, power=2.0, ends=(0.0,)),
    }
    support = VECTORS
    multimodal = True
    needs = "there must be more rows than columns, and no column may be a linear function of the others"

    def __init__(self, factors: int) -> None:
        self.factors = factors
        self.name = "factor_analysis" if factors == 1 else f"factor_analysis({factors})"
        # Ledermann's bound: on fewer columns, the model has more parameters than a covariance matrix.
        fewest = next(dim for dim in range(factors, 100) if (dim - factors) ** 2 >= dim + factors)
        self.dims, self.max_dim, self.sizes = (fewest, fewest + 4), fewest + 9, (50 * factors, 500 * factors)

    def terms(self, data: Data, params: Params) -> Array:
        rows = self.for_each_row(params)
        return MVNORMAL.logpdf(data.x, rows["mean"], implied_covariance(rows))

    def loglik(self, data: Data, params: Params) -> Array:
        """For a batch of points, 2 d rows with the data's mean and covariance stand in for the data."""
        if data.x.ndim > 2 or all(np.ndim(params[name]) == kind.ndim for name, kind in self.parameters.items()):
            return super().loglik(data, params)
        mean, factor, _ = _moments(data)
        rows = np.vstack([factor.T, -factor.T]) * np.sqrt(data.dim)
        return super().loglik(Data(rows, 1), params | {"mean": params["mean"] - mean}) * (data.count / len(rows))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        loadings, sds = params["loadings"], np.sqrt(params["uniquenesses"])
        factors, noise = (rng.standard_normal(np.append(size, length)) for length in (self.factors, len(sds)))
        return Data(params["mean"] + factors @ loadings.T + noise * sds, 1)

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """Each column loads mostly on one factor, and the factors explain 40% to 85% of its variance."""
        k, share = self.factors, (levels["uniquenesses"] + rng.random(dim)) / 2
        unique = log_uniform(share, 0.6, 1e-4 if extreme else 0.15)
        directions = (np.eye(k)[np.arange(dim) % k] + 0.25 * rng.standard_normal((dim, k))) @ random_rotation(rng, k)
        directions *= rng.choice((1, 1, 1, -1), (dim, 1)) / np.linalg.norm(directions, axis=1, keepdims=True)
        sds = Scale().draw(levels["loadings"], rng, 1) * log_uniform(rng.random(dim), 0.5, 2)
        mean = self.parameters["mean"].draw(levels["mean"], rng, dim)
        loadings = directions * (sds * np.sqrt(1 - unique))[:, None]
        return {"mean": mean, "loadings": loadings, "uniquenesses": unique * sds**2}

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        return {"mean": (data.dim,), "loadings": (data.dim, self.factors), "uniquenesses": (data.dim,)}

    def read(self, columns: Mapping[str, Any], batch: bool = False) -> Data:
        data = super().read(columns, batch)
        if not self.dims[0] <= data.dim <= MOST_COLUMNS:
            raise UsageError(f"{self.name} needs from {self.dims[0]} to {MOST_COLUMNS} columns, and x has {data.dim}")
        return data

    def _peak(self, data: Data, fixed: Params, near: Params | None = None) -> Params | None:
        mean, factor, inverse = _moments(data, fixed.get("mean"))
        if data.dim < self.dims[0] or not np.isfinite(inverse).all():
            return None
        search = FactorSearch(factor, inverse, data.count, self.factors, fixed)
        found = search.highest_peak() if near is None else search.nearest_peak(near["uniquenesses"])
        return found and {"mean": mean} | found

    def estimate(self, data: Data, fixed: Params) -> Params:
        found = self._peak(data, fixed)
        if found and (not fixed or self.loglik(data, found) > -np.inf):
            return found
        return self.no_estimate(data)

    def estimate_many(self, data: Data, fixed: Params) -> None:
        return None

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        return self._peak(data, {name: start[name] for name in held}, start)

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        return [self.estimate(data, fixed)]

    def unidentified(self, held: Collection[str]) -> int:
        return 0 if "loadings" in held else self.factors * (self.factors - 1) // 2

    def ordered(self, params: Params) -> Params:
        """Lawley's rotation, strongest factor first, with signs that give the standardised loadings a positive sum."""
        loadings, covariance = params["loadings"], implied_covariance(params)
        factor = cholesky(covariance)
        if self.factors > 1 and np.isfinite(factor).all():
            loadings = loadings @ np.linalg.svd(np.linalg.solve(factor, loadings), full_matrices=False)[2].T
        return params | {"loadings": loadings * np.where(covariance.diagonal() ** -0.5 @ loadings < 0, -1, 1)}

    def aligned(self, params: Params, answer: Params) -> Params:
        """The solution of the orthogonal Procrustes problem, with each column in its own units."""
        loadings, variances = params["loadings"], implied_covariance(answer).diagonal()
        left, _, right = np.linalg.svd(np.nan_to_num(loadings.T / variances @ answer["loadings"]))
        return params | {"loadings": loadings @ left @ right}

    def units(self, data: Data, params: Params) -> Params:
        covariance = implied_covariance(params)
        return {"mean": cholesky(covariance), "loadings": np.sqrt(covariance.diagonal())[:, None]}

    def condition(self, data: Data, params: Params) -> float:
        return float(unit_free_condition(implied_covariance(params)))

    def fewest(self, dim: int) -> int:
        return dim + 2

    @property
    def scenarios(self) -> Sequence[Scenario]:
        def heywood(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """A Heywood case: one column has a uniqueness of 0, or nearly 0."""
            uniquenesses = truth["uniquenesses"].copy()
            uniquenesses[rng.integers(data.dim)] *= rng.choice((0.0, log_uniform(hardness, 0.1, 1e-3)))
            truth = truth | {"uniquenesses": uniquenesses}
            return self.simulate(rng, data.n, truth), truth

        def weak(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """Factors that explain as little as a tenth of the variance."""
            truth = truth | {"loadings": truth["loadings"] * log_uniform(hardness, 0.6, 0.25)}
            return self.simulate(rng, data.n, truth), truth

        def own_units(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """Columns whose units differ by up to 10⁶."""
            factors = 10 ** (3 * hardness * rng.uniform(-1, 1, data.dim))
            moved = {
                "loadings": truth["loadings"] * factors[:, None],
                "uniquenesses": truth["uniquenesses"] * factors**2,
            }
            return Data(data.x * factors, 1), {"mean": truth["mean"] * factors} | moved

        return [Scenario("boundary", heywood), Scenario("shape", weak, long=True), Scenario("units", own_units)]

    def _principal_components(self, covariance: Array) -> Iterator[Params]:
        """Of the covariances and of the correlations, and as probabilistic PCA has them."""
        k, variances = self.factors, covariance.diagonal()
        for scales in (np.ones(len(variances)), np.sqrt(variances)):
            values, vectors = np.linalg.eigh(covariance / np.outer(scales, scales))
            loadings = scales[:, None] * vectors[:, -k:] * np.sqrt(values[-k:])
            yield {"loadings": loadings, "uniquenesses": variances - np.vecdot(loadings, loadings)}
            noise = values[:-k].mean()
            yield {"loadings": loadings * np.sqrt(1 - noise / values[-k:]), "uniquenesses": noise * scales**2}

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        factor, loadings, unique = _moments(data)[1], best["loadings"], best["uniquenesses"]
        variances, unbiased = np.vecdot(factor, factor), data.count / (data.count - 1)
        for divisor in (1.0, unbiased):
            for params in self._principal_components(divisor * factor @ factor.T):
                yield "these are principal components, not maximum-likelihood factors.", best | params
        yield "uniquenesses holds standard deviations. Return variances.", best | {"uniquenesses": np.sqrt(unique)}
        text = "this is the fit to the correlations, as R's factanal gives it. Return it in the data's units."
        yield text, best | {"loadings": loadings / np.sqrt(variances)[:, None], "uniquenesses": unique / variances}
        text = "the sample covariance is divided by N-1. The MLE divides by N."
        yield text, best | {"loadings": loadings * np.sqrt(unbiased), "uniquenesses": unique * unbiased}
        # The last two causes leave the loadings about right for the uniquenesses, and the variances matched.
        given = self.estimate(data, {"uniquenesses": answer["uniquenesses"]})
        reached = self.loglik(data, answer)
        if not self.loglik(data, given) - reached < 0.5 * (self.loglik(data, best) - reached):
            return
        for words, scales in ((" of each column's variance", variances), ("", np.ones(data.dim))):
            floor = (answer["uniquenesses"] / scales).min()
            if np.isclose(floor, float(f"{floor:.0e}"), rtol=1e-6, atol=0) and floor > (unique / scales).min():
                yield f"the uniquenesses have a floor of {floor:.1g}{words}. They may be 0.", answer
                return
        peak = self.nearest_peak(data, answer, ())
        matched = np.allclose(implied_covariance(answer).diagonal(), variances, rtol=0.02, atol=0)
        if matched and peak and self.loglik(data, peak) > reached + 1e-3:
            text = "the iteration was stopped early: the loadings suit the uniquenesses, which have further to go."
            yield f"{text} EM is very slow here, most of all near a uniqueness of 0.", answer


def build(factors: int) -> FactorAnalysis:
    if factors not in range(1, MOST_FACTORS + 1):
        raise UsageError(f"factor_analysis has from 1 to {MOST_FACTORS} factors, not {factors}")
    return FactorAnalysis(factors)


MODEL = build(1)
