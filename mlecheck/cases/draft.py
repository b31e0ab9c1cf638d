"""A case in the making."""

import math
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlecheck.cases.scope import Scope, Span, overlap
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model
from mlecheck.core.variables import Variable
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.record.types import Form

TOP = 255

# Code changes path, or ends a block, at powers of two, at round numbers and at their multiples.
_ROUND_SIZES = np.union1d(np.outer((2, 3), 2 ** np.arange(2, 20)), np.outer((10, 20, 25, 30, 50), 10 ** np.arange(6)))
_ROUND_SHARE = 0.3  # Of sizes and dimensions, the share that is moved to such a number or next to it.


class Unsuitable(ValueError):
    """A regime cannot be applied to this draft, which is therefore drawn again."""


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
    """Regimes may first choose `n`, `dim` and `extreme`. After `simulate`, each makes `sample` hard in its one way.

    `rng` and `hardness`, which runs from 0 to 1, are those of the regime whose turn it is. So leaving one regime
    out does not change what the others do.
    """

    sample: Data
    truth: Params

    def __init__(
        self, model: Model, recipe: Recipe, scope: Scope, salt: int, ingredients: Collection[str] = ()
    ) -> None:
        self.model, self.scope, self.ingredients, self._salt = model, scope, ingredients, salt
        self.rng = self._simulation = np.random.default_rng([salt, recipe.seed])
        places = [*recipe[:4], *recipe.parameters]
        jitter = self.rng.random(len(places)).tolist()
        # Each place stands for a small stretch of its range, but the two ends stay exact.
        levels = [(at + u - 0.5 if 0 < at < TOP else at) / TOP for at, u in zip(places, jitter, strict=True)]
        self.size, self.hardness, self._dim, _, *self._levels = levels
        self._rounds_size, self._rounds_dim = self.rng.random(2) < _ROUND_SHARE
        self._beside = self.choose((-1, 0, 0, 1, 1))
        self.n: int | None = None  # An ordinary N, unless a regime chooses another.
        self.dim: int | None = None
        self.extreme = False  # Whether the true parameters come from their kinds' extreme ranges.
        self.surplus = 1  # How many rows to simulate for each one that is wanted, since truncation hides some.
        self.fixed: Params = {}
        self.dtype: str | None = None  # Of `x`, if it is not the usual one.
        self.form: Form | None = None
        self.altered = False  # Whether a value was changed in a way that the model does not describe.
        self.magnitude: float | None = None  # N, unless the regime says otherwise.

    def stream(self, regime: str) -> np.random.Generator:
        """A regime's own random numbers."""
        return np.random.default_rng([self._salt, TOP + 1, zlib.crc32(regime.encode())])

    def _near_round(self, number: float, low: int, high: int) -> int:
        """The nearest round size, or one more or one fewer, if the range has one close by."""
        nearest = int(_ROUND_SIZES[np.abs(np.log(_ROUND_SIZES / number)).argmin()]) + self._beside
        return nearest if low <= nearest <= high and nearest < 1.5 * number else round(number)

    def draw_dim(self) -> int:
        span = (self.model.dims[0], self.model.max_dim) if self.extreme else self.model.dims
        low, high = overlap(span, self.scope.dims) or self.scope.dims or span
        dim = log_uniform(self._dim, low, high)
        return self._near_round(dim, low, high) if self._rounds_dim and 0 < self._dim < 1 else round(dim)

    def count(self, span: Span, level: float | None = None) -> int:
        """An N from the span, or from the user's sizes where the two do not meet."""
        low, high = overlap(span, self.scope.sizes) or self.scope.sizes or span
        level = self.size if level is None else level
        n = log_uniform(level, low, high)
        if self.model.few_sizes:
            return round(min(max(2 ** (round(2 * math.log2(n)) / 2), low), high))
        return self._near_round(n, low, high) if self._rounds_size and 0 < level < 1 else round(n)

    def simulate(self, given: Params | None = None) -> None:
        """Draw true parameters, other than those `given`, and data."""
        model, rng, dim = self.model, self._simulation, self.dim or self.draw_dim()
        levels = dict(zip(model.parameters, self._levels, strict=True))
        self.truth = self.scope.brought_in(model, model.draw(levels, rng, dim, self.extreme), rng) | (given or {})
        if given and not model.contains(self.truth):
            raise Unsuitable
        low, high = model.sizes
        # With barely more points than dimensions, the data would be hard in a second way.
        self.n = self.n or self.count((max(low, 2 * dim), max(high, 4 * dim)))
        self.sample = model.simulate(rng, self.surplus * self.n, self.truth)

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
        if self.sample.offset is not None and variable.column == "y":  # The offset keeps its units.
            self.altered = True

    def alter(self, variable: Variable, values: Array) -> None:
        """Give a variable values that the model did not make. What truncation would have hidden stays hidden."""
        self.sample, self.altered = variable.with_values(self.sample, values), True
        if self.sample.entry is not None:
            self.set(entry=np.where(self.sample.entry < self.sample.response, self.sample.entry, 0.0))
        if window := self.sample.window:
            self.sample = self.sample.take((self.sample.response > window[0]) & (self.sample.response < window[1]))

    def set(self, **columns: Any) -> None:
        self.sample = replace(self.sample, **columns)
