"""What the regressions of a class label share. The labels run from 0 to K - 1, where K is max(y) + 1."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.independent import Independent
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Scenario
from mlecheck.core.support import Support
from mlecheck.core.variables import Variable
from mlecheck.errors import UsageError
from mlecheck.models.regression._concave import ConcaveRegression
from mlecheck.numerics.precise import as_floats
from mlecheck.numerics.types import Array, Params

MOST_PARAMETERS = 2000


def labels(data: Data) -> Array:
    return as_floats(data.y).astype(np.intp)


def class_weights(data: Data) -> Array:
    """The total weight of each of the K classes."""
    return np.bincount(labels(data), data.weights)


class ClassRegression(ConcaveRegression, Independent):
    """The data sets the number of classes, and with it the shapes of the parameters."""

    support = Support("whole numbers from 0 to 999", low=0, high=999, closed=True, discrete=True, capped=True)

    @abstractmethod
    def class_count(self, params: Params) -> int:
        """The K that these parameters are for."""

    @abstractmethod
    def draw_for_classes(self, levels: Mapping[str, float], rng: Generator, dim: int, count: int) -> Params:
        """True parameters for so many classes."""

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        return self.draw_for_classes(levels, rng, dim, int(rng.choice((2, 3, 3, 3, 4, 4, 5))))

    @abstractmethod
    def with_rare_class(self, params: Params, label: int, factor: float) -> Params:
        """Parameters under which one class is about `factor` times as likely."""

    def effective(self, data: Data) -> Data:
        """A last class that has only rows of weight 0 still counts towards K, so one of them stays."""
        kept = data.effective()
        if kept.y.max() == data.y.max():
            return kept
        return data.take((data.weights > 0) | (np.arange(data.n) == data.y.argmax()))

    def loglik(self, data: Data, params: Params) -> Array:
        """Parameters for another number of classes than the data's are outside the model."""
        fitting = self.class_count(params) == data.y.max() + 1
        if fitting:
            return super().loglik(data, params)
        coef = params["coef"]
        return np.full(coef.shape[: coef.ndim - self.parameters["coef"].ndim], -np.inf)[()]

    def estimate(self, data: Data, fixed: Params) -> Params:
        shapes = self.shapes(data)
        size = sum(int(np.prod(shape or 0)) for shape in shapes.values())
        if size > MOST_PARAMETERS:
            raise UsageError(
                f"{data.y.max() + 1:.0f} classes and {data.dim} columns make {size:,} parameters, and the limit is "
                f"{MOST_PARAMETERS:,}. Are the classes numbered from 0 without gaps?"
            )
        if not data.y.any() or any(np.shape(value) != shapes[name] for name, value in fixed.items()):
            return {name: np.full([max(n, 1) for n in shape or ()], np.nan) for name, shape in shapes.items()}
        return super().estimate(data, fixed)

    def estimate_many(self, data: Data, fixed: Params) -> Params:
        """K is that of the whole batch, so a data set that lacks the last class has no maximum."""
        shapes = self.shapes(data)
        stacked = {name: np.full((len(data.y), *(shape or ())), np.nan) for name, shape in shapes.items()}
        for row in np.flatnonzero(data.y.max(axis=-1) == data.y.max()):
            for name, value in self.estimate(data.rows(row).effective(), fixed).items():
                stacked[name][row] = value if data.y.any() else np.nan
        return stacked

    def why_no_maximum(self, data: Data, fixed: Params) -> str:
        weights = class_weights(data)
        if len(weights) == 1:
            return "every y is 0, and there must be two classes or more"
        if not weights.all():
            missing = np.argmin(weights)
            lacks = "has only rows of weight 0" if missing in data.y else "never occurs"
            return f"class {missing} {lacks}. Number the classes that occur from 0, without gaps"
        return super().why_no_maximum(data, fixed)

    def fewest(self, dim: int) -> int:
        return 3 * dim + (0 if self.intercept else 2)

    @property
    def variables(self) -> Sequence[Variable]:
        """Labels have no outliers and no units."""
        return (self.regressors,)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (
            *super().scenarios,
            Scenario("boundary", self._rare_class, long=True),
            Scenario("boundary", self._nearly_separated, long=True),
            Scenario("shape", self._many_classes, long=True, widened=True),
        )

    def _many_classes(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """6 to 12 classes."""
        truth = self.draw_for_classes(dict.fromkeys(self.parameters, 0.5), rng, data.dim, round(6 + 6 * hardness**0.5))
        return self.respond(rng, replace(data, y=None), truth), truth

    def _rare_class(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """One class that is 5 to 50 times rarer than usual."""
        label = int(rng.integers(self.class_count(truth)))
        truth = self.with_rare_class(truth, label, float(log_uniform(hardness, 0.2, 0.02)))
        return self.respond(rng, replace(data, y=None), truth), truth

    def _nearly_separated(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Classes that the regressors nearly separate."""
        truth = {name: value * log_uniform(hardness, 2, 8) for name, value in truth.items()}
        return self.respond(rng, replace(data, y=None), truth), truth
