"""Groups for simulated data, and the ways in which grouped data can be hard."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.kinds.positive_definite import PositiveDefinite, symmetrised
from mlecheck.core.model import Scenario
from mlecheck.numerics.types import Array, Params


def _labelled(rng: Generator, members: Array) -> Array:
    """The rows in no order or group by group, under labels that start at 0 or at 1, or have gaps."""
    members = np.unique(members, return_inverse=True)[1]
    labels = [members, members + 1, 100 + 3 * members][rng.integers(3)]
    return (rng.permutation(labels) if rng.random() < 0.6 else np.sort(labels)).astype(float)


def draw_groups(rng: Generator, n: int, fewest: int = 3) -> Array:
    """Groups of about equal size, from `fewest` to 10 rows, and at least three of them."""
    count = max(n // int(rng.integers(fewest, 11)), 3)
    return _labelled(rng, np.arange(n) % count)


def scenarios_of(respond: Callable[[Generator, Data, Params], Data]) -> list[Scenario]:
    """`respond` simulates the response of a design."""

    def unequal(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Groups of very unequal size."""
        shares = np.exp((0.7 + 1.5 * hardness) * rng.standard_normal(max(data.n // 5, 4)))
        members = rng.choice(len(shares), data.n, p=shares / shares.sum())
        return respond(rng, replace(data, groups=_labelled(rng, members)), truth), truth

    def singletons(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Up to 80% of the rows alone in their groups."""
        alone = rng.random(data.n) < 0.2 + 0.6 * hardness
        members = np.where(alone, -1 - np.arange(data.n), data.groups)
        return respond(rng, replace(data, groups=_labelled(rng, members)), truth), truth

    def group_level(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """A regressor that is constant within each group."""
        _, firsts, members = np.unique(data.groups, return_index=True, return_inverse=True)
        x = np.c_[data.x[:, :-1], data.x[firsts[members], -1]]
        return respond(rng, replace(data, x=x), truth), truth

    def no_variance(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """A group variance of 0 or nearly 0, at times with a regressor that is constant within groups."""
        truth = truth | {"group_cov": truth["group_cov"] * rng.choice((0.0, log_uniform(hardness, 0.03, 1e-4)))}
        return group_level(rng, data, truth, hardness) if rng.random() < 0.5 else (respond(rng, data, truth), truth)

    def large_variance(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Groups that differ by up to 1,000 times the errors' sd."""
        ratio = log_uniform(hardness, 5, 1000)
        truth = truth | {"group_cov": np.eye(len(truth["group_cov"])) * (ratio * truth["sd"]) ** 2}
        return respond(rng, data, truth), truth

    def slopes(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """One to three correlated random effects, of columns of x. Their covariance is at times singular."""
        size = min(int(rng.choice((1, 2, 2, 2, 3))), data.dim)
        z = data.x[:, :size] if size > 1 else data.x[:, -1:]
        root = np.linalg.cholesky(PositiveDefinite(size).draw(hardness, rng, size))
        root = root[:, :-1] if size > 1 and rng.random() < 0.2 else root
        cov = symmetrised(root @ root.T)
        truth = truth | {"group_cov": cov * (truth["group_cov"][0, 0] / cov.diagonal().mean())}
        design = replace(data, z=z.copy(), groups=draw_groups(rng, data.n, size + 2))
        return respond(rng, design, truth), truth

    def identifiers(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Groups that are labelled by identifiers of eight digits."""
        return replace(data, groups=20_270_000 + data.groups), truth

    return [
        Scenario("offset", identifiers, widened=True),
        Scenario("ordinary", group_level, long=True),
        Scenario("unequal-groups", unequal),
        Scenario("unequal-groups", singletons),
        Scenario("boundary", no_variance),
        Scenario("shape", large_variance),
        Scenario("slopes", slopes, long=True),
    ]
