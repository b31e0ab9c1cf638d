"""What every regression shares: its coefficients, and a design whose first column is the intercept's."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.independent import Independent
from mlecheck.core.kinds.interval import Location, log_uniform
from mlecheck.core.model import Scenario
from mlecheck.core.variables import Variable
from mlecheck.models.regression._design import Regressors, easier_designs
from mlecheck.numerics.triangular import rows_times
from mlecheck.numerics.types import Array, Params, Size
from mlecheck.numerics.whitening import whiten


@dataclass(frozen=True)
class Coefficients(Location):
    """An intercept, then a slope for each regressor. `response` says that they are in the response's units."""

    ndim: int = 1
    response: bool = False

    @property
    def shifts(self) -> bool:  # type: ignore[override]
        return self.response

    rescales = shifts

    def draw(self, level: float, rng: Generator, dim: int, extreme: bool = False) -> Array:
        if self.response:
            return super().draw(level, rng, dim)
        # Over standard regressors the predictor's sd stays under 1.5, so that small samples can overlap.
        slopes = rng.standard_normal(dim - 1)
        return np.append(2 * level - 1, slopes * rng.uniform(0, 1.5) / (np.linalg.norm(slopes) or 1.0))

    def transform(self, value: Array, shift: Array, factor: Array) -> Array:
        return value * factor + shift * np.eye(value.shape[-1])[0]


def predictor(x: Array, coef: Array) -> Array:
    """x · coef for each row. A batch of coefficients has a unit axis for the rows."""
    return rows_times(x, coef[..., None])[..., 0]


class Regression(Independent):
    """A response whose distribution depends on its row of the design through eta = row · coef.

    `logpdf` and `sample` are those of the response, and take `eta` in place of `coef`.
    """

    arguments = ("x", "y")
    canonical = True
    dims = (2, 6)
    max_dim = 30

    logpdf: Callable[..., Array]
    sample: Callable[..., Array]

    @abstractmethod
    def precision(self, eta: Array, **others: Array) -> Array:
        """One observation's expected information on eta."""

    def terms(self, data: Data, params: Params) -> Array:
        params = self.for_each_row(params)
        return self.logpdf(data.y, predictor(data.x, params.pop("coef")), **params)

    def respond(self, rng: Generator, x: Array, params: Params) -> Data:
        """The design x with a simulated response."""
        others = {name: value for name, value in params.items() if name != "coef"}
        y = self.sample(rng, x.shape[:-1], x @ params["coef"], **others)
        return Data(x, 1, np.asarray(y, dtype=float))

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        x = rng.standard_normal(np.append(size, len(params["coef"])))
        x[..., 0] = 1
        return self.respond(rng, x, params)

    def units(self, data: Data, params: Params) -> Params:
        """Steps on which each observation has an expected information of 1, and none between them."""
        others = {name: value for name, value in params.items() if name != "coef"}
        # The floor keeps the steps finite at an answer so wild that every probability is 0 or 1.
        weights = np.clip(self.precision(data.x @ params["coef"], **others), 1e-250, 1e250) / data.count
        unit = whiten(data.x, weights if data.weights is None else weights * data.weights)[1]
        return {"coef": unit if np.isfinite(unit).all() else np.diag(1 / (np.abs(data.x).max(axis=0) + 1e-100))}

    def information(self, data: Data, **params: Array) -> Array:
        return data.count * np.eye(data.dim)

    def condition(self, data: Data, params: Params) -> float:
        return float(np.linalg.cond(whiten(data.x, data.weights)[0]))

    def fewest(self, dim: int) -> int:
        # On fewer rows than twice the columns, nearly all discrete data is separated.
        return 2 * dim if self.support.discrete else dim + 1

    @cached_property
    def regressors(self) -> Regressors:
        return Regressors(least=self.dims[0])

    @property
    def variables(self) -> Sequence[Variable]:
        return (self.regressors, self.response)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (
            Scenario("ordinary", self._own_scales),
            Scenario("shape", self._collinear, long=True),
            Scenario("ties", self._factor),
        )

    def _own_scales(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Each regressor has a scale of its own, from 0.1 to 10."""
        factor = log_uniform(rng.random(data.dim - 1), 0.1, 10)
        shift = factor * rng.uniform(-2, 2, len(factor))
        regressors = self.regressors
        return regressors.transform_data(data, shift, factor), regressors.transform_params(truth, shift, factor)

    def _collinear(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Nearly collinear columns, with condition numbers to 10⁶."""
        others, last = data.x[:, :-1], data.x[:, -1]
        combination = others @ rng.standard_normal(data.dim - 1) / np.sqrt(data.dim)
        x = np.c_[others, combination + last / log_uniform(hardness, 10, 1e6)]
        x[:, 0] = 1
        return self.respond(rng, x, truth), truth

    def _factor(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Dummy columns for the levels of a factor."""
        x = np.eye(data.dim)[rng.integers(data.dim, size=data.n)]
        x[:, 0] = 1
        return self.respond(rng, x, truth), truth

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        # Out of place, a solver's last digits can move ℓ a long way. So the answer is also judged put back in order.
        reordered = answer | {"coef": np.roll(answer["coef"], 1)}
        cured = self.loglik(data, best) - self.loglik(data, reordered) < 1e-3
        rolled = best | {"coef": np.roll(best["coef"], -1)}
        yield "the intercept comes last. It belongs first.", answer if cured else rolled
        if data.dim > 1 and answer["coef"][0] == 0 and (without := self.estimate(replace(data, x=data.x[:, 1:]), {})):
            yield "the intercept is dropped.", without | {"coef": np.append(0.0, without["coef"])}

    def remedies(self, data: Data, best: Params) -> Iterator[tuple[str, Data]]:
        return easier_designs(data)
