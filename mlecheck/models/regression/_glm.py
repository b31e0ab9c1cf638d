"""Regressions of counts and of 0s and 1s."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Scenario
from mlecheck.models.families import bernoulli
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression._fitting import Basis
from mlecheck.models.regression._regression import Regression
from mlecheck.numerics.types import Array, Params


class GeneralisedLinear(Regression):
    """ℓ is concave. It has a maximum unless a direction of `coef` improves some rows for ever and harms none."""

    parameters = {"coef": Coefficients()}

    @abstractmethod
    def first_guess(self, y: Array) -> Array:
        """An eta for each y alone."""

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        return {"coef": basis.least_squares(data.less_offset(self.first_guess(data.y)))}

    @property
    def siblings(self) -> dict[str, str]:  # type: ignore[override]
        others = [name for name in ("logit", "probit", "poisson_regression", "linear") if name != self.name]
        return {name: f"the fit of the {name} family" for name in others}

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("boundary", self._rare, long=True))

    def _rare(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Responses that are nearly all on one edge of the support."""
        side = rng.choice((-1, 1)) if self.support.high < np.inf else -1
        rarest = max(4.5, np.log(data.n / 15))  # Long data can show rarer events.
        truth = truth | {"coef": np.append(side * (2 + (rarest - 2) * hardness), truth["coef"][1:])}
        return self.respond(rng, data, truth), truth


class Binary(GeneralisedLinear):
    """A response of 0 or 1."""

    family, on = bernoulli.MODEL, "p"
    needs = "the columns of x must be independent, and no plane may separate the 0s from the 1s"

    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        """Least squares over the share of y that it leaves unexplained, as in Fisher's linear discriminant."""
        if data.offset is not None:
            return super().start(data, fixed, basis)
        guess = self.first_guess(data.y)
        coef = basis.least_squares(guess)
        fitted = np.matvec(data.x, coef)
        explained = np.vecdot(fitted, fitted) / np.vecdot(guess, guess)
        return {"coef": (coef.T / np.maximum(1 - explained, 0.5)).T}

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("boundary", self._nearly_separated, long=True))

    def _nearly_separated(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Responses that the regressors nearly separate."""
        truth = {"coef": truth["coef"] * log_uniform(hardness, 2, 10)}
        return self.respond(rng, data, truth), truth


class Counts(Regression):
    """Counts whose log mean is eta."""

    needs = "the columns of x must be independent, and no plane may separate 0s from the other counts"

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (*super().scenarios, Scenario("shape", self._large_counts, long=True))

    def _large_counts(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Counts in the tens up to the hundreds of thousands."""
        truth = self.add_to_predictor(truth, "coef", 2 + 10 * hardness)
        return self.respond(rng, data, truth), truth
