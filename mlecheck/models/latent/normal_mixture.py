from collections.abc import Collection, Mapping
from functools import reduce

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale, log_uniform
from mlecheck.core.kinds.simplex import Simplex, normalised
from mlecheck.errors import UsageError
from mlecheck.models.families.normal import MODEL as NORMAL
from mlecheck.models.latent._components import MOST_COMPONENTS, spaced_means
from mlecheck.models.latent._mixture_climb import values_near
from mlecheck.models.latent._mixture_search import local_maxima
from mlecheck.models.latent._stationary import is_stationary
from mlecheck.numerics.types import Array, Params, Size


def _well_supported(values: Array, means: Array, sds: Array) -> Array:
    """Whether no component rests on a chance cluster. Any two close values make a high local maximum."""
    needed = np.where(sds < sds.max(axis=-1, keepdims=True) / 10, 10, 3)
    return (values_near(values, means, 2 * sds) >= needed).all(axis=-1)


class NormalMixture(Family):
    """f(x) = Σ proportion · φ((x - mean) / sd) / sd, over components in any order."""

    parameters = {
        "proportions": Simplex(ordinary=(1.0, 4.0), extreme=(4.0, 50.0)),
        "means": Location(ndim=1),
        "sds": Scale(ndim=1),
    }
    multimodal = True
    region = "two distinct values within 5 sds of each mean"

    def __init__(self, components: int) -> None:
        self.name = "normal_mixture" if components == 2 else f"normal_mixture({components})"
        self.needs = f"the data must show {components} components, none of them a spike on a few values"
        self.components = self.max_dim = components
        self.dims = (components, components)

    def logpdf(self, x: Array, proportions: Array, means: Array, sds: Array) -> Array:
        parts = (
            np.log(proportions[..., j]) + NORMAL.logpdf(x, mean=means[..., j], sd=sds[..., j])
            for j in range(self.components)
        )
        return reduce(np.logaddexp, parts)

    def sample(self, rng: Generator, size: Size, proportions: Array, means: Array, sds: Array) -> Array:
        labels = rng.choice(self.components, size, p=proportions)
        return rng.normal(means[labels], sds[labels])

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """Components far enough apart that a sample shows each of them."""
        k = self.components
        proportions = self.parameters["proportions"].draw(levels["proportions"], rng, k, extreme)
        sds = Scale().draw(levels["sds"], rng, 1) * log_uniform(rng.random(k), 1, 30 if extreme else 3)
        means = spaced_means(rng, sds) + Location().draw(levels["means"], rng, 1)
        return {"proportions": proportions, "means": means, "sds": sds}

    def estimate(self, data: Data, fixed: Params) -> Params:
        batch = data.x.shape[:-1]
        weights = np.broadcast_to(1.0 if data.weights is None else data.weights, data.x.shape)
        fits = np.array([self._highest(data.x[at], weights[at], fixed) for at in np.ndindex(batch)])
        values = np.moveaxis(fits, 1, 0).reshape(3, *batch, self.components)
        found = dict(zip(self.parameters, values, strict=True))
        return found | fixed if fixed else self.ordered(found)

    def estimate_near(self, data: Data, fixed: Params, hint: Params) -> Params | None:
        peak = self._highest(data.x, data.row_weights, fixed, hint)
        return dict(zip(self.parameters, peak, strict=True)) | fixed if np.isfinite(peak).all() else None

    def _highest(self, x: Array, weights: Array, fixed: Params, hint: Params | None = None) -> Array:
        """The proportions, means and sds of one data set's highest well-supported maximum, or NaN.

        With a `hint`, that is the only start.
        """
        missing = np.full((3, self.components), np.nan)
        values, places = np.unique(x[weights > 0], return_inverse=True)
        if len(values) < 3:
            return missing
        centre, width = values[len(values) // 2], values[-1] - values[0]
        values = (values - centre) / width

        def point(params: Params) -> Array:
            shares, means, sds = (params.get(name, missing[0]) for name in self.parameters)
            return np.array([np.log(shares), (means - centre) / width, np.log(sds / width)])

        def wanted(points: Array) -> Array:
            return _well_supported(values, points[:, 1], np.exp(points[:, 2]))

        mass = normalised(np.bincount(places, weights[weights > 0]))
        maxima = local_maxima(values, mass, point(fixed), wanted, point(hint) if hint else None)
        if not len(maxima):
            return missing
        shares, means, sds = maxima[0]
        return np.array([normalised(np.exp(shares)), centre + width * means, width * np.exp(sds)])

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        return start if is_stationary(self, data, start, held) else None

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        return [self.estimate(data, fixed)]

    def regular(self, data: Data, params: Params) -> Array:
        # Wider than what `estimate` accepts: a fitter that stops at a chance cluster has still found a maximum.
        return (values_near(np.unique(data.x), params["means"], 5 * params["sds"]) >= 2).all(axis=-1)

    def ordered(self, params: Params) -> Params:
        order = np.argsort(params["means"])
        return {name: np.take_along_axis(value, order, axis=-1) for name, value in params.items()}

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        return dict.fromkeys(self.parameters, (self.components,))


def build(components: int) -> NormalMixture:
    if components not in range(1, MOST_COMPONENTS + 1):
        raise UsageError(f"a normal mixture has from 1 to {MOST_COMPONENTS} components, not {components}")
    return NormalMixture(components)


MODEL = build(2)
