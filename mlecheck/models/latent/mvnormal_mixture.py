from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.independent import Independent
from mlecheck.core.kinds.interval import Location, log_uniform
from mlecheck.core.kinds.positive_definite import PositiveDefinite, random_rotation, symmetrised
from mlecheck.core.kinds.simplex import Simplex, normalised
from mlecheck.core.kinds.stack import Stack
from mlecheck.core.model import Scenario
from mlecheck.core.support import VECTORS
from mlecheck.errors import UsageError
from mlecheck.models.families._gaussian import unit_free_condition
from mlecheck.models.families.mvnormal import MODEL as MVNORMAL
from mlecheck.models.latent._component_model import ComponentModel, require_components, standardise
from mlecheck.models.latent._mvnormal_search import MixtureSearch, derivatives
from mlecheck.numerics.triangular import cholesky
from mlecheck.numerics.types import Array, Params, Size

MOST_PARAMETERS = 2000


class MultivariateNormalMixture(ComponentModel, Independent):
    """f(x) = Σ proportion · N(x; mean, cov), over components in any order. means is k × d, and covs k × d × d."""

    parameters = {
        "proportions": Simplex(None, ordinary=(1.0, 3.0), extreme=None),
        "means": Stack(Location(ndim=1)),
        "covs": Stack(PositiveDefinite(None)),
    }
    support = VECTORS
    region = (
        "at least d + 2 distinct rows in each component, not all in one plane, "
        "and 10 d in one whose sd in some direction is under a fifth of another's"
    )
    rotates = True
    dims = (2, 4)
    max_dim = 6

    def __init__(self, components: int) -> None:
        self.components = components
        self.name = "mvnormal_mixture" if components == 2 else f"mvnormal_mixture({components})"
        self.needs = f"the data must show {components} components, none of them a spike on a few rows or on a plane"
        self.sizes = (60 * components, 250 * components)

    def terms(self, data: Data, params: Params) -> Array:
        rows = self.for_each_row(params)
        proportions, means, covs = (rows[name] for name in self.parameters)
        parts = (
            np.log(proportions[..., j]) + MVNORMAL.logpdf(data.x, means[..., j, :], covs[..., j, :, :])
            for j in range(self.components)
        )
        return reduce(np.logaddexp, parts)

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        labels = rng.choice(self.components, size, p=params["proportions"])
        means, factors = params["means"][labels], cholesky(params["covs"])[labels]
        return Data(means + np.matvec(factors, rng.standard_normal(means.shape)), 1)

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """Components of unlike shapes, four to seven sds apart. One linear map then gives them their conditioning."""
        k = self.components
        factors = np.array([random_rotation(rng, dim) * log_uniform(rng.random(dim), 0.6, 1.4) for _ in range(k)])
        onward = rng.standard_normal((k, dim)) + 2 * rng.choice((-1, 1), dim)
        means = np.cumsum(onward * (rng.uniform(4, 7, k) / np.linalg.norm(onward, axis=1))[:, None], axis=0)
        params = {
            "proportions": self.parameters["proportions"].draw(levels["proportions"], rng, k),
            "means": means - means.mean(axis=0),
            "covs": symmetrised(factors @ factors.mT),
        }
        common = cholesky(PositiveDefinite(None).draw(levels["covs"], rng, dim, extreme))
        return self.transform_params(params, Location(ndim=1).draw(levels["means"], rng, dim), common)

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        k, dim = self.components, data.dim
        return {"proportions": (k,), "means": (k, dim), "covs": (k, dim, dim)}

    def search(self, x: Array, weights: Array, fixed: Params) -> MixtureSearch:
        if (count := self.components * (len(x) + 1) * (len(x) + 2) // 2) > MOST_PARAMETERS:
            raise UsageError(
                f"on {len(x)} columns {self.name} has {count:,} parameters. The limit is {MOST_PARAMETERS:,}"
            )
        return MixtureSearch(x, weights, self.components, fixed)

    def relabelled(self, params: Params, order: Array) -> Params:
        return {name: value[order] for name, value in params.items()}

    def moments(self, params: Params) -> tuple[Array, Array]:
        return params["means"], params["covs"]

    def units(self, data: Data, params: Params) -> Params:
        return {"means": cholesky(params["covs"])}

    def gradient_and_hessian(self, data: Data, params: Params, units: Params) -> tuple[Array, Array]:
        proportions, origin = params["proportions"], data.x[0]
        point = proportions[None], (params["means"] - origin)[None], units["means"][None]
        _, (gradient,), (hessian,) = derivatives((data.x - origin).T, data.shares, *point)
        places = np.arange(len(gradient)).reshape(self.components, -1)
        hessian[np.ix_(places[:, 0], places[:, 0])] += np.outer(proportions, proportions)  # They sum to 1 here.
        shares = places[Simplex(None).moving(proportions), 0]
        order = np.r_[shares, places[:, 1 : data.dim + 1].ravel(), places[:, data.dim + 1 :].ravel()]
        return data.count * gradient[order], data.count * hessian[np.ix_(order, order)]

    def condition(self, data: Data, params: Params) -> float:
        return float(unit_free_condition(params["covs"]).max())

    def fewest(self, dim: int) -> int:
        return 3 * self.components * (dim + 1)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        def overlapping(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """Components as little as two sds apart."""
            centre = truth["means"].mean(axis=0)
            truth = truth | {"means": centre + (truth["means"] - centre) * (0.7 - 0.2 * hardness)}
            return self.simulate(rng, data.n, truth), truth

        def rare(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """One component with as few as five rows for each column."""
            proportions = truth["proportions"].copy()
            proportions[0] = min(log_uniform(hardness, 12, 5) * data.dim / data.n, 0.3) * proportions[1:].sum()
            truth = truth | {"proportions": normalised(proportions)}
            return self.simulate(rng, data.n, truth), truth

        def own_units(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """Columns whose units differ by up to 10⁶."""
            factors = 10 ** (3 * hardness * rng.uniform(-1, 1, data.dim))
            return Data(data.x * factors, 1), self.transform_params(truth, 0.0, np.diag(factors))

        return [Scenario("overlap", overlapping, True), Scenario("rare", rare, True), Scenario("units", own_units)]

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        identity = np.eye(data.dim)
        yield "covs holds the precision matrices.", best | {"covs": symmetrised(np.linalg.inv(best["covs"]))}
        rows = (best["proportions"] * data.count)[:, None, None]
        text = "each covariance is divided by its component's count less 1. The MLE divides by the count."
        yield text, best | {"covs": best["covs"] * rows / (rows - 1)}
        covs = answer["covs"]
        if data.dim > 1 and (covs == covs * identity).all():
            yield "the covariances are diagonal. This model's are full.", answer
        if (covs == covs[0]).all():
            yield "the components share one covariance. In this model each has its own.", answer
        # After any step of EM the mixture has the data's covariance, so an excess was put there.
        scaled, proportions = standardise(data), answer["proportions"]
        away, whole = answer["means"] - scaled.centre, scaled.factor @ scaled.factor.T
        excess = np.tensordot(proportions, covs, 1) + away.T * proportions @ away - whole
        ridge = float(f"{excess.diagonal().min():.1e}")
        exact = (np.abs(excess - ridge * identity) < 1e-3 * ridge + 1e-12 * np.abs(whole)).all()
        if exact and ridge > 1e-3 * np.linalg.eigvalsh(covs).min():
            text = f"{ridge:g} is added to every variance, as by reg_covar. On this data that is not small."
            yield text, answer
        yield from self.stopped_early(data, answer)


def build(components: int) -> MultivariateNormalMixture:
    require_components("mvnormal_mixture", components)
    return MultivariateNormalMixture(components)


MODEL = build(2)
