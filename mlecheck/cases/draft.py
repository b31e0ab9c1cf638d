"""A case in the making."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlecheck.cases.scope import Scope, Span, overlap
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model
from mlecheck.core.variables import Variable
from mlecheck.numerics.types import Array, Number, Params

TOP = 255


class Recipe(NamedTuple):
    """What Hypothesis draws: whole numbers from 0 to `TOP`, each a place in some range."""

    size: int
    hardness: int
    dim: int
    seed: int
    parameters: tuple[int, ...]

    @staticmethod
    def width(model: Model) -> int:
        """How many places `of` takes."""
        return 4 + len(model.parameters)

    @classmethod
    def of(cls, places: Sequence[int]) -> Recipe:
        return cls(places[0], places[1], places[2], places[3], tuple(places[4:]))


class Draft:
    """A regime calls `simulate`, then makes `sample` hard in its one way, as hard as `hardness` (0 to 1) says."""

    sample: Data
    truth: Params

    def __init__(self, model: Model, recipe: Recipe, scope: Scope, salt: int) -> None:
        self.model, self.scope = model, scope
        # Drawn seeds repeat, so the simulation is seeded by all the draws together.
        places = [*recipe[:4], *recipe.parameters]
        self.rng = np.random.default_rng([salt, int.from_bytes(bytes(places))])
        jitter = self.rng.random(len(places)).tolist()
        # Each place stands for a small stretch of its range, but the two ends stay exact.
        levels = [(at + u - 0.5 if 0 < at < TOP else at) / TOP for at, u in zip(places, jitter, strict=True)]
        self.size, self.hardness, self._dim, _, *self._levels = levels
        self.fixed: Params = {}
        self.dtype: str | None = None  # Of `x`, if it is not the usual one.
        self.altered = False  # Whether a value was changed in a way that the model does not describe.
        self.magnitude: float | None = None  # N, unless the regime says otherwise.

    def dim(self, extreme: bool = False) -> int:
        span = (self.model.dims[0], self.model.max_dim) if extreme else self.model.dims
        low, high = overlap(span, self.scope.dims) or self.scope.dims or span
        return round(log_uniform(self._dim, low, high))

    def count(self, span: Span, level: float | None = None) -> int:
        """An N from the span, or from the user's sizes where the two do not meet."""
        low, high = overlap(span, self.scope.sizes) or self.scope.sizes or span
        n = log_uniform(self.size if level is None else level, low, high)
        if self.model.few_sizes:
            n = min(max(2 ** (round(2 * math.log2(n)) / 2), low), high)
        return round(n)

    def simulate(self, n: int | None = None, extreme: bool = False, dim: int | None = None) -> None:
        """Draw true parameters and data: ordinary ones, unless told otherwise."""
        model, dim = self.model, dim or self.dim(extreme)
        levels = dict(zip(model.parameters, self._levels, strict=True))
        self.truth = self.scope.brought_in(model, model.draw(levels, self.rng, dim, extreme), self.rng)
        low, high = model.sizes
        # With barely more points than dimensions, the data would be hard in a second way.
        self.sample = model.simulate(self.rng, n or self.count((max(low, 2 * dim), max(high, 4 * dim))), self.truth)

    def choose(self, options: Sequence[Any]) -> Any:
        return options[int(self.rng.integers(len(options)))]

    def choose_variable(self, suits: Callable[[Variable], bool]) -> Variable:
        """One of the variables that suit a regime. The first, which is any regressors, is chosen twice as often."""
        suitable = [variable for variable in self.model.variables if suits(variable)]
        return suitable[0] if len(suitable) == 1 else self.choose([suitable[0], *suitable])

    def transform(self, variable: Variable, shift: Number, factor: Number) -> None:
        """Move a variable to `shift + factor * values`, and the true parameters with it."""
        self.sample = variable.transform_data(self.sample, shift, factor)
        self.truth = variable.transform_params(self.truth, shift, factor)

    def alter(self, variable: Variable, values: Array) -> None:
        """Give a variable values that the model did not make."""
        self.sample, self.altered = variable.with_values(self.sample, values), True

    def set(self, **columns: Any) -> None:
        self.sample = replace(self.sample, **columns)
