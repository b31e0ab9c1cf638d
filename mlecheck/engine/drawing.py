"""The one place that drives Hypothesis.

It only generates. Subjects run outside it, so its reseeding and its exceptions never touch them, and the
engine shrinks the data itself, which a drawn seed cannot do.
"""

import hashlib
import itertools
import threading
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import hypothesis
import numpy as np
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Recipe, Regime
from mlecheck.cases.scope import Scope
from mlecheck.cases.strategies import recipes
from mlecheck.families.family import Family

T = TypeVar("T")

_MOST_DRAWS = 10  # For each case wanted, before a regime is given up as one that has few.
_home_in_use = threading.Lock()


def derive(seed: int, *names: object) -> int:
    """A seed of its own for each named part of a run."""
    return int.from_bytes(hashlib.sha256(repr((seed, *names)).encode()).digest()[:4])


def examples(strategy: hypothesis.strategies.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """`count` examples of a strategy, whatever profile is loaded, leaving no file behind."""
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


def _with_ends(drawn: list[Recipe], regime: Regime) -> list[Recipe]:
    """The recipes, with the ends of each range among them. Random draws alone often miss them."""
    if regime.costly:
        sizes = np.linspace(0, TOP, len(drawn)).round().astype(int).tolist()
        return [recipe._replace(size=size) for recipe, size in zip(drawn, sizes, strict=True)]
    corners = [
        recipe._replace(size=size, hardness=end, dim=TOP - size, parameters=(end,) * len(recipe.parameters))
        for recipe, (size, end) in zip(drawn, itertools.product((0, TOP), repeat=2), strict=False)
    ]
    return drawn[len(corners) :] + corners


def draw_cases(family: Family, regime: Regime, scope: Scope, count: int, seed: int) -> Iterator[Case]:
    """`count` cases of a regime, or fewer if it has hardly any that can be answered."""
    strategy, salts, made = recipes(family), itertools.count(seed), 0
    batch = _with_ends(examples(strategy, count, seed), regime)
    while (spent := next(salts) - seed) < _MOST_DRAWS * count:
        for recipe in batch:
            # The same true parameters get a second sample, so that hard ones are not thinned out.
            case = regime.case(family, recipe, scope, next(salts)) or regime.case(family, recipe, scope, next(salts))
            if case is not None:
                yield case
                if (made := made + 1) == count:
                    return
        # Hypothesis starts each batch with its simplest example, which the first batch already had.
        batch = examples(strategy, 2 * (count - made) + 1, derive(seed, spent))[1:]
