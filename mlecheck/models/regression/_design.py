"""What every model with a design matrix shares: its coefficients, and the ways in which a design can be hard."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Location, log_uniform
from mlecheck.core.model import Model, Scenario
from mlecheck.core.variables import Variable
from mlecheck.models.regression._layouts import experiment, survey
from mlecheck.models.regression._monotone import is_monotone, name_columns, why_monotone
from mlecheck.models.regression._regressors import Regressors, easier_designs, with_intercept
from mlecheck.numerics.triangular import rows_times
from mlecheck.numerics.types import Array, Number, Params, Size
from mlecheck.numerics.whitening import whiten

_ALONE = 1 - 1e-4  # A row with more leverage all but fixes one coefficient by itself.
_FLATTEST = 1e8  # The ratio of the greatest curvature to the least, where the columns are orthonormal.
_BLURS_TIES = 1e7  # A design's condition number, from which rounding can hide that it separates the responses.


@dataclass(frozen=True)
class Coefficients(Location):
    """Any intercept, then a slope for each regressor. `response` says that they are in the response's units."""

    ndim: int = 1
    response: bool = False
    intercept: bool = True
    intercepts: tuple[float, float] = (-1.0, 1.0)  # The range of true ones.

    @property
    def shifts(self) -> bool:  # type: ignore[override]
        return self.response

    rescales = shifts

    def draw(self, level: float, rng: Generator, dim: Size, extreme: bool = False) -> Array:
        if self.response:
            return super().draw(level, rng, dim)
        # Over standard regressors the predictor's sd stays under 1.5, so that small samples can overlap.
        length = self.shape_for(dim)[0]
        direction = rng.standard_normal(length - 1 if self.intercept else length)
        direction /= np.linalg.norm(direction) or 1.0
        if self.intercept:
            low, high = self.intercepts
            return np.append(low + level * (high - low), direction * rng.uniform(0, 1.5))
        return direction * 1.5 * level

    def transform(self, value: Array, shift: Number, factor: Number) -> Array:
        return value * factor + shift * np.eye(value.shape[-1])[0] if self.response else value


def predictor(data: Data, coef: Array) -> Array:
    """η = x · coef + offset, for each row. A batch of coefficients has a unit axis for the rows."""
    eta = rows_times(data.x, coef[..., None])[..., 0]
    return eta if data.offset is None else eta + data.offset


def usable_unit(unit: Number, data: Data) -> Array:
    """The unit steps of coefficients, or steps that only rescale the columns where those are not independent."""
    if np.isfinite(unit).all():
        return np.asarray(unit)
    return np.diag(1 / (np.abs(data.x).max(axis=0) + 1e-100))


class DesignModel(Model):
    """A model of a response y, given a design matrix x. A subclass gives `terms` and `respond`.

    Without an `intercept` column, the model must absorb a constant in its predictor: see `add_to_predictor`.
    """

    arguments: tuple[str, ...] = ("x", "y")
    dims = (2, 6)
    max_dim = 30

    intercept = True  # Whether the first column of x is the intercept's.
    # The parameters that multiply x. Each is a vector, or a matrix with a row for each column of x.
    coefficients: tuple[str, ...] = ("coef",)

    @abstractmethod
    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        """`design` with a simulated response. It has `x`, and may have `offset` or any other column but `y`."""

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        x = rng.standard_normal(np.append(size, len(params[self.coefficients[0]])))
        if self.intercept:
            x[..., 0] = 1
        return self.respond(rng, Data(x, 1), params)

    def add_to_predictor(self, params: Params, name: str, constant: Number) -> Params:
        """Some or all of the parameters, with a constant added to the predictor x · params[name].

        A model without an intercept moves whatever takes its place, such as cut points. By default nothing does.
        """
        if not self.intercept:
            return params
        return params | {name: np.concatenate([params[name][:1] + constant, params[name][1:]])}

    # Whether there is a maximum.

    def separation(self, data: Data, fixed: Params) -> tuple[Array, Array, Sequence[int]] | None:
        """The `rows`, `sides` and `columns` for the test of `_monotone`, if ℓ can be monotone."""
        return None

    def column_numbers(self, data: Data) -> list[int]:
        """The `columns` of a `separation` whose rows are those of x."""
        has_intercept = self.intercept and not np.ptp(data.x[:, 0])
        return [-1 if has_intercept else 0, *range(1, data.dim)]

    def why_no_maximum(self, data: Data, fixed: Params) -> str:
        if any(name not in fixed for name in self.coefficients):
            x = with_intercept(data, self.intercept)
            if len(x) < x.shape[1]:
                return f"{data.n} rows cannot determine the coefficients of {data.dim} columns"
            dependent = np.flatnonzero(np.isnan(whiten(x)[1]).any(axis=0)) - (0 if self.intercept else 1)
            if dependent.size:
                what = "a combination of earlier columns" if self.intercept else "constant, given the earlier columns"
                return f"the columns of x must be independent, but {name_columns(dependent[:1].tolist())} is {what}"
        separation = self.separation(data, fixed)
        return (separation and why_monotone(*separation)) or self.needs

    def condition(self, data: Data, params: Params) -> float:
        x = with_intercept(data, self.intercept)
        factor, inverse = whiten(x, data.weights)
        condition, rows = float(np.linalg.cond(factor)), x @ inverse
        if condition > _BLURS_TIES and self._separated_but_for_rounding(data):
            return np.inf
        leverage = (np.vecdot(rows, rows) * data.row_weights).max()
        return np.inf if (leverage > _ALONE or data.truncated) and self._is_all_but_flat(data, params) else condition

    def _is_all_but_flat(self, data: Data, params: Params) -> bool:
        """Whether the maximum lies far along a ridge on which any fitter would rightly stop.

        One row can be all that parts two columns. If it is censored, or certain, it says nothing of their difference.
        Truncation can leave only a tail of the distribution, whose shape says nothing of where its middle is.
        """
        hessian = Coordinates(self, data, params).expand().hessian
        return bool(hessian.size and np.isfinite(hessian).all() and np.linalg.cond(hessian) > _FLATTEST)

    def _separated_but_for_rounding(self, data: Data) -> bool:
        """Far from zero, rounding parts the tied rows on which separation rests, and so makes up a maximum."""
        values = self.regressors.values(data)
        if np.diff(np.sort(values, axis=0), axis=0).all():
            return False
        separation = self.separation(self.regressors.with_values(data, values - values[0]), {})  # That is exact.
        return separation is not None and is_monotone(*separation[:2])

    def fewest(self, dim: int) -> int:
        # On fewer rows than twice the columns, nearly all discrete data is separated.
        return 2 * dim if self.support.discrete else dim + 1

    # Hard designs.

    @cached_property
    def regressors(self) -> Regressors:
        return Regressors(self)

    @property
    def variables(self) -> Sequence[Variable]:
        return (self.regressors, self.response)

    @property
    def scenarios(self) -> Sequence[Scenario]:
        return (
            Scenario("ordinary", self._own_scales),
            Scenario("shape", self._collinear, long=True),
            Scenario("ties", self._factor),
            Scenario("ties", self._experiment, long=True),
            Scenario("ties", self._survey, long=True),
        )

    def _own_scales(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Each regressor has a scale of its own, from 0.1 to 10."""
        regressors = self.regressors
        count = regressors.values(data).shape[1]
        factor = log_uniform(rng.random(count), 0.1, 10)
        shift = factor * rng.uniform(-2, 2, count)
        return regressors.transform_data(data, shift, factor), regressors.transform_params(truth, shift, factor)

    def _collinear(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Nearly collinear columns, with condition numbers to 10⁶."""
        values = self.regressors.values(data).copy()
        others = np.c_[np.ones(data.n), values[:, :-1]]
        combination = others @ rng.standard_normal(others.shape[1]) / np.sqrt(others.shape[1] + 1)
        values[:, -1:] = combination[:, None] + values[:, -1:] / log_uniform(hardness, 10, 1e6)
        return self.respond(rng, self.regressors.with_values(data, values), truth), truth

    def _factor(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Dummy columns for the levels of a factor, at times with the rows grouped by level."""
        levels = 1 + self.regressors.values(data).shape[1]
        labels = rng.integers(levels, size=data.n)
        dummies = np.eye(levels)[np.sort(labels) if rng.random() < 0.5 else labels, 1:]
        return self.respond(rng, self.regressors.with_values(data, dummies), truth), truth

    def _on_regressors(self, rng: Generator, data: Data, truth: Params, values: Array) -> tuple[Data, Params]:
        """Data on other regressors, whose effects per standard deviation are those of the truth."""
        spread = values.std(axis=0)
        truth = self.regressors.transform_params(truth, values.mean(axis=0), np.where(spread > 0, spread, 1.0))
        return self.respond(rng, self.regressors.with_values(data.take(slice(len(values))), values), truth), truth

    def _experiment(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """A balanced experiment, with factors coded as 0 and 1, as -1 and 1, or as doses."""
        count = self.regressors.values(data).shape[1]
        return self._on_regressors(rng, data, truth, experiment(rng, data.n, count)) if count else (data, truth)

    def _survey(self, rng: Generator, data: Data, truth: Params, hardness: float) -> tuple[Data, Params]:
        """Indicators that may be rare, ages, counts, a trend, squares and products, at times sorted by one of them."""
        count = self.regressors.values(data).shape[1]
        return self._on_regressors(rng, data, truth, survey(rng, data.n, count)) if count else (data, truth)

    # Diagnoses.

    def is_maximum(self, data: Data, best: Params, mended: Params) -> bool:
        """Whether an answer is right once a mistake is undone.

        With the mistake in place, a solver's last digits can move ℓ too far for the answer to resemble a prediction.
        """
        return bool(self.loglik(data, best) - self.loglik(data, mended) < 1e-3)

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        if not self.intercept:
            return
        reordered = answer | {name: np.roll(answer[name], 1, axis=0) for name in self.coefficients}
        rolled = best | {name: np.roll(best[name], -1, axis=0) for name in self.coefficients}
        mended = self.is_maximum(data, best, reordered)
        yield "the intercept comes last. It belongs first.", answer if mended else rolled
        name = self.coefficients[0]
        if data.dim == 1 or answer[name][0].any():
            return
        if without_intercept := self.estimate(replace(data, x=data.x[:, 1:]), {}):
            padded = {name: np.insert(without_intercept[name], 0, 0.0, axis=0) for name in self.coefficients}
            yield "the intercept is dropped.", without_intercept | padded

    def remedies(self, data: Data, best: Params) -> Iterator[tuple[str, Data]]:
        return easier_designs(data, self.intercept)
