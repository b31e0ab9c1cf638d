"""The one place that drives Hypothesis.

It only generates. Subjects run outside it, so its reseeding and its exceptions never touch them, and the
engine shrinks the data itself, which a drawn seed cannot do.
"""

import hashlib
import itertools
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import hypothesis
import numpy as np
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import Regime
from mlecheck.cases.scope import Scope
from mlecheck.cases.strategies import places
from mlecheck.core.model import Model

_MOST_DRAWS = 10  # For each case wanted, before a regime is given up as one that has few.
_BATCH = 100  # Hypothesis limits the size of one example.
_WIDEN_EVERY = 5
_home_in_use = threading.Lock()


def derive(seed: int, *names: object) -> int:
    """A seed of its own for each named part of a run."""
    return int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()[:4])


def examples[T](strategy: hypothesis.strategies.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """`count` examples of a strategy, whatever profile is loaded, leaving no file behind."""
    if hypothesis.currently_in_test_context():
        # Hypothesis refuses one test inside another, and keeps track of that for each thread.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(lambda: examples(strategy, count, seed)).result()
    drawn: list[T] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        backend="hypothesis",
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(example: T) -> None:
        drawn.append(example)

    # Even with no database, Hypothesis caches the constants of the user's modules in its home.
    with _home_in_use, TemporaryDirectory() as scratch:
        home: Any = storage_directory(intent_to_write=False)
        set_hypothesis_home_dir(scratch)
        try:
            collect()
        finally:
            set_hypothesis_home_dir(getattr(home, "path", home))
    return drawn


def even_places(width: int, count: int, seed: int) -> list[list[int]]:
    """`count` rows whose columns each cover 0 to `TOP` evenly, ends included, in the order of Hypothesis's draws.

    They come as one example. Of many examples most are copies with one change, which left 20 distinct
    magnitudes in 100 cases. The first example is always the simplest, so the second is taken.
    """
    drawn = examples(places(width, count), 2, seed)[-1]
    return np.linspace(0, TOP, count).round().astype(int)[drawn.argsort(0, "stable").argsort(0, "stable")].tolist()


def _recipes(model: Model, regime: Regime, count: int, seed: int) -> list[Recipe]:
    recipes = [Recipe.of(row) for row in even_places(Recipe.width(model), count, seed)]
    if regime.costly:
        return sorted(recipes)
    corners = [
        recipe._replace(size=size, hardness=end, dim=TOP - size, parameters=(end,) * len(recipe.parameters))
        for recipe, (size, end) in zip(recipes, itertools.product((0, TOP), repeat=2), strict=False)
    ]
    return recipes[len(corners) :] + corners


def _widened(plan: Plan, turn: int) -> Plan:
    """Widened cases are few, so their steps take turns, and each goes first to the far end of its range."""
    (regime,) = plan.regimes
    steps = regime.choices(widened=True)
    hardness = {regime.name: 1.0} if turn < len(steps) else {}
    return replace(plan, steps={regime.name: steps[turn % len(steps)]}, hardness=hardness)


def draw_cases(
    model: Model, regime: Regime, scope: Scope, count: int, seed: int, without_maximum: bool = False
) -> Iterator[Case]:
    """`count` cases of a regime, or fewer if it has hardly any that can be answered.

    If `without_maximum`, the data sets that were drawn again for having none come too, and are not counted.
    """
    salts, made = itertools.count(seed), 0
    while (spent := next(salts) - seed) < _MOST_DRAWS * count:
        for recipe in _recipes(model, regime, min(count, _BATCH), derive(seed, spent)):
            widened = made > 0 and made % _WIDEN_EVERY == 0 and bool(regime.choices(widened=True))
            # The same true parameters get a second sample, so that hard ones are not thinned out.
            for widen in (widened, False):
                plan = Plan(model, scope, (regime,), recipe, next(salts))
                if widen:
                    plan = _widened(plan, made // _WIDEN_EVERY - 1)
                if case := plan.case(without_maximum and not widen):
                    yield case
                    if case.has_maximum:
                        made += 1
                        break
            if made == count:
                return
