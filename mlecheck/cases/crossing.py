"""Cases that are hard in two or three ways at once."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import Regime, compatible
from mlecheck.cases.scope import Scope
from mlecheck.core.model import Model

_TRIES = 3  # For each combination, before it is given up as one that has no maximum.
_COSTLY_ROUNDS = 3  # Later rounds leave out large data.

type Combination = tuple[Regime, ...]


def combinations(regimes: Sequence[Regime], size: int) -> list[Combination]:
    crossable = [regime for regime in regimes if regime.name != "ordinary"]
    return list(filter(compatible, itertools.combinations(crossable, size)))


def _pairs_of(combination: Combination) -> set[frozenset[str]]:
    return set(map(frozenset, itertools.combinations([regime.name for regime in combination], 2)))


def _covering(regimes: Sequence[Regime], rng: Generator) -> Iterator[Combination]:
    """The keywords in threes, and then a greedy choice of threes that holds every pair: a covering array."""
    pairs, triples = combinations(regimes, 2), combinations(regimes, 3)
    left = set().union(*map(_pairs_of, pairs))
    for triple in triples:
        if all(regime.keyword for regime in triple):
            left -= _pairs_of(triple)
            yield triple
    candidates = [(one, _pairs_of(one)) for one in [*pairs, *(triples[i] for i in rng.permutation(len(triples)))]]
    while left:
        chosen, covered = max(candidates, key=lambda candidate: len(candidate[1] & left))
        left -= covered
        yield chosen


def _case(plan: Plan, rng: Generator) -> Case | None:
    """A case of the plan's regimes, with all else that the plan leaves open drawn afresh."""
    for _ in range(_TRIES):
        recipe = Recipe.of(rng.integers(TOP + 1, size=Recipe.width(plan.model)).tolist())
        if any(regime.costly for regime in plan.regimes):  # The lower half of its range is large enough, and cheap.
            recipe = recipe._replace(size=TOP // 2 if plan.hardness else recipe.size // 2)
        if "shape" in plan.hardness:  # Its range is that of the true parameters.
            recipe = recipe._replace(parameters=tuple(rng.choice((0, TOP), len(recipe.parameters)).tolist()))
        # Each combination has few cases, so they lean towards the two ends of each range.
        hardness = {regime.name: rng.beta(0.6, 0.6) for regime in plan.regimes} | dict(plan.hardness)
        if case := replace(plan, recipe=recipe, salt=int(rng.integers(2**32)), hardness=hardness).case():
            return case
    return None


def _end(regime: Regime, rng: Generator) -> float:
    """The hardness at the far end of a regime's range. Units are hard at both."""
    return float(rng.integers(2)) if regime.name == "units" else 1.0


def _cases(plans: Iterable[Plan], rng: Generator) -> Iterator[Case]:
    return filter(None, (_case(plan, rng) for plan in plans))


def _at_the_ends(blank: Plan, regimes: Sequence[Regime], rng: Generator) -> Iterator[Plan]:
    """Two keywords with each other regime at both its ends, since a branch for keywords seldom has the same guards."""
    keywords = [pair for pair in combinations(regimes, 2) if all(regime.keyword for regime in pair)]
    for regime in regimes:
        for end in (0.0, 1.0) if regime.may_refuse and not regime.costly else ():
            if triples := [(regime, *pair) for pair in keywords if compatible((regime, *pair))]:
                yield replace(blank, regimes=triples[rng.integers(len(triples))], hardness={regime.name: end})


def _widened(blank: Plan, regimes: Sequence[Regime]) -> Iterator[Plan]:
    """Each kind of widened data, at its far end, with each regime that it may meet."""
    for regime, other in itertools.permutations([one for one in regimes if one.name != "ordinary"], 2):
        for step in dict.fromkeys(regime.choices(widened=True)):
            alone = replace(blank, regimes=(regime,), steps={regime.name: step}, hardness={regime.name: 1.0})
            if plan := alone.crossed_with(other):
                yield plan


def draw_crossed(model: Model, regimes: Sequence[Regime], scope: Scope, count: int, seed: int) -> Iterator[Case]:
    """Rounds that each cover every pair of regimes, until `count` combinations have been tried.

    The first round is always finished. Every third has bare pairs, since a third regime can hide a fault. The
    first two of those are at the far end of each range, and widened data follows the first.
    """
    rng, tried, blank = np.random.default_rng(seed), 0, Plan.middling(model, scope)
    for turn in itertools.count():
        in_play = [regime for regime in regimes if turn < _COSTLY_ROUNDS or not regime.costly]
        chosen = combinations(in_play, 2) if turn % 3 == 2 else list(_covering(in_play, rng))
        if not chosen:
            return
        for index in rng.permutation(len(chosen)):
            if turn and tried >= count:
                return
            tried += 1
            ends = {regime.name: _end(regime, rng) for regime in chosen[index] if turn % 3 == 2 and turn < 6}
            if case := _case(replace(blank, regimes=chosen[index], hardness=ends), rng):
                yield case
            elif turn == 0 and len(chosen[index]) > 2:
                yield from _cases((replace(blank, regimes=pair) for pair in combinations(chosen[index], 2)), rng)
        if turn == 0:
            yield from _cases(_at_the_ends(blank, regimes, rng), rng)
        if turn == 2:
            yield from _cases(_widened(blank, regimes), rng)
