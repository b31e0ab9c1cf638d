"""A case in the making, and the regimes that make one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlecheck.cases.case import Case, admit, usual_dtype
from mlecheck.cases.scope import Scope, Span, overlap
from mlecheck.families.family import Family
from mlecheck.families.kinds import log_uniform
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Array, Params

TOP = 255
ORDINARY_SIZES = (10, 500)


class Recipe(NamedTuple):
    """What Hypothesis draws: whole numbers from 0 to `TOP`, each a place in some range."""

    size: int
    hardness: int
    dim: int
    seed: int
    parameters: tuple[int, ...]

    @staticmethod
    def width(family: Family) -> int:
        """How many places `of` takes."""
        return 4 + len(family.parameters)

    @classmethod
    def of(cls, places: Sequence[int]) -> "Recipe":
        return cls(places[0], places[1], places[2], places[3], tuple(places[4:]))


class Draft:
    """A regime calls `simulate`, then makes `sample` hard in its one way, as hard as `hardness` (0 to 1) says."""

    sample: Sample
    truth: Params

    def __init__(self, family: Family, recipe: Recipe, scope: Scope, salt: int) -> None:
        self.family, self.scope = family, scope
        # Drawn seeds repeat, so the simulation is seeded by all the draws together.
        places = [*recipe[:4], *recipe.parameters]
        self.rng = np.random.default_rng([salt, int.from_bytes(bytes(places))])
        jitter = self.rng.random(len(places)).tolist()
        levels = [(at + (0 < at < TOP) * (u - 0.5)) / TOP for at, u in zip(places, jitter, strict=True)]
        self.size, self.hardness, self._dim, _, *self._levels = levels
        self.fixed: Params = {}
        self.dtype = usual_dtype(family)
        self.magnitude: float | None = None  # N, unless the regime says otherwise.

    def dim(self, extreme: bool = False) -> int:
        span = (self.family.dims[0], self.family.max_dim) if extreme else self.family.dims
        low, high = overlap(span, self.scope.dims) or self.scope.dims or span
        return round(log_uniform(self._dim, low, high))

    def count(self, span: Span, level: float | None = None) -> int:
        """An N from the span, or from the user's sizes where the two do not meet."""
        low, high = overlap(span, self.scope.sizes) or self.scope.sizes or span
        return round(log_uniform(self.size if level is None else level, low, high))

    def simulate(self, n: int | None = None, extreme: bool = False) -> None:
        """Draw true parameters and data: ordinary ones, unless told otherwise."""
        family, dim = self.family, self.dim(extreme)
        levels = dict(zip(family.parameters, self._levels, strict=True))
        self.truth = self.scope.brought_in(family, family.draw(levels, self.rng, dim, extreme), self.rng)
        low, high = ORDINARY_SIZES
        # With barely more points than dimensions, the data would be hard in a second way.
        self.sample = family.simulate(self.rng, n or self.count((max(low, 2 * dim), max(high, 4 * dim))), self.truth)

    @property
    def spread(self) -> float:
        """The data's scale."""
        x = self.sample.x
        return float(x.std(axis=0).mean()) if self.sample.ndim else self.family.spread(self.sample)

    def transform(self, shift: Array, factor: Array) -> None:
        self.sample = self.family.transform_data(self.sample, shift, factor)
        self.truth = self.family.transform_params(self.truth, shift, factor)

    def set(self, **columns: Array) -> None:
        self.sample = replace(self.sample, **columns)

    def choose(self, options: Array) -> Array:
        return options[self.rng.integers(len(options))]


@dataclass(frozen=True)
class Regime:
    """Ordinary data made hard in one way. The docstring of `build` is what the report and the docs show."""

    name: str
    build: Callable[[Draft], None]
    magnitude: str = "N"  # What `Draft.magnitude` measures.
    applies: Callable[[Family], bool] = lambda family: True
    keyword: bool = False  # It tests the keyword of its own name.
    sizes: Callable[[Scope], Span] | None = None  # Its own range of N, if that is what makes it hard.
    costly: bool = False  # It has a tenth of the cases, smallest first, and a timeout there is only a skip.

    @property
    def may_refuse(self) -> bool:
        """Whether saying "I can't" is an honest answer here."""
        return self.name != "ordinary" and not self.keyword

    @np.errstate(all="ignore")
    def case(self, family: Family, recipe: Recipe, scope: Scope, salt: int = 0) -> Case | None:
        """The case that a recipe makes, or None if it has to be drawn again."""
        draft = Draft(family, recipe, scope, salt)
        self.build(draft)
        if not scope.holds(draft.truth) or not scope.allows_size(draft.sample.n):
            return None
        case = admit(family, draft.sample, draft.fixed, draft.dtype, draft.truth)
        if case is not None:
            case.truth = draft.truth
            case.magnitude = float(draft.sample.n if draft.magnitude is None else draft.magnitude)
        return case
