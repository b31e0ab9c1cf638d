from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.random import Generator
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Kind, Location, Scale, log_uniform
from mlecheck.core.kinds.simplex import Simplex, normalised
from mlecheck.core.kinds.stack import Stack
from mlecheck.core.model import Scenario
from mlecheck.core.structures import SERIES
from mlecheck.errors import unknown
from mlecheck.models.families.normal import MODEL as NORMAL
from mlecheck.models.latent._component_model import ComponentModel, require_components
from mlecheck.models.latent._components import spaced_means
from mlecheck.models.latent._hmm_search import ChainSearch
from mlecheck.numerics.markov import log_forward, stationary_distribution
from mlecheck.numerics.sums import logsumexp
from mlecheck.numerics.types import Array, Params, Size


class Transitions(Stack):
    @property
    def words(self) -> str:
        return f"{super().words}. Row i leaves state i, so a matrix whose columns sum to 1 must be transposed"


def _chain(rng: Generator, leaving: Array) -> Array:
    """Transitions that leave each state with this probability, for the others in random shares."""
    others = normalised(rng.uniform(0.3, 1, (len(leaving), len(leaving))) * (1 - np.eye(len(leaving))))
    return np.diag(1 - leaving) + leaving[:, None] * others


class NormalHiddenMarkov(ComponentModel):
    """Each value is normal, with the mean and sd of a hidden state. The states, in any order, are a Markov chain:
    row i of transitions leaves state i.

    The first state has the probabilities `initial`. `normal_hmm(k,stationary)` has the stationary ones in their place.
    """

    structure = SERIES
    region = "at least 3 distinct values in each state, and 10 in one whose sd is under a fifth of another's"

    def __init__(self, states: int, stationary: bool) -> None:
        self.components, self.stationary = states, stationary
        options = f"({states},stationary)" if stationary else "" if states == 2 else f"({states})"
        self.name = f"normal_hmm{options}"
        self.needs = f"the series must show {states} states, none of them a spike on a few values"
        self.sizes = (50 * states, 200 * states)
        shares = Simplex(None, extreme=None)
        kinds: dict[str, Kind] = {"transitions": Transitions(shares), "means": Location(ndim=1), "sds": Scale(ndim=1)}
        self.parameters = kinds if stationary else {"initial": shares} | kinds
        self.always_on_edge = () if stationary else ("initial",)

    def _initial(self, params: Params) -> Array:
        return stationary_distribution(params["transitions"]) if self.stationary else params["initial"]

    def _predictions(self, x: Array, params: Params) -> tuple[Array, Array]:
        """For each state along the first axis: its log probability given the earlier values, and its log density."""
        initial, transitions = self._initial(params), params["transitions"]
        densities = NORMAL.logpdf(x[..., None, :], mean=params["means"][..., None], sd=params["sds"][..., None])
        k = self.components
        batch = np.broadcast_shapes(densities.shape[:-2], transitions.shape[:-2], initial.shape[:-1])
        densities = np.moveaxis(np.broadcast_to(densities, batch + densities.shape[-2:]), -2, 0)
        transitions = np.moveaxis(np.broadcast_to(transitions, (*batch, k, k)), (-2, -1), (0, 1))
        first = np.moveaxis(np.broadcast_to(np.log(initial), (*batch, k)), -1, 0)
        joint = densities.copy()
        joint[..., 0] = joint[..., 0] + first
        predicted = log_forward(joint, transitions)
        predicted[..., 0] = first
        return predicted, densities

    def terms(self, data: Data, params: Params) -> Array:
        """The log density of each value given those before it."""
        predicted, densities = self._predictions(data.x, params)
        return logsumexp(predicted + densities, axis=0)

    def loglik(self, data: Data, params: Params) -> Array:
        if data.x.ndim > 1:
            return super().loglik(data, params)
        batch, runs = self.flattened(data, params)
        return np.concatenate([super().loglik(data, run) for run in runs]).reshape(batch)[()]

    def residuals(self, data: Data, params: Params) -> Array:
        """The normal quantiles of the probabilities that one-step prediction gives to lower values."""
        predicted = self._predictions(data.x, params)[0]
        z = (data.x - params["means"][:, None]) / params["sds"][:, None]
        below, above = (logsumexp(predicted + special.log_ndtr(side * z), axis=0) for side in (1, -1))
        return np.where(below < above, special.ndtri_exp(below), -special.ndtri_exp(above))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        *batch, n = np.atleast_1d(size)
        # The chain starts in a further state, whose row is that of the first probabilities.
        cuts = np.vstack([params["transitions"], self._initial(params)]).cumsum(axis=1)[:, :-1].tolist()
        paths = [
            list(accumulate(draws, lambda state, draw: bisect(cuts[state], draw), initial=self.components))[1:]
            for draws in rng.random((*batch, n)).reshape(-1, n).tolist()
        ]
        states = np.reshape(paths, size)
        return Data(rng.normal(params["means"][states], params["sds"][states]))

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """States that last two to ten steps, with means three to six sds apart."""
        k = self.components
        sds = Scale().draw(levels["sds"], rng, 1) * log_uniform(rng.random(k), 1, 2.5)
        means = spaced_means(rng, sds)
        params = {
            "initial": Simplex(None).draw(levels.get("initial", 0.0), rng, k),
            "transitions": _chain(rng, log_uniform((levels["transitions"] + rng.random(k)) / 2, 0.1, 0.5)),
            "means": means + Location().draw(levels["means"], rng, 1),
            "sds": sds,
        }
        return {name: params[name] for name in self.parameters}

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        return {name: (self.components,) * kind.ndim for name, kind in self.parameters.items()}

    def search(self, x: Array, weights: Array, fixed: Params) -> ChainSearch:
        return ChainSearch(x, weights, self.components, fixed, self.stationary)

    def relabelled(self, params: Params, order: Array) -> Params:
        return {name: value[np.ix_(*[order] * value.ndim)] for name, value in params.items()}

    def moments(self, params: Params) -> tuple[Array, Array]:
        return params["means"][:, None], params["sds"][:, None, None] ** 2

    def fewest(self, dim: int) -> int:
        return 10 * self.components

    @property
    def scenarios(self) -> Sequence[Scenario]:
        k = self.components

        def redrawn(rng: Generator, data: Data, truth: Params) -> tuple[Data, Params]:
            return self.simulate(rng, data.n, truth), truth

        def overlapping(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """States whose means are as little as two sds apart."""
            centre = truth["means"].mean()
            return redrawn(rng, data, truth | {"means": centre + (truth["means"] - centre) * (0.7 - 0.15 * hardness)})

        def volatility(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """Lasting states with one mean and unlike sds, as returns have."""
            sds = truth["sds"][0] * (4 - 1.5 * hardness) ** np.arange(k)
            chain = _chain(rng, rng.uniform(0.03, 0.1, k))
            return redrawn(rng, data, truth | {"transitions": chain, "means": 0 * sds + sds[0] / 10, "sds": sds})

        def rare(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """A state that holds as few as a dozen of the values."""
            transitions = truth["transitions"].copy()
            transitions[1:, 0] = transitions[0, 1:].sum() * log_uniform(hardness, 30, 12) / data.n
            return redrawn(rng, data, truth | {"transitions": normalised(transitions)})

        def persistent(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """States that are left only a few times in the whole series."""
            leaving = np.full(k, min(k * log_uniform(hardness, 6, 2) / data.n, 0.5))
            return redrawn(rng, data, truth | {"transitions": _chain(rng, leaving)})

        def forbidden(rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
            """A transition of 0: one state never lasts for a second step."""
            transitions, state = truth["transitions"].copy(), rng.integers(k)
            transitions[state, state] = 0
            return redrawn(rng, data, truth | {"transitions": normalised(transitions)})

        return [
            Scenario("boundary", forbidden),
            Scenario("overlap", overlapping, long=True),
            Scenario("overlap", volatility, long=True),
            Scenario("rare", rare, long=True),
            Scenario("persistence", persistent, long=True),
        ]

    def _other_starts_of_chain(self, data: Data, best: Params) -> Iterator[tuple[str, Params]]:
        k, other = self.components, NormalHiddenMarkov(self.components, not self.stationary)
        even = {"initial": np.full(k, 1 / k)}
        if peak := other.nearest_peak(data, {name: (best | even)[name] for name in other.parameters}, ()):
            start = "a free first state" if self.stationary else "a chain that starts from its stationary distribution"
            text = f"this is the fit with {start}. If that is what you mean, name the family {other.name!r}."
            yield text, peak | {"initial": other._initial(peak)}
        if peak := (other if self.stationary else self).nearest_peak(data, even | best | even, ["initial"]):
            yield "the first state's probabilities are held equal.", peak

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        text = "transitions is transposed, and then scaled to sum to 1. Row i must leave state i."
        counts = stationary_distribution(best["transitions"])[:, None] * best["transitions"]
        for matrix in (best["transitions"].T, counts.T):
            yield text, best | {"transitions": normalised(matrix)}
        yield "sds holds the variances. Return their square roots.", best | {"sds": best["sds"] ** 2}
        for text, params in self._other_starts_of_chain(data, best):
            yield text, {name: params[name] for name in self.parameters}
        least = answer["sds"].min()
        for words, floor in (("variances", least**2), ("sds", least)):
            if np.isclose(floor, float(f"{floor:.0e}"), rtol=1e-9, atol=0) and least > best["sds"].min():
                yield f"the {words} have a floor of {floor:.0e}. On this data that is not small.", answer
        yield from self.stopped_early(data, answer)


def build(states: int, start: str = "free") -> NormalHiddenMarkov:
    require_components("normal_hmm", states)
    if start not in ("free", "stationary"):
        raise unknown("start", str(start), ("free", "stationary"))
    return NormalHiddenMarkov(states, start == "stationary")


MODEL = build(2)
