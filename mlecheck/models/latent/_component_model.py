"""The base of the models whose observations each come from one of k normal components."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from mlecheck.core.batches import broadcast_batch
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.latent._components import MOST_COMPONENTS, Search, pick
from mlecheck.models.latent._stationary import is_stationary
from mlecheck.numerics.types import Array, Params
from mlecheck.numerics.whitening import whiten
from mlecheck.optimise.newton import DIVERGING

_MOST_AT_ONCE = 1 << 20  # Numbers in one pass over a batch of parameters.

STOPPED_EARLY = "EM was stopped early: more of its steps still raise the likelihood. Tighten its tolerance or limit."


def require_components(name: str, count: object) -> None:
    if count not in range(2, MOST_COMPONENTS + 1):
        raise UsageError(f"{name} has from 2 to {MOST_COMPONENTS} components, not {count}")


class Standardised(NamedTuple):
    """The data is centre + factor · x, where x has mean 0 and covariance I. NaN if the data does not vary."""

    x: Array  # A column for each observation.
    weights: Array  # They sum to 1.
    centre: Array
    factor: Array
    inverse: Array


def standardise(data: Data) -> Standardised:
    weights = data.shares
    columns = np.ascontiguousarray(data.x.reshape(data.n, -1).T)
    centred = columns - columns[:, :1]  # First, so that a constant column becomes exactly 0.
    shift = centred @ weights
    centred -= shift[:, None]
    factor, inverse = whiten(centred.T, weights)
    signs = np.sign(factor.diagonal())
    factor, inverse = factor.T * signs, (inverse * signs).T
    return Standardised(inverse @ centred, weights, columns[:, 0] + shift, factor, inverse)


class ComponentModel(Model):
    """A subclass gives its `Search`, and says how its parameters follow a relabelling of the components."""

    components: int
    multimodal = True

    @abstractmethod
    def search(self, x: Array, weights: Array, fixed: Params) -> Search:
        """The search on standardised data."""

    @abstractmethod
    def relabelled(self, params: Params, order: Array) -> Params:
        """The same distribution, with component `order[j]` in place j."""

    @abstractmethod
    def moments(self, params: Params) -> tuple[Array, Array]:
        """The components' means (k, d) and covariances (k, d, d)."""

    def _to_standard(self, scaled: Standardised, params: Params) -> Params:
        centre, inverse = (scaled.centre, scaled.inverse) if self.support.ndim else (*scaled.centre, *scaled.inverse[0])
        return self.transform_params(self.transform_params(params, -centre, 1.0), 0.0, inverse)

    def _from_standard(self, scaled: Standardised, params: Params) -> Params:
        centre, factor = (scaled.centre, scaled.factor) if self.support.ndim else (*scaled.centre, *scaled.factor[0])
        return self.transform_params({name: params[name] for name in self.parameters}, centre, factor)

    def _search_on(self, scaled: Standardised, fixed: Params) -> Search:
        return self.search(scaled.x, scaled.weights, self._to_standard(scaled, fixed))

    def _peak(self, data: Data, fixed: Params, hint: Params | None = None) -> Params | None:
        scaled = standardise(data)
        if not np.isfinite(scaled.inverse).all() or data.n < self.components * (data.dim + 2):
            return None
        search = self._search_on(scaled, fixed)
        found = search.peak_near(self._to_standard(scaled, hint)) if hint else search.highest_peak()
        return None if found is None else self._from_standard(scaled, found) | fixed

    def estimate(self, data: Data, fixed: Params) -> Params:
        return self._peak(data, fixed) or self.no_estimate(data)

    def estimate_near(self, data: Data, fixed: Params, hint: Params) -> Params | None:
        return self._peak(data, fixed, hint)

    def estimate_many(self, data: Data, fixed: Params) -> None:
        return None

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        scaled, fixed = standardise(data), {name: start[name] for name in held}
        if len(fixed) == len(self.parameters) or not np.isfinite(self.loglik(data, start) + scaled.inverse.sum()):
            return None
        point = pick(self._to_standard(scaled, start), None)
        if "means" not in fixed:  # Components that coincide are a saddle point, which no gradient leads away from.
            sds = np.sqrt(self.moments(pick(point, 0))[1].diagonal(axis1=1, axis2=2))
            nudges = 1e-3 * np.arange(self.components)[:, None] * sds
            point["means"] = point["means"] + nudges.reshape(point["means"].shape)
        found = self._search_on(scaled, fixed).climb(point)
        peak = self._from_standard(scaled, pick(found.point, 0)) | fixed
        reached = found.status[0] != DIVERGING and self.contains(peak)
        stayed = reached and self.loglik(data, peak) < self.loglik(data, start) + 1e-3
        if not stayed and is_stationary(self, data, start, held):
            return start
        return peak if reached else None

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        scaled = standardise(data)
        if not np.isfinite(scaled.inverse).all():
            return []
        rough = self._search_on(scaled, fixed).starts(np.random.default_rng(0), 8)
        return [self.estimate(data, fixed), self._from_standard(scaled, pick(rough, 0))]

    def flattened(self, data: Data, params: Params) -> tuple[tuple[int, ...], list[Params]]:
        """The shape of a batch of points, and the points along one axis, in runs short enough to keep memory small."""
        batch, views = broadcast_batch({name: params[name] for name in self.parameters}, self.parameters)
        flat = {name: view.reshape(-1, *view.shape[len(batch) :]) for name, view in views.items()}
        length = max(_MOST_AT_ONCE // (8 * data.x.size * self.components), 1)
        return batch, [pick(flat, slice(first, first + length)) for first in range(0, len(flat["means"]), length)]

    def regular(self, data: Data, params: Params) -> Array:
        scaled = standardise(data)
        search, (batch, runs) = self._search_on(scaled, {}), self.flattened(data, params)
        return np.concatenate([search.regular(self._to_standard(scaled, run)) for run in runs]).reshape(batch)[()]

    def ordered(self, params: Params) -> Params:
        """By the means, or by their first column."""
        return self.relabelled(params, np.argsort(self.moments(params)[0][:, 0]))

    def aligned(self, params: Params, answer: Params) -> Params:
        return self.relabelled(self.ordered(params), self.moments(answer)[0][:, 0].argsort().argsort())

    def stopped_early(self, data: Data, answer: Params) -> Iterator[tuple[str, Params]]:
        """The answer itself, if it bears two marks of a point on EM's way to a peak.

        Each step of EM gives components that together have the data's mean and covariance. And the next step gains
        in line with those after it, whereas from any other point the first step gains far the most.
        """
        scaled = standardise(data)
        point = self._to_standard(scaled, answer)
        means, covs = self.moments(point)
        second_moments = covs + np.einsum("ki,kj->kij", means, means)
        table = np.c_[np.ones(len(means)), means, second_moments.reshape(len(means), -1)].T
        wanted = np.r_[1, np.zeros(data.dim), np.eye(data.dim).ravel()]
        if not np.isfinite(table).all() or np.abs(table @ np.linalg.lstsq(table, wanted)[0] - wanted).max() > 1e-3:
            return
        search = self._search_on(scaled, {name: answer[name] for name in self.always_on_edge})
        points, values = pick(point, None), []
        for _ in range(4):
            value, points = search.em_step(points)
            values.append(value[0])
        first, second, third = np.diff(values)
        if first > 1e-11 and second**2 > 0.1 * first * third:
            yield STOPPED_EARLY, answer
