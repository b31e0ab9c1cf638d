"""A regression: a family, one of whose parameters is a function of the linear predictor."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.censoring import intervals, observed_terms, watched
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.independent import Independent
from mlecheck.core.kinds.interval import Kind
from mlecheck.core.support import Support
from mlecheck.core.variables import Response
from mlecheck.models.regression._design import DesignModel, predictor, usable_unit
from mlecheck.models.regression._fitting import Basis, climb, maximum
from mlecheck.models.regression._links import IDENTITY, LOG, Link
from mlecheck.models.regression._rowwise import Derivatives, Triangle, by_differences, sum_curvature, sum_gradient
from mlecheck.numerics.types import Array, Number, Params, Size
from mlecheck.numerics.whitening import whiten

_ROUNDING = 100 * np.finfo(float).eps


class _Response(Response):
    """An offset that is in the response's units changes with them."""

    model: Regression

    def transform_data(self, data: Data, shift: Number, factor: Number) -> Data:
        data = super().transform_data(data, shift, factor)
        return replace(data, offset=data.offset * factor) if data.offset is not None and self.model.additive else data


class Regression(DesignModel, Independent):
    """Each y follows `family`, with link(`on`) = eta = x · coef + offset. `coef` is the first parameter.

    Censoring, intervals and truncation come from the family's tails. A subclass gives `start`. For speed it gives
    exact `derivatives`, and it writes `logpdf` in terms of eta where the inverse link would lose digits.
    """

    family: Family
    on: str
    link: Link

    @abstractmethod
    def start(self, data: Data, fixed: Params, basis: Basis) -> Params:
        """A starting value, for one data set or a batch. The fixed parameters need not be in place."""

    # The distribution of one response. Each function takes `eta` in place of `coef`.

    @cached_property
    def support(self) -> Support:  # type: ignore[override]
        return self.family.support

    @cached_property
    def keywords(self) -> tuple[str, ...]:  # type: ignore[override]
        return (*self.family.keywords, "offset")

    @property
    def complementary_tails(self) -> bool:
        return self.family.complementary_tails

    @cached_property
    def row_names(self) -> tuple[str, ...]:
        """The names under which `logpdf` takes the values of `by_row`."""
        return ("eta", *list(self.parameters)[1:])

    @cached_property
    def scalar_kinds(self) -> list[Kind | None]:
        """The kind of each parameter in order, or None for coefficients."""
        return [None if name in self.coefficients else kind for name, kind in self.parameters.items()]

    def to_family(self, eta: Array, **others: Any) -> Params:
        return others | {self.on: self.link.inverse(eta)}

    def logpdf(self, y: Array, /, *args: Any, **params: Any) -> Array:
        return self.family.logpdf(y, **self.to_family(*args, **params))

    def logsf(self, y: Array, /, *args: Any, **params: Any) -> Array:
        return self.family.logsf(y, **self.to_family(*args, **params))

    def logcdf(self, y: Array, /, *args: Any, **params: Any) -> Array:
        return self.family.logcdf(y, **self.to_family(*args, **params))

    def sample(self, rng: Generator, shape: Size, params: Params) -> Array:
        return self.family.sample(rng, shape, **self.to_family(**params))

    def by_row(self, data: Data, params: Params) -> list[Any]:
        """The parameters in order, with each row's predictor in place of the coefficients."""
        coef, *others = self.for_each_row(params).values()
        return [predictor(data, coef), *others]

    def _named(self, values: Sequence[Any]) -> Params:
        return dict(zip(self.row_names, values, strict=True))

    def terms(self, data: Data, params: Params) -> Array:
        return observed_terms(self, data, self._named(self.by_row(data, params)))

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        y = self.sample(rng, design.x.shape[:-1], self._named(self.by_row(design, params)))
        return replace(design, y=np.asarray(y, dtype=float))

    # Derivatives, by each predictor and by the unconstrained coordinate of each other parameter.

    def large_steps(self, data: Data, params: Params) -> Params:
        """For each parameter, a large change in its predictor or coordinate. It does not depend on `coef`."""
        return dict.fromkeys(self.parameters, 1.0)

    def derivatives(self, data: Data, *values: Any) -> Derivatives:
        """Those of each row's term, at the values of `by_row`. By default they are found by differences."""
        return self.differenced(partial(observed_terms, self, data), data, values)

    def differenced(self, function: Callable[[Params], Array], data: Data, values: Sequence[Any]) -> Derivatives:
        """The derivatives of a function that takes the values of `by_row` by name, and gives a number for each row."""

        def terms(steps: Sequence[Array]) -> Array:
            moved = [
                kind.move(value, step[..., None], 1.0) if kind else value + step
                for kind, value, step in zip(self.scalar_kinds, values, steps, strict=True)
            ]
            return function(self._named(moved))

        return by_differences(terms, list(self.large_steps(data, self._named(values)).values()), data.y.ndim)

    # (data, *values) -> each row's expected information on complete data, as a `Triangle`, where it is known.
    expected: Any = None

    def columns(self, data: Data, units: Params) -> dict[int, Array]:
        """How each row's values of `by_row` move with the coordinates of the parameters that have units."""
        columns = {}
        for i, name in enumerate(self.parameters):
            if name in units and name in self.coefficients:
                columns[i] = units[name].mT @ data.x.mT
            elif name in units:
                columns[i] = np.multiply.outer(units[name], np.ones((1, data.n)))
        return columns

    def _summed(self, data: Data, units: Params, gradients: Sequence[Array], curvature: Triangle) -> tuple[Any, Array]:
        columns = self.columns(data, dict.fromkeys(self.parameters, 1.0) | units)
        weighted = columns if data.weights is None else {i: each * data.weights for i, each in columns.items()}
        gradient = sum_gradient(weighted, gradients) if gradients else None
        return gradient, sum_curvature(weighted, columns, curvature)

    def gradient_and_hessian(self, data: Data, params: Params, units: Params) -> tuple[Array, Array]:
        gradient, curvature = self._summed(data, units, *self.derivatives(data, *self.by_row(data, params))[1:])
        return gradient, -curvature

    def information(self, data: Data, **params: Array) -> Array:
        return self._summed(data, self.units(data, params), (), self.expected(data, *self.by_row(data, params)))[1]

    def score(self, data: Data, **params: Array) -> Params:
        gradients, score = self.derivatives(data, *self.by_row(data, params))[1], {}
        for (name, kind), gradient in zip(self.parameters.items(), gradients, strict=True):
            if name in self.coefficients:
                score[name] = data.total(data.x.T * gradient)
            else:
                score[name] = data.total(gradient) / kind.chain_rule(params[name], np.ones(()), 1.0)[0]
        return score

    def eta_information(self, data: Data, params: Params) -> Array:
        """The information that each row has on its own eta, if it is seen exactly."""
        return self.expected(data, *self.by_row(data, params))[0][0] + np.zeros(data.y.shape)

    def units(self, data: Data, params: Params) -> Params:
        """Steps on which each observation has an expected information of 1, and none between them."""
        # The floor keeps the steps finite at an answer so extreme that every probability is 0 or 1.
        weights = np.fmin(np.fmax(self.eta_information(data, params), 1e-250), 1e250) / data.count
        unit = whiten(data.x, weights if data.weights is None else weights * data.weights)[1]
        return {"coef": usable_unit(unit, data)}

    # The maximum.

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        return maximum(self, data, fixed)

    def estimate_many(self, data: Data, fixed: Params) -> Params | None:
        return None if self.multimodal else self.estimate(data, fixed)

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        if self.kinks or self.parameters.keys() <= set(held):
            return None
        end = climb(self, data, {name: start[name] for name in held}, start, Basis(data))
        return end.params if end.certain and self.regular(data, end.params) else None

    def sides(self, data: Data) -> tuple[Array, Array]:
        """Which rows gain for ever as the distribution moves down, and which as it moves up."""
        low, high = intervals(data)
        bottom, top = watched(data) or (-np.inf, np.inf)
        down, up = low <= np.maximum(bottom, self.support.low), high >= np.minimum(top, self.support.high)
        return (down, up) if self.support.discrete else (down & ~data.exact, up & ~data.exact)

    def separation(self, data: Data, fixed: Params) -> tuple[Array, Array, Sequence[int]] | None:
        if "coef" in fixed:
            return None
        down, up = self.sides(data)
        informative = ~(down & up)
        return data.x[informative], (1.0 * up - down)[informative], self.column_numbers(data)

    def leaves_residuals(self, data: Data, params: Params, fixed: Params) -> Any:
        """False where a free dispersion has shrunk to the rounding error in eta, as it does if x fits y exactly."""
        if self.support.discrete or self.parameters.keys() - fixed.keys() <= {"coef"}:
            return np.True_
        size = np.matvec(np.abs(data.x), np.abs(params["coef"])) + (0 if self.additive else 1)
        size = size if data.offset is None else size + np.abs(data.offset)
        return (self.eta_information(data, params) * (_ROUNDING * size) ** 2).min(axis=-1) < 1

    # Changes in the response's units.

    @cached_property
    def additive(self) -> bool:
        """Whether eta is a position in the response's units."""
        return self.link is IDENTITY and self.family.parameters[self.on].shifts

    @cached_property
    def shifts(self) -> bool:
        return self.family.shifts and (self.additive or not self.family.parameters[self.on].shifts)

    @cached_property
    def rescales(self) -> bool:
        return self.family.rescales and (self.link in (IDENTITY, LOG) or not self.family.parameters[self.on].rescales)

    @cached_property
    def response(self) -> Response:
        return _Response(self)

    def transform_params(self, params: Params, shift: Number, factor: Number) -> Params:
        moved = super().transform_params(params, shift, factor)
        if "coef" not in params:
            return moved
        origin = self.link.function(self.family.parameters[self.on].transform(self.link.inverse(0.0), shift, factor))
        coef = params["coef"] * factor if self.additive else params["coef"]
        return self.add_to_predictor(moved | {"coef": coef}, "coef", origin)

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        yield from super().mistakes(data, best, answer)
        flipped = np.append(best["coef"][:1], -best["coef"][1:])
        yield "the slopes have the opposite sign convention.", best | {"coef": flipped}
