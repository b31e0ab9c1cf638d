"""The Baum–Welch algorithm and Newton's method for a normal hidden Markov model, from many starts at once."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from mlecheck.core.kinds.simplex import normalised
from mlecheck.models.latent._components import COLLAPSE, SPIKE, Search, pick
from mlecheck.numerics.markov import LEAST_TRANSITION, forward, stationary_distribution
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import CONVERGED, Optimum
from mlecheck.optimise.vector import from_gradient, maximise

_BLOCK = 1 << 17  # Numbers in one pass, so that temporaries stay in the cache.
_STRETCHES = 5
_ZERO = 1e-14  # A transition below this is on its way to 0.


class Smoothed(NamedTuple):
    """What the forward-backward algorithm gives, for each point along the first axis."""

    value: Array
    memberships: Array
    z: Array
    by_transitions: Array  # ∂ℓ/∂transitions. Times the transitions, it is the expected number of each.
    by_initial: Array


def _smooth(x: Array, initial: Array, transitions: Array, means: Array, sds: Array) -> Smoothed:
    count = len(means)
    z = (x - means.T[..., None]) / sds.T[..., None]
    logs = -0.5 * z * z - np.log(sds.T)[..., None]
    initial = initial.T + LEAST_TRANSITION
    logs[..., 0] += np.log(initial)
    top = logs.max(axis=0)
    densities, steps = np.exp(logs - top), transitions.transpose(1, 2, 0) + LEAST_TRANSITION
    # The backward recursion is the forward one with time reversed and the matrix transposed.
    both = forward(
        np.concatenate([densities, densities[..., ::-1]], axis=1), np.concatenate([steps, steps.swapaxes(0, 1)], axis=2)
    )
    predicted, backward = both[:, :count], both[:, count:, ::-1]
    filtered = predicted * densities
    evidence = filtered.sum(axis=0)
    filtered /= evidence
    memberships = filtered * backward
    memberships /= memberships.sum(axis=0)
    # The scan gives each prediction a sum of 1, as the matrix does.
    ratios = memberships[..., 1:] / predicted[..., 1:]
    by_transitions = filtered[..., :-1].swapaxes(0, 1) @ ratios.transpose(1, 2, 0)
    value = (np.log(evidence) + top).mean(axis=-1)
    return Smoothed(
        value, memberships.swapaxes(0, 1), z.swapaxes(0, 1), by_transitions, (memberships[..., 0] / initial).T
    )


def _maximise_by_gradient(
    function: Callable[..., tuple[Array, Array]], start: Array, arrays: tuple[Array, ...], lost: Callable[..., Array]
) -> Optimum:
    """Newton's method with a Hessian by differences, which is kept while each step cuts the gradient fivefold."""
    differenced = from_gradient(function, 1e-7)

    def expand(point: Array, last: Array, slope: Array, hessian: Array, *arrays: Array) -> tuple[Array, Array, Array]:
        near = np.abs(point - last).max() < 0.15
        if near:
            value, gradient = function(point, *arrays)
        if not (near and (np.abs(gradient).max(axis=1) < slope / 5).all()):
            value, gradient, hessian[:] = differenced(point, *arrays)
        last[:], slope[:] = point, np.abs(gradient).max(axis=1)
        return value, gradient, hessian

    memory = np.full(start.shape, np.inf), np.zeros(len(start)), np.zeros((*start.shape, start.shape[1]))
    return maximise(expand, start, *memory, *arrays, lost=lost, radius=0.5, most_steps=50)


class ChainSearch(Search):
    """Without `initial` among its parameters, the chain starts from its stationary distribution."""

    def __init__(self, x: Array, weights: Array, k: int, fixed: Params, stationary: bool) -> None:
        super().__init__(x, weights, k, fixed)
        self.stationary = stationary

    def part(self, rows: int) -> Self:
        """A few stretches from along the series, joined end to end."""
        length = rows // _STRETCHES
        places = (np.linspace(0, self.n - length, _STRETCHES).astype(int)[:, None] + np.arange(length)).ravel()
        return type(self)(self.x[:, places], normalised(self.weights[places]), self.k, self.fixed, self.stationary)

    def _smooth(self, points: Params) -> Smoothed:
        transitions = points["transitions"]
        initial = stationary_distribution(transitions + LEAST_TRANSITION) if self.stationary else points["initial"]
        arrays = initial, transitions, points["means"], points["sds"]
        length = max(_BLOCK // (2 * self.n * self.k**2), 1)
        if len(initial) <= length:
            return _smooth(self.x[0], *arrays)
        runs = [_smooth(self.x[0], *(a[i : i + length] for a in arrays)) for i in range(0, len(initial), length)]
        return Smoothed(*map(np.concatenate, zip(*runs, strict=True)))

    def memberships(self, points: Params) -> Array:
        return self._smooth(points).memberships

    def _m_step(self, memberships: Array, counts: Array) -> Params:
        x, visits = self.x[0], memberships.sum(axis=-1)
        means = self.fixed.get("means", memberships @ x / visits)
        sds = np.sqrt(np.vecdot(memberships, (x - means[..., None]) ** 2) / visits + (SPIKE / 10) ** 2)
        points = {"transitions": normalised(counts), "means": np.broadcast_to(means, sds.shape), "sds": sds}
        # EM would rush `initial` to whichever vertex the first steps favour, and never leave it.
        return self.with_fixed(points if self.stationary else {"initial": np.full(sds.shape, 1 / self.k)} | points)

    def em_step(self, points: Params) -> tuple[Array, Params]:
        smoothed = self._smooth(points)
        return smoothed.value, self._m_step(smoothed.memberships, smoothed.by_transitions * points["transitions"])

    def starts(self, rng: Generator, count: int) -> Params:
        """The values cut by their level or their distance from the centre, one by one or as moving averages."""
        x, k = self.x[0], self.k
        wide = count > 8 * (k - 1)
        count = count // 2 if wide else count
        lines = np.array([x, x, x, x, abs(x - np.median(x)), x, abs(x - np.median(x)), x])[np.arange(count) % 8]
        reach = np.array([0, 0, 0, 2, 2, 0, 0, 0])[np.arange(count) % 8, None]
        cuts = np.sort(rng.uniform(0.03, 0.97, (count, k - 1)))
        cuts[:8] = (np.arange(1, k) / k) ** np.array([1, 0.35, 2.2, 1, 0.7, 0.1, 0.3, 3.8])[:, None]
        if wide:
            # A third of the lines are distances from one value, so that a state starts as a narrow band.
            lines[::3] = abs(x - rng.choice(x, (len(lines[::3]), 1)))
            cuts[::3, 0] *= 0.3
            reach = rng.choice((0, 0, 1, 3, 10), (count, 1))
        sums, times = np.c_[np.zeros(count), lines.cumsum(axis=1)], np.arange(self.n)
        first, last = np.maximum(times - reach, 0), np.minimum(times + reach + 1, self.n)
        averages = (np.take_along_axis(sums, last, 1) - np.take_along_axis(sums, first, 1)) / (last - first)
        ranks = averages.argsort(axis=1).argsort(axis=1) / self.n
        labels = (ranks[:, None] >= cuts[..., None]).sum(axis=1)
        memberships = self.shuffled(rng, (labels[:, None] == np.arange(k)[:, None]) + 1e-4)
        return self._m_step(memberships, memberships[..., :-1] @ memberships[..., 1:].mT + 0.5)

    def _at_vertices(self, points: Params) -> Params:
        """ℓ is linear in `initial`, so it peaks at a vertex. Each point is put at every vertex that might be the best.

        One that has an `initial` of its own, and not the even one of `_m_step`, goes only to the vertex uphill.
        """
        even = points | {"initial": np.full(points["initial"].shape, 1 / self.k)}
        chances = self._smooth(even).memberships[..., 0]
        least = 0.03 if (points["initial"] == 1 / self.k).all() else 1.0
        which, states = np.nonzero(~(chances < least * chances.max(axis=1, keepdims=True)))
        order = np.argsort(-chances[which, states], kind="stable")
        return pick(points, which[order]) | {"initial": np.eye(self.k)[states[order]]}

    def climb(self, points: Params) -> Optimum:
        """A row of transitions is u² / Σ u², where u sums to 1. So a maximum at a transition of 0 is smooth in u."""
        k = self.k
        if not self.stationary and "initial" not in self.fixed:
            points = self._at_vertices(points)
        roots = normalised(np.sqrt(points["transitions"] + (0.0 if "transitions" in self.fixed else 1e-6)))
        # Each mean is measured in the sd that its state starts with.
        units, initial = points["sds"], points.get("initial", np.zeros(points["sds"].shape))
        start = np.c_[roots[..., :-1].reshape(len(roots), -1), points["means"] / units, np.log(units)]
        free = np.repeat([name not in self.fixed for name in ("transitions", "means", "sds")], [k * (k - 1), k, k])

        def unpack(steps: Array, start: Array, units: Array, initial: Array) -> tuple[Params, Array]:
            whole = np.zeros((*steps.shape[:-1], len(free))) + start
            whole[..., free] = steps
            roots = whole[..., : -2 * k].reshape(-1, k, k - 1)
            roots = np.concatenate([roots, 1 - roots.sum(axis=-1, keepdims=True)], axis=-1)
            means, sds = whole[..., -2 * k : -k] * units, np.exp(whole[..., -k:])
            vectors = {"initial": initial + 0 * sds, "means": means, "sds": sds}
            return {name: value.reshape(-1, k) for name, value in vectors.items()} | {
                "transitions": normalised(roots * roots)
            }, roots

        def value_and_gradient(steps: Array, start: Array, units: Array, initial: Array) -> tuple[Array, Array]:
            point, roots = unpack(steps, start, units, initial)
            value, memberships, z, by_transitions, by_initial = self._smooth(point)
            transitions = point["transitions"]
            if self.stationary:
                fundamental = np.linalg.inv((1 + 1e-13) * np.eye(k) - transitions + 1)
                by_transitions += fundamental.sum(axis=1)[..., None] * np.matvec(fundamental, by_initial)[:, None]
            by_roots = by_transitions - np.vecdot(by_transitions, transitions)[..., None]
            by_roots *= 2 * roots / np.vecdot(roots, roots)[..., None]
            first, leading = memberships * z, (*steps.shape[:-1], -1)
            parts = [
                (by_roots[..., :-1] - by_roots[..., -1:]).reshape(leading),
                (first.sum(axis=-1) / point["sds"]).reshape(leading) * units,
                (np.vecdot(first, z) - memberships.sum(axis=-1)).reshape(leading),
            ]
            return value.reshape(steps.shape[:-1]), np.concatenate(parts, axis=-1)[..., free] / self.n

        def on_spike(steps: Array) -> Array:
            return (steps[:, -k:].min(axis=1) < np.log(COLLAPSE * units.min())) & free[-1]

        if not free.any():
            return Optimum(points, self._smooth(points).value, np.full(len(start), CONVERGED))
        found = _maximise_by_gradient(value_and_gradient, start[:, free], (start, units, initial), on_spike)
        peaks = unpack(found.point, start, units, initial)[0]
        peaks["transitions"] = normalised(np.where(peaks["transitions"] < _ZERO, 0.0, peaks["transitions"]))
        return found._replace(point={name: peaks[name] for name in points})
