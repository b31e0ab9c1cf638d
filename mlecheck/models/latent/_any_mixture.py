"""`mlecheck.mixture`: a finite mixture of any family of single numbers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from numbers import Integral
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Interval
from mlecheck.core.kinds.simplex import Simplex, normalised
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.latent._components import MOST_COMPONENTS
from mlecheck.models.latent._mixture_search import partitions
from mlecheck.models.registry import get_model
from mlecheck.numerics.types import Array, Flags, Params, Size

_STARTS = 5


class Mixture(Family):
    """f(x) = Σ proportion · g(x), over components g of one family, in any order."""

    multimodal = True
    region = "each component spread over more distinct values than it has parameters"
    needs = "the data must show every component, none of them a spike on a few values"

    def __init__(self, family: Family, components: int) -> None:
        self.family, self.components = family, components
        self.name, self.support = f"mixture({family.name},{components})", family.support
        self.trusted, self.kinks, self.end_points = family.trusted, family.kinks, family.end_points
        kinds: Mapping[str, Any] = family.parameters
        self.parameters = {"proportions": Simplex(components, ordinary=(1.0, 4.0), extreme=(4.0, 50.0))} | {
            name: replace(kind, size=components) for name, kind in kinds.items()
        }
        for tail in ("logsf", "logcdf"):
            if getattr(family, tail) is not None:
                setattr(self, tail, partial(self._mixed, tail))

    @property
    def keywords(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.family.keywords

    @property
    def shifts(self) -> bool:
        return self.family.shifts

    @property
    def rescales(self) -> bool:
        return self.family.rescales

    @property
    def built_from(self) -> Model:
        return self.family

    @property
    def stable(self) -> bool:
        return self.family.stable

    def _component(self, params: Params, j: int) -> Params:
        return {name: params[name][..., j] for name in self.family.parameters}

    def _parts(self, function: str, x: Array, params: Params) -> list[Array]:
        """For each component, the log of its proportion times its density or its tail."""
        return [
            np.log(params["proportions"][..., j]) + getattr(self.family, function)(x, **self._component(params, j))
            for j in range(self.components)
        ]

    def _mixed(self, function: str, x: Array, /, **params: Array) -> Array:
        return reduce(np.logaddexp, self._parts(function, x, params))

    def logpdf(self, x: Array, /, **params: Array) -> Array:
        return self._mixed("logpdf", x, **params)

    def sample(self, rng: Generator, size: Size, /, **params: Array) -> Array:
        draws = [self.family.sample(rng, size, **self._component(params, j)) for j in range(self.components)]
        return np.choose(rng.choice(self.components, size, p=params["proportions"]), draws)

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """Components from different parts of each parameter's range, so that a sample tells them apart."""
        k, names = self.components, self.family.parameters
        parts = [self.family.draw({n: (j + levels[n]) / k for n in names}, rng, 1, extreme) for j in range(k)]
        proportions = self.parameters["proportions"].draw(levels["proportions"], rng, k, extreme)
        return {"proportions": proportions} | {name: np.array([part[name] for part in parts]) for name in names}

    def units(self, data: Data, params: Params) -> Params:
        each = [self.family.units(data, self._component(params, j)) for j in range(self.components)]
        return {name: np.array([units[name] for units in each]) for name in each[0]}

    def contains(self, params: Params) -> Array:
        inside = [self.family.contains(self._component(params, j)) for j in range(self.components)]
        return reduce(np.logical_and, inside, self.parameters["proportions"].contains(params["proportions"]))

    def regular(self, data: Data, params: Params) -> Flags:
        """A mass function is bounded. A density is not, where a component narrows onto a few values."""
        regular = [self.family.regular(data, self._component(params, j)) for j in range(self.components)]
        if not self.support.discrete:
            parts = self._parts("logpdf", np.unique(data.as_exact().x), self.for_each_row(params))
            total = reduce(np.logaddexp, parts)
            regular += [(part - total > np.log(0.01)).sum(axis=-1) > len(self.family.parameters) for part in parts]
        return reduce(np.logical_and, regular)

    def _fitted_to(self, part: Data) -> Params:
        found = self.family.estimate(part, {})
        return found if found is not None and self.family.contains(found) else self.family.starts(part, {})[-1]

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        """The family fitted to runs of the sorted values, cut as for the normal mixture. The likeliest few serve."""
        distinct = self.structure.merged(data.as_exact())
        distinct = distinct.take(np.argsort(distinct.x))
        starts = [self.draw_at(0.5, np.random.default_rng(0), 1)]
        for labels in np.unique(partitions(distinct.x, normalised(distinct.weights), self.components), axis=0):
            runs = [distinct.take(labels == j) for j in range(self.components)]
            if all(run.n for run in runs):
                parts = [self._fitted_to(run) for run in runs]
                shares = {"proportions": normalised(np.array([run.count for run in runs]))}
                starts.append(shares | {name: np.array([part[name] for part in parts]) for name in parts[0]})
        starts = [start for start in starts if self.contains(start) and self.regular(data, start)]
        return sorted(starts, key=lambda start: -self.loglik(data, start | fixed))[:_STARTS]

    def ordered(self, params: Params) -> Params:
        """By increasing value of the family's first parameter."""
        order = np.argsort(params[next(iter(self.family.parameters))])
        return {name: np.take_along_axis(value, order, axis=-1) for name, value in params.items()}


def mixture(family: str | Model, k: Any) -> Family:
    """A mixture of `k` members of a family, which may be your own.

    Its parameters are `proportions`, and each of the family's as a vector with an entry for each component.
    """
    model = get_model(family)
    numbers = all(isinstance(kind, Interval) and not kind.ndim for kind in model.parameters.values())
    if not (isinstance(model, Family) and numbers and not model.support.ndim):
        raise UsageError(f"a mixture needs a family whose values and parameters are single numbers, not {model.name}")
    if model.unjudged or "proportions" in model.parameters:
        raise UsageError(f"{model.name} cannot be mixed: {model.unjudged or 'it has a parameter named proportions'}")
    if not (isinstance(k, Integral) and 2 <= int(k) <= MOST_COMPONENTS):
        raise UsageError(f"a mixture has from 2 to {MOST_COMPONENTS} components, not {k!r}")
    return Mixture(model, int(k))
