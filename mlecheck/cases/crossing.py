"""Cases that are hard in two or three ways at once."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import Regime
from mlecheck.cases.scope import Scope
from mlecheck.core.model import Model

_CLASHES = (
    {"small-n", "large-n"},
    # Libraries disagree on what an interval means beside another kind of censoring or truncation.
    {"upper", "censored"},
    {"upper", "window"},
    {"upper", "entry"},
    {"upper", "dtypes"},  # The ends of an interval need not fit the type.
    {"boundary", "entry"},  # A life of length 0 is never at risk.
)
_TRIES = 3  # For each combination, before it is given up as one that has no maximum.
_COSTLY_ROUNDS = 3  # Later rounds leave out large data.

type Combination = tuple[Regime, ...]


def compatible(regimes: Sequence[Regime]) -> bool:
    names = {regime.name for regime in regimes}
    return not any(clash <= names for clash in _CLASHES)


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


def _case(model: Model, scope: Scope, regimes: Combination, rng: Generator, ends: Mapping[str, float]) -> Case | None:
    for _ in range(_TRIES):
        recipe = Recipe.of(rng.integers(TOP + 1, size=Recipe.width(model)).tolist())
        if any(regime.costly for regime in regimes):  # The lower half of its range is large enough, and cheap.
            recipe = recipe._replace(size=recipe.size // 2)
        # Each combination has few cases, so they lean towards the two ends of each range.
        hardness = {regime.name: rng.beta(0.6, 0.6) for regime in regimes} | dict(ends)
        if case := Plan(model, scope, regimes, recipe, int(rng.integers(2**32)), hardness).case():
            return case
    return None


def _at_the_ends(model: Model, regimes: Sequence[Regime], scope: Scope, rng: Generator) -> Iterator[Case | None]:
    """Two keywords with each other regime at both its ends, since a branch for keywords seldom has the same guards."""
    keywords = [pair for pair in combinations(regimes, 2) if all(regime.keyword for regime in pair)]
    for regime in regimes:
        for end in (0.0, 1.0) if regime.may_refuse and not regime.costly else ():
            if triples := [(regime, *pair) for pair in keywords if compatible((regime, *pair))]:
                yield _case(model, scope, triples[rng.integers(len(triples))], rng, {regime.name: end})


def draw_crossed(model: Model, regimes: Sequence[Regime], scope: Scope, count: int, seed: int) -> Iterator[Case]:
    """Rounds that each cover every pair of regimes, until `count` combinations have been tried.

    The first round is always finished. Every third has bare pairs, since a third regime can hide a fault.
    """
    rng, tried = np.random.default_rng(seed), 0
    for turn in itertools.count():
        in_play = [regime for regime in regimes if turn < _COSTLY_ROUNDS or not regime.costly]
        chosen = combinations(in_play, 2) if turn % 3 == 2 else list(_covering(in_play, rng))
        if not chosen:
            return
        for index in rng.permutation(len(chosen)):
            if turn and tried >= count:
                return
            tried += 1
            if case := _case(model, scope, chosen[index], rng, {}):
                yield case
            elif not turn and len(chosen[index]) > 2:
                yield from filter(None, (_case(model, scope, pair, rng, {}) for pair in combinations(chosen[index], 2)))
        if not turn:
            yield from filter(None, _at_the_ends(model, regimes, scope, rng))
